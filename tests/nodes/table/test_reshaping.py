"""Join, Group Rows, sorting and Unpivot on made-up rows in several partitions, against pandas."""

import datetime
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from fitgraph import nodes
from fitgraph.reading.sources import cutting
from fitgraph.runtime.context import step
from fitgraph.sdk import InputError, Table
from fitgraph.tables import building, quantiles, steps
from fitgraph.tables import table as table_module
from fitgraph.tables.columns import with_levels
from fitgraph_nodes.read.readers import enter_table, read_csv, read_dataset
from fitgraph_nodes.table import _groups, _join, _ranks
from fitgraph_nodes.table.columns import add_column
from fitgraph_nodes.table.combine import join_tables, stack_tables, unpivot
from fitgraph_nodes.table.order import shuffle_rows, sort_rows
from fitgraph_nodes.table.rows import drop_duplicates, fill_missing, filter_rows
from fitgraph_nodes.table.summaries import describe, group_rows
from tests.nodes.read.reading import cells
from tests.support import table_of

ROWS = 30_000
SHOPS = [f"shop {letter}{other}" for letter in "abcde" for other in "fghij"]


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    random = np.random.default_rng(2)
    frame = pd.DataFrame(
        {
            "shop": random.choice(SHOPS, ROWS),
            "size": random.integers(-2, 3, ROWS).astype(float),
            "price": random.normal(1e6, 1, ROWS).round(4),
            "cost": random.integers(0, 50, ROWS).astype(float),
        }
    )
    frame = frame.mask(random.random(frame.shape) < 0.05).assign(n=np.arange(ROWS) + 0.5)
    frame.loc[frame.shop == "shop af", "price"] = np.nan
    path = tmp_path_factory.mktemp("orders") / "orders.csv"
    frame.to_csv(path, index=False)
    return frame, path


@pytest.fixture
def frame(orders):
    return orders[0]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(cutting, "BLOCK_BYTES", 200_000)
    monkeypatch.setattr(table_module, "PARTITION_ROWS", 7_000)
    monkeypatch.setattr(_groups, "_MERGE_ROWS", 0)
    with step():
        yield


@pytest.fixture(params=[read_csv, read_dataset])
def table(request, orders):
    table = request.param(orders[1])
    assert len(table.partitions()) > 1
    return table


def same(table, frame):
    found = table.collect()
    assert found.schema == table.schema
    assert table.n_rows == len(frame)
    assert_frame_equal(
        found.to_pandas(), frame.reset_index(drop=True), check_dtype=False, rtol=1e-8
    )


def from_frame(frame):
    return table_of(**{n: [None if pd.isna(x) else x for x in frame[n]] for n in frame})


def test_groups_merge_across_partitions(table, frame):
    names = {name: name for name in ["mean", "sum", "min", "max", "count", "first", "last"]}
    names["sd"] = "std"
    if not table.streamed:
        names |= {"median": "median", "distinct": "nunique"}
    expected = frame.groupby(["shop", "size"], dropna=False).agg(
        rows=("n", "size"), **{f"price_{ours}": ("price", its) for ours, its in names.items()}
    )
    expected.loc[expected.price_count == 0, "price_sum"] = np.nan
    same(group_rows(table, "shop, size", "price", ",".join(names)), expected.reset_index())


def test_text_is_summed_up_after_a_filter_that_empties_partitions(table, frame):
    expected = frame[frame.n > 29_000].groupby("size", dropna=False)
    expected = expected.agg(rows=("n", "size"), shop_max=("shop", "max")).reset_index()
    same(group_rows(filter_rows(table, "n > 29000"), "size", "shop", "max"), expected)


