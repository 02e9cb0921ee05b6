"""The inputs at which a model is highest, lowest or nearest a value, within the training ranges."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitgraph.expressions.checking import date_in_days
from fitgraph.expressions.lists import split_outside_brackets
from fitgraph.expressions.syntax import Text
from fitgraph.modelling.inputs import InputRange
from fitgraph.modelling.made_up_rows import cells_of, known_inputs, quietly_predicted
from fitgraph.modelling.model import Model
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.box_search import Box
from fitgraph.numerics.inversion import boundary
from fitgraph.runtime.context import note, step, warn
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, blaming, listing, suggest
from fitgraph.tables.columns import Mask
from fitgraph.tables.names import Names, fold_name
from fitgraph.tables.record import Record
from fitgraph.tables.table import Table
from fitgraph.tables.text import format_number
from fitgraph.tables.twins import Twins

_GOALS = {
    **dict.fromkeys(("max", "maximum", "maximise", "maximize", "highest"), math.inf),
    **dict.fromkeys(("min", "minimum", "minimise", "minimize", "lowest"), -math.inf),
}
_EDGE = 1e-7


class Best(NamedTuple):
    inputs: Record
    predicted: float
    row: Table


def best_inputs(model: Model, goal: float | str, hold: str) -> Best:
    wanted, inputs = _read_goal(goal), known_inputs(model)
    space = _Space(model, inputs, _read_held(hold, inputs, model.twins))
    if not space.free:
        point = np.empty(0)
    elif math.isinf(wanted):
        point = space.extreme(wanted)
    else:
        point = _meeting(space, wanted)
    row = space.rows(point[None])
    predicted = float(model.predict(row).to_numpy()[0])
    if math.isnan(predicted):
        raise InputError("The model has no prediction for any such inputs. Hold fewer columns.")
    if math.isinf(wanted):
        _report_edges(space, point, "higher" if wanted > 0 else "lower")
    elif not space.meets(point, wanted):
        warn(
            f"No inputs within the data's ranges give {format_number(wanted)}. The nearest "
            f"prediction is {format_number(predicted)}."
        )
    elif len(space.free) > 1:
        note("other inputs may give the same: hold columns to choose")
    return Best(Record(row.to_arrow().to_pylist()[0]), predicted, row)


@dataclass(frozen=True, eq=False)
class _Space:
    """Maps the points of a `Box` to rows. `held` has numbers as `cells_of` takes them."""

    model: Model
    inputs: Mapping[str, InputRange]
    held: Mapping[str, float]

    @cached_property
    def free(self) -> dict[str, InputRange]:
        return {name: known for name, known in self.inputs.items() if name not in self.held}

    @cached_property
    def box(self) -> Box:
        centre = [
            list(known.levels).index(typical)
            if isinstance(typical := known.typical, str)
            else (typical - known.deciles[0]) / (known.deciles[-1] - known.deciles[0] or 1.0)
            for known in self.free.values()
        ]
        return Box([len(known.levels) for known in self.free.values()], np.array(centre, float))

    @cached_property
    def spread(self) -> float:
        predicted = self.predict(self.box.draw(256))
        return float(np.nan_to_num(np.fmax.reduce(predicted) - np.fmin.reduce(predicted)))

    def rows(self, points: Floats) -> Table:
        values = {name: np.full(len(points), value) for name, value in self.held.items()}
        for (name, known), shares in zip(self.free.items(), points.T, strict=True):
            ends = known.deciles
            values[name] = (
                shares if known.levels else np.interp(shares, (0, 1), (ends[0], ends[-1]))
            )
        return Table.from_columns({n: cells_of(k, values[n]) for n, k in self.inputs.items()})

    def predict(self, points: Floats) -> Floats:
        try:
            return quietly_predicted(self.model, self.rows(points))
        except InputError as error:
            raise InputError(
                f"The model cannot be worked out for some inputs within their ranges. Hold one of "
                f"the columns concerned. {error}",
                "hold",
            ) from None

    def meets(self, point: Floats, wanted: float) -> bool:
        gap = abs(self.predict(point[None])[0] - wanted)
        return bool(gap <= max(1e-13 * abs(wanted), 1e-8 * self.spread))

    def extreme(self, direction: float) -> Floats:
        sign = -1.0 if direction > 0 else 1.0
        return self.box.lowest(lambda points: sign * self.predict(points))


def _meeting(space: _Space, wanted: float) -> Floats:
    """With the typical levels if they can give the value, or else as near as can be found."""
    point = _with_same_levels(space, space.box.centre, wanted)
    if space.meets(point, wanted):
        return point
    nearest = space.box.lowest(lambda points: _squared_miss(space.predict(points), wanted))
    exact = _with_same_levels(space, nearest, wanted)
    return exact if space.meets(exact, wanted) else nearest


def _squared_miss(predicted: Floats, wanted: float) -> Floats:
    return np.asarray(np.square((predicted - wanted).clip(-1e150, 1e150)))


def _with_same_levels(space: _Space, point: Floats, wanted: float) -> Floats:
    """Move the numbers from their typical values towards the best, until the value is met."""
    chosen = zip(space.free, space.box.levels, point, strict=True)
    rest = replace(space, held={**space.held, **{name: at for name, count, at in chosen if count}})
    if not rest.free:
        return point
    near = rest.box.centre
    sign = 1.0 if rest.predict(near[None])[0] < wanted else -1.0
    with step(quiet=True):
        far = rest.extreme(sign)

    def falls_short(shares: Floats, _: object = None) -> Mask:
        return sign * (wanted - rest.predict(near + shares[:, None] * (far - near))) > 0

    shares = np.linspace(0, 1, 257)
    share = 1.0
    if not (short := falls_short(shares)).all():
        first = int(short.argmin())
        share = boundary(falls_short, shares[[max(0, first - 1)]], shares[[first]])[0]
    moved = point.copy()
    moved[np.equal(space.box.levels, 0)] = near + share * (far - near)
    return moved


def _report_edges(space: _Space, point: Floats, better: str) -> None:
    edges = [
        f'"{name}" is at its {"least" if share < 0.5 else "greatest"}'
        for (name, known), share, typical in zip(
            space.free.items(), point, space.box.centre, strict=True
        )
        if not known.levels
        and known.deciles[0] < known.deciles[-1]
        and min(share, 1 - share) < _EDGE
        and (share != typical or _matters(space, point, name))
    ]
    if edges:
        shown = ", ".join(edges[:6]) + (", …" if len(edges) > 6 else "")
        warn(
            f"The answer lies on the edge of the data: {shown}. A {better} value may lie beyond, "
            "where the model has seen nothing."
        )
    if idle := [name for name in space.free if not _matters(space, point, name)]:
        note(f"here {listing(idle)} makes no difference")


def _matters(space: _Space, point: Floats, name: str) -> bool:
    place = list(space.free).index(name)
    count = space.box.levels[place]
    options = np.arange(count) if count else np.linspace(0, 1, 9)
    points = np.tile(point, (len(options), 1))
    points[:, place] = options
    return not np.ptp(space.predict(points)) <= 1e-12 * space.spread


def _read_goal(goal: float | str) -> float:
    if isinstance(goal, str) and fold_name(goal) in _GOALS:
        return _GOALS[fold_name(goal)]
    if not math.isfinite(number := _number(goal)):
        raise InputError(f'The goal is max, min or a number, and cannot be "{goal}".', "goal")
    return number


def _read_held(text: str, inputs: Mapping[str, InputRange], twins: Twins) -> dict[str, float]:
    held = {}
    for clause in filter(str.strip, split_outside_brackets(text)):
        typed, sign, value = (part.strip() for part in clause.partition("="))
        if not (sign and value):
            raise InputError(
                f'"{clause.strip()}" cannot be read. Write it like this, with a point for '
                'decimals: minutes=30, catalyst="B".',
                "hold",
            )
        with blaming("hold"):
            name = twins.find_in(Names(inputs), typed.strip("`"))
            held[name] = _held_value(name, value.strip("\"'"), inputs[name])
    return held


def _held_value(name: str, text: str, known: InputRange) -> float:
    if known.levels:
        levels = list(known.levels)
        alike = [
            n for n in levels if fold_name(n) == fold_name(text) or _number(n) == _number(text)
        ]
        if not alike:
            raise InputError(f'"{name}" has no level "{text}". {suggest(text, levels)}')
        return levels.index(text if text in levels else alike[0])
    if known.kind == "date":
        return date_in_days(Text(text)).value
    if not math.isfinite(number := _number(text)):
        raise InputError(f'"{name}" holds numbers, and cannot be "{text}".')
    return number


def _number(text: float | str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
