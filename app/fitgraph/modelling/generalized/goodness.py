"""How well a generalized linear model fits: likelihood, null deviance and spread."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from fitgraph.modelling.block import Cases
from fitgraph.modelling.generalized.passes import Rows, along, offset_of, prior_weights
from fitgraph.modelling.roles import TRIALS
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.basis import Basis
from fitgraph.numerics.families import Family, NegativeBinomial, perfect_likelihood_of_trials

_MOST_NULL_STEPS = 50
_NULL_TOLERANCE = 1e-13


class Totals(NamedTuple):
    """Sums that need no fit. All but `fractions` are weighted."""

    prior: float
    target: float
    exposure: float
    weight: float
    """By the weights alone, without trials, as are the next two."""
    away: float
    away_squared: float
    fractions: float
    """How many targets are not whole numbers."""

    @classmethod
    def of(cls, rows: Rows, middle: float) -> "Totals":
        return cls(*rows.reduce(partial(_totals, middle)).tolist())

    @property
    def total_squares(self) -> float:
        return max(0.0, self.away_squared - self.away * self.away / self.weight)


@np.errstate(over="ignore", invalid="ignore")
def _totals(middle: float, cases: Cases) -> Floats:
    prior, offset, away = prior_weights(cases), offset_of(cases), cases.target - middle
    count = cases.n_rows if prior is None else prior.sum()
    return np.array(
        [
            count,
            _total(cases.target, prior),
            count if offset is None else _total(np.exp(offset), prior),
            cases.n_rows if cases.weights is None else cases.weights.sum(),
            _total(away, cases.weights),
            _total(away * away, cases.weights),
            np.count_nonzero(cases.target != np.rint(cases.target)),
        ]
    )


def null_deviance(rows: Rows, family: Family, totals: Totals, has_constant: bool) -> float:
    """Of the best constant, or of a predictor of 0 if the model has none. Exposure counts."""
    mean = np.array(totals.target / totals.exposure)
    constant = float(family.predictor_of(mean)) if has_constant else 0.0
    for _ in range(_MOST_NULL_STEPS):
        score, curvature, deviance = rows.reduce(partial(_at_constant, family, constant))
        if not has_constant or score / curvature * score <= _NULL_TOLERANCE * deviance:
            break
        constant += float(np.clip(score / curvature, -1, 1))
    return max(0.0, float(deviance))


@np.errstate(all="ignore")
def _at_constant(family: Family, constant: float, cases: Cases) -> Floats:
    offset, prior = offset_of(cases), prior_weights(cases)
    local = family.at(np.array([constant]) if offset is None else constant + offset, cases.target)
    return np.array([_total(np.broadcast_to(part, cases.n_rows), prior) for part in local[1:]])


def log_likelihood(rows: Rows, family: Family, totals: Totals, deviance: float) -> float | None:
    """As in R, a free dispersion is taken here as the deviance over the total weight."""
    dispersion = deviance / totals.prior if family.free_dispersion else 1.0
    if dispersion <= 0:
        return None
    return rows.reduce(partial(_perfect, family, dispersion)) - deviance / dispersion / 2


def _perfect(family: Family, dispersion: float, cases: Cases) -> float:
    if TRIALS in cases.roles:
        each = perfect_likelihood_of_trials(cases.target, cases.roles[TRIALS])
    else:
        each = family.perfect_likelihood(cases.target, dispersion)
    return _total(each, cases.weights)


class Excess(NamedTuple):
    """Dean's score test of counts against the Poisson: Σ (y - μ)² - y, and Σ μ²."""

    spread: float
    squared_means: float

    @classmethod
    def of(cls, rows: Rows, basis: Basis, weights: Floats) -> "Excess":
        return cls(*rows.reduce(partial(_excess, basis, weights)).tolist())

    @property
    def z(self) -> float:
        return self.spread / math.sqrt(2 * self.squared_means)


def _excess(basis: Basis, weights: Floats, cases: Cases) -> Floats:
    mean, counts = _mean_count(basis, weights, cases), cases.target
    return np.array([_total(p, cases.weights) for p in ((counts - mean) ** 2 - counts, mean**2)])


def theta_slopes(
    rows: Rows, family: NegativeBinomial, basis: Basis, weights: Floats
) -> tuple[float, float]:
    """The log likelihood's first derivative by θ, and minus its second."""
    first, second = rows.reduce(partial(_theta_slopes, family, basis, weights)).tolist()
    return first, second


def _theta_slopes(family: NegativeBinomial, basis: Basis, weights: Floats, cases: Cases) -> Floats:
    slopes = family.theta_slopes(_mean_count(basis, weights, cases), cases.target)
    return np.array([_total(slope, cases.weights) for slope in slopes])


def _mean_count(basis: Basis, weights: Floats, cases: Cases) -> Floats:
    predictor, offset = along(basis, weights, cases), offset_of(cases)
    return np.exp(predictor if offset is None else predictor + offset)


def _total(values: Floats, weights: Floats | None) -> float:
    return float(values.sum() if weights is None else values @ weights)
