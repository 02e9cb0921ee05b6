"""SQL is run by SQLite, and spreadsheet formulas by a small stand-in for a spreadsheet."""

import datetime
import math
import re
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pyarrow as pa
import pytest

import fitgraph
from fitgraph import nodes
from tests.commands import AWKWARD

pytestmark = pytest.mark.filterwarnings("ignore::fitgraph.FitgraphWarning")

MATHS = {"POWER": math.pow, "LN": math.log, "SQRT": math.sqrt, "SIN": math.sin, "FLOOR": math.floor}
MATHS["EXP"] = math.exp
SHEET = {
    **MATHS,
    "AND": lambda *tests: all(tests),
    "OR": lambda *tests: any(tests),
    "NOT": lambda test: not test,
    "IF": lambda test, yes, no: yes if test else no,
    "NA": lambda: math.nan,
    "EXACT": lambda a, b: a == b,
    "CHAR": chr,
    "MAX": max,
    "MIN": min,
    "MOD": lambda a, b: a % b,
    "DATE": lambda *day: 25569,
}


def by_sql(model, rows):
    names = ", ".join('"' + name.replace('"', '""') + '"' for name in rows)
    with closing(sqlite3.connect(":memory:")) as database:
        for name, function in MATHS.items():
            database.create_function(name, -1, lambda *x, f=function: None if None in x else f(*x))
        database.execute(f"CREATE TABLE t ({names})")
        cells = zip(*rows.values(), strict=True)
        database.executemany(f"INSERT INTO t VALUES ({', '.join('?' * len(rows))})", cells)
        found = database.execute(f"SELECT {fitgraph.sql_expression(model)} FROM t").fetchall()
    return np.array(found, float).ravel()


def by_sheet(model, rows):
    formula = fitgraph.spreadsheet_formula(model)
    assert not re.search(r"[\t\n]", formula)
    spelling = {"<>": "!=", "=": "==", "&": "+"}
    python = re.sub(
        r'"(?:[^"]|"")*"|[<>]=|<>|=|&',
        lambda m: (
            repr(m[0][1:-1].replace('""', '"')) if m[0][0] == '"' else spelling.get(m[0], m[0])
        ),
        formula[1:],
    )
    sheets = [dict(zip(("A2", "B2", "C2", "D2"), row)) for row in zip(*rows.values())]  # noqa: B905
    return np.array([eval(python, SHEET, cells) for cells in sheets])


def fitted(rows, terms, degree=1, fit=nodes.solve):
    return fit(*nodes.build_features(rows, "y", terms, degree)).model


@pytest.fixture
def rows():
    chance = np.random.default_rng(0)
    return {
        "x": chance.integers(1, 50, 80).tolist(),
        'z "2"': chance.integers(1, 4, 80).tolist(),
        "kind": chance.choice(["a", "A", AWKWARD], 80).tolist(),
        "y": chance.normal(size=80).tolist(),
    }


@pytest.mark.parametrize("evaluate", [by_sql, by_sheet])
@pytest.mark.parametrize(
    ("terms", "degree"),
    [
        ('x, `z "2"`', 2),
        ("x, kind, x*kind", 1),
        ('category(`z "2"`), sqrt(x), log(x), x / `z "2"`, -x^2, sin(2*pi*x/7)', 1),
        ('x > 20, max(x - 30, 0), x % 4, if(kind != "a" and x <= 9, x, 1)', 1),
    ],
)
def test_a_formula_gives_the_models_predictions(rows, evaluate, terms, degree):
    model = fitted(rows, terms, degree)
    np.testing.assert_allclose(evaluate(model, rows), nodes.predict(model, rows), atol=1e-10)


@pytest.mark.parametrize("evaluate", [by_sql, by_sheet])
def test_an_unseen_level_has_no_value(rows, evaluate):
    model = fitted(rows, "x, kind", fit=nodes.ridge)
    new = {"x": [1, 1], 'z "2"': [1, 1], "kind": ["a", "new"]}
    np.testing.assert_allclose(
        evaluate(model, new), [np.array(nodes.predict(model, new))[0], np.nan]
    )


@pytest.mark.parametrize("evaluate", [by_sql, by_sheet])
def test_high_powers_of_a_year_keep_their_digits(evaluate):
    year = np.linspace(1990, 2020, 60)
    rows = {"year": year.tolist(), "y": np.sin(year / 3).tolist()}
    model = fitted(rows, "year", 10)
    np.testing.assert_allclose(evaluate(model, rows), nodes.predict(model, rows), atol=1e-10)


def test_a_spreadsheets_dates_count_from_1900_also_in_a_loaded_model(tmp_path):
    days = np.array(["2021-01-01", "2021-01-03", "2021-02-01"], "datetime64[D]")
    model = fitted({"day": days, "y": [0, 2, 31]}, "day / pi")
    model = nodes.load_model(nodes.save_model(model, tmp_path / "a.model.json"))
    assert by_sheet(model, {"day": [44197 + 10]}) == pytest.approx([10])
    assert fitgraph.spreadsheet_legend(model, ["id", "Day"]) == "B: day"


