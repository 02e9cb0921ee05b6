"""Write one of the benchmarks' made-up data sets: `made_up.py PATH ROWS COLUMNS`."""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

ROWS_PER_FILE = 1_000_000


def table(rows: int, columns: int, seed: int) -> pa.Table:
    """Columns of unlike centres and sizes, and a target that is a little curved in them."""
    fixed, random = np.random.default_rng(0), np.random.default_rng(seed + 1)
    units = random.normal(size=(columns, rows))
    y = fixed.normal(size=columns) @ units + 0.3 * units[0] * units[-1] + random.normal(size=rows)
    values = units * fixed.uniform(1, 60, (columns, 1)) + fixed.uniform(0, 300, (columns, 1))
    data = {f"x{i + 1}": column.round(3) for i, column in enumerate(values)}
    return pa.table({**data, "y": (100 + 10 * y).round(3)})


def write(path: Path, rows: int, columns: int) -> None:
    """A name with no ending is a folder of Parquet files."""
    unfinished = path.with_name(f"unfinished-{path.name}")
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(table(rows, columns, 0), unfinished)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(table(rows, columns, 0), unfinished)
    else:
        unfinished.mkdir(exist_ok=True)
        for part, start in enumerate(range(0, rows, ROWS_PER_FILE)):
            data = table(min(ROWS_PER_FILE, rows - start), columns, part)
            pyarrow.parquet.write_table(data, unfinished / f"part-{part:04}.parquet")
    unfinished.rename(path)


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
