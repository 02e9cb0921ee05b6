"""A check that a fit method works wherever a model can go. Call it from a test."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fitgraph.charts.plot import Plot, PlotStyle
from fitgraph.expressions.syntax import Name
from fitgraph.modelling import storage
from fitgraph.modelling.design import Recipe
from fitgraph.modelling.features import Features
from fitgraph.modelling.fitting import fit
from fitgraph.modelling.inference import diagnostics, intervals, statistics
from fitgraph.modelling.method import FitMethod
from fitgraph.modelling.model import Model
from fitgraph.modelling.term_tables import term_table
from fitgraph.modelling.trials import try_models
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime import built_in
from fitgraph.runtime.context import step
from fitgraph.runtime.errors import InputError
from fitgraph.sdk.decorator import declaration_of
from fitgraph.tables.partitions import MemoryPiece
from fitgraph.tables.table import Table

_ROWS, _FOLDS = 120, 4
_PLOTS = ("plot.fit", "plot.residuals", "plot.predicted_actual", "plot.effects")


def check_fit_method(
    method: FitMethod,
    table: Table | None = None,
    *,
    tolerance: float = 1e-6,
    streams: bool = True,
    saves: bool = True,
) -> None:
    """Raise AssertionError unless the method predicts, cross-validates, saves, streams and plots.

    The last column of `table` is the target, and the others are the terms. Its rows must be
    complete. By default they are made up: two numbers, a category, and a target above zero.
    `tolerance` is a share of the target's spread. Turn `streams` or `saves` off for a method
    that should refuse to.
    """
    table = _made_up() if table is None else table
    with step():
        check = _Check(method, table, tolerance)
        model = check.fitted(table)
        check.predicts(model)
        check.cross_validates(model)
        _refused_unless(saves, "saving", lambda: check.survives_saving(model))
        _refused_unless(streams, "a streamed table", lambda: check.streams(model))
        _reports(model, table)


def _made_up() -> Table:
    chance = np.random.default_rng(0)
    x, z = chance.uniform(1, 5, (2, _ROWS))
    kind = np.arange(_ROWS) % 3
    y = 5 + 2 * x - z / 2 + kind + chance.normal(0, 0.3, _ROWS)
    return Table.from_columns({"x": x, "z": z, "kind": ["pqr"[code] for code in kind], "y": y})


@dataclass(frozen=True)
class _Check:
    method: FitMethod
    table: Table
    tolerance: float

    def fitted(self, table: Table) -> Model:
        *terms, target = table.names
        features = Features.build(Recipe(tuple(map(Name, terms))), table)
        return fit(self.method, features, table[target])

    def same(self, found: Floats, expected: Floats, what: str) -> None:
        allowed = self.tolerance * np.std(self.table[self.table.names[-1]].to_numpy())
        if not np.allclose(found, expected, rtol=0, atol=allowed, equal_nan=True):
            gap = np.nanmax(abs(found - expected))
            raise AssertionError(f"{what} differ by up to {gap:.3g}.")

    def predicts(self, model: Model) -> None:
        predicted = model.predict(self.table).to_numpy()
        if not np.isfinite(predicted).all():
            raise AssertionError("Some of the training rows have no prediction.")
        alone = model.predict(self.table.rows(3, 4).select(self.table.names[-2::-1]))
        self.same(alone.to_numpy(), predicted[3:4], "A row's predictions alone and among others")
        self.same(self.fitted(self.table).predict(self.table).to_numpy(), predicted, "Two fits")

    def cross_validates(self, model: Model) -> None:
        data, rows = self.table.to_arrow(), self.table.n_rows
        order = np.argsort(np.random.PCG64(0).random_raw(rows))
        by_hand = []
        for fold in range(_FOLDS):
            test = np.sort(order[fold * rows // _FOLDS : (fold + 1) * rows // _FOLDS])
            train = Table.from_arrow(data.take(np.setdiff1d(order, test)))
            held = Table.from_arrow(data.take(test))
            errors = self.fitted(train).predict(held).to_numpy() - held[held.names[-1]].to_numpy()
            by_hand.append(np.nanmean(abs(errors)))
        outcome = try_models([model], folds=_FOLDS)
        found = outcome.losses("mae")[0] / outcome.weights
        self.same(found, np.array(by_hand), "The errors of Cross-Validate and of folds by hand")

    def survives_saving(self, model: Model) -> None:
        loaded = storage.decode(storage.encode(model), "The saved model")
        found, expected = (each.predict(self.table).to_numpy() for each in (loaded, model))
        self.same(found, expected, "The predictions before and after saving")
        if loaded.method != model.method:
            raise AssertionError(f"The settings came back from the file as {loaded.method}.")
        if model.fitted.has_limits:
            after, before = (intervals(each, self.table) for each in (loaded, model))
            for name in before.names:
                self.same(after[name].to_numpy(), before[name].to_numpy(), f"Saved {name} values")

    def streams(self, model: Model) -> None:
        data = self.table.to_arrow()
        size = -(-len(data) // 3)
        pieces = [MemoryPiece(data.slice(start, size)) for start in range(0, len(data), size)]
        streamed = Table.from_pieces(data.schema, pieces, "the check")
        found = self.fitted(streamed).predict(streamed).table.collect().column(0)
        expected = model.predict(self.table).to_numpy()
        self.same(np.array(found.cast(pa.float64())), expected, "Streamed and in-memory fits")


def _refused_unless(able: bool, what: str, attempt: Callable[[], None]) -> None:
    try:
        attempt()
    except InputError as error:
        if able:
            raise AssertionError(f"It refuses {what}: {error}") from error
    else:
        if not able:
            raise AssertionError(f"It was expected to refuse {what}, and it did not.")


def _reports(model: Model, table: Table) -> None:
    term_table(model), statistics(model), model.equation(), model.preview()
    if diagnostics(model).n_rows != table.n_rows:
        raise AssertionError("The residuals do not cover the rows.")
    wanted = (*_PLOTS, "plot.coefficients") if model.coefficients is not None else _PLOTS
    for module in (found for type_ in wanted for found in built_in.modules_with(f'"{type_}"')):
        for member in list(vars(module).values()):
            if (declared := declaration_of(member)) and declared.type in wanted:
                plot = member(declared.spec.inputs[0].type.convert(model))
                plot = plot if isinstance(plot, Plot) else plot.plot
                plot.figure(PlotStyle(compact=True), 200, 120)
