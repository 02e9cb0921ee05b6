"""Plots that judge a model: predicted against actual, residuals, and coefficients."""

from typing import Literal

import numpy as np

from fitgraph.charts.chart import (
    MOST_MARKS,
    PALETTE_SIZE,
    Axis,
    Curve,
    Estimates,
    Guide,
    Layer,
    Marks,
    Panel,
    Points,
    colours,
    side_by_side,
)
from fitgraph.charts.data import complete, listed, load, one_column, rows_behind, span, widened
from fitgraph.charts.plot import plot_of
from fitgraph.charts.reduce import cloud, jittered, trend
from fitgraph.modelling.inference import diagnostics
from fitgraph.modelling.term_tables import term_table
from fitgraph.modelling.terms import INTERCEPT
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.context import step
from fitgraph.sdk import (
    IDENTITY,
    InputError,
    Items,
    LinearFit,
    Link,
    Model,
    Parametric,
    Plot,
    Table,
    Vector,
    counted,
    in_same_units,
    node,
)
from fitgraph.tables.columns import to_floats
from fitgraph_nodes.plot._ports import Title
from fitgraph_nodes.plot._scene import named_models, rows_and_target
from fitgraph_nodes.plot.fitted import Level

_QUANTILES = 1_000
_MOST_TERMS = 30
_MOST_TERM_PANELS = 6
_MOST_SIDE_BY_SIDE = 20
_NO_ROWS = 'A loaded model does not keep its training rows. Wire a table to "rows".'


@node(
    "plot.predicted_actual",
    title="Predicted vs Actual",
    keywords=("parity", "calibration", "observed", "plot"),
)
def predicted_actual_plot(
    predicted: Items[Vector | Model], actual: Vector | None = None, title: Title = ""
) -> Plot:
    """Draw predictions against the true values. Perfect ones lie on the diagonal.

    Parameters
    ----------
    predicted
        Predictions, or a list of them. A model stands for its predictions of its training rows.
    actual
        The true values. A model needs none.
    title
        The heading.
    """
    items, remarks = listed(predicted), list[str]()
    series, labels, marks, name, gaps = [], [], [], "", 0
    for number, (label, item) in enumerate(zip(items.labels, items, strict=True), 1):
        truth, table = actual, None
        if isinstance(item, Model):
            if item.training is None:
                raise InputError("A loaded model has no training rows. Wire in its predictions.")
            label, truth = label or item.label, item.training.target if actual is None else actual
            remarks.append("Training rows, on which errors look smaller than on new ones")
            table = item.training.features.table
            with step():
                item = item.predict(table)
        if truth is None:
            raise InputError('Wire the true values to "actual".', "actual")
        assert isinstance(item, Vector)
        item, truth = in_same_units(item, truth)
        x, y = (one.numbers() for one in load([truth, item], remarks))
        marks.append(Marks(rows_behind(table, truth), x, y, [truth.name]))
        gaps += len(x)
        x, y = complete([x, y], [] if items.groups else remarks)
        gaps -= len(x)
        series.append((x, y))
        labels.append((label or f"model {number}") if len(items) > 1 else "")
        name = truth.name
    if items.groups and gaps:
        remarks.append(f"{counted(gaps, 'row')} with a missing value left out")
    if items.groups and len(items) > _MOST_SIDE_BY_SIDE:
        # So many colours cannot be told apart, and their legend would crowd the plot out.
        x, y = map(np.concatenate, zip(*series, strict=True))
        series, labels = [(x, y)], [""]
        remarks.append(f"All {len(items)} groups, each by its own model")
    limits = widened(span(*(values for pair in series for values in pair)), 0.05)
    layers = [*cloud(series, colours(len(series)), labels), Guide("y=x")]
    axes = (Axis(f"{side} {name}", limits=limits) for side in ("actual", "predicted"))
    panel = Panel(next(axes), next(axes), layers, marks=marks)
    return plot_of(title or "Predicted against actual", [panel], remarks)


