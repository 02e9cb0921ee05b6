"""Rows that summarise others: statistics at either end of a table, and subtotals within it.

Their figures give bits of evidence (`statistics`), and so do their labels (`outlines`).
"""

from typing import NamedTuple

import numpy as np

from fitgraph.numerics.arrays import Floats
from fitgraph.reading.outlines import COMMON, COUNTED, MEAN, NAMED, ODD, PLAIN, Outline
from fitgraph.reading.statistics import NEAR_ROWS, Scales, Statistics

LAST_ROWS = 12  # the most that a run of summaries may have
# In bits: what is enough with the label's, what the figures must give for each of the first few
# rows that are left out, and what raises a doubt.
_ENOUGH, _OWN, _DOUBT = 13, 3.5, 5
_BEYOND_DOUBT = 50  # so that a long table need not be searched for subtotals too
_MOST_STARTS, _FEW_ROWS = 8, 4


class Run(NamedTuple):
    """Summaries that follow one another, and the bits that their figures give."""

    rows: range
    bits: float


class _Reading(NamedTuple):
    """Some rows taken for the summaries, and the evidence for that."""

    weight: float
    rows: list[int]


@np.errstate(all="ignore")
def summary_rows(table: Outline, *, whole: bool = True) -> list[int]:
    """The places of the summaries. If the table is not `whole`, only its start is given."""
    scales = Scales(table)
    below = _below_their_rows(table, scales, whole)
    # Among few rows, the data may also pass for statistics of the statistics.
    settled = not whole or (below.rows and len(table.marks) > NEAR_ROWS)
    above = below if settled else _above_their_rows(table, scales)
    if below.rows and below.weight >= above.weight:
        return sorted([*below.rows, *_headings(table, below.rows)])
    # A schedule that totals no column still counts the rows of each group.
    counting = np.flatnonzero((table.marks == COUNTED) & np.isnan(table.numbers).all(axis=1))
    return sorted({*above.rows, *_of_any_rows(table.numbers, scales), *counting.tolist()})


def _headings(table: Outline, summaries: list[int]) -> list[int]:
    """The rows without values that open the groups, if several groups each have one."""
    starts = {0, *(row + 1 for row in summaries[:-1])} - {*summaries}
    found = [row for row in starts if np.isnan(table.numbers[row]).all()]
    return found if len(found) == len(starts) > 1 else []


@np.errstate(all="ignore")
def last_row_adds_up(table: Outline) -> bool:
    """Whether the last row is the sum of the others, with too little to be sure of it."""
    last, above = table.numbers[-1], np.nansum(table.numbers[:-1], axis=0)
    adds_up = np.abs(last - above) <= 1e-9 * np.abs(last)
    if len(table.marks) < 4 or 2 * adds_up.sum() < max(1, np.isfinite(last).sum()):
        return False
    run = _Walk(table, Scales(table), whole=True).run_at(0, len(table.marks) - 1, [])
    return bool(run.bits + (table.marks[-1] > PLAIN) > _DOUBT)


def _below_their_rows(table: Outline, scales: Scales, whole: bool) -> _Reading:
    """A chance match throws a walk off, so it is tried again with ever stricter labels."""
    walk = _Walk(table, scales, whole)
    best = walk.reading(walk.last_statistics() if whole else [])
    if best.weight > _BEYOND_DOUBT and table.marks[: best.rows[0]].max() < ODD:
        return best
    for least_mark in (COMMON, ODD, NAMED):
        if not (runs := walk.runs(least_mark)):
            break
        if not (len(runs) == 1 and runs[0].rows.start in best.rows):
            best = max(best, walk.reading(runs))
        if best.rows and runs[-1].rows.stop >= walk.stop:  # Stricter labels cannot add to that.
            break
    return best


def _above_their_rows(table: Outline, scales: Scales) -> _Reading:
    """Agencies put a total above its parts. Pivot tables do too, but for the grand total."""
    numbers, marks = table
    last = len(marks) - 1

    def upturned(end: int) -> _Reading:
        weight, found = _below_their_rows(Outline(numbers[end::-1], marks[end::-1]), scales, True)
        return _Reading(weight, [end - row for row in reversed(found)])

    greatest = last > 3 and (numbers[last] > np.fmax.reduce(numbers[:last])).any()
    if greatest and marks[last] > COMMON and (rows := upturned(last - 1).rows):
        total = np.nansum(np.delete(numbers[:last], rows, axis=0), axis=0)
        if np.isclose(total, numbers[last], rtol=1e-3).any():
            return _Reading(np.inf, [*rows, last])
    return upturned(last)


