"""Lists: several values on one wire, each with an optional label."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
import pyarrow as pa

from fitgraph.numerics.arrays import Indices
from fitgraph.runtime.errors import counted
from fitgraph.runtime.memory import size_of
from fitgraph.tables.base import Value
from fitgraph.tables.columns import from_strings
from fitgraph.tables.moving import taken
from fitgraph.tables.record import Record
from fitgraph.tables.table import Table
from fitgraph.tables.text import json_of, text_of
from fitgraph.tables.vector import Vector

Item = TypeVar("Item", covariant=True)

_PREVIEW_ITEMS = 4
_NUMBER = r"-?(0|[1-9][0-9]*(,[0-9]{3})*)(\.[0-9]+)?(e[-+][0-9]+)?"


class Group(NamedTuple):
    """The rows in which a column has one level."""

    column: str
    level: str


class Items(Sequence[Item], Value):
    """A read-only list. A label such as "degree=2" says which run made an item.

    If the items came of Split by Group, `groups` says which group each belongs to.
    """

    def __init__(
        self,
        values: Iterable[Item] = (),
        labels: Iterable[str] | None = None,
        groups: Iterable[Group] = (),
    ) -> None:
        self._values = tuple(values)
        self.labels = ("",) * len(self._values) if labels is None else tuple(labels)
        self.groups = tuple(groups)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> "Items[Item]": ...
    def __getitem__(self, index: int | slice) -> "Item | Items[Item]":
        if isinstance(index, slice):
            return Items(self._values[index], self.labels[index], self.groups[index])
        return self._values[index]

    def __iter__(self) -> Iterator[Item]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Items | list | tuple) and self._values == tuple(other)

    @property
    def numeric(self) -> bool:
        return all(isinstance(value, int | float) for value in self._values)

    @property
    def nbytes(self) -> int:
        return size_of(self._values)

    def preview(self) -> list[str]:
        shown = zip(self.labels, self._values[:_PREVIEW_ITEMS], strict=False)
        lines = [
            f"{label}: {text_of(value)}" if label else text_of(value) for label, value in shown
        ]
        return [f"list of {counted(len(self), 'item')}", *lines]

    def to_json(self) -> object:
        return json_of(self._values)

    def label_columns(self) -> dict[str, list[object]]:
        """What tells the items apart: "degree=2, rate=0.1" gives a degree and a rate column.

        Labels of any other form, or else the items' numbers, are one text column, `item`.
        """
        if self.groups and self.labels == tuple(f"{c}={level}" for c, level in self.groups):
            return {self.groups[0].column: [group.level for group in self.groups]}
        settings = [_settings(label) for label in self.labels]
        if settings and all(found and found.keys() == settings[0].keys() for found in settings):
            return _columns(settings)
        return {"item": [label or str(place + 1) for place, label in enumerate(self.labels)]}

    def value_columns(self) -> dict[str, list[object]]:
        """The items as a column, or a column for each field if they are records."""
        return _columns([_cells(value) for value in self._values])

    def to_table(self) -> Table:
        """A row for each item: its label, then its value or a record's fields."""
        data = self.value_columns()
        labels = self.label_columns().items()
        return Table.from_columns({n + " (label)" * (n in data): c for n, c in labels} | data)


def stacked_tables(tables: Items[Table]) -> Table:
    """All their rows, after columns that tell the items apart. Arrow raises if types clash."""
    data = pa.concat_tables([t.to_arrow() for t in tables], promote_options="permissive")
    owners = np.repeat(np.arange(len(tables)), [table.n_rows for table in tables])
    return with_labels(data, tables, owners)


def with_labels(data: pa.Table, items: Items[object], owners: Indices) -> Table:
    """Rows that each come of the item at its place in `owners`, after that item's labels."""
    named = {name: _as_arrow(cells) for name, cells in items.label_columns().items()}
    labels = taken(Table.from_columns(named).to_arrow(), owners)
    for place, name in enumerate(labels.column_names):
        free = f"{name} (label)" if name in data.column_names else name
        data = data.add_column(place, free, labels.column(name))
    return Table.from_arrow(data)


def _as_arrow(cells: list[Any]) -> Any:
    """Arrow's own conversion of a list would import pandas."""
    return from_strings(cells) if all(isinstance(cell, str) for cell in cells) else cells


def _settings(label: str) -> dict[str, object]:
    parts = [part.partition("=") for part in re.split(r", (?=\w+=)", label)]
    found: dict[str, object] = {
        name: float(text.replace(",", "")) if re.fullmatch(_NUMBER, text) else text
        for name, sign, text in parts
        if sign and name.isidentifier()
    }
    return found if len(found) == len(parts) else {}


def _columns(rows: list[dict[str, object]]) -> dict[str, list[object]]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: _column([row.get(name) for row in rows]) for name in names}


def _cells(value: object) -> dict[str, object]:
    if isinstance(value, Vector) and len(value) == 1:
        return {value.name: value.to_json()[0]}
    return dict(value) if isinstance(value, Record) else {"value": value}


def _column(cells: list[object]) -> list[object]:
    if all(cell is None or type(cell) is int or isinstance(cell, float) for cell in cells):
        return [json_of(cell) for cell in cells]
    return [None if cell is None else text_of(cell) for cell in cells]
