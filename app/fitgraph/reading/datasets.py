"""A file or a folder of files as the pieces of a streamed table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from fitgraph.reading import PARQUET_FILES
from fitgraph.reading.options import Options
from fitgraph.reading.sources.files import opening
from fitgraph.runtime.context import checkpoint, note, warn
from fitgraph.runtime.errors import InputError, counted, listing
from fitgraph.tables import codes
from fitgraph.tables.partitions import Piece

if TYPE_CHECKING:
    from fitgraph.reading.blocks import Block, BlockReader
    from fitgraph.reading.survey import Sheet

_TEXT = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
_OTHER_TEXT = (".txt", ".dat", ".data", ".tab", ".gz")
_BLOCKS_PER_PIECE = 4


@dataclass(frozen=True)
class TextPiece:
    reader: "BlockReader"
    blocks: tuple["Block", ...]
    n_rows: int

    def read(self, columns: Sequence[str]) -> pa.Table:
        parts = (self.reader.read(block, columns) for block in self.blocks)
        return codes.stacked([pa.Table.from_arrays(part, list(columns)) for part in parts])


def open_dataset(path: Path, options: Options) -> tuple[pa.Schema, Sequence[Piece]]:
    files = files_in(path) if path.is_dir() else [path]
    with opening(files[0]), files[0].open("rb") as first:
        parquet = first.read(5) == b"PAR1\x15" or files[0].name.lower().endswith(PARQUET_FILES)
    schema, pieces = _parquet(files, options) if parquet else _text(files, options)
    note(f"{counted(len(files), 'file')}, read in {counted(len(pieces), 'part')}")
    return schema, pieces


def files_in(folder: Path) -> list[Path]:
    """The data files by name, without the hidden and bookkeeping files that other tools leave."""
    # Windows compares paths without their case, which would give other rows to each split.
    files = sorted(folder.rglob("*"), key=attrgetter("parts"))
    files = [
        file
        for file in files
        if file.is_file() and not any(p[0] in "._" for p in file.relative_to(folder).parts)
    ]
    parquet, text, other = (
        [file for file in files if file.name.lower().endswith(endings)]
        for endings in (PARQUET_FILES, _TEXT, _OTHER_TEXT)
    )
    if parquet and text:
        raise InputError(
            f"{folder} holds both Parquet and CSV files, such as {parquet[0].name} and "
            f"{text[0].name}. Keep one kind in the folder.",
            "path",
        )
    chosen = parquet or text or other
    if not chosen:
        raise InputError(f"{folder} holds no Parquet or CSV files. Choose another folder.", "path")
    if left := sorted({*files} - {*chosen}, key=attrgetter("parts")):
        note(f"not read: {listing((file.name for file in left), 3)}")
    keys = {part.split("=")[0] for part in chosen[0].relative_to(folder).parts[:-1] if "=" in part}
    if keys:
        warn(f"Folder names do not become columns. For {listing(keys)}, store it in the files.")
    return chosen


def _require_alike(
    file: Path, kinds: Mapping[str, object], first: Path, expected: Mapping[str, object]
) -> None:
    differences = [
        f"{what} {listing(names)}"
        for what, names in (
            ("lacks", [name for name in expected if name not in kinds]),
            ("adds", [name for name in kinds if name not in expected]),
            ("has another type in", [n for n in kinds if kinds[n] != expected.get(n, kinds[n])]),
        )
        if names
    ]
    if differences:
        raise InputError(
            f"The columns of {file} differ from those of {first.name}: it "
            f"{' and '.join(differences)}. Mend that file, or move it out of the folder."
        )


def _parquet(files: Sequence[Path], options: Options) -> tuple[pa.Schema, Sequence[Piece]]:
    from fitgraph.reading.sources.parquet import pieces_of

    if options != Options():
        raise InputError(
            "Parquet files declare their own types and missing values. Clear the settings other "
            "than path, and use Filter Rows or Add Column for marker values."
        )
    pieces = []
    for file in files:
        checkpoint()
        found = pieces_of(file)
        pieces += found
        kinds, expected = ({f.name: f.type for f in p[0].file.schema} for p in (found, pieces))
        _require_alike(file, kinds, files[0], expected)
    return pieces[0].file.schema, [piece for piece in pieces if piece.n_rows] or pieces[:1]


def _text(files: Sequence[Path], options: Options) -> tuple[pa.Schema, Sequence[Piece]]:
    from fitgraph.reading.sources.text import survey_files

    def require_alike(file: Path, sheet: "Sheet", first: "Sheet") -> None:
        names, expected = (dict.fromkeys(each.layout.names) for each in (sheet, first))
        _require_alike(file, names, files[0], expected)

    found = survey_files(files, options, require_alike, keep=False)
    filled = [reading for reading in found.readings if reading.n_rows]
    lots = [filled[i : i + _BLOCKS_PER_PIECE] for i in range(0, len(filled), _BLOCKS_PER_PIECE)]
    return found.schema, [
        TextPiece(
            found.reader,
            tuple(reading.block for reading in lot),
            sum(reading.n_rows for reading in lot),
        )
        for lot in lots
    ]
