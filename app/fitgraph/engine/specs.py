"""The spec of each node in a graph: installed, custom, or a placeholder."""

from collections import defaultdict
from collections.abc import Mapping

from fitgraph.document.graph import CUSTOM_PREFIX, Graph, Node
from fitgraph.engine.registry import BUILT_IN, Registry
from fitgraph.runtime import limits
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import suggest
from fitgraph.sdk import Advanced, Input, NodeSpec, Output
from fitgraph.sdk.port_types import ANY

PLACEHOLDER_CATEGORY = "Missing"
CUSTOM_CATEGORY = "Custom"


def _not_runnable(_: Mapping[str, object]) -> tuple[object, ...]:
    raise NotImplementedError("The evaluator runs custom nodes and fails placeholders itself.")


class Specs:
    """Looks up specs for one document, whose definitions serve all the graphs inside it."""

    def __init__(self, registry: Registry, root: Graph) -> None:
        self.registry = registry
        self.root = root
        self._custom: dict[str, NodeSpec] = {}
        self._missing: dict[str, NodeSpec] = {}
        self._extent: dict[str, tuple[int, int]] = {}
        self._open: list[str] = []

    def definition(self, type_: str) -> Graph | None:
        """The graph that a custom node runs."""
        if not type_.startswith(CUSTOM_PREFIX):
            return None
        return self.root.definitions.get(type_.removeprefix(CUSTOM_PREFIX))

    def of_type(self, type_: str) -> NodeSpec:
        """The spec of a new node of this type."""
        definition = self.definition(type_)
        if definition is not None:
            return self._custom.get(type_) or self._custom_spec(type_, definition)
        spec = self.registry.get(type_) or self._missing.get(type_)
        return spec or self._missing.setdefault(type_, self._placeholder(type_))

    def of_node(self, node: Node) -> NodeSpec:
        return self.of_type(node.type).instance(node.values, node.wires)

    def of_graph(self, graph: Graph) -> dict[str, NodeSpec]:
        """Each node's spec, with a port for every wire.

        Placeholders, Code Blocks and custom nodes can have wires at ports that they do not
        declare. Such a port is shown, so that no wire or setting is ever dropped.
        """
        specs = {node_id: self.of_node(node) for node_id, node in graph.nodes.items()}
        lost_outputs: dict[str, dict[str, None]] = defaultdict(dict)
        sources = [port for node in graph.nodes.values() for port in node.wires.values()]
        for port in (*sources, *graph.outputs.values()):
            if port.name not in specs[port.node].output_named:
                lost_outputs[port.node][port.name] = None
        for node_id, node in graph.nodes.items():
            spec = specs[node_id]
            typed = node.values if spec.problem else ()
            lost = [name for name in (*node.wires, *typed) if name not in spec.input_named]
            if lost or node_id in lost_outputs:
                inputs = [
                    Input(name, ANY, False, hints=(Unused(),)) for name in dict.fromkeys(lost)
                ]
                outputs = [Output(name, ANY) for name in lost_outputs.get(node_id, ())]
                specs[node_id] = replace(
                    spec, inputs=(*spec.inputs, *inputs), outputs=(*spec.outputs, *outputs)
                )
        return specs

    def _placeholder(self, type_: str) -> NodeSpec:
        package = self.root.packages.get(type_)
        if package is None:
            hint = suggest(type_, self.registry.types)
            remedy = hint if hint.startswith("Did") else "Install the plug-in that provides it."
        elif package.endswith(".py"):
            remedy = f"It comes from {package}: load that with --nodes."
        else:
            remedy = f'It comes from the package "{package}": install that.'
        problem = f'The node type "{type_}" is not installed. {remedy}'
        return NodeSpec(type_, type_, PLACEHOLDER_CATEGORY, (), (), _not_runnable, problem=problem)

    def _custom_spec(self, type_: str, definition: Graph) -> NodeSpec:
        title = definition.title or type_.removeprefix(CUSTOM_PREFIX)
        spec = NodeSpec(
            type_, title, CUSTOM_CATEGORY, (), (), _not_runnable, definition.description
        )
        too_deep = f"Custom nodes may nest {limits.CUSTOM_NODE_DEPTH} deep. Expand some of them."
        if type_ in self._open:
            return spec.failing(f'The custom node "{title}" contains itself. Remove the inner one.')
        if len(self._open) >= limits.CUSTOM_NODE_DEPTH:
            return spec.failing(too_deep)
        self._open.append(type_)
        inner = self.of_graph(definition)
        self._open.pop()

        inputs = []
        for name, port in definition.inputs.items():
            found = inner[port.node].input_named.get(port.name, Input(name, ANY, False))
            typed = definition.nodes[port.node].values.get(port.name)
            if typed is not None:
                found = replace(found, required=False, default=typed)
            hints = tuple(hint for hint in found.hints if not isinstance(hint, Advanced))
            inputs.append(replace(found, name=name, hints=hints))
        outputs = [
            Output(name, inner[port.node].output_named[port.name].type)
            for name, port in definition.outputs.items()
        ]
        extents = [self._extent.get(node.type, (0, 1)) for node in definition.nodes.values()]
        depth = 1 + max((depth for depth, _ in extents), default=0)
        size = sum(size for _, size in extents)
        self._extent[type_] = depth, size
        nested = (s.problem for s in inner.values() if s.category == CUSTOM_CATEGORY and s.problem)
        problem = next(nested, None)
        if depth > limits.CUSTOM_NODE_DEPTH:
            problem = too_deep
        elif size > limits.CUSTOM_NODE_EXPANSION:
            problem = (
                f'"{title}" stands for more than {limits.CUSTOM_NODE_EXPANSION:,} nodes. '
                "Use a list to repeat work."
            )
        spec = replace(spec, inputs=tuple(inputs), outputs=tuple(outputs), problem=problem)
        self._custom[type_] = spec
        return spec


class Unused:
    """Marks an input that has a wire or a value, but that the node does not take."""


def with_packages(graph: Graph, registry: Registry) -> Graph:
    """Record which plug-in provides each node type in use. Call it before saving."""
    parts = (graph, *graph.definitions.values())
    types = {node.type for part in parts for node in part.nodes.values()}
    found = {type_: registry.package_of(type_) or graph.packages.get(type_) for type_ in types}
    packages = {type_: name for type_, name in found.items() if name and name != BUILT_IN}
    return graph if packages == graph.packages else replace(graph, packages=packages)
