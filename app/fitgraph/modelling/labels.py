"""A target of two labels, such as No and Yes, as 0 and 1."""

from functools import partial

import numpy as np
import pyarrow as pa

from fitgraph.expressions.syntax import Binary, Call, Expression, Name, Text, unparse
from fitgraph.modelling.terms import read_formula
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, listing
from fitgraph.runtime.remedies import Change, Remedy
from fitgraph.tables import levels
from fitgraph.tables.columns import from_numpy, markers_of
from fitgraph.tables.names import fold_name
from fitgraph.tables.partitions import Partition
from fitgraph.tables.vector import Labels, Vector

_MOST_LISTED = 6


def labels_in(vector: Vector) -> list[str]:
    """A column's distinct values, sorted whatever their case. Of many, it finds only some."""
    found: set[object] = set()
    for values in vector.table.map(_distinct):
        found.update(values)
        if len(found) > _MOST_LISTED:
            break
    ordered = sorted(found, key=lambda v: (v.casefold(), v) if isinstance(v, str) else (v,))
    return list(dict.fromkeys(map(levels.label_of, ordered)))


def as_yes_or_no(vector: Vector, labels: Labels | None = None) -> Vector:
    """1 for the success and 0 for the other label. Without `labels`, the later is the success."""
    labels = labels or vector.labels or _two_labels(vector)
    if vector.labels is not None:
        if vector.labels != labels:
            raise _strange(vector.name, {*vector.labels} - {*labels}, labels)
        return vector
    markers = markers_of(vector.table.schema.field(0))
    field = pa.field(vector.name, pa.float64())
    table = vector.table.computed(field, partial(_coded, vector.name, labels, markers))
    return replace(vector, table=table, labels=labels)


def expression_of(vector: Vector) -> Expression | None:
    """How to get a vector from other rows, if that is known."""
    return None if vector.formula is None else read_formula(vector.formula, [vector.name])


def is_label(vector: Vector, label: str) -> str:
    """The formula that is true for one label, as the user would type it."""
    return unparse(Binary("==", expression_of(vector) or Name(vector.name), Text(label)))


def _two_labels(vector: Vector) -> Labels:
    found, name = labels_in(vector), vector.name
    if len(found) == 2:
        return Labels(*found)
    if len(found) < 2:
        held = f'is "{found[0]}" in every row' if found else "has no values"
        raise InputError(f'"{name}" {held}, so there is nothing to predict. Add other rows.')
    if len(found) <= _MOST_LISTED and len({*map(fold_name, found)}) == 2:
        tidy = unparse(Call("lower", (Call("trim", (expression_of(vector) or Name(name),)),)))
        raise InputError(
            f'"{name}" has labels that differ only in case or spaces: {listing(found)}. If they '
            f"mean the same, use the target {tidy}.",
            remedies=[Remedy("Ignore case and spaces", Change("target", tidy))],
        )
    count = len(found) if len(found) <= _MOST_LISTED else f"more than {_MOST_LISTED}"
    raise InputError(
        f'"{name}" holds text with {count} labels, such as {listing(found[:3])}, and only numbers '
        "or two labels can be predicted. To predict one label against the rest, use a target "
        f"such as {is_label(vector, found[0])}."
    )


def _distinct(partition: Partition) -> list[object]:
    column = partition.read().column(0).unique().drop_null()
    return list(column.slice(0, _MOST_LISTED + 1).to_pylist())


def _coded(name: str, labels: Labels, markers: list[str], partition: Partition) -> pa.Array:
    column = partition.read().column(0)
    if pa.types.is_boolean(column.type):
        # A file of TRUE and FALSE may be read as either text or booleans.
        places = {label.lower(): code for code, label in enumerate(labels)}
    else:
        places = {label: code for code, label in enumerate(labels)}
    codes, unknown = levels.recode(column, places, markers)
    if unknown:
        raise _strange(name, unknown, labels)
    return from_numpy(np.asarray(codes))


def _strange(name: str, unknown: set[str], labels: Labels) -> InputError:
    return InputError(
        f'"{name}" holds {listing(sorted(unknown))} here, and the model knows only '
        f'"{labels.failure}" and "{labels.success}". Correct those rows, or filter them out.'
    )
