import json
import subprocess
import sys

import pytest

from fitgraph.runtime import limits
from fitgraph.runtime.files import bundled
from tests.commands import AWKWARD, line_nodes, near, save_graph, save_line
from tests.support import entry

PREDICTION = bundled("graphs") / "housing-prediction.graph.json"


def test_people_get_rounded_numbers_with_their_labels(cli):
    assert "linear: 293,081.46\nquadratic: 307,176.36\n" in cli("run", PREDICTION).out
    out = cli("run", PREDICTION, "--set", "linear_terms.degree=[1,2]").out
    assert "degree=1   293,081.46\n  degree=2   307,176.36\n" in out


def test_a_headless_run_imports_nothing_that_it_does_not_need():
    code = "import sys; from fitgraph.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "run", PREDICTION, "--json"]
    loaded = subprocess.check_output(command, text=True).splitlines()[-1].split()
    assert "fitgraph_nodes" in loaded
    assert not {"PySide6", "rich", "jinja2", "pandas", "matplotlib", "scipy"} & {*loaded}


def test_json_holds_each_kind_of_value_as_the_contract_says(cli, tmp_path):
    nodes = {
        "t": entry("table.enter", text="day,n,s\n2024-02-29,0.1234567890123456,a\n2024-03-01,,b"),
        "v": entry("table.column", table="@t.table", name="n"),
        "m": entry("code.block", code="transpose([[1, 2], [3, 4]])"),
        "w": entry("view.watch", value="@t.table"),
        "r": entry("view.watch", value={"a": [1, True]}),
    }
    assert cli("run", save_graph(tmp_path / "g.json", nodes), "--json").outputs == {
        "v.vector": [0.1234567890123456, None],
        "m.result": [[1, 3], [2, 4]],
        "w.value": {
            "day": ["2024-02-29", "2024-03-01"],
            "n": [0.1234567890123456, None],
            "s": ["a", "b"],
        },
        "r.value": {"a": [1, True]},
    }


def test_a_failure_is_status_1_with_the_other_outputs_intact(cli, tmp_path):
    graph = save_line(tmp_path, outputs={"y": "guess.predicted", "query": "query.table"})
    ended = cli("run", graph, "--json", "--set", "design.target=z")
    assert (ended.status, ended.json["outputs"]) == (1, {"y": None, "query": {"x": [10]}})
    assert [error["node"] for error in ended.json["errors"]] == ["design"]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("text.value=2020", "2020"),
        ("text.value=null", "null"),
        ("text.value=a=b", "a=b"),
        ('text.value="quoted"', "quoted"),
        ('text.value=["a","b"]', ["a", "b"]),
        ("text.value=[1,2]", "[1,2]"),
        ("number.value=-1e3", -1000),
        ("number.value=[1,2]", [1, 2]),
        ("any.value=NaN", "NaN"),
        ("any.value=true", True),
    ],
)
def test_a_value_is_json_if_it_parses_and_fits_and_otherwise_text(cli, tmp_path, setting, expected):
    nodes = {"text": entry("input.text"), "number": entry("input.number")}
    graph = save_graph(tmp_path / "g.json", {**nodes, "any": entry("view.watch", value=0)})
    outputs = cli("run", graph, "--json", "--set", setting).outputs
    assert outputs[setting.partition("=")[0]] == expected


@pytest.mark.parametrize("through_text", [False, True])
def test_a_path_that_is_set_is_relative_to_the_current_folder(cli, tmp_path, through_text):
    nodes = line_nodes("@name.value", name=entry("input.text")) if through_text else line_nodes()
    port = "name.value" if through_text else "rows.path"
    graph = save_line(tmp_path / "elsewhere", nodes, inputs={"data": port})
    (tmp_path / "line.csv").write_text("x,y\n0,0\n1,5\n9,45\n")
    assert cli("run", graph, "--json", "--set", "data=line.csv").outputs == near({"y": [50.0]})