@node("plot.residuals", title="Residual Plot", keywords=("q-q", "qq", "normal", "diagnostics"))
def residual_plot(
    model: Model,
    rows: Table | None = None,
    against: str = "",
    show: Literal["both", "residuals", "q-q"] = "both",
    title: Title = "",
) -> Plot:
    """Draw a model's errors, to see what it missed, beside a normal Q-Q plot.

    A bend in the mean suggests a missing term, and a funnel suggests weights or a logarithm.

    Parameters
    ----------
    model
        The model.
    rows
        The rows to judge it on. By default, the training rows.
    against
        A column or formula for the x axis. By default, the fitted values.
    show
        Which of the two pictures to draw.
    title
        The heading.
    """
    remarks: list[str] = []
    if (found := rows_and_target(model, rows)) is None:
        raise InputError(_NO_ROWS, "rows")
    table, target = found
    chosen = one_column(table, against)
    extra = [] if chosen is None else [chosen]
    height = "residual (actual − predicted)"
    if rows is None:
        checks = diagnostics(model)
        parts = [Vector(checks.select([name])) for name in ("fitted", "residual", "standardized")]
        loaded = load([*parts, *extra], remarks)
        residuals, scores = loaded[1].values, loaded[2].values
        # These rows are not meant to have errors of one size, so only their scores can be even.
        if uneven := _uneven(model):
            residuals, height = scores, "standardized residual"
            remarks.append(f"Residuals allow for {uneven}")
    else:
        loaded = load([model.predict(table), target, *extra], remarks)
        residuals = loaded[1].numbers() - loaded[0].values
        scores = residuals / (np.sqrt(np.mean(complete([residuals], [])[0] ** 2)) or 1)
    across = loaded[-1] if extra else loaded[0]
    places = jittered(across.values) if across.levels else across.values
    x, y = complete([places, residuals], remarks)
    layers = [*cloud([(x, y)]), Guide("y=0")]
    if len(x) >= 30 and not across.levels:
        layers.append(Curve(*trend(x, y), 1, "local mean"))
    axis = across.axis if extra else Axis(f"predicted {model.target.name}")
    marks = Marks(table, places, residuals, [model.target.name, *model.columns])
    panels = []
    if show != "q-q":
        panels.append(Panel(axis, Axis(height), layers, marks=[marks]))
    # The errors of a yes or a no can never be normal.
    may_be_normal = _link(model).name != "logit" or "trials" in model.roles
    if show == "q-q" or (show == "both" and may_be_normal and np.isfinite(scores).any()):
        panels.append(_normal_quantiles(scores, marks))
    return plot_of(title or f"Residuals of {model.target.name}", panels, remarks)


@node(
    "plot.coefficients",
    title="Coefficient Plot",
    keywords=("forest", "effects", "importance"),
    version=2,
)
def coefficient_plot(
    model: Items[Model],
    units: Literal["per SD", "data"] = "per SD",
    level: Level = 0.95,
    title: Title = "",
) -> Plot:
    """Draw each coefficient but the intercept, with its confidence interval if it has one.

    Parameters
    ----------
    model
        A linear model, or a list of them.
    units
        `per SD` multiplies each coefficient by its term's standard deviation, so that sizes can
        be compared: one for all the models. `data` shows them as Model Summary does.
    level
        The confidence level of the intervals.
    title
        The heading.
    """
    models, remarks = named_models(model), list[str]()
    per_sd = units == "per SD"
    if per_sd and not all(
        m.training and m.design.recipe.intercept and isinstance(m.fitted, LinearFit)
        for m in models.values()
    ):
        per_sd = False
        remarks.append("In the data's units, since scaling needs training rows and an intercept")
    effects = {label: _effects(fitted, level) for label, fitted in models.items()}
    if per_sd:
        spreads = _spreads(models, effects, remarks)
        effects = {
            label: {name: numbers * spreads[name] for name, numbers in terms.items()}
            for label, terms in effects.items()
        }
    sizes: dict[str, float] = {}
    for name, found in (pair for terms in effects.values() for pair in terms.items()):
        sizes[name] = max(sizes.get(name, 0), abs(found[0]))
    if not sizes:
        raise InputError(
            "The model has no coefficient but the intercept. Give it a term that varies."
        )
    names = list(sizes)
    most = _MOST_TERMS if len(models) <= _MOST_SIDE_BY_SIDE else _MOST_TERM_PANELS
    if len(names) > most:
        names = sorted(names, key=sizes.__getitem__, reverse=True)[:most]
        remarks.append(f"The largest {most} of {len(sizes):,} terms")
    # By model, by term, then the coefficient and its two limits.
    numbers = np.array([[terms.get(n, [np.nan] * 3) for n in names] for terms in effects.values()])
    if np.isfinite(numbers[..., 1]).any():
        remarks.append(f"Strokes are {level * 100:g}% confidence intervals")
    if per_sd and any(fitted.design.indicators for fitted in models.values()):
        remarks.append("A category's level is shown per unit, not per SD")
    target = ", ".join(dict.fromkeys(map(_linear_name, models.values())))
    axis = Axis(f"change in {target} per {'SD' if per_sd else 'unit'} of the term")
    if len(models) > PALETTE_SIZE and len(names) <= _MOST_TERM_PANELS:
        panels = _term_panels(numbers, list(models), names, axis)
        return plot_of(title or "Coefficients", panels, remarks)
    layers: list[Layer] = [Guide("x=0")]
    for number, (label, ink) in enumerate(zip(effects, colours(len(effects)), strict=True)):
        values, low, high = numbers[number].T
        places = side_by_side(np.arange(len(names), dtype=np.float64), number, len(effects))
        layers.append(Estimates(places, values, low, high, ink, label, lying=True))
    return plot_of(title or "Coefficients", [Panel(axis, Axis(categories=names), layers)], remarks)


