"""The user's larger edits. Each is one undo step, and raises EditError if it is refused."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from fitgraph.document import annotations, clipboard, custom_nodes, edits
from fitgraph.document.annotations import Side
from fitgraph.document.codec import decode, encode
from fitgraph.document.graph import CUSTOM_PREFIX, Graph, Node, Point, Port
from fitgraph.document.selection import Selection
from fitgraph.document.topology import consumers, upstream
from fitgraph.engine.paths import rewrite_paths, typed_paths
from fitgraph.engine.registry import Registry
from fitgraph.engine.specs import Specs, with_packages
from fitgraph.engine.validation import require_known_ports
from fitgraph.runtime import limits
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import EditError
from fitgraph.sdk import Items, NodeSpec, Reads
from fitgraph.workspace import placing, wiring
from fitgraph.workspace.face import WIDTH, expected_size
from fitgraph.workspace.search import Entry
from fitgraph.workspace.workspace import Workspace

_CATEGORY_ORDER = (
    "Custom", "Read", "Input", "Table", "Features", "Fit", "Model", "Score", "Plot", "Write",
    "Matrix", "List", "Code",
)  # fmt: skip
_USUAL = frozenset({
    "table.read_csv", "table.read_excel", "table.enter",
    "input.slider", "table.shuffle_rows", "table.split", "table.column",
    "features.build", "matrix.solve_linear_equation", "model.predict", "model.summary",
    "score.cross_validate", "plot.fit",
})  # fmt: skip
_BUILDER = "features.build"
_GAP = 30


class LooseEnd(NamedTuple):
    """The port that a wire is being dragged from."""

    port: Port
    is_output: bool


def available(workspace: Workspace) -> list[NodeSpec]:
    """Every node that can be added here, in the order of a job: read, prepare, fit, show."""
    names = [name for name in workspace.root.definitions if name not in workspace.trail]
    specs = [*(workspace.lookup.of_type(CUSTOM_PREFIX + n) for n in names), *workspace.registry]
    rank = {category: place for place, category in enumerate(_CATEGORY_ORDER)}
    return sorted(
        specs,
        key=lambda spec: (
            rank.get(spec.category, len(rank)),
            spec.category,
            spec.type not in _USUAL,
        ),
    )


def mate(
    workspace: Workspace, end: LooseEnd, spec: NodeSpec, wired: Mapping[str, Port]
) -> tuple[int, str] | None:
    """How well a loose wire fits a node, and at which of its ports."""
    own, name = workspace.specs[end.port.node], end.port.name
    if end.is_output:
        return wiring.best_input(spec, name, own.output_named[name].type, wired)
    return wiring.best_output(spec, name, own.input_named[name].type)


def offers(workspace: Workspace, end: LooseEnd | None = None) -> list[Entry]:
    """The nodes to choose from: for a loose wire, only those that fit it, the best first."""
    specs = available(workspace)
    if end is not None:
        fits = {
            spec: fit for spec in specs if (fit := mate(workspace, end, spec.instance({}, ()), {}))
        }
        specs = sorted(fits, key=lambda spec: fits[spec][0])
    return list(map(entry_of, specs))


def offers_after(workspace: Workspace, node_id: str) -> list[Entry]:
    """Every node, with those that the given one can feed first."""

    def distance(spec: NodeSpec) -> int:
        graph, specs, spec = workspace.graph, workspace.specs, spec.instance({}, ())
        if (feed := wiring.feed_for(graph, specs, node_id, spec)) is None:
            return 0 if wiring.need_met(graph, specs, node_id, spec) else 3
        (source, name), gives = feed, specs[feed[0].node].output_named[feed[0].name].type
        if not wiring.is_natural(gives, spec.input_named[name].type):
            return 2
        return 0 if source.node == node_id and name == spec.inputs[0].name else 1

    return list(map(entry_of, sorted(available(workspace), key=distance)))


def entry_of(spec: NodeSpec) -> Entry:
    return Entry.of(spec, usual=spec.type in _USUAL)


def add_node(
    workspace: Workspace,
    type_: str,
    at: Point,
    end: LooseEnd | None = None,
    into: Port | None = None,
) -> str:
    """Add a node: alone, at the end of a loose wire, or in the wire that ends at `into`."""
    spec = workspace.lookup.of_node(Node(type_))
    node_id = edits.fresh_id(spec.title, workspace.graph.nodes)
    graph = edits.add_node(workspace.graph, node_id, Node(type_), at)
    specs = {**workspace.specs, node_id: spec}
    if end and (fit := mate(workspace, end, spec, {})):
        ports = end.port, Port(node_id, fit[1])
        graph = wiring.connect_related(graph, specs, *(ports if end.is_output else ports[::-1]))
    elif into:
        graph = placing.with_room_in_wire(wiring.splice(graph, specs, node_id, into), node_id, into)
    _commit_added(workspace, f"Add {spec.title}", graph, Selection.of(node_id))
    return node_id


def add_after(workspace: Workspace, type_: str, after: str) -> None:
    """Add a node beside another, and wired to it if it can be. A fit brings its builder."""
    graph, specs, added = workspace.graph, dict(workspace.specs), []
    spec, builder = (workspace.lookup.of_node(Node(each)) for each in (type_, _BUILDER))
    for each in (builder, spec) if _lacks_builder(workspace, after, spec, builder) else (spec,):
        feed = wiring.feed_for(graph, specs, after, each)
        need = None if feed else wiring.need_met(graph, specs, after, each)
        at = placing.beside(graph, feed[0].node if feed else after, before=not feed)
        after = edits.fresh_id(each.title, graph.nodes)
        graph, specs[after] = edits.add_node(graph, after, Node(each.type), at), each
        if feed:
            graph = wiring.connect_related(graph, specs, feed[0], Port(after, feed[1]))
        elif need:
            graph = edits.connect(graph, Port(after, need[0]), need[1])
        added.append(after)
    graph = placing.uncovered(workspace, graph, Selection.of(*added))
    workspace.edit(f"Add {spec.title}", graph, select=Selection.of(added[0]))


def _lacks_builder(workspace: Workspace, after: str, spec: NodeSpec, builder: NodeSpec) -> bool:
    """Whether a fit is being added after a table, with nothing to say what is to be predicted."""
    graph, specs = workspace.graph, workspace.specs
    if not spec.inputs or spec.inputs[0].type.element.kind != "features":
        return False
    gives = {o.type.element.kind for key in upstream(graph, [after]) for o in specs[key].outputs}
    return gives.isdisjoint(("features", "matrix")) and bool(
        wiring.feed_for(graph, specs, after, builder)
    )


def graft(workspace: Workspace, first: Graph, source: Port) -> None:
    """Add a first graph for a table, with `source` in place of that graph's own reader."""
    graph, reader = workspace.graph, first.inputs["data"].node
    if source.node not in graph.nodes:
        raise EditError("The table's node has been removed.")
    rest = edits.remove_nodes(first, [reader])
    pasted = clipboard.paste(graph, rest, placing.beside(graph, source.node))
    graph = pasted.graph
    for old, target in first.wires():
        if old.node == reader:
            graph = edits.connect(graph, source, Port(pasted.ids[target.node], target.name))
    if not graph.outputs and not workspace.inside:
        outputs = {name: Port(pasted.ids[p.node], p.name) for name, p in rest.outputs.items()}
        graph = replace(graph, outputs=outputs)
    workspace.edit("Build a Model", placing.uncovered(workspace, graph, pasted.selection))


