"""Lists: several values on one wire, each with an optional label."""

from collections.abc import Iterable, Sequence
from typing import TypeVar, overload

from fitgraph.runtime.errors import counted
from fitgraph.values.base import Value
from fitgraph.values.display import json_of, text_of
from fitgraph.values.record import Record
from fitgraph.values.table import Table
from fitgraph.values.vector import Vector

Item = TypeVar("Item", covariant=True)

_PREVIEW_ITEMS = 4


class Items(Sequence[Item], Value):
    """A read-only list. A label such as "degree=2" says which run made an item."""

    def __init__(self, values: Iterable[Item] = (), labels: Iterable[str] | None = None) -> None:
        self._values = tuple(values)
        self.labels = ("",) * len(self._values) if labels is None else tuple(labels)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> "Items[Item]": ...
    def __getitem__(self, index: int | slice) -> "Item | Items[Item]":
        if isinstance(index, slice):
            return Items(self._values[index], self.labels[index])
        return self._values[index]

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Items | list | tuple) and self._values == tuple(other)

    @property
    def numeric(self) -> bool:
        return all(isinstance(value, int | float) for value in self._values)

    @property
    def nbytes(self) -> int:
        return sum(100 + (v.nbytes if isinstance(v, Value) else 0) for v in self._values)

    def preview(self) -> list[str]:
        shown = zip(self.labels, self._values[:_PREVIEW_ITEMS], strict=False)
        lines = [
            f"{label}: {text_of(value)}" if label else text_of(value) for label, value in shown
        ]
        return [f"list of {counted(len(self), 'item')}", *lines]

    def to_json(self) -> object:
        return json_of(self._values)

    def to_table(self) -> Table:
        """A row for each item: its label, then its value or a record's fields."""
        rows = [_cells(value) for value in self._values]
        names = dict.fromkeys(name for row in rows for name in row)
        data = {name: _column([row.get(name) for row in rows]) for name in names}
        labels = [label or str(place + 1) for place, label in enumerate(self.labels)]
        return Table.from_columns({"item": labels, **data})


def _cells(value: object) -> dict[str, object]:
    if isinstance(value, Vector) and len(value) == 1:
        return {value.name: value.to_json()[0]}
    return dict(value) if isinstance(value, Record) else {"value": value}


def _column(cells: list[object]) -> list[object]:
    if all(cell is None or type(cell) in (int, float) for cell in cells):
        return [json_of(cell) for cell in cells]
    return [None if cell is None else text_of(cell) for cell in cells]
