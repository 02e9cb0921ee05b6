"""Fill one column's gaps, as a step that a model can replay."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from fitgraph.expressions.syntax import Call, Expression, Name, Number, Text
from fitgraph.runtime.copying import replace
from fitgraph.tables import codes, steps
from fitgraph.tables.building import in_stored_order
from fitgraph.tables.columns import from_numpy
from fitgraph.tables.partitions import Partition
from fitgraph.tables.table import Table


def gaps_in(table: Table, names: Sequence[str]) -> dict[str, int]:
    """How many cells each column lacks."""
    counts = np.sum(list(table.select(names).scan(_gaps)), axis=0) if names else []
    return {name: int(count) for name, count in zip(names, counts, strict=True)}


def _gaps(partition: Partition) -> list[int]:
    return [column.null_count for column in partition.read(coded=True).columns]


def filled(
    table: Table, name: str, method: str, value: str | float | None, *, has_gaps: bool
) -> Table:
    """The one column, filled. `value` serves the method "value"."""
    if method == "previous":
        return _from_previous(table, name) if has_gaps else table.select([name])
    filler: Expression
    if method != "value":
        filler = Call(steps.MOST_COMMON if method == "most common" else method, (Name(name),))
    elif table.kind(name) == "text":
        filler = Text(value if isinstance(value, str) else f"{value:.15g}")
    else:
        filler = Number(float(value or 0))
    formula = steps.fill_formula(name, filler)
    kind: steps.StepKind = "formula" if method == "value" else "estimate"
    if not has_gaps:
        return steps.unchanged_by_fill(table, name, formula, kind)
    column = steps.derived(table, name, formula, kind)
    field = column.schema.field(0).with_metadata(table.schema.field(name).metadata or {})
    return replace(column, schema=pa.schema([field]))


def _from_previous(table: Table, name: str) -> Table:
    rows = table.select([name])
    field = rows.schema.field(0)
    ordered = in_stored_order(rows, "Filling from the previous row")
    lasts = pa.chunked_array([pa.nulls(1, field.type), *ordered.map(_last_known)])
    column = ordered.computed(field, partial(_filled_down, _forward(lasts).combine_chunks()))
    if ordered is not rows:
        column = Table.from_arrow(column.to_arrow(), row_ids=table.row_ids)
    formula = steps.fill_formula(name, Call("previous", (Name(name),)))
    step = steps.Step("previous", formula, None, steps.ancestors(table, [name]))
    return steps.with_step(column, step, table)


def _last_known(partition: Partition) -> pa.Array:
    cells = codes.whole(partition.read().column(0))
    known = np.flatnonzero(codes.known(cells))[-1:]
    return cells.take(from_numpy(known)) if len(known) else pa.nulls(1, cells.type)


def _filled_down(before: pa.Array, partition: Partition) -> pa.ChunkedArray:
    """`before` holds the last value above each partition."""
    cells = partition.read().column(0)
    return _forward(pa.chunked_array([before.slice(partition.index, 1), *cells.chunks]))[1:]


def _forward(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    import pyarrow.compute as pc

    return pa.chunked_array([pc.fill_null_forward(codes.whole(cells))])