def duplicate(workspace: Workspace, offset: Point) -> None:
    copied = clipboard.duplicate(workspace.graph, workspace.selection, offset)
    _commit_added(workspace, "Duplicate", copied.graph, copied.selection)


def _commit_added(workspace: Workspace, label: str, graph: Graph, added: Selection) -> None:
    workspace.edit(label, placing.uncovered(workspace, graph, added), select=added)


def add_readers(workspace: Workspace, paths: Sequence[Path], at: Point) -> None:
    """Add the node that reads each file, one below another."""
    graph, (x, y), added = workspace.graph, at, []
    for path in paths:
        spec = _reader(path, workspace.registry)
        node = Node(spec.type, {spec.read_ports[0]: workspace.point_to(path)})
        added.append(edits.fresh_id(path.stem, graph.nodes))
        graph = edits.add_node(graph, added[-1], node, (x, y))
        y += expected_size(node, spec)[1] + _GAP
    _commit_added(workspace, "Add Reader", graph, Selection.of(*added))


def _reader(path: Path, registry: Registry) -> NodeSpec:
    """The node that loads this kind of file, as Load Model does, or else a reader of tables."""
    from fitgraph.project.starter import reader_for

    def takes(spec: NodeSpec) -> bool:
        rules = (port.hint(Reads) for port in spec.inputs)
        return any(path.name.lower().endswith(rule.extensions) for rule in rules if rule)

    tables = reader_for(path, registry)
    return tables if takes(tables) or path.is_dir() else next(filter(takes, registry), tables)


