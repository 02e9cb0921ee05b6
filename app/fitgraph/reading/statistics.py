"""How strongly some rows' figures show them to be statistics of a group of other rows.

Any row can equal a mean by chance, so evidence is weighed in bits. A match counts for as much as
it is unlikely at the precision of the values. No word is needed, so this works in any language.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.reading.outlines import MEAN, NAMED, PLAIN, Outline
from fitgraph.tables.columns import Mask

NEAR_ROWS = 100
_DECIMALS = 10.0 ** np.arange(20)
# The extremes, the median, and the quartiles by spreadsheets' two rules: each is a share of the
# way along the sorted values, and so many places further.
_SHARES = np.array([0, 1, 0.5, 0.25, 0.75, 0.25, 0.75])[:, None]
_FURTHER = np.array([0, 0, 0, 0, 0, -0.5, 0.5])[:, None]
# The bits that choosing each of `Statistics.values` costs, since some are rarer than others.
_COSTS = [0, 2, 3, 3, 3, 3, 4, 4, 5, 5, 3, 4, 5, 5, 5, 5, 5, 5, 5]
_SUM, _MEAN, _SD, _QUANTILES = 0, 1, 2, slice(3, 3 + len(_SHARES))


class Statistics(NamedTuple):
    """`values` runs over groups, statistics and columns."""

    counts: Floats
    values: Floats

    @classmethod
    def of(cls, rows: Floats, groups: int = 1) -> "Statistics":
        """The last group has all the rows, and each before it has one fewer."""
        shared = len(rows) - groups + 1

        def running(cells: Floats) -> Floats:
            cells = np.where(np.isnan(rows), 0, cells)
            return np.asarray(cells[: shared - 1].sum(axis=0) + cells[shared - 1 :].cumsum(axis=0))

        count, total = running(np.ones(1)), running(rows)
        mean, centre = total / count, np.nan_to_num(total[0] / count[0])
        sd = np.sqrt((running((rows - centre) ** 2) - count * (mean - centre) ** 2) / (count - 1))
        quantiles = _quantiles(rows[:shared], rows[shared:], count).swapaxes(0, 1)
        spreads = [sd * np.sqrt(1 - 1 / count), sd / np.sqrt(count), 2 * sd, sd**2, sd / mean]
        others = [count, quantiles[1] - quantiles[0], *spreads, 100 * sd / mean]
        others.append(np.exp(running(np.log(rows)) / count))
        return cls(count[:, None], np.array([total, mean, sd, *quantiles, *others]).swapaxes(0, 1))


def _quantiles(shared: Floats, more: Floats, counts: Floats) -> Floats:
    """Each further row moves a rank by at most one, so the shared rows are sorted only once."""
    reach, width = more.shape
    ordered = np.vstack([np.full_like(more, -np.inf), np.sort(shared, axis=0), more * np.nan])
    last = counts[:, None] - 1
    places = np.clip(_SHARES * last + _FURTHER, 0, last.clip(0))
    ranks = np.array([np.floor(places), np.ceil(places)], np.intp)
    near = ordered[ranks[..., None] + np.arange(reach + 1), np.arange(width)[:, None]]
    added = np.where(np.tri(reach + 1, reach, -1)[:, None, None], more.T, np.nan)
    near = np.concatenate([near, np.broadcast_to(added, (*ranks.shape, reach))], axis=-1)
    low, high = np.sort(near)[..., reach]
    return np.asarray(low + (high - low) * (places % 1))


class Scales:
    """Weighs the rows of a table. `unit` is the last decimal place of each column's values."""

    def __init__(self, table: Outline) -> None:
        self.table = table
        values = table.numbers[:: 1 + len(table.numbers) // 30]
        telling = np.abs(values) > 0  # Zeros and gaps say nothing of precision.
        units = np.sort(np.where(telling, _unit(values), 1), axis=0)
        self.unit = units[telling.sum(axis=0) // 2 % len(units), np.arange(units.shape[1])]

    @cached_property
    def grid(self) -> Floats:
        """For each column, the largest step of which all the values are multiples."""
        steps = self.table.numbers[self.table.marks < NAMED][:NEAR_ROWS] / self.unit
        whole = np.where(np.abs(steps) < 2**53, np.round(steps), 0).astype(np.int64)
        return np.asarray(self.unit * np.gcd.reduce(whole).clip(1))

    def step(self, values: Floats) -> Floats:
        """The distance from each value to the next that is written as it is."""
        unit = np.minimum(_unit(values), self.unit)
        on_grid = np.abs(np.round(values / self.grid) * self.grid - values) < unit / 2
        return np.where(on_grid, self.grid, unit)

    def bits(
        self, rows: Indices, found: Statistics, table: Outline, sums: Sequence[Floats] = ()
    ) -> Floats:
        """For each group and row, the evidence that the row is one of the group's statistics.

        It may also be one of some further `sums`. Arrays run over groups, rows, statistics and
        columns.
        """
        values, marks = table.numbers[rows][:, None], table.marks[rows][:, None, None]
        known = np.hstack([found.values, np.array([sums])]) if sums else found.values
        costs = np.array([*_COSTS, *[np.log2(1 + len(sums))] * len(sums)])
        summed = np.array([True, *[False] * (len(_COSTS) - 1), *[True] * len(sums)])[:, None]
        sizes, error = np.abs(values), np.abs(values - known[:, None])
        count = found.counts[:, None]
        mean, sd, least, most = (known[:, None, [place]] for place in range(_MEAN, _SD + 3))

        # Summaries may be those of figures that were not yet rounded.
        slack = self.unit * np.where(summed, np.sqrt(count) / 2, 0.75 / np.sqrt(count))
        slack = np.minimum(slack, np.where(marks >= NAMED, 0.05, 0.01) * sizes)
        slack[:, :, _QUANTILES] = 0
        hits = error <= np.minimum(_unit(values), self.unit) / 2 + slack + 1e-9 * sizes
        misses = ~hits & (error > 0) & ((sd != 0) | (values != mean))
        # Beside its sums, a total may hold means that are weighted.
        misses &= ~(summed & (marks > MEAN) & (least < values) & (values < most))

        # By chance, a value falls on any step in reach, or comes again.
        near = table.numbers[max(0, rows[0] - NEAR_ROWS) : rows[-1] + 1]
        same = np.abs(near - values) <= 1e-7 * sizes
        again = np.zeros((len(rows), len(costs), 1)) + same.sum(axis=1, keepdims=True) - 1
        again[:, _QUANTILES] -= 1
        step = np.maximum(np.maximum(self.step(values), 1e-7 * sizes), 2 * error)
        reach = np.where(count > 1, np.fmax(2.5 * sd, np.abs(values - mean)), sizes)
        bits = -np.log2(np.maximum(step / reach, again / len(near))).clip(-20, 0)
        beyond = sizes > 1.01 * np.maximum(most, -least)
        # A series that has levelled off is near its own extremes, and near the row before.
        moved = np.abs(values - table.numbers[rows - 1][:, None]) / step
        bits = np.where(marks > PLAIN, bits, np.fmin(bits, np.log2(1 + moved) * 2))
        bits += (summed & beyond) * np.log2(count / 2).clip(0, 4)

        # The centre of a design's few levels needs a label, and equal columns count once.
        levels = (np.diff(np.sort(near, axis=0), axis=0) > 0).sum(axis=0) + 1
        varied = (count > 1) & ((marks >= NAMED) | (levels > np.minimum(3, count / 2)))
        twin = np.tril(values == values.swapaxes(1, 2), -1).any(axis=2)[:, None]
        telling = (beyond | varied | (marks > MEAN)) & (sizes > 0) & ~twin
        bits = np.where(hits & telling & (bits > 0), bits, 0)

        # Repeating one row explains all its figures at once, and repeating several shows nothing.
        copies = (same | np.isnan(values)).all(axis=2).sum(axis=1, keepdims=True) - 1
        level = (copies > 1) & (marks[..., 0] < NAMED)
        limit = np.where(level, 0, np.where(copies, np.log2(len(near)) + 4, np.inf))
        scores = np.where(_may_be(hits, misses, marks[..., 0]) | summed.T, bits.sum(axis=-1), 0)
        quantiles = scores[..., _QUANTILES]
        np.minimum(quantiles, limit, out=quantiles)
        scores -= 2.5 * np.log2(1 + misses.sum(axis=-1)) + costs
        scores[..., _MEAN] += 3 * (table.marks[rows] == MEAN)
        return np.asarray(np.maximum(scores.max(axis=-1), _sums_and_means(bits, misses)))


def _may_be(hits: Mask, misses: Mask, marks: Indices) -> Mask:
    """Which statistics a row's label allows, given the columns that do not match."""
    missed, labelled = misses.sum(axis=-1), marks >= PLAIN
    allowed = (missed == 0) | (labelled & (hits.sum(axis=-1) > missed))
    allowed[..., _QUANTILES] = labelled & (missed[..., _QUANTILES] == 0)
    return np.asarray(allowed | (marks >= NAMED))


def _sums_and_means(bits: Floats, misses: Mask) -> Floats:
    """The evidence for a row in which amounts add up and rates average."""
    mixed = (np.maximum(bits[:, :, _SUM], bits[:, :, _MEAN]) - 2).clip(0).sum(axis=-1) - 2
    return np.where((misses[:, :, _SUM] & misses[:, :, _MEAN]).any(axis=-1), -2, mixed)


def _unit(values: Floats) -> Floats:
    """The value of each number's last decimal place."""
    scaled = values[..., None] * _DECIMALS
    whole = np.abs(scaled - np.round(scaled)) <= 1e-13 * np.abs(scaled)
    whole[..., -1] = True
    return np.asarray(1 / _DECIMALS[whole.argmax(axis=-1)])
