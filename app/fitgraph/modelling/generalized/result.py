"""A fitted generalized linear model."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import msgspec
import numpy as np

from fitgraph.expressions.syntax import Binary, Expression
from fitgraph.modelling.block import Block
from fitgraph.modelling.design import Design
from fitgraph.modelling.equations import role_name
from fitgraph.modelling.finding import Finding
from fitgraph.modelling.generalized.passes import along, offset_of, prior_weights
from fitgraph.modelling.linear_fit import LinearFit
from fitgraph.modelling.linear_state import Count, Entry, require_sound
from fitgraph.modelling.results import Covariance, Limits, Squares
from fitgraph.modelling.roles import EXPOSURE
from fitgraph.modelling.training import Extent
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.families import Binomial, Family, Gamma, NegativeBinomial, Poisson
from fitgraph.runtime.errors import counted, listing
from fitgraph.runtime.remedies import Change, Remedy

FamilyName = Literal["binomial", "poisson", "negative binomial", "gamma"]

# A separated row is moved by about 1 or more along the separating direction.
_MOVED = 1e-6
_LEAST_SPREAD, _MOST_DOUBT, _LARGEST_COUNT = 1e-10, 20.0, 1e14


class Separated(Entry, kw_only=True):
    """What is kept of separation. `direction` is over the basis."""

    direction: list[float]
    rows: Count
    culprits: list[str]
    unbounded: list[str]
    """The terms that have no finite coefficient."""


class Likelihood(Entry, kw_only=True):
    """How well the model fits its own rows. None is unknown."""

    family: FamilyName
    deviance: float
    null_deviance: float
    log_likelihood: float | None
    exposure: str | None = None
    """The name of its column."""
    theta: Annotated[float, msgspec.Meta(gt=0)] | None = None
    theta_std_error: float | None = None
    excess_variance: float | None = None
    """How many times the family's variance the rows have, where that is clearly above 1."""
    separated: Separated | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralizedFit(LinearFit):
    """The difference in `deviance` between nested fits, over `dispersion`, is their test."""

    likelihood: Likelihood

    def __post_init__(self) -> None:
        object.__setattr__(self, "needs", () if self.likelihood.exposure is None else (EXPOSURE,))

    @property
    def family(self) -> Family:
        return family_named(self.likelihood.family, self.likelihood.theta)

    @property
    def deviance(self) -> float:
        return self.likelihood.deviance

    @property
    def dispersion(self) -> float:
        """1, but for the gamma family, which has Pearson's estimate."""
        return self.covariance.scale**2 if self.covariance else math.nan

    def linear_predictor(self, block: Block) -> Floats:
        predictor = along(self.basis, self.weights, block)
        offset = offset_of(block) if self.needs else None
        return predictor if offset is None else predictor + offset

    def variance(self, block: Block, mean: Floats) -> Floats:
        variance, prior = self.family.variance(mean), prior_weights(block)
        return variance if prior is None else variance / prior

    def working_weights(self, block: Block, mean: Floats) -> Floats:
        information, prior = self.family.information(mean), prior_weights(block)
        return information if prior is None else information * prior

    def limits(self, block: Block, level: float) -> Limits:
        """A row that separation makes certain has no limits."""
        found = super().limits(block, level)
        if self.likelihood.family != "binomial":
            found = self._with_prediction_limits(found, block, level)
        if (separated := self.likelihood.separated) is None:
            return found
        moved = abs(along(self.basis, np.array(separated.direction), block)) > _MOVED
        return Limits(found.predicted, *(np.where(moved, np.nan, end) for end in found[1:]))

    @np.errstate(all="ignore")
    def _with_prediction_limits(self, found: Limits, block: Block, level: float) -> Limits:
        """The doubt about the mean is taken as a gamma factor, which adds to a row's spread."""
        from scipy import stats

        assert self.covariance is not None
        if self.likelihood.log_likelihood is None:
            return found
        mean, tails = found.predicted, np.array([[1 - level], [1 + level]]) / 2
        # Both are squares of relative errors, widened as Student's t is beside the normal.
        normal = Covariance(self.covariance.root).critical(level)
        doubt = np.expm1((np.log(found.confidence_high / mean) / normal) ** 2)
        if self.likelihood.family == "gamma":
            own = self.dispersion * (self.covariance.critical(level) / normal) ** 2
            spread = doubt + (1 + doubt) * own * super().variance(block, mean)
            low, high = stats.gamma.ppf(tails, 1 / spread, scale=mean * spread)
        else:
            spread = doubt + (1 + doubt) / (self.likelihood.theta or math.inf)
            usable = mean * (1 + spread) < _LARGEST_COUNT
            spread = np.where(usable, spread.clip(_LEAST_SPREAD), np.nan)
            low, high = stats.nbinom.ppf(tails, 1 / spread, 1 / (1 + spread * mean))
        # Where next to nothing is known, the quantiles of so skewed a factor mean nothing.
        low, high = (np.where(doubt < _MOST_DOUBT, end, np.nan) for end in (low, high))
        return found._replace(prediction_low=low, prediction_high=high)

    def limits_need_weights(self) -> bool:
        return self.likelihood.family == "gamma"

    def headline(self) -> str:
        known = self.likelihood
        if not known.null_deviance:
            return ""
        return f"{1 - known.deviance / known.null_deviance:.0%} of deviance explained"

    def to_coefficients(self, design: Design) -> Floats:
        matrix = super().to_coefficients(design)
        matrix[np.isnan(list(self.coefficients.values()))] = np.nan
        return matrix

    def describe_terms(self, design: Design, columns: dict[str, Floats]) -> dict[str, Floats]:
        known = np.isfinite(columns["coefficient"])
        columns = {name: np.where(known, column, np.nan) for name, column in columns.items()}
        ratio = {"binomial": "odds_ratio", "gamma": "mean_ratio"}.get(
            self.likelihood.family, "rate_ratio"
        )
        return {
            **columns,
            ratio: np.exp(columns["coefficient"]),
            f"{ratio}_low": np.exp(columns["low"]),
            f"{ratio}_high": np.exp(columns["high"]),
        }

    def statistics(self, design: Design, extent: Extent, squares: Squares) -> dict[str, object]:
        known = self.likelihood
        size = self.n_parameters + (known.family in ("gamma", "negative binomial"))
        fit = math.nan if known.log_likelihood is None else known.log_likelihood
        explained = 1 - known.deviance / known.null_deviance if known.null_deviance else math.nan
        found: dict[str, object] = {
            "residual_sd": math.nan,
            "aic": 2 * size - 2 * fit,
            "bic": math.log(extent.rows) * size - 2 * fit,
            "deviance": known.deviance,
            "null_deviance": known.null_deviance,
            "deviance_explained": explained,
            "log_likelihood": fit,
            "dispersion": self.dispersion,
        }
        if known.family == "negative binomial":
            found["theta"] = known.theta or math.inf
            found["theta_std_error"] = known.theta_std_error or math.nan
        return found

    def findings(self) -> list[Finding]:
        known, found = self.likelihood, []
        if known.separated is not None:
            found.append(Finding("separation", _separation_message(known.separated, known.family)))
        if known.excess_variance is not None:
            found.append(_overdispersion(known.excess_variance, known.family))
        return found

    def equation(self, design: Design, extent: Extent, target: str) -> str:
        if (separated := self.likelihood.separated) is not None:
            return f"There is no equation: {listing(separated.unbounded)} would be infinite."
        exposure = self.likelihood.exposure
        return super().equation(design, extent, f"{target} / {exposure}" if exposure else target)

    def formula(self, design: Design, extent: Extent) -> Expression:
        rate = super().formula(design, extent)
        return Binary("*", role_name(EXPOSURE), rate) if self.needs else rate

    def state(self) -> object:
        return {"linear": super().state(), "likelihood": self.likelihood}

    @classmethod
    def restored(cls, state: Any, design: Design) -> Self:
        likelihood = msgspec.convert(state["likelihood"], Likelihood)
        fit = cls.from_state(state["linear"], design, likelihood=likelihood)
        require_sound(fit.link.name == fit.family.link, "link")
        separated = likelihood.separated
        require_sound(not separated or len(separated.direction) == fit.basis.size, "separated")
        return fit


