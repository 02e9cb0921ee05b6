"""Find the summary rows of each sheet while its blocks are read, and tell the user of them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import Struct

from fitgraph.reading.blocks import Block, BlockReader, Parsed, Reading
from fitgraph.reading.outlines import (
    COUNTED,
    MEAN,
    MISPLACED,
    NAMED,
    ODD,
    Outline,
    columns_to_examine,
    outline,
)
from fitgraph.reading.summaries import LAST_ROWS, last_row_adds_up, summary_rows
from fitgraph.reading.types.evidence import Evidence
from fitgraph.reading.types.rules import Plan, Rule
from fitgraph.reading.types.spellings import Look
from fitgraph.runtime import memory
from fitgraph.runtime.context import checkpoint, warn
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.remedies import Change, Remedy
from fitgraph.tables.codes import is_coded
from fitgraph.tables.columns import from_numpy

# A longer table is searched only if its first or last rows suggest summaries.
_WHOLE_ROWS, _EDGE_ROWS = 2000, 200
_SHORT_TABLE = 5
_DWARFS = 10
_COPIES = 16
_ROWS_NAMED = 12


class Summaries(NamedTuple):
    """The `rows` to leave out. The last few may be `labelled` so in vain, or one only `adds_up`."""

    rows: Sequence[int] = ()
    labelled: int = 0
    adds_up: bool = False


class Examined(NamedTuple):
    """`summaries` is None if they can only be found by looking at the whole sheet."""

    reading: Reading
    summaries: Summaries | None


class Examiner(Struct, frozen=True):
    """Reads a block and, if it starts or ends a sheet, looks there for summary rows."""

    reader: BlockReader
    starts: frozenset[int]
    ends: frozenset[int]

    def __call__(self, numbered: tuple[int, Block]) -> Examined:
        rules = self.reader.plan.rules
        first, last = numbered[0] in self.starts, numbered[0] in self.ends
        names = columns_to_examine(rules) if first or last else []
        reading = replace(self.reader, keep=self.reader.keep or bool(names))(numbered)
        arrays = {name: reading.arrays[name] for name in names if reading.n_rows}
        if not self.reader.keep:
            reading.arrays = {}
        if arrays and first and last and reading.n_rows <= _WHOLE_ROWS:
            return Examined(reading, _summaries(outline(arrays, rules)))
        if arrays and first:
            head = outline({name: cells[:_EDGE_ROWS] for name, cells in arrays.items()}, rules)
            upturned = Outline(head.numbers[::-1], head.marks[::-1])
            if summary_rows(head, whole=False) or _ends_oddly(upturned):
                return Examined(reading, None)
        if arrays and last:
            tail = outline({name: cells[-_EDGE_ROWS:] for name, cells in arrays.items()}, rules)
            if _ends_oddly(tail):
                return Examined(reading, None)
        return Examined(reading, Summaries())


class WithoutRows(NamedTuple):
    """A block without some `rows`, which are in rising order."""

    block: Block
    rows: tuple[int, ...]

    def parse(
        self, rules: Mapping[str, Rule], markers: Sequence[str]
    ) -> tuple[Block, dict[str, Parsed]]:
        block, columns = self.block.parse(rules, markers)

        def kept(cells: pa.Array) -> pa.Array:
            # A dictionary would still hold the text of the rows that are left out.
            plain = cells.dictionary_decode() if is_coded(cells) else cells
            return plain.take(from_numpy(np.delete(np.arange(len(cells)), self.rows)))

        return self._replace(block=block), {
            name: Parsed(kept(cells), look, None if shown is None else kept(shown))
            for name, (cells, look, shown) in columns.items()
        }

    def place(self, row: int) -> str:
        for left_out in self.rows:
            row += left_out <= row
        return self.block.place(row)


def _keeping(footer_lines: int) -> Remedy:
    """Any number of footer lines ends the search. The present one still leaves the notes out."""
    return Remedy("Keep as data", Change("footer_lines", footer_lines))


def _ends_oddly(rows: Outline) -> bool:
    """Whether the end of a long table is worth holding against all of its rows."""
    if len(rows.marks) <= 2 * LAST_ROWS:
        return True
    sizes, marks = np.nan_to_num(np.abs(rows.numbers)), rows.marks
    before, last = sizes[:-LAST_ROWS].max(axis=0), sizes[-LAST_ROWS:].max(axis=0)
    named = marks[-LAST_ROWS:].max() > max(ODD, marks[: len(marks) // 2].max())
    stands_out = marks[-1] > marks[:-LAST_ROWS].max()
    return bool(named or stands_out or ((last > _DWARFS * before) & (before > 0)).any())


def _summaries(table: Outline) -> Summaries:
    rows = summary_rows(table)
    if len(table.marks) - 1 in rows[-1:]:
        return Summaries(rows)
    return Summaries(rows, _labelled_in_vain(table), last_row_adds_up(table))


def _labelled_in_vain(table: Outline) -> int:
    """How many last rows alone have labels such as Total, and figures that could bear them out.

    Rows may be missing, or a mean be weighted. But no total is less than all of its parts, and no
    mean of any kind lies near the edge of its rows.
    """
    numbers, marks = table
    count = int((marks[::-1] < NAMED).argmax())
    row = len(marks) - count + int(marks[-count:].argmax()) if count else 0
    if not count or marks[row] in (NAMED, COUNTED) or marks[row] in marks[:-count]:
        return 0
    fitting = []
    for value, column in zip(numbers[row], numbers[:-count].T, strict=True):
        if len(column := column[~np.isnan(column)]) > 1 and not np.isnan(value):
            central = abs(value - column.mean()) <= column.std() / 2
            fitting.append(central if marks[row] == MEAN else abs(value) >= np.abs(column).min())
    borne_out = 2 * sum(fitting) >= len(fitting) + (len(fitting) > 1) > 0
    return count if borne_out or marks[row] == MISPLACED else 0


def summaries_by_block(
    sheet: Sequence[Examined], reader: BlockReader, footer_lines: int
) -> list[list[int]]:
    """The rows to leave out of each of a sheet's blocks. The user is told, or asked."""
    readings = [reading for reading, _ in sheet]
    if all(summaries for _, summaries in sheet):
        found = sheet[0].summaries if sheet else None
    else:
        found = _summaries(_whole(readings, reader))
    if not (found and any(found)):
        return [[] for _ in sheet]
    starts = np.cumsum([0, *(reading.n_rows for reading in readings)])

    def place(row: int) -> str:
        block = np.searchsorted(starts, row, "right") - 1
        return readings[block].block.place(row - starts[block])

    if found.labelled or found.adds_up:
        count = found.labelled or 1
        doubt = "looks like a totals row: it holds the sum of the rows above"
        if found.labelled:
            doubt = "is labelled like a totals row, but is no sum or statistic of the rows above"
        message = (
            f"{place(starts[-1] - count)} {doubt}. Set footer_lines to {footer_lines + count} to "
            f"leave it out, or to {footer_lines} to keep it."
        )
        leaving = Remedy("Leave it out", Change("footer_lines", footer_lines + count))
        remedies = [leaving, _keeping(footer_lines)]
        if found.labelled or starts[-1] > _SHORT_TABLE:
            raise InputError(message, remedies=remedies)
        warn(message, remedies)
    if found.rows:
        places = [place(row) for row in found.rows[:_ROWS_NAMED]]
        warn(_left_out(places, len(found.rows), footer_lines), [_keeping(footer_lines)])
    parts = np.split(np.array(found.rows, np.intp), np.searchsorted(found.rows, starts[1:-1]))
    return [(part - start).tolist() for part, start in zip(parts, starts, strict=False)]


