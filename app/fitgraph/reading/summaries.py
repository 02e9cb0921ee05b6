"""Rows that are sums or statistics of other rows: totals, subtotals, means and spreads.

Any row can equal a mean by chance, so evidence is weighed in bits. A match counts for as much as
it is unlikely at the precision of the values, and a label for as much as it stands out. No word is
needed, so this works in any language.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.reading.outlines import MEAN, NAMED, ODD, PLAIN, Outline
from fitgraph.tables.columns import Mask

LAST_ROWS = 12  # the most that a run of summaries may have
# In bits: what is enough with the label's, what the figures must give for each of the first few
# rows that are left out, and what raises a doubt.
_ENOUGH, _OWN, _DOUBT = 13, 3.5, 5
_NEAR_ROWS, _MOST_STARTS = 100, 8
_DECIMALS = 10.0 ** np.arange(20)


class Run(NamedTuple):
    """Summaries that follow one another, and the bits that their figures give."""

    rows: range
    bits: float


def summary_rows(table: Outline, *, whole: bool = True) -> list[int]:
    """The places of the summaries. If the table is not `whole`, only its start is given."""
    with np.errstate(all="ignore"):
        unit = _usual_unit(table.numbers)
        if found := _below_their_rows(table, unit, whole):
            return found
        above = _above_their_rows(table, unit) if whole else []
        return sorted({*above, *_of_any_rows(table.numbers, unit)})


def last_row_adds_up(table: Outline) -> bool:
    """Whether the last row is the sum of the others, with too little to be sure of it."""
    last, above = table.numbers[-1], np.nansum(table.numbers[:-1], axis=0)
    adds_up = np.abs(last - above) <= 1e-9 * np.abs(last)
    if len(table.marks) < 4 or 2 * adds_up.sum() < max(1, np.isfinite(last).sum()):
        return False
    with np.errstate(all="ignore"):
        walk = _Walk(table, _usual_unit(table.numbers), whole=True)
        run = walk.run_at(0, len(table.marks) - 1, [])
    return bool(run.bits + (table.marks[-1] > PLAIN) > _DOUBT)


def _below_their_rows(table: Outline, unit: Floats, whole: bool) -> list[int]:
    """A chance match throws a walk off, so it is tried again with ever stricter labels."""
    walk, best, found = _Walk(table, unit, whole), float(_ENOUGH), []
    for least_mark in (PLAIN, ODD, NAMED, np.inf):
        if not (runs := walk.runs(least_mark)):
            break
        if (weight := walk.weight(runs)) >= best:
            best, found = weight, [row for run in runs for row in run.rows]
        if runs[-1 if found else 0].rows.stop >= walk.stop:  # Stricter labels cannot add to that.
            break
    return found


def _above_their_rows(table: Outline, unit: Floats) -> list[int]:
    """Agencies put a total above its parts. Pivot tables do too, but for the grand total."""
    numbers, marks = table
    last = len(marks) - 1
    greatest = last > 3 and (numbers[last] > np.fmax.reduce(numbers[:last])).any()
    for end in (last - 1, last) if greatest else (last,):
        if found := _below_their_rows(Outline(numbers[end::-1], marks[end::-1]), unit, whole=True):
            rows = [end - row for row in reversed(found)]
            total = np.nansum(np.delete(numbers[:last], rows, axis=0), axis=0)
            is_total = end < last and np.isclose(total, numbers[last], rtol=1e-3).any()
            return [*rows, last] if is_total else rows
    return []


def _of_any_rows(numbers: Floats, unit: Floats) -> list[int]:
    """First rows that each sum some stretch further down: a country and its regions over states."""
    values = np.where(np.isnan(numbers), 0, numbers)
    running = values.cumsum(axis=0)
    for row, own in enumerate(values[:_NEAR_ROWS]):
        below, key = running[row:], own.argmax()
        stops = np.searchsorted(below[:, key], below[:, key] + own[key] * (1 - 1e-9))
        sums = below[np.minimum(stops, len(below) - 1)] - below
        exact = (np.abs(sums - own) <= 1e-9 * np.abs(own)).all(axis=1)
        parts = np.cumsum(values[row:, key] != 0)  # A copy beside a row of zeros is no sum.
        exact &= parts[np.minimum(stops, len(below) - 1)] - parts > 1
        if not exact.any():
            return list(range(row))
        steps = dict(zip(own, _grid(values[: 2 * _NEAR_ROWS], unit), strict=True))
        bits = sum(np.log2(1 + abs(value) / step) for value, step in steps.items())
        if bits < _ENOUGH - PLAIN + 2 * np.log2(1 + exact.argmax()):
            return list(range(row))
    return []


class _Walk:
    """Goes down a table, holding rows against the group of rows since the last summary."""

    def __init__(self, table: Outline, unit: Floats, whole: bool) -> None:
        self.numbers, self.marks = table
        self.valued = np.asarray(~np.isnan(self.numbers).all(axis=1))
        self.stop = len(self.marks) - int(self.valued[::-1].argmax())
        self.whole, self.unit = whole, unit
        # A run starts with the named rows just above its sum or mean, such as "Min" and "Max".
        unnamed = np.where(self.marks < NAMED, np.arange(len(self.marks)), -1)
        self.run_start = np.concatenate([[0], np.maximum.accumulate(unnamed)[:-1] + 1])

    @cached_property
    def grid(self) -> Floats:
        return _grid(self.numbers[self.marks < NAMED][:_NEAR_ROWS], self.unit)

    def runs(self, least_mark: float) -> list[Run]:
        """Each run of summaries, among the last rows or those whose labels have that mark."""
        runs: list[Run] = []
        totals: list[Floats] = []
        start, size = 0, 32 * _NEAR_ROWS
        while start < self.stop - 1:
            best, most = None, 0.0
            for first in self._likely_starts(start, start + size, least_mark):
                if best and first >= best.rows.stop + (LAST_ROWS if most < _ENOUGH else 0):
                    break
                run = self.run_at(start, first, totals)
                mark = self.marks[run.rows].max()
                needed = _ENOUGH if mark < least_mark else -min(0, mark)
                if run.bits > max(most, needed if run.rows.stop < self.stop else 0):
                    best, most = run, run.bits
            if best:
                runs.append(best)
                totals.append(np.nansum(self.numbers[start : best.rows.start], axis=0))
                start, size = best.rows.stop, 2 * _NEAR_ROWS
            elif start + size < self.stop:
                size *= 16
            else:
                break
        if len(runs) == 1 and self.whole and self.stop - start < LAST_ROWS / 2:
            rows, bits = runs[-1]
            if len(rows) > 1 and bits > 2 * _ENOUGH:  # What follows several statistics is another.
                runs[-1] = Run(range(rows.start, len(self.marks)), bits)
        return runs

    def weight(self, runs: list[Run]) -> float:
        """The bits of the figures and the labels. Labels count once, and less if others share."""
        found = [row for run in runs for row in run.rows]
        bits = sum(run.bits for run in runs)
        mark = np.sort(self.marks[found])[-1 - len(found) // 3]
        alike = self.valued & (self.marks >= min(mark, NAMED))
        alike[found] = False
        least = _OWN * (min(len(found), 3) + 1 + np.log2(1 + alike.sum()) * (mark >= NAMED))
        if found[-1] < self.stop - 1 and self.whole:  # Subtotals go on to the end of a table.
            least = max(least, 0 if mark > MEAN else _ENOUGH if mark >= NAMED else 3 * _ENOUGH)
        elif (highest := self.marks[found].max()) >= MEAN and not alike.any():
            least = _OWN if highest > MEAN else min(len(found), 2) * _OWN
        return 0 if bits < least else bits + max(PLAIN, mark - 3 * np.log2(1 + alike.sum()))

    def _likely_starts(self, start: int, stop: int, least_mark: float) -> list[int]:
        """Where runs may start that hold roughly the sum or the mean of the rows from `start`."""
        numbers = self.numbers[start:stop]
        places = start + np.arange(len(numbers))
        rows = places[self.marks[start:stop] >= least_mark]
        firsts, last = self.run_start[rows], places[:0]
        if self.whole and stop >= self.stop:
            last = np.arange(max(start + 1, self.stop - LAST_ROWS), self.stop)
            upper, lower = np.nonzero(last[:, None] <= last)
            firsts, rows = np.append(firsts, last[upper]), np.append(rows, last[lower])
        firsts, rows = firsts[firsts > start], rows[firsts > start]
        values, marks, filled = self.numbers[rows], self.marks[rows], ~np.isnan(numbers)
        counts = filled.cumsum(axis=0)[firsts - start - 1]
        sums = np.where(filled, numbers, 0).cumsum(axis=0)[firsts - start - 1]
        sizes = np.abs(values)
        rounding = np.minimum(self.unit / 2, 0.02 * sizes) + 1e-9 * sizes
        add_up = np.abs(values - sums) < rounding * (1 + np.sqrt(counts))
        at_end = firsts >= last.min(initial=self.stop)
        average = (np.abs(values - sums / counts) < rounding) & (at_end | (marks > PLAIN))[:, None]
        hits = add_up | average
        # Rates and codes do not add up, so a few columns will do for a sum.
        enough = (add_up.sum(axis=1) > 2 * (marks == PLAIN)) | (hits.any(axis=1) & (marks >= NAMED))
        likely = np.flatnonzero(enough | (2 * hits.sum(axis=1) > (sizes > 0).sum(axis=1)))
        if len(likely):  # Weighing is slow, so a rough count of the bits comes first.
            rivals = np.log2(np.cumsum(marks > PLAIN)[likely].clip(1))
            bits = self._rough_bits(values[likely], (sums / counts)[likely], hits[likely])
            bits += np.minimum(marks[likely], ODD) / 3 + np.where(at_end[likely], 3, -rivals)
            likely = likely[(bits > 7) | (marks[likely] > MEAN)]
        # Last rows with a label that no others have need not hold a sum or mean.
        usual = self.marks[start : last.min(initial=self.stop)].max(initial=ODD)
        starts = [
            *firsts[likely].tolist(),
            *self.run_start[last[self.marks[last] > usual]].tolist(),
        ]
        found = sorted({first for first in starts if first > start})
        return sorted({*found[:_MOST_STARTS], *found[-_MOST_STARTS:]})

    def _rough_bits(self, values: Floats, means: Floats, hits: Mask) -> Floats:
        first = self.numbers[:_NEAR_ROWS]
        reach = np.fmax((np.fmax.reduce(first) - np.fmin.reduce(first)) / 2, np.abs(values - means))
        bits = np.log2(np.fmax(reach / self._step(values), 1)).sum(axis=1, where=hits)
        return np.asarray(bits - 2.5 * np.log2(1 + (~hits & (np.abs(values) > 0)).sum(axis=1)))

    def _step(self, values: Floats) -> Floats:
        """The distance from each value to the next that is written as it is."""
        unit = np.minimum(_unit(values), self.unit)
        on_grid = np.abs(np.round(values / self.grid) * self.grid - values) < unit / 2
        return np.where(on_grid, self.grid, unit)

    def run_at(self, start: int, first: int, totals: list[Floats]) -> Run:
        """The rows from `first` that best summarise those from `start`, or earlier groups too."""
        rows = np.arange(first, min(first + LAST_ROWS, len(self.marks)))
        marks = self.marks[rows]
        computed, repeated = self._bits(rows, self.numbers[start:first], totals)
        bits, named = np.maximum(computed, repeated), marks >= NAMED
        length = int(np.where(named, bits + 3, bits + marks.clip(max=0)).cumsum().argmax()) + 1
        if totals or not self.whole or first + length < self.stop:
            # The next group may well start with a row that matches by chance, or comes again.
            bits = computed
            goes_on = named | (bits > np.where(rows == self.stop - 1, _OWN, 2 * _DOUBT))
            length = 1 + int(np.append(goes_on[1:], False).argmin())
        total = np.where(named, np.maximum(bits, -0.5), bits)[:length].sum()
        if first + length < self.stop:  # So many other rows had the chance to match.
            total -= np.log2(1 + np.sum(self.marks[start:first] >= min(NAMED, marks[0])))
        return Run(range(first, first + length), float(total))

    def _bits(self, rows: Indices, group: Floats, totals: list[Floats]) -> tuple[Floats, Floats]:
        """For each row, the evidence that it is computed from a group, and that it picks from it.

        Arrays run over rows, statistics and columns. Each statistic costs more the rarer it is.
        """
        values, marks = self.numbers[rows][:, None], self.marks[rows][:, None, None]
        found, sizes = _Statistics.of(group), np.abs(values)
        sums = list(found.total + np.cumsum([0 * found.total, *totals[:-_NEAR_ROWS:-1]], axis=0))
        sums += [found.total + sum(totals)] if rows[-1] >= self.stop - 1 else []
        error = np.abs(values - np.array([*sums, found.mean, *found.spreads, *found.picks]))
        mean, summed = len(sums), np.arange(error.shape[1])[:, None] < len(sums)
        costs = [0, *[np.log2(mean)] * (mean - 1), 2, *[4] * len(found.spreads)]

        # Summaries may be those of figures that were not yet rounded.
        slack = self.unit / 2 * np.sqrt(np.where(summed, found.n_rows, 1 / found.n_rows))
        slack = np.minimum(slack, np.where(marks >= NAMED, 0.05, 0.01) * sizes)
        hits = error <= np.minimum(_unit(values), self.unit) / 2 + slack + 1e-9 * sizes
        misses = ~hits & (error > 0) & ((found.spreads[0] != 0) | (values != found.mean))
        bits = np.where(hits, self._surprise(rows, group, found, error, summed), 0)
        mixed = (np.maximum(bits[:, 0], bits[:, mean]) - 2).clip(0).sum(axis=1) - 2
        mixed[(misses[:, 0] & misses[:, mean]).any(axis=1)] = -2  # Amounts add up, rates average.

        bits *= summed | (marks >= NAMED) | (hits.sum(axis=2) > misses.sum(axis=2))[..., None]
        scores = bits.sum(axis=2) - 2.5 * np.log2(1 + misses.sum(axis=2))
        scores[:, mean] += 3 * (self.marks[rows] == MEAN)
        computed = (scores[:, : len(costs)] - costs).max(axis=1)
        return np.maximum(computed, mixed), scores[:, len(costs) :].max(axis=1) - 2

    def _surprise(
        self, rows: Indices, group: Floats, found: "_Statistics", error: Floats, summed: Mask
    ) -> Floats:
        """The bits of a match: by chance, a value falls on any step in reach, or comes again."""
        values, marks = self.numbers[rows][:, None], self.marks[rows][:, None, None]
        sizes = np.abs(values)
        step = np.maximum(self._step(values), np.maximum(2 * error, 1e-7 * sizes))
        reach = np.fmax(2.5 * found.spreads[0], np.abs(values - found.mean))
        near = self.numbers[max(0, rows[0] - _NEAR_ROWS) : rows[0] + _NEAR_ROWS]
        again = (np.abs(near - values) <= 1e-7 * sizes).sum(axis=1, keepdims=True) - 1
        chance = np.maximum(step / np.where(found.n_rows > 1, reach, sizes), again / len(near))
        beyond = sizes > 1.01 * np.fmax.reduce(np.abs(group))
        bits = -np.log2(chance).clip(-20, 0) + summed * beyond * np.log2(found.n_rows / 2).clip(
            0, 4
        )

        # Copies of a row, and the centre of a design's few levels, need a label to mean anything.
        levels = (np.diff(np.sort(group[-_NEAR_ROWS:], axis=0), axis=0) > 0).sum(axis=0) + 1
        varied = (marks >= NAMED) | (levels > np.minimum(3, found.n_rows / 2))
        telling = beyond | (marks > MEAN) | (varied & ((np.abs(group) > 0).sum(axis=0) > 1))
        repeated = np.tril(values == np.swapaxes(values, 1, 2), -1).any(axis=2)[:, None]
        return np.where(telling & (sizes > 0) & ~repeated, np.nan_to_num(bits), 0)


class _Statistics(NamedTuple):
    """Those of each column. `spreads` starts with the standard deviation."""

    n_rows: Floats
    total: Floats
    mean: Floats
    spreads: list[Floats]
    picks: list[Floats]  # the median, the extremes and the count

    @classmethod
    def of(cls, group: Floats) -> "_Statistics":
        count, total = (~np.isnan(group)).sum(axis=0), np.nansum(group, axis=0)
        mean = total / count
        sd = np.sqrt(np.nansum((group - mean) ** 2, axis=0) / (count - 1))
        spreads = [sd, sd * np.sqrt(1 - 1 / count), sd / np.sqrt(count), sd**2, 100 * sd / mean]
        places = np.array([(count - 1) // 2, count // 2, 0 * count, count - 1]).clip(
            0, len(group) - 1
        )
        low, high, least, most = np.take_along_axis(np.sort(group, axis=0), places, axis=0)
        return cls(count, total, mean, spreads, [(low + high) / 2, least, most, count])


def _unit(values: Floats) -> Floats:
    """The value of each number's last decimal place."""
    scaled = values[..., None] * _DECIMALS
    whole = np.abs(scaled - np.round(scaled)) <= 1e-13 * np.abs(scaled)
    whole[..., -1] = True
    return np.asarray(1 / _DECIMALS[whole.argmax(axis=-1)])


def _usual_unit(numbers: Floats) -> Floats:
    """How precisely each column is written. Zeros and gaps say nothing of that."""
    values = numbers[:: 1 + len(numbers) // 30]
    telling = np.abs(values) > 0
    units = np.sort(np.where(telling, _unit(values), 1), axis=0)
    return np.asarray(units[telling.sum(axis=0) // 2 % len(units), np.arange(units.shape[1])])


def _grid(numbers: Floats, unit: Floats) -> Floats:
    """For each column, the largest step of which all the values are multiples."""
    steps = np.where(np.abs(numbers / unit) < 2**53, np.round(numbers / unit), 0)
    return np.asarray(unit * np.gcd.reduce(steps.astype(np.int64)).clip(1))
