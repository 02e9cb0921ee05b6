"""Nodes that turn files and typed text into tables."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from fitgraph.reading import PARQUET_FILES
from fitgraph.runtime.files import fingerprint
from fitgraph.sdk import Advanced, Multiline, Range, Reads, Table, node

TEXT_FILES = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data", ".gz")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

Setting = Annotated[str, Advanced()]
Lines = Annotated[int | None, Range(0), Advanced()]
DecimalMark = Annotated[Literal["auto", ".", ","], Advanced()]
DateOrder = Annotated[Literal["auto", "day first", "month first", "year first"], Advanced()]

Reader = TypeVar("Reader", bound=Callable[..., Table])

_SETTINGS = {
    "missing": "More markers of a missing value, with `;` between them, such as `-999;pending`.",
    "separator": (
        "One character, `tab`, `spaces`, `wide spaces`, `none`, or fixed places such as "
        "`at 8,20`. Empty finds it."
    ),
    "decimal": "The decimal mark. The other of the two groups thousands.",
    "date_order": "How to read a date such as 01/02/2021.",
    "header_line": "The number of the line with the column names, or 0 if there is none.",
    "data_line": "The number of the first line of data.",
    "last_line": "The number of the last line of data.",
    "footer_lines": (
        "How many filled lines to leave out at the end. With 0, even totals are data."
    ),
    "text_columns": "Columns to keep as they are written, with commas between their names.",
    "number_columns": "Columns to read as numbers even if they look like codes or have a unit.",
    "encoding": "Such as `cp1251` or `shift_jis`. Empty finds UTF-8, UTF-16 and Windows Latin.",
}


def _with_help_for_settings(reader: Reader) -> Reader:
    """Continue a docstring's Parameters with the settings that the readers share."""
    shared = [name for name in reader.__annotations__ if name in _SETTINGS]
    lines = [inspect.getdoc(reader) or "", *(f"{name}\n    {_SETTINGS[name]}" for name in shared)]
    reader.__doc__ = "\n".join(lines)
    return reader


def _source(reader: str, path: Path, *settings: object) -> str:
    """Two reads of one file with the same settings give the same rows."""
    return repr((reader, fingerprint(Path(path)), settings))


@node(
    "table.read_csv",
    version=2,
    title="CSV Reader",
    category="Read",
    keywords=("open", "load", "import", "file", "tsv", "text", "data"),
)
@_with_help_for_settings
def read_csv(
    path: Annotated[Path, Reads(TEXT_FILES)],
    missing: str = "",
    separator: Setting = "",
    decimal: DecimalMark = "auto",
    date_order: DateOrder = "auto",
    header_line: Lines = None,
    data_line: Lines = None,
    footer_lines: Lines = None,
    text_columns: Setting = "",
    number_columns: Setting = "",
    encoding: Setting = "",
    last_line: Lines = None,
) -> Table:
    """Read a table from a text file, finding its separator, header and column types.

    The node shows what it decided, and each decision has a setting. A column with a bad or
    ambiguous cell is kept as text, and using it gives a message that names the line.

    Parameters
    ----------
    path
        The file, which may be gzipped.
    """
    from fitgraph.reading.options import Options
    from fitgraph.reading.sources.text import survey_files

    options = Options.among(locals())
    return survey_files([path], options).table(_source("csv", path, options))


@node(
    "table.read_excel",
    version=2,
    title="Excel Reader",
    category="Read",
    keywords=("open", "load", "import", "workbook", "spreadsheet", "xlsx", "ods"),
)
@_with_help_for_settings
def read_excel(
    path: Annotated[Path, Reads(WORKBOOKS)],
    sheet: str = "",
    missing: str = "",
    decimal: DecimalMark = "auto",
    date_order: DateOrder = "auto",
    header_line: Lines = None,
    data_line: Lines = None,
    footer_lines: Lines = None,
    text_columns: Setting = "",
    number_columns: Setting = "",
    last_line: Lines = None,
) -> Table:
    """Read a sheet of an Excel or OpenDocument workbook, by the rules of CSV Reader.

    Parameters
    ----------
    path
        The workbook.
    sheet
        The sheet's name. Empty means the first visible sheet with a table of numbers.
    """
    from fitgraph.reading.options import Options
    from fitgraph.reading.sources.workbook import workbook_sheet
    from fitgraph.reading.survey import survey

    options = Options.among(locals())
    found = survey([workbook_sheet(Path(path), sheet, options)], options)
    return found.table(_source("excel", path, sheet, options))


@node(
    "table.read_parquet",
    title="Parquet Reader",
    category="Read",
    keywords=("open", "load", "import", "arrow", "columnar"),
)
def read_parquet(path: Annotated[Path, Reads(PARQUET_FILES)]) -> Table:
    """Read a Parquet file into memory.

    Parameters
    ----------
    path
        The file. For a folder, or a file larger than memory, use Dataset Reader.
    """
    from fitgraph.reading.sources.parquet import read_whole

    return read_whole(path, _source("parquet", path))


def _files_in(folder: Path) -> list[Path]:
    from fitgraph.reading.datasets import files_in

    return files_in(folder)


@node(
    "table.read_dataset",
    version=2,
    title="Dataset Reader",
    category="Read",
    keywords=("large", "big", "stream", "folder", "partition", "parquet", "csv", "dask"),
)
@_with_help_for_settings
def read_dataset(
    path: Annotated[Path, Reads(PARQUET_FILES + TEXT_FILES, folder=True, files_in=_files_in)],
    missing: str = "",
    separator: Setting = "",
    decimal: DecimalMark = "auto",
    date_order: DateOrder = "auto",
    header_line: Lines = None,
    data_line: Lines = None,
    footer_lines: Lines = None,
    text_columns: Setting = "",
    number_columns: Setting = "",
    encoding: Setting = "",
    last_line: Lines = None,
) -> Table:
    """Read a huge file or a folder of files in parts, without holding it in memory.

    Later nodes read only the columns that they use. The settings are those of CSV Reader, and
    apply to each text file.

    Parameters
    ----------
    path
        A Parquet or CSV file, or a folder of either, which is read in order of name.
    """
    from fitgraph.reading.datasets import open_dataset
    from fitgraph.reading.options import Options

    options = Options.among(locals())
    schema, pieces = open_dataset(Path(path), options)
    return Table.from_pieces(schema, pieces, _source("dataset", path, options))


@node(
    "table.enter",
    version=2,
    title="Enter Table",
    category="Read",
    keywords=("type", "paste", "rows", "query", "manual"),
)
@_with_help_for_settings
def enter_table(
    text: Annotated[str, Multiline()],
    decimal: DecimalMark = "auto",
    date_order: DateOrder = "auto",
    header_line: Lines = None,
    data_line: Lines = None,
    footer_lines: Lines = None,
    text_columns: Setting = "",
    number_columns: Setting = "",
    missing: Setting = "",
    separator: Setting = "",
    last_line: Lines = None,
) -> Table:
    """Type a small table, or paste one from a spreadsheet.

    Parameters
    ----------
    text
        A line of column names, then a line for each row. It is read like a CSV file.
    """
    from fitgraph.reading.options import Options
    from fitgraph.reading.sources.text import typed_sheet
    from fitgraph.reading.survey import survey

    options = Options.among(locals())
    return survey([typed_sheet(text, options)], options).table(None)