@pytest.mark.parametrize("keep", ["left", "matching", "all"])
@pytest.mark.parametrize("on", [["shop"], ["shop", "size"], ["size", "shop", "cost"]])
@pytest.mark.parametrize("repeating", [False, True])
def test_join(table, frame, on, keep, repeating, monkeypatch):
    monkeypatch.setattr(_join, "_SMALL_ROWS", 30)
    right = frame[on][:40].assign(n=np.arange(40.0), town=["Ash", "Elm", None, "Yew"] * 10)
    right.loc[3, "shop"] = "closed"
    right = pd.concat([right, right[:3]]) if repeating else right.drop_duplicates(on)
    how = "inner" if keep == "matching" else "left"
    expected = frame.merge(right.dropna(subset=on), how, on, suffixes=("", "_right"))
    if keep == "all":
        alone = right[~right.n.isin(expected.n_right)].rename(columns={"n": "n_right"})
        expected = pd.concat([expected, alone])
    joined = join_tables(table, from_frame(right), ",".join(on), keep)
    assert joined.streamed == table.streamed
    same(joined, expected)
    same(
        filter_rows(joined, 'town == "Elm"').select(["n"]), expected[expected.town == "Elm"][["n"]]
    )


def test_a_look_up_keeps_a_shuffled_order(table, frame):
    right = pd.DataFrame({"shop": SHOPS[:9], "area": np.arange(9.0)})
    order = np.argsort(np.random.PCG64(1).random_raw(ROWS))
    joined = join_tables(shuffle_rows(table, 1), from_frame(right), "shop", "matching")
    same(joined, frame.iloc[order].merge(right, "inner", "shop"))


def test_keys_match_by_value():
    joined = join_tables(table_of(k=[-0.0, 1.0]), table_of(k=[0, 1], v=["a", "b"]), "k")
    assert cells(joined)["v"] == ["a", "b"]
    days, times = "k,a\n2021-03-01,1\n2021-03-02,2", "k,b\n2021-03-02 00:00,7\n2021-03-01 09:00,8"
    assert cells(join_tables(enter_table(days), enter_table(times), "k"))["b"] == [None, 7]


@pytest.mark.parametrize("bits", [63, 32])
@pytest.mark.parametrize("descending", [False, True])
def test_sort_and_duplicates(orders, frame, descending, bits, monkeypatch):
    monkeypatch.setattr(_ranks, "_BITS", bits)
    table, keys = read_csv(orders[1]), ["size", "shop", "price", "cost", "n"]
    for count in (2, 5):
        expected = frame.sort_values(keys[:count], ascending=not descending, kind="stable")
        same(sort_rows(table, ",".join(keys[:count]), descending), expected)
        same(drop_duplicates(table, ",".join(keys[:count])), frame.drop_duplicates(keys[:count]))


def test_long_identifiers_and_declared_levels_keep_their_order():
    ids = [2**60 + 1, None, 2**60, -5]
    assert cells(sort_rows(table_of(k=ids), "k"))["k"] == [-5, 2**60, 2**60 + 1, None]
    schema = pa.schema([with_levels(pa.field("k", pa.string()), ["low", "mid", "high"])])
    table = Table.from_arrow(pa.table({"k": ["high", "low", "mid", "low"]}, schema))
    assert cells(group_rows(table, "k")) == {"k": ["low", "mid", "high"], "rows": [2, 1, 1]}


def test_coded_and_plain_text_stack(orders, frame):
    stacked = stack_tables(from_frame(frame[:5]), read_csv(orders[1]))
    same(stacked, pd.concat([frame[:5], frame]))


def test_unpivot_keeps_each_rows_values_together(table, frame):
    long = unpivot(filter_rows(table, "n > 9000"), "cost, price")
    expected = frame[frame.n > 9000].melt(["shop", "size", "n"], ["cost", "price"], "name")
    expected = expected.sort_values("n", kind="stable")
    assert long.streamed == table.streamed
    same(long, expected)
    same(long.select(["name"]), expected[["name"]])