def _of_any_rows(numbers: Floats, scales: Scales) -> list[int]:
    """First rows that each sum some stretch further down: a country and its regions over states."""
    values = np.where(np.isnan(numbers), 0, numbers)
    running = values.cumsum(axis=0)
    for row, own in enumerate(values[:NEAR_ROWS]):
        below, key = running[row:], own.argmax()
        stops = np.searchsorted(below[:, key], below[:, key] + own[key] * (1 - 1e-9))
        sums = below[np.minimum(stops, len(below) - 1)] - below
        exact = (np.abs(sums - own) <= 1e-9 * np.abs(own)).all(axis=1)
        parts = np.cumsum(values[row:, key] != 0)  # A copy beside a row of zeros is no sum.
        exact &= parts[np.minimum(stops, len(below) - 1)] - parts > 1
        if not exact.any():
            return list(range(row))
        steps = dict(zip(own, scales.grid, strict=True))
        bits = sum(np.log2(1 + abs(value) / step) for value, step in steps.items())
        if bits < _ENOUGH - PLAIN + 2 * np.log2(1 + exact.argmax()):
            return list(range(row))
    return []


class _Walk:
    """Goes down a table, holding rows against the group of rows since the last summary."""

    def __init__(self, table: Outline, scales: Scales, whole: bool) -> None:
        self.table, self.scales, self.whole = table, scales, whole
        self.numbers, self.marks = table
        self.valued = np.asarray(~np.isnan(self.numbers).all(axis=1))
        self.stop = len(self.marks) - int(self.valued[::-1].argmax())
        # A run starts with the named rows just above its sum or mean, such as "Min" and "Max".
        unnamed = np.where(self.marks < NAMED, np.arange(len(self.marks)), -1)
        self.run_start = np.concatenate([[0], np.maximum.accumulate(unnamed)[:-1] + 1])

    def last_statistics(self) -> list[Run]:
        """The last rows that best pass for statistics of all the rows above them, if any do."""
        rows = np.arange(max(2, self.stop - LAST_ROWS), self.stop)
        if not len(rows := rows[np.logical_and.accumulate(self.marks[rows][::-1] > COMMON)[::-1]]):
            return []
        found = Statistics.of(self.numbers[: self.stop - 1], groups=len(rows))
        marks, valued = self.marks[rows], self.valued[rows]
        if marks[-1] < NAMED:  # Weighing is slow, and mostly neither end of a run matches.
            ends = self.numbers[np.array([rows, np.full_like(rows, rows[-1])])]
            error = np.abs(ends[:, :, None] - found.values) / self.scales.unit
            if not ((error < 0.75).sum(axis=-1) > 3 * (error > 0.75).sum(axis=-1)).any():
                return []
        # Each row of `bits` is for one first statistic. A few may be of kinds that are not tried.
        bits = np.triu(self.scales.bits(rows, found, self.table).clip(-1))
        unknown = np.count_nonzero((bits < 0) & valued & (marks < NAMED), axis=1)
        scores = bits.sum(axis=1) + np.triu(PLAIN * (valued & (marks < ODD))).sum(axis=1)
        scores += np.minimum.accumulate(marks[::-1])[::-1].clip(PLAIN, ODD)
        scores[2 * unknown > np.count_nonzero(bits > 0, axis=1)] = -np.inf
        if scores[best := int(scores.argmax())] == -np.inf:
            return []
        return [Run(range(rows[best], len(self.marks)), bits[best].sum())]

    def runs(self, least_mark: float) -> list[Run]:
        """Each run of summaries that has a sum or mean, and a label with at least that mark."""
        runs: list[Run] = []
        totals: list[Floats] = []
        start, size = 0, 32 * NEAR_ROWS
        while start < self.stop - 1:
            best, most = None, 0.0
            for first in self._likely_starts(start, start + size, least_mark):
                if best and first >= best.rows.stop + (LAST_ROWS if most < _ENOUGH else 0):
                    break
                run = self.run_at(start, first, totals)
                plain = run.rows.stop < self.stop and self.marks[run.rows].max() < ODD
                if run.bits > max(most, -PLAIN if plain else 0):
                    best, most = run, run.bits
            if best:
                runs.append(best)
                totals.append(np.nansum(self.numbers[start : best.rows.start], axis=0))
                start, size = best.rows.stop, 2 * NEAR_ROWS
            elif start + size < self.stop:
                size *= 16
            else:
                break
        # Between a total and the last total of a bill lie its tax and discounts.
        if runs and self.whole and 0 < self.stop - start <= _FEW_ROWS:
            rows, bits = runs[-1]
            of_all_groups = len(runs) == 1 or len(rows) > 1
            if of_all_groups and min(self.marks[[rows[-1], self.stop - 1]]) > MEAN:
                runs[-1] = Run(range(rows.start, self.stop), bits)
        return runs

    def reading(self, runs: list[Run]) -> _Reading:
        """The bits of the figures and the labels. Labels count once, and less if others share."""
        found = [row for run in runs for row in run.rows]
        bits = sum(run.bits for run in runs)
        if bits < _OWN:
            return _Reading(0, [])
        mark, highest = np.sort(self.marks[found])[[-1 - len(found) // 3, -1]]
        alike = self.valued & (self.marks >= min(mark, NAMED))
        alike[found] = False
        least = _OWN * (min(len(found), 3) + 1 + np.log2(1 + alike.sum()) * (mark >= NAMED))
        if found[-1] < self.stop - 1 and self.whole:  # Subtotals go on to the end of a table.
            least = max(least, 0 if mark > MEAN else _ENOUGH if mark >= NAMED else 3 * _ENOUGH)
        elif not alike.any() and (highest >= MEAN or np.sum(self.marks[found] >= NAMED) > 1):
            least = _OWN if highest > MEAN else min(len(found), 2) * _OWN
        weight = bits + max(PLAIN, mark - 3 * np.log2(1 + alike.sum()))
        return _Reading(weight, found) if bits >= least and weight >= _ENOUGH else _Reading(0, [])

    def _likely_starts(self, start: int, stop: int, least_mark: float) -> list[int]:
        """Where runs may start that hold roughly the sum or the mean of the rows from `start`."""
        numbers = self.numbers[start:stop]
        rows = start + np.flatnonzero(self.marks[start:stop] >= least_mark)
        rows = rows[self.run_start[rows] > start]
        firsts = self.run_start[rows]
        values, marks, filled = self.numbers[rows], self.marks[rows], ~np.isnan(numbers)
        counts = filled.cumsum(axis=0)[firsts - start - 1]
        sums = np.where(filled, numbers, 0).cumsum(axis=0)[firsts - start - 1]
        sizes = np.abs(values)
        rounding = np.minimum(self.scales.unit / 2, 0.02 * sizes) + 1e-9 * sizes
        add_up = np.abs(values - sums) < rounding * (1 + np.sqrt(counts))
        at_end = self.whole & (rows >= self.stop - LAST_ROWS)
        average = (np.abs(values - sums / counts) < rounding) & (at_end | (marks > PLAIN))[:, None]
        hits = add_up | average
        # Rates and codes do not add up, so a few columns will do for a sum.
        enough = (add_up.sum(axis=1) > 2 * (marks <= PLAIN)) | (hits.any(axis=1) & (marks >= NAMED))
        likely = np.flatnonzero(enough | (2 * hits.sum(axis=1) > (sizes > 0).sum(axis=1)))
        if len(likely):  # Weighing is slow, so a rough count of the bits comes first.
            values, hits, top = values[likely], hits[likely], self.numbers[:NEAR_ROWS]
            spread = (np.fmax.reduce(top) - np.fmin.reduce(top)) / 2
            reach = np.fmax(spread, np.abs(values - (sums / counts)[likely]))
            bits = np.log2(np.fmax(reach / self.scales.step(values), 1)).sum(axis=1, where=hits)
            bits -= 2.5 * np.log2(1 + (~hits & (np.abs(values) > 0)).sum(axis=1))
            rivals = np.log2(np.cumsum(marks > PLAIN)[likely].clip(1))
            bits += np.minimum(marks[likely], ODD) / 3 + np.where(at_end[likely], 3, -rivals)
            likely = likely[(bits > 7) | (marks[likely] > MEAN)]
        found = sorted({*firsts[likely].tolist()})
        return sorted({*found[:_MOST_STARTS], *found[-_MOST_STARTS:]})

    def run_at(self, start: int, first: int, totals: list[Floats]) -> Run:
        """The rows from `first` that best summarise those from `start`, or earlier groups too."""
        rows = np.arange(first, min(first + LAST_ROWS, len(self.marks)))
        group, marks = self.numbers[start:first], self.marks[rows]
        own = np.nansum(group, axis=0)
        sums = [*(own + np.cumsum(totals[:-NEAR_ROWS:-1], axis=0))] if totals else []
        sums += [own + sum(totals)] if len(totals) >= NEAR_ROWS else []
        [bits] = self.scales.bits(rows, Statistics.of(group), self.table, sums)
        # The next group may well start with a row that matches by chance.
        named = marks >= NAMED
        goes_on = named | (bits > np.where(rows == self.stop - 1, _OWN, 2 * _DOUBT))
        length = 1 + int(np.append(goes_on[1:], False).argmin())
        total = np.where(named, np.maximum(bits, -0.5), bits)[:length].sum()
        if first + length < self.stop:  # So many other rows had the chance to match.
            total -= np.log2(1 + np.sum(self.marks[start:first] >= min(NAMED, marks[0])))
        return Run(range(first, first + length), float(total))
