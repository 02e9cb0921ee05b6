"""Ways to divide rows into folds."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

import numpy as np
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from fitgraph.numerics.arrays import Indices
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.tables import levels
from fitgraph.tables.columns import from_numpy, to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.rows import RowIds, RowMask
from fitgraph.tables.table import Table

Scheme = Literal["k-fold", "leave-one-out", "by group", "forward in time", "copies together"]
Labels = list[NDArray[np.integer]]

_REMEMBERED_ROWS = 10_000_000
_FOLD = "\0fold"


class Folds(Struct, frozen=True, eq=False):
    """Each row's fold, by partition. Going `forward`, a fold trains only on earlier ones."""

    labels: Labels
    count: int
    forward: bool = False

    @classmethod
    def random(cls, table: Table, count: int, seed: int) -> "Folds":
        count = min(count, table.n_rows)
        rows = table.row_ids
        if rows.keys is None and rows.n_rows <= _REMEMBERED_ROWS:
            return cls(_random_labels(tuple(kept.count for kept in rows.kept), count, seed), count)
        return cls(rows.shuffled(seed).sections(_cuts(rows.n_rows, count)), count)

    @classmethod
    def by_group(cls, table: Table, column: str, count: int, seed: int) -> "Folds":
        encoded = list(table.select([column]).map(levels.encode_partition))
        groups = sorted({levels.label_of(v) for part in encoded for v in levels.present(*part)})
        if len(groups) < 2:
            raise InputError(f'"{column}" has only one group. Choose another column.', "column")
        count = min(count, len(groups))
        (places,) = RowIds.new([len(groups)]).shuffled(seed).sections(_cuts(len(groups), count))
        fold_of = dict(zip(groups, places.tolist(), strict=True))
        labels = [
            np.array([fold_of.get(levels.label_of(v), 0) for v in values], places.dtype)[
                codes.astype(np.intp)
            ]
            for codes, values in encoded
        ]
        return cls(labels, count)

    @classmethod
    def in_time(cls, table: Table, column: str | None, count: int) -> "Folds":
        """One more stretch than `count`, since the first is never tested."""
        stretches = min(count + 1, table.n_rows)
        cuts = _cuts(table.n_rows, stretches)
        if column is None:
            return cls(table.row_ids.sections(cuts), stretches, forward=True)
        if table.kind(column) not in ("number", "date"):
            raise InputError(f'"{column}" is not a number or a date. Choose another.', "column")
        times = list(table.select([column]).map(_numbers))
        ordered = np.partition(np.concatenate(times), [0, *cuts])
        # Cutting at values keeps the rows of one moment on the same side.
        starts = np.unique(ordered[[0, *cuts]])[1:]
        if not len(starts):
            raise InputError(f'"{column}" hardly changes, so it cannot order the rows.', "column")
        small = np.min_scalar_type(len(starts))
        labels = [np.searchsorted(starts, part, "right").astype(small) for part in times]
        return cls(labels, len(starts) + 1, forward=True)

    @property
    def tested(self) -> range:
        return range(self.forward, self.count)

    def training_rows(self, fold: int) -> list[RowMask]:
        return [RowMask.of(part < fold if self.forward else part != fold) for part in self.labels]

    def attached(self, table: Table) -> Table:
        """The table with each row's fold, so that the labels travel with the partitions."""
        arrays = [from_numpy(part) for part in self.labels]
        return table.beside(table.holding(pa.field(_FOLD, arrays[0].type), arrays))

    def narrowed(self, selections: Sequence[RowMask]) -> "Folds":
        pairs = zip(self.labels, selections, strict=True)
        return replace(self, labels=[part[kept.mask()] for part, kept in pairs])


def by_fold(data: pa.Table) -> Iterator[tuple[int, Indices]]:
    """The places of each fold's rows, in a partition of `Folds.attached`."""
    labels = fold_labels(data)
    order = np.argsort(labels, kind="stable")
    edges = np.concatenate([[0], np.cumsum(np.bincount(labels))])
    for fold, (start, stop) in enumerate(pairwise(edges)):
        if stop > start:
            yield fold, order[start:stop]


def fold_labels(data: pa.Table) -> NDArray[np.integer]:
    column = data.column(_FOLD).combine_chunks()
    stored = np.frombuffer(column.buffers()[1] or b"", f"u{column.type.bit_width // 8}")
    return stored[column.offset : column.offset + len(column)]


@lru_cache(maxsize=1)
def _random_labels(sizes: tuple[int, ...], count: int, seed: int) -> Labels:
    """Every model of a sweep asks for the same ones."""
    return RowIds.new(sizes).shuffled(seed).sections(_cuts(sum(sizes), count))


def _cuts(rows: int, count: int) -> list[int]:
    return [i * rows // count for i in range(1, count)]


def _numbers(partition: Partition) -> np.ndarray:
    return to_floats(partition.read().column(0))
