"""Blocks as they are read again, once a first reading has shown what else they need."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fitgraph.reading.blocks import Block, Parsed
from fitgraph.reading.types.rules import Rule
from fitgraph.reading.types.spellings import amount_in
from fitgraph.tables.codes import is_coded
from fitgraph.tables.columns import from_numpy, from_strings


class WithoutRows(NamedTuple):
    """A block without some `rows`, which are in rising order."""

    block: Block
    rows: tuple[int, ...]

    def parse(
        self, rules: Mapping[str, Rule], markers: Sequence[str]
    ) -> tuple[Block, dict[str, Parsed]]:
        block, columns = self.block.parse(rules, markers)

        def kept(cells: pa.Array) -> pa.Array:
            # A dictionary would still hold the text of the rows that are left out.
            plain = cells.dictionary_decode() if is_coded(cells) else cells
            return plain.take(from_numpy(np.delete(np.arange(len(cells)), self.rows)))

        return self._replace(block=block), {
            name: Parsed(kept(cells), look, None if shown is None else kept(shown))
            for name, (cells, look, shown) in columns.items()
        }

    def place(self, row: int) -> str:
        for left_out in self.rows:
            row += left_out <= row
        return self.block.place(row)


class WithAmounts(NamedTuple):
    """A block in which the quantities of some columns, such as 12 kg or 7:30, are bare numbers."""

    block: Block
    names: frozenset[str]

    def parse(
        self, rules: Mapping[str, Rule], markers: Sequence[str]
    ) -> tuple[Block, dict[str, Parsed]]:
        as_text = {name: replace(rules[name], usual=None) for name in self.names & rules.keys()}
        block, columns = self.block.parse({**rules, **as_text}, markers)
        for name in as_text:
            cells, look, shown = columns[name]
            if look is None:
                columns[name] = Parsed(amounts(cells), shown=cells if shown is None else shown)
        return self._replace(block=block), columns

    def place(self, row: int) -> str:
        return self.block.place(row)


def amounts(cells: pa.Array) -> pa.Array:
    encoded = cells.dictionary_encode()
    return from_strings(list(map(amount_in, encoded.dictionary.to_pylist()))).take(encoded.indices)
