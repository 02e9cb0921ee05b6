import socket
from threading import Event

import pytest

from fitgraph.engine.registry import Registry
from fitgraph.sdk import node, progress
from tests.journeys.driver import wait_until


@pytest.fixture
def gated(start_editor):
    """An editor with a node that is half done until `gate` is set."""
    gate, ended = Event(), Event()

    @node("test.slow")
    def slow(value: float) -> float:
        try:
            while not gate.wait(0.002):
                progress(0.5)
        finally:
            ended.set()
        return 10 * value

    registry = Registry.installed()
    registry.add(slow, "tests")
    editor = start_editor(nodes=registry)
    gate.set()
    editor.load({"slow": {"type": "test.slow", "set": {"value": 1}}})
    gate.clear()
    ended.clear()
    editor.gate, editor.ended = gate, ended
    return editor


def test_a_long_node_shows_progress_and_stops_when_asked(gated):
    gated.set_on_node("slow.value", "2")
    wait_until(lambda: gated.canvas.drawing.nodes["slow"].progress == 0.5)

    gated.click(gated.button("Stop"))

    assert gated.ended.wait(30)
    gated.settle()
    assert gated.face("slow").state == "stale"
    assert "Press Run" in gated.window.statusBar().text.text()


def test_the_result_of_an_outdated_edit_never_appears_as_current(gated):
    seen = []
    for signal in (gated.session.edited, gated.session.results_changed):
        signal.connect(lambda: seen.append((gated.face("slow").state, gated.text_on("slow"))))
    gated.click(gated.control("slow.value"))
    seen.clear()
    gated.enter("2")
    assert gated.window.viewer.view.status.text() == "Out of date"
    gated.set_on_node("slow.value", "3")

    gated.gate.set()
    gated.settle()

    assert set(seen) == {("stale", "10"), ("done", "30")}


def test_in_manual_mode_nothing_runs_until_run(fitted):
    fitted.click(fitted.button("Automatic"))
    fitted.set_on_node("order.value", "2")
    fitted.settle()
    assert [fitted.face(key).state for key in ("houses", "fit")] == ["done", "stale"]

    fitted.keys("F5")

    assert len(fitted.value("fit.coefficients")) == 6


def test_an_edit_reruns_only_what_is_downstream(fitted):
    before = {key: fitted.workspace.results[key].result for key in fitted.graph.nodes}

    fitted.set_on_node("design.terms", "area")
    fitted.settle()

    rerun = {key for key, old in before.items() if fitted.workspace.results[key].result is not old}
    assert rerun == {"design", "fit"}


def test_a_frozen_node_and_what_it_feeds_keep_their_old_values_as_stale(fitted):
    fitted.click(fitted.header("design"))
    fitted.menu("Node", "Freeze")
    fitted.set_on_node("order.value", "2")
    fitted.settle()

    assert fitted.face("fit").state == "stale"
    assert "139.2" in fitted.text_on("fit") and "Frozen" in fitted.text_on("fit")

    fitted.click(fitted.header("design"))
    fitted.menu("Node", "Freeze")
    assert len(fitted.value("fit.coefficients")) == 6


def test_a_data_file_that_changes_is_read_again(fitted, folder):
    with (folder / "housing.csv").open("a") as file:
        file.write("1000,2,150000\n")

    wait_until(lambda: "48 rows" in fitted.text_on("fit"))


def writer_to(path):
    return {
        "rows": {"type": "table.enter", "set": {"text": "x\n1"}},
        "out": {"type": "file.write_csv", "set": {"path": path}, "wires": {"table": "rows.table"}},
    }


def test_a_writer_writes_only_on_run(editor, folder):
    editor.load(writer_to("out.csv"))
    assert "Press Run" in editor.text_on("out") and not (folder / "out.csv").exists()

    editor.click(editor.button("Run"))
    editor.settle()
    assert (folder / "out.csv").read_text().split() == ["x", "1"]

    (folder / "out.csv").unlink()
    editor.add("number", 0, 400)
    editor.settle()
    assert editor.face("out").state == "done" and not (folder / "out.csv").exists()


def test_a_path_outside_the_folder_is_written_only_if_this_user_gave_it(editor, tmp_path):
    editor.load(writer_to("../arrived.csv"))
    editor.keys("F5")
    editor.settle()
    assert "outside the graph's folder" in editor.text_on("out")
    assert not (tmp_path / "arrived.csv").exists()

    editor.set_on_node("out.path", "../typed.csv")
    editor.keys("F5")
    editor.settle()

    assert (tmp_path / "typed.csv").exists()


def test_the_scheduler_is_a_user_setting_and_never_part_of_the_graph(editor, start_editor, folder):
    pytest.importorskip("distributed")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        editor.load({})
        with editor.answering(address):
            editor.menu("Run", "Scheduler")
        editor.load({"big": {"type": "table.read_dataset", "set": {"path": "housing.csv"}}})

    assert "No Dask scheduler answers" in editor.workspace.results["big"].result.message
    editor.save_as(folder / "a.graph.json")
    assert "127.0.0.1" not in (folder / "a.graph.json").read_text()
    assert start_editor().session.scheduler == address
