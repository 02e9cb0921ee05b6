import json
import subprocess
import sys

import pytest

from tests.journeys.driver import assert_canvas_is_document


def test_the_comparison_built_on_an_empty_canvas_gives_the_same_sums_headless(editor, folder):
    editor.click(editor.button("New"))
    editor.home_view(zoom=0.6)

    def continue_from(source, query, x, y):
        editor.drag(editor.output(source), editor.scene(x, y))
        editor.enter(query)
        return editor.workspace.selection.node

    editor.drop(folder / "housing.csv", editor.scene(0, 0))
    shuffled = continue_from("housing.table", "shuffle", 280, 40)
    editor.set_on_node(f"{shuffled}.seed", "1")
    split = continue_from(f"{shuffled}.table", "split", 560, 340)
    actual = continue_from(f"{split}.test", "column", 1400, 400)
    editor.set_on_node(f"{actual}.name", "price")
    totals = []
    for degree, y in (1, 40), (2, 700):
        design = continue_from(f"{split}.train", "builder", 840, y)
        editor.set_on_node(f"{design}.target", "price")
        editor.set_on_node(f"{design}.degree", str(degree))
        fit = continue_from(f"{design}.features", "solve", 1120, y)
        predict = continue_from(f"{fit}.model", "predict", 1400, y)
        editor.wire(f"{split}.test", f"{predict}.rows")
        totals.append(continue_from(f"{predict}.predicted", "abs error", 1680, y))
        editor.wire(f"{actual}.vector", f"{totals[-1]}.actual")
    editor.settle()

    assert "496,754.25" in editor.text_on(totals[0])
    assert "546,661.58" in editor.text_on(totals[1])
    assert_canvas_is_document(editor)

    editor.save_as(folder / "comparison.graph.json")
    moved = folder.rename(folder.with_name("moved")) if sys.platform != "win32" else folder
    command = [sys.executable, "-m", "fitgraph", "run", moved / "comparison.graph.json", "--json"]
    outputs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["outputs"]

    sums = [outputs[f"{total}.total"] for total in totals]
    assert sums == pytest.approx([496_754.25, 546_661.58], abs=0.005)
