import pickle
from datetime import UTC, date, datetime
from itertools import product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from numpy.testing import assert_allclose

from fitgraph import nodes
from fitgraph.expressions.parser import parse_formula
from fitgraph.runtime.errors import InputError
from fitgraph.tables.aggregates import learn_aggregates
from fitgraph.tables.formulas import bind, compute_column
from tests.support import table_of

TABLE = table_of(
    x=[4.0, 0.0, None],
    kind=["Oak", None, "elm"],
    sold=[date(2021, 3, 1), None, date(1968, 2, 29)],
    id=[2**53, 2**53 + 1, 3],
)


def values(text, table=TABLE, aggregates=False):
    formula = parse_formula(text)
    formula = learn_aggregates(formula, table) if aggregates else formula
    formula = pickle.loads(pickle.dumps(bind(formula, table)))
    return compute_column(formula, table, "new").to_json()["new"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sqrt(x) + 1", [3, 1, None]),
        ("x^0", [1, 1, None]),
        ("max(x, 1)", [4, 1, None]),
        ("x != 0", [True, False, None]),
        ("x > 0 or id == 3", [True, False, True]),
        ("x > 0 and id != 3", [True, False, False]),
        ("if(x > 0, log2(x), -1)", [2, -1, None]),
        ("x > 0 and 1/x < 1", [True, False, None]),
        ("fill_missing(x, 9)", [4, 0, 9]),
        ("is_missing(kind)", [False, True, False]),
        ('kind in ["Oak", "ash"]', [True, None, False]),
        ('if(x > 1, concat(upper(kind), "!"), "no")', ["OAK!", "no", None]),
        ('starts_with(lower(kind), "o")', [True, None, False]),
        ('sold >= "2021-03-01"', [True, None, False]),
        ('sold - "2021-02-01"', [28, None, (date(1968, 2, 29) - date(2021, 2, 1)).days]),
        ("sold + 1", ["2021-03-02", None, "1968-03-01"]),
        ("year(sold)*10000 + month(sold)*100 + day(sold)", [20210301, None, 19680229]),
        ("weekday(sold)", [1, None, date(1968, 2, 29).isoweekday()]),
        ("x in [0, 2 + 2]", [True, True, None]),
        ("id in [3, 9007199254740993]", [False, True, True]),
        ("(" * 60 + "x" + " in [0*x, 0*x + 1])" * 60, [True, True, None]),
        ("id == 9007199254740993", [False, True, False]),
        ("round(2.5) + round(1.005, 2) + round(-150, -2)", [3 + 1.01 - 200] * 3),
    ],
)
def test_formulas_work_row_by_row_and_keep_missing_cells_missing(text, expected):
    assert values(text) == expected


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("log(x)", r"log\(x\) fails in row 2: log\(0\)"),
        ("1 + 1/x", "1/x fails in row 2"),
        ("exp(x * 1000)", "row 1.*too large"),
        ("kind + 1", "kind is text"),
        ("kind == 1", "kind is text"),
        ("sold > 2020", "sold is a date"),
        ('sold > "March"', "not a date"),
        ("x == missing", "is_missing"),
        ("x and x > 1", "Compare it"),
        ("x - mean(x)", "depends on other rows"),
        ("category(x)", "Feature Vector Builder"),
        ("sqr(x)", 'Did you mean "sqrt"'),
        ("knd", 'Did you mean "kind"'),
        ("1..3", "only in a Code Block"),
    ],
)
def test_a_mistake_names_its_cause(text, said):
    with pytest.raises(InputError, match=said):
        values(text)


def test_a_column_wins_over_a_constant():
    assert values("e + pi", table_of(e=[1.0])) == [1 + np.pi]


def test_an_error_gives_the_row_of_the_source_after_a_shuffle_and_split():
    x = np.ones(200_000)
    x[150_000] = 0
    table = table_of(x=x).shuffled(1).rows(1, 200_000)

    with pytest.raises(InputError, match="row 150,001"):
        values("log(x)", table)


def test_aggregates_cover_the_whole_table_and_not_each_partition():
    x = 1e9 + np.arange(200_000.0)

    scores = values("(x - mean(x)) / sd(x) + max(x) - median(x)", table_of(x=x), aggregates=True)

    assert_allclose(scores, (x - x.mean()) / x.std(ddof=1) + x.max() - np.median(x), rtol=1e-14)


@pytest.mark.usefixtures("time_zones")
def test_times_with_a_zone_are_read_on_their_own_clock():
    late = datetime(2021, 12, 31, 23, 30, tzinfo=UTC)
    table = table_of(t=pa.array([late], pa.timestamp("s", "Europe/Berlin")))

    assert values("year(t)*100 + hour(t)", table) == [202200]
    assert values('t >= "2022-01-01" and t == "2021-12-31T23:30Z"', table) == [True]
    assert values("date(t)", table) == ["2022-01-01"]


@pytest.mark.parametrize(("word", "expected"), [("and", pc.and_kleene), ("or", pc.or_kleene)])
def test_and_and_or_treat_missing_as_sql_does(word, expected):
    pairs = list(product([1.0, -1.0, None], ["yes", "no", None]))
    data = pa.table({"x": [x for x, _ in pairs], "s": [s for _, s in pairs], "row": range(9)})
    truth = expected(pc.greater(data["x"], 0), pc.equal(data["s"], "yes"))
    condition = f'x > 0 {word} s == "yes"'
    assert nodes.add_column(data, condition, "z").to_arrow()["z"].equals(truth)
    for text, kept in ((condition, truth), (f"not ({condition})", pc.invert(truth))):
        rows = nodes.filter_rows(data, text).to_arrow()["row"]
        assert rows.to_pylist() == data["row"].filter(kept).to_pylist()
