"""What drives a model's predictions: each input's importance and shape, and any pairs.

It asks only for predictions, so it serves any model, fitted or loaded.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pyarrow as pa

from fitgraph.modelling.model import Model
from fitgraph.modelling.profile import Profiler, Trace
from fitgraph.modelling.settings import Dial, Value
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.context import checkpoint, step
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.tables.codes import whole
from fitgraph.tables.columns import from_numpy, from_strings
from fitgraph.tables.table import Table

_FEWEST_ROWS, _MOST_ROWS = 30, 2_000
_CELLS_AT_ONCE = 4_000_000
_MOST_TRACED, _MOST_PAIRED, _MOST_BRANCHES = 40, 8, 3
# As a share of a column's own importance.
_STRONG_PAIR = 0.3
# As shares of the largest effect: what is only rounding, and the least pair worth naming.
_NOTHING, _SLIGHT_PAIR = 1e-9, 0.02
# As shares of an effect's own range: a turn that counts, and a bend that makes a curve.
_TURN, _BEND = 0.05, 0.04
# An effect that ends this far from its start goes mostly one way: only a large turn counts.
_MOSTLY, _LARGE_TURN = 0.6, 0.3

LINE_UP, LINE_DOWN, CURVE_UP, CURVE_DOWN = (
    "rising line",
    "falling line",
    "rising curve",
    "falling curve",
)
PEAK, DIP, WAVE, LEVELS, FLAT, PAIR = "peak", "dip", "wave", "levels", "flat", "pair"


@dataclass(frozen=True, eq=False)
class Effect:
    """`importance` is the standard deviation of what it adds to a prediction, in its units.

    `trace` runs along a single column, with the others at their typical values. If it is a
    measure in a strong pair, `branches` has a trace for a few values of its `partner`, and `trace`
    is the steepest of those.
    """

    columns: tuple[str, ...]
    shape: str
    importance: float
    trace: Trace | None = None
    partner: str | None = None
    branches: Mapping[Value, Trace] = field(default_factory=dict)

    @property
    def term(self) -> str:
        return " × ".join(self.columns)


@dataclass(frozen=True, eq=False)
class Effects:
    """`ranked` has the most important first."""

    profiler: Profiler
    ranked: Sequence[Effect]

    @classmethod
    def of(cls, model: Model, level: float = 0.95) -> "Effects":
        profiler = Profiler(model, level)
        shuffles = _Shuffles(model, _usual_rows(model, profiler.dials))
        moved = dict(
            zip(profiler.dials, shuffles.moves([(n,) for n in profiler.dials]), strict=True)
        )
        sizes = {name: _spread(shuffles.base - after) for name, after in moved.items()}
        order = sorted(sizes, key=lambda name: -np.nan_to_num(sizes[name], nan=np.inf))
        traces = profiler.at(profiler.typical, order[:_MOST_TRACED]).traces
        for name, trace in traces.items():
            if np.isnan(sizes[name]):
                sizes[name] = _spread(trace.limits.predicted - _mean(trace.limits.predicted), 1)
        largest = max((size for size in sizes.values() if size > 0), default=0.0)
        rounding = _NOTHING * max(largest, 1e-3 * abs(_mean(shuffles.base)))
        found = [
            Effect((name,), _shape(profiler.dials[name], traces.get(name)), size, traces.get(name))
            for name, size in sizes.items()
            if not size <= rounding
        ]
        paired = [name for name in order if sizes[name] > rounding][:_MOST_PAIRED]
        pairs = [
            p for p in _pairs(shuffles, moved, paired) if p.importance > _SLIGHT_PAIR * largest
        ]
        found = [*(_branched(effect, pairs, profiler) for effect in found), *pairs]
        return cls(profiler, sorted(found, key=lambda effect: -np.nan_to_num(effect.importance)))

    def to_table(self) -> Table:
        return Table.from_columns(
            {
                "term": from_strings([effect.term for effect in self.ranked]),
                "shape": from_strings([effect.shape for effect in self.ranked]),
                "importance": np.array([effect.importance for effect in self.ranked], np.float64),
            }
        )


def _branched(effect: Effect, pairs: Sequence[Effect], profiler: Profiler) -> Effect:
    """An effect that lives in a pair may be flat where its partner is typical."""
    (name,) = effect.columns
    own = [
        p for p in pairs if name in p.columns and p.importance > _STRONG_PAIR * effect.importance
    ]
    if not own or effect.trace is None or profiler.dials[name].levels:
        return effect
    (partner,) = {*max(own, key=lambda pair: pair.importance).columns} - {name}
    seen = profiler.dials[partner].seen
    common = sorted(seen.levels, key=lambda level: -seen.levels[level])[:_MOST_BRANCHES]
    values: list[Value] = [level for level in seen.levels if level in common]
    values += dict.fromkeys(seen.deciles[1::8])
    traces = {v: profiler.at({**profiler.typical, partner: v}, [name]).traces[name] for v in values}
    branches = {v: t for v, t in traces.items() if np.isfinite(t.limits.predicted).any()}
    if len(branches) < 2:
        return effect
    dial = profiler.dials[name]
    steepest = max(branches.values(), key=lambda trace: np.ptp(usual_stretch(dial, trace)[1]))
    shape = _shape(dial, steepest)
    return replace(effect, shape=shape, trace=steepest, partner=partner, branches=branches)


def _usual_rows(model: Model, dials: Mapping[str, Dial]) -> pa.Table:
    """Some training rows or, for a loaded model, rows drawn from each column's recorded spread."""
    count = int(np.clip(_CELLS_AT_ONCE // len(dials) ** 2, _FEWEST_ROWS, _MOST_ROWS))
    chance = np.random.default_rng(0)
    if (table := model.raw_training_rows()) is not None:
        names = {table.find(name): name for name in dials}
        data = table.select(names).renamed(names).sample(count, 32).to_arrow()
        return data.take(from_numpy(np.resize(np.arange(len(data)), count)))
    columns = {}
    for name, dial in dials.items():
        if dial.levels:
            counts = np.array(list(dial.seen.levels.values()), np.float64) + 1e-9
            places = chance.choice(len(counts), count, p=counts / counts.sum())
            columns[name] = dial.cells([dial.levels[place] for place in places])
        else:
            inner = dial.seen.deciles[1:-1] or dial.seen.deciles
            columns[name] = dial.cells(chance.choice(inner, count))
    return pa.table(columns)


class _Shuffles:
    """Predictions for some rows, and for the same with some columns taken from other rows."""

    def __init__(self, model: Model, rows: pa.Table) -> None:
        self._model, self._rows = model, rows
        self.scale = model.target.scale
        chance = np.random.default_rng(1)
        self._own = {name: whole(rows.column(name)) for name in rows.column_names}
        self._shuffled = {
            name: own.take(from_numpy(chance.permutation(len(rows))))
            for name, own in self._own.items()
        }
        (self.base,) = self.moves([()])

    def moves(self, choices: Sequence[tuple[str, ...]]) -> list[Floats]:
        size = max(1, _CELLS_AT_ONCE // (len(self._rows) * self._rows.num_columns))
        batches = (choices[start : start + size] for start in range(0, len(choices), size))
        return [found for batch in batches for found in self._predicted(batch)]

    def _predicted(self, choices: Sequence[tuple[str, ...]]) -> list[Floats]:
        checkpoint()
        columns = {}
        for name, own in self._own.items():
            parts = [self._shuffled[name] if name in chosen else own for chosen in choices]
            columns[name] = pa.concat_arrays(parts)
        table = Table.from_arrow(pa.table(columns, schema=self._rows.schema))
        try:
            with step():
                found = self._model.predictor(table).predictions(judged=False)
        except InputError:
            # A term such as log(a - b) has no value for some shuffled rows.
            if len(choices) == 1:
                return [np.full(len(self._rows), np.nan)]
            return [self._predicted([chosen])[0] for chosen in choices]
        return np.split(found[found.names[0]].to_numpy(), len(choices))


def _pairs(shuffles: _Shuffles, moved: Mapping[str, Floats], names: Sequence[str]) -> list[Effect]:
    """Two columns are no pair if their effects simply add, or multiply a value or its odds."""
    pairs = list(combinations(names, 2))
    scales: list[Callable[[Floats], Floats]] = [np.asarray, np.log, lambda p: np.log(p / (1 - p))]
    scales += [shuffles.scale.forward] if shuffles.scale else []
    found = []
    for (first, second), both in zip(pairs, shuffles.moves(pairs), strict=True):
        corners = np.array([shuffles.base, moved[first], moved[second], both])
        shares = []
        with np.errstate(all="ignore"):
            for scale in scales:
                neither, one, other, together = scaled = scale(corners)
                if np.isfinite(scaled).sum() >= 0.9 * np.isfinite(corners).sum():
                    apart = max(_spread(one - neither), _spread(other - neither))
                    shares.append(_spread(together - one - other + neither, 4) / np.float64(apart))
        if min(shares) > 1e-6:
            size = _spread(corners[3] - corners[1] - corners[2] + corners[0], 4)
            found.append(Effect((first, second), PAIR, size * min(shares) / shares[0]))
    return found


def _mean(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if known.size else np.nan


def _spread(differences: Floats, draws: int = 2) -> float:
    """An effect's standard deviation, from sums and differences of that many draws of it."""
    size = np.abs(differences[np.isfinite(differences)]).max(initial=0.0) or 1.0
    return float(size * np.sqrt(_mean((differences / size) ** 2) / draws))


def usual_stretch(dial: Dial, trace: Trace) -> tuple[Floats, Floats]:
    """A measure's values and predictions, without the sparse ends where a curve is least sure."""
    x, y = np.array(trace.values, np.float64), trace.limits.predicted
    x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    deciles = dial.seen.deciles
    if len(deciles) < 4:
        return x, y
    margin = (deciles[-2] - deciles[1]) / 4
    usual = (x >= deciles[1] - margin) & (x <= deciles[-2] + margin)
    return (x[usual], y[usual]) if usual.sum() >= 5 else (x, y)


def _shape(dial: Dial, trace: Trace | None) -> str:
    if dial.levels:
        return LEVELS
    if trace is None:
        return ""
    x, y = usual_stretch(dial, trace)
    if len(y) < 2 or (height := np.ptp(y)) <= _NOTHING * abs(y).max():
        return FLAT
    directions = _runs(y, _TURN * height)
    if len(directions) > 1 and abs(y[-1] - y[0]) > _MOSTLY * height:
        directions = _runs(y, _LARGE_TURN * height)
    if len(directions) > 2:
        return WAVE
    if len(directions) == 2:
        return PEAK if directions[0] > 0 else DIP
    straight = abs(y - np.interp(x, x[[0, -1]], y[[0, -1]])).max() <= _BEND * height
    if directions[0] > 0:
        return LINE_UP if straight else CURVE_UP
    return LINE_DOWN if straight else CURVE_DOWN


def _runs(values: Floats, least: float) -> list[int]:
    """1 for each rise and -1 for each fall, in order, of those larger than `least`."""
    directions: list[int] = []
    low = high = values[0]
    for value in values:
        low, high = min(low, value), max(high, value)
        if value - low > least and directions[-1:] != [1]:
            directions.append(1)
            high = value
        elif high - value > least and directions[-1:] != [-1]:
            directions.append(-1)
            low = value
        if directions:
            low, high = (value, high) if directions[-1] > 0 else (low, value)
    return directions
