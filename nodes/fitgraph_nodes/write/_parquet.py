"""A table as Parquet, with each column stored in the way that suits its first rows."""

from base64 import b64encode
from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from fitgraph.sdk import Table
from fitgraph.tables import codes

_BATCH_ROWS = 32_768


def write(table: Table, path: Path) -> None:
    first = (
        max(table.partitions(), key=attrgetter("n_rows")).read().slice(0, codes.SAMPLE_CELLS + 1)
    )
    kinds = {name: table.kind(name) for name in table.names}
    repeating = {name for name in kinds if kinds[name] != "other" and codes.repeats(first[name])}
    texts = {name for name in kinds if kinds[name] == "text"}
    # Compressing floats that seldom repeat would save a quarter at most, and take most of the time.
    # Their ranges, by which a reader may skip row groups, seldom differ between the groups.
    measured = {f.name for f in table.schema if pa.types.is_floating(f.type)} - repeating
    # The writer has one thread, so the others code the text for it.
    coded = partial(_with_codes, [name for name in repeating if first[name].type == pa.string()])
    with (
        pa.OSFile(str(path), "wb") as file,
        ParquetWriter(
            file,
            coded(first).schema,
            use_dictionary=[*texts | repeating],
            compression={name: "none" if name in measured else "snappy" for name in kinds},
            write_statistics=[name for name in kinds if name not in measured],
            write_batch_size=_BATCH_ROWS,
            store_schema=False,
        ) as writer,
    ):
        # Readers are to see the table's own types, in which text is no dictionary.
        writer.add_key_value_metadata({"ARROW:schema": b64encode(table.schema.serialize())})
        for batch in table.batches(coded):
            if batch.num_rows:
                writer.write_table(batch)


def _with_codes(names: Sequence[str], data: pa.Table) -> pa.Table:
    """They are made anew, since the table's own may list the text of rows that were left out."""
    for name in names:
        cells = codes.whole(data[name].dictionary_encode())
        data = data.set_column(data.schema.get_field_index(name), name, cells)
    return data
