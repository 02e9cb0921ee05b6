"""Time every node through Python, the editor and the command line.

    xvfb-run -s "-screen 0 1920x1080x24" python benchmarks/routes.py ROWS[xCOLUMNS] [NODE ...]

Python: the call, once its imports are done. Editor: from adding the node, selected, to a window
that shows its result. Command line: a whole process that runs the node and all that feeds it.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir
from graphlib import TopologicalSorter
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet
from editor import ROOT, open_editor, timed
from made_up import awkward
from run import ENVIRONMENT
from tour import TOUR

from fitgraph import nodes
from fitgraph.document.codec import decode, write_graph
from fitgraph.document.edits import add_node, remove_nodes
from fitgraph.document.selection import Selection
from fitgraph.document.topology import upstream
from fitgraph.engine.registry import Registry
from fitgraph.runtime.copying import replace

WORKBOOK_ROWS = 20_000
REGISTRY = Registry.installed()


def spec_of(name):
    return REGISTRY.named(name.split()[0])


def wires_of(name):
    """For each wired input, the entry and the output that feed it."""
    wired = {p: v[1:].partition(".") for p, v in TOUR[name].items() if str(v).startswith("@")}
    return {
        p: (node, port or spec_of(node).outputs[0].name) for p, (node, _, port) in wired.items()
    }


def id_of(name):
    return name.replace(" ", "_")


def graph_of_tour():
    entries = {}
    for name, inputs in TOUR.items():
        wires = {port: f"{id_of(node)}.{out}" for port, (node, out) in wires_of(name).items()}
        typed = {port: value for port, value in inputs.items() if port not in wires}
        entries[id_of(name)] = {"type": spec_of(name).type, "set": typed, "wires": wires}
    return decode(json.dumps({"fitgraph": 2, "nodes": entries}).encode())


def write_files(size):
    data = awkward(*map(int, size.split("x")))
    pyarrow.csv.write_csv(data, "rows.csv")
    pyarrow.parquet.write_table(data, "rows.parquet")
    nodes.write_excel(data[:WORKBOOK_ROWS], "rows.xlsx")
    model = nodes.solve(*nodes.build_features(data, "y", "a, twin")).model
    nodes.save_model(model, "saved.model.json")


def in_python(order):
    """The second of two rounds, each from the files, so that nothing is remembered."""
    for _ in range(2):
        outputs, seconds = {}, {}
        for name in order:
            inputs = TOUR[name] | {port: outputs[wire] for port, wire in wires_of(name).items()}
            results, ports = [], spec_of(name).outputs
            call = getattr(nodes, name.split()[0])
            seconds[name] = timed(lambda: results.append(call(**inputs)))  # noqa: B023
            for port in ports:
                several = len(ports) > 1
                outputs[name, port.name] = getattr(results[0], port.name) if several else results[0]
    return seconds


def in_editor(order, graph):
    """The second of two rounds, as in Python. Writers wait for Run, so it is pressed."""
    editor = open_editor()
    for _ in range(2):
        editor.load({}, Path.cwd())
        for file in Path().glob("rows.*"):
            file.touch()
        seconds = {}
        for place, name in enumerate(order):
            key = id_of(name)

            def add(key=key, at=(300 * (place % 12), 300 * (place // 12))):
                editor.workspace.edit("Add", add_node(editor.graph, key, graph.nodes[key], at))
                editor.session.select(Selection.of(key))
                if REGISTRY[graph.nodes[key].type].write_ports:
                    editor.keys("F5")
                editor.settle()

            seconds[name] = timed(add)
            result = editor.workspace.results[key].result
            assert result.ok, f"{name}: {result.message}"
            if result.written:
                editor.workspace.edit("Remove", remove_nodes(editor.graph, [key]))
                editor.settle()
    editor.close()
    return seconds


def on_command_line(name, graph):
    needed = upstream(graph, [id_of(name)])
    part = remove_nodes(graph, graph.nodes.keys() - needed)
    write_graph(replace(part, outputs={}), Path("part.graph.json"))
    command = [sys.executable, "-m", "fitgraph", "run", "part.graph.json"]
    options = {"env": ENVIRONMENT, "capture_output": True, "check": True}
    return min(timed(lambda: subprocess.run(command, **options)) for _ in range(2))


def main(size, chosen):
    from PySide6.QtWidgets import QApplication

    if absent := set(REGISTRY.types) - {spec_of(name).type for name in TOUR}:
        sys.exit(f"Add {', '.join(sorted(absent))} to tour.py.")
    sys.path.insert(0, str(ROOT))
    warnings.simplefilter("ignore")
    QApplication([]).setQuitOnLastWindowClosed(False)
    graph = graph_of_tour()
    needed = upstream(graph, map(id_of, chosen or TOUR))
    feeders = {n: [node for node, _ in wires_of(n).values()] for n in TOUR if id_of(n) in needed}
    order = list(TopologicalSorter(feeders).static_order())
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["XDG_STATE_HOME"] = folder
        write_files(size)
        python, editor = in_python(order), in_editor(order, graph)
        print("| Node | Python, ms | Editor | Command line |\n|---|--:|--:|--:|")
        for name in chosen or (name for name in TOUR if " " not in name):
            times = python[name], editor[name], on_command_line(name, graph)
            print(f"| {name} | {' | '.join(f'{1000 * t:,.0f}' for t in times)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