def family_named(name: FamilyName, theta: float | None = None, *, shares: bool = True) -> Family:
    """A negative binomial without a θ is at its limit, the Poisson."""
    if name == "binomial":
        return Binomial(shares)
    if name == "gamma":
        return Gamma()
    return Poisson() if theta is None else NegativeBinomial(theta)


def _separation_message(separated: Separated, family: FamilyName) -> str:
    terms = [name for name in separated.unbounded if name != "intercept"] or separated.unbounded
    named = separated.culprits or terms
    subject = f"{listing(named)} {'predict' if named[1:] else 'predicts'}"
    if named[1:] and not separated.culprits:
        subject = f"together, {subject}"
    outcome = "the outcome" if family == "binomial" else "a count of 0"
    return (
        f"Separation: {subject} {outcome} without fail in {counted(separated.rows, 'row')}, so "
        f"there is no finite coefficient for {listing(separated.unbounded)}. Predictions for such "
        "rows are more certain than the data can show. Add rows, merge a rare level with another, "
        "or leave out a term that gives the answer away."
    )


def _overdispersion(excess: float, family: FamilyName) -> Finding:
    effect = (
        f"vary {excess:,.1f} times as much as the {{}} allows, so the limits are too "
        "narrow and the p-values too small."
    )
    if family == "binomial":
        message = f"The successes {effect.format('binomial distribution')} Add Robust Errors."
        return Finding("overdispersion", message)
    change = Change("family", "negative binomial", of=("fit.glm",))
    return Finding(
        "overdispersion",
        f'The counts {effect.format("Poisson family")} Choose the family "negative binomial".',
        (Remedy("Use negative binomial", change),),
    )
