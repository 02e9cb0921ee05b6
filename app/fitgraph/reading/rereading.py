"""Bring a column of new rows into line with the way its training column was read.

Each step takes and gives a table of that one column, and leaves it alone if it does not apply.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fitgraph.reading.blocks import (
    BlockReader,
    Parsed,
    amounts,
    judge,
    without_markers,
    without_values,
)
from fitgraph.reading.conventions import Convention, Record, record_of, with_record
from fitgraph.reading.describing import remedies
from fitgraph.reading.options import Options
from fitgraph.reading.types.evidence import Evidence, Unit
from fitgraph.reading.types.rules import Answer, Plan, Rule, decide
from fitgraph.reading.types.spellings import Look
from fitgraph.runtime.context import note
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.remedies import Remedy
from fitgraph.runtime.text import shortened
from fitgraph.tables import columns
from fitgraph.tables.partitions import Partition
from fitgraph.tables.table import Table

Conversion = Callable[[pa.ChunkedArray], pa.Array]

_PATTERNS = {"day first": "%d/%m/%y", "month first": "%m/%d/%y", "year first": "%y/%m/%d"}


def reread(column: Table, trained: Convention) -> Table:
    steps = {
        "number": (_parsed, _with_thousands, _without_markers, _on_the_same_scale),
        "date": (_parsed, _in_the_same_order_and_century),
        "text": (_without_markers,),
        "codes": (_as_codes, _without_markers),
    }
    for step in steps[trained.kind]:
        column = step(column, trained)
    return column


def _about(column: Table) -> tuple[str, columns.Kind, Record]:
    field = column.schema.field(0)
    return field.name, columns.kind_of(field.type), record_of(field)


def _question(message: str, name: str, *answers: Answer, gaps: Sequence[str] = ()) -> InputError:
    return InputError(message, remedies=remedies(answers, name, gaps, "new rows"))


def _scale_question(message: str, name: str, label: str) -> InputError:
    [as_written] = remedies([("number_columns", "")], name, where="new rows")
    return InputError(message, remedies=[Remedy(label, *as_written.changes)])


def _changed(column: Table, change: Conversion, record: Record, type_: pa.DataType) -> Table:
    field = with_record(pa.field(column.names[0], type_), record)
    return column.computed(field, partial(_applied, change))


def _applied(change: Conversion, partition: Partition) -> pa.Array:
    return change(partition.read().column(0))


def _strings(cells: pa.ChunkedArray) -> pa.Array:
    return cells.cast(pa.string()).combine_chunks().fill_null(columns.from_strings([""])[0])


def _parsed(column: Table, trained: Convention) -> Table:
    """Read text that a reader left in doubt, or that came from Python."""
    name, kind, record = _about(column)
    new = record.convention
    if kind != "text" or (record.kind_was_set and new.kind != "number"):
        return column
    missing = tuple(dict.fromkeys(new.missing + trained.missing))
    options = Options(missing=";".join(missing))
    evidence = _evidence(column, options)
    if (
        trained.kind == "number"
        and evidence.counts[Look.CLOCK]
        and not evidence.counts[Look.MEASURE]
    ):
        column = _changed(column, _hours, record, pa.string())
        evidence = _evidence(column, options)

    def rule_with(decimal: str, order: str) -> Rule:
        forced = "x" if record.kind_was_set else ""
        settled = Options(
            decimal=decimal or "auto", date_order=order or "auto", number_columns=forced
        )
        return decide({"x": evidence}, settled, False, frozenset()).rules["x"]

    own = rule_with(new.decimal, new.date_order)
    rule = rule_with(own.known or trained.decimal, own.known or trained.date_order)
    if rule.meant != trained.kind:
        return column
    if rule.problem:
        if columns.problem_of(column.schema.field(0)) and rule.problem == own.problem:
            return column  # The reader's own message also names the line.
        cell, complaint, answers = rule.problem
        message = f'In the new rows, column "{name}": "{shortened(cell.text, 40)}" {complaint}'
        # A model cannot use as text what it was trained on as numbers or dates.
        useful = (answer for answer in answers if answer[0] != "text_columns")
        raise _question(message, name, *useful, gaps=[*new.missing, cell.text])
    if rule.near_year and trained.near_year:
        rule = replace(rule, first_year=trained.near_year - 50, near_year=trained.near_year)
    note(f'"{name}" was read as in training')
    percent = 0.0 if evidence.counts[Unit("%")] else None
    new = replace(trained, percent=percent, missing=missing, near_year=rule.near_year)
    change = partial(_values, _reader(rule, options))
    return _changed(column, change, Record(new, kind_was_set=record.kind_was_set), rule.type)


def _hours(cells: pa.ChunkedArray) -> pa.Array:
    return amounts(_strings(cells))


def _evidence(column: Table, options: Options) -> Evidence:
    evidence = Evidence()
    for found in column.map(partial(_evidence_in, options)):
        evidence.add(found)
    return evidence


def _evidence_in(options: Options, partition: Partition) -> Evidence:
    cells = _strings(partition.read().column(0))
    return judge(without_markers(cells, options), partition.index) if len(cells) else Evidence()


class _Cells(NamedTuple):
    """Text that is already in memory, as a block of one column."""

    text: pa.Array

    def parse(
        self, rules: Mapping[str, Rule], markers: Sequence[str]
    ) -> tuple["_Cells", dict[str, Parsed]]:
        return self, {"x": Parsed(self.text)}

    def place(self, row: int) -> str:
        return f"row {row + 1}"


def _reader(rule: Rule, options: Options) -> BlockReader:
    return BlockReader(Plan({"x": rule}, frozenset(), frozenset()), options)


def _values(reader: BlockReader, cells: pa.ChunkedArray) -> pa.Array:
    if not len(cells):
        return pa.nulls(0, reader.plan.rules["x"].type)
    return reader.read(_Cells(_strings(cells)), ["x"])[0].cast(reader.plan.rules["x"].type)


def _with_thousands(column: Table, trained: Convention) -> Table:
    name, kind, record = _about(column)
    if not (kind == "number" and record.assumed and trained.decimal == ","):
        return column
    stacked = sum(kept.size for kept in column.row_ids.kept) != record.n_rows
    if record.dotted == "unknown" or stacked:
        raise _question(
            f'"{name}" had a decimal comma in training, where 1.500 was fifteen hundred. Is that '
            'so in the new rows too? Set their reader\'s decimal to "," if so, or to "." if not.',
            name,
            ("decimal", ","),
            ("decimal", "."),
        )
    note(f'"{name}" was read with a decimal comma, as in training')
    change = partial(_thousands, record.dotted == "all")
    return _changed(column, change, Record(replace(record.convention, decimal=",")), pa.float64())


def _thousands(all_dotted: bool, cells: pa.ChunkedArray) -> pa.Array:
    values = columns.to_floats(cells)
    dotted = all_dotted | (values != np.round(values))
    return columns.from_numpy(np.where(dotted, np.round(1000 * values), values))


def _without_markers(column: Table, trained: Convention) -> Table:
    _, kind, record = _about(column)
    field, new = column.schema.field(0), record.convention
    extra = tuple(marker for marker in trained.missing if marker not in new.missing)
    options = Options(missing=";".join(extra))
    record = replace(record, convention=replace(new, missing=new.missing + extra))
    if kind == "number" and (values := options.marker_values(trained.decimal or ".")):
        field, change = field.with_type(pa.float64()), partial(without_values, values)
    elif kind == "text" and extra:
        field, change = (
            field.with_type(pa.string()),
            partial(_values, _reader(Rule("text", "text"), options)),
        )
    else:
        return column
    return column.computed(with_record(field, record), partial(_applied, change))


def _on_the_same_scale(column: Table, trained: Convention) -> Table:
    """In text 25% is read as 25, but a workbook stores it as 0.25."""
    name, kind, record = _about(column)
    signed = record.convention.percent is not None
    if kind != "number" or record.kind_was_set or signed == (trained.percent is not None):
        return column
    if trained.percent is None:
        raise _scale_question(
            f'"{name}" has percent signs in the new rows, and had none in training. Is 25% meant '
            "as 25 or as 0.25? For 25, list the column in their reader's number_columns. For "
            "0.25, write the values that way.",
            name,
            "25% is 25",
        )
    sizes, fractions = zip(*column.map(_size_and_fractions), strict=True)
    # Tenfold is halfway between the two readings.
    if 0 < max(sizes) < trained.percent / 10 and (max(sizes) <= 1 or any(fractions)):
        raise _scale_question(
            f'"{name}" had percent signs in training, where 25% was read as 25. The new rows have '
            f"none, and reach only {max(sizes):g}. Does that mean {100 * max(sizes):g}%? If so, "
            "multiply the column by 100. If not, list it in their reader's number_columns, or "
            "write its values as text with percent signs.",
            name,
            f"It means {max(sizes):g}%",
        )
    return column


def _size_and_fractions(partition: Partition) -> tuple[float, bool]:
    values = columns.to_floats(partition.read().column(0))
    values = values[np.isfinite(values)]
    return float(np.abs(values).max(initial=0)), bool((values != np.round(values)).any())


def _in_the_same_order_and_century(column: Table, trained: Convention) -> Table:
    """Write out again the dates whose order or century was only assumed, and read them anew."""
    _, kind, record = _about(column)
    new = record.convention
    own = new.date_order or "day first"
    orders = [trained.date_order] if record.assumed and trained.date_order not in ("", own) else []
    if new.near_year and trained.near_year not in (None, new.near_year):
        orders.append(own)
    for order in orders if kind == "date" else ():
        timed = pa.types.is_timestamp(column.schema.field(0).type)
        pattern = _PATTERNS[own] + (" %H:%M:%S.%f" if timed else "")
        undecided = Record(Convention("date", date_order=order))
        written = _changed(column, partial(_written, pattern), undecided, pa.string())
        with suppress(InputError):  # Those dates may not exist in training's order.
            if (again := _parsed(written, trained)) is not written:
                return again
    return column


def _written(pattern: str, dates: pa.ChunkedArray) -> pa.Array:
    """Arrow's own strftime needs a time zone database, which Windows may lack."""
    coded = dates.combine_chunks().dictionary_encode()
    texts = [date.strftime(pattern) for date in coded.dictionary.to_pylist()]
    return pa.array(texts, pa.string()).take(coded.indices)


def _as_codes(column: Table, trained: Convention) -> Table:
    name, kind, _ = _about(column)
    if kind == "number" and any(fractions for _, fractions in column.map(_size_and_fractions)):
        raise _question(
            f'"{name}" held codes in training, where 1.1 and 1.10 differ, and the new rows hold '
            "numbers. List the column in their reader's text_columns, or give it as text.",
            name,
            ("text_columns", ""),
        )
    return column
