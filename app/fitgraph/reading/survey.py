"""Settle how each column is read: guess from the first rows, then check against every row.

The readers that hold a table in memory and the one that streams it all come through here, so
they give the same values.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import pyarrow as pa
from msgspec import Struct

from fitgraph.reading import describing, totals
from fitgraph.reading.blocks import Block, BlockReader, Reading, amounts, judge, without_markers
from fitgraph.reading.conventions import with_record
from fitgraph.reading.layout import Layout
from fitgraph.reading.options import Options
from fitgraph.reading.types.evidence import Evidence
from fitgraph.reading.types.rules import decide, has_amounts
from fitgraph.runtime.context import note, warn
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, listing
from fitgraph.runtime.parallel import map_partitions
from fitgraph.tables import codes, columns
from fitgraph.tables.building import from_coded
from fitgraph.tables.names import Names
from fitgraph.tables.table import Table

_PASSES = 3


class Sheet(Struct):
    """A file, or a sheet of one, cut into blocks."""

    name: str
    layout: Layout
    blocks: Sequence[Block]
    sample: Mapping[str, pa.Array]
    point_is_usual: bool


class Survey(NamedTuple):
    schema: pa.Schema
    reader: BlockReader
    readings: list[Reading]

    def table(self, source: str | None) -> Table:
        arrays = [
            codes.chunked([reading.arrays[field.name] for reading in self.readings], field.type)
            for field in self.schema
        ]
        return from_coded(pa.Table.from_arrays(arrays, self.schema.names), self.schema, source)


class _Pass(NamedTuple):
    """A reading of every block by the plan that its own evidence gives."""

    reader: BlockReader
    examined: list[totals.Examined]
    evidence: dict[str, Evidence]

    @property
    def readings(self) -> list[Reading]:
        return [reading for reading, _ in self.examined]

    @property
    def blocks(self) -> list[Block]:
        return [reading.block for reading, _ in self.examined]


def survey(sheets: Sequence[Sheet], options: Options, *, keep: bool = True) -> Survey:
    """Read sheets that have the same columns. Without `keep`, the values are not held."""
    first = next((sheet for sheet in sheets if sheet.layout.body), None)
    if first is None:
        raise _no_rows(sheets[0])
    for sheet in sheets:
        for message, remedies in sheet.layout.warnings:
            warn(message, remedies)
    usual = all(sheet.point_is_usual for sheet in sheets)
    edges = list(pairwise(accumulate((len(sheet.blocks) for sheet in sheets), initial=0)))
    examined = edges if options.footer_lines is None else []

    def guess(sample: Mapping[str, pa.Array]) -> BlockReader:
        evidence = {n: judge(without_markers(cells, options), 0) for n, cells in sample.items()}
        known = (len(next(iter(sample.values()), ())), evidence) if len(blocks) == 1 else None
        plan = decide(evidence, options, usual, frozenset())
        return BlockReader(plan, options, keep=keep, known=known)

    blocks = [block for sheet in sheets for block in sheet.blocks]
    found = _settle(blocks, guess(first.sample), usual, examined)
    listed = Names(first.layout.names).find_all(options.number_columns)
    as_text = Names(first.layout.names).find_all(options.text_columns)
    if measured := [
        name
        for name, evidence in found.evidence.items()
        if name not in as_text and has_amounts(evidence, name in listed)
    ]:
        note(
            f"without units, with 7:30 as 7.5 hours and 3' 6\" as 3.5 feet: {listing(measured, 4)}"
        )
        sample = {n: amounts(c) if n in measured else c for n, c in first.sample.items()}
        reader = replace(guess(sample), measured=frozenset(measured))
        found = _settle(found.blocks, reader, usual, examined)
    summaries: list[Sequence[int]] = []
    for sheet, (start, stop) in zip(sheets, examined, strict=False):
        footer_lines = len(sheet.layout.footer)
        summaries += totals.summaries_by_block(
            found.examined[start:stop], found.reader, footer_lines
        )
    if any(summaries):
        blocks = [
            totals.WithoutRows(block, tuple(rows)) if rows else block
            for block, rows in zip(found.blocks, summaries, strict=True)
        ]
        found = _settle(blocks, replace(found.reader, known=None), usual, [])
    if examined:
        notes = len(first.layout.footer)
        totals.ask_about_named_totals(found.evidence, found.reader.plan, found.readings, notes)
    return Survey(_schema(first, found, {*listed, *as_text}), found.reader, found.readings)


def _settle(
    blocks: list[Block],
    reader: BlockReader,
    point_is_usual: bool,
    sheets: Sequence[tuple[int, int]],
) -> _Pass:
    """Read until the plan holds. Summary rows are sought in the `sheets`, as ranges of blocks."""
    options, plan = reader.options, reader.plan
    starts, ends = frozenset(a for a, _ in sheets), frozenset(b - 1 for _, b in sheets)
    if len(blocks) > 2:
        opening = replace(reader, keep=False)((0, blocks[0]))
        plan = decide(opening.evidence, options, point_is_usual, plan.gaps)
    for attempt in range(_PASSES + 1):
        reader = replace(reader, plan=plan, thorough=attempt > 0)
        found = _Pass(reader, [], {name: Evidence() for name in plan.rules})  # Frees the last pass.
        examine = totals.Examiner(reader, starts, ends)
        numbered = list(enumerate(blocks))
        found.examined.extend(map_partitions(examine, numbered, portable=not reader.keep))
        blocks = found.blocks
        for reading in found.readings:
            for name, evidence in reading.evidence.items():
                found.evidence[name].add(evidence)
        plan = decide(found.evidence, options, point_is_usual, plan.gaps)
        if plan == reader.plan:
            return found._replace(reader=replace(reader, plan=plan))
    raise InputError(
        "The types of the columns could not be settled. "
        "Set decimal, text_columns and number_columns."
    )


def _schema(sheet: Sheet, found: _Pass, listed: set[str]) -> pa.Schema:
    plan, options, layout = found.reader.plan, found.reader.options, sheet.layout
    readings, blocks = found.readings, found.blocks
    n_rows = sum(reading.n_rows for reading in readings)
    missing = {name: sum(reading.missing[name] for reading in readings) for name in plan.rules}
    names = [n for n in plan.rules if n not in layout.unnamed or missing[n] < n_rows]
    if layout.header is None:  # Dropping an inner column would hide it among numbered ones.
        names = list(plan.rules)[: list(plan.rules).index(names[-1]) + 1] if names else []
    elif jottings := _beside_the_table(layout, missing, n_rows):
        layout.notes.append(f"skipped stray cells beside the table: {listing(jottings, 4)}")
        names = [name for name in names if name not in jottings]
    if not (names and n_rows):
        raise _no_rows(sheet)
    fields = []
    for name in names:
        rule, evidence, sample = plan.rules[name], found.evidence[name], sheet.sample[name]
        record = describing.record_for(rule, evidence, sample, n_rows, options, name in listed)
        if rule.kind == "number" and name not in listed:
            describing.warn_of_day_numbers(name, sample)
        field = describing.field_of(name, rule, evidence, blocks, options)
        fields.append(field if record is None else with_record(field, record))
    if describing.counts_rows(layout, names[0], plan, sheet.sample[names[0]]):
        fields[0] = columns.as_row_counter(fields[0])
    if plan.rules[names[0]].kind == "text":
        describing.warn_of_mixed_periods(names[0], sheet.sample[names[0]])
    describing.warn_of_tables_side_by_side(layout, plan, missing, n_rows)
    schema = pa.schema(fields)
    describing.tell(layout, schema, plan, found.evidence, missing)
    return schema


def _beside_the_table(layout: Layout, missing: Mapping[str, int], n_rows: int) -> list[str]:
    """Unnamed and mostly empty columns, beyond an empty one at the end of the named ones."""
    named = max((i for i, n in enumerate(layout.names, 1) if n not in layout.unnamed), default=0)
    beyond = layout.names[named:]
    if not beyond or missing[beyond[0]] < n_rows:
        return []
    return [name for name in beyond if n_rows / 2 < missing[name] < n_rows]


def _no_rows(sheet: Sheet) -> InputError:
    return InputError(
        f"{sheet.name} has no rows of data. Add some below the column names or, if its only "
        "row is data, set header_line to 0."
    )
