"""Turn columns into rows."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fitgraph.expressions.syntax import map_names
from fitgraph.reading.options import Options
from fitgraph.reading.sources.text import typed_sheet
from fitgraph.reading.survey import survey
from fitgraph.reading.types.spellings import MONTHS, kind_in
from fitgraph.runtime.context import step
from fitgraph.sdk import InputError, Table, warn
from fitgraph.tables import codes, moving, steps
from fitgraph.tables.building import in_stored_order, remade
from fitgraph.tables.columns import (
    from_numpy,
    from_strings,
    kind_of,
    problem_of,
    stored_floats,
    with_levels,
)
from fitgraph.tables.partitions import Partition
from fitgraph_nodes.table._alike import as_type, common_field
from fitgraph_nodes.table._origins import keeping_origins

_YEAR = re.compile(r"(?<![\d.])(?:1[5-9]|2[01])\d\d(?![\d.])")
_STRETCH = 256
_MONTH_NAMES = {*MONTHS, *(month[:3] for month in MONTHS), "sept"}


@dataclass(frozen=True)
class _Unpivot:
    """Each source row gives one row for each of `stacked`, whose names became `labels`."""

    stacked: Sequence[str]
    labels: pa.Array
    name: str
    value: pa.Field

    def __call__(self, partition: Partition, names: Sequence[str]) -> pa.Table:
        rows, count = partition.n_rows, len(self.stacked)
        repeated = [name for name in names if name not in (self.name, self.value.name)]
        wanted = [*repeated, *self.stacked] if self.value.name in names else repeated
        data = partition.select(wanted).read(coded=True)
        made = {name: _each_repeated(data.column(name), count) for name in repeated}
        if self.name in names:
            made[self.name] = _in_turn(self.labels, rows)
        if self.value.name in names:
            made[self.value.name] = self._values(data)
        return pa.Table.from_arrays([made[name] for name in names], list(names))

    def _values(self, data: pa.Table) -> pa.Array | pa.ChunkedArray:
        rows, type_ = data.num_rows, self.value.type
        columns = [as_type(data.column(name), type_) for name in self.stacked]
        if type_ == pa.float64():
            return _interleaved(columns)
        places = np.arange(rows)[:, None] + rows * np.arange(len(self.stacked))
        chunks = [chunk for column in columns for chunk in column.chunks]
        return codes.chunked(chunks, type_).take(from_numpy(places.ravel()))


def _interleaved(columns: Sequence[pa.ChunkedArray]) -> pa.Array:
    """The floats of the first row, then of the second, and so on."""
    shape = len(columns[0]), len(columns)
    # Arrow's memory is reused, where NumPy would wait for the system to clear new pages.
    buffer = pa.allocate_buffer(8 * shape[0] * shape[1])
    values, known = np.frombuffer(buffer).reshape(shape), np.ones(shape, np.bool_)
    for place, column in enumerate(columns):
        stop = 0
        for chunk in column.chunks:
            start, stop = stop, stop + len(chunk)
            values[start:stop, place] = stored_floats(chunk)
            if chunk.null_count:
                known[start:stop, place] = codes.known(chunk)
    if np.isnan(values.min(initial=0)):
        known &= ~np.isnan(values)
    cells = pa.Array.from_buffers(pa.float64(), values.size, [None, buffer])
    return codes.masked(cells, known.ravel())


def _each_repeated(cells: pa.ChunkedArray, times: int) -> pa.Array:
    if kind_of(cells.type) == "text":
        cells = cells.dictionary_encode()
    return moving.rearranged(cells, lambda values: np.repeat(values, times))


def _in_turn(cells: pa.Array, times: int) -> pa.Array:
    # NumPy copies a short array slowly, so a longer stretch is made first.
    lots = -(-times // _STRETCH)
    tiled = moving.rearranged(
        cells, lambda values: np.tile(np.tile(values, min(times, _STRETCH)), lots)
    )
    return tiled.slice(0, times * len(cells))


def period_columns(names: Sequence[str]) -> list[str]:
    """The columns that are named by numbers, dates or months, or that differ only in a year."""
    plain = [name for name in names if kind_in(name) in ("number", "date")]
    months = [name for name in names if _is_month(name)]
    families: dict[str, list[str]] = {}
    for name in names:
        if pattern := _without_year(name):
            families.setdefault(pattern, []).append(name)
    if not plain:
        found = [group for group in (months, *families.values()) if len(group) > 1]
        # Of "sales 2020" and "staff 2020", only the user knows which is meant.
        return found[0] if len(found) == 1 else []
    return plain if len(plain) > 1 else []


def unpivoted(table: Table, stacked: Sequence[str], name: str, value: str) -> Table:
    """The other columns, the names of the `stacked` ones, and their values."""
    result = keeping_origins(
        _unpivoted(table, stacked, name, value),
        table,
        {other: other for other in table.names if other not in stacked},
        stacked,
        lambda rows, others: _unpivoted(rows, stacked, name, value).select(others),
    )
    made = [table.origins[column].step for column in stacked if column in table.origins]
    fills = [each for each in made if each.kind in ("estimate", "previous") and not each.idle]
    if not fills:
        return result
    # Each column was filled by its own figure, so there is no one rule for a new row.
    formula = map_names(fills[0].formula, lambda _: value)
    fill = steps.Step(fills[0].kind, formula, None, steps.ancestors(table, stacked))
    with step():
        unfilled = _unpivoted(steps.observed(table, stacked), stacked, name, value)
    inputs = unfilled.select([value]).paired_with(result.row_ids, "The rows")
    return result.beside(steps.with_step(result.select([value]), fill, inputs))


def _unpivoted(table: Table, stacked: Sequence[str], name: str, value: str) -> Table:
    kept = [table.schema.field(other) for other in table.names if other not in stacked]
    field, labels = _labels(stacked)
    name = name or _usual_name(field, stacked)
    for port, new in (("name", name), ("value", value)):
        if not new or name == value or any(new == other.name for other in kept):
            raise InputError(f'The new column cannot be named "{new}". Type another name.', port)
    field = field.with_name(name)
    values = common_field([(table, column) for column in stacked]).with_name(value)
    table = in_stored_order(table, "Unpivot")
    return remade(
        table,
        pa.schema([*kept, field, values]),
        _Unpivot(stacked, labels, name, values),
        [selection.count * len(stacked) for selection in table.row_ids.kept],
        remedy="Drop the rows and columns that are not needed first.",
    )


def _usual_name(labels: pa.Field, names: Sequence[str]) -> str:
    if kind_of(labels.type) == "date":
        return "date"
    return "month" if all(map(_is_month, names)) else str(labels.name)


def _is_month(name: str) -> bool:
    return name.strip(" .").lower() in _MONTH_NAMES


def _without_year(name: str) -> str | None:
    years = set(_YEAR.findall(name))
    return _YEAR.sub("\0", name) if len(years) == 1 else None


def _labels(names: Sequence[str]) -> tuple[pa.Field, pa.Array]:
    """The names as numbers or dates if the readers would take them all so, and else as text."""
    patterns = {_without_year(each) for each in names}
    kinds = {kind_in(each) for each in names}
    if len(patterns) == 1 and None not in patterns and kinds != {"date"}:
        years = [float(_YEAR.findall(each)[0]) for each in names]
        return pa.field("year", pa.float64()), from_numpy(np.array(years))
    if kinds in ({"number"}, {"date"}):
        column = _read(names)
        if column and kind_of(column[0].type) != "text":
            return pa.field("name", column[0].type), column[1]
        if column and problem_of(column[0]):
            warn(
                "The columns' names can be read in more than one way, so they stay text. Rename "
                "them in one plain form, such as 2021-03-01 or 1.5."
            )
    return with_levels(pa.field("name", pa.string()), names), from_strings(
        names
    ).dictionary_encode()


def _read(names: Sequence[str]) -> tuple[pa.Field, pa.Array] | None:
    text = io.StringIO()
    csv.writer(text).writerows([cell] for cell in ("name", *names))
    options = Options(separator=",", header_line=1, data_line=2, footer_lines=0)
    try:
        with step():
            data = survey([typed_sheet(text.getvalue(), options)], options).table(None).to_arrow()
    except InputError:
        return None
    return (data.field(0), codes.whole(data.column(0))) if len(data) == len(names) else None