def copy_text(workspace: Workspace) -> str:
    """The selection as a graph file, with the custom nodes that it uses."""
    fragment = clipboard.extract(workspace.graph, workspace.selection)
    definitions = custom_nodes.needed_definitions(fragment, workspace.root.definitions)
    fragment = replace(fragment, definitions=definitions, packages=workspace.root.packages)
    # The window that it is pasted into may have another folder.
    fragment = rewrite_paths(
        fragment,
        workspace.registry,
        lambda path: path.text if path.writes else path.located(workspace.folder).as_posix(),
    )
    return encode(with_packages(fragment, workspace.registry)).decode()


def paste_text(workspace: Workspace, text: str, at: Point) -> None:
    """Paste copied nodes, or cells from a spreadsheet as a table."""
    if text.lstrip().startswith("{"):
        _paste_nodes(workspace, text, at)
        return
    if len(text.strip().splitlines()) < 2:
        raise EditError(
            "The clipboard holds no nodes or table. Copy some nodes, or cells with their headings."
        )
    remedy = "Save the cells as a file, and drop it here."
    limits.require_within(len(text), limits.PASTED_CHARACTERS, "characters", remedy)
    node_id = edits.fresh_id("pasted", workspace.graph.nodes)
    node = Node("table.enter", {"text": text.replace("\r\n", "\n").strip("\n")})
    graph = edits.add_node(workspace.graph, node_id, node, at)
    _commit_added(workspace, "Paste Table", graph, Selection.of(node_id))


def _paste_nodes(workspace: Workspace, text: str, at: Point) -> None:
    fragment = decode(text.encode(errors="replace"), "The clipboard")
    require_known_ports(fragment, workspace.registry, "The clipboard")
    fragment = rewrite_paths(
        fragment,
        workspace.registry,
        lambda path: (
            path.path.relative_to(workspace.folder).as_posix()
            if not path.writes and path.path.is_relative_to(workspace.folder)
            else path.text
        ),
    )
    root, fragment = custom_nodes.adopt_definitions(workspace.root, fragment)
    pasted = clipboard.paste(workspace.graph, fragment, at)
    specs = Specs(workspace.registry, root)
    graph = placing.uncovered(workspace, pasted.graph, pasted.selection, specs)
    root = custom_nodes.with_part(root, workspace.definition, graph)
    workspace.edit_root("Paste", root, select=pasted.selection)


