"""The search as a fit method sees it: from `Training` to a `Fitted`."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import msgspec
import numpy as np

from fitgraph.expressions.syntax import Expression, Name
from fitgraph.modelling.block import Block, Cases
from fitgraph.modelling.copies import count_copies, first_of_each
from fitgraph.modelling.design import Design, Recipe
from fitgraph.modelling.features import Features
from fitgraph.modelling.results import Covariance, Fitted, Limits, Squares
from fitgraph.modelling.roles import giving_away
from fitgraph.modelling.search.additive import Additive
from fitgraph.modelling.search.axes import Column
from fitgraph.modelling.search.finding import Population, find, sample_size
from fitgraph.modelling.search.layout import Rows
from fitgraph.modelling.terms import read_formula
from fitgraph.modelling.training import Extent, Training
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.context import note, step
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted, listing
from fitgraph.tables.columns import from_strings, meant_kind
from fitgraph.tables.formulas import bind
from fitgraph.tables.table import Table
from fitgraph.tables.vector import Vector

_FEWEST_ROWS = 3
_LARGEST = 1e300


class FoundFit(Fitted):
    """It has no coefficients to test, since the same rows chose its terms."""

    def __init__(self, model: Additive) -> None:
        self.model = model
        self.n_parameters = 1 + sum(effect.df for effect in model.effects)
        used = {column for effect in model.effects for column in effect.columns}
        # A table's rows are counted by its columns, so even a constant reads one.
        self.unused_factors = {*range(len(model.columns))} - (used or {0})
        self.squares = None if model.squares is None else Squares(*model.squares)
        self.code_factors = {axis.column: axis.values for axis in model.codes}

    @classmethod
    def of(cls, rows: Training, seed: int) -> "FoundFit":
        columns = _columns_of(rows.design)
        if not columns:
            raise InputError("There is no column to try. Give it some terms.", "features")
        cases = _sample(rows, sample_size(columns), seed)
        extent, population = rows.extent, None
        _require_usable(extent, [*(column.name for column in columns), rows.target.name])
        if cases.n_rows < extent.rows:
            population = Population(extent.rows, extent.low, extent.high, partial(_map, rows))
        # A copy agrees with its original whatever the truth, so it is no evidence for a term.
        if copies := count_copies(cases):
            cases = cases.taken(first_of_each(cases))
            if population is None:
                note(f"equal rows count once, which sets aside {copies:,}")
        sample = _rows_of(cases)
        ends = extent.low[-1], extent.high[-1]
        yes_no = ends == (0, 1) and bool(np.isin(sample.target, ends).all())
        may_log = rows.target.scale is None
        return cls(find(columns, sample, population, yes_no=yes_no, may_log=may_log))

    @classmethod
    def from_state(cls, state: Any, design: Design) -> "FoundFit":
        model = msgspec.convert(state, Additive)
        if not model.is_sound(_columns_of(design)):
            raise InputError('Its "result" does not agree with the rest. Save the model again.')
        return cls(model)

    def state(self) -> object:
        return self.model

    @np.errstate(over="ignore", invalid="ignore")
    def predict(self, block: Block) -> Floats:
        return self.model.predict(block.factors, block.n_rows)

    @property
    def has_limits(self) -> bool:
        return self.model.residual_df > 0

    @np.errstate(over="ignore", invalid="ignore")
    def limits(self, block: Block, level: float) -> Limits:
        model, yes_no = self.model, self.model.response.yes_no
        df = math.inf if yes_no else model.residual_df
        critical = Covariance(np.empty((0, 0)), df=df).critical(level)
        sums = model.sums(block.factors, block.n_rows)
        errors = model.errors(block.factors, block.n_rows)
        means = [model.mean(sums + side * critical * errors) for side in (0, -1, 1)]
        noise = model.residual_sd / np.sqrt(1.0 if block.weights is None else block.weights)
        reach = np.nan if yes_no else critical * np.hypot(errors, noise)
        # One row scatters about the typical value, and not about the mean.
        ends = [model.mean(sums + side * reach) / model.mean_ratio for side in (-1, 1)]
        return Limits(*means, *ends)

    def standardized(self, cases: Cases) -> Floats:
        model, weights = self.model, 1.0 if cases.weights is None else cases.weights
        sums = model.sums(cases.factors, cases.n_rows)
        if model.response.scale == "log":
            residuals = np.log(cases.target) - sums
        else:
            residuals = cases.target - (mean := model.mean(sums))
        spread = np.sqrt(mean * (1 - mean)) if model.response.yes_no else model.residual_sd
        found: Floats = residuals * np.sqrt(weights) / spread
        return found

    def effects(self) -> Table:
        effects = self.model.effects
        return Table.from_columns(
            {
                "term": from_strings([self.model.name_of(effect) for effect in effects]),
                "shape": from_strings([effect.shape for effect in effects]),
                "importance": np.array([effect.importance for effect in effects]),
                "df": np.array([effect.df for effect in effects]),
            }
        )

    def term_table(self) -> Table:
        return self.effects()

    def statistics(self, design: Design, extent: Extent, squares: Squares) -> Mapping[str, object]:
        model = self.model
        found: dict[str, object] = {
            "effects_add_on": model.response.scale,
            "effective_terms": self.n_parameters,
            "residual_df": model.residual_df,
        }
        if not model.response.yes_no:
            found["residual_sd"] = model.residual_sd
        return found

    def equation(self, design: Design, extent: Extent, target: str) -> str:
        from fitgraph.modelling.search.formulas import equation_of

        return equation_of(self.model, target)

    def formula(self, design: Design, extent: Extent) -> Expression:
        from fitgraph.modelling.search.formulas import formula_of

        return formula_of(self.model, design.factors)

    def describe(self, target: str) -> None:
        """Note what the effects do not show."""
        model = self.model
        if model.response.scale == "log":
            note(f'effects multiply, since a log of "{target}" does better')
        used = {column for effect in model.effects for column in effect.columns}
        if not used:
            note("no column helps, so the model is a constant")
        elif unused := [c.name for place, c in enumerate(model.columns) if place not in used]:
            note(f"left out {listing(unused)}")


def with_every_column(features: Features, target: Vector) -> Features:
    """Empty terms are the numeric columns, and the search can use text and dates as well."""
    recipe, table = features.design.recipe, features.table
    if recipe.degree > 1 or not recipe.intercept:
        note("the search finds its own curves, pairs and constant")
    recipe = replace(recipe, degree=1, intercept=True, scaling=None, keeps_gaps=True)
    taken = {target.name}
    if recipe.by_default and target.formula is not None:
        taken.update(_columns_behind(target.formula, table))
    others = [
        field.name
        for field in (table.schema if recipe.by_default else ())
        if meant_kind(field) in ("text", "date") and field.name not in taken
    ]
    leaks = giving_away(target, table, others)
    others = [name for name in others if name not in leaks]
    added = [name for name in others if _is_usable(replace(recipe, terms=(Name(name),)), table)]
    if added:
        note(f"also tried {listing(added)}")
    recipe = replace(recipe, terms=(*recipe.terms, *map(Name, added)))
    if replace(recipe, keeps_gaps=False) == features.design.recipe:
        return features
    with step():
        return Features.build(recipe, table)


def _columns_behind(formula: str, table: Table) -> tuple[str, ...]:
    try:
        return tuple(bind(read_formula(formula, table.names), table).columns)
    except InputError:
        return ()


def _is_usable(recipe: Recipe, table: Table) -> bool:
    """Free text has too many levels to be a term."""
    try:
        with step():
            Design.build(recipe, table)
    except InputError:
        return False
    return True


def _columns_of(design: Design) -> list[Column]:
    return [Column(factor.name, factor.kind, len(factor.levels)) for factor in design.factors]


def _sample(rows: Training, most: int, seed: int) -> Cases:
    sample = rows.sample(most, seed)
    # Where the target is mostly missing, the first draw may be far short.
    if sample.n_rows < min(most, rows.extent.rows) / 2:
        sample = rows.sample(most * rows.table.n_rows // rows.extent.rows, seed)
    return sample


def _require_usable(extent: Extent, names: list[str]) -> None:
    if extent.rows < _FEWEST_ROWS:
        raise InputError(
            f"{counted(extent.rows, 'row')} with a target is too few to choose a model from. "
            "Add rows."
        )
    for name, low, high in zip(names, extent.low, extent.high, strict=True):
        if max(-low, high) > _LARGEST:
            raise InputError(f'"{name}" holds numbers that are too large. Use larger units.')


def _rows_of(cases: Cases) -> Rows:
    weights = np.ones(cases.n_rows) if cases.weights is None else cases.weights
    return Rows(cases.factors, cases.target, weights)


def _map(rows: Training, function: Callable[[Rows], Any]) -> Iterator[Any]:
    return rows.map(partial(_on_rows, function))


def _on_rows(function: Callable[[Rows], Any], cases: Cases) -> Any:
    return function(_rows_of(cases))
