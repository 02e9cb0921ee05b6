"""Time CSV Reader beside pyarrow's bare parse of the same file with its types given.

python benchmarks/reading.py [--rows 2000000] [--repeats 5] [CASE ...]
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from fitgraph_nodes.read.readers import read_csv

CASES = {
    "floats": 1.3,
    "whole-numbers": 1.3,
    "decimal-commas": 1.3,
    "text-column": 2,
    "quoted-text": 2,
    "missing-cells": 2,
    "dates": None,
}


def make_file(case, rows, path):
    """Write nine made-up columns, and return a function that parses them with pyarrow."""
    rng = np.random.default_rng(0)
    columns = {f"x{i}": pa.array(rng.normal(50, 20, rows).round(5)) for i in range(9)}
    if case == "whole-numbers":
        columns = {name: pa.array(rng.integers(0, 10**6, rows)) for name in columns}
    elif case in ("text-column", "quoted-text"):
        columns["x0"] = pa.array(["north", "south", "east", "west"]).take(rng.integers(0, 4, rows))
    elif case == "missing-cells":
        columns = {
            n: pa.array(c.to_numpy(), mask=rng.random(rows) < 1e-4) for n, c in columns.items()
        }
    elif case == "dates":
        columns["x0"] = pa.array(rng.integers(0, 20_000, rows).astype("datetime64[D]"))
    table, sink = pa.table(columns), pa.BufferOutputStream()
    quoting = "needed" if case == "quoted-text" else "none"
    csv.write_csv(table, sink, csv.WriteOptions(quoting_style=quoting))
    data = sink.getvalue().to_pybytes()
    separator, decimal = ";," if case == "decimal-commas" else ",."
    if case == "missing-cells":
        data = data.replace(b",,", b",NA,")
    path.write_bytes(data.translate(bytes.maketrans(b",.", (separator + decimal).encode())))
    types = {f.name: pa.float64() if f.type == pa.int64() else f.type for f in table.schema}
    return partial(
        csv.read_csv,
        path,
        parse_options=csv.ParseOptions(delimiter=separator),
        convert_options=csv.ConvertOptions(column_types=types, decimal_point=decimal),
    )


def seconds(function):
    """Elapsed time and processor time."""
    start = np.array([time.perf_counter(), time.process_time()])
    function()
    return np.array([time.perf_counter(), time.process_time()]) - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    print(f"{'case':16}{'pyarrow s':>10}{'fitgraph s':>12}{'ratio':>7}{'CPU ratio':>11}{'goal':>6}")
    with tempfile.TemporaryDirectory() as folder:
        for case in arguments.cases:
            path = Path(folder, "table.csv")
            bare, ours = make_file(case, arguments.rows, path), partial(read_csv, path)
            assert ours().to_arrow().columns == bare().columns, "the readers disagree"
            runs = [(seconds(bare), seconds(ours)) for _ in range(arguments.repeats)]
            theirs, mine = np.min(runs, axis=0)
            ratio, cpu_ratio = mine / theirs
            print(
                f"{case:16}{theirs[0]:10.2f}{mine[0]:12.2f}{ratio:7.2f}{cpu_ratio:11.2f}"
                f"{CASES[case] or '':>6}"
            )


if __name__ == "__main__":
    main()
