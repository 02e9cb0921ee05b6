"""Time the table nodes beside the fastest of polars and pyarrow.

    python benchmarks/table_nodes.py [ROWS[xCOLUMNS]] [NODE ...]

Many nodes only choose rows, and cells are copied when a later node reads them. So the last column
also reads every cell of the result, as the libraries' calls do.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from made_up import awkward

from fitgraph import nodes
from fitgraph.sdk import Table
from fitgraph.tables.building import gathered

Call = Callable[[], object]

# A shared machine has slow spells of some seconds, so each node is timed in several rounds.
ROUNDS, REPEATS = 3, 5
# In one round, a call is not made again once it has had this long.
ENOUGH_SECONDS = 0.35


def jobs(rows: int, columns: int = 7, *, folder: Path) -> dict[str, tuple[Call, dict[str, Call]]]:
    data, csv, parquet = awkward(rows, columns), folder / "in.csv", folder / "in.parquet"
    pyarrow.csv.write_csv(data, csv)
    pyarrow.parquet.write_table(data, parquet)
    table, frame = nodes.read_csv(csv), pl.DataFrame(data)
    stores = frame.group_by("store").agg(top=pl.max("a"))
    ids = np.random.default_rng(0).permutation(rows).astype(float)
    orders, people = frame.with_columns(id=ids // 4), pl.DataFrame({"id": ids, "age": ids % 90})
    people = people.filter(pl.col("id") < rows // 4)
    ours = [Table.from_arrow(each.to_arrow()) for each in (orders.drop("store"), people)]
    small = Table.from_columns(stores.to_dict(as_series=False))
    gappy = [name for name in data.column_names if data[name].null_count]
    a, b, y = pl.col("a"), pl.col(gappy), pl.col("y")
    numbers = [name for name in data.column_names if name not in ("store", "day")]
    out = folder / "out"

    def group(by: list[str], statistic: str, how: pl.Expr) -> tuple[Call, dict[str, Call]]:
        others = {"polars": lambda: frame.group_by(by).agg(pl.len(), how).sort(by)}
        if statistic == "mean":
            keys = [(key, "ascending") for key in by]
            others["pyarrow"] = lambda: data.group_by(by).aggregate([("y", "mean")]).sort_by(keys)
        return partial(nodes.group_rows, table, ",".join(by), "y", statistic), others

    def versus(call: Call, polars: Call, **others: Call) -> tuple[Call, dict[str, Call]]:
        return call, {"polars": polars, **others}

    return {
        "read_csv": versus(
            partial(nodes.read_csv, csv),
            partial(pl.read_csv, csv, schema=frame.schema),
            pyarrow=partial(pyarrow.csv.read_csv, csv),
        ),
        "read_parquet": versus(
            partial(nodes.read_parquet, parquet),
            partial(pl.read_parquet, parquet),
            pyarrow=partial(pyarrow.parquet.read_table, parquet),
        ),
        "filter_rows": versus(
            partial(nodes.filter_rows, table, 'a > 50 and store != "store 1"'),
            partial(frame.filter, (a > 50) & (pl.col("store") != "store 1")),
        ),
        "add_column": versus(
            partial(nodes.add_column, table, "log(skewed) * a", "new"),
            partial(frame.with_columns, new=pl.col("skewed").log() * a),
        ),
        "shuffle_rows": versus(
            partial(nodes.shuffle_rows, table), partial(frame.sample, fraction=1, shuffle=True)
        ),
        "sample_rows": versus(
            partial(nodes.sample_rows, table, rows // 10), partial(frame.sample, rows // 10)
        ),
        "sort_rows": versus(
            partial(nodes.sort_rows, table, "store, a"),
            partial(frame.sort, "store", "a", maintain_order=True),
        ),
        "sort_rows by a number": versus(
            partial(nodes.sort_rows, table, "y"), partial(frame.sort, "y", maintain_order=True)
        ),
        "drop_missing": versus(partial(nodes.drop_missing, table), frame.drop_nulls),
        "fill_missing": versus(
            partial(nodes.fill_missing, table, ",".join(gappy)),
            partial(frame.with_columns, b.fill_null(b.mean())),
        ),
        "fill_missing by the median": versus(
            partial(nodes.fill_missing, table, ",".join(gappy), "median"),
            partial(frame.with_columns, b.fill_null(b.median())),
        ),
        "drop_duplicates": versus(
            partial(nodes.drop_duplicates, table),
            partial(frame.unique, keep="first", maintain_order=True),
        ),
        "join_tables": versus(
            partial(nodes.join_tables, table, small, "store"),
            partial(frame.join, stores, "store", "left", maintain_order="left"),
        ),
        "join_tables to a large table": versus(
            partial(nodes.join_tables, *ours, "id"),
            partial(orders.drop("store").join, people, "id", "left", maintain_order="left"),
        ),
        "group_rows": group(["store"], "mean", y.mean()),
        "group_rows into many groups": group(["store", "day"], "mean", y.mean()),
        "group_rows for medians": group(["store"], "median", y.median()),
        "unpivot": versus(
            partial(nodes.unpivot, table, ",".join(numbers)),
            partial(frame.unpivot, index=["store", "day"]),
        ),
        "stack_tables": versus(
            partial(nodes.stack_tables, table, table), partial(pl.concat, [frame, frame])
        ),
        "describe": versus(partial(nodes.describe, table), frame.describe),
        "write_csv": versus(
            partial(nodes.write_csv, table, out.with_suffix(".csv")), partial(frame.write_csv, out)
        ),
        "write_parquet": versus(
            partial(nodes.write_parquet, table, out.with_suffix(".parquet")),
            partial(frame.write_parquet, out, compression="snappy"),
        ),
    }


def best_times(calls: list[Call]) -> list[float]:
    """They take turns, so that other work on the machine slows them alike."""
    runs: list[list[float]] = [[] for _ in calls]
    for _ in range(REPEATS):
        for call, seconds in zip(calls, runs, strict=True):
            if len(seconds) < 2 or sum(seconds) < ENOUGH_SECONDS:
                started = time.perf_counter()
                call()
                seconds.append(time.perf_counter() - started)
    return list(map(min, runs))


def read_through(call: Call) -> pa.Table | None:
    return gathered(result) if isinstance(result := call(), Table) else None


def main(size: str = "2000000", chosen: list[str] | None = None) -> None:
    warnings.simplefilter("ignore")
    print("| Node | ms | Fastest library | Its ms | Ratio | With all cells read |")
    print("|---|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        timed = jobs(*map(int, size.split("x")), folder=Path(folder))
        timed = {
            name: job for name, job in timed.items() if not chosen or name.split()[0] in chosen
        }
        calls = [
            [ours, partial(read_through, ours), *rest.values()] for ours, rest in timed.values()
        ]
        rounds = [list(map(best_times, calls)) for _ in range(ROUNDS)]
    for (name, (_, others)), *found in zip(timed.items(), *rounds, strict=True):
        seconds, whole, *theirs = np.min(found, axis=0)
        best, library = min(zip(theirs, others, strict=True))
        times = f"{1000 * seconds:,.1f} | {library} | {1000 * best:,.1f}"
        print(f"| {name} | {times} | {seconds / best:.2f} | {whole / best:.2f} |")


if __name__ == "__main__":
    main(*sys.argv[1:2], chosen=sys.argv[2:])
