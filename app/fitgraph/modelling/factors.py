"""A design's factors against a table: their kinds, their levels and knots, and their values."""

import math
from collections.abc import Sequence
from functools import cache, cached_property, partial, reduce
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa
from msgspec import Struct, field

from fitgraph.expressions.syntax import Call, Expression, Name, Number, unparse
from fitgraph.modelling.headings import once_for
from fitgraph.modelling.terms import (
    Factor,
    FactorKind,
    Product,
    as_category,
    factorise,
    smoothed,
)
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.splines import Spline, knot_sample
from fitgraph.runtime import limits
from fitgraph.runtime.context import warn
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.tables import levels
from fitgraph.tables.columns import Mask, declared_levels, markers_of, to_floats
from fitgraph.tables.formulas import BoundFormula, bind
from fitgraph.tables.names import fold_name
from fitgraph.tables.partitions import Partition
from fitgraph.tables.table import Table

_NO_VALUES = BoundFormula(Number(math.nan), (), pa.null())
_KIND_PHRASES = {"number": "numbers", "date": "dates", "boolean": "true or false", "text": "text"}


class Strange(NamedTuple):
    """The levels of a category that the model lacks, and the rows that have them."""

    levels: set[str]
    rows: Mask


class FactorReader(Struct, frozen=True, eq=False, dict=True):
    """Computes factors for the partitions of one table. It is small enough to send to a worker."""

    factors: Sequence[Factor]
    formulas: Sequence[BoundFormula]
    unused: frozenset[int] = frozenset()
    _places: dict[int, dict[str, int]] = field(default_factory=dict)

    @classmethod
    def of(cls, factors: Sequence[Factor], unused: frozenset[int], table: Table) -> "FactorReader":
        """Match the factors to a table's columns, by name."""
        formulas = [
            _NO_VALUES if place in unused else _bound(factor, table)
            for place, factor in enumerate(factors)
        ]
        return cls(factors, formulas, unused)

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


def factors_of(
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


def with_levels(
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


def with_knots(factors: list[Factor], table: Table) -> list[Factor]:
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
