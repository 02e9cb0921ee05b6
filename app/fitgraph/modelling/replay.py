"""The way from raw rows to the columns that a model uses: how they were read, and their steps."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct, field

from fitgraph.expressions.syntax import Expression, Name, free_names, map_children, unparse
from fitgraph.reading.alike import read_alike
from fitgraph.reading.conventions import Convention, convention_of
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.tables.columns import Kind
from fitgraph.tables.names import Names
from fitgraph.tables.steps import Origin, Step, derived
from fitgraph.tables.table import Table
from fitgraph.tables.twins import Twins


class RawColumn(NamedTuple):
    kind: Kind
    convention: Convention | None


class Made(Struct, frozen=True, eq=False):
    """A column and its step. Each input is an earlier step's place, or None for a raw column."""

    name: str
    step: Step
    inputs: Mapping[str, int | None]

    @property
    def rule(self) -> Expression:
        """What the step does to one new row."""
        if self.step.kind == "previous":
            return Name(next(iter(self.inputs)))
        if self.step.learnt is None:
            raise InputError(
                f'"{self.name}" was made by {unparse(self.step.formula)} in several tables, each '
                "with its own numbers, so there is no one rule for new rows. Stack first, and "
                "then make the column."
            )
        return self.step.learnt

    @property
    def row_inputs(self) -> list[str]:
        """The inputs that a new row must have. One that was only summed up is not among them."""
        key = Names(self.inputs).key
        named = {*map(key, free_names(self.step.learnt or self.step.formula))}
        return [name for name in self.inputs if key(name) in named]


class _Unwound(NamedTuple):
    """A table's history, as far as it shares a model's steps."""

    before: dict[str, Table]
    """The steps' inputs, by `Twins.key`."""
    given: dict[int, Table]
    """What each shared step gave, by its place."""
    edited: dict[int, Table]
    """The same columns, where further steps have changed them since."""


