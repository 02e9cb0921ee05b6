"""Features: a table and a design. The numbers are made in blocks, as they are needed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce

import numpy as np
import pyarrow as pa
from msgspec import Struct

from fitgraph.expressions.syntax import Expression, Name
from fitgraph.modelling.design import Design, Recipe, ScalingMethod
from fitgraph.modelling.factors import FactorReader
from fitgraph.numerics.arrays import Floats, nonzero
from fitgraph.numerics.moments import Moments
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted
from fitgraph.tables.base import Value
from fitgraph.tables.columns import from_numpy
from fitgraph.tables.matrix import Matrix, require_cells
from fitgraph.tables.partitions import Partition
from fitgraph.tables.table import Table

_HELD_CELLS = 20_000_000
# Past 2 to this power, either way, a sum of squares may overflow or vanish.
_SQUARABLE_EXPONENT = 450
_PREVIEW_TERMS = 30
_PREVIEW_WIDTH = 30


class Scaling(Struct, frozen=True, eq=False):
    """Each column becomes (x - centre) / spread."""

    centres: Floats
    spreads: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Features(Value):
    table: Table
    design: Design
    scaling: Scaling | None = None

    @classmethod
    def build(cls, recipe: Recipe, table: Table, target: Expression | None = None) -> "Features":
        features = cls(table, Design.build(recipe, table, target))
        return features.scaled(recipe.scaling) if recipe.scaling else features

    @cached_property
    def reader(self) -> FactorReader:
        return self.design.reader(self.table)

    def relearnt(self) -> "Features":
        """The same recipe, with its steps, levels and scaling learnt from these rows alone."""
        design = self.design
        return self.build(
            design.recipe, design.replay.apply(self.table, design.columns, relearn=True)
        )

    @classmethod
    def from_matrix(cls, matrix: Matrix) -> "Features":
        """A term for each column. A first column of ones is the intercept."""
        table = matrix.to_table()
        intercept = len(table.names) > 1 and bool((matrix.values[:, 0] == 1).all())
        terms = tuple(Name(name) for name in table.names[intercept:])
        return cls.build(Recipe(terms, intercept=intercept), table)

    def scaled(self, method: ScalingMethod) -> "Features":
        """Scale each column but the intercept, by statistics of the complete rows."""
        recipe = replace(self.design.recipe, scaling=method)
        if method != "max" and not recipe.intercept:
            raise InputError(
                f'"{method}" moves the origin, which changes a model that has no intercept. '
                'Choose "max", or turn the intercept on.',
                "method",
            )
        moments = self._moments(None)
        if not moments.count:
            raise InputError("No row is complete, so there is nothing to scale by. Add rows.")
        if (endless := ~np.isfinite(moments.mean)).any():
            raise InputError(
                f'"{self.design.names[endless.argmax()]}" is infinite or too large in some row. '
                "Correct that row, or use larger units."
            )
        extent, sd = moments.high - moments.low, moments.sample_sd
        if method == "standardize" and (abs(np.frexp(extent)[1]) > _SQUARABLE_EXPONENT).any():
            sd = extent * self._moments(Scaling(moments.low, nonzero(extent))).sample_sd
        centres, spreads = {
            "standardize": (moments.mean, np.where(extent > 0, sd, 0.0)),
            "mean": (moments.mean, extent),
            "max": (np.zeros_like(extent), np.maximum(moments.high, -moments.low)),
            "min-max": (moments.low, extent),
        }[method]
        if method != "max":
            centres = np.where(extent > 0, centres, moments.low)
            centres[0] = 0
        scaling = Scaling(centres, nonzero(spreads))
        return Features(self.table, replace(self.design, recipe=recipe), scaling)

    @property
    def names(self) -> tuple[str, ...]:
        """A scaled column is named so, lest it be taken for the raw one."""
        first = self.design.recipe.intercept
        names = self.design.names
        return (*names[:first], *(f"scaled({n})" for n in names[first:])) if self.scaling else names

    def _columns(self, scaling: Scaling | None) -> tuple[Table, "_Columns"]:
        return self.table.select(self.reader.columns), _Columns(self.design, self.reader, scaling)

    def _moments(self, scaling: Scaling | None) -> Moments:
        table, columns = self._columns(scaling)
        return reduce(Moments.__add__, table.map(partial(_moments, columns)))

    def to_matrix(self) -> Matrix:
        """All the numbers at once, with NaN across an incomplete row."""
        self.table.require_in_memory()
        require_cells(self.table.n_rows, len(self.names))
        table, columns = self._columns(self.scaling)
        values = np.empty((len(self.names), table.n_rows))
        ids = table.row_ids
        for _ in table.map(lambda p: columns.fill(p, values[:, ids.offsets[p.index] :])):
            pass
        return Matrix((values if ids.keys is None else values[:, ids.order]).T, self.names, ids)

    def __array__(self, dtype: None = None, copy: bool | None = None) -> Floats:
        return np.array(self.to_matrix().values, dtype, copy=copy)

    def to_table(self) -> Table:
        if not self.table.streamed and self.table.n_rows * len(self.names) <= _HELD_CELLS:
            return self.to_matrix().to_table()
        table, columns = self._columns(self.scaling)
        pieces = [_Piece(partition, columns, self.names) for partition in table.partitions()]
        schema = pa.schema([(name, pa.float64()) for name in self.names])
        return replace(Table.from_pieces(schema, pieces, ""), row_ids=table.row_ids)

    def preview(self) -> list[str]:
        from textwrap import wrap

        shape = f"{counted(self.table.n_rows, 'row')} × {counted(len(self.names), 'term')}"
        terms = ", ".join(self.design.names[:_PREVIEW_TERMS])
        scaled = [f"scaled: {self.design.recipe.scaling}"] if self.scaling else []
        return [shape, *wrap(terms, _PREVIEW_WIDTH, max_lines=3, placeholder=" …"), *scaled]

    def to_json(self) -> object:
        return self.to_matrix().to_json()


class _Columns(Struct, frozen=True, eq=False):
    """Makes the columns as typed, and scaled, for a partition."""

    design: Design
    reader: FactorReader
    scaling: Scaling | None

    def blocks(self, partition: Partition) -> Iterator[tuple[slice, Floats]]:
        values, _ = self.reader.read(partition, partition.read())
        variables = self.design.variables(values)
        for rows, block in self.design.plain_basis.blocks(variables, partition.n_rows):
            for column in values:
                block[:, np.flatnonzero(np.isnan(column[rows]))] = np.nan
            if self.scaling:
                block -= self.scaling.centres[:, None]
                block /= self.scaling.spreads[:, None]
            yield rows, block

    def fill(self, partition: Partition, out: Floats) -> None:
        for rows, block in self.blocks(partition):
            out[:, rows] = block


class _Piece(Struct, frozen=True, eq=False):
    partition: Partition
    columns: _Columns
    names: tuple[str, ...]

    @property
    def n_rows(self) -> int:
        return self.partition.n_rows

    def read(self, columns: Sequence[str]) -> pa.Table:
        values = np.empty((len(self.names), self.n_rows))
        self.columns.fill(self.partition, values)
        arrays = [from_numpy(row) for row in values]
        return pa.Table.from_arrays(arrays, list(self.names)).select(columns)


def _moments(columns: _Columns, partition: Partition) -> Moments:
    found = (Moments.of(block) for _, block in columns.blocks(partition))
    return sum(found, Moments.of(np.empty((len(columns.design.names), 0))))
