"""From the cells of a header to a distinct name for each column."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from fitgraph.reading.rows import Row
from fitgraph.reading.types.spellings import PADDING

# As in "#Fields: date time status".
COMMENT_KEY = r"(?i)^(?:fields|columns|variables|names|header): +"


def header_cells(header: Row) -> list[str]:
    cells = [" ".join(cell.strip(PADDING).splitlines()) for cell in header.cells]
    if header.hashed and not re.match(r"#+( of .*)?$", cells[0]):
        cells[0] = re.sub(COMMENT_KEY, "", cells[0].lstrip("# "))
        if all(cell.startswith("#") for cell in cells[1:] if cell):
            cells = [cell.lstrip("# ") for cell in cells]
    elif cells[0].startswith((";", "//", "! ")):  # other marks of a comment
        cells[0] = cells[0].lstrip(";/! ")
    return cells


def joined(upper: Sequence[str], lower: Sequence[str], *, spread: bool = True) -> list[str]:
    """Two rows of a header as one. A group's name, as in a merged cell, covers those after it."""
    names, group = [], ""
    upper = _at_group_starts(upper, lower) if spread else upper
    for i, name in enumerate([*lower, *[""] * (len(upper) - len(lower))]):
        above = upper[i] if i < len(upper) else ""
        group = (above or group) if name and spread else ""
        names.append(" ".join(dict.fromkeys(filter(None, [above or group, name]))))
    return names


def _at_group_starts(upper: Sequence[str], lower: Sequence[str]) -> Sequence[str]:
    """Move names that are centred over groups of columns, which show by their names repeating."""
    again = next((name for name, count in Counter(lower).items() if name and count > 1), None)
    edges = [*(i for i, name in enumerate(lower) if name == again), len(lower)]
    if any(a and b for a, b in zip(upper[: edges[0] + 1], lower, strict=False)):
        return upper  # A group has started already.
    moved = list(upper[: edges[0]])
    for start, stop in pairwise(edges):
        if len(over := list(filter(None, upper[start:stop]))) != 1:
            return upper
        moved += [*over, *[""] * (stop - start - 1)]
    return [*moved, *upper[len(moved) :]]


def distinct_names(cells: Sequence[str]) -> list[str]:
    """Blank names become column1 and so on, and repeated ones x_1 and x_2."""
    counts, taken = Counter(cells), set(cells)
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(cells, 1):
        seen[cell] += 1
        name = cell
        if not cell or counts[cell] > 1:
            name = f"{cell}_{seen[cell]}" if cell else f"column{position}"
            while name in taken:
                name += "_"
            taken.add(name)
        names.append(name)
    return names