def test_a_writer_leaves_the_graphs_folder_only_where_the_user_says(cli, tmp_path):
    save = entry("file.write_csv", table="@query.table", path="../out.csv")
    graph = save_line(tmp_path / "graph", line_nodes(save=save))
    assert (cli("run", graph).status, (tmp_path / "out.csv").exists()) == (1, False)
    assert "out.csv" in cli("run", graph, "--set", "save.path=out.csv").err
    assert (tmp_path / "out.csv").read_text().split()[1] == "10"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--set", "dta=1"], 'Did you mean "data"'),
        (["--set", "design.degre=1"], 'Did you mean "degree"'),
        (["--set", "design.table=1"], "wired from rows.table"),
        (["--set", "data"], "NAME=VALUE"),
        (["--report", "line.csv"], ".html"),
        (["--nodes", "absent.py"], "not a Python file"),
        (["--jsn"], "--json"),
    ],
)
def test_a_bad_call_is_status_2_with_a_message(cli, tmp_path, words, message):
    ended = cli("run", save_line(tmp_path), *words)
    assert (ended.status, ended.out) == (2, "")
    assert message in ended.err


def test_an_unreadable_graph_is_status_2_and_still_one_json_object(cli):
    ended = cli("run", "absent.graph.json", "--json")
    assert (ended.status, ended.json["outputs"]) == (2, {})
    assert "absent.graph.json" in ended.json["errors"][0]["message"]


def test_a_misspelt_command_is_not_taken_for_a_graph(cli):
    assert "'run'" in cli("rnu", "g.graph.json").err


def test_users_text_is_neither_markup_nor_escapes(cli, tmp_path):
    nodes = {
        "t": entry("view.watch", value={AWKWARD: AWKWARD}),
        "bad": entry("input.number", value="\x1b[2J"),
    }
    graph = save_graph(tmp_path / "g.json", nodes, outputs={AWKWARD: "t.value"})
    for command in ("run", "check"):
        ended = cli(command, graph)
        assert "[red]" in ended.out
        assert "\x1b" not in ended.out + ended.err


def test_out_writes_each_output_in_its_natural_format(cli, tmp_path):
    outputs = {
        "rows": "rows.table",
        "y": "guess.predicted",
        "models": "fit.model",
        "plot": "plot.plot",
        "n": "n.value",
    }
    more = {"plot": entry("plot.fit", model="@fit.model"), "n": entry("input.number", value=2.5)}
    graph = save_line(tmp_path, line_nodes(**more), outputs=outputs)
    assert cli("run", graph, "--out", "out", "--set", "design.degree=[1,2]").status == 0
    files = {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()}
    assert files.pop("plot.png").startswith(b"\x89PNG")
    assert json.loads(files.pop("n.json")) == 2.5
    assert len(files.pop("rows.csv").splitlines()) == 5
    assert files.pop("y.csv").split()[0] == b"degree,predicted"
    assert sorted(files) == ["models-degree=1.model.json", "models-degree=2.model.json"]


def test_output_names_cannot_leave_the_folder_or_collide(cli, tmp_path):
    names = ["../up", "/abs", "..\\up", "UP", "..", "nul", "line.graph", "é" * 300]
    graph = save_line(tmp_path, outputs=dict.fromkeys(names, "fit.coefficients"))
    before = set(tmp_path.rglob("*"))
    assert cli("run", graph, "--out", "a/b").status == 0
    made = [file for file in set(tmp_path.rglob("*")) - before if file.is_file()]
    assert {file.parent for file in made} == {tmp_path / "a" / "b"}
    assert len({file.name.casefold() for file in made}) == len(names)


def test_out_never_replaces_the_data(cli, tmp_path):
    graph = save_line(tmp_path, outputs={"line": "query.table", "y": "guess.predicted"})
    before = (tmp_path / "line.csv").read_text()
    assert cli("run", graph, "--out", ".").status == 1
    assert ((tmp_path / "line.csv").read_text(), (tmp_path / "y.csv").exists()) == (before, True)


def test_a_large_streamed_output_goes_to_a_file_and_not_to_json(cli, tmp_path, monkeypatch):
    nodes = {"rows": entry("table.read_dataset", path="line.csv")}
    graph = save_line(tmp_path, nodes, outputs={"rows": "rows.table"})
    assert cli("run", graph, "--json").outputs["rows"]["y"] == [1, 3, 5, 19]
    monkeypatch.setattr(limits, "STREAMED_JSON_CELLS", 4)
    assert "--out" in cli("run", graph, "--json").json["errors"][0]["message"]
    assert cli("run", graph, "--json", "--out", "out").outputs == {"rows": None}
    assert len((tmp_path / "out" / "rows.csv").read_text().splitlines()) == 5
