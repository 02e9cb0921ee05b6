"""One graph that puts every built-in node to ordinary use, on made-up rows."""

import datetime

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import xlsxwriter

from fitgraph_nodes.model.storage import save_model
from tests.fitting import fitted
from tests.support import entry, table_of

_ROWS = {
    "x": [(7 * i % 23) / 2 for i in range(24)],
    "z": [float(i * i % 11) for i in range(24)],
    "kind": ["p", "q", "r"] * 8,
    "gap": [None if i % 5 == 2 else i / 4 for i in range(24)],
    "day": [datetime.date(2021, 3, 1 + i) for i in range(24)],
    "y": [3 + (7 * i % 23) - i * i % 11 + (5 * i % 7) / 4 for i in range(24)],
}


def write_data(folder):
    pyarrow.csv.write_csv(pa.table(_ROWS), folder / "rows.csv")
    pyarrow.parquet.write_table(pa.table(_ROWS), folder / "rows.parquet")
    with xlsxwriter.Workbook(folder / "rows.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for place, name in enumerate(("x", "kind", "y")):
            sheet.write_column(0, place, [name, *_ROWS[name]])
    save_model(fitted(table_of(**_ROWS), terms="x, kind"), folder / "saved.model.json")


_T = {"table": "@csv.table"}
_FIT = {"features": "@scaled.features", "target": "@terms.target"}
_M = {"model": "@fit.model"}
_SCORED = {"predicted": "@predict.predicted", "actual": "@terms.target"}
_A = {"matrix": "@rows.matrix"}

NODES = {
    "number": entry("input.number", value=2),
    "slider": entry("input.slider", value=3, minimum=1, maximum=5),
    "text": entry("input.text", value="x, z, kind"),
    "switch": entry("input.boolean", value=True),
    "watch": entry("view.watch", value="@number.value"),
    "csv": entry("table.read_csv", path="rows.csv"),
    "excel": entry("table.read_excel", path="rows.xlsx"),
    "parquet": entry("table.read_parquet", path="rows.parquet"),
    "dataset": entry("table.read_dataset", path="rows.parquet"),
    "typed": entry("table.enter", text="kind,cost\np,1\nq,2\nr,4"),
    "load": entry("file.load_model", path="saved.model.json"),
    "column": entry("table.column", **_T, name="x"),
    "select": entry("table.select", **_T, columns="x, z, y"),
    "rename": entry("table.rename", **_T, columns="x", to="width"),
    "add": entry("table.add_column", **_T, formula="x^2 - z", name="w"),
    "attach": entry("table.attach", **_T, vector="@predict.predicted"),
    "stack": entry("table.stack", table1="@csv.table", table2="@parquet.table"),
    "join": entry("table.join", left="@csv.table", right="@typed.table", on="kind"),
    "shuffle": entry("table.shuffle_rows", **_T, seed=4),
    "split": entry("table.split", table="@shuffle.table", fraction=0.75),
    "sort": entry("table.sort", **_T, by="x"),
    "sample": entry("table.sample", table="@dataset.table", rows=5),
    "filter": entry("table.filter", **_T, condition='x > 3 and kind != "q"'),
    "drop": entry("table.drop_missing", **_T),
    "fill": entry("table.fill_missing", **_T, columns="gap"),
    "distinct": entry("table.drop_duplicates", **_T, columns="z"),
    "group": entry("table.group", **_T, by="kind", columns="y"),
    "describe": entry("table.describe", **_T),
    "terms": entry(
        "features.build", **_T, target="y", terms="@text.value", intercept="@switch.value"
    ),
    "scaled": entry("features.scale", features="@terms.features"),
    "fit": entry("matrix.solve_linear_equation", **_FIT),
    "descent": entry("fit.gradient_descent", **_FIT, rate=[0.2, 0.4], iterations=200),
    "ridge": entry("fit.ridge", **_FIT),
    "lasso": entry("fit.lasso", **_FIT, penalty=0.1),
    "huber": entry("fit.huber", **_FIT),
    "trees": entry("fit.boosted_trees", **_FIT, trees=5),
    "predict": entry("model.predict", **_M, rows="@csv.table"),
    "intervals": entry("model.intervals", model="@load.model", rows="@split.test"),
    "summary": entry("model.summary", **_M),
    "influence": entry("model.diagnostics", **_M),
    "sum": entry("score.abs_error_sum", **_SCORED),
    "score": entry("score.metrics", **_SCORED),
    "cost": entry("score.cost", **_SCORED),
    "validate": entry("score.cross_validate", model="@descent.model", **_T, folds=4),
    "compare": entry("score.compare_models", model1="@fit.model", model2="@load.model", **_T),
    "code": entry("code.block", code="k = floor(n * 1.5)\nspan = 1..k", n="@slider.value"),
    "range": entry("list.range", start=1, stop=3),
    "linspace": entry("list.linspace", start=0, stop=1, count=3),
    "create": entry("list.create", item1="@sum.total", item2="@cost.cost"),
    "joined": entry("list.join", items1="@range.list", items2="@create.list"),
    "listed": entry("list.from_vector", vector="@linspace.vector"),
    "item": entry("list.item", items="@range.list", index=1),
    "count": entry("list.count", items="@joined.list"),
    "field": entry("list.field", record="@summary.statistics", name="r_squared"),
    "best": entry("list.best", items="@descent.model", scores="@validate.mae"),
    "collect": entry("list.collect", items1="@validate.mae", items2="@validate.rmse"),
    "rows": entry("matrix.by_rows", row1=[2, 1, 0], row2=[1, 3, 1], row3=[5, 0, 4]),
    "columns": entry("matrix.by_columns", column1="@column.vector", column2="@terms.target"),
    "ones": entry("matrix.ones", rows=3, columns=1),
    "zeros": entry("matrix.zeros", rows=2, columns=2),
    "identity": entry("matrix.identity", size=3),
    "diagonal": entry("matrix.diagonal", values="@linspace.vector"),
    "random": entry("matrix.random", rows=2, columns=3),
    "size": entry("matrix.size", **_A),
    "row": entry("matrix.row", **_A, row=1),
    "matrix_column": entry("matrix.column", **_A, column=2),
    "element": entry("matrix.element", **_A, row=2, column=0),
    "submatrix": entry("matrix.submatrix", **_A, first_row=1),
    "append": entry("matrix.append", **_A, other="@ones.matrix"),
    "reshape": entry("matrix.reshape", **_A, rows=1, columns=9),
    "transpose": entry("matrix.transpose", **_A),
    "multiply": entry("matrix.multiply", a="@rows.matrix", b="@transpose.matrix"),
    "inverse": entry("matrix.inverse", **_A),
    "pseudo_inverse": entry("matrix.pseudo_inverse", matrix="@append.matrix"),
    "determinant": entry("matrix.determinant", **_A),
    "dot": entry("matrix.dot", a="@row.vector", b="@matrix_column.vector"),
    "outer": entry("matrix.outer", a="@row.vector", b="@linspace.vector"),
    "arithmetic": entry("matrix.arithmetic", a="@rows.matrix", b=2, operation="power"),
    "function": entry("matrix.function", x="@rows.matrix", function="sigmoid"),
    "statistic": entry("matrix.statistic", values="@rows.matrix", statistic="sd", of="columns"),
    "scatter": entry("plot.scatter", **_T, x="x", y="y", by="kind"),
    "line": entry("plot.line", **_T, x="day", y="y"),
    "histogram": entry("plot.histogram", **_T, values="y"),
    "bar": entry("plot.bar", **_T, x="kind", y="y"),
    "correlations": entry("plot.correlations", table="@select.table"),
    "curve": entry("plot.fit", **_M),
    "surface": entry("plot.surface", **_M),
    "against": entry("plot.predicted_actual", **_SCORED),
    "residuals": entry("plot.residuals", **_M),
    "coefficients": entry("plot.coefficients", **_M),
    "costs": entry("plot.cost", costs="@descent.costs"),
    "errors": entry("plot.error_curve", validation="@validate.rmse"),
    "write_csv": entry("file.write_csv", **_T, path="out/rows.csv"),
    "write_parquet": entry("file.write_parquet", **_T, path="out/rows.parquet"),
    "write_excel": entry("file.write_excel", **_T, path="out/rows.xlsx"),
    "save_model": entry("file.save_model", **_M, path="out/fit.model.json"),
    "save_plot": entry("file.save_plot", plot="@scatter.plot", path="out/scatter.svg"),
}
