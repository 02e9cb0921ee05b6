"""Predictions for new rows."""

from typing import Annotated

from fitgraph.sdk import Features, ForGroups, Items, Model, Range, Table, Vector, node

Level = Annotated[float, Range(0.01, 0.999999)]


def _predict_by_group(model: Items[Model], rows: object) -> tuple[Vector] | None:
    from fitgraph.sdk.inference import can_route, routed

    if not (can_route(model, rows) and isinstance(rows, Table)):
        return None
    found = routed(model, rows, lambda own, part: own.predict(part).table)
    return (Vector(found, estimates=model[0].measure, labels=model[0].target.labels),)


def _limits_by_group(model: Items[Model], rows: object, level: float) -> tuple[Table] | None:
    from fitgraph.sdk.inference import can_route, intervals, routed

    if not (can_route(model, rows) and isinstance(rows, Table)):
        return None
    return (rows.extended(routed(model, rows, lambda own, part: intervals(own, part, level))),)


@node("model.predict", title="Predict", output="predicted", keywords=("apply", "forecast"))
def predict(
    model: Annotated[Model, ForGroups(_predict_by_group)], rows: Table | Features | Vector
) -> Vector:
    """Apply a model to raw rows, matching columns by name.

    Every row is kept. The prediction is missing where a value is, where a category has a level
    that the model never saw, and where the training rows do not determine it.

    Parameters
    ----------
    model
        A fitted or loaded model. With a model for each group, each row goes to its own.
    rows
        A table with the model's columns. A one-column model also takes a vector.
    """
    return model.predict(rows)


@node(
    "model.intervals",
    title="Predict with Intervals",
    subtitle="Predictions with limits",
    keywords=("confidence", "prediction interval", "uncertainty", "forecast", "band"),
)
def predict_intervals(
    model: Annotated[Model, ForGroups(_limits_by_group)],
    rows: Table | Features | Vector,
    level: Level = 0.95,
) -> Table:
    """Add predictions to a table, with limits for the mean and for a single new row.

    The confidence limits hold the mean of all such rows. The prediction limits are wider, and
    hold one new row. A weighted model needs that row's weight for them.

    Parameters
    ----------
    model
        A model that has standard errors.
    rows
        A table with the model's columns. A one-column model also takes a vector.
    level
        How often the limits should hold the truth.
    """
    from fitgraph.sdk.inference import intervals

    table = model.table_for(rows)
    return table.extended(intervals(model, table, level))
