"""What a user types into an input, to and from the JSON that the document holds."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import PurePath

from fitgraph.runtime import limits
from fitgraph.runtime.errors import EditError, FitgraphError
from fitgraph.runtime.json_files import parse_versioned
from fitgraph.sdk import Formula, Input, Multiline

_WHOLE_RANGE = re.compile(r"(-?\d{1,9})\s*\.\.\s*(-?\d{1,9})")
_THOUSANDS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d*)?")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def typed_text(value: object) -> str:
    """A typed value or a default, as it would be typed again."""
    if value is None:
        return ""
    if isinstance(value, str | PurePath):
        return str(value)
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return json.dumps(value, ensure_ascii=False, default=str)


def parse_typed(text: str, port: Input) -> object:
    """The value that some text means at this input. Empty text gives None: use the default."""
    kind = port.type.element.kind
    if not text.strip():
        return text if text and kind == "text" else None
    if kind in ("text", "path"):
        return _text_or_texts(text, port)
    text = text.strip()
    if _THOUSANDS.fullmatch(text) or (kind != "integer" and _DECIMAL_COMMA.fullmatch(text)):
        raise EditError(
            f'"{text}" could be one number or a list. Write a number without commas and with a '
            "decimal point, or a list with a space after each comma."
        )
    if ends := _WHOLE_RANGE.fullmatch(text):
        low, high = map(int, ends.groups())
        limits.require_within(abs(high - low), limits.LIST_ITEMS, "list items", "Use a table.")
        return list(range(low, high + 1) if low <= high else range(low, high - 1, -1))
    # JSON insists on the zero in 0.5, and people do not.
    numbers = re.sub(r"(?<![\w.])\.(?=\d)", "0.", text) if '"' not in text else text
    value = _json(numbers) if _json(numbers) is not None else _json(f"[{numbers}]")
    if value is not None:
        return value
    if {"any", "text"} & set(port.type.element.kinds):
        return text
    example = "true or false" if kind == "boolean" else "a number such as 2, or a list such as 1, 2"
    raise EditError(f'"{port.name}" cannot be "{text[:40]}". Type {example}.')


def _text_or_texts(text: str, port: Input) -> object:
    if port.hint(Multiline) and port.hint(Formula):
        return text
    listed = _json(text) if text.lstrip().startswith("[") else None
    if isinstance(listed, list) and listed and all(isinstance(item, str) for item in listed):
        return listed
    parts = [part.strip() for part in text.split(",")]
    if len(parts) > 1 and set(parts) <= set(port.choices):
        return parts
    return text.strip() if port.choices or port.type.element.kind == "path" else text


def _json(text: str) -> object:
    """Parse as a graph file would be, so that whatever is typed can be saved and opened."""
    if _depth(text) >= limits.VALUE_NESTING:
        return None
    try:
        parsed = parse_versioned(f'{{"format": 1, "value": {text}}}'.encode(), "format", 1, "value")
    except (FitgraphError, UnicodeError):
        return None
    return parsed["value"] if len(parsed) == 2 else None


def _depth(text: str) -> int:
    return max(accumulate((mark in "[{") - (mark in "]}") for mark in text))


def texts_in(value: object) -> Iterator[str]:
    """A typed text, or each text of a typed list."""
    items = value if isinstance(value, list) else [value]
    return (item for item in items if isinstance(item, str) and item)


def snapped(fraction: float, low: float, high: float, step: float) -> float:
    """The value of a slider whose handle is at this fraction of its length."""
    span = (high - low) * min(max(fraction, 0), 1)
    if step > 0 and abs(span) < step * 1e15:
        value = float(f"{low + round(span / step) * step:.12g}")
    else:
        value = float(f"{low + span:.4g}")
    value = min(max(value, min(low, high)), max(low, high))
    return int(value) if value == int(value) and abs(value) < 1e15 else value
