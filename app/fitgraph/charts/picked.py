"""Rows that were chosen in a chart. They are known by their numbers, so any chart can show them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fitgraph.charts.chart import Axis, Marks, Panel
from fitgraph.charts.data import SAMPLE_ROWS
from fitgraph.numerics.arrays import Indices
from fitgraph.tables.formulas import days_as_dates
from fitgraph.tables.moving import taken
from fitgraph.tables.numbering import naming_column, row_numbers, rows_at
from fitgraph.tables.table import Table
from fitgraph.tables.text import text_of

_MOST_FACTS = 5


class Part(NamedTuple):
    """Some rising places among the rows of one set of marks."""

    marks: Marks
    places: Indices

    @property
    def sampled(self) -> bool:
        """Whether the places are in a sample, whose rows have no numbers."""
        return len(self.marks.x) != self.marks.table.n_rows

    def numbers(self) -> Indices:
        return row_numbers(self.marks.table.row_ids, self.places)

    def read(self) -> pa.Table:
        table = self.marks.table
        if self.sampled:
            return taken(table.sample(SAMPLE_ROWS).to_arrow(), self.places)
        return rows_at(table, self.places)


@dataclass(frozen=True, eq=False)
class Picked:
    """No row is in two parts, though it may be drawn in several panels or series."""

    parts: Sequence[Part] = ()

    @classmethod
    def of(cls, marks: Marks, places: Indices) -> "Picked":
        return cls([Part(marks, places)] if len(places) else [])

    def __len__(self) -> int:
        return sum(len(part.places) for part in self.parts)

    def __add__(self, other: "Picked") -> "Picked":
        parts = list(self.parts)
        for marks, places in other.parts:
            if len(new := places[~_among(places, Picked(parts).places_in(marks))]):
                parts.append(Part(marks, new))
        return Picked(parts)

    @property
    def sampled(self) -> bool:
        return any(part.sampled for part in self.parts)

    def places_in(self, marks: Marks) -> Indices:
        """Where these rows stand among other marks, which may be of a filtered table."""
        ids, found = marks.table.row_ids, np.zeros(len(marks.x), np.bool_)
        for part in self.parts:
            own = part.marks.table.row_ids
            if own.source != ids.source:
                continue
            if own.kept == ids.kept and len(part.marks.x) == len(marks.x):
                found[part.places] = True
            elif not part.sampled and len(marks.x) == ids.n_rows:
                found |= _among(row_numbers(ids), part.numbers())
        return np.flatnonzero(found)

    def read(self) -> tuple[Table, Indices | None]:
        """The rows, with their name and the plotted columns first, and their numbers if known."""
        first = self.parts[0].marks
        data = pa.concat_tables([part.read() for part in self.parts], promote_options="permissive")
        leading = [naming_column(first.table), *first.columns]
        names = dict.fromkeys(n for n in (*leading, *data.column_names) if n in data.column_names)
        data = data.select(list(names))
        if self.sampled:
            return Table.from_arrow(data), None
        numbers = np.concatenate([part.numbers() for part in self.parts])
        order = np.argsort(numbers, kind="stable")
        return Table.from_arrow(taken(data, order)), numbers[order]


def describe_row(marks: Marks, place: int, panel: Panel) -> list[str]:
    """A heading that names the row, then the values that put it where it is."""
    part = Part(marks, np.array([place]))
    heading, facts = "A row of the sample", {}
    if not part.sampled:
        table = marks.table
        name = naming_column(table)
        columns = [column for column in marks.columns if column in table.stored][:_MOST_FACTS]
        wanted = dict.fromkeys(columns if name is None else [name, *columns])
        cells = rows_at(table.select(wanted), part.places).to_pydict()
        heading = f"Row {part.numbers()[0]:,}"
        if name is not None and cells[name][0] is not None:
            heading = f"{cells[name][0]} ({heading.lower()})"
        facts = {column: text_of(cells[column][0]) for column in columns if column != name}
    for axis, values in (panel.x, marks.x), (panel.y, marks.y):
        if values is not None:
            facts.setdefault(axis.label, value_on(axis, float(values[place])))
    return [heading, *(f"{label}: {text}" for label, text in facts.items())]


def value_on(axis: Axis, place: float) -> str:
    if axis.categories:
        return axis.categories[int(np.clip(round(place), 0, len(axis.categories) - 1))]
    return text_of(days_as_dates(np.array([place]))[0].as_py() if axis.kind == "date" else place, 4)


def _among(values: Indices, others: Indices) -> np.ndarray:
    return np.isin(values, others, kind="table")
