"""What a model says, and how well its rows support it."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, NamedTuple, TypeVar

from fitgraph.sdk import Advanced, ByName, ForGroups, Items, Model, Record, Table, node, note
from fitgraph_nodes.model.predict import Level

Result = TypeVar("Result")


class Summary(NamedTuple):
    terms: Table
    statistics: Record
    equation: str
    conditions: Annotated[Record, ByName()]


def _stacked(model: Items[Model], level: float) -> tuple[object, ...]:
    from fitgraph.sdk import inference

    def each(function: Callable[[Model], Result]) -> Items[Result]:
        return Items(map(function, model), model.labels, model.groups)

    conditions = each(partial(inference.conditions, level=level))
    for name in conditions[0]:
        texts = {group.get(name) for group in conditions}
        if len(texts) > 1:
            shared = f"{level * 100:g}%, with degrees of freedom " if name == "limits" else ""
            note(f'{name}: {shared}by group, in "conditions"')
        elif texts != {"none"}:
            note(f"{name}: {texts.pop()}")
    terms = inference.stacked_term_tables(model, level)
    return terms, each(inference.statistics), each(Model.equation), conditions


@node(
    "model.summary",
    title="Model Summary",
    subtitle="Coefficients and p-values",
    keywords=(
        "significance",
        "statistics",
        "p-value",
        "standard error",
        "r2",
        "aic",
        "vif",
        "equation",
    ),
)
def summarize_model(
    model: Annotated[Model, ForGroups(_stacked)], level: Annotated[Level, Advanced()] = 0.95
) -> Summary:
    """Report a model's coefficients, their uncertainty, and how well it fits its own rows.

    Standard errors and tests are missing for a method that has none, such as Ridge.

    Parameters
    ----------
    model
        A fitted or loaded model. The models of groups give one table of terms.
    level
        The confidence of the limits `low` and `high`.

    Returns
    -------
    terms
        Each term's coefficient, std_error, t, p, low, high and vif, and any odds or rate ratio.
    statistics
        The rows used, R², adjusted R², residual SD, F and its p, AIC, BIC and degrees of freedom.
        A logistic or generalized model adds its deviance and likelihood.
    equation
        The model in the data's units.
    conditions
        The confidence level, the kind of errors, the baseline levels and the weights.
    """
    from fitgraph.sdk import inference

    if inference.covariance_of(model) is None:
        note(f"{model.method.name} has no standard errors")
    conditions = inference.conditions(model, level)
    for name, text in conditions.items():
        if text != "none":
            note(f"{name}: {text}")
    terms = inference.term_table(model, level)
    return Summary(terms, inference.statistics(model), model.equation(), conditions)


@node(
    "model.diagnostics",
    title="Residuals and Influence",
    keywords=("diagnostics", "leverage", "cook", "outlier", "fitted"),
)
def diagnose_rows(model: Model) -> Table:
    """Add each training row's fitted value, residual, leverage and Cook's distance to its table.

    `standardized` is the residual over its own standard error. Leverage and Cook's distance need
    a model that has standard errors.

    Parameters
    ----------
    model
        A model fitted in this graph.
    """
    from fitgraph.sdk.inference import diagnostics

    return model.require_training("This").features.table.extended(diagnostics(model))
