"""Read our own JSON files, with messages that name the place of a mistake."""

import json
import math
from collections import Counter
from typing import Any

from fitgraph.runtime import limits
from fitgraph.runtime.errors import FitgraphError


def parse_versioned(content: bytes, marker: str, newest: int, what: str) -> dict[str, Any]:
    """Parse an object whose key `marker` holds a format version no later than `newest`."""
    if len(content) > limits.GRAPH_BYTES:
        raise FitgraphError(
            f"It is larger than {limits.GRAPH_BYTES // 2**20} MB, the limit for a {what}. "
            "Keep large tables in data files."
        )
    if not content.strip():
        raise FitgraphError(f"It is empty. Restore the {what} from a copy.")
    try:
        document = json.loads(
            content, object_pairs_hook=_distinct_keys, parse_constant=_finite, parse_float=_finite
        )
        # A lone surrogate can be written as an escape, and no later step could encode it.
        json.dumps(document, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        rest = error.doc[error.pos :]
        cut_short = "}" not in rest and not error.msg.startswith("Extra")
        raise FitgraphError(
            f"It is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. "
            + ("It seems to be cut short: restore it from a copy." if cut_short else "Correct it.")
        ) from None
    except (ValueError, RecursionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise FitgraphError(f"It cannot be read as a {what}: {reason}.") from None
    version = document.get(marker) if isinstance(document, dict) else None
    if type(version) is not int:
        raise FitgraphError(f'It is not a {what}: it should hold "{marker}": {newest}.')
    if version > newest:
        raise FitgraphError(
            f"It is in format {version}, and this fitgraph reads up to format {newest}. "
            "Upgrade fitgraph to open it."
        )
    return dict(document)


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise FitgraphError(f'"{key}" appears twice in one object. Rename or remove one of them.')
    return found


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise FitgraphError(f"{text[:40]} is not a finite number. Replace it.")
    return number
