import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fitgraph
from tests.commands import line_nodes, save_graph, save_line
from tests.support import entry
from tests.toy_nodes import add, calls

TRIPLE = {"x": [0.0, 1.0, 9.0], "y": [0.0, 3.0, 27.0]}
OUTPUTS = {"y": "guess.predicted", "rows": "rows.table", "weights": "fit.coefficients"}


@pytest.fixture
def line(tmp_path):
    return fitgraph.load(save_line(tmp_path, outputs=OUTPUTS))


def test_outputs_are_ordinary_objects_by_key_or_attribute(line):
    outputs = line.run()
    assert (line.inputs, line.outputs) == ({"data": "line.csv"}, list(OUTPUTS))
    assert [type(value) for value in outputs.values()] == [np.ndarray, pa.Table, dict]
    assert outputs.weights == outputs["weights"] == pytest.approx({"intercept": 1, "x": 2})
    assert pickle.loads(pickle.dumps(outputs))["y"] == pytest.approx([21])


def test_changing_an_output_does_not_change_the_next_run(line):
    line.run().y[0] = 0
    assert line.run().y == pytest.approx([21])


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (pd.DataFrame(TRIPLE), pd.DataFrame),
        (pd.DataFrame(TRIPLE).set_index("x"), pd.DataFrame),
        (pl.DataFrame(TRIPLE), pl.DataFrame),
        (pl.DataFrame(TRIPLE).lazy(), pl.DataFrame),
        (pa.table(TRIPLE), pa.Table),
        (np.rec.fromarrays(list(TRIPLE.values()), names="x,y"), pa.Table),
        (TRIPLE, pa.Table),
    ],
)
def test_a_frame_stands_in_for_a_readers_file_and_comes_back_in_kind(line, data, kind):
    outputs = line.run(data=data)
    assert (outputs.y, type(outputs.rows)) == (pytest.approx([30]), kind)
    assert line.run().y == pytest.approx([21])


def test_a_frame_stands_in_for_typed_text(line):
    assert line.run({"query.text": pd.DataFrame({"x": [1, 2]})}).y == pytest.approx([3, 5])


def test_a_frame_reaches_a_reader_through_a_text_node_and_a_custom_node(tmp_path):
    inner = {"nodes": line_nodes(), "inputs": {"file": "rows.path"}, "outputs": OUTPUTS}
    nodes = {
        "name": entry("input.text", value="line.csv"),
        "given": entry("custom.fit", file="@name.value"),
        "fixed": entry("custom.fit"),
    }
    marks = {"inputs": {"data": "name.value"}, "outputs": {"a": "given.y", "b": "fixed.y"}}
    graph = save_line(tmp_path, nodes, definitions={"fit": inner}, **marks)
    outputs = fitgraph.run(graph, data=pd.DataFrame(TRIPLE))
    assert [*outputs.a, *outputs.b] == pytest.approx([30, 21])


def test_a_path_is_relative_to_the_current_folder(line, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    pd.DataFrame(TRIPLE).to_csv("line.csv", index=False)
    assert line.run(data="line.csv").y == pytest.approx([30])
    assert line.run(data=tmp_path / "line.csv").y == pytest.approx([21])


@pytest.mark.parametrize("degrees", [[1, 2], range(1, 3), np.array([1, 2])])
def test_a_sweep_gives_lists_with_labels(line, degrees):
    outputs = line.run({"design.degree": degrees})
    assert (len(outputs.y), outputs.labels["y"]) == (2, ["degree=1", "degree=2"])


def test_a_failure_is_one_error_that_keeps_the_other_outputs(line):
    with pytest.raises(fitgraph.RunError, match=r'design: There is no column "z"') as failure:
        line.run({"design.target": "z"})
    assert (failure.value.outputs.y, failure.value.outputs.rows.num_rows) == (None, 4)
    with pytest.raises(fitgraph.FitgraphError, match='Did you mean "data"'):
        line.run(dta=1)
    with pytest.raises(fitgraph.FitgraphError, match="cannot take this DataFrame"):
        line.run(data=pd.DataFrame([[1, 2]], columns=["x", "x"]))


def test_warnings_are_python_warnings_at_the_callers_line(line):
    with pytest.warns(fitgraph.FitgraphWarning, match="fit: Left out 1 of 4") as caught:
        line.run(data=pl.DataFrame({"x": [0, 1, 2, 9], "y": [0.0, 1.0, np.nan, 9.0]}))
    assert caught[0].filename == __file__


def test_own_nodes_serve_one_graph_and_runs_share_a_cache(tmp_path):
    path = save_graph(tmp_path / "g.json", {"a": entry("toy.add", a=1)})
    graph = fitgraph.load(path, nodes=[add])
    calls.clear()
    assert [graph.run({"a.b": b})["a.sum"] for b in (1, 2, 1)] == [2, 3, 2]
    assert len(calls) == 2
    with pytest.raises(fitgraph.RunError, match="not installed"):
        fitgraph.run(path)


def test_a_streamed_table_comes_in_batches_unless_a_frame_is_asked_for(tmp_path):
    nodes = {"rows": entry("table.read_dataset", path="line.csv")}
    path = save_line(tmp_path, nodes, outputs={"rows": "rows.table"})
    assert sum(batch.num_rows for batch in fitgraph.run(path).rows) == 4
    assert fitgraph.load(path, tables="polars").run().rows["y"].to_list() == [1, 3, 5, 19]


def test_outputs_models_and_plots_display_in_a_notebook(tmp_path):
    nodes = line_nodes(plot=entry("plot.fit", model="@fit.model"))
    outputs = fitgraph.run(save_line(tmp_path, nodes, outputs={"m": "fit.model", "p": "plot.plot"}))
    assert "y = 1 + 2 × x" in outputs.m._repr_html_()
    assert outputs.p._repr_png_()[0].startswith(b"\x89PNG")
    assert "data:image/png" in outputs._repr_html_()
