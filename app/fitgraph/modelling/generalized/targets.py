"""What each family takes as a target, and what it refuses."""

from functools import partial

import numpy as np
import pyarrow as pa

from fitgraph.expressions.syntax import Binary, Call, Expression, Name, Number, unparse
from fitgraph.modelling.block import Cases
from fitgraph.modelling.generalized.goodness import Totals
from fitgraph.modelling.generalized.passes import Rows
from fitgraph.modelling.generalized.result import FamilyName
from fitgraph.modelling.labels import as_yes_or_no, expression_of, labels_in
from fitgraph.modelling.roles import EXPOSURE, TRIALS, without_estimates
from fitgraph.modelling.training import Training
from fitgraph.runtime.context import warn
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted
from fitgraph.tables.columns import from_numpy, to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.text import format_number
from fitgraph.tables.units import Scale
from fitgraph.tables.vector import Vector

# Enough rows to show that a numeric column has more than two values, without a pass.
_GLANCE_ROWS = 200


def with_codes_as_labels(target: Vector) -> Vector:
    """Two whole numbers other than 0 and 1, such as 1 and 2, are two labels."""
    if target.kind != "number" or target.labels or target.scale:
        return target
    glance = {*target.table.head(_GLANCE_ROWS).column(0).drop_null().to_pylist()}
    if glance == {0, 1} or len(glance) > 2:
        return target
    target = without_estimates(target)
    found = labels_in(target)
    coded = len(found) == 2 and found != ["0", "1"] and all(n.lstrip("-").isdigit() for n in found)
    return as_yes_or_no(target) if coded else target


def share_of_trials(successes: Vector, trials: Vector) -> Vector:
    """The target that a probability estimates. It is missing where there were no trials."""
    if successes.labels or successes.kind == "text":
        raise InputError(
            f'"{successes.name}" holds labels, and trials go with a count of successes. If each '
            "row stands for several cases, wire their number to weights.",
            TRIALS,
        )
    scale = successes.scale
    name = f"{f'({scale.name})' if scale else successes.name} / {trials.name}"
    pair = without_estimates(successes).numbers_as("successes")
    pair = pair.beside(trials.numbers_as(TRIALS), "The target and the trials")
    table = pair.computed(pa.field(name, pa.float64()), partial(_shares, scale))
    above, below = scale.formula if scale else expression_of(successes), expression_of(trials)
    if above is None or below is None:
        return Vector(table)
    share: tuple[Expression, ...] = (Binary(">", below, Number(0.0)), Binary("/", above, below))
    return replace(Vector(table), formula=unparse(Call("if", (*share, Name("missing")))))


@np.errstate(all="ignore")
def _shares(scale: Scale | None, partition: Partition) -> pa.Array:
    successes, trials = map(to_floats, partition.read().columns)
    successes = scale.forward(successes) if scale else successes
    # Successes that were worked out from a percentage may be a rounding away from whole.
    broken = [abs(counts - np.rint(counts)) > 1e-6 for counts in (successes, trials)]
    wrong = (successes < 0) | (successes > trials) | np.isinf(trials) | broken[0] | broken[1]
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f"Row {partition.row_number(row):,} has {format_number(successes[row])} successes in "
            f"{format_number(trials[row])} trials. Both must be whole numbers, and the target "
            "must count the successes, from 0 up to the trials.",
            TRIALS,
        )
    return from_numpy(successes / trials)


def require_suited(training: Training, rows: Rows, family: FamilyName) -> Totals:
    """Refuse a target that the family cannot have, or that leaves nothing to fit."""
    target = training.target
    name = target.scale.name if target.scale else target.name
    low, high = float(training.extent.low[-1]), float(training.extent.high[-1])
    if EXPOSURE in training.roles and (count := rows.reduce(_unexposed)):
        raise InputError(
            f'The exposure "{training.roles[EXPOSURE].name}" is 0 or less in '
            f"{counted(count, 'row')}. Give it as it is, and not its logarithm, or filter those "
            "rows out.",
            EXPOSURE,
        )
    totals = Totals.of(rows, low / 2 + high / 2)
    span = f'"{name}" runs from {format_number(low)} to {format_number(high)}'
    if family == "binomial":
        if low < 0 or high > 1 or (totals.fractions and TRIALS not in training.roles):
            raise InputError(
                f"{span}, and Logistic Regression needs 0 and 1, true and false, or two labels. "
                "For a count of successes, wire the trials. Otherwise make the target a "
                "condition, with > or ==.",
                "target",
            )
    elif family == "gamma" and low <= 0:
        raise InputError(
            f"{span}, and the gamma family needs values above 0. Filter out the other rows, or "
            "choose another method.",
            "target",
        )
    elif low < 0:
        raise InputError(
            f"{span}, and a count cannot be negative. Correct those rows, or fit by least squares.",
            "target",
        )
    if high == 0 or (family == "binomial" and low == 1):
        value = f'"{target.labels[int(high)]}"' if target.labels else format_number(high)
        raise InputError(
            f'"{name}" is {value} in every complete row, so there is nothing to predict. Add rows '
            "with another outcome.",
            "target",
        )
    if not np.isfinite(totals).all():
        raise InputError("The numbers overflow when multiplied. Use larger units.")
    if family in ("poisson", "negative binomial") and totals.fractions:
        warn(
            f'"{name}" is not a whole number in {counted(int(totals.fractions), "row")}, so it is '
            "no count, and the standard errors depend on its units. For a rate, fit the count "
            'and wire the exposure. For an amount, choose the family "gamma".'
        )
    return totals


def _unexposed(cases: Cases) -> int:
    return int(np.count_nonzero(cases.roles[EXPOSURE] <= 0))
