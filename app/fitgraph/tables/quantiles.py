"""Exact quantiles of numbers that are read in parts and never all held.

A random sample shows between which two values a quantile must lie. A second pass counts the numbers
below that bracket, and keeps only those inside it. The method is Floyd and Rivest's.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.tables import codes
from fitgraph.tables.columns import Mask, stored_floats, to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.table import Table

Numbers = Callable[[Partition], pa.Array | pa.ChunkedArray]

_SORTED_WHOLE = 50_000
# A bracket of this many standard errors misses once in 400 times, and is then widened.
_MARGIN = 3.0


class _Bracket(NamedTuple):
    """Some neighbouring values with how often each occurs, and how many numbers lie `below`."""

    below: int
    values: Floats
    counts: Indices

    def at(self, place: int) -> float:
        """The number with that place among all of them in order, or NaN if it is not here."""
        found = np.searchsorted(np.cumsum(self.counts), place - self.below, "right")
        is_here = place >= self.below and found < len(self.values)
        return float(self.values[found]) if is_here else math.nan


def quantiles(table: Table, numbers: Numbers, shares: Sequence[float]) -> list[float]:
    """Of what `numbers` gives for each partition, as `numpy.nanquantile` defines them."""
    drawn = 1.0 if table.n_rows <= _SORTED_WHOLE else 2 * table.n_rows ** (-1 / 3)
    sample = np.sort(np.concatenate(list(table.scan(partial(_sample, numbers, drawn)))))
    if drawn >= 1:
        return [_between(sample.item, len(sample), share) for share in shares]
    margin = _MARGIN
    while True:
        ends = [_ends(sample, share, margin) for share in shares]
        counts, parts = zip(*table.scan(partial(_brackets, numbers, ends)), strict=True)
        found = [
            _between(_merged(brackets).at, sum(counts), share)
            for share, brackets in zip(shares, zip(*parts, strict=True), strict=True)
        ]
        if not np.isnan(found).any() or set(ends) == {(-math.inf, math.inf)}:
            return found
        margin *= 4


def _stored(cells: pa.Array | pa.ChunkedArray) -> Iterator[tuple[Floats, Mask]]:
    """Stretches of values, and which are known. Making the others NaN would double the time."""
    for chunk in cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]:
        values = stored_floats(chunk) if chunk.type == pa.float64() else to_floats(chunk)
        yield values, codes.known(chunk)


def _sample(numbers: Numbers, share: float, partition: Partition) -> Floats:
    chance, parts = np.random.default_rng(partition.index), [np.empty(0)]
    for values, known in _stored(numbers(partition)):
        if share < 1:
            drawn = chance.integers(len(values) or 1, size=math.ceil(share * len(values)))
            values, known = values.take(drawn), known.take(drawn)
        parts.append(values[known])
    sample = np.concatenate(parts)
    return sample[~np.isnan(sample)]


def _ends(sample: Floats, share: float, margin: float) -> tuple[float, float]:
    reach = margin * (math.sqrt(len(sample) * share * (1 - share)) + 1)
    low, high = math.floor(share * len(sample) - reach), math.ceil(share * len(sample) + reach)
    return sample[low] if low >= 0 else -math.inf, sample[high] if high < len(sample) else math.inf


def _brackets(
    numbers: Numbers, ends: Sequence[tuple[float, float]], partition: Partition
) -> tuple[int, list[_Bracket]]:
    """How many numbers are known, and what they put in each bracket."""
    count, below, inside = 0, [0] * len(ends), [[np.empty(0)] for _ in ends]
    for values, known in _stored(numbers(partition)):
        count += int(np.count_nonzero(known & (values == values)))
        for place, (low, high) in enumerate(ends):
            not_above = known & (values <= high)
            inside[place].append(values.compress(not_above & (values >= low)))
            below[place] += int(np.count_nonzero(not_above)) - len(inside[place][-1])
    found = (np.unique(np.concatenate(parts), return_counts=True) for parts in inside)
    return count, [_Bracket(fewer, *each) for fewer, each in zip(below, found, strict=True)]


def _merged(brackets: Sequence[_Bracket]) -> _Bracket:
    below, values, counts = zip(*brackets, strict=True)
    order = np.argsort(joined := np.concatenate(values))
    return _Bracket(sum(below), joined[order], np.concatenate(counts)[order])


def _between(number_at: Callable[[int], float], count: int, share: float) -> float:
    if not count:
        return math.nan
    place = (count - 1) * share
    low, high, beyond = number_at(math.floor(place)), number_at(math.ceil(place)), place % 1
    return low if low == high else low * (1 - beyond) + high * beyond
