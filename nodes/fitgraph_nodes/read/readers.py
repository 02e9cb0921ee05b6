"""Nodes that turn files and typed text into tables."""

from pathlib import Path
from typing import Annotated

import pyarrow as pa

from fitgraph.runtime.files import fingerprint
from fitgraph.sdk import InputError, Multiline, Reads, Table, node


@node("table.read_csv", title="CSV Reader", category="Read", keywords=("open", "load", "file"))
def read_csv(path: Annotated[Path, Reads((".csv",))], missing: str = "") -> Table:
    """Read a table from a text file.

    Parameters
    ----------
    path
        The file.
    missing
        More markers of a missing value, with `;` between them.
    """
    return _plain(str(path), missing, fingerprint(Path(path)) + missing)


@node("table.enter", title="Enter Table", category="Read", keywords=("type", "paste", "rows"))
def enter_table(text: Annotated[str, Multiline()]) -> Table:
    """Type a small table.

    Parameters
    ----------
    text
        A line of column names, then a line for each row.
    """
    return _plain(pa.BufferReader(f"{text}\n".encode()), "", None)


def _plain(file: object, missing: str, source: str | None) -> Table:
    from pyarrow import csv

    options = csv.ConvertOptions(null_values=["NA", "", *missing.split(";")])
    try:
        data = csv.read_csv(file, convert_options=options)
    except (OSError, pa.ArrowInvalid) as error:
        raise InputError(f"The table could not be read: {error}") from error
    fields = [f.with_type(pa.float64()) if f.type == pa.int64() else f for f in data.schema]
    return Table.from_arrow(data.cast(pa.schema(fields)), source=source)