@pytest.mark.parametrize(
    ("header", "name", "labels"),
    [
        ("2019,2020", "year", [2019, 2020]),
        ("2019 [YR2019],2020 [YR2020]", "year", [2019, 2020]),
        ("Y1999,Y2000", "year", [1999, 2000]),
        ("0.5,12", "name", [0.5, 12]),
        ("2020-01,2020-02", "date", [datetime.date(2020, 1, 1), datetime.date(2020, 2, 1)]),
        ("Jan 2020,Jan 2021", "date", [datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)]),
        ("1/22/20,1/23/20", "date", [datetime.date(2020, 1, 22), datetime.date(2020, 1, 23)]),
        ("Jan,Feb", "month", ["Jan", "Feb"]),
        ("01/02/2020,01/03/2020", "name", ["01/02/2020", "01/03/2020"]),
    ],
)
def test_unpivot_finds_periods_and_reads_their_names(header, name, labels):
    first, second = header.split(",")
    wide = table_of(**{"land": ["A", "B"], first: [1.0, 3.0], second: [None, 4.0]})
    expected = {"land": list("AABB"), name: labels * 2, "value": [1, None, 3, 4]}
    assert cells(unpivot(wide)) == expected


def test_unpivot_asks_when_it_cannot_tell():
    with pytest.raises(InputError, match="List them"):
        unpivot(table_of(a2020=[1], a2021=[1], b2020=[1], b2021=[1]))
    with pytest.raises(InputError, match='"a" is a number column and "b" a text'):
        unpivot(table_of(a=[1], b=["x"]), "a, b")
    with pytest.raises(InputError, match='cannot be named "value"'):
        unpivot(table_of(value=[1], a=[1], b=[2]), "a, b")
    with pytest.raises(InputError, match='"oops" is not a number'):
        unpivot(enter_table("a,b\n1,1\n2,5\n3,oops"), "a, b").usable("value")


def test_fills_reach_across_partitions(table, frame):
    rows, expected = filter_rows(table, "n < 50 or n > 20000"), frame.query("n < 50 or n > 20000")
    same(fill_missing(rows, "", "previous"), expected.ffill())
    same(fill_missing(rows, "", "median"), expected.fillna(expected.median(numeric_only=True)))


def quantiles_of(values, shares):
    return quantiles.quantiles(table_of(x=values), lambda p: p.read()[0], shares)


@pytest.mark.parametrize("sorted_whole", [0, 1000])
@pytest.mark.parametrize(
    "values",
    [[-3.0, 1e9], [2.0] * 7, [1.0, np.nextafter(1, 2), 1.0, 5.0], [np.inf, -0.0, np.nan, -2.5]],
)
def test_a_median_is_exact(values, sorted_whole, monkeypatch):
    monkeypatch.setattr(quantiles, "_SORTED_WHOLE", sorted_whole)
    assert quantiles_of(values, [0.5]) == [np.nanmedian(values)]


@pytest.mark.parametrize("margin", [3, 0.001])
@pytest.mark.parametrize("kind", ["spread", "two values", "rising", "nearly empty"])
def test_quartiles_are_exact_even_where_the_sample_misleads(kind, margin, monkeypatch):
    monkeypatch.setattr(quantiles, "_MARGIN", margin)
    chance, rows = np.random.default_rng(3), 300_001
    values = {
        "spread": np.where(chance.random(rows) < 0.3, np.nan, chance.lognormal(size=rows)),
        "two values": np.arange(rows) % 2 * 1.0,
        "rising": np.arange(rows) / 7,
        "nearly empty": np.append(np.full(rows, np.nan), [4.0, 1.0]),
    }[kind]
    shares = [0.25, 0.5, 0.75]
    assert quantiles_of(values, shares) == pytest.approx(np.nanquantile(values, shares), rel=1e-15)


@pytest.mark.parametrize("type_", [pa.float64(), pa.int32()])
def test_a_median_and_a_mean_pass_over_what_missing_cells_hold_in_any_chunk(type_):
    chance = np.random.default_rng(5)
    values, gaps = chance.integers(1, 10**6, 60_000), chance.random(60_000) < 0.3
    cells = pa.array(np.where(gaps, 10**9, values), type_, mask=gaps)
    edges = [0, 0, 3, *range(10, 5000, 7), 60_000]
    table = table_of(x=pa.chunked_array([cells[a:b] for a, b in pairwise(edges)]))
    for method, expected in (("median", np.median), ("mean", np.mean)):
        filled = fill_missing(table, "x", method)["x"].to_numpy()
        assert filled[gaps] == pytest.approx(expected(values[~gaps]), rel=1e-14)


