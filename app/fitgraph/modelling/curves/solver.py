"""Fit a curve to rows: sample, search, polish and judge."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from fitgraph.modelling.curves.curve import Curve
from fitgraph.modelling.curves.diagnosis import Determination, loose_parameters
from fitgraph.modelling.curves.equivalents import most_natural
from fitgraph.modelling.curves.points import Points, Rows, Sample
from fitgraph.modelling.curves.polish import Passes, Position
from fitgraph.modelling.curves.projection import Projection
from fitgraph.modelling.curves.search import Found, search
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.context import progress, step
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted

# Steps are measured in standard errors.
_SETTLED, _SETTLED_AT_CORNER, _ENOUGH_FOR_MANY_ROWS = 1e-2, 1.0, 1e-6
_STEPS, _STEPS_FOR_MANY_ROWS = 200, 30
# On a sample, an answer whose sum of squares is within this ratio may win on all the rows.
_RIVAL = 1.02
_EXTREME = 1e150


class NoValue(InputError):
    """No parameter values gave the formula a value in every row of `points`."""

    def __init__(self, points: Points) -> None:
        super().__init__(
            "The formula has no value in some rows, whatever its parameters are. Look for a "
            "logarithm, root or power of a negative number, or a division by zero. Leave such "
            "rows out, or loosen the bounds.",
            "formula",
        )
        self.points = points


class BeyondRange(InputError):
    """The best answer needs a `parameter` too large or small for a float."""

    def __init__(self, parameter: str, points: Points) -> None:
        super().__init__(
            f'The best fit needs "{parameter}" to be beyond what a number can hold (1e-308 to '
            "1e308).",
            "formula",
        )
        self.points = points


@dataclass(frozen=True, eq=False)
class Solution:
    """With a residual variance of 1, the covariance of `values` is `root @ root.T`.

    `loose` is as in `loose_parameters`, the last two
    fields are as in `Found`, and the others as in `Determination`.
    """

    values: Floats
    root: Floats
    squares: float
    rows: int
    size: int
    at_bound: list[str]
    spare: list[str]
    undetermined: list[str]
    idle_moves: Floats
    slack: Floats
    loose: list[str]
    converged: bool
    still_improving: bool
    leaves_pattern: bool


@np.errstate(all="ignore")
def solve(
    curve: Curve,
    rows: Rows,
    *,
    start: Mapping[str, float] | None = None,
    effort: int = 1,
    seed: int = 0,
) -> Solution:
    """The least-squares answer. A `start` is tried too, but never replaces the search."""
    with step(0, 4):
        sample = rows.reduce(partial(Sample.of, seed=seed))
    if sample.total_rows < max(1, len(curve.free)):
        raise InputError(
            f"The formula has {counted(len(curve.free), 'parameter')} to find, and there "
            f"{'is' if sample.total_rows == 1 else 'are'} only "
            f"{counted(sample.total_rows, 'complete row')}. Add rows, or hold some parameters.",
            "table",
        )
    points = sample.points
    unit = float(np.abs(points.weighted(points.target)).max()) or 1.0
    passes = Passes(points if sample.is_whole else rows, unit)
    scaled = replace(points, root_weights=points.weighted(np.full(len(points), 1 / unit)))
    with step(1, 4):
        found = search(curve, replace(sample, points=scaled), start or {}, effort, seed)
    with step(1, 2):
        finish = _Finish(Projection(curve, scaled), sample, passes)
        position = finish.best_of(found, start or {})
        determination = Determination.of(position)
        residual_df = sample.total_rows - determination.size
        converged = finish.is_within(
            _SETTLED_AT_CORNER if curve.has_corners else _SETTLED, position
        )
        _require_in_range(position, determination, converged, points)
        loose = loose_parameters(passes, scaled, position, determination, residual_df)
    progress(1.0)
    return Solution(
        values=position.values,
        root=determination.root / unit,
        squares=position.squares * unit * unit,
        rows=sample.total_rows,
        size=determination.size,
        at_bound=curve.names(determination.at_bound),
        spare=curve.names(determination.spare),
        undetermined=curve.names(determination.undetermined),
        idle_moves=determination.idle_moves,
        slack=determination.slack * unit,
        loose=curve.names(loose),
        converged=converged,
        still_improving=found.still_improving,
        leaves_pattern=found.leaves_pattern,
    )


@dataclass(frozen=True, eq=False)
class _Finish:
    whole: Projection
    sample: Sample
    passes: Passes

    def best_of(self, found: Found, start: Mapping[str, float]) -> Position:
        candidates = found.candidates
        best: Position | None = None
        for values, squares in zip(candidates.values, candidates.squares, strict=True):
            if best and (self.sample.is_whole or squares > _RIVAL * candidates.squares[0]):
                break
            position = self._polished(values, start)
            if position.squares < (best.squares * (1 - 1e-9) if best else np.inf):
                best = position
        if best is None:
            raise NoValue(self.sample.points)
        return best

    def is_within(self, standard_errors: float, position: Position) -> bool:
        """Whether a further step would move the answer by less than this."""
        residual_df = max(1, self.sample.total_rows - len(position.curve.free))
        allowed = standard_errors * math.sqrt(position.squares / residual_df)
        return position.remaining <= allowed + position.rounding

    def _polished(self, values: Floats, start: Mapping[str, float]) -> Position:
        values = most_natural(self.whole, values, start)
        if not self.sample.is_whole:
            here = self.passes.at(self.whole.curve, values)
            done = partial(self.is_within, _ENOUGH_FOR_MANY_ROWS)
            return self.passes.polish(here, _STEPS_FOR_MANY_ROWS, done)
        here = self.passes.at(*self._holding_spares(values, start))
        polished = self.passes.polish(here, _STEPS, lambda there: there.remaining == 0)
        return replace(polished, curve=self.whole.curve)

    def _holding_spares(self, values: Floats, start: Mapping[str, float]) -> tuple[Curve, Floats]:
        """Any value serves for a spare parameter, so it gets a plain one where that is possible."""
        curve, points = self.whole.curve, self.whole.points
        here = Passes(points, 1.0).at(curve, values)
        if here.squares == np.inf:
            return curve, values
        for place in Determination.of(here).spare:
            for plain in (start.get(curve.parameters[place], 0.0), 1.0):
                if not curve.low[place] < plain < curve.high[place]:
                    continue
                held = curve.holding(place, plain)
                again = Projection(held, points).descend(held.within_bounds(values)[None], 50)
                if self.whole.as_good(again.squares[0], here.squares):
                    curve, values = held, again.values[0]
                    break
        return curve, values


def _require_in_range(
    position: Position, determination: Determination, converged: bool, points: Points
) -> None:
    """A search that stops short with an extreme amplitude was stopped by overflow."""
    if converged and np.isfinite(determination.root).all():
        return
    typical = np.abs(points.target).max()
    for place in position.curve.linear:
        ratio = abs(position.values[place]) / typical
        if ratio > _EXTREME or 0 < ratio < 1 / _EXTREME:
            raise BeyondRange(position.curve.parameters[place], points)
