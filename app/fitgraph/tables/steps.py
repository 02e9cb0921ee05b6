"""The steps that make columns, and the record that a table keeps of them.

A model that uses such a column takes its step into the recipe (see `modelling.replay`). To learn
the step again on other rows it needs the step's inputs, so an `Origin` holds on to them even after
they are replaced or dropped.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Literal

from msgspec import Struct

from fitgraph.expressions.syntax import Call, Expression, Name, free_names, map_names
from fitgraph.runtime.copying import replace
from fitgraph.tables.aggregates import learn_aggregates, most_common
from fitgraph.tables.formulas import bind, compute_column
from fitgraph.tables.rows import RowIds, RowMask
from fitgraph.tables.table import Table
from fitgraph.tables.twins import Twins

# "estimate" fills gaps with a guess, and "previous" with the row above. "group" sums up rows.
StepKind = Literal["formula", "estimate", "previous", "group"]

MOST_COMMON = "most_common"


class Step(Struct, frozen=True, eq=False):
    kind: StepKind
    formula: Expression
    """As it was asked for, such as `x - mean(x)`."""
    learnt: Expression | None
    """For one row at a time, such as `x - 4.2`. None if the step needs the other rows."""
    made_from: frozenset[str] = frozenset()
    """The names of the columns whose cells reach this one, through any number of steps."""
    idle: bool = False
    """Whether it changed nothing, as a fill does where there are no gaps."""

    @property
    def learns(self) -> bool:
        """Whether other rows would have given another column."""
        return self.learnt != self.formula and not self.idle

    def is_like(self, other: "Step", twins: Twins) -> bool:
        """Whether the two were asked to do the same, whatever each learnt."""
        return self.kind == other.kind and twins.keyed(self.formula) == twins.keyed(other.formula)


class Origin(Struct, frozen=True, eq=False, dict=True):
    """A column's step. `source` gives the inputs, over at least the rows that the column has."""

    step: Step
    source: Callable[[], Table] | None

    @cached_property
    def _inputs(self) -> Table | None:
        return self.source() if self.source else None

    def inputs(self, rows: RowIds) -> Table | None:
        """The step's inputs for these rows, which a later filter or shuffle may have chosen."""
        if (inputs := self._inputs) is None or inputs.row_ids is rows:
            return inputs
        if inputs.row_ids.kept != rows.kept:
            pairs = zip(inputs.row_ids.kept, rows.kept, strict=True)
            inputs = inputs.where([RowMask.of(now.mask()[then.mask()]) for then, now in pairs])
        return replace(inputs, row_ids=rows)


def derived(
    table: Table,
    name: str,
    formula: Expression,
    kind: StepKind = "formula",
    *,
    learnt: Expression | None = None,
) -> Table:
    """A one-column table that knows its origin. Without `learnt`, it learns from these rows."""
    if learnt is None:
        formula = _spelt_exactly(formula, table)
        learnt = _learn(formula, table)
    bound = bind(learnt, table)
    step = Step(kind, formula, learnt, ancestors(table, bound.columns))
    # Filling gaps with a number cannot fail, and costs less than a copy does to keep.
    cheap = kind == "estimate" and bound.kind == "number"
    return with_step(compute_column(bound, table, name, on_demand=cheap), step, table)


def fill_formula(name: str, filler: Expression) -> Expression:
    return Call("fill_missing", (Name(name), filler))


def unchanged_by_fill(table: Table, name: str, formula: Expression, kind: StepKind) -> Table:
    """A column with no gaps, which still records its fill, since new rows may have some."""
    step = Step(kind, formula, _learn(formula, table), ancestors(table, [name]), idle=True)
    return with_step(table.select([name]), step, table)


def with_step(column: Table, step: Step, table: Table | None) -> Table:
    """Record that a one-column table came of a step on `table`, which has the same rows."""
    source = None
    if table is not None:
        source = partial(_given, table.select(columns_named(step.formula, table)))
    return replace(column, origins={column.names[0]: Origin(step, source)})


def columns_named(formula: Expression, table: Table) -> list[str]:
    """The table's columns among a formula's names."""
    found = (table.twins.name_in(table, name) for name in free_names(formula))
    return [name for name in found if name is not None]


def ancestors(table: Table, names: Sequence[str]) -> frozenset[str]:
    """For `Step.made_from`: these columns, by their present and first names, and their makings."""
    found = {known for name in names for known in (name, table.stored[name][1])}
    return frozenset(found).union(
        *(table.origins[name].step.made_from for name in names if name in table.origins)
    )


