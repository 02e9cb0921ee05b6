"""The rows that a model is shown with, and the typical values that hold it still."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from fitgraph.charts.data import listed, one_column
from fitgraph.modelling.inference import intervals
from fitgraph.modelling.inputs import InputRange, ranges_in
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.context import step
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import listing
from fitgraph.sdk import InputError, Items, Model, Table, Vector
from fitgraph.tables.columns import to_floats
from fitgraph.tables.formulas import days_as_dates
from fitgraph.tables.partitions import Partition

if TYPE_CHECKING:
    from fitgraph.modelling.profile import Profiler

_TYPICAL_ROWS = 20_000
_MOST_NAMED = 6


def named_models(given: object) -> dict[str, Model]:
    """Models by their names in a legend. A lone model has none."""
    items = listed(given)
    models = [item for item in items if isinstance(item, Model)]
    if not models:
        raise InputError("The list has no models to draw. Check the node before this.")
    names = [label or model.label for label, model in zip(items.labels, models, strict=True)]
    if len(set(names)) < len(names):
        names = [f"{number}: {name}" for number, name in enumerate(names, 1)]
    return dict(zip(names if len(models) > 1 else [""], models, strict=True))


def along(given: object, *typed: str) -> Items[Model]:
    """The models, after their steps if a column to draw along is one that a step made."""
    items = listed(given)

    def suited(model: Any) -> Any:
        if not isinstance(model, Model):
            return model
        key = model.twins.key
        made = {*map(key, model.design.replay.outputs)} - {*map(key, model.columns)}
        return model if made.isdisjoint(map(key, typed)) else model.after_steps()

    return Items(map(suited, items), items.labels)


def rows_and_target(model: Model, rows: Table | None) -> tuple[Table, Vector] | None:
    """The given rows or else the training rows, with their actual values, if there are any."""
    if rows is None:
        training = model.training
        return None if training is None else (training.features.table, training.target)
    try:
        return rows, model.target_for(rows)
    except InputError as error:
        raise InputError(f"These rows lack the model's target. {error}", "rows") from None


@dataclass(frozen=True)
class Scene:
    """`table` has the models' columns. Without `target`, it is made up to span their ranges."""

    models: Mapping[str, Model]
    table: Table
    target: Vector | None
    source: Table
    """The same rows, with all their columns."""

    @classmethod
    def of(cls, given: object, rows: Table | None) -> "Scene":
        models = named_models(given)
        if len(targets := {model.target.name for model in models.values()}) > 1:
            raise InputError(f"The models predict {listing(sorted(targets))}. Plot them apart.")
        widest = max(models.values(), key=lambda m: (m.training is not None, len(m.columns)))
        table, target = rows_and_target(widest, rows) or (_spanning(widest), None)
        raw = table.select([])
        for model in models.values():
            own = model.raw_rows(table)
            raw = raw.beside(own.select(dict.fromkeys(map(own.find, model.columns))))
        return cls(models, raw, target, table)

    @classmethod
    def each(cls, given: object, rows: Table | None) -> list["Scene"]:
        """A scene for each set of rows: one for a sweep, and one for each model of a group."""
        whole = cls.of(given, rows)
        alike: dict[object, dict[str, Model]] = {}
        for name, model in whole.models.items():
            alike.setdefault(_rows_key(model) if rows is None else None, {})[name] = model
        if len(alike) == 1:
            return [whole]
        return [
            replace(cls.of(list(models.values()), rows), models=models) for models in alike.values()
        ]

    @property
    def target_name(self) -> str:
        return next(iter(self.models.values())).target.name

    @cached_property
    def profiler(self) -> "Profiler":
        """Over these rows and the columns of all the models, with the first one's answers."""
        from fitgraph.modelling.profile import Profiler

        sample, inputs = self.table.sample(_TYPICAL_ROWS, 32), dict[str, InputRange]()
        for model in {each.design.factors: each for each in self.models.values()}.values():
            found = ranges_in(sample, sample.names, model.design, model.fitted.code_factors)
            inputs = found | {name: seen for name, seen in inputs.items() if seen.levels}
        if empty := [name for name in sample.names if name not in inputs]:
            raise InputError(f'"{empty[0]}" has no values in these rows. Wire other rows.', "rows")
        return Profiler(next(iter(self.models.values())), inputs=inputs)

    @property
    def categories(self) -> list[str]:
        """The columns that the models treat as levels."""
        return [name for name, dial in self.profiler.dials.items() if dial.seen.levels]

    @property
    def measures(self) -> list[str]:
        return [name for name, dial in self.profiler.dials.items() if not dial.seen.levels]

    @property
    def by_influence(self) -> list[str]:
        """The measures, first the one whose usual range moves the prediction most."""
        if len(measures := self.measures) < 2:
            return measures
        return [name for name in self.profiler.by_influence if name in measures]

    def column(self, typed: str, port: str) -> str:
        try:
            return self.table.find(typed)
        except InputError:
            known = listing(self.table.names)
            raise InputError(f'The model does not use "{typed}". It uses {known}.', port) from None

    def vector(self, name: str) -> Vector:
        return Vector(self.table.select([name]))

    def held_remark(self, free: Sequence[str]) -> str:
        dials = [dial for name, dial in self.profiler.dials.items() if name not in free]
        if len(dials) > _MOST_NAMED:
            return f"{len(dials):,} other columns are held at their median or commonest value"
        values = ", ".join(f"{dial.name}={dial.brief(dial.typical)}" for dial in dials)
        return f"Held at {values}" if dials else ""

    def adjusted(self, free: Sequence[str]) -> "Scene":
        """The same rows, with each actual value moved as if the other columns were typical."""
        if len(self.models) > 1 or self.target is None:
            raise InputError("Adjusting needs one model and its rows. Turn it off.", "adjust")
        (model,) = self.models.values()
        held = self.table
        for name, dial in self.profiler.dials.items():
            if name not in free:
                cell = dial.cells([dial.typical])
                field = pa.field(name, cell.type)
                held = held.beside(
                    self.table.select(free[:1]).computed(field, partial(_repeated, cell))
                )
        with step():
            parts = {"held": model.predict(held), "own": model.predict(self.table)}
        terms = self.target.numbers_as("actual")
        for name, vector in parts.items():
            terms = terms.beside(vector.numbers_as(name))
        return replace(self, target=one_column(terms, "actual - own + held"))

    def grid(self, free: Mapping[str, Floats | Sequence[str]]) -> Table:
        """Rows with these numbers or levels in some columns, and typical values in the rest."""
        return self.profiler.rows(self.profiler.typical, free)