def test_unpivot_takes_nan_as_missing_and_passes_over_an_empty_chunk():
    cells = pa.array([1.0, None, np.nan, 4.0, 9.0])
    column = pa.chunked_array([cells[:2], cells[2:2], cells[2:]])
    long = unpivot(Table.from_arrow(pa.table({"a": column, "b": cells})), "a, b")
    assert long.to_arrow()["value"].to_pylist() == [1, 1, None, None, None, None, 4, 4, 9, 9]


def observed(table, name):
    return steps.observed(table, [name]).select([name]).collect().column(0).to_pylist()


def test_filled_cells_are_still_known_after_rows_move():
    left = fill_missing(table_of(k=["a", "b", "c"], x=[1.0, None, 3.0]))
    right = fill_missing(table_of(k=["c", "b", "b", "d"], x=[None, 5.0, 7.0, 9.0]))
    multiplied = join_tables(left, right, "k", "all")
    assert cells(multiplied)["x"] == [1, 2, 2, 3, None]
    assert observed(multiplied, "x") == [1, None, None, 3, None]
    assert observed(multiplied, "x_right") == [None, 5, 7, None, 9]
    looked_up = join_tables(right, left, "k", "matching")
    assert observed(looked_up, "x") == [None, 5, 7]
    assert observed(looked_up, "x_right") == [3, None, None]
    assert observed(stack_tables(left, right), "x") == [1, None, 3, None, 5, 7, 9]
    long = unpivot(fill_missing(table_of(x=[None, 4.0], a=[1.0, None], b=[2.0, 3.0])), "a, b")
    assert cells(long)["value"] == [1, 2, 1, 3]
    assert observed(long, "value") == [1, 2, None, 3]
    assert observed(long, "x") == [None, None, 4, 4]


def test_a_derived_key_keeps_its_step_through_grouping():
    table = add_column(table_of(x=[-2.0, 1.0, 2.0], y=[1.0, 2.0, 3.0]), "x^2", "square")
    groups = group_rows(table, "square", "y")
    assert cells(groups.origins["square"].inputs(groups.row_ids)) == {"x": [1, -2]}
    assert groups.origins["y_mean"].step.kind == "group"


def test_conditions_on_coded_text(table, frame):
    same(
        filter_rows(table, 'shop != "shop ag"'),
        frame[frame.shop.notna() & (frame.shop != "shop ag")],
    )
    same(filter_rows(table, 'shop in ["shop ag", "x"]'), frame[frame.shop == "shop ag"])
    same(filter_rows(table, 'not shop > "shop b"'), frame[frame.shop <= "shop b"])


def test_describe_counts_coded_text(table, frame):
    level, count = next(frame.shop.value_counts().items())
    assert cells(describe(table))["remark"][0] == f'25 distinct; most often "{level}" ({count:,})'


def test_unusual_types_of_number():
    table = table_of(k=[1, 1], none=[None, None], money=[Decimal("1.25"), Decimal("-3.00")])
    found = cells(group_rows(table, "k", statistics="first, mean"))
    assert (found["none_first"], found["money_first"]) == ([None], [1.25])
    assert found["money_mean"] == [-0.875]
    with pytest.raises(InputError, match="without changing a value"):
        join_tables(table_of(k=[2**60 + 1]), table_of(k=[0.5]), "k")


def test_a_fit_on_coded_text_ignores_the_levels_that_a_filter_removed(table, frame):
    rows = filter_rows(table, 'shop < "shop b" and cost >= 0')
    fit = nodes.solve(*nodes.build_features(rows, "cost", "shop"))
    kept = frame[(frame.shop < "shop b") & (frame.cost >= 0)]
    assert len(fit.model.design.names) == 5
    predicted = fit.model.predict(rows).table.collect().column(0)
    np.testing.assert_allclose(predicted, kept.groupby("shop").cost.transform("mean"))


