"""Square brackets in a Code Block: `x[0]`, `X[:, 1]`, `x[x > 0]` and `t["area"]`."""

from collections.abc import Sequence

import numpy as np

from fitgraph.expressions.syntax import Every
from fitgraph.numerics.arrays import Indices
from fitgraph.sdk import Features, InputError, Items, Matrix, PortType, Record, Table, Vector
from fitgraph.tables.columns import from_numpy
from fitgraph.tables.matrix import require_cells
from fitgraph.tables.names import Names
from fitgraph.tables.rows import RowIds
from fitgraph_nodes import lists
from fitgraph_nodes.matrix import arrange
from fitgraph_nodes.matrix._operands import place_in, shared_rows

_MATRIX, _VECTOR = PortType(("matrix",)), PortType(("vector",))


def index(target: object, places: Sequence[object]) -> object:
    """One place gives one item, and a list of places, a condition or a colon gives several."""
    first, *more = places
    if isinstance(first, str) and not more:
        return _named(target, first)
    if isinstance(target, Record):
        target = _VECTOR.convert(target)
    if isinstance(target, Items) and not more:
        chosen = _places(first, len(target), "item")
        if isinstance(chosen, int):
            return target[chosen]
        return Items([target[i] for i in chosen], [target.labels[i] for i in chosen])
    if isinstance(target, Vector) and not more:
        return _of_vector(target, first)
    matrix = _MATRIX.convert(target)
    assert isinstance(matrix, Matrix)
    height, width = matrix.values.shape
    rows = _places(first, height, "row", matrix.row_ids)
    columns = _places(more[0] if more else 0 if width == 1 else Every(), width, "column")
    require_cells(np.size(rows), np.size(columns))
    part = arrange.take(matrix, np.atleast_1d(rows), np.atleast_1d(columns))
    if isinstance(columns, int):
        return float(part.values[0, 0]) if isinstance(rows, int) else arrange.matrix_column(part)
    return arrange.matrix_row(part) if isinstance(rows, int) else part


def _named(target: object, name: str) -> object:
    if isinstance(target, Record):
        return lists.get_field(target, name)
    if isinstance(target, Table):
        return Vector(target.select([target.usable(name)]))
    if isinstance(target, Items):
        return Items([_named(item, name) for item in target], target.labels)
    matrix = target.to_matrix() if isinstance(target, Features) else target
    if not (isinstance(matrix, Matrix) and matrix.names):
        raise InputError("Only a table, features or a record has named parts. Give a number.")
    return arrange.matrix_column(matrix, matrix.names.index(Names(matrix.names).find(name)))


def _of_vector(vector: Vector, place: object) -> object:
    chosen = _places(place, len(vector), "value", vector.row_ids)
    if isinstance(chosen, int):
        return lists.list_item(vector, chosen)
    return Vector(Table.from_columns({vector.name: vector.to_arrow().take(from_numpy(chosen))}))


def _places(place: object, size: int, noun: str, row_ids: RowIds | None = None) -> int | Indices:
    if isinstance(place, Every):
        return np.arange(size)
    if isinstance(place, bool | str):
        raise InputError('Give a number here. To take a column by name, write t["name"].')
    vector = _VECTOR.convert(place)
    assert isinstance(vector, Vector)
    numbers = vector.to_numpy()
    flags = isinstance(place, Items) and place and all(isinstance(item, bool) for item in place)
    if vector.kind == "boolean" or flags:
        shared_rows([row_ids, vector.row_ids])
        if len(numbers) != size:
            raise InputError(f"The condition has {len(numbers):,} values, and needs {size:,}.")
        return np.flatnonzero(numbers == 1)
    if not (np.isfinite(numbers) & (numbers == np.floor(numbers))).all():
        raise InputError("A place must be a whole number. Round it with floor().")
    for end in (numbers.min(), numbers.max()) if len(numbers) else ():
        place_in(int(np.clip(end, -1e18, 1e18)), size, noun)
    places = numbers.astype(np.intp) % max(size, 1)
    return int(places[0]) if isinstance(place, int | float) else places
