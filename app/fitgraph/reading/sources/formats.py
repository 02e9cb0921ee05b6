"""Kinds of file that a reader is handed by mistake, each with the way out."""

import re
from pathlib import Path

from fitgraph.runtime.errors import InputError

WORKBOOK = "a workbook. Use Excel Reader"
ZIPPED = "a workbook or a zip archive. Use Excel Reader, or unpack it first"
PARQUET = "a Parquet file. Use Parquet Reader"
_CONVERT = "Save it as CSV from {}, or convert it with R's haven or Python's pandas"
_SPSS = f"an SPSS file. {_CONVERT.format('SPSS or PSPP')}"
_SAS = f"a SAS file. {_CONVERT.format('SAS (PROC EXPORT)')}"
_MARKUP = (
    "a web page or XML. Open it in a spreadsheet program and save it as .xlsx or CSV or, if a "
    "download failed, download the raw file"
)
_STARTS = {
    ZIPPED: [b"PK\x03\x04"],
    WORKBOOK: [b"\xd0\xcf\x11\xe0"],
    PARQUET: [b"PAR1\x15"],
    f"a Stata file. {_CONVERT.format('Stata (export delimited)')}": [
        b"<stata_dta>",
        *(bytes([version, order, 1]) for version in range(102, 116) for order in (1, 2)),
    ],
    _SPSS: [b"$FL2", b"$FL3"],
    _SAS: [bytes(12) + b"\xc2\xea\x81\x60", b"HEADER RECORD*******LIB"],
    "an R data file. Save the table from R with write.csv": [b"RDX2\n", b"RDX3\n", b"X\n\0\0\0"],
    "a MATLAB file. Save the table from MATLAB with writetable": [b"MATLAB 5.0 M", b"MATLAB 7.3 M"],
    "an HDF5 or NetCDF file. Export the table as CSV": [b"\x89HDF", b"CDF\x01", b"CDF\x02"],
    "a SQLite database. Export the table as CSV": [b"SQLite format 3"],
    "an Arrow or Feather file. Save it as Parquet": [b"ARROW1", b"FEA1"],
    "saved from Python. Save the table as CSV": [b"\x93NUMPY", b"\x80\x04\x95", b"\x80\x05\x95"],
    "a PDF. Copy the table from it into Enter Table": [b"%PDF-"],
    "a picture. Choose a table": [b"\x89PNG", b"\xff\xd8\xff"],
    "an archive. Unpack it first": [b"\xfd7zXZ", b"BZh91AY", b"7z\xbc", b"Rar!\x1a", b"(\xb5/\xfd"],
    "a Git LFS pointer. Fetch the file with git lfs pull": [b"version https://git-lfs"],
    _MARKUP: [b"MIME-Version"],
}
_TAG = rb"(?i)\s*<(?:!doctype|!--|\?xml|html|head|meta|body|table|style|div|\w+ xmlns)"


def require_readable(path: Path, head: bytes, expected: str, *accepted: str) -> None:
    """Name the format that a file's first bytes show, unless it is one of those `accepted`."""
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        head = head.decode("utf-16", "ignore").encode()
    head = head.removeprefix(b"\xef\xbb\xbf")
    what = next((what for what, starts in _STARTS.items() if head.startswith(tuple(starts))), None)
    if b"SPSS PORT FILE" in head[:220]:
        what = _SPSS
    elif b"".join(head[:100].split()).startswith((b'{"', b'[{"')):
        what = "JSON. Convert it to CSV first"
    elif b"<" in head[:100] and re.match(_TAG, head):
        what = _MARKUP
    if what and what not in accepted:
        raise InputError(f"{path.name} is not {expected} but {what}.", "path")
