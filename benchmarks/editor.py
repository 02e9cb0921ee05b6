"""Time the editor in a real window.

    xvfb-run -s "-screen 0 1920x1080x24" python benchmarks/editor.py

Name some of start, slider, canvas, stop and split to run only those. All data is made up.
"""

import os
import random
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import median
from time import perf_counter, sleep

ROOT = Path(__file__).resolve().parents[1]
NODES, COLUMNS = 1000, 40

# Each ends at once after its first paint, so that the process's time is the time to a window.
FIRST_PAINT = """
import os
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication
application = QApplication([])
{}
class Watch(QObject):
    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            QTimer.singleShot(0, lambda: os._exit(0))
        return False
watch = Watch()
window.installEventFilter(watch)
application.exec()
"""
BARE = "from NodeGraphQt.widgets.viewer import NodeViewer\nwindow = NodeViewer()\nwindow.show()"
OURS = (
    "import fitgraph.cli.edit, fitgraph.editor.launch as launch\nwindow = launch.open_window(None)"
)


def report(what, figure, target=""):
    print(f"{what:<52}{figure:<36}{target}", flush=True)


def timed(action):
    started = perf_counter()
    action()
    return perf_counter() - started


def ms(seconds):
    return f"{1000 * median(seconds):.1f} ms (worst {1000 * max(seconds):.0f})"


def start(folder):
    # Both start from compiled modules, as they do once installed.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "compiled")

    def once(code):
        return timed(
            lambda: subprocess.run([sys.executable, "-c", FIRST_PAINT.format(code)], check=True)
        )

    once(OURS)
    bare, ours = map(median, zip(*[(once(BARE), once(OURS)) for _ in range(7)], strict=True))
    report(
        "First window / a bare NodeGraphQt viewer",
        f"{ours:.2f} s / {bare:.2f} s = {ours / bare:.2f}",
        "at most 2",
    )


def until(condition):
    from PySide6.QtWidgets import QApplication

    while not condition():
        sleep(0.0003)
        QApplication.processEvents()
    # One more turn paints what has changed.
    QApplication.processEvents()


def open_editor():
    from fitgraph.editor.launch import open_window
    from tests.journeys.driver import Driver

    editor = Driver(None, window=open_window(None))
    editor.window.resize(1900, 1040)
    editor.settle()
    return editor


def comparison(path, **extra):
    import json

    nodes = json.loads((ROOT / "graphs" / "housing-comparison.graph.json").read_bytes())["nodes"]
    nodes["houses"]["set"]["path"] = str(path)
    return {**nodes, **extra}


def slider(_):
    ends = {"value": 0.5, "minimum": 0.4, "maximum": 0.95, "step": 0.001}
    nodes = comparison(
        ROOT / "graphs/data/housing.csv", share={"type": "input.slider", "set": ends}
    )
    nodes["split"]["wires"]["fraction"] = "share.value"
    plot = {"type": "plot.fit", "wires": {"model": "quadratic_fit.model"}}
    editor = open_editor()
    for what, target, graph in (
        ("value", "16 ms", nodes),
        ("plot", "100 ms", {**nodes, "plot": plot}),
    ):
        editor.load(graph)
        editor.canvas.zoom_by(0.6)
        editor.canvas.pan(
            editor.canvas.drawing.bounds().topLeft() - editor.canvas.visible_rect().topLeft()
        )
        editor.press(editor.control("share.value", 0.02))
        seconds = []
        # Each step is a new number of rows, and each graph has its own, so nothing is cached.
        for step in range(1, 13):
            at = editor.control("share.value", (step + 0.5 * (what == "plot")) / 13)
            seconds.append(
                timed(lambda at=at: (editor.move(at), until(lambda: not editor.session.busy)))
            )
        editor.release(at)
        report(f"Slider to new {what}, housing comparison", ms(seconds), f"at most {target}")
    editor.close()


def lattice():
    """For each node its place and the one or two nodes of the column before that feed it."""
    chance, rows = random.Random(0), NODES // COLUMNS
    for i in range(NODES):
        column, row = divmod(i, rows)
        above = [i - rows] + [i - rows - 1] * (row > 0 and chance.random() < 0.5)
        yield i, (300 * column, 180 * row), above if column else []


def open_stock(folder):
    from NodeGraphQt import BaseNode, NodeGraph

    class Sum(BaseNode):
        __identifier__, NODE_NAME = "benchmark", "Sum"

        def __init__(self):
            super().__init__()
            self.add_input("a")
            self.add_input("b")
            self.add_output("result")

    def new_graph():
        graph = NodeGraph()
        graph.register_node(Sum)
        graph.set_acyclic(False)
        return graph

    graph, made = new_graph(), []
    for i, place, above in lattice():
        made.append(graph.create_node("benchmark.Sum", f"n{i}", False, pos=place, push_undo=False))
        for port, source in enumerate(above):
            made[source].output(0).connect_to(made[i].input(port), push_undo=False)
    graph.save_session(str(folder / "stock.json"))
    fresh = new_graph()
    fresh.widget.resize(1400, 700)
    fresh.widget.show()
    until(lambda: True)
    seconds = timed(
        lambda: (
            fresh.load_session(str(folder / "stock.json")),
            fresh.fit_to_selection(),
            until(lambda: True),
        )
    )
    fresh.widget.close()
    return seconds


