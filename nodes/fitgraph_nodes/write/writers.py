"""Nodes that save a table. A file is replaced only once the new one is whole."""

from pathlib import Path
from typing import Annotated

import pyarrow as pa

from fitgraph.runtime.errors import counted, listing
from fitgraph.runtime.files import replacing
from fitgraph.sdk import Advanced, InputError, Table, Writes, node, note


def _require_cells(table: Table, *, flat: bool = True) -> None:
    if not table.names:
        raise InputError("The table has no columns to write. Wire one that has some.", "table")
    nested = [field.name for field in table.schema if pa.types.is_nested(field.type)]
    if flat and nested:
        raise InputError(
            f"{listing(nested)} holds lists or records, which only Write Parquet can save. "
            "Use that, or drop the column with Select Columns."
        )


def _saved(table: Table, path: Path) -> Path:
    note(f"wrote {counted(table.n_rows, 'row')}")
    return Path(path)


@node(
    "file.write_csv",
    title="Write CSV",
    category="Write",
    keywords=("save", "export", "text"),
    version=2,
)
def write_csv(
    table: Table,
    path: Annotated[Path, Writes((".csv",))],
    guard_formulas: Annotated[bool, Advanced()] = True,
    byte_order_mark: Annotated[bool, Advanced()] = True,
) -> Path:
    """Save a table as UTF-8 text with commas, decimal points and ISO dates, at full precision.

    Parameters
    ----------
    table
        The table, which may be streamed.
    path
        The file to write.
    guard_formulas
        Put `'` before text that a spreadsheet would run as a formula. Numbers are never changed.
    byte_order_mark
        Start a file that holds more than ASCII with the mark by which Excel knows UTF-8.
    """
    from fitgraph_nodes.write._csv import write

    _require_cells(table)
    with replacing(Path(path)) as temporary, temporary.open("w+b") as file:
        guarded = write(table, file, guard=guard_formulas, mark=byte_order_mark)
    if guarded:
        note(f"put ' before {counted(guarded, 'text')} that began like a formula")
    return _saved(table, path)


@node("file.write_parquet", category="Write", keywords=("save", "export", "arrow", "columnar"))
def write_parquet(table: Table, path: Annotated[Path, Writes((".parquet",))]) -> Path:
    """Save a table as Parquet, which keeps its types and is the fastest to read again.

    Parameters
    ----------
    table
        The table, which may be streamed.
    path
        The file to write.
    """
    from fitgraph_nodes.write._parquet import write

    _require_cells(table, flat=False)
    with replacing(Path(path)) as temporary:
        write(table, temporary)
    return _saved(table, path)


@node("file.write_excel", category="Write", keywords=("save", "export", "xlsx", "spreadsheet"))
def write_excel(
    table: Table, path: Annotated[Path, Writes((".xlsx",))], sheet: str = "Sheet1"
) -> Path:
    """Save a table as a workbook of one sheet. Text stays text, even if it starts with `=`.

    Parameters
    ----------
    table
        The table, of at most 1,048,575 rows.
    path
        The file to write.
    sheet
        The sheet's name.
    """
    from fitgraph_nodes.write._workbook import require_room, write

    _require_cells(table)
    require_room(table)
    with replacing(Path(path)) as temporary:
        write(table, temporary, sheet)
    return _saved(table, path)
