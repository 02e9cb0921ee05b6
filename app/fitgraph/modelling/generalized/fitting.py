"""From training rows and a family to a `GeneralizedFit`."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from fitgraph.modelling.design import Design
from fitgraph.modelling.generalized import goodness
from fitgraph.modelling.generalized.goodness import Excess
from fitgraph.modelling.generalized.newton import Newton
from fitgraph.modelling.generalized.passes import Held, Rows, Sums
from fitgraph.modelling.generalized.result import (
    FamilyName,
    GeneralizedFit,
    Likelihood,
    Separated,
    family_named,
)
from fitgraph.modelling.generalized.separation import Separation, sorts_every_row
from fitgraph.modelling.generalized.start import rough_weights, sample_of
from fitgraph.modelling.generalized.stiffness import Stiffness
from fitgraph.modelling.generalized.targets import require_suited
from fitgraph.modelling.generalized.theta import Theta, fit_theta
from fitgraph.modelling.linear_system import LinearSystem, summarise
from fitgraph.modelling.results import Covariance, Squares, link_named
from fitgraph.modelling.roles import EXPOSURE, TRIALS
from fitgraph.modelling.smooths import Smoothed, Smoother, with_independent_lines
from fitgraph.modelling.training import Training
from fitgraph.numerics.arrays import Indices
from fitgraph.numerics.basis import Monomial
from fitgraph.numerics.double_double import DoubleDouble
from fitgraph.numerics.families import Binomial
from fitgraph.numerics.least_squares import solve
from fitgraph.numerics.relations import Relations
from fitgraph.runtime.context import note, warn
from fitgraph.runtime.copying import replace

# Rows are kept between passes if that copies no more than this.
_HELD_BYTES = 64 * 2**20
# Standard errors come from just before the last step, and are off by at most about half of what it
# moves a row's predictor. The weights are off by the square of that.
_SETTLED_IF_SMALL, _SETTLED_IF_LARGE = 1e-10, 5e-7
_MOST_SMOOTHINGS = 30
# Counts vary too much if a test says so at about 0.001, and it matters to the limits.
_EXCESS_Z, _EXCESS_P, _EXCESS_RATIO = 3.1, 0.001, 1.2
_ROUNDING = 1e-8


def fit_generalized(
    training: Training,
    name: FamilyName,
    *,
    monomials: Sequence[Monomial] | None = None,
    theta: float | None = None,
) -> GeneralizedFit:
    """The maximum-likelihood fit.

    For a test between nested fits, `monomials` narrows the design to some of its terms, and
    `theta` holds a negative binomial's θ at the larger fit's.
    """
    fitted = _fit(training, name, monomials, theta)
    for finding in fitted.findings():
        warn(finding.message, finding.remedies)
    return fitted


def _fit(
    training: Training, name: FamilyName, monomials: Sequence[Monomial] | None, theta: float | None
) -> GeneralizedFit:
    held = training.held(_HELD_BYTES)
    rows: Rows = training if held is None else Held(held)
    totals = require_suited(training, rows, name)
    design, sample = training.design, sample_of(training, rows)
    system, kept, relations = _independent(LinearSystem.of(training, monomials), rows, sample)
    system = replace(system, basis=replace(system.basis, target_shift=0.0))
    count = training.extent.rows
    newton = Newton(
        rows=rows,
        family=family_named(name, theta, shares=TRIALS in training.roles),
        basis=system.basis,
        moving=kept,
        noise=system.noise(),
        unit=totals.weight / count,
        sizes=system.largest_sizes(),
        settled=_SETTLED_IF_SMALL if sample is None else _SETTLED_IF_LARGE,
    )
    seeks_theta = name == "negative binomial" and theta is None
    shape, curves = Theta(theta), None
    if any(v in design.bends for monomial in system.basis.monomials for v, _ in monomial):
        curves, found = _fit_curves(newton, training, seeks_theta)
        shape = found or shape
    elif sample is not None:
        newton.weights = rough_weights(newton, sample, training)
    sums, last = newton.converge()
    if seeks_theta and curves is None:
        shape = fit_theta(newton, float(training.extent.high[-1]))
    if seeks_theta and shape.value is None:
        note("the counts vary no more than Poisson's, so this is the Poisson fit")
    deviance = sums.deviance - last.gain
    if name in ("negative binomial", "gamma") or curves is not None:
        sums, last = newton.at_rest()
        deviance = sums.deviance
    assert newton.weights is not None
    size = len(kept) if curves is None else curves.n_parameters
    family, df, deviance = newton.family, count - size, max(0.0, float(deviance))
    is_count = name not in ("poisson", "negative binomial") or not totals.fractions
    unbounded = _unbounded(newton.separations, system)
    likelihood = Likelihood(
        family=name,
        deviance=deviance,
        null_deviance=goodness.null_deviance(rows, family, totals, bool(design.constant_columns)),
        log_likelihood=goodness.log_likelihood(rows, family, totals, deviance)
        if is_count
        else None,
        exposure=training.roles[EXPOSURE].name if EXPOSURE in training.roles else None,
        theta=shape.value,
        theta_std_error=shape.std_error,
        excess_variance=_excess_variance(newton, name, training, sums, df),
        separated=_separated(newton.separations, unbounded, design) if unbounded else None,
    )
    covariance = Covariance(last.root)
    if family.free_dispersion:
        scale, df = (math.sqrt(sums.pearson / df), df) if df >= 1 else (math.nan, 0)
        covariance = Covariance(last.root, scale, df)
    coefficients = system.coefficients(DoubleDouble.of(newton.weights), kept.tolist())
    coefficients |= dict.fromkeys(unbounded, math.nan)
    return GeneralizedFit(
        basis=system.basis,
        weights=newton.weights,
        coefficients=coefficients,
        n_parameters=size,
        kept=newton.moving,
        covariance=covariance,
        link=link_named(family.link),
        relations=relations,
        squares=Squares(sums.squares, totals.total_squares),
        curve_df={} if curves is None else curves.curve_df,
        likelihood=likelihood,
    )


def _independent(
    system: LinearSystem, rows: Rows, sample: Held | None
) -> tuple[LinearSystem, Indices, Relations | None]:
    """Columns that are independent in a sample are so in all the rows, which saves a pass."""
    summary_of = partial(summarise, system.basis, stable=False)
    if system.training.design.has_smooths:
        system, relations = with_independent_lines(system, (sample or rows).reduce(summary_of))
        return system, np.arange(system.basis.size), relations
    if sample is not None or system.small:
        with np.errstate(over="ignore", invalid="ignore"):
            solution = solve((sample or rows).reduce(summary_of), system.basis, system.noise())
        if solution is not None and len(solution.kept) == system.basis.size:
            return system, solution.kept, None
    solved = system.independent()
    return solved.system, solved.solution.kept, solved.relations


def _fit_curves(
    newton: Newton, training: Training, seeks_theta: bool
) -> tuple[Smoothed, Theta | None]:
    stiffness = Stiffness(Smoother(training.design, newton.basis), training.extent.rows)
    shape = None
    for _ in range(_MOST_SMOOTHINGS):
        stiffness.update(newton)
        newton.converge(roughly=True)
        if seeks_theta:
            shape = fit_theta(newton, float(training.extent.high[-1]))
        if stiffness.settled:
            break
    assert stiffness.chosen is not None
    assert newton.weights is not None
    yes_or_no = isinstance(newton.family, Binomial) and not newton.separations
    if yes_or_no and sorts_every_row(newton.rows, newton.basis, newton.weights):
        # Only the penalty keeps such a curve finite, so its size says nothing of the rows.
        free = np.eye(newton.basis.size)
        newton.separations.append(
            Separation(newton.weights, free, newton.moving, stiffness.rows, [])
        )
    return stiffness.chosen, shape


def _excess_variance(
    newton: Newton, name: FamilyName, training: Training, sums: Sums, df: float
) -> float | None:
    grouped = name == "binomial" and TRIALS in training.roles
    if df < 1 or not (grouped or name == "poisson"):
        return None
    if (ratio := sums.pearson / newton.unit / df) < _EXCESS_RATIO:
        return None
    if grouped:
        from scipy.special import chdtrc

        return ratio if chdtrc(df, ratio * df) < _EXCESS_P else None
    # Pearson's statistic is far from its usual distribution where the means are small.
    assert newton.weights is not None
    return ratio if Excess.of(newton.rows, newton.basis, newton.weights).z > _EXCESS_Z else None


def _unbounded(separations: Sequence[Separation], system: LinearSystem) -> list[str]:
    """The columns, as typed, whose coefficients a separating direction changes."""
    if not separations:
        return []
    free, conversion = np.vstack([each.free for each in separations]), system.basis.conversion()
    loose = (abs(free @ conversion.T) > _ROUNDING * (abs(free) @ abs(conversion.T))).any(0)
    terms = {system.basis.monomials[column] for column in np.flatnonzero(loose)}
    design = system.training.design
    return [
        name for name, term in zip(design.names, design.monomials, strict=True) if term in terms
    ]


def _separated(found: Sequence[Separation], unbounded: list[str], design: Design) -> Separated:
    curve_of = {
        design.names[p]: name for name, places in design.curve_columns.items() for p in places
    }
    alone = all(each.culprits for each in found)
    return Separated(
        direction=np.sum([each.direction for each in found], axis=0).tolist(),
        rows=sum(each.rows for each in found),
        culprits=list(dict.fromkeys(name for each in found for name in each.culprits if alone)),
        unbounded=list(dict.fromkeys(curve_of.get(name, name) for name in unbounded)),
    )
