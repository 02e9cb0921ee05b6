"""The columns that a fit takes beside its terms: the target, the weights, and any others."""

from functools import partial

import numpy as np
from msgspec import Struct, field

from fitgraph.expressions.syntax import Expression, Name, free_names, unparse
from fitgraph.modelling.headings import heading_of, once_for
from fitgraph.modelling.labels import as_yes_or_no
from fitgraph.modelling.replay import Replay
from fitgraph.modelling.terms import read_formula
from fitgraph.runtime.context import note
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, listing
from fitgraph.tables.columns import to_floats
from fitgraph.tables.formulas import BoundFormula, bind, compute_column
from fitgraph.tables.names import fold_name
from fitgraph.tables.partitions import Partition
from fitgraph.tables.steps import ancestors, columns_named, observed
from fitgraph.tables.table import Table
from fitgraph.tables.twins import Twins
from fitgraph.tables.units import Measure, Scale
from fitgraph.tables.vector import Labels, Vector

WEIGHTS, TRIALS, EXPOSURE = "weights", "trials", "exposure"


class Role(Struct, frozen=True, eq=False):
    """How to get such a column from any table. Without `formula`, it was made outside one."""

    name: str
    formula: str | None
    replay: Replay = field(default_factory=Replay)
    scale: Scale | None = None
    """The scale on which a target was fitted, if not its own."""
    labels: Labels | None = None
    """What 0 and 1 stand for, in a target that was two labels."""

    @classmethod
    def of(cls, vector: Vector, table: Table) -> "Role":
        """For a vector that belongs to the training table's rows."""
        key = heading_of(vector.table), vector.formula, vector.scale, vector.labels
        return once_for(table, key, partial(cls._of, vector, table))

    @classmethod
    def _of(cls, vector: Vector, table: Table) -> "Role":
        replay = Replay()
        if vector.formula == vector.name and vector.name in table.stored:
            replay = Replay.of(vector.table, [vector.name])
        elif vector.formula is not None:
            try:
                formula = read_formula(vector.formula, table.names)
                replay = Replay.of(table, columns_named(formula, table))
            except InputError:
                replay = Replay.of(vector.table, [vector.name])
        return cls(vector.name, vector.formula, replay, vector.scale, vector.labels)

    @property
    def fitted_name(self) -> str:
        """What the method saw, such as `log(price)`."""
        if self.labels:
            return f"{self.name}={self.labels.success}"
        return self.scale.name if self.scale else self.name

    @property
    def measure(self) -> Measure:
        made = self.replay.outputs.get(self.name)
        if made is None:
            return Measure.of(self.name, self.formula)
        return Measure.made_by(self.name, self.replay.made[made].step.learnt)

    def values(self, table: Table) -> Vector:
        """The column for the rows of a table. Raises InputError if it cannot be had."""
        if self.formula is None:
            raise InputError(
                f'"{self.name}" was computed outside the table, so it is unknown for these rows. '
                "Make it with Add Column."
            )
        table = self.replay.apply(table, list(self.replay.outputs))
        formula = read_formula(self.formula, table.names)
        self.replay.twins.refuse_stand_ins(table.name_index, free_names(formula))
        vector = _column(table, formula)
        if self.labels:
            return as_yes_or_no(vector, self.labels)
        if vector.kind == "text":
            raise InputError(f'"{vector.name}" holds text here, and the model needs numbers.')
        return replace(vector, scale=self.scale)


def target_vector(table: Table, formula: Expression) -> Vector:
    """A column or formula as a vector that remembers how it was made, without estimated cells.

    Text must be two labels, which become 0 and 1.
    """
    vector = _column(table, formula)
    vector = as_yes_or_no(vector) if vector.kind == "text" else vector
    say_success(vector)
    return vector


def say_success(target: Vector) -> None:
    if target.labels:
        note(f'"{target.labels.success}" is the success')


def _column(table: Table, formula: Expression) -> Vector:
    table = observed(table, columns_named(formula, table))
    bound = bind(formula, table)
    name = unparse(formula, quote=False)
    if isinstance(formula, Name) and bound.columns:
        return Vector(table.select(bound.columns), bound.columns[0])
    return Vector(compute_column(bound, table, name), unparse(formula))


def in_column_units(table: Table, formula: Expression) -> Vector | None:
    """The column behind a target such as `log(price)`, marked to be fitted on that scale.

    None if the formula cannot be undone for these rows.
    """
    scale = Scale.of(formula)
    if scale is None or table.kind(table.find(scale.column)) != "number":
        return None
    column = target_vector(table, Name(scale.column))
    bound = bind(formula, column.table)
    if not all(column.table.map(partial(_comes_back, scale, bound))):
        return None
    return replace(column, scale=scale)