def test_what_cannot_be_written_truly_is_refused(rows):
    for model, words in (
        (fitted(rows, "length(kind)"), "no sure equivalent"),
        (fitted(rows, "x", 38), "cancel"),
        (nodes.boosted_trees(*nodes.build_features(rows, "y", "x"), trees=2), "no formula"),
    ):
        with pytest.raises(fitgraph.FitgraphError, match=words):
            fitgraph.sql_expression(model)


def awkward_case():
    """A model with steps, dates, flags and awkward text, and new rows for it. All made up."""
    chance = np.random.default_rng(2)
    levels = ["a", "A", "a ", "it's", "back\\slash", "${x} é"]
    rows = {
        "x": [None if row % 7 == 0 else int(chance.integers(1, 2_000_000)) for row in range(90)],
        'z "`]': chance.integers(1, 40, 90).tolist(),
        "kind": [None if row % 11 == 0 else levels[row % 6] for row in range(90)],
        "day": [
            datetime.date(2020, 1, 1) + datetime.timedelta(int(d))
            for d in chance.integers(0, 900, 90)
        ],
        "flag": (chance.random(90) < 0.5).tolist(),
        "y": chance.lognormal(size=90).tolist(),
    }
    table = nodes.fill_missing(nodes.fill_missing(rows, "x"), "kind", "most common")
    table = nodes.add_column(table, "(x - mean(x)) / sd(x)", "x")
    table = nodes.add_column(table, "day - min(day)", "age")
    z = '`z "``]`'
    terms = f"x, x^2, kind, age, month(day), flag, log({z}), {z}/7, tanh(x), sqrt({z})^3, {z} % 4"
    model = nodes.solve(*nodes.build_features(table, "log(y)", terms)).model
    del rows["y"]
    rows["kind"][1] = "never seen"
    return model, rows


def test_sql_replays_steps_and_undoes_the_targets_log():
    model, rows = awkward_case()
    table = pa.table(rows)  # noqa: F841  (DuckDB finds it by name)

    found = duckdb.sql(f'SELECT {fitgraph.sql_expression(model, "duckdb")} FROM "table"').fetchall()

    np.testing.assert_allclose(np.array(found, float).ravel(), model.predict(rows), rtol=1e-9)


@pytest.mark.parametrize(
    ("database", "named", "column"),
    [
        ("mysql", "MySQL", "`x`"),
        ("spark", "Spark", "`x`"),
        ("sqlserver", "SQL Server", "[x]"),
        ("postgresql", "PostgreSQL", '"x"'),
    ],
)
def test_sql_names_its_database_and_quotes_columns_its_way(rows, database, named, column):
    text = fitgraph.sql_expression(fitted(rows, "x"), database)
    assert text.startswith(f"/* {named}") and text.endswith(column)


def test_a_spreadsheet_fills_gaps_as_the_model_does():
    rows = {"x": [1.0, None, 3.0, 8.0], "y": [2.0, 5.0, 4.0, 9.0]}
    model = fitted(nodes.fill_missing(rows, "x"), "x")
    np.testing.assert_allclose(by_sheet(model, {"x": ["", 2.0]}), model.predict({"x": [None, 2.0]}))


def test_a_spreadsheet_with_decimal_commas_gets_semicolons():
    model = fitted({"kind": ["a, 1.5", "b"] * 2, "y": [0.5, 2.0] * 2}, "kind")
    formula = fitgraph.spreadsheet_formula(model, decimal=",")
    assert 'EXACT(A2; "a, 1.5")' in formula and "0,5 + 1,5 *" in formula


def test_a_row_that_is_certain_does_not_overflow(rows):
    rows["y"] = [int(y > 0) for y in rows["y"]]
    model = fitted(rows, "x", fit=nodes.logistic)
    new = {"x": [-(10**9), 5, 10**9]}

    for by in by_sql, by_sheet:
        np.testing.assert_allclose(by(model, new), model.predict(new), atol=1e-300)


def test_a_negative_exposure_has_no_value(rows):
    table = nodes.add_column(rows, "round(abs(y) * 5)", "count")
    built = nodes.build_features(table, "count", 'z "2"')
    model = nodes.generalized_linear_model(*built, exposure=table["x"]).model
    new = {"x": [-1, 0, 2], 'z "2"': [1, 2, 3]}

    for by in by_sql, by_sheet:
        np.testing.assert_allclose(by(model, new), [np.nan, 0, model.predict(new)[2]])


@pytest.mark.parametrize("unit", [1e-40, 1, 1e6])
def test_two_smooths_fit_in_a_spreadsheets_formula(unit):
    x, z = np.random.default_rng(0).lognormal(size=(2, 300))
    rows = {"x": ((x + 2000) * unit).tolist(), "z": z.tolist(), "y": np.sin(x) + np.log(z)}
    model = fitted(rows, "smooth(x), smooth(z)" if unit >= 1 else "smooth(x)")

    for by in by_sql, by_sheet:
        np.testing.assert_allclose(by(model, rows), model.predict(rows), atol=1e-9)
