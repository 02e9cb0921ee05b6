"""Turn a table's columns into the terms of a model."""

from typing import Annotated, Literal, NamedTuple

from fitgraph.expressions.syntax import Expression, Name
from fitgraph.modelling.design import Recipe, ScalingMethod
from fitgraph.modelling.roles import (
    giving_away,
    in_column_units,
    sources_of,
    target_vector,
    terms_made_from,
)
from fitgraph.modelling.terms import read_formula, read_terms
from fitgraph.runtime import limits
from fitgraph.runtime.errors import blaming, listing, suggest
from fitgraph.sdk import (
    Advanced,
    ColumnOf,
    Features,
    Formula,
    InputError,
    Range,
    Table,
    Vector,
    node,
    note,
    warn,
)
from fitgraph.tables.columns import is_row_counter, meant_kind
from fitgraph.tables.formulas import bind


class Built(NamedTuple):
    features: Features
    target: Vector | None


@node(
    "features.build",
    title="Feature Vector Builder",
    subtitle="Target and terms",
    version=2,
    keywords=("design matrix", "polynomial", "terms", "interaction", "dummy", "one-hot"),
)
def build_features(
    table: Table,
    target: Annotated[str, ColumnOf()] = "",
    terms: Annotated[str, Formula()] = "",
    degree: Annotated[int, Range(1, limits.DEGREE)] = 1,
    intercept: Annotated[bool, Advanced()] = True,
    units: Annotated[Literal["column", "formula"], Advanced()] = "column",
) -> Built:
    """Choose what to predict, and the terms to predict it from.

    A text column, or `category(season)`, gives an indicator for each level but the first.
    `category(season, "winter")` chooses that baseline. A date counts in days. `smooth(age)` is a
    curve whose stiffness the fit chooses.

    Parameters
    ----------
    table
        The rows.
    target
        The column to predict, or a formula such as `log(price)`.
    terms
        Formulas with commas between: `area, rooms, area*rooms, sqrt(area)`. Empty means every
        numeric column but the target.
    degree
        Add all products of the numeric terms, up to this degree.
    intercept
        Whether the model has a constant term.
    units
        For a target such as `log(price)`: whether predictions, limits and scores are prices
        (`column`) or their logarithms (`formula`).

    Returns
    -------
    features
        The terms for each row.
    target
        The values to predict.
    """
    if not table.n_rows:
        raise InputError("The table has no rows. Check the file and any filter.", "table")
    with blaming("target"):
        goal = read_formula(target, table.names) if target.strip() else None
        vector = target_vector(table, goal) if goal else None
    with blaming("terms"):
        typed = bool(terms.strip())
        chosen = read_terms(terms, table.names) if typed else _numeric_columns(table, goal, vector)
        recipe = Recipe(chosen, degree, intercept, by_default=not typed)
        features = Features.build(recipe, table, goal)
        _require_baselines(features)
    if goal is None or vector is None:
        return Built(features, None)
    if not _is_approximated(goal, vector, features) and units == "column":
        vector = scaled if (scaled := in_column_units(table, goal)) is not None else vector
    if made := terms_made_from(vector, table, features.design.columns):
        warn(
            f"{listing(made)} was made from the target, so the fit will look better than it is, "
            "and cannot be cross-validated. Leave it out of the terms."
        )
    return Built(features, vector)


def _is_approximated(goal: Expression, target: Vector, features: Features) -> bool:
    """The fit refuses a target that is a term's column. A formula of one may be meant."""
    table = features.table
    needed = sources_of(target, table) if isinstance(goal, Name) else bind(goal, table).columns
    if not needed or not {*needed} <= {*features.reader.columns}:
        return False
    warn(
        f"The target is made from {listing(sorted(needed))}, which the terms also use. Unless you "
        "are approximating that formula, the fit will look better than it is."
    )
    return True


def _require_baselines(features: Features) -> None:
    for factor in features.design.factors:
        if factor.baseline is not None and factor.baseline not in factor.levels:
            hint = suggest(factor.baseline, factor.levels)
            raise InputError(f'"{factor.name}" has no level "{factor.baseline}". {hint}', "terms")


def _numeric_columns(
    table: Table, target: Expression | None, vector: Vector | None
) -> tuple[Expression, ...]:
    taken = set(bind(target, table).columns) if target else set()
    # Within a group, the column that it was split by is constant.
    taken.update(table.row_ids.split_by)
    others = [field for field in table.schema if field.name not in taken]
    usable = [
        field.name
        for field in others
        if meant_kind(field) in ("number", "boolean") and not is_row_counter(field)
    ]
    taken.update(usable)
    skipped = [field.name for field in others if field.name not in taken]
    if not usable:
        example = f", such as {listing(skipped, 3)}" if skipped else ""
        raise InputError(
            f"There are no terms: no other column is numeric. Type the terms to use{example}."
        )
    # Where nothing else would remain, the target is a formula to approximate.
    if vector is not None and 0 < len(leaks := giving_away(vector, table, usable)) < len(usable):
        note(f"{listing(leaks)} would give the target away, and is not a term")
        usable = [name for name in usable if name not in leaks]
    if skipped:
        warn(f"Empty terms means the numeric columns, which skips {listing(skipped, 20)}.")
    return tuple(map(Name, usable))


@node(
    "features.scale",
    title="Scale Features",
    keywords=("normalise", "normalize", "standardise", "z-score", "mean normalisation"),
)
def scale_features(features: Features, method: ScalingMethod = "standardize") -> Features:
    """Bring the terms to a common scale, which gradient descent needs.

    The statistics come from these rows and travel with the model, so Predict takes raw rows.
    Coefficients stay in the data's own units.

    Parameters
    ----------
    features
        The terms to scale. Each expanded column is scaled by itself.
    method
        standardize is (x - mean) / sample SD, mean is (x - mean) / range, max is x / the largest
        size, and min-max is (x - min) / range.
    """
    return features.scaled(method)
