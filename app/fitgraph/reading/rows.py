"""The rows of a file or sheet before any is known to be data, and the tables that they form."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from fitgraph.reading.types.spellings import PADDING, kind_in, likely_number
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.remedies import Change, Remedy
from fitgraph.runtime.text import shortened

_PERIOD = r"\s*(?:19|20)\d\d(?:[-M]\d\d)?\s*$"
_NINES = bytes.maketrans(b"012345678", b"9" * 9)
_BETWEEN_CELLS = "\x1f"
# A block with less than this share of another's cells is part of its preamble or notes.
_MINOR = 0.2


def kinds_of(cells: Sequence[str]) -> str:
    """A letter for each cell: n for a number, d a date, t text, ? a marker, or a space if empty.

    The digits do not matter, and without them most rows of a table are alike.
    """
    shapes = _BETWEEN_CELLS.join(cells).encode(errors="replace").translate(_NINES)
    kinds = _kinds_of_shapes(shapes)
    return kinds if len(kinds) == len(cells) else "".join(map(_kind, cells))


@lru_cache(maxsize=512)
def _kinds_of_shapes(shapes: bytes) -> str:
    cells = shapes.decode().replace("#DIV/9!", "#DIV/0!").split(_BETWEEN_CELLS)
    return "".join(map(_kind, cells))


@lru_cache(maxsize=4096)
def _kind(cell: str) -> str:
    return (kind_in(cell) or "?")[0] if cell.strip(PADDING) else " "


def is_value(cell: str) -> bool:
    return kinds_of([cell]) in "nd"


class Row:
    """A row with the lines it spans. `start` is its place in the file or on the sheet.

    It is `valued` if it holds a number or a date. A `comment` is a "#" line that is no data such
    as "#ff0000,12", and no name of a column of numbers.
    """

    __slots__ = ("cells", "comment", "kinds", "last_line", "line", "quoted", "start", "valued")

    def __init__(
        self, line: int, cells: list[str], start: int, last_line: int, quoted: bool = False
    ) -> None:
        self.line, self.last_line, self.start = line, last_line, start
        self.cells, self.kinds, self.quoted = cells, kinds_of(cells), quoted
        self.comment = False
        if cells and "#" in cells[0] and self.hashed:
            mark = cells[0].strip()[:2]
            self.comment = self.used == 1 or mark in ("# ", "##") or (mark == "#" and not quoted)
        self.valued = ("n" in self.kinds or "d" in self.kinds) and not self.comment

    @property
    def filled(self) -> list[int]:
        return [i for i, kind in enumerate(self.kinds) if kind != " "]

    @property
    def n_filled(self) -> int:
        return len(self.kinds) - self.kinds.count(" ")

    @property
    def used(self) -> int:
        """The number of cells up to the last filled one."""
        return len(self.kinds.rstrip())

    @property
    def value_places(self) -> list[int]:
        return [i for i, kind in enumerate(self.kinds) if kind in "nd"]

    @property
    def hashed(self) -> bool:
        return self.kinds[0] == "t" and self.cells[0].lstrip().startswith("#")

    @property
    def keyed(self) -> bool:
        """Whether it states something of the table, as "Unit:,kg" does."""
        first, last = (self.cells[i].rstrip().endswith(":") for i in (0, self.used - 1))
        return first and (self.used == 1 or not last)

    @property
    def ruled(self) -> bool:
        """Whether it only draws a line, as of dashes."""
        return all(re.fullmatch(r"[-=:+_* ]{3,}", self.cells[i]) for i in self.filled)

    @property
    def excerpt(self) -> str:
        return f'"{shortened(" ".join(" ".join(self.cells).split()), 30)}"'

    def heads(self, typed: Mapping[int, str]) -> bool:
        """Whether it is only a word, in a column of values."""
        return self.kinds.strip() == "t" and self.used > 1 and self.used - 1 in typed

    def take_as_missing(self, markers: Sequence[str]) -> None:
        pairs = zip(self.cells, self.kinds, strict=True)
        self.kinds = "".join(
            "?" if kind == "t" and cell.strip(PADDING) in markers else kind for cell, kind in pairs
        )

    def agreement(self, typed: Mapping[int, str]) -> tuple[int, int]:
        """How many cells are, and are not, of the kind that their column holds."""
        kinds = self.kinds
        fit = [kinds[i] == typed[i] for i in typed if i < len(kinds) and kinds[i] not in " ?"]
        return sum(fit), len(fit) - sum(fit)

    def numbers(self, places: Iterable[int]) -> dict[int, float]:
        """The numbers at some places."""
        values = {i: likely_number(self.cells[i]) for i in places if self.kinds[i : i + 1] == "n"}
        return {i: value for i, value in values.items() if value is not None}

    def words_over(self, below: "Row") -> int:
        """How many values of another row have a word in this one."""
        pairs = zip(self.kinds, below.kinds, strict=False)
        return sum(upper == "t" and lower in "nd" for upper, lower in pairs)

    def follows(self, other: "Row") -> bool:
        return self.line == other.last_line + 1


class Section(NamedTuple):
    """Rows with values, after those that lead up to them. One of these may name the columns."""

    rows: list[Row]
    valued: list[Row]
    header: Row | None

    @property
    def size(self) -> float:
        """The number of values, of which those without names count for less."""
        values = len(self.valued) * len(self.valued[len(self.valued) // 2].value_places)
        return values if self.header else _MINOR * values

    def rivals(self, main: "Section") -> bool:
        """Whether this could as well be the table that the user means."""
        if self is main or self.header is None:
            return self is main
        mine, theirs = (section.valued[-1] for section in (self, main))
        if re.sub("[t?]", " ", mine.kinds) == re.sub("[t?]", " ", theirs.kinds):
            return self.header.used == main.header.used if main.header else True
        regular = all(len(row.value_places) > 1 for row in self.valued[:20])
        return regular and len(self.valued) > 2 and self.size >= _MINOR * main.size

    @property
    def tabular(self) -> bool:
        """Whether it has names over several like rows, as a list of settings has not."""
        builds = {(row.used, *row.value_places) for row in self.valued[:20]}
        named = self.header is not None and not self.header.keyed
        return named and len(self.valued) > 2 and len(builds) == 1


def are_periods(cells: Sequence[str]) -> bool:
    """Whether the only values among some cells are years or months, which may name columns."""
    return all(re.match(_PERIOD, cell) for cell in cells if is_value(cell))


def sections(rows: Sequence[Row], header: Row | None = None) -> list[Section]:
    """Divide filled rows wherever names stand apart from the values above them.

    A known `header` starts a section each time that it comes again, even if it holds years.
    """

    def repeats(row: Row) -> bool:
        known = header or (found[0].header if found else None)
        return known is not None and row.cells[1:] == known.cells[1:] != [] and row.kinds[0] != "n"

    def names(row: Row, below: Row) -> bool:
        named = 2 * row.words_over(below) > len(below.value_places)
        return repeats(row) or (named and row.n_filled > 1 and not row.comment)

    if header is None and len(top := list(islice((row for row in rows if row.valued), 2))) > 1:
        wide = len(top[0].value_places) > 1 and top[0].value_places[0] > 0
        header = top[0] if wide and [are_periods(r.cells) for r in top] == [True, False] else None
    found: list[Section] = []
    lead: list[Row] = []
    for valued, group in groupby(rows, lambda row: row.valued and not (header and repeats(row))):
        run = list(group)
        if not valued:
            lead = run
            continue
        first = next((row for row in lead if names(row, run[0])), None)
        if not found or (first and (repeats(first) or _apart(found[-1].rows[-1], lead, run[0]))):
            found.append(Section([], [], first))
        found[-1].rows.extend(lead + run)
        found[-1].valued.extend(run)
        lead = []
    if found:
        found[-1].rows.extend(lead)
    return found


def _apart(above: Row, between: list[Row], below: Row) -> bool:
    """One row of words among like rows is only a row of bad cells."""
    titled = len(between) > 1 and any(row.n_filled == 1 for row in between)
    spaced = not all(b.follows(a) for a, b in pairwise([above, *between, below]))
    unlike = len(above.cells) != len(below.cells) or 2 * above.used <= below.used
    unlike |= above.used < below.used and len(set(between[0].cells)) == len(between[0].cells)
    return titled or spaced or unlike or above.words_over(below) > 0


def several_tables(tables: Sequence[Section], name: str, line: str) -> InputError:
    """The question of which table is meant. The first may have begun above the rows given."""
    first, second = tables[:2]
    end, start = first.valued[-1].last_line, second.rows[0].line
    names = (second.header or second.rows[0]).line
    headers = [table.header.line for table in tables[1:5] if table.header]
    return InputError(
        f"{name} holds more than one table: a second starts at {line} {start}. For the first, "
        f"set last_line to {end}. For the second, set header_line to {names}.",
        remedies=[
            Remedy("First table", Change("last_line", end)),
            *(Remedy(f"Table at {line} {at}", Change("header_line", at)) for at in headers),
        ],
    )
