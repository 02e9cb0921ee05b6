"""A category's means, adjusted for the other terms, and Tukey's comparison of each pair."""

from itertools import combinations

import numpy as np

from fitgraph.modelling.inference import require_terms
from fitgraph.modelling.made_up_rows import cells_of, known_inputs
from fitgraph.modelling.model import Model
from fitgraph.numerics.arrays import Floats, norms
from fitgraph.numerics.basis import Variable
from fitgraph.runtime import limits
from fitgraph.runtime.context import note, warn
from fitgraph.runtime.errors import InputError, listing
from fitgraph.tables.columns import from_strings
from fitgraph.tables.names import Names
from fitgraph.tables.table import Table

_MOST_LEVELS = 500
_SMALLEST_CHANCE = 1e-10
_FLAGS = ("false", "true")


def compare_levels(model: Model, column: str, level: float) -> tuple[Table, Table]:
    """The means, in the target's units, and their differences on the scale that was fitted."""
    fitted, covariance = require_terms(model, "Compare Levels")
    place = _factor_named(model, column)
    names = model.design.factors[place].levels or _FLAGS
    limits.require_within(len(names), _MOST_LEVELS, "levels to compare", "Merge rare levels.")
    variables = _averaged(model, place, len(names))
    ((_, columns),) = fitted.basis.blocks(variables, len(names))
    centres = fitted.weights @ columns + fitted.basis.target_shift
    unsettled = np.isnan(list(fitted.coefficients.values())).any()
    if fitted.relations is not None:
        centres[fitted.relations.broken(variables, len(names))] = np.nan
    if unsettled and np.isnan(centres).any():
        lacking = [name for name, centre in zip(names, centres, strict=True) if np.isnan(centre)]
        warn(
            f"There is no mean for {listing(lacking)}, which never met some level of another "
            "category. Add such rows, or leave their interaction out of the terms."
        )
    doubts = np.where(
        np.isnan(centres)[:, None], np.nan, columns[fitted.kept].T @ covariance.factor
    )
    means = _means(model, centres, norms(doubts, 1), covariance.critical(level))
    pairs = np.array(list(combinations(range(len(names)), 2)), np.intp).reshape(-1, 2).T
    errors = np.concatenate([norms(doubts[i] - doubts[i + 1 :], 1) for i in range(len(names))])
    found = _tukey(centres[pairs[0]] - centres[pairs[1]], errors, len(names), covariance.df, level)
    sides = {
        n: from_strings([names[i] for i in p])
        for n, p in zip(("first", "second"), pairs, strict=True)
    }
    return (
        Table.from_columns({"level": from_strings(names), **means}),
        Table.from_columns({**sides, **found, **_ratios(model, found)}),
    )


def _factor_named(model: Model, column: str) -> int:
    factors = model.design.factors
    places = {f.name: place for place, f in enumerate(factors) if f.kind in ("category", "boolean")}
    if not column.strip() and places:
        return next(iter(places.values()))
    try:
        return places[Names(places).find(column)]
    except InputError:
        hint = f"Choose from {listing(places)}." if places else "It has none."
        raise InputError(
            f'"{column}" is no category of the model. {hint} For numbers, write category(x).',
            "column",
        ) from None


def _averaged(model: Model, place: int, count: int) -> list[Variable]:
    """A row for each level, with measures at their means and other levels in equal shares."""
    design, cells = model.design, {}
    for name, known in known_inputs(model).items():
        usual = known.mean if known.mean is not None else known.typical
        cells[name] = cells_of(known, np.full(count, 0.0 if known.levels else usual))
    table = design.replay.apply(Table.from_columns(cells), design.columns)
    (partition,) = table.partitions()
    values, _ = design.reader(table).read(partition, partition.read())
    for other, factor in enumerate(design.factors):
        if other == place:
            values[other] = np.arange(count, dtype=np.float64)
        elif factor.kind == "boolean":
            values[other] = np.full(count, 0.5)
    variables = design.variables(values)
    for variable in design.indicators:
        if (owner := design.owners[variable]) != place:
            variables[variable] = np.full(count, 1 / design.factors[owner].width)
    return variables


def _means(model: Model, centres: Floats, errors: Floats, critical: float) -> dict[str, Floats]:
    link, scale = require_terms(model, "")[0].link, model.target.scale

    def in_units(values: Floats) -> Floats:
        return scale.back(link.mean(values)) if scale else link.mean(values)

    ends = in_units(centres - critical * errors), in_units(centres + critical * errors)
    if scale is not None:
        errors = abs(in_units(centres + 1e-4 * errors) - in_units(centres - 1e-4 * errors)) / 2e-4
    else:
        errors = errors * link.slope(link.mean(centres))
    low, high = np.minimum(*ends), np.maximum(*ends)
    return {"mean": in_units(centres), "std_error": errors, "low": low, "high": high}


def _ratios(model: Model, found: dict[str, Floats]) -> dict[str, Floats]:
    """A difference of logarithms is a ratio, which is what people report."""
    link, name = require_terms(model, "")[0].link, model.target.fitted_name
    if link.inverse is None and model.target.scale is None:
        return {}
    note(f"differences are in {name if link.inverse is None else f'{link.name}({name})'}")
    logged = name in (f"log({model.target.name})", f"ln({model.target.name})")
    if link.inverse is None and not logged:
        return {}
    ratio = "odds_ratio" if link.name == "logit" else "ratio"
    parts = {ratio: "difference", f"{ratio}_low": "low", f"{ratio}_high": "high"}
    with np.errstate(over="ignore"):
        return {new: np.exp(found[old]) for new, old in parts.items()}


@np.errstate(all="ignore")
def _tukey(
    differences: Floats, errors: Floats, count: int, df: float, level: float
) -> dict[str, Floats]:
    from scipy.special import stdtr

    from fitgraph.numerics.ranges import StudentizedRange

    spread = StudentizedRange(count, df)
    margins, ranges = errors * np.nan, abs(differences) / errors * np.sqrt(2)
    alone = 2 * stdtr(df, -ranges / np.sqrt(2))
    # Far out, the chance for any pair is taken as the sum of those for each.
    p = np.minimum(1, len(differences) * alone)
    if len(differences):
        margins = errors * spread.quantile(level) / np.sqrt(2)
    if count > 2 and (near := np.flatnonzero(p > _SMALLEST_CHANCE)).size:
        p[near] = np.clip(spread.beyond(ranges[near]), alone[near], p[near])
    return {
        "difference": differences,
        "std_error": errors,
        "low": differences - margins,
        "high": differences + margins,
        "p": p,
    }