def _term_panels(numbers: Floats, labels: list[str], names: list[str], axis: Axis) -> list[Panel]:
    """More models than colours: a panel for each term, with a named row for each model."""
    places, panels = np.arange(len(labels), dtype=np.float64), []
    for name, (values, low, high) in zip(names, numbers.transpose(1, 2, 0), strict=True):
        layers: list[Layer] = [Guide("x=0"), Estimates(places, values, low, high, lying=True)]
        own = axis._replace(limits=widened(span(values, low, high, np.zeros(1)), 0.06))
        panels.append(Panel(own, Axis(categories=labels), layers, title=name))
    return panels


def _effects(model: Model, level: float) -> dict[str, Floats]:
    """Each term's coefficient and its two limits."""
    if model.coefficients is None:
        raise InputError(f"{model.method.name} has no coefficients. Use Effects Plot.")
    data = term_table(model, level).to_arrow()
    numbers = np.array([to_floats(data.column(name)) for name in ("coefficient", "low", "high")]).T
    terms = zip(data.column("term").to_pylist(), numbers, strict=True)
    return {name: row for name, row in terms if name != INTERCEPT and not np.isnan(row[0])}


def _spreads(
    models: dict[str, Model], effects: dict[str, dict[str, Floats]], remarks: list[str]
) -> dict[str, float]:
    """One SD for each term. With its own for each model, unequal slopes could look equal."""
    found: dict[str, list[tuple[float, int]]] = {}
    for label, model in models.items():
        assert model.training is not None
        design, scaling = model.design, model.training.features.scaled("standardize").scaling
        assert scaling is not None
        for name, term, spread in zip(design.names, design.monomials, scaling.spreads, strict=True):
            if name in effects[label]:
                is_level = all(variable in design.indicators for variable, _ in term)
                found.setdefault(name, []).append((1.0 if is_level else spread, model.n_rows - 1))
    pooled = {}
    for name, pairs in found.items():
        spreads, weights = np.transpose(pairs)
        largest = spreads.max()
        pooled[name] = largest * np.sqrt(np.average((spreads / largest) ** 2, weights=weights))
        if not np.allclose(spreads, largest, rtol=1e-6, atol=0):
            remarks.append("Each term's SD is pooled over the models")
    return pooled


def _uneven(model: Model) -> str:
    """Why the model expects some rows to err more than others, if it does."""
    if model.weights is not None:
        return f'the weights "{model.weights.name}"'
    if model.target.scale is not None:
        return f"the fit of {model.target.fitted_name}"
    linked = _link(model).inverse is not None
    return "a spread that depends on the prediction" if linked else ""


def _link(model: Model) -> Link:
    return model.fitted.link if isinstance(model.fitted, Parametric) else IDENTITY


def _linear_name(model: Model) -> str:
    """What the coefficients add to."""
    link, name = _link(model), model.target.fitted_name
    return name if link.inverse is None else f"{link.name}({name})"


def _normal_quantiles(scores: Floats, marks: Marks) -> Panel:
    from statistics import NormalDist

    ordered = np.sort(complete([scores], [])[0])
    count = len(ordered)
    ranks = np.arange(min(count, _QUANTILES))
    if count > _QUANTILES:
        # The tails are what matter, so ranks crowd towards both ends.
        lower = np.geomspace(1, count / 2, _QUANTILES // 2).astype(np.intp) - 1
        ranks = np.unique(np.r_[lower, count - 1 - lower])
    expected = np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in ranks])
    layers: list[Layer] = [Points(expected, ordered[ranks]), Guide("y=x")]
    panel = Panel(Axis("normal quantile"), Axis("standardized residual"), layers)
    if len(scores) > MOST_MARKS:
        return panel
    known = np.flatnonzero(np.isfinite(scores))
    places = np.full(len(scores), np.nan)
    places[known[np.argsort(scores[known])]] = np.interp(np.arange(count), ranks, expected)
    return panel._replace(marks=[marks._replace(x=places, y=scores)])
