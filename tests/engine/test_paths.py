from pathlib import Path

from fitgraph.engine.paths import PathInputs, moved, typed_paths
from tests.support import entry, graph_of
from tests.toy_nodes import toy_registry

DEFINITIONS = {
    "load": {
        "nodes": {
            "name": entry("input.text", value="default.txt"),
            "r": entry("toy.read", path="@name.value"),
            "fixed": entry("toy.read", path="inner.txt"),
        },
        "inputs": {"file": "name.value"},
    },
    "name": {"nodes": {"t": entry("input.text", value="named.txt")}, "outputs": {"y": "t.value"}},
    "unused": {"nodes": {"r": entry("toy.read", path="unused.txt")}},
}
NODES = {
    "many": entry("toy.read", path=["a.txt", "sub\\b.txt"]),
    "text": entry("input.text", value="wired.txt"),
    "caption": entry("input.text", value="not a path"),
    "wired": {**entry("toy.read", path="@text.value"), "set": {"path": "overridden.txt"}},
    "custom": entry("custom.load", file="outer.txt"),
    "namer": entry("custom.name"),
    "named": entry("toy.read", path="@namer.y"),
    "computed": entry("toy.read", path="@wired.text"),
    "w": entry("toy.write", text="x", path="out.txt"),
}
GRAPH = graph_of(NODES, definitions=DEFINITIONS)


def test_paths_are_found_through_text_nodes_and_custom_nodes():
    found = typed_paths(GRAPH, toy_registry())
    reads = {path.text for path in found if path.in_use and not path.writes}
    assert reads == {"a.txt", "sub\\b.txt", "wired.txt", "outer.txt", "inner.txt", "named.txt"}
    assert {p.text for p in found if not p.in_use} == {
        "overridden.txt",
        "default.txt",
        "unused.txt",
    }
    assert [path.text for path in found if path.writes] == ["out.txt"]
    assert list(map(str, PathInputs(GRAPH, toy_registry()).computed)) == ["computed.path"]


def test_a_moved_graph_reads_the_same_files_and_writes_beside_itself():
    home = Path("/home/project").absolute()
    graph = moved(GRAPH, toy_registry(), home, home / "copy")
    assert graph.nodes["many"].values["path"] == ["../a.txt", "../sub/b.txt"]
    assert graph.nodes["custom"].values["file"] == "../outer.txt"
    assert graph.definitions["load"].nodes["fixed"].values["path"] == "../inner.txt"
    assert [graph.nodes[n] for n in ("caption", "w")] == [GRAPH.nodes[n] for n in ("caption", "w")]
