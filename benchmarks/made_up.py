"""Write one of the benchmarks' made-up data sets: `made_up.py PATH`.

The name gives the size: `2000000x8.csv` has that many rows and columns of numbers, and
`5000000-orders.csv` that many orders, with `shops.csv` beside it.
"""

import re
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

ROWS_PER_FILE = 1_000_000
SHOPS = 2_000


def table(rows: int, columns: int, seed: int) -> pa.Table:
    """Columns of unlike centres and sizes, and a target that is a little curved in them."""
    fixed, random = np.random.default_rng(0), np.random.default_rng(seed + 1)
    units = random.normal(size=(columns, rows))
    y = fixed.normal(size=columns) @ units + 0.3 * units[0] * units[-1] + random.normal(size=rows)
    values = units * fixed.uniform(1, 60, (columns, 1)) + fixed.uniform(0, 300, (columns, 1))
    data = {f"x{i + 1}": column.round(3) for i, column in enumerate(values)}
    return pa.table({**data, "y": (100 + 10 * y).round(3)})


def awkward(rows: int, columns: int = 7) -> pa.Table:
    """Skewed and nearly equal columns, missing cells, dates and 300 text levels.

    Columns beyond the first seven are plain numbers, and one in ten of them has a few gaps.
    """
    random = np.random.default_rng(11)
    a, skewed = random.normal(50, 5, rows), random.lognormal(0, 1.5, rows)
    level = random.integers(0, min(300, rows // 20), rows)
    return pa.table(
        {
            "a": a.round(4),
            "twin": (a + random.normal(0, 0.05, rows)).round(4),
            "skewed": skewed.round(5),
            "gappy": pa.array(random.random(rows).round(3), mask=random.random(rows) < 0.05),
            "store": pa.array([f"store {i}" for i in range(300)]).take(level),
            "day": random.integers(15_000, 20_000, rows).astype("datetime64[D]"),
            "y": (a + np.log(skewed) + level % 7 + random.normal(size=rows)).round(4),
            **{
                f"x{i}": pa.array(
                    random.normal(i, 3, rows).round(2),
                    mask=None if i % 10 else random.random(rows) < 0.002,
                )
                for i in range(7, columns)
            },
        }
    )


def shops() -> pa.Table:
    streets = ("High Street", "Market Square", "Station Road")
    names = [f"Shop {i}, {streets[i % 3]}" if i % 2 else f"Shop {i}" for i in range(SHOPS)]
    random = np.random.default_rng(0)
    regions = [f"region {number}" for number in random.integers(0, 12, SHOPS)]
    return pa.table({"shop": names, "region": regions, "area": random.integers(50, 900, SHOPS)})


def orders(rows: int) -> pa.Table:
    """Two years in no order, a few shops with most of the orders, and 2% of numbers missing."""
    random = np.random.default_rng(1)
    shares = 1 / np.arange(1, SHOPS + 1)
    units, discount = random.integers(1, 20, rows), random.uniform(0, 0.3, rows).round(3)
    price = (random.lognormal(3, 0.6, rows) * (1 - discount) + units / 4).round(2)
    numbers = {"units": units, "price": price, "discount": discount}
    return pa.table(
        {
            "day": random.integers(19_000, 19_730, rows).astype("datetime64[D]"),
            "shop": shops()["shop"].take(random.choice(SHOPS, rows, p=shares / shares.sum())),
            **{n: pa.array(cells, mask=random.random(rows) < 0.02) for n, cells in numbers.items()},
        }
    )


def write(path: Path) -> None:
    """A name with no ending is a folder of Parquet files."""
    unfinished = path.with_name(f"unfinished-{path.name}")
    rows, *columns = map(int, re.findall(r"\d+", path.stem))
    if not columns:
        pyarrow.csv.write_csv(shops(), path.with_name("shops.csv"))
        pyarrow.csv.write_csv(orders(rows), unfinished)
    elif path.suffix == ".csv":
        pyarrow.csv.write_csv(table(rows, columns[0], 0), unfinished)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(table(rows, columns[0], 0), unfinished)
    else:
        unfinished.mkdir(exist_ok=True)
        for part, start in enumerate(range(0, rows, ROWS_PER_FILE)):
            data = table(min(ROWS_PER_FILE, rows - start), columns[0], part)
            pyarrow.parquet.write_table(data, unfinished / f"part-{part:04}.parquet")
    unfinished.rename(path)


if __name__ == "__main__":
    write(Path(sys.argv[1]))
