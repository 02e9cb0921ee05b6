"""A model's statistics: standard errors, limits, residuals and influence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fitgraph.modelling.design import Design
from fitgraph.modelling.features import Features
from fitgraph.modelling.linear_fit import LinearFit
from fitgraph.modelling.model import Model
from fitgraph.modelling.results import Covariance, Fitted, Parametric
from fitgraph.modelling.roles import WEIGHTS
from fitgraph.modelling.training import CaseReader
from fitgraph.numerics.arrays import Floats, nonzero, norms
from fitgraph.runtime.context import warn
from fitgraph.runtime.errors import InputError, counted
from fitgraph.tables.columns import to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.record import Record
from fitgraph.tables.table import Table
from fitgraph.tables.text import format_number
from fitgraph.tables.vector import Vector

DIAGNOSTIC_COLUMNS = ("fitted", "residual", "standardized", "leverage", "cooks_distance")

# A row this close to leverage 1 is fitted exactly whatever its value, so it has no residual scale.
FULL_LEVERAGE = 1 - 1e-9


def covariance_of(model: Model) -> Covariance | None:
    return model.fitted.covariance if isinstance(model.fitted, Parametric) else None


def require_errors(model: Model, purpose: str) -> tuple[Parametric, Covariance]:
    fitted, covariance = model.fitted, covariance_of(model)
    if not isinstance(fitted, Parametric) or covariance is None:
        raise InputError(
            f"{purpose} needs a model with standard errors, and {model.method.name} has none. "
            "Type the terms, and fit them by least squares or as a generalized linear model.",
            "model",
        )
    if residual_df(model) <= 0:
        raise InputError("The model has as many terms as rows, so it has no errors. Add rows.")
    return fitted, covariance


def require_terms(model: Model, purpose: str) -> tuple[LinearFit, Covariance]:
    fitted, covariance = require_errors(model, purpose)
    if not isinstance(fitted, LinearFit):
        raise InputError(
            f"{purpose} needs a model of terms. For a curve's parameters, see Model Summary.",
            "model",
        )
    return fitted, covariance


def wald_size(fitted: Parametric, design: Design, places: Sequence[int]) -> tuple[float, int]:
    """b'V⁻¹b for those of some coefficients that were fitted, and how many they are.

    It is NaN where the covariance cannot tell them apart, as with more terms than clusters.
    """
    assert fitted.covariance is not None
    values = np.array(list(fitted.coefficients.values()))[list(places)]
    doubts = fitted.to_coefficients(design)[list(places)] @ fitted.covariance.factor
    known = np.isfinite(values) & np.isfinite(doubts).all(1)
    if not known.any():
        return 0.0, 0
    sizes = nonzero(norms(doubts[known], 1))
    least = 1e-14 if fitted.covariance.robust is None else 1e-7
    solution, _, rank, _ = np.linalg.lstsq(
        doubts[known] / sizes[:, None], values[known] / sizes, least
    )
    return float(solution @ solution) if rank == len(sizes) else math.nan, len(sizes)


def residual_df(model: Model) -> float:
    return model.n_rows - model.fitted.n_parameters


def residual_sd(model: Model) -> float:
    """On the scale that was fitted. It is unknown without coefficients to count."""
    known = residual_df(model) > 0 and model.coefficients is not None
    return math.sqrt(model.squares.residual / residual_df(model)) if known else math.nan


def statistics(model: Model) -> Record:
    given = model.training.features.table.n_rows if model.training else model.n_rows
    return Record(
        {
            "rows": model.n_rows,
            "r_squared": model.r_squared,
            "adjusted_r_squared": math.nan,
            "residual_sd": residual_sd(model),
            **dict.fromkeys(("f", "f_p", "aic", "bic"), math.nan),
            "rows_left_out": given - model.n_rows,
            "model_df": model.fitted.n_parameters - bool(model.design.constant_columns),
            "residual_df": residual_df(model),
            **_with_robust_test(
                model, model.fitted.statistics(model.design, model.extent, model.squares)
            ),
        }
    )


def _with_robust_test(model: Model, found: Mapping[str, object]) -> Mapping[str, object]:
    fitted, covariance = model.fitted, covariance_of(model)
    if "f" not in found or covariance is None or covariance.robust is None:
        return found
    from scipy.special import fdtrc

    assert isinstance(fitted, Parametric)
    design = model.design
    size, count = wald_size(fitted, design, range(int(design.recipe.intercept), len(design.names)))
    if design.constant_columns and not design.recipe.intercept:
        size = math.nan
    return {**found, "f": size / count, "f_p": float(fdtrc(count, covariance.df, size / count))}


def conditions(model: Model, level: float = 0.95) -> Record:
    """What a reader of the coefficients needs to know about them, in words."""
    design, covariance, found = model.design, covariance_of(model), {}
    if covariance is not None:
        df = f"{format_number(covariance.df, 4)} degrees of freedom"
        found["limits"] = f"{level * 100:g}%, {df if math.isfinite(covariance.df) else 'normal'}"
        if covariance.kind:
            found["errors"] = covariance.kind
    if design.baselines and isinstance(model.fitted, LinearFit):
        found["baselines"] = ", ".join(design.baselines)
    found["weights"] = model.weights.name if model.weights else "none"
    return Record(found)


def intervals(
    model: Model, rows: Table | Features | Vector, level: float = 0.95, *, judged: bool = True
) -> Table:
    """The columns of `Limits` for each row, in the target's units."""
    if not model.fitted.has_limits:
        if covariance_of(model) is not None:
            raise InputError("The model has as many terms as rows, so it has no limits. Add rows.")
        raise InputError(
            f"{model.method.name} gives no limits. Fit by least squares, or judge this model's "
            "errors with Cross-Validate."
        )
    table = model.table_for(rows)
    if model.weights is None or not model.fitted.limits_need_weights():
        return model.predictor(table).limits(level, judged=judged)
    try:
        weights = model.role_for(WEIGHTS, table)
    except InputError as error:
        found = model.predictor(table).limits(level, judged=judged)
        warn(f"There are no prediction limits, since they need each row's weight. {error}")
        unknown = ("prediction_low", "prediction_high")
        blank = found.select(["predicted"])
        parts = None if blank.streamed else list(blank.map(_no_limits))
        return found.beside(blank.computed_together(unknown, _no_limits, parts))
    if lacking := sum(weights.numbers_as(WEIGHTS).map(_unweighted)):
        warn(
            f"There are no prediction limits for {counted(lacking, 'row')} whose weight "
            f'"{model.weights.name}" is missing or 0. Give each row its weight.'
        )
    return model.predictor(table, {WEIGHTS: weights}).limits(level, judged=judged)