def predicted(model: Model, rows: Table) -> Floats:
    """Predictions for made-up rows, about which Predict's warnings would only confuse."""
    with step():
        try:
            return Vector(model.predictor(rows).predictions(judged=False)).to_numpy()
        except InputError as error:
            raise InputError(f"The model cannot be drawn over this range. {error}") from None


def limits_of(
    model: Model, rows: Table, level: float, kinds: Sequence[str]
) -> dict[str, tuple[Floats, Floats]]:
    """The confidence and prediction limits, if the model has them."""
    if not kinds or not model.fitted.has_limits:
        return {}
    with step():
        data = intervals(model, rows, level, judged=False).to_arrow()
    found = {
        kind: (to_floats(data.column(f"{kind}_low")), to_floats(data.column(f"{kind}_high")))
        for kind in kinds
    }
    return {kind: ends for kind, ends in found.items() if np.isfinite(ends).any()}


def _rows_key(model: Model) -> object:
    """What is equal for models that were fitted on the same rows."""
    if model.training is None:
        return id(model)
    ids = model.training.features.table.row_ids
    return ids.source, ids.kept


def _repeated(cell: pa.Array, partition: Partition) -> pa.Array:
    return pa.repeat(cell[0], partition.n_rows)


def _spanning(model: Model) -> Table:
    """Rows that cover what a loaded model was trained on, from the ranges that it records."""
    count = 101 * max([1, *(len(known.levels) for known in model.inputs.values())])
    data: dict[str, object] = {}
    for name, known in model.inputs.items():
        if known.levels:
            shares = np.cumsum(list(known.levels.values())) / sum(known.levels.values())
            codes = np.searchsorted(shares, np.linspace(0, 1, count - len(shares)) * shares[-1])
            cells = pa.array(list(known.levels)).take(np.append(codes, np.arange(len(shares))))
            types = {"number": pa.float64(), "boolean": pa.bool_()}
            data[name] = cells.cast(types.get(known.kind, pa.string()))
        else:
            places = np.linspace(0, 1, len(known.deciles))
            values = np.interp(np.linspace(0, 1, count), places, known.deciles)
            data[name] = days_as_dates(values) if known.kind == "date" else values
    if unknown := [name for name in model.columns if name not in data]:
        raise InputError(
            f"A loaded model does not record the range of {listing(unknown)}. "
            'Wire a table to "rows".',
            "rows",
        )
    return Table.from_columns(data)