@pytest.mark.parametrize("keys", [[3, -2, 0, 3, 5], [3, -2, 0, 5e9], [3, -2, 0, 0.5]])
def test_numbers_match_only_an_equal_key_however_the_keys_are_spaced(keys):
    wanted = [0.5, -0.0, 1e-20, 3, -2, -3, 4, 5, 6, 1e300, -(2.0**63), np.inf, np.nan]
    right = table_of(id=np.array(keys, float), row=np.arange(len(keys), dtype=float))
    found = cells(join_tables(table_of(id=np.array(wanted)), right, "id"))["row"]
    matches = ([row for row, key in enumerate(keys) if key == number] for number in wanted)
    assert found == [row for rows in matches for row in rows or [None]]


@pytest.mark.parametrize("width", [1, 2, 3, 9, 40])
def test_duplicates_are_told_apart_by_any_one_of_many_columns(width):
    chance = np.random.default_rng(width)
    numbers = (chance.random((3_000, width)) < 1 / (width + 1)).astype(float)
    frame = pd.DataFrame(np.where(chance.random(numbers.shape) < 0.01, np.nan, numbers))
    frame = frame.rename(columns=str)
    table = table_of(**{name: frame[name].to_numpy() for name in frame})
    same(drop_duplicates(table), frame.drop_duplicates())


def test_summaries_at_odd_addresses_merge_without_complaint(capfd):
    def as_from_a_cluster(column):
        cells = column.combine_chunks()
        moved = pa.py_buffer(b"x" + cells.buffers()[1].to_pybytes())[1:]
        return pa.Array.from_buffers(cells.type, len(cells), [None, moved])

    rows = table_of(key=[1.0, 2.0, 1.0], x=[1.0, 5.0, 2.0])
    plan = _groups._Plan(rows.select(["key"]).schema, ["x"], ["sum"])
    summary = plan.summary(rows.partitions()[0])
    sent = pa.table(list(map(as_from_a_cluster, summary.columns)), summary.column_names)
    assert plan.merged([sent]).column("sum:x").to_pylist() == [3, 5]
    assert not capfd.readouterr().err


def test_a_large_stack_shares_its_cells_and_is_like_a_copied_one(monkeypatch):
    monkeypatch.setattr(building, "_SHARED_CELLS", 1000)
    size = 80_000
    table = table_of(x=np.arange(size, dtype=float), gappy=np.resize([1, np.nan, 4], size))
    table = fill_missing(table, "gappy", "mean")
    odd = filter_rows(table, "x % 2 == 1")
    stack = stack_tables(odd, table, odd)
    expected = pd.concat([odd.to_pandas(), table.to_pandas(), odd.to_pandas()], ignore_index=True)

    assert stack.nbytes == 0
    assert_frame_equal(stack.to_pandas(), expected)
    assert_frame_equal(
        sort_rows(filter_rows(stack, "x < 9"), "x").to_pandas(),
        expected[expected.x < 9].sort_values("x").reset_index(drop=True),
    )
    assert steps.observed(stack, ["gappy"]).collect()["gappy"].null_count == 26_667 + 2 * 13_334


@pytest.mark.parametrize("method", ["mean", "median"])
def test_a_fill_ignores_whatever_missing_cells_store(method):
    values = np.random.default_rng(0).lognormal(size=120_001)
    gaps = np.arange(len(values)) % 7 == 0
    stored = pa.array(
        np.where(gaps, np.resize([np.inf, 1.0, np.nan], len(values)), values), mask=gaps
    )
    chunks = pa.chunked_array([stored[:13], stored[13:13], stored[13:70_003], stored[70_003:]])
    filled = fill_missing(Table.from_arrow(pa.table({"x": chunks})), "x", method)
    assert cells(filled)["x"][0] == pytest.approx(getattr(np, method)(values[~gaps]), rel=1e-14)
