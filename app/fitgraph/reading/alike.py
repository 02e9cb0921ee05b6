"""New rows, read by the conventions of a model's training rows."""

from collections.abc import Mapping

import pyarrow as pa

from fitgraph.reading.conventions import Convention, record_of
from fitgraph.tables.table import Table


def read_alike(table: Table, conventions: Mapping[str, Convention]) -> Table:
    """The same rows, with those columns read by their conventions where the file left it open.

    A setting on the table's reader, or evidence in its file, wins. What cannot be settled raises
    a question. Columns that the table lacks are passed over.
    """
    again = []
    for wanted, trained in conventions.items():
        alike = [wanted] if wanted in table.stored else table.name_index.like(wanted)
        if alike and _may_differ(table.schema.field(alike[-1]), trained):
            from fitgraph.reading.rereading import reread

            again.append(reread(table.select(alike[-1:]), trained))
    return table.beside_all(again)


def _may_differ(field: pa.Field, trained: Convention) -> bool:
    record = record_of(field)
    new = record.convention
    if trained.kind in ("number", "date") and pa.types.is_string(field.type):
        return True
    other_way = (new.decimal, new.date_order) != (trained.decimal, trained.date_order)
    return (
        new.kind != trained.kind
        or (record.assumed and other_way)
        or (new.percent is None) != (trained.percent is None)
        or (new.near_year is not None and trained.near_year not in (None, new.near_year))
        or not set(trained.missing) <= set(new.missing)
    )
