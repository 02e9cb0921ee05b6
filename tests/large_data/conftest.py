import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Made-up rows, as one file and as a folder of files. One level is only in the last file."""
    folder, rows = tmp_path_factory.mktemp("dataset"), 24_000
    random = np.random.default_rng(5)
    a, b = random.normal(2000, 10, rows), random.lognormal(size=rows)
    kind = np.where(np.arange(rows) > 23_000, "late", random.choice(["p", "q"], rows))
    y = a * b / 1000 + (kind == "q") + random.normal(size=rows)
    table = pa.table({"a": pa.array(a, mask=b > 30), "b": b, "kind": kind, "y": y})
    pyarrow.parquet.write_table(table, folder / "whole.parquet")
    (folder / "parts").mkdir()
    for part in range(8):
        rows_here = table.slice(part * 3_000, 3_000)
        pyarrow.parquet.write_table(rows_here, folder / "parts" / f"{part}.parquet")
    return folder