def collapse(workspace: Workspace, title: str) -> None:
    graph, chosen = workspace.graph, workspace.selection
    used = consumers(graph)
    last = [key for key in graph.nodes if key in chosen.with_members(graph).nodes and not used[key]]
    ends = [Port(key, port.name) for key in last for port in workspace.specs[key].outputs]
    root, node_id = custom_nodes.collapse(workspace.root, workspace.definition, chosen, title, ends)
    workspace.edit_root("Collapse", root, select=Selection.of(node_id))


def mapped_inputs(workspace: Workspace, node_id: str) -> list[str]:
    """The wired inputs of a node at which a list makes it run once for each item."""
    ports = workspace.specs[node_id].input_named
    return [
        name
        for name, source in workspace.graph.nodes[node_id].wires.items()
        if isinstance(
            value := workspace.results[source.node].result.outputs.get(source.name), Items
        )
        and not ports[name].type.takes_whole(value)
    ]


def expand(workspace: Workspace, node_id: str) -> None:
    """Put a custom node's contents in its place, and move what is on its right out of the way."""
    graph = workspace.graph
    definition = workspace.lookup.definition(graph.nodes[node_id].type)
    if definition is None:
        raise EditError("Only a custom node can be expanded. Select one first.")
    if graph.nodes[node_id].lacing != "match":
        raise EditError('Its lacing would be lost. Set the lacing to "match", then expand it.')
    lefts = [x for x, _ in definition.layout.values()] or [0]
    edge = graph.layout[node_id][0] + WIDTH
    width = max(lefts) - clipboard.corner(definition)[0]
    beyond = {key: (x + width, y) for key, (x, y) in graph.layout.items() if x >= edge}
    pasted = custom_nodes.expand(edits.move_nodes(graph, beyond), node_id, definition)
    workspace.edit("Expand", pasted.graph, select=pasted.selection)


def can_toggle_mark(graph: Graph, side: Side, port: Port) -> bool:
    """A wired input is not offered, since its wire would override whatever was set."""
    wired = side == "inputs" and port.name in graph.nodes[port.node].wires
    return not wired or annotations.mark_of(graph, side, port) is not None


def toggle_mark(workspace: Workspace, side: Side, port: Port) -> None:
    """Make a port an input or output of the graph, under a name that is free, or unmark it."""
    graph, name = workspace.graph, None
    if annotations.mark_of(graph, side, port) is None:
        taken = annotations.marks(graph, side)
        vague = port.name in ("value", "result") or port.name in taken
        name = edits.fresh_id(workspace.title_of(port.node) if vague else port.name, taken)
    label = f"{'Mark' if name else 'Unmark'} {side[:-1].title()}"
    workspace.edit(label, annotations.set_mark(graph, side, port, name))


def rename_mark(workspace: Workspace, side: Side, old: str, new: str) -> None:
    """In a custom node a mark is a port, so its wires and values follow the new name."""
    port = annotations.marks(workspace.graph, side)[old]
    graph = annotations.set_mark(workspace.graph, side, port, new)
    root = custom_nodes.with_part(workspace.root, workspace.definition, graph)
    if workspace.definition is not None:
        root = custom_nodes.rename_port(root, workspace.definition, side, old, new)
    workspace.edit_root(f"Rename {side[:-1].title()}", root)


def missing_files(workspace: Workspace) -> list[Path]:
    """The files that failed nodes tried to read, and that are not there."""
    read = workspace.results.files()
    failed = [key for key in read if not workspace.results[key].result.ok]
    paths = dict.fromkeys(Path(file) for key in failed for file in read[key])
    return [path for path in paths if not path.exists()]


def relink(workspace: Workspace, lost: Path, found: Path) -> None:
    """Read another file wherever the lost one was read. All other settings stay."""
    text, root = workspace.point_to(found), workspace.root
    paths = typed_paths(root, workspace.registry)
    same = {path for path in paths if not path.writes and path.located(workspace.folder) == lost}
    relinked: Graph = rewrite_paths(
        root, workspace.registry, lambda p: text if p in same else p.text
    )
    workspace.edit_root("Relink File", relinked)
