"""Formulas over the rows of a table: terms, Filter Rows and Add Column."""

from functools import partial
from typing import Any, cast

import numpy as np
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from fitgraph.expressions.checking import Checked, Checker, excerpt
from fitgraph.expressions.functions import CONSTANTS, is_aggregate
from fitgraph.expressions.syntax import (
    Call,
    Expression,
    FormulaError,
    Name,
    Number,
    free_names,
)
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.errors import InputError
from fitgraph.tables.cells import Cells, zone_of
from fitgraph.tables.columns import FIRST_DAY, LAST_DAY, Kind, from_numpy, kind_of, to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.table import Table

_TYPES = {"number": pa.float64(), "boolean": pa.bool_(), "text": pa.string()}


class BoundFormula(Struct, frozen=True):
    """A formula that fits a table. `data` below is `partition.read()`, with at least `columns`."""

    expression: Expression
    columns: tuple[str, ...]
    type: pa.DataType
    """The type that `arrow` gives."""

    @classmethod
    def of(cls, checked: Expression, kind: str, table: Table) -> "BoundFormula":
        """From a checked formula, whose names are exactly the table's."""
        if isinstance(checked, Name):
            return cls(checked, (checked.name,), table.schema.field(checked.name).type)
        columns = tuple(free_names(checked))
        types = [table.schema.field(name).type for name in columns]
        whole_days = isinstance(checked, Call) and checked.function == "date"
        timed = [
            pa.timestamp("ms", t.tz) for t in types if pa.types.is_timestamp(t) and not whole_days
        ]
        return cls(checked, columns, _TYPES.get(kind) or (*timed, pa.date32())[0])

    @property
    def kind(self) -> Kind:
        return kind_of(self.type)

    def floats(self, partition: Partition, data: pa.Table) -> Floats:
        """NaN where missing, dates in days and booleans as 0 or 1. It may be read-only."""
        if self.kind == "text":
            raise InputError(f"{excerpt(self.expression)} is text, where numbers are needed.")
        cells = self._cells(partition, data)
        return cast(Floats, cells) if np.ndim(cells) else np.full(partition.n_rows, cells)

    def arrow(self, partition: Partition, data: pa.Table) -> pa.Array | pa.ChunkedArray:
        """Null where missing. A bare column is passed on as it is."""
        if isinstance(self.expression, Name):
            return data.column(self.expression.name)
        if self.kind == "text":
            cells = self._cells(partition, data)
            return pa.repeat(cells, partition.n_rows) if isinstance(cells, pa.Scalar) else cells
        numbers = self.floats(partition, data)
        if self.kind != "date":
            return from_numpy(numbers).cast(self.type)
        return days_as_dates(numbers, self.type)

    def truth(self, partition: Partition, data: pa.Table) -> NDArray[np.int8]:
        """For a condition: 1 where it is true, -1 where it is false, and 0 where it is missing."""
        found = self._evaluator(partition, data).truth(self.expression)
        return np.broadcast_to(found, partition.n_rows)

    def _cells(self, partition: Partition, data: pa.Table) -> Any:
        if isinstance(self.expression, Name) and self.kind != "text":
            return to_floats(data.column(self.expression.name))
        return self._evaluator(partition, data).evaluate(self.expression)

    def _evaluator(self, partition: Partition, data: pa.Table) -> Cells:
        columns = {name: data.column(name) for name in self.columns}
        return Cells(columns, lambda index: f" in row {partition.row_number(index[0]):,}")


def bind(expression: Expression, table: Table) -> BoundFormula:
    """Check a formula against a table's columns. For parts such as `mean(x)`, see `aggregates`."""

    if isinstance(expression, Name):
        return BoundFormula.of(*_settle_name(expression, table), table)

    def settle(part: Expression) -> Checked | None:
        if isinstance(part, Name):
            return _settle_name(part, table)
        if isinstance(part, Call) and is_aggregate(part):
            raise FormulaError(
                f"{excerpt(part)} depends on other rows. Make it a column with Add Column, which "
                "a model remembers, or use Scale Features.",
                part.at,
            )
        return None

    checked, kind = Checker(settle, lambda name: zone_of(table.schema.field(name).type)).check(
        expression
    )
    return BoundFormula.of(checked, kind, table)


def compute_column(
    formula: BoundFormula, table: Table, name: str, *, on_demand: bool = False
) -> Table:
    """A formula's values as a one-column table over the same rows."""
    field = pa.field(name, formula.type)
    inputs = table.select(formula.columns)
    return inputs.computed(field, partial(_evaluated, formula), on_demand=on_demand)


def _evaluated(formula: BoundFormula, partition: Partition) -> pa.Array | pa.ChunkedArray:
    """A table may keep this, and a lambda would stop it from being pickled."""
    return formula.arrow(partition, partition.read())


def days_as_dates(days: Floats, type_: pa.DataType | None = None) -> pa.Array:
    """Days since 1970 as `date32` or timestamps in milliseconds: by default, whichever fits."""
    if (beyond := (days < FIRST_DAY) | (days > LAST_DAY)).any():
        raise InputError(
            f"Day {days[beyond][0]:g} is not in the years 1 to 9999. Dates count in days from 1970."
        )
    if type_ == pa.date32() or (type_ is None and not (days % 1 > 0).any()):
        return from_numpy(np.floor(days)).cast(pa.int32()).cast(pa.date32())
    return from_numpy(np.round(days * 86_400e3)).cast(pa.int64()).cast(type_ or pa.timestamp("ms"))


def _settle_name(name: Name, table: Table) -> Checked:
    """A column wins over a constant of the same name."""
    if name.name in CONSTANTS and not table.name_index.like(name.name):
        kind = "boolean" if name.name in ("true", "false") else "number"
        return Number(CONSTANTS[name.name], at=name.at), kind
    column = table.usable(name.name)
    if table.kind(column) == "other":
        raise FormulaError(
            f'"{column}" holds {table.schema.field(column).type}, which a formula cannot use. '
            "Choose a column of numbers, text or dates.",
            name.at,
        )
    return Name(column, at=name.at), table.kind(column)
