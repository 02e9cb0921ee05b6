"""Find the row of a table that has some keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitgraph.numerics.arrays import Floats
from fitgraph.tables import codes, moving
from fitgraph.tables.columns import LARGEST_EXACT, from_numpy, to_floats
from fitgraph.tables.partitions import Partition
from fitgraph_nodes.table._alike import as_type

_SLOTS_PER_KEY = 8


@dataclass(frozen=True)
class Lookup:
    """The right table's keys. `prefixes` stand for its first two keys, first three, and so on."""

    left_names: Sequence[str]
    keys: Sequence[pa.Array]
    prefixes: list[pa.Array]

    @classmethod
    def of(cls, left_names: Sequence[str], keys: Sequence[pa.Array]) -> "Lookup":
        lookup = cls(left_names, keys, [])
        for key in keys[1:]:
            before = lookup.prefixes[-1] if lookup.prefixes else keys[0]
            lookup.prefixes.append(lookup._paired(_places(before, before), _places(key, key)))
        return lookup

    def find(self, columns: Sequence[pa.Array | pa.ChunkedArray]) -> pa.Array:
        """For each row, the first right row that has its keys, or null."""
        rows = _places(columns[0], self.keys[0])
        for cells, key, prefix in zip(columns[1:], self.keys[1:], self.prefixes, strict=False):
            rows = _places(self._paired(rows, _places(cells, key)), prefix)
        return rows

    def matches(self, partition: Partition) -> pa.Array:
        return self.matches_of(partition.read(coded=True))

    def matches_of(self, data: pa.Table) -> pa.Array:
        pairs = zip(self.left_names, self.keys, strict=True)
        return self.find([as_type(data.column(name), key.type) for name, key in pairs])

    def _paired(self, first: pa.Array, second: pa.Array) -> pa.Array:
        size = from_numpy(np.array([len(self.keys[0])], np.int64))[0]
        return pc.add(pc.multiply(first, size), second)


def _places(cells: pa.Array | pa.ChunkedArray, among: pa.Array) -> pa.Array:
    if pa.types.is_floating(among.type):
        numbers, keys = to_floats(cells), to_floats(among)
        if _are_serial(keys):
            return _serial_places(numbers, keys)
        cells, among = from_numpy(numbers + 0.0), from_numpy(keys + 0.0)  # Arrow tells -0 from 0.
    return moving.for_each_value(partial(pc.index_in, value_set=among, skip_nulls=True), cells)


def _are_serial(keys: Floats) -> bool:
    """Whether they are whole numbers close together, as most identifiers are."""
    low, high = keys.min(initial=np.inf), keys.max(initial=-np.inf)
    exact = -LARGEST_EXACT < low <= high < LARGEST_EXACT
    return bool(exact and high - low < _SLOTS_PER_KEY * len(keys) and (keys == keys.round()).all())


@np.errstate(invalid="ignore")
def _serial_places(numbers: Floats, keys: Floats) -> pa.Array:
    """Such keys need no hashing: each has its own slot, between two empty ones at the ends."""
    before = int(keys.min()) - 1
    slots = np.full(int(keys.max()) - before + 2, len(keys), np.int32)
    np.minimum.at(slots, keys.astype(np.intp) - before, np.arange(len(keys), dtype=np.int32))
    whole = numbers.astype(np.intp)
    places = slots.take(whole - before, mode="clip")
    return codes.masked(from_numpy(places), (places < len(keys)) & (whole == numbers))
