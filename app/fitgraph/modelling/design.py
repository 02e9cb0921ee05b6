"""A design: the recipe for a model's columns, with the category levels it found."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import Literal

from msgspec import Struct

from fitgraph.expressions.functions import CONSTANTS
from fitgraph.expressions.syntax import Expression, free_names
from fitgraph.modelling.factors import FactorReader, factors_of, with_knots, with_levels
from fitgraph.modelling.headings import once_for
from fitgraph.modelling.replay import Replay
from fitgraph.modelling.terms import (
    Factor,
    Product,
    expand,
    product_name,
)
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.basis import Basis, Monomial, Variable
from fitgraph.numerics.indicators import Indicator
from fitgraph.numerics.splines import SplineParts
from fitgraph.tables.columns import Kind
from fitgraph.tables.table import Table

ScalingMethod = Literal["standardize", "mean", "max", "min-max"]


class Recipe(Struct, frozen=True):
    """What the user asked for. It holds nothing learnt from rows, so each fold can reuse it."""

    terms: tuple[Expression, ...]
    degree: int = 1
    intercept: bool = True
    scaling: ScalingMethod | None = None
    by_default: bool = False
    """Whether the terms are simply every numeric column, since none were typed."""
    keeps_gaps: bool = False
    """Whether a row counts although it lacks a factor."""


class Design(Struct, frozen=True, eq=False, dict=True):
    """Each named column is a monomial in the variables that the factors give, in order."""

    recipe: Recipe
    factors: tuple[Factor, ...]
    monomials: tuple[Monomial, ...]
    names: tuple[str, ...]
    kinds: Mapping[str, Kind]
    """What each column that the terms use held."""
    replay: Replay
    """How to get those columns from raw rows."""
    unused: frozenset[int] = frozenset()
    """The factors that the fit had no use for."""

    @classmethod
    def build(cls, recipe: Recipe, table: Table, target: Expression | None = None) -> "Design":
        """Check the terms against the rows, and find the levels among the complete ones."""
        found, terms = once_for(table, recipe.terms, partial(factors_of, recipe.terms, table))
        factors = with_knots(with_levels(list(found), table, target, recipe.keeps_gaps), table)
        return once_for(table, (recipe, *factors), partial(cls._of, recipe, terms, factors, table))

    @classmethod
    def _of(
        cls,
        recipe: Recipe,
        terms: Sequence[tuple[Expression, Product]],
        factors: Sequence[Factor],
        table: Table,
    ) -> "Design":
        columns = expand(terms, factors, recipe.degree, recipe.intercept)
        named = dict.fromkeys(name for factor in factors for name in free_names(factor.formula))
        used = [n for n in named if n not in CONSTANTS or table.name_index.like(n)]
        return cls(
            recipe=recipe,
            factors=tuple(factors),
            monomials=tuple(columns),
            names=tuple(columns.values()),
            kinds={name: table.kind(table.find(name)) for name in used},
            replay=Replay.of(table, used),
        )

    @cached_property
    def columns(self) -> list[str]:
        """The columns that the terms use, some of which steps may have made."""
        factors = (factor for place, factor in enumerate(self.factors) if place not in self.unused)
        named = dict.fromkeys(name for factor in factors for name in free_names(factor.formula))
        return [name for name in named if name not in CONSTANTS or name in self.kinds]

    @property
    def learns(self) -> bool:
        """Whether other rows would give other columns, and not only other levels."""
        return self.replay.learns or self.has_smooths

    @cached_property
    def has_smooths(self) -> bool:
        return any(factor.spline for factor in self.factors)

    @cached_property
    def curve_columns(self) -> dict[str, list[int]]:
        """The `term_columns` of the terms that have a smooth in them."""
        return {
            name: places
            for name, places in self.term_columns.items()
            if any(self.factors[f].spline for f, _ in self.product_of(self.monomials[places[0]]))
        }

    @cached_property
    def curve_parts(self) -> set[int]:
        """The variables that smooths give: for each, a line and then its bends."""
        return {v for v, owner in enumerate(self.owners) if self.factors[owner].spline}

    @cached_property
    def bends(self) -> set[int]:
        return {v for v in self.curve_parts if v and self.owners[v - 1] == self.owners[v]}

    @cached_property
    def term_columns(self) -> dict[str, list[int]]:
        """The places in `names` of each term's columns, such as all the levels of a category."""
        found: dict[Product, tuple[str, list[int]]] = {}
        for column, monomial in enumerate(self.monomials):
            if product := self.product_of(monomial):
                name = self.names[column]
                if any(self.factors[f].width > 1 or self.factors[f].spline for f, _ in product):
                    name = product_name(product, self.factors)
                found.setdefault(product, (name, []))[1].append(column)
        return dict(found.values())

    def product_of(self, monomial: Monomial) -> Product:
        """The factors that a column multiplies, with their powers."""
        return tuple((self.owners[variable], power) for variable, power in monomial)

    @cached_property
    def owners(self) -> list[int]:
        """For each variable, its factor."""
        return [place for place, factor in enumerate(self.factors) for _ in range(factor.width)]

    @cached_property
    def indicators(self) -> set[int]:
        return {v for v, owner in enumerate(self.owners) if self.factors[owner].kind == "category"}

    @cached_property
    def constant_columns(self) -> list[int]:
        """The columns that add up to 1: the intercept, or every cell of some categories."""
        if self.recipe.intercept:
            return [0]
        cells: dict[tuple[int, ...], list[int]] = {}
        for column, monomial in enumerate(self.monomials):
            if all(variable in self.indicators for variable, _ in monomial):
                cells.setdefault(tuple(self.owners[v] for v, _ in monomial), []).append(column)
        for owners, columns in cells.items():
            if len(columns) == math.prod(self.factors[owner].width for owner in owners):
                return columns
        return []

    @cached_property
    def baselines(self) -> list[str]:
        """The levels that the others' coefficients are measured from, such as `site=north`."""
        alone = {monomial[0][0] for monomial in self.monomials if len(monomial) == 1}
        firsts = accumulate((factor.width for factor in self.factors), initial=0)
        return [
            f"{factor.name}={factor.levels[0]}"
            for factor, first in zip(self.factors, firsts, strict=False)
            if factor.levels[1:] and first not in alone and first + 1 in alone
        ]

    @cached_property
    def plain_basis(self) -> Basis:
        return Basis.plain(self.monomials, len(self.owners))

    def variables(self, values: Sequence[Floats]) -> list[Variable]:
        """The solver's variables, from each factor's values."""
        variables: list[Variable] = []
        for factor, column in zip(self.factors, values, strict=True):
            if factor.spline is not None:
                variables += SplineParts(factor.spline, column).variables()
            elif factor.kind == "category":
                variables += [Indicator(column, level) for level in range(factor.width)]
            else:
                variables.append(column)
        return variables

    def reader(self, table: Table) -> FactorReader:
        """Match the factors to a table's columns, by name."""
        return once_for(table, self, partial(FactorReader.of, self.factors, self.unused, table))