def canvas(folder):
    from PySide6.QtCore import QPoint

    from fitgraph.document.codec import write_graph
    from fitgraph.editor.commands.files import open_path
    from tests.journeys.driver import MIDDLE
    from tests.support import graph_of

    nodes = {
        f"n{i}": {
            "type": "code.block",
            "set": {"code": ("1", "a + 1", "(a + b) / 2")[len(above)]},
            "wires": {port: f"n{source}.result" for port, source in zip("ab", above, strict=False)},
        }
        for i, _, above in lattice()
    }
    path = folder / "large.graph.json"
    write_graph(graph_of(nodes, layout={f"n{i}": place for i, place, _ in lattice()}), path)
    editor = open_editor()
    ours = timed(lambda: (open_path(editor.window, path), until(lambda: True)))
    results = ours + timed(editor.settle)

    def frames(actions):
        return ms([timed(lambda act=act: (act(), until(lambda: True))) for act in actions])

    def dragging(origin, button):
        editor.press(origin, *button)
        figure = frames(
            lambda i=i: editor.move(origin + QPoint(9 * i, 4 * i)) for i in range(1, 25)
        )
        editor.release(origin, *button)
        return figure

    for view, zoom in ("all in view", editor.canvas.zoom), ("at 35%", 0.35), ("at 100%", 1):
        editor.canvas.reveal(editor.canvas.drawing.nodes["n512"].body())
        editor.canvas.zoom_by(zoom / editor.canvas.zoom)
        sleep(0.2)
        editor.settle()
        at = editor.header("n512")
        report(f"Frame, 1,000 nodes {view}: drag a node", dragging(at, ()), "at most 33 ms")
        report(f"Frame, 1,000 nodes {view}: pan", dragging(at, (MIDDLE,)), "at most 33 ms")
        turns = [lambda n=n, at=at: editor.wheel(at, n) for n in (1, 1, -1, -1) * 4]
        report(f"Frame, 1,000 nodes {view}: zoom", frames(turns), "at most 33 ms")
    editor.close()
    stock = open_stock(folder)
    report(
        "Open 1,000 nodes: stock NodeGraphQt / ours",
        f"{stock:.2f} s / {ours:.2f} s = {stock / ours:.1f}",
        "at least 3",
    )
    report("The same, until every node shows its result", f"{results:.2f} s")


def large_comparison(folder, rows, ending):
    """The housing comparison over made-up rows of seven inputs and a price."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet

    inputs = np.random.default_rng(0).normal(size=(8, rows)).round(5)
    table = pa.table(
        {**{f"x{i}": inputs[i] for i in range(7)}, "price": inputs.sum(axis=0).round(5)}
    )
    path = folder / f"rows{ending}"
    csv.write_csv(table, path) if ending == ".csv" else parquet.write_table(table, path)
    nodes = comparison(path)
    nodes["houses"]["type"] = f"table.read_{ending[1:]}"
    for key in ("linear_terms", "quadratic_terms"):
        del nodes[key]["set"]["terms"]
    return nodes


def stop(folder):
    from PySide6.QtCore import QTimer

    from fitgraph.document.graph import Port

    editor = open_editor()
    editor.load(large_comparison(folder, 10_000_000, ".parquet"))
    ticks, latencies = [], []
    clock = QTimer(interval=10)
    clock.timeout.connect(
        lambda: (editor.canvas.viewport().repaint(), ticks.append(perf_counter()))
    )
    clock.start()
    # Stop lands in each stage of the run in turn: the split, the features and the fits.
    for attempt in range(12):
        editor.workspace.set_value(Port("split", "fraction"), 0.9 + attempt / 1000)
        moment, run = perf_counter() + 0.02 * 1.5**attempt, editor.session.run_future
        until(lambda moment=moment, run=run: perf_counter() > moment or run.done())
        if not run.done():
            latencies.append(timed(lambda run=run: (editor.keys("Shift+F5"), until(run.done))))
    clock.stop()
    report("Stop, 10,000,000-row fit: until the worker is idle", ms(latencies), "at most 200 ms")
    report("Time between repaints meanwhile", ms([b - a for a, b in pairwise(ticks)]))
    editor.close()


def split(folder):
    from fitgraph.document.graph import Port
    from fitgraph.document.selection import Selection

    nodes, editor = large_comparison(folder, 2_000_000, ".csv"), open_editor()
    # A small run first, so that the full one is not charged for imports.
    editor.load(comparison(ROOT / "graphs/data/housing.csv"))
    full = timed(lambda: editor.load(nodes))

    # As for a user, the viewer is showing the split that is being changed.
    editor.session.select(Selection.of("split"))
    editor.settle()

    def change(fraction):
        editor.workspace.set_value(Port("split", "fraction"), fraction)
        editor.value("quadratic_error.total")

    again = median(timed(lambda f=f: change(f)) for f in (0.78, 0.79, 0.81, 0.82, 0.83))
    report(
        "New split fraction / full run, 2,000,000 rows",
        f"{again:.2f} s / {full:.2f} s = {again / full:.2f}",
        "at most 0.5",
    )
    editor.close()


def main():
    from PySide6.QtWidgets import QApplication

    sys.path.insert(0, str(ROOT))
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # As the command fitgraph does.
    application = QApplication([])
    application.setQuitOnLastWindowClosed(False)
    jobs = {job.__name__: job for job in (start, slider, canvas, stop, split)}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_STATE_HOME"] = folder
        for name in sys.argv[1:] or jobs:
            jobs[name](Path(folder))


if __name__ == "__main__":
    main()
