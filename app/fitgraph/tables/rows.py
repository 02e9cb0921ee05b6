"""The identity and order of a table's rows, held apart from their data.

Rows stay stored in the order of their source. A filter or a split is one bit for each row, and a
shuffle is a rule that gives each row a sort key. So a fit, which does not depend on order, reads
memory and files straight through, and rows are put in order only to be shown or written.
"""

import os
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from fitgraph.numerics.arrays import Indices
from fitgraph.runtime.copying import replace
from fitgraph.runtime.parallel import map_partitions
from fitgraph.tables.columns import Mask

Keys = NDArray[np.uint64]

LEADING_ROWS = 1000
_BUCKET_BITS = 12
_HELD_KEYS = 2**22  # So few need not be drawn a second time.


class RowMask(Struct, frozen=True):
    """Which of `size` stored rows are kept. Without `bits`, all are."""

    size: int
    count: int
    bits: bytes | None = None

    @classmethod
    def every(cls, size: int) -> "RowMask":
        return cls(size, size)

    @classmethod
    def of(cls, mask: Mask) -> "RowMask":
        count = int(np.count_nonzero(mask))
        return cls(len(mask), count, None if count == len(mask) else np.packbits(mask).tobytes())

    def mask(self) -> Mask:
        if self.bits is None:
            return np.ones(self.size, np.bool_)
        return np.unpackbits(np.frombuffer(self.bits, np.uint8), count=self.size).view(np.bool_)

    def indices(self) -> Indices:
        return np.flatnonzero(self.mask())

    def narrowed(self, inner: "RowMask") -> "RowMask":
        """Apply a further selection, given over the rows that this one keeps."""
        if inner.bits is None:
            return self
        if self.bits is None:
            return inner
        mask = np.zeros(self.size, np.bool_)
        mask[self.indices()] = inner.mask()
        return RowMask.of(mask)


class SortKeys(Struct, frozen=True, eq=False):
    """One partition's sort keys: a stretch of a seed's random stream, or given outright."""

    kept: RowMask
    seed: int = 0
    offset: int = 0
    given: Keys | None = None

    def values(self) -> Keys:
        keys = self.given
        if keys is None:
            keys = np.random.PCG64(self.seed).advance(self.offset).random_raw(self.kept.size)
        return keys if self.kept.bits is None else keys[self.kept.indices()]


