"""What may travel to a port, and how it is converted on arrival."""

import math
import re
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from msgspec import Struct

from fitgraph.charts.plot import Plot
from fitgraph.modelling.features import Features
from fitgraph.modelling.model import Model
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.files import typed_path
from fitgraph.tables.base import Value
from fitgraph.tables.items import Items
from fitgraph.tables.matrix import Matrix
from fitgraph.tables.record import Record
from fitgraph.tables.table import Table
from fitgraph.tables.text import text_of
from fitgraph.tables.vector import Vector

KINDS: dict[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "text",
    Path: "path",
    Table: "table",
    Vector: "vector",
    Matrix: "matrix",
    Features: "features",
    Model: "model",
    Plot: "plot",
    Record: "record",
    Items: "list",
    object: "any",
}
TYPED_KINDS = frozenset({"boolean", "integer", "number", "text", "path"})
_PHRASES = {
    "boolean": "true or false",
    "integer": "a whole number",
    "text": "text",
    "features": "features",
    "any": "any value",
}


def kind_of(value: object) -> str:
    """The name of a value's type: "table", "number" and so on."""
    return KINDS.get(type(value)) or kind_of_class(type(value))


def kind_of_class(given: type) -> str:
    """A plug-in's own `Value` is named after the class that derives from `Value` directly."""
    kind = next(kind for known, kind in KINDS.items() if issubclass(given, known))
    if kind != "any" or not issubclass(given, Value) or given is Value:
        return kind
    own = next(base for base in given.__mro__ if Value in base.__bases__)
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", " ", own.__name__).lower()
    return f"custom {words}" if words in KINDS.values() else words


def phrase(kind: str) -> str:
    """A kind as it reads in a sentence."""
    return _PHRASES.get(kind, f"a {kind}")


def _whole_number(number: float) -> int:
    if not (math.isfinite(number) and number == int(number)):
        raise InputError(f"needs a whole number, not {text_of(number, 17)}")
    return int(number)


def _only_number(vector: Vector) -> float:
    if len(vector) != 1:
        raise InputError(f"needs one number, not a vector of {len(vector):,}")
    return float(vector.to_numpy()[0])


def _only_column(table: Table) -> Vector:
    if len(table.names) != 1:
        raise InputError(
            f"needs a vector, not a table of {len(table.names)} columns. Pick one with Column"
        )
    table.usable(table.names[0])
    return Vector(table)


def _flat(matrix: Matrix) -> Vector:
    rows, columns = matrix.values.shape
    if 1 not in (rows, columns):
        raise InputError(f"needs a vector, not a {rows} × {columns} matrix. Pick one column")
    name = matrix.names[0] if matrix.names and columns == 1 else "value"
    return Vector.of(matrix.values.ravel(), name, matrix.row_ids if columns == 1 else None)


def _record_numbers(record: Record) -> Vector:
    if not record.numeric:
        raise InputError("needs numbers, and this record holds other things too")
    return Vector.of(np.array(list(record.values())))


def _list_matrix(items: Items[Any]) -> Matrix:
    if items.numeric:
        return Matrix(np.array(list(items), np.float64).reshape(-1, 1))
    if len({len(row) for row in items}) > 1:
        raise InputError("needs rows of equal length")
    return Matrix(np.array([list(row) for row in items], np.float64))


def _as_table(value: Vector | Matrix | Record | Features) -> Table | None:
    return value.to_table()


# (arriving, wanted) -> conversion. Its errors complete the sentence 'Input "x" ...'.
_CONVERSIONS: dict[tuple[str, str], Callable[[Any], object]] = {
    ("integer", "number"): float,
    ("number", "integer"): _whole_number,
    ("vector", "number"): _only_number,
    ("text", "path"): typed_path,
    ("path", "text"): PurePath.as_posix,
    ("integer", "vector"): lambda number: Vector.of([number]),
    ("number", "vector"): lambda number: Vector.of([number]),
    ("list", "vector"): lambda items: Vector.of(list(items)),
    ("table", "vector"): _only_column,
    ("matrix", "vector"): _flat,
    ("record", "vector"): _record_numbers,
    ("list", "matrix"): _list_matrix,
    ("table", "matrix"): Matrix.from_table,
    ("vector", "matrix"): lambda vector: Matrix.from_table(vector.table),
    ("record", "matrix"): lambda record: Matrix.from_table(_record_numbers(record).table),
    ("features", "matrix"): lambda features: features.to_matrix(),
    ("matrix", "features"): lambda matrix: Features.from_matrix(matrix),
    ("vector", "table"): _as_table,
    ("matrix", "table"): _as_table,
    ("record", "table"): _as_table,
}


class PortType(Struct, frozen=True):
    """The kinds a port takes or gives, best first.

    A "list" port names the type of its items in `item`. `whole` stops an "any" port from
    running once for each item of a list.
    """

    kinds: tuple[str, ...]
    item: "PortType | None" = None
    whole: bool = False

    @property
    def kind(self) -> str:
        return self.kinds[0]

    @property
    def element(self) -> "PortType":
        """The type of the single values on this port: for a list, its items."""
        return self.item or self

    def __str__(self) -> str:
        if self.item is not None and self.item.kind != "any":
            return f"list of {self.item}"
        return " or ".join(self.kinds)

    def accepts(self, source: "PortType") -> bool:
        """Whether a wire from `source` can work. Lists map, so only their items count."""
        wanted, arriving = self.element.kinds, source.element.kinds
        if "any" in wanted or "any" in arriving:
            return True
        if source.item is not None and "matrix" in wanted and {"number", "integer"} & {*arriving}:
            return True
        return any(a == w or (a, w) in _CONVERSIONS for a in arriving for w in wanted)

    def takes_whole(self, items: Items[Any]) -> bool:
        """Whether a list is one value here, and not a reason to run once for each item."""
        if self.whole or "list" in self.kinds:
            return True
        if items.numeric:
            return "vector" in self.kinds or "matrix" in self.kinds
        return "matrix" in self.kinds and all(isinstance(r, Items) and r.numeric for r in items)

    def convert(self, value: object) -> object:
        """The value as this port's type, or an InputError that completes 'Input "x" ...'."""
        if self.item is not None:
            return self._convert_list(value, self.item)
        kind = kind_of(value)
        if kind in self.kinds or "any" in self.kinds:
            return value
        if not isinstance(value, Items) or self.takes_whole(value):
            kinds = self.kinds
            if isinstance(value, Items) and not value.numeric:
                kinds = ("matrix",)
            elif kind in ("list", "record") and {"matrix", "vector"} <= {*kinds}:
                kinds = ("vector",)
            for wanted in kinds:
                if conversion := _CONVERSIONS.get((kind, wanted)):
                    return conversion(value)
        got = f'the text "{value[:40]}"' if isinstance(value, str) else phrase(kind)
        got = "null" if value is None else got
        raise InputError(f"needs {' or '.join(map(phrase, self.kinds))}, not {got}")

    @staticmethod
    def _convert_list(value: object, item: "PortType") -> Items[object]:
        if isinstance(value, Vector) and item.kind in ("number", "integer"):
            value = Items(value.to_numpy().tolist())
        if not isinstance(value, Items) or (value and value.numeric and item.takes_whole(value)):
            value = Items([value])
        return Items(map(item.convert, value), value.labels, value.groups)


ANY = PortType(("any",))
WHOLE = PortType(("any",), whole=True)