def carried(
    result: Table, source: Table, move: Callable[[Table], Table], names: Mapping[str, str]
) -> Table:
    """Keep the origins of columns that were copied to new rows, as a join copies them.

    `names` gives the result's name for each of the source's columns. `move` is called only if a
    model needs it. It takes any table over the source's rows, and gives those columns for the
    result's rows, in the result's order.
    """

    def moved(origin: Origin) -> Table:
        inputs = origin.inputs(source.row_ids)
        assert inputs is not None
        if not inputs.names:
            return result.select([])
        copied = move(replace(inputs, origins={})).paired_with(result.row_ids, "The rows")
        return carried(copied, inputs, move, {name: name for name in inputs.names})

    origins = {
        names[name]: Origin(origin.step, partial(moved, origin) if origin.source else None)
        for name, origin in source.origins.items()
        if name in names
    }
    twins = Twins.of([result.former_twins, source.twins])
    return replace(result, origins={**result.origins, **origins}, former_twins=twins)


def spelt_alike(tables: Sequence[Table]) -> list[Table]:
    """The tables, with each column named as the first table that has it names it."""
    names: dict[str, None] = {}
    aligned, key = [], Twins.of(table.twins for table in tables).key
    for each in tables:
        if lacking := [name for name in names if name not in each.stored]:
            known = {key(name): name for name in lacking}
            new = (name for name in each.names if name not in names)
            each = each.renamed({name: known.pop(key(name), name) for name in new})
        aligned.append(each)
        names.update(dict.fromkeys(each.names))
    return aligned


def stacked(result: Table, parts: Sequence[Table], stack: Callable[[list[Table]], Table]) -> Table:
    """Keep the origins that all the parts of a stack share. `stack` stacks other such tables."""

    def inputs(origins: list[Origin]) -> Table:
        tables = [o.inputs(part.row_ids) for o, part in zip(origins, parts, strict=True)]
        found = spelt_alike([table for table in tables if table is not None])
        if not found[0].names:
            return result.select([])
        return stacked(stack(found).paired_with(result.row_ids, "The rows"), found, stack)

    shared, twins = {}, Twins.of(part.twins for part in parts)
    for name, first in parts[0].origins.items():
        origins = [part.origins[name] for part in parts if name in part.origins]
        steps = [origin.step for origin in origins]
        if len(origins) == len(parts) and all(first.step.is_like(step, twins) for step in steps):
            # Parts that each learnt their own numbers have no one rule for a new row.
            rules = [step.learnt and twins.keyed(step.learnt) for step in steps]
            agree = all(rule == rules[0] for rule in rules)
            step = replace(
                first.step,
                learnt=first.step.learnt if agree else None,
                idle=all(step.idle for step in steps),
            )
            shared[name] = Origin(step, partial(inputs, origins) if first.source else None)
    if shared or result.origins or twins:
        return replace(result, origins=shared, former_twins=twins)
    return result


def observed(table: Table, names: Sequence[str]) -> Table:
    """Those columns, missing again wherever Fill Missing guessed at them or at their inputs."""
    done: dict[tuple[int, str], Table] = {}

    def unfilled(rows: Table, name: str) -> Table:
        origin = rows.origins.get(name)
        if origin is None or (inputs := origin.inputs(rows.row_ids)) is None:
            return rows.select([name])
        step, key = origin.step, (id(origin.step), name)
        if key not in done:
            done[key] = rows.select([name])
            before = inputs.beside_all([unfilled(inputs, each) for each in inputs.names])
            if step.kind in ("estimate", "previous") and not step.idle:
                done[key] = before.renamed({before.names[0]: name})
            elif step.learnt is not None and before.stored != inputs.stored:
                done[key] = derived(before, name, step.formula, step.kind, learnt=step.learnt)
        return done[key]

    return table.beside_all([unfilled(table, name) for name in names if name in table.origins])


def _spelt_exactly(formula: Expression, table: Table) -> Expression:
    """A loosely typed name would be misread later, if its column were given a twin."""
    like = table.name_index.like
    return map_names(formula, lambda name: table.find(name) if like(name) else name)


def _learn(formula: Expression, table: Table) -> Expression:
    match formula:
        case Call("fill_missing", (Name(name), Call(function))) if function == MOST_COMMON:
            return fill_formula(name, most_common(table, table.find(name)))
    return learn_aggregates(formula, table)


def _given(table: Table) -> Table:
    return table
