"""A table as Parquet, with each column stored in the way that suits its first rows."""

from itertools import chain
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from fitgraph.sdk import Table
from fitgraph.tables import codes


def write(table: Table, path: Path) -> None:
    batches = (batch for batch in table.batches() if batch.num_rows)
    first = next(batches, pa.Table.from_batches([], table.schema))
    plain = (name for name in table.names if table.kind(name) != "other")
    coded = {name for name in plain if table.kind(name) == "text" or codes.repeats(first[name])}
    # Compressing floats that seldom repeat would save a quarter at most, and take most of the time.
    measured = {field.name for field in table.schema if pa.types.is_floating(field.type)} - coded
    compression = {name: "none" if name in measured else "snappy" for name in table.names}
    with (
        pa.OSFile(str(path), "wb") as file,
        ParquetWriter(
            file, table.schema, use_dictionary=[*coded], compression=compression
        ) as writer,
    ):
        for batch in chain([first], batches):
            writer.write_table(batch)
