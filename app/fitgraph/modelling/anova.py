"""Type II tests: each term, given all the others but those that contain it."""

import math
from collections.abc import Callable, Collection
from functools import cache

import numpy as np

from fitgraph.modelling.fitting import suitable_threads
from fitgraph.modelling.generalized.fitting import fit_generalized
from fitgraph.modelling.generalized.result import GeneralizedFit
from fitgraph.modelling.inference import require_terms, wald_size
from fitgraph.modelling.linear_fit import LinearFit
from fitgraph.modelling.linear_system import LinearSystem
from fitgraph.modelling.model import Model
from fitgraph.runtime.context import note, progress, step
from fitgraph.tables.columns import from_strings
from fitgraph.tables.table import Table

# From the design's columns that are dropped: how much worse the fit is, and by how many parameters.
Loss = Callable[[frozenset[int]], tuple[float, float]]

_NEEDED = "Without a term, this model must be fitted again. That"
# A curve's bends were shrunk by choice, which makes it seem to have used fewer parameters.
_ALLOWANCE_PER_BEND = 1.4


def anova(model: Model) -> Table:
    from scipy.special import chdtrc, fdtrc

    fitted, covariance = require_terms(model, "ANOVA")
    design = model.design
    rows: list[tuple[float, float]] = []
    loss, test = _loss_of(model, fitted)
    terms = {
        n: (set(design.product_of(design.monomials[c[0]])), c)
        for n, c in design.term_columns.items()
    }
    for name, (product, columns) in terms.items():
        progress(len(rows) / len(terms))
        higher = frozenset(c for other, places in terms.values() if product < other for c in places)
        (without, fewer), (given, spared) = loss(higher | {*columns}), loss(higher)
        size, df = max(0.0, without - given), fewer - spared
        if name in fitted.curve_df:
            df = min(df, 1 + _ALLOWANCE_PER_BEND * max(0.0, fitted.curve_df[name] - 1))
        rows.append((df, size if df and not math.isnan(without - given) else math.nan))
    df, sizes = np.array(rows, np.float64).T
    note(f"type II, {test}")
    with np.errstate(all="ignore"):
        if isinstance(fitted, GeneralizedFit):
            found = {"statistic": sizes, "p": chdtrc(df, sizes)}
        else:
            found = {"statistic": sizes / df, "p": fdtrc(df, covariance.df, sizes / df)}
            if covariance.robust is None:
                found["sum_of_squares"] = sizes * covariance.scale**2
            found["residual_df"] = np.full(len(df), float(covariance.df))
    return Table.from_columns({"term": from_strings(list(terms)), "df": df, **found})


def _loss_of(model: Model, fitted: LinearFit) -> tuple[Loss, str]:
    """Wald's test needs no rows, and for plain least squares it is the usual F test."""
    assert fitted.covariance is not None
    generalized = isinstance(fitted, GeneralizedFit)
    if fitted.covariance.robust is not None or fitted.curve_df:
        how = f"with {fitted.covariance.kind} errors" if fitted.covariance.kind else "approximate"
        return _wald(model, fitted), f"Wald {'chi-squared' if generalized else 'F'}, {how}"
    if isinstance(fitted, GeneralizedFit):
        return _likelihood_ratio(model, fitted), "likelihood ratio"
    # A term that was left out may come back when another is dropped.
    complete = len(fitted.kept) == len(model.design.names)
    return _wald(model, fitted) if complete else _refitted(model, fitted), "F"


def _wald(model: Model, fitted: LinearFit) -> Loss:
    return lambda dropped: wald_size(fitted, model.design, sorted(dropped))


def _others(model: Model, dropped: Collection[int]) -> list[tuple[tuple[int, int], ...]]:
    return [m for place, m in enumerate(model.design.monomials) if place not in dropped]


def _refitted(model: Model, fitted: LinearFit) -> Loss:
    training = model.require_training(_NEEDED)
    assert fitted.covariance is not None
    variance = fitted.covariance.scale**2

    @cache
    def loss(dropped: frozenset[int]) -> tuple[float, float]:
        squares, size = model.squares.total, 0.0
        if rest := _others(model, dropped):
            with step(quiet=True):
                smaller = LinearSystem.of(training, rest).independent().refined()
            assert smaller.squares is not None
            squares, size = smaller.squares.residual, smaller.n_parameters
        return (squares - model.squares.residual) / (
            variance or math.nan
        ), fitted.n_parameters - size

    return loss


def _likelihood_ratio(model: Model, fitted: GeneralizedFit) -> Loss:
    training, known = model.require_training(_NEEDED), fitted.likelihood
    # Without a θ, the negative binomial is at its limit.
    at_limit = known.family == "negative binomial" and known.theta is None

    @cache
    def loss(dropped: frozenset[int]) -> tuple[float, float]:
        if not dropped:
            return 0.0, 0.0
        deviance, size = math.nan, 0.0
        if rest := _others(model, dropped):
            with step(quiet=True), suitable_threads(training):
                family = "poisson" if at_limit else known.family
                smaller = fit_generalized(training, family, monomials=rest, theta=known.theta)
            deviance, size = smaller.deviance, smaller.n_parameters
        ratio = (deviance - fitted.deviance) / (fitted.dispersion or math.nan)
        return ratio, fitted.n_parameters - size

    return loss