def _comes_back(scale: Scale, formula: BoundFormula, partition: Partition) -> bool:
    data = partition.read()
    values, back = to_floats(data.column(0)), scale.back(formula.floats(partition, data))
    size = np.nanmax(abs(values), initial=0.0)
    return bool(np.allclose(back, values, rtol=1e-6, atol=1e-9 * size, equal_nan=True))


def without_estimates(vector: Vector) -> Vector:
    """A target's cells that Fill Missing guessed are neither fitted nor scored."""
    table = observed(vector.table, [vector.name])
    return vector if table.stored == vector.table.stored else replace(vector, table=table)


def in_same_units(predicted: Vector, actual: Vector) -> tuple[Vector, Vector]:
    """Predictions and true values that can be compared, such as prices and not their logs."""
    actual = without_estimates(actual)
    if predicted.labels:
        return predicted, _as_outcomes(actual, predicted.labels)
    origin = actual.table.origins.get(actual.name)
    given = predicted.estimates
    truth = Measure.made_by(actual.name, origin.step.learnt) if origin else None
    truth = truth or Measure.of(actual.name, actual.formula)
    if given is None:
        return predicted, actual
    if fold_name(given.column).startswith(f"{fold_name(truth.column)} / "):
        raise InputError(
            f'The predictions are of "{given.column}", and the actual values are "{actual.name}" '
            "itself. Divide those likewise, with Add Column.",
            "actual",
        )
    same_column = fold_name(given.column) == fold_name(truth.column)
    if not same_column or given.formula() == truth.formula():
        return predicted, actual
    twins = Twins.of([given.twins, actual.table.twins])
    if twins.key(given.column) != twins.key(truth.column):
        if given.scale is None and given.column == actual.name:
            return predicted, actual
        raise InputError(
            f'The predictions come from "{given.column}", and the actual values from '
            f'"{truth.column}", on another scale. The data has had '
            f"{listing(twins.like(given.column))} as different columns, so it is unclear whether "
            f'to convert. If these are one column, name it "{given.column}" with Rename Columns.',
            "actual",
        )
    note(f'compared in the units of "{given.column}"')
    return _in_own_units(predicted, given), _in_own_units(actual, truth)


def _as_outcomes(actual: Vector, labels: Labels) -> Vector:
    """Numbers are taken as 0 and 1 already, unless the labels are themselves numbers."""
    numbered = all(label.lstrip("-").isdigit() for label in labels)
    if actual.labels or actual.kind == "text" or numbered:
        return as_yes_or_no(actual, labels)
    return actual


def _in_own_units(vector: Vector, measure: Measure) -> Vector:
    if measure.scale is None:
        return vector
    table = vector.numbers_as("value")
    formula = bind(measure.scale.undone(Name("value")), table)
    return Vector(compute_column(formula, table, measure.scale.column))


def terms_made_from(target: Vector, table: Table, names: list[str]) -> list[str]:
    """Those of the table's columns that a step made from the target's own cells."""
    if not (made := [name for name in map(table.find, names) if name in table.origins]):
        return []
    key = table.twins.key
    own = [{key(target.name), key(target.table.stored[target.name][1])}]
    if target.formula not in (None, target.name):
        named = free_names(read_formula(target.formula or "", table.names))
        own = [{key(name)} for name in named]
    behind = {*map(key, ancestors(target.table, [target.name]))} - own[0] if own else set()

    def uses_target(name: str) -> bool:
        step = table.origins[name].step
        made_from = {*map(key, step.made_from)}
        if step.kind == "group" and behind and behind <= made_from:
            return target.table.origins[target.name].step.kind != "group"
        return bool(own) and all(spellings & made_from for spellings in own)

    return [name for name in made if uses_target(name)]


def sources_of(target: Vector, table: Table) -> list[str]:
    """The raw columns from which steps made a new target, as `price` makes `log_price`."""
    if not target.table.origins:
        return []
    names = Replay.of(target.table, [target.name]).raw_names([target.name])
    key = table.twins.key
    return [] if key(target.name) in map(key, names) else names


def giving_away(target: Vector, table: Table, names: list[str]) -> list[str]:
    """Those of the columns that were made from the target, or from the one that it restates.

    A target that was made from several columns may be a simulation, with those as its terms.
    """
    found = set(terms_made_from(target, table, names))
    if len(sources := sources_of(target, table)) == 1:
        key = table.twins.key
        found |= {n for n in names if key(sources[0]) in map(key, ancestors(table, [n]))}
    return [name for name in names if name in found]