class Replay(Struct, frozen=True, eq=False, dict=True):
    """`made` is in order of making, and `outputs` gives the place there of each column in use."""

    raw: Mapping[str, RawColumn] = field(default_factory=dict)
    made: tuple[Made, ...] = ()
    outputs: Mapping[str, int] = field(default_factory=dict)
    twins: Twins = field(default_factory=Twins)

    @classmethod
    def of(cls, table: Table, names: Sequence[str]) -> "Replay":
        """Follow these columns of a training table back to the raw ones."""
        raw: dict[str, RawColumn] = {}
        made: list[Made] = []
        places: dict[tuple[Step, str], int] = {}

        def step_of(rows: Table, name: str) -> Step | None:
            origin = rows.origins.get(rows.find(name))
            return origin.step if origin and origin.source else None

        def place_of(rows: Table, name: str) -> int | None:
            step = step_of(rows, name)
            return None if step is None else places[step, name]

        # A chain of steps may be longer than Python lets a function recurse.
        pending: list[tuple[Table, str, Table | None]] = [(table, n, None) for n in names[::-1]]
        while pending:
            rows, name, inputs = pending.pop()
            found = rows.find(name)
            if (step := step_of(rows, name)) is None:
                column = RawColumn(rows.kind(found), convention_of(rows.schema.field(found)))
                raw.setdefault(name, column)
            elif (step, name) in places:
                continue
            elif inputs is None:
                inputs = rows.origins[found].inputs(rows.row_ids)
                assert inputs is not None
                pending.append((rows, name, inputs))
                pending += [(inputs, each, None) for each in reversed(inputs.names)]
            else:
                places[step, name] = len(made)
                made.append(Made(name, step, {n: place_of(inputs, n) for n in inputs.names}))
        outputs = {name: place for name in names if (place := place_of(table, name)) is not None}
        return cls(raw, tuple(made), outputs, table.twins)

    @property
    def learns(self) -> bool:
        return any(made.step.learns for made in self.made)

    def raw_names(self, names: Sequence[str], *, relearn: bool = False) -> list[str]:
        """The raw columns that a new row needs, or learning afresh, for these columns in use."""
        needed = {name for name in names if name not in self.outputs}
        for place in self._needed(names, relearn):
            made = self.made[place]
            inputs = made.inputs if relearn else made.row_inputs
            needed.update(name for name in inputs if made.inputs[name] is None)
        return [name for name in dict.fromkeys([*self.raw, *names]) if name in needed]

    def raw_rows(self, table: Table, names: Sequence[str]) -> Table:
        """The table, with the raw columns back in place of any that these steps replaced."""
        known = self._unwound(table, names).before
        raw = self.raw_names(names)
        earlier = {name: known[key] for name in raw if (key := self.twins.key(name)) in known}
        table = table.beside_all([self._placed(table, *each) for each in earlier.items()])
        self.twins.refuse_stand_ins(table.name_index, raw)
        return self._read_alike(table)

    def edited_in(self, table: Table) -> list[str]:
        """The steps' columns that the table has changed since, which `raw_rows` would undo."""
        found = self._unwound(table, ())
        return [
            self.made[place].name
            for place, column in found.edited.items()
            if not all(origin.step.idle for origin, _ in _since(found.given[place], column))
        ]

    def apply(self, table: Table, names: Sequence[str], *, relearn: bool = False) -> Table:
        """The table with these columns made as in training or, with `relearn`, learnt afresh."""
        self.twins.refuse_stand_ins(table.name_index, (n for n in names if n not in self.outputs))
        table, key, column_in = self._read_alike(table), self.twins.key, self.twins.column_in
        if not self.made:
            return table
        known, matched, edited = self._unwound(table, names)
        results: dict[int, Table | None] = {}
        no_columns = replace(table.select([]), former_twins=self.twins)
        for place in self._needed(names, relearn):
            made = self.made[place]
            inputs = {}
            for name in made.inputs if relearn else made.row_inputs:
                if (source := made.inputs[name]) is not None:
                    inputs[name] = results[source]
                elif (raw := known.get(key(name)) or column_in(table, name)) is not None:
                    inputs[name] = self._read_alike(raw)
                else:
                    inputs[name] = None
            if all(column is not None for column in inputs.values()):
                results[place] = _made(made, no_columns, inputs, matched.get(place), relearn)
            elif Names(made.step.made_from).like(made.name):
                # A column that is named like its own input cannot be told from that input.
                results[place] = None
            else:
                results[place] = column_in(table, made.name)
            if place in edited and (own := results[place]) is not None:
                results[place] = _edited_again(edited[place], matched[place], own)
        columns = []
        for name in names:
            if name in self.outputs:
                if (column := results[self.outputs[name]]) is None:
                    raise self._lacking(table, name, relearn)
                columns.append(self._placed(table, name, column))
        return table.beside_all(columns)

    def inlined(self, formula: Expression) -> Expression:
        """A formula over the columns in use, as one over the raw columns. Parts are shared."""
        key = self.twins.key

        def put(part: Expression, places: Mapping[str, int | None]) -> Expression:
            if not isinstance(part, Name):
                return map_children(part, lambda inner: put(inner, places))
            name = next((n for n in places if key(n) == key(part.name)), part.name)
            place = places.get(name)
            return Name(name) if place is None else rules[place]

        rules: dict[int, Expression] = {}
        for place in self._needed(free_names(formula), relearn=False):
            rules[place] = put(self.made[place].rule, self.made[place].inputs)
        return put(formula, self.outputs)

    def _placed(self, table: Table, name: str, column: Table) -> Table:
        """A column under the table's spelling of a name, so that it replaces the one there."""
        return column.renamed({column.names[0]: self.twins.name_in(table, name) or name})

    def _needed(self, names: Collection[str], relearn: bool) -> list[int]:
        needed: set[int | None] = {self.outputs.get(name) for name in names}
        for place in reversed(range(len(self.made))):
            if place in needed:
                made = self.made[place]
                needed.update(made.inputs[n] for n in (made.inputs if relearn else made.row_inputs))
        return sorted(place for place in needed if place is not None)

    def _read_alike(self, table: Table) -> Table:
        """A column that a step made was not read from a file."""
        conventions = {
            name: convention
            for present in table.names
            if present not in table.origins
            for name in self._raw_names.like(present)
            if (convention := self.raw[name].convention) is not None
            and self.twins.key(name) == self.twins.key(present)
        }
        return read_alike(table, conventions)

    @cached_property
    def _raw_names(self) -> Names:
        return Names(self.raw)

    def _unwound(self, table: Table, names: Sequence[str]) -> _Unwound:
        """Undo the steps that the table went through too."""
        found, key, column_in = _Unwound({}, {}, {}), self.twins.key, self.twins.column_in
        twins = Twins.of([self.twins, table.twins])
        for place, made in reversed(list(enumerate(self.made))):
            latest = found.before.get(key(made.name)) or column_in(table, made.name)
            if latest is None or (column := _as_made_by(made.step, latest, twins)) is None:
                continue
            found.given[place] = column
            if column is not latest:
                found.edited[place] = latest
            if inputs := column.origins[column.names[0]].inputs(table.row_ids):
                found.before.update({key(n): inputs.select([n]) for n in inputs.names})
        # A raw column that is itself in use counts as it stands now, in the steps as in the terms.
        for name in names:
            if name not in self.outputs and self.twins.name_in(table, name) is not None:
                found.before.pop(key(name), None)
        return found

    def _lacking(self, table: Table, name: str, relearn: bool) -> InputError:
        needed = self.raw_names([name], relearn=relearn)
        absent = next((n for n in needed if self.twins.name_in(table, n) is None), name)
        if absent == name:
            return InputError(f'There is no column "{name}". The model needs it.')
        return InputError(
            f'There is no column "{absent}", from which the model makes "{name}". Add it.'
        )


