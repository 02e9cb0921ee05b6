"""Made-up tables of many columns: right answers, and work in proportion to the width."""

import cProfile
import pstats

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from fitgraph import nodes
from fitgraph.sdk import InputError, Table
from fitgraph.tables.names import Names

ROWS = 30


def genes(width):
    random = np.random.default_rng(0)
    values = random.normal(size=(ROWS, width)).round(2)
    values[np.arange(width) % ROWS, np.arange(width)] = np.nan
    columns = {f"Gene{i}": values[:, i].copy() for i in range(width)}
    return Table.from_columns({**columns, "y": random.normal(size=ROWS)}), values


def in_lower_case(table):
    return ", ".join(table.names[:-1]).lower()


def predicted(table):
    model = nodes.ridge(*nodes.build_features(nodes.fill_missing(table), "y")).model
    raw = nodes.rename_columns(table, in_lower_case(table), in_lower_case(table))
    return nodes.predict(model, raw).table


JOBS = {
    "select": lambda table: nodes.select_columns(table, in_lower_case(table)),
    "fill": lambda table: nodes.fill_missing(table, in_lower_case(table)),
    "unpivot": lambda table: nodes.unpivot(nodes.fill_missing(table), in_lower_case(table)),
    "join": lambda table: nodes.join_tables(table, table, in_lower_case(table)),
    "predict": predicted,
}


@pytest.mark.filterwarnings("ignore::fitgraph.FitgraphWarning")
@pytest.mark.parametrize("job", JOBS)
def test_calls_grow_no_faster_than_the_columns(job, monkeypatch):
    monkeypatch.setenv("FITGRAPH_THREADS", "1")

    def calls(width):
        table, _ = genes(width)
        with cProfile.Profile() as profile:
            JOBS[job](table).to_arrow()
        return pstats.Stats(profile).total_calls

    calls(5)  # The first run also imports.
    assert calls(240) < 4.4 * calls(60)


def test_filled_columns_unpivot_to_their_own_means():
    table, values = genes(70)
    long = JOBS["unpivot"](nodes.shuffle_rows(table))
    order = np.argsort(np.random.PCG64(0).random_raw(ROWS))
    expected = np.where(np.isnan(values), np.nanmean(values, axis=0), values)[order]
    assert_allclose(long["value"].to_numpy(), expected.ravel(), rtol=1e-12)


def test_a_join_on_many_keys_tells_apart_rows_that_differ_in_any_one():
    keys = np.vstack([np.zeros(12), np.eye(12), np.eye(12)[::-1] + np.eye(12)[0]])
    keys = np.unique(keys, axis=0)
    names = [f"k{i}" for i in range(12)]
    right = pa.table([*keys.T, np.arange(len(keys))], [*names, "row"])
    left = pa.table([*np.vstack([keys[::-1], np.ones(12)]).T], names)
    joined = nodes.join_tables(left, right, ", ".join(names))
    assert joined.to_arrow()["row"].to_pylist() == [*reversed(range(len(keys))), None]


def test_a_typed_name_is_the_exact_one_or_the_only_one_like_it():
    names = Names(["Area", "area", "Price ", "a, b"])
    assert names.find_all("area, PRICE, `a, b`, Area, area") == ("area", "Price ", "a, b", "Area")
    assert names.find_all("a, b") == ("a, b",)
    assert "Price" not in names
    with pytest.raises(InputError, match="could mean"):
        names.find("AREA")
