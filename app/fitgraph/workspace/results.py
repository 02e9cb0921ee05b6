"""What each node has to show, and whether that still belongs to the document."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from fitgraph.display.previews import preview
from fitgraph.document.custom_nodes import definition_name
from fitgraph.document.graph import Graph, Node
from fitgraph.document.topology import downstream
from fitgraph.engine.results import NodeResult, State
from fitgraph.runtime.copying import replace
from fitgraph.sdk import Features, Items, Plot, Table
from fitgraph.tables.base import Value
from fitgraph.tables.text import text_of


@dataclass(frozen=True, eq=False)
class Shown:
    """A result with its preview. Once `stale`, it is kept only to be shown as out of date."""

    result: NodeResult
    lines: tuple[str, ...] = ()
    stale: bool = False
    reason: str = ""
    """Why the node is being left stale, if it is."""
    fed_by: tuple[str, ...] = ()
    """The keys of the results wired into the node."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The fingerprints of the files read for it, here or outside the open custom node."""

    @property
    def state(self) -> State:
        return State.STALE if self.stale else self.result.state

    @property
    def named(self) -> bool:
        """Whether `lines` has one line for each output."""
        return _of_a_kind(self.result)

    @property
    def plot(self) -> Plot | None:
        """The plot to draw on the node: its first output, or the first item of that."""
        value = first_item(next(iter(self.result.outputs.values()), None))
        return value if isinstance(value, Plot) else None


NOT_RUN = Shown(NodeResult(State.STALE), stale=True)


def first_item(value: object) -> object:
    while isinstance(value, Items) and value:
        value = value[0]
    return value


def _of_a_kind(result: NodeResult) -> bool:
    values = list(result.outputs.values())
    if len(values) < 2 or isinstance(values[0], Items | str):
        return False
    return type(values[0]) is type(values[1]) or not isinstance(values[0], Value)


def preview_lines(result: NodeResult, inputs: Iterable[object] = ()) -> tuple[str, ...]:
    """The first output in full, or a line for each when they are of a kind, as in a split."""
    values = list(result.outputs.values())
    if _of_a_kind(result):
        return tuple(f"{name}: {text_of(value)}" for name, value in result.outputs.items())
    if not values:
        return ()
    tables = (value.table if isinstance(value, Features) else value for value in inputs)
    # Added columns lead only beside the same rows. Of groups, the keys must.
    rows = values[0].n_rows if isinstance(values[0], Table) else None
    alike = (table for table in tables if isinstance(table, Table) and rows in (None, table.n_rows))
    given = {name for table in alike for name in table.names}
    first, *rest = preview(values[0], given)
    if len(values) > 1 and isinstance(values[0], Items):
        first = f"{next(iter(result.outputs))}: {first}"
    return first, *rest


def outdated(old: Graph, new: Graph, *, definitions_changed: bool) -> set[str]:
    """The nodes of `new` whose results may differ from what they were in `old`."""
    changed = [
        key
        for key, node in new.nodes.items()
        if _differs(old.nodes.get(key), node) or (definitions_changed and definition_name(node))
    ]
    return downstream(new, changed) if changed else set()


def _differs(old: Node | None, new: Node) -> bool:
    if old is new:
        return False
    # Comparing the text tells true from 1.
    return (
        old is None or replace(old, title=new.title) != new or repr(old.values) != repr(new.values)
    )


class Results:
    """The results of the graph on the canvas."""

    def __init__(self) -> None:
        self._shown: dict[str, Shown] = {}

    def __getitem__(self, node_id: str) -> Shown:
        return self._shown.get(node_id, NOT_RUN)

    def keep_only(self, node_ids: Iterable[str]) -> None:
        self._shown = {key: self._shown[key] for key in node_ids if key in self._shown}

    def mark_stale(self, node_ids: Iterable[str]) -> None:
        for key in node_ids:
            if not self[key].stale:
                self._shown[key] = replace(self[key], stale=True)

    def accept(self, node_id: str, arrived: Shown) -> bool:
        """Take a result of the current document, and say whether it changes what is shown."""
        old, result = self[node_id], arrived.result
        if result.state is State.STALE:
            # A writer that has written stays so until something that it was given changes.
            if not old.stale and old.result.ok and old.fed_by == arrived.fed_by:
                return False
            arrived = replace(old, stale=True, reason=result.message)
        elif old.result is result and not old.stale:
            return False
        self._shown[node_id] = arrived
        return True

    def files(self) -> dict[str, dict[str, str]]:
        """For each node that is up to date and read files, their fingerprints at that time."""
        return {
            key: dict(shown.files)
            for key, shown in self._shown.items()
            if shown.files and not shown.stale
        }