def _earlier(column: Table) -> Iterator[tuple[Table, Origin, Table]]:
    """A column, and each that it replaced in turn, with its origin and its step's inputs."""
    current: Table | None = column
    while current is not None and (origin := current.origins.get(current.names[0])):
        inputs = origin.inputs(current.row_ids) or current.select([])
        yield current, origin, inputs
        current = current.twins.column_in(inputs, current.names[0])


def _as_made_by(step: Step, column: Table, twins: Twins) -> Table | None:
    """The column as such a step left it, if it ever went through one."""
    states = (then for then, origin, _ in _earlier(column) if origin.step.is_like(step, twins))
    return next(states, None)


def _since(given: Table, latest: Table) -> list[tuple[Origin, Table]]:
    """The steps that led from one state of a column to a later one, in order, with their inputs."""
    shared = given.origins[given.names[0]].step
    later = takewhile(lambda each: each[1].step is not shared, _earlier(latest))
    return [(origin, inputs) for _, origin, inputs in later][::-1]


def _edited_again(latest: Table, given: Table, own: Table) -> Table:
    """Repeat on the model's `own` column the steps that led from `given` to `latest`."""
    if own is given:
        return latest
    name = latest.names[0]
    column = own.renamed({own.names[0]: name})
    for origin, inputs in _since(given, latest):
        if (step := origin.step).kind != "previous":
            column = derived(inputs.beside(column), name, step.formula, step.kind)
    return column


def _made(
    made: Made,
    no_columns: Table,
    inputs: Mapping[str, Table | None],
    given: Table | None,
    relearn: bool,
) -> Table:
    """One step's column: as the table has it if that is right, or else made from the inputs."""
    step, rows = made.step, no_columns
    for name, column in inputs.items():
        assert column is not None
        rows = rows.beside(column.renamed({column.names[0]: name}))
    if given is not None and _serves(given, step, rows, relearn):
        return given
    if step.kind == "previous":
        return rows.renamed({rows.names[0]: made.name})
    return derived(rows, made.name, step.formula, step.kind, learnt=None if relearn else made.rule)


def _serves(given: Table, step: Step, inputs: Table, relearn: bool) -> bool:
    origin = given.origins[given.names[0]]
    theirs = origin.inputs(given.row_ids)
    assert theirs is not None
    for name in inputs.names:
        mine, other = inputs.select([name]), inputs.twins.column_in(theirs, name)
        if other is None or _identity(mine) != _identity(other):
            return False
    if relearn:
        return not origin.step.learns or step.kind == "previous"
    return origin.step is step or step.kind == "previous" or origin.step.learnt == step.learnt


def _identity(column: Table) -> object:
    """Equal for two views of one column, whichever rows each has chosen."""
    name = column.names[0]
    origin = column.origins.get(name)
    return origin.step if origin else column.schema.field(0).metadata