def _no_limits(partition: Partition) -> Floats:
    return np.full((2, partition.n_rows), np.nan)


def _unweighted(partition: Partition) -> int:
    return int(np.count_nonzero(~(to_floats(partition.read().column(0)) > 0)))


def diagnostics(model: Model) -> Table:
    """The DIAGNOSTIC_COLUMNS for each training row. The last two need a covariance.

    The first two are in the target's units. The rest judge the fit, so they are on its scale.
    """
    training = model.require_training("This")
    covariance = covariance_of(model)
    sd = covariance.scale if covariance else math.sqrt(model.squares.residual / model.n_rows)
    job = _Diagnosis(training.reader, model.fitted, sd)
    table = training.table
    found = None if table.streamed else list(table.map(job.columns))
    return table.computed_together(DIAGNOSTIC_COLUMNS, job.columns, found)


@dataclass(frozen=True, eq=False)
class _Diagnosis:
    reader: CaseReader
    fitted: Fitted
    sd: float

    @np.errstate(all="ignore")
    def columns(self, partition: Partition) -> Floats:
        cases, used, _, _ = self.reader.read(partition)
        fitted, scale = self.fitted, self.reader.scale
        mean = fitted.predict(cases)
        residuals = cases.target - mean
        variance = 1.0 if cases.weights is None else 1 / cases.weights
        leverage, free = np.full(cases.n_rows, np.nan), np.ones(cases.n_rows)
        if isinstance(fitted, Parametric):
            variance = fitted.variance(cases, mean)
            if fitted.covariance is not None:
                leverage = fitted.spread(cases, fitted.covariance.root)
                leverage *= fitted.working_weights(cases, mean)
                free = np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan)
        if (standardized := fitted.standardized(cases)) is None:
            standardized = residuals / np.sqrt(variance * free) / self.sd
        cooks = standardized**2 * leverage / (free * fitted.n_parameters)
        if scale is not None:
            mean = scale.back(mean)
            residuals = scale.back(cases.target) - mean
        columns = np.full((len(DIAGNOSTIC_COLUMNS), partition.n_rows), np.nan)
        found = mean, residuals, standardized, leverage, cooks
        columns[:, slice(None) if used is None else used] = found
        return columns
