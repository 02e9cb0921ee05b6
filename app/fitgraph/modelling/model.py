"""Models. Each carries its whole recipe, so it predicts from raw rows and can be refitted."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from fitgraph.expressions.syntax import unparse
from fitgraph.modelling.design import Design
from fitgraph.modelling.features import Features
from fitgraph.modelling.inputs import InputRange, ranges_in
from fitgraph.modelling.method import FitMethod
from fitgraph.modelling.prediction import Predictor, highest_leverages, rows_as_table
from fitgraph.modelling.replay import Replay
from fitgraph.modelling.results import Fitted, Parametric, Squares
from fitgraph.modelling.roles import WEIGHTS, Role
from fitgraph.modelling.training import Extent, Training
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted
from fitgraph.tables.base import Value
from fitgraph.tables.record import Record
from fitgraph.tables.table import Table
from fitgraph.tables.text import format_number, grid_lines, json_of
from fitgraph.tables.twins import Twins
from fitgraph.tables.units import Measure
from fitgraph.tables.vector import Vector

_PREVIEW_TERMS = 4
_LABEL_WIDTH = 48


class Remembered(NamedTuple):
    """What a saved model keeps in place of its rows."""

    inputs: Mapping[str, InputRange]
    highest_leverage: float


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(Value):
    """A learnt recipe (`design`, `target`, `roles`), a `method`, and what it found (`fitted`).

    To learn what a model can do, ask `fitted`. A loaded model has no `training`.
    """

    design: Design
    method: FitMethod
    fitted: Fitted
    target: Role
    roles: Mapping[str, Role]
    extent: Extent
    squares: Squares
    training: Training | None = None
    remembered: Remembered | None = None

    @property
    def columns(self) -> list[str]:
        """The raw columns that Predict needs."""
        own = self.design.replay.raw_names(self.design.columns)
        more = (name for role in self.fitted.needs for name in self.roles[role].replay.raw)
        return list(dict.fromkeys([*own, *more]))

    @cached_property
    def twins(self) -> Twins:
        """The columns that new rows must spell exactly."""
        replays = [
            self.design.replay,
            *(role.replay for role in (self.target, *self.roles.values())),
        ]
        return Twins.of(replay.twins for replay in replays)

    @property
    def weights(self) -> Role | None:
        return self.roles.get(WEIGHTS)

    @cached_property
    def coefficients(self) -> Record | None:
        return Record(self.fitted.coefficients) if isinstance(self.fitted, Parametric) else None

    @property
    def n_rows(self) -> int:
        return self.extent.rows

    @property
    def r_squared(self) -> float:
        """On the scale that was fitted. Without a constant in a linear model, it is uncentred."""
        residual, total = self.squares
        return 1 - residual / total if total else math.nan

    @property
    def nbytes(self) -> int:
        covariance = self.fitted.covariance if isinstance(self.fitted, Parametric) else None
        return covariance.root.nbytes if covariance else 100 * int(self.fitted.n_parameters)

    @property
    def label(self) -> str:
        """A short description that tells models apart."""
        recipe = self.design.recipe
        terms = ", ".join(unparse(term, quote=False) for term in recipe.terms)
        terms = terms if len(terms) <= _LABEL_WIDTH else counted(len(recipe.terms), "term")
        degree = f", degree {recipe.degree}" if recipe.degree > 1 else ""
        scale = f" of {self.target.fitted_name}" if self.target.scale else ""
        return f"{self.method.title}{scale}{degree} ({self.method.label(self.design) or terms})"

    @cached_property
    def inputs(self) -> Mapping[str, InputRange]:
        """What each raw column held in training. A model in format 1 may lack some."""
        if (table := self.raw_training_rows()) is None:
            return self.remembered.inputs if self.remembered else {}
        return ranges_in(table, self.columns, self.design, self.fitted.code_factors)

    def raw_training_rows(self) -> Table | None:
        """The rows that were fitted, with each of `columns`."""
        if self.training is None:
            return None
        table = self.raw_rows(self.training.features.table)
        for name in self.fitted.needs:
            vector = self.training.roles[name]
            table = table if vector.name in table.stored else table.beside(vector.table)
        return table.where(self.training.complete_rows())

    def highest_leverages(self) -> Iterator[float]:
        """The training rows' highest leverage: a quick figure, and then a thorough one."""
        if self.training is not None:
            yield from highest_leverages(self.fitted, self.training)
        else:
            yield self.remembered.highest_leverage if self.remembered else math.inf

    def require_training(self, purpose: str) -> Training:
        if self.training is None:
            raise InputError(
                f"{purpose} needs the training rows, which a loaded model does not keep. "
                "Fit the model again in this graph."
            )
        return self.training

    def table_for(self, rows: Table | Features | Vector) -> Table:
        """The table that holds this model's columns."""
        return rows_as_table(self.columns, rows)

    def raw_rows(self, table: Table) -> Table:
        """The table with each of `columns` as it was before the model's steps.

        Use it before you sample, show or change those columns of a table that a graph gave you.
        """
        return self.design.replay.raw_rows(table, self.design.columns)

    def after_steps(self) -> "Model":
        """The same fit, as a model whose inputs are the columns that its steps made."""
        raw = {
            n: c for n, c in self.design.replay.raw.items() if n not in self.design.replay.outputs
        }
        replay = Replay(raw, twins=self.design.replay.twins)
        return replace(self, design=replace(self.design, replay=replay), remembered=None)

    def predictor(self, table: Table, known: Mapping[str, Vector] | None = None) -> Predictor:
        """Ready to predict for a table's rows. `known` are roles for them, such as weights."""
        roles = dict(known or {})
        roles |= {
            name: self.role_for(name, table) for name in self.fitted.needs if name not in roles
        }
        return Predictor(
            design=self.design,
            extent=self.extent,
            fitted=self.fitted,
            scale=self.target.scale,
            table=self.design.replay.apply(table, self.design.columns),
            roles=roles,
            training_leverages=self.highest_leverages,
        )

    def role_for(self, name: str, table: Table) -> Vector:
        """The weights, or another role, for a table's rows."""
        return self._values(
            self.roles[name], self.training.roles[name] if self.training else None, table
        )

    def target_for(self, table: Table) -> Vector:
        """The true values for a table's rows, in the units that are predicted."""
        return self._values(self.target, self.training.target if self.training else None, table)

    def _values(self, role: Role, own: Vector | None, table: Table) -> Vector:
        """A column that was computed outside the table is still known for the training rows."""
        if role.formula is None and own is not None and self.training is not None:
            ids = self.training.table.row_ids
            if (ids.source, ids.kept) == (table.row_ids.source, table.row_ids.kept):
                paired = own.table.paired_with(ids, "")
                return replace(own, table=replace(paired, row_ids=table.row_ids))
        return role.values(table)

    def predict(self, rows: Any) -> Vector:
        """A value for every row of a table or a data frame, in the target's units.

        It is missing where a term is, where a level was never seen, and where the training rows
        do not settle it.
        """
        if not isinstance(rows, Table | Features | Vector):
            from fitgraph.tables.frames import table_of_frame

            rows = table_of_frame(rows)
        predicted = self.predictor(self.table_for(rows)).predictions()
        return Vector(predicted, estimates=self.measure, labels=self.target.labels)

    @property
    def measure(self) -> Measure:
        """What the predictions are."""
        measure = self.target.measure
        if measure.scale and self.twins.key(measure.column) in map(self.twins.key, self.columns):
            # The target is a curve to approximate, and no rescaling of that column.
            measure = Measure.of(self.target.name, None)
        return replace(measure, twins=self.twins)

    def equation(self) -> str:
        """The model in the data's units, with enough digits to be used as it is written."""
        name = self.target.fitted_name
        return self.fitted.equation(self.design, self.extent, name) or f"{name} = {self.label}"

    def preview(self) -> list[str]:
        digits = 3 if self.r_squared < 0.99 else 6
        scale = f" of {self.target.fitted_name}" if self.target.scale else ""
        quality = self.fitted.headline() or f"R²{scale} = {format_number(self.r_squared, digits)}"
        head = f"{quality}, {counted(self.n_rows, 'row')}"
        if self.coefficients is None:
            return [head, self.method.name]
        shown: dict[str, object] = dict(self.coefficients)
        for name, places in self.design.curve_columns.items():
            for place in places:
                shown.pop(self.design.names[place], None)
            shown[name] = "curve"
        lines = grid_lines(list(shown.items())[:_PREVIEW_TERMS], labelled=True)
        hidden = len(shown) - _PREVIEW_TERMS
        return [head, *lines, *([f"and {counted(hidden, 'more term')}"] if hidden > 0 else [])]

    def to_json(self) -> object:
        return {
            "method": self.method.name,
            "target": self.target.name,
            "rows": self.n_rows,
            "r_squared": json_of(self.r_squared),
            "coefficients": json_of(self.coefficients),
        }

    def to_table(self) -> Table | None:
        if self.coefficients is None:
            return None
        return self.coefficients.to_table().renamed({"name": "term", "value": "coefficient"})


class Fit(NamedTuple):
    """The outputs of most fit nodes."""

    model: Model
    coefficients: Record

    @classmethod
    def of(cls, model: Model) -> "Fit":
        assert model.coefficients is not None
        return cls(model, model.coefficients)