class RowIds(Struct, frozen=True, eq=False, dict=True):
    """Which rows of which source a value holds, partition by partition, and in what order."""

    source: str
    kept: tuple[RowMask, ...]
    keys: tuple[SortKeys, ...] | None = None
    key_bits: int = 64
    split_by: tuple[str, ...] = ()
    """The columns by which Split by Group made these rows one group."""

    @classmethod
    def new(cls, sizes: Sequence[int], source: str | None = None) -> "RowIds":
        """All the rows of a source. Readers name it, so that a second read is the same source."""
        return cls(source or os.urandom(16).hex(), tuple(map(RowMask.every, sizes)))

    @cached_property
    def offsets(self) -> list[int]:
        """Where each partition starts among the stored rows, and where the last one ends."""
        return [0, *accumulate(selection.count for selection in self.kept)]

    @property
    def n_rows(self) -> int:
        return self.offsets[-1]

    def narrowed(self, selections: Sequence[RowMask]) -> "RowIds":
        kept = tuple(a.narrowed(b) for a, b in zip(self.kept, selections, strict=True))
        keys = self.keys and tuple(
            replace(part, kept=part.kept.narrowed(selection))
            for part, selection in zip(self.keys, selections, strict=True)
        )
        return replace(self, kept=kept, keys=keys)

    def shuffled(self, seed: int) -> "RowIds":
        """Order the rows by `argsort(PCG64(seed).random_raw(rows))`."""
        if self.keys is not None:
            stream = np.random.PCG64(seed).random_raw(self.n_rows)
            return self.reordered(np.argsort(stream, kind="stable"))
        keys = tuple(
            SortKeys(RowMask.every(stop - start), seed, start)
            for start, stop in pairwise(self.offsets)
        )
        return replace(self, keys=keys, key_bits=64)

    def reordered(self, order: Indices) -> "RowIds":
        """Put the row that is now at `order[i]` in place i."""
        ranks = np.empty(self.n_rows, np.uint64)
        ranks[order if self.keys is None else self.order[order]] = np.arange(self.n_rows)
        keys = tuple(
            SortKeys(RowMask.every(stop - start), given=ranks[start:stop])
            for start, stop in pairwise(self.offsets)
        )
        return replace(self, keys=keys, key_bits=self.n_rows.bit_length())

    @cached_property
    def order(self) -> Indices:
        """For each place in the table, the stored row that stands there."""
        if self.keys is None:
            return np.arange(self.n_rows)
        keys = np.concatenate([part.values() for part in self.keys])
        order = np.argsort(keys)
        ordered = keys[order]
        # The stable sort is several times slower, and random keys almost never tie.
        return np.argsort(keys, kind="stable") if (ordered[1:] == ordered[:-1]).any() else order

    @cached_property
    def leaders(self) -> Indices:
        """The start of `order`, found without sorting the rest: for previews."""

        def smallest(part: SortKeys) -> tuple[Indices, Keys]:
            keys = part.values()
            last = min(LEADING_ROWS, len(keys)) - 1
            rows = np.flatnonzero(keys <= np.partition(keys, last)[last] if len(keys) else keys)
            return rows, keys[rows]

        assert self.keys is not None
        rows, keys = zip(*map_partitions(smallest, self.keys), strict=True)
        stored = np.concatenate([r + start for r, start in zip(rows, self.offsets, strict=False)])
        return np.asarray(stored[np.argsort(np.concatenate(keys), kind="stable")[:LEADING_ROWS]])

    def ranks(self) -> Indices:
        """For each stored row, its place in the table."""
        ranks = np.empty(self.n_rows, np.intp)
        ranks[self.order] = np.arange(self.n_rows)
        return ranks

    def sections(self, cuts: Sequence[int]) -> list[NDArray[np.integer]]:
        """For each stored row, how many of the rising `cuts` lie at or before its place.

        Keys are counted into buckets and only a bucket that holds a cut is sorted, so the work
        is linear and a large table's keys are never all in memory.
        """
        label_type = np.min_scalar_type(len(cuts))
        places = np.asarray(cuts, np.intp)
        keys = self.keys
        if keys is None:
            return [
                np.repeat(
                    np.arange(len(cuts) + 1, dtype=label_type),
                    np.diff(places.clip(start, stop), prepend=start, append=stop),
                )
                for start, stop in pairwise(self.offsets)
            ]
        shift = np.uint64(max(0, self.key_bits - _BUCKET_BITS))

        held: dict[SortKeys, Keys] = {}

        def count(part: SortKeys) -> Indices:
            values = part.values()
            if self.n_rows <= _HELD_KEYS:
                held[part] = values
            return np.bincount((values >> shift).view(np.int64), minlength=2**_BUCKET_BITS)

        counts = sum(map_partitions(count, keys), np.zeros(2**_BUCKET_BITS, np.intp))
        ends = np.cumsum(counts)
        first_label = np.searchsorted(places, ends - counts, "right").astype(label_type)
        is_cut = first_label != np.searchsorted(places, ends - 1, "right")

        def label(part: SortKeys) -> tuple[NDArray[np.integer], Indices, Keys]:
            values = held.pop(part) if part in held else part.values()
            buckets = (values >> shift).view(np.int64)
            unsettled = np.flatnonzero(is_cut.take(buckets))
            return first_label.take(buckets), unsettled, values[unsettled]

        labels, unsettled, unsettled_keys = zip(*map_partitions(label, keys), strict=True)
        near = np.concatenate(unsettled_keys)
        order = np.argsort(near, kind="stable")
        rows_elsewhere = np.cumsum(np.where(is_cut, 0, counts))
        settled = np.empty(len(near), label_type)
        near_places = np.arange(len(near)) + rows_elsewhere[near[order] >> shift]
        settled[order] = np.searchsorted(places, near_places, "right")
        start = 0
        for part_labels, where in zip(labels, unsettled, strict=True):
            part_labels[where] = settled[start : start + len(where)]
            start += len(where)
        return list(labels)

    def same_order(self, other: "RowIds") -> bool:
        """Whether two selections of the same rows also agree on their order."""
        return self.keys is other.keys or np.array_equal(self.order, other.order)
