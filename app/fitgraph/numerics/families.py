"""The distributions of generalized linear models, each as a few functions of one row.

η is the linear predictor: the log odds of a binomial mean, and the logarithm of any other.
Every function is for a row of weight 1, and a binomial target is the share of successes.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from fitgraph.numerics.arrays import Floats

_TINY = 1e-300


class Local(NamedTuple):
    """Each row's log likelihood near η. Newton's step for it is `score / curvature`."""

    mean: Floats
    score: Floats
    """The first derivative by η."""
    curvature: Floats
    """Minus the second derivative."""
    deviance: Floats
    """Twice the distance below the log likelihood of a perfect fit."""


class Family(ABC):
    link: ClassVar[str] = "log"
    canonical: ClassVar[bool] = True
    """Whether the curvature is free of the target, and so equal to `information`."""
    free_dispersion: ClassVar[bool] = False
    """Whether the variance has a factor that is estimated from the residuals."""
    bounds: ClassVar[tuple[float, float]] = (0.0, math.inf)
    """The mean lies strictly between these."""

    @abstractmethod
    def at(self, predictor: Floats, target: Floats) -> Local: ...

    @abstractmethod
    def variance(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def perfect_likelihood(self, target: Floats, dispersion: float) -> Floats:
        """The log likelihood where the mean is the target."""

    def rough_score(self, predictor: Floats, target: Floats) -> Floats:
        """`Local.score` alone, which need not keep its digits in a row that is nearly certain."""
        return self.at(predictor, target).score

    def information(self, mean: Floats) -> Floats:
        """The expected curvature, from which standard errors come."""
        return self.variance(mean)

    def predictor_of(self, mean: Floats) -> Floats:
        return np.log(mean)

    def start(self, target: Floats) -> Floats:
        """A finite η near each target."""
        return np.log(target + 0.1)


@dataclass(frozen=True)
class Binomial(Family):
    """Variance μ(1 - μ). With `shares`, a target may lie between 0 and 1."""

    shares: bool = False

    link = "logit"
    bounds = (0.0, 1.0)

    def at(self, predictor: Floats, target: Floats) -> Local:
        # Working from the rarer outcome keeps every digit of a chance near 1.
        odds = np.exp(-abs(predictor))
        total = 1 + odds
        rarer = odds / total
        beyond = target - ~np.signbit(predictor)
        score = beyond + np.copysign(rarer, predictor)
        loss = np.log(total) - beyond * predictor
        if self.shares:
            loss += target * _log(target) + (1 - target) * _log(1 - target)
        return Local(target - score, score, rarer / total, 2 * loss)

    def rough_score(self, predictor: Floats, target: Floats) -> Floats:
        return np.asarray(target - 1 / (1 + np.exp(-predictor)))

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def perfect_likelihood(self, target: Floats, dispersion: float) -> Floats:
        return np.zeros_like(target)

    def predictor_of(self, mean: Floats) -> Floats:
        return np.asarray(np.log(mean) - np.log1p(-mean))

    def start(self, target: Floats) -> Floats:
        return self.predictor_of(0.25 + target / 2)


@dataclass(frozen=True)
class Poisson(Family):
    """Variance μ."""

    def at(self, predictor: Floats, target: Floats) -> Local:
        mean = np.exp(predictor)
        score = target - mean
        return Local(mean, score, mean, 2 * (target * (_log(target) - predictor) - score))

    def rough_score(self, predictor: Floats, target: Floats) -> Floats:
        return target - np.exp(predictor)

    def variance(self, mean: Floats) -> Floats:
        return mean

    def perfect_likelihood(self, target: Floats, dispersion: float) -> Floats:
        from scipy.special import gammaln

        return for_counts(lambda y: y * _log(y) - y - gammaln(y + 1), target)


@dataclass(frozen=True)
class NegativeBinomial(Family):
    """Variance μ + μ² / θ."""

    theta: float

    canonical = False

    def at(self, predictor: Floats, target: Floats) -> Local:
        mean = np.exp(predictor)
        shrink = self.theta / (self.theta + mean)
        ratio = (target - mean) / (self.theta + mean)
        # Far above the target, 1 + ratio would round to 0.
        logs = np.where(
            ratio > -0.5, np.log1p(ratio), np.log((self.theta + target) / (self.theta + mean))
        )
        loss = target * (_log(target) - predictor) - (target + self.theta) * logs
        curvature = mean * shrink * (self.theta + target) / (self.theta + mean)
        return Local(mean, (target - mean) * shrink, curvature, 2 * loss)

    def variance(self, mean: Floats) -> Floats:
        return mean + mean * mean / self.theta

    def information(self, mean: Floats) -> Floats:
        return mean / (1 + mean / self.theta)

    def perfect_likelihood(self, target: Floats, dispersion: float) -> Floats:
        from scipy.special import betaln

        def of(y: Floats) -> Any:
            ways = -betaln(self.theta, y + 1) - np.log(self.theta + y)
            return ways + y * _log(y / (self.theta + y)) - self.theta * np.log1p(y / self.theta)

        return for_counts(of, target)

    def theta_slopes(self, mean: Floats, target: Floats) -> tuple[Floats, Floats]:
        """The log likelihood's first derivative by θ, and minus its second."""
        from scipy.special import digamma, zeta

        theta = self.theta
        gap = (mean - target) / (theta + mean)
        first = for_counts(lambda y: digamma(theta + y) - digamma(theta), target)
        second = for_counts(lambda y: zeta(2, theta) - zeta(2, theta + y), target)
        return first - np.log1p(mean / theta) + gap, second + (gap - mean / theta) / (theta + mean)


@dataclass(frozen=True)
class Gamma(Family):
    """Variance μ², times the dispersion."""

    canonical = False
    free_dispersion = True

    def at(self, predictor: Floats, target: Floats) -> Local:
        mean = np.exp(predictor)
        ratio = target / mean
        return Local(mean, ratio - 1, ratio, 2 * (ratio - 1 - np.log(ratio)))

    def variance(self, mean: Floats) -> Floats:
        return mean * mean

    def information(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def perfect_likelihood(self, target: Floats, dispersion: float) -> Floats:
        shape = 1 / dispersion
        return np.asarray(shape * math.log(shape) - shape - math.lgamma(shape) - np.log(target))

    def start(self, target: Floats) -> Floats:
        return np.log(target)


def perfect_likelihood_of_trials(shares: Floats, trials: Floats) -> Floats:
    """What `Binomial.perfect_likelihood` is for a whole row of several trials."""
    from scipy.special import betaln

    successes = shares * trials
    ways = -betaln(successes + 1, trials - successes + 1) - np.log1p(trials)
    return np.asarray(ways + successes * _log(shares) + (trials - successes) * _log(1 - shares))


def for_counts(function: Callable[[Floats], Any], counts: Floats) -> Floats:
    """A slow function of each count. Small whole counts are looked up in a table."""
    if (largest := counts.max(initial=0)) < len(counts):
        places = counts.astype(np.intp)
        if (places == counts).all():
            return np.asarray(function(np.arange(largest + 1)).take(places))
    return np.asarray(function(counts))


def _log(values: Floats) -> Floats:
    """Finite at 0, where the caller multiplies it by 0."""
    return np.asarray(np.log(np.maximum(values, _TINY)))