def _left_out(places: list[str], count: int, footer_lines: int) -> str:
    remedy = f"Set footer_lines to {footer_lines} to keep"
    if count == 1:
        return f"{places[0]} is a totals row, and was left out. {remedy} it."
    numbers = ", ".join(place.rpartition(" ")[2] for place in places)
    more = f" and {count - len(places):,} more" if count > len(places) else ""
    return (
        f"{re.sub(' [0-9]+$', 's', places[0])} {numbers}{more} are totals, statistics or "
        f"headings of other rows, and were left out. {remedy} them."
    )


def _whole(readings: Sequence[Reading], reader: BlockReader) -> Outline:
    rules = reader.plan.rules
    names = columns_to_examine(rules)
    memory.reserve(
        8 * _COPIES * len(names) * sum(reading.n_rows for reading in readings),
        "The search for totals rows",
        "Set footer_lines to the number of such rows at the end, or to 0.",
    )
    parts = []
    for reading in readings:
        checkpoint()
        arrays = reading.arrays or dict(zip(names, reader.read(reading.block, names), strict=True))
        parts.append(outline({name: arrays[name] for name in names}, rules))
    # Sums and sorts run down the columns, so each is kept in one stretch.
    numbers = np.concatenate([part.numbers.T for part in parts], axis=1).T
    return Outline(numbers, np.concatenate([part.marks for part in parts]))


def ask_about_named_totals(
    evidence: Mapping[str, Evidence], plan: Plan, readings: Sequence[Reading], footer_lines: int
) -> None:
    """Rows that are still called totals did not add up in any way that was tried."""
    for name, found in evidence.items():
        if cell := found.first.get(Look.TOTAL):
            place = readings[cell.block].block.place(cell.row)
            said = f'{place}, column "{name}": "{cell.text}" marks'
            heads_the_table = found.counts[Look.TOTAL] == 1 and cell[:2] == (0, 0)
            if plan.rules[name].meant != "text" or heads_the_table:
                raise InputError(
                    f"{said} a totals row among the data. Delete it, or set footer_lines to "
                    f"{footer_lines} to read it as data; Filter Rows can then remove it.",
                    remedies=[_keeping(footer_lines)],
                )
            if cell[:2] == (len(readings) - 1, readings[-1].n_rows - 1):
                continue  # Its figures have shown that the last row is none.
            message = f"{said} what may be a total of other rows. If so, use Filter Rows."
            warn(message, [_keeping(footer_lines)])
