"""A design: the recipe for a model's columns, with the category levels it found."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial, reduce
from itertools import accumulate
from typing import Literal, NamedTuple, cast

import numpy as np
import pyarrow as pa

from fitgraph.expressions.functions import CONSTANTS
from fitgraph.expressions.syntax import Call, Expression, Name, Number, free_names, unparse
from fitgraph.modelling.headings import once_for
from fitgraph.modelling.replay import Replay
from fitgraph.modelling.terms import (
    Factor,
    FactorKind,
    Product,
    as_category,
    expand,
    factorise,
    product_name,
    smoothed,
)
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.basis import Basis, Monomial, Variable
from fitgraph.numerics.indicators import Indicator
from fitgraph.numerics.splines import Spline, SplineParts, knot_sample
from fitgraph.runtime import limits
from fitgraph.runtime.context import warn
from fitgraph.runtime.errors import InputError
from fitgraph.tables import levels
from fitgraph.tables.columns import Kind, Mask, declared_levels, fold_name, markers_of, to_floats
from fitgraph.tables.formulas import BoundFormula, bind
from fitgraph.tables.partitions import Partition
from fitgraph.tables.table import Table

ScalingMethod = Literal["standardize", "mean", "max", "min-max"]

_NO_VALUES = BoundFormula(Number(math.nan), (), pa.null())
_KIND_PHRASES = {"number": "numbers", "date": "dates", "boolean": "true or false", "text": "text"}


@dataclass(frozen=True)
class Recipe:
    """What the user asked for. It holds nothing learnt from rows, so each fold can reuse it."""

    terms: tuple[Expression, ...]
    degree: int = 1
    intercept: bool = True
    scaling: ScalingMethod | None = None
    by_default: bool = False
    """Whether the terms are simply every numeric column, since none were typed."""
    keeps_gaps: bool = False
    """Whether a row counts although it lacks a factor."""


@dataclass(frozen=True, eq=False)
class Design:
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
        found, terms = once_for(table, recipe.terms, partial(_factors_of, recipe.terms, table))
        factors = _with_knots(_with_levels(list(found), table, target, recipe.keeps_gaps), table)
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
        used = [n for n in named if n not in CONSTANTS or n in map(fold_name, table.names)]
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

    def reader(self, table: Table) -> "FactorReader":
        """Match the factors to a table's columns, by name."""
        return once_for(table, self, partial(self._reader, table))

    def _reader(self, table: Table) -> "FactorReader":
        formulas = [
            _NO_VALUES if place in self.unused else _bound(factor, table)
            for place, factor in enumerate(self.factors)
        ]
        return FactorReader(self.factors, formulas, self.unused)


class Strange(NamedTuple):
    """The levels of a category that the model lacks, and the rows that have them."""

    levels: set[str]
    rows: Mask


@dataclass(frozen=True, eq=False)
class FactorReader:
    """Computes factors for the partitions of one table. It is small enough to send to a worker."""

    factors: Sequence[Factor]
    formulas: Sequence[BoundFormula]
    unused: frozenset[int] = frozenset()
    _places: dict[int, dict[str, int]] = field(default_factory=dict)

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for formula in self.formulas for name in formula.columns))

    def read(self, partition: Partition, data: pa.Table) -> tuple[list[Floats], dict[int, Strange]]:
        """Each factor's numbers or level codes, with NaN for none or for an unknown level."""
        values, strange = [], {}
        for place, (factor, formula) in enumerate(zip(self.factors, self.formulas, strict=True)):
            if factor.kind != "category" or place in self.unused:
                values.append(formula.floats(partition, data))
                continue
            if place not in self._places:
                labels = map(levels.label_of, factor.levels)
                self._places[place] = {level: code for code, level in enumerate(labels)}
            bare = isinstance(formula.expression, Name)
            markers = markers_of(data.schema.field(formula.columns[0])) if bare else []
            column = formula.arrow(partition, data)
            codes, unknown = levels.recode(column, self._places[place], markers)
            values.append(codes)
            if unknown:
                strange[place] = Strange(
                    unknown, np.isnan(codes) & (to_floats(column.is_valid()) > 0)
                )
        return values, strange


def _factors_of(
    terms: Sequence[Expression], table: Table
) -> tuple[list[Factor], list[tuple[Expression, Product]]]:
    """`site` and `category(site, "north")` are one factor, wherever each stands."""
    factors: list[Factor] = []
    places: dict[tuple[Expression, str], int] = {}

    def place_of(typed: Expression) -> int:
        factor = _factor(typed, table)
        place = places.setdefault((factor.typed, factor.kind), len(factors))
        if place == len(factors):
            factors.append(factor)
        elif factor.baseline is not None:
            if factors[place].baseline not in (None, factor.baseline):
                raise InputError(f'"{factor.name}" is given two baselines. Keep one.', "terms")
            factors[place] = factor
        return place

    products = [(t, tuple((place_of(e), p) for e, p in factorise(t).items())) for t in terms]
    return factors, products


def _factor(typed: Expression, table: Table) -> Factor:
    if category := as_category(typed):
        return category
    if inner := smoothed(typed):
        if (kind := bind(inner, table).kind) not in ("number", "date"):
            name = unparse(inner, quote=False)
            raise InputError(
                f'A curve needs numbers or dates, and "{name}" holds {_KIND_PHRASES[kind]}. '
                "Use it as a term by itself.",
                "terms",
            )
        return Factor(inner, cast(FactorKind, kind), spline=Spline.learn(np.empty(0)))
    kind = bind(typed, table).kind
    return Factor(typed, "category" if kind == "text" else cast(FactorKind, kind))


def _bound(factor: Factor, table: Table) -> BoundFormula:
    if factor.kind == "category" and isinstance(factor.formula, Name):
        # As levels, a mix of numbers and words is no problem.
        column = table.find(factor.formula.name)
        return BoundFormula(Name(column), (column,), table.schema.field(column).type)
    formula = bind(factor.formula, table)
    dated = factor.kind == "date", formula.kind == "date"
    if factor.kind != "category" and (formula.kind == "text" or dated == (False, True)):
        raise InputError(
            f'The model was fitted with {_KIND_PHRASES[factor.kind]} in "{factor.name}", and '
            f"here it holds {_KIND_PHRASES[formula.kind]}. Give it the same kind of values."
        )
    return formula


def _with_levels(
    factors: list[Factor], table: Table, target: Expression | None, keeps_gaps: bool
) -> list[Factor]:
    """One pass over the rows, which also meets any value outside a function's domain."""
    if all(factor.kind != "category" and isinstance(factor.formula, Name) for factor in factors):
        return factors
    reader = once_for(table, (*factors, target), partial(_level_reader, factors, table, target))
    found: dict[int, set[object]] = {}
    for part in table.select(reader.columns).map(partial(_levels_in, reader, keeps_gaps)):
        for place, values in part.items():
            found.setdefault(place, set()).update(values)
            _require_few_levels(factors[place], len(found[place]))
    for place, distinct in found.items():
        factor = factors[place]
        field = reader.formulas[place].columns[:1] if isinstance(factor.formula, Name) else ()
        declared = declared_levels(table.schema.field(field[0])) if field else None
        factors[place] = replace(
            factor, levels=tuple(levels.in_order(distinct, declared, factor.baseline))
        )
        _warn_of_levels(factors[place])
    return factors


def _level_reader(factors: list[Factor], table: Table, target: Expression | None) -> FactorReader:
    if target and bind(target, table).kind == "text":
        # Only its gaps matter here.
        target = Call("length", (target,))
    needed = (*factors, Factor(target, "number")) if target else tuple(factors)
    formulas = [
        _bound(factor, table) if factor.kind == "category" else bind(factor.formula, table)
        for factor in needed
    ]
    return FactorReader(needed, formulas)


def _with_knots(factors: list[Factor], table: Table) -> list[Factor]:
    """One pass, if there are smooths. The knots do not depend on how the rows are divided."""
    curves = [factor for factor in factors if factor.spline]
    if not curves:
        return factors
    reader = FactorReader(curves, [bind(factor.formula, table) for factor in curves])
    samples = [np.empty(0)] * len(curves)
    for parts in table.select(reader.columns).map(partial(_knot_samples, reader)):
        samples = [knot_sample(np.append(*both)) for both in zip(samples, parts, strict=True)]
    splines = map(Spline.learn, samples)
    return [replace(f, spline=next(splines)) if f.spline else f for f in factors]


def _knot_samples(reader: FactorReader, partition: Partition) -> list[Floats]:
    return [knot_sample(values) for values in reader.read(partition, partition.read())[0]]


def _warn_of_levels(factor: Factor) -> None:
    if len(factor.levels) == 1:
        warn(f'"{factor.name}" has the same level in every row, so it explains nothing.')
    spellings: dict[str, list[str]] = {}
    for level in factor.levels:
        spellings.setdefault(fold_name(level), []).append(level)
    if alike := [" and ".join(f'"{n}"' for n in same) for same in spellings.values() if same[1:]]:
        warn(
            f'"{factor.name}" has levels that differ only in case or spaces, and they count as '
            f"different: {'; '.join(alike[:3])}. If they mean the same, use the term "
            f"lower(trim({unparse(factor.formula)}))."
        )


def _levels_in(
    reader: FactorReader, keeps_gaps: bool, partition: Partition
) -> dict[int, list[object]]:
    data = partition.read(coded=True)
    encoded, columns = {}, []
    for place, (factor, formula) in enumerate(zip(reader.factors, reader.formulas, strict=True)):
        if factor.kind == "category":
            encoded[place] = levels.encode(formula.arrow(partition, data))
        columns.append(encoded[place][0] if place in encoded else formula.floats(partition, data))
    found = {}
    complete = cache(lambda: _complete(columns))
    for place, (codes, values) in encoded.items():
        last = np.full(len(values) + 1, -1)
        last[np.fmin(codes, len(values)).astype(np.intp)] = np.arange(len(codes))
        seen = np.flatnonzero(last[:-1] >= 0)
        # One complete row of each level spares a look at all the others.
        if keeps_gaps or _complete([column.take(last[seen]) for column in columns]).all():
            found[place] = [values[code] for code in seen.tolist()]
        else:
            found[place] = levels.present(codes[complete()], values)
    return found


def _complete(columns: Sequence[Floats]) -> Mask:
    return ~reduce(np.logical_or, map(np.isnan, columns))


def _require_few_levels(factor: Factor, count: int) -> None:
    if count > limits.CATEGORY_LEVELS:
        raise InputError(
            f'"{factor.name}" has more than {limits.CATEGORY_LEVELS:,} levels, the limit for a '
            "category. If it is an id or free text, leave it out of the terms.",
            "terms",
        )
