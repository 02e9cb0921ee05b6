"""What a node shows on the canvas and where, in canvas units. Sizes need no Qt."""

import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fitgraph.document.graph import Node
from fitgraph.engine.results import State
from fitgraph.runtime.text import shortened
from fitgraph.sdk import Advanced, Input, Items, Multiline, NodeSpec, SliderBetween
from fitgraph.workspace.results import NOT_RUN, Shown
from fitgraph.workspace.typed import typed_text

WIDTH = 230
HEADER = 30
ROW = 22
LINE = 14
PAD = 6
PICTURE_SIZE = (214, 150)
COLUMNS = 33
"""Characters of the fixed-width font that fit across a box."""

_FIGURE = re.compile(r"[-+\d.,e]{1,18}")
_PREVIEW_LINES = 6
_NOTE_LINES = 3
_MESSAGE_LINES = 6
_TYPED_LINES = 6

Control = Literal["", "text", "choice", "switch", "slider", "lines"]
Tone = Literal["figure", "value", "detail", "warning", "error"]


class Socket(NamedTuple):
    """A port, centred at height `y`. An input may have a control that shows its value."""

    name: str
    kind: str
    y: int
    wired: bool = False
    control: Control = ""
    text: str = ""
    typed: bool = False
    fraction: float = 0.0
    left: int = 14
    """Where the control begins. Those of one node line up."""

    @property
    def lines(self) -> list[str]:
        lines = [_cut(line.expandtabs(4)) for line in self.text[:4000].splitlines()] or [""]
        return lines if len(lines) <= _TYPED_LINES else [*lines[: _TYPED_LINES - 1], "…"]

    @property
    def control_box(self) -> tuple[int, int, int, int]:
        """The left, top, width and height of the control."""
        if self.control == "lines":
            return 8, self.y + ROW // 2, WIDTH - 16, LINE * len(self.lines) + PAD
        return self.left, self.y - 9, WIDTH - 8 - self.left, 18


class Box(NamedTuple):
    """A panel of text, each line with its tone."""

    y: int
    lines: tuple[tuple[str, Tone], ...]
    is_value: bool

    @property
    def height(self) -> int:
        return sum(line_height(tone) for _, tone in self.lines) + 2 * PAD - 2


def line_height(tone: Tone) -> int:
    return ROW if tone == "figure" else LINE


@dataclass(frozen=True)
class Face:
    title: str
    subtitle: str
    category: str
    state: State
    frozen: bool
    timing: str
    tags: tuple[str, ...]
    inputs: Mapping[str, Socket]
    outputs: Mapping[str, Socket]
    faulty_port: str | None
    picture_y: int | None
    boxes: tuple[Box, ...]
    height: int
    gist: tuple[str, Tone]
    """The one thing to say when the node is too small for its details to be read."""


def face_of(node: Node, spec: NodeSpec, shown: Shown = NOT_RUN, tags: tuple[str, ...] = ()) -> Face:
    """Lay a node out. `tags` name the graph inputs and outputs that are on it."""
    top = HEADER + 4 + ROW // 2
    outputs = {
        port.name: Socket(port.name, port.type.element.kind, top + ROW * row, True)
        for row, port in enumerate(spec.outputs)
    }
    below_outputs = top + ROW * len(outputs)
    inputs, y = {}, top
    sockets = [
        input_socket(node, spec, port)
        for port in spec.inputs
        if not port.hint(Advanced) or port.name in node.values or port.name in node.wires
    ]
    left = min(max((28 + 7 * len(s.name) for s in sockets if s.control), default=0), 130)
    for socket in sockets:
        # The one value of an input node needs no label.
        bare = socket.name == "value" and spec.type.startswith("input.")
        if socket.control not in ("", "lines") or (socket.control and y + ROW < below_outputs):
            y = max(y, below_outputs)
        inputs[socket.name] = socket._replace(y=y, left=socket.left if bare else left)
        y += ROW + (socket.control_box[3] + 3 if socket.control == "lines" else 0)
    y = max(y, below_outputs) - ROW // 2 + 3

    picture_y = y if shown.plot else None
    y += PICTURE_SIZE[1] + PAD if shown.plot else 0
    boxes = []
    for lines, is_value in (_value_lines(node, spec, shown), True), (_message_lines(shown), False):
        if lines:
            boxes.append(Box(y, lines, is_value))
            y += boxes[-1].height + PAD
    return Face(
        " ".join((node.title or spec.title)[:200].split()),
        spec.subtitle or (spec.title if node.title else ""),
        spec.category,
        shown.state,
        node.frozen,
        duration(shown.result.seconds) if shown.result.seconds >= 0.01 and not shown.stale else "",
        tags,
        inputs,
        outputs,
        shown.result.port if shown.state in (State.FAILED, State.INCOMPLETE) else None,
        picture_y,
        tuple(boxes),
        y + 2,
        _gist(shown),
    )


def _gist(shown: Shown) -> tuple[str, Tone]:
    result = shown.result
    if not result.ok:
        return (shown.reason or result.message)[
            :200
        ], "error" if shown.state is State.FAILED else "detail"
    if "findings" in result.outputs:
        count = len(result.warnings)
        return (f"{count} to look at", "warning") if count else ("Nothing found", "value")
    if shown.lines and _FIGURE.fullmatch(shown.lines[0]):
        return shown.lines[0], "figure"
    lines = shown.lines[:3] if shown.named else shown.lines[:1]
    value = next(iter(result.outputs.values()), None)
    if isinstance(value, Items) and 0 < len(value) < len(shown.lines):
        items = [line.partition("=")[2] or line for line in shown.lines[1:]]
        if all(_FIGURE.fullmatch(item.rpartition(" ")[2]) for item in items):
            lines = tuple(items)
    # A line breaks better between "47 rows" and "× 3 columns" than inside either.
    text = "\n".join(line[:300].split(" × ")[0] if shown.named else line[:300] for line in lines)
    return re.sub(r"(?<=[\d×=]) | (?==)", "\xa0", text).replace("\xa0×", " ×"), "value"


def expected_size(node: Node, spec: NodeSpec) -> tuple[int, int]:
    """The room that a node will need once it has run, for laying out a graph that has not."""
    height = face_of(node, spec).height
    if _draws(spec):
        return WIDTH, height + PICTURE_SIZE[1] + 3 * LINE
    return WIDTH, height + (0 if spec.type.startswith("input.") else LINE * (_PREVIEW_LINES + 5))


def greatest_height(node: Node, spec: NodeSpec) -> int:
    """The most that a node can need, however many notes and warnings it turns out to have."""
    height = face_of(node, spec).height
    if spec.type.startswith("input."):
        return height
    value = PICTURE_SIZE[1] + PAD + LINE if _draws(spec) else LINE * _PREVIEW_LINES
    two_boxes = 2 * (Box(0, (), False).height + PAD)
    return height + value + LINE * (_NOTE_LINES + _MESSAGE_LINES) + two_boxes


def _draws(spec: NodeSpec) -> bool:
    return bool(spec.outputs) and spec.outputs[0].type.element.kind == "plot"


def status_line(shown: Shown) -> str:
    """A node's state, in words."""
    if shown.stale:
        return shown.reason or ("Out of date" if shown.result.ok else "Not run yet")
    return f"Done in {duration(shown.result.seconds)}" if shown.result.ok else shown.result.message


def duration(seconds: float) -> str:
    if seconds < 0.001:
        return "under 1 ms"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def slider_range(node: Node, spec: NodeSpec, port: Input) -> tuple[float, float, float] | None:
    """A slider's ends and step as typed, if the input is a slider and they are numbers."""
    hint = port.hint(SliderBetween)
    names = (hint.low, hint.high, hint.step) if hint else ()
    values = [
        node.values.get(n, spec.input_named[n].default) for n in names if n in spec.input_named
    ]
    match values:
        case [int(low) | float(low), int(high) | float(high), int(step) | float(step)]:
            usable = low != high and max(abs(low), abs(high), abs(step)) < 1e300
            return (low, high, step) if usable else None
    return None


def input_socket(node: Node, spec: NodeSpec, port: Input) -> Socket:
    """An input with the control that suits it, not yet placed."""
    socket = Socket(port.name, port.type.element.kind, 0, port.name in node.wires)
    typed = port.name in node.values
    if socket.wired or not (port.typeable or typed):
        return socket
    value = node.values.get(port.name, port.default)
    socket = socket._replace(control="text", text=typed_text(value), typed=typed)
    if port.hint(Multiline):
        return socket._replace(control="lines")
    if isinstance(value, bool) and socket.kind == "boolean":
        return socket._replace(control="switch", fraction=float(value))
    if isinstance(value, int | float) and (ends := slider_range(node, spec, port)):
        low, high = sorted(ends[:2])
        fraction = (min(max(value, low), high) - ends[0]) / (ends[1] - ends[0])
        return socket._replace(control="slider", fraction=fraction)
    return socket._replace(control="choice") if port.choices else socket


def _value_lines(node: Node, spec: NodeSpec, shown: Shown) -> tuple[tuple[str, Tone], ...]:
    lines = shown.lines[:_PREVIEW_LINES]
    if shown.plot:
        lines = lines[:1] if isinstance(next(iter(shown.result.outputs.values())), Items) else ()
    elif spec.type.startswith("input.") and "value" not in node.wires:
        # Its control shows the value already.
        lines = ()
    elif "findings" in shown.result.outputs:
        # Its warnings say the same as its table, in whole sentences.
        lines = ()
    elif isinstance(next(iter(shown.result.outputs.values()), None), str):
        return (
            *_wrapped(lines, "value", _PREVIEW_LINES),
            *_wrapped(shown.result.notes, "detail", _NOTE_LINES),
        )
    value: list[tuple[str, Tone]] = [
        (_cut(line), "detail" if row and not shown.named else "value")
        for row, line in enumerate(_whole_columns(lines))
    ]
    if len(value) == 1 and _FIGURE.fullmatch(lines[0]):
        value = [(lines[0], "figure")]
    return (*value, *_wrapped(shown.result.notes, "detail", _NOTE_LINES))


def _whole_columns(lines: tuple[str, ...]) -> tuple[str, ...]:
    """Narrow a grid by dropping columns, since half of a number would mislead."""
    grid = [line for line in lines if len(line) > COLUMNS and "  " in line]
    gaps = (n for n in range(COLUMNS - 2, 0, -1) if all(line[n : n + 2] == "  " for line in grid))
    if not grid or (gap := next(gaps, None)) is None:
        return lines
    width = max(len(line[:gap].rstrip()) for line in grid)
    return (
        tuple(f"{line[:width]} …" if line in grid else line for line in lines) if width else lines
    )


def _message_lines(shown: Shown) -> tuple[tuple[str, Tone], ...]:
    result = shown.result
    if shown.stale:
        if shown.reason:
            return _wrapped((shown.reason,), "detail", 2)
        # Keeping the old message, greyed, stops the node from jumping in size as it reruns.
        return _wrapped(result.warnings or (result.message,), "detail", _MESSAGE_LINES)
    if result.ok:
        return _wrapped(result.warnings, "warning", _MESSAGE_LINES)
    tone: Tone = "error" if result.state is State.FAILED else "detail"
    return _wrapped((result.message,), tone, _MESSAGE_LINES)


def _wrapped(messages: tuple[str, ...], tone: Tone, most: int) -> tuple[tuple[str, Tone], ...]:
    lines = [
        line for text in messages[:most] if text for line in textwrap.wrap(text[:600], COLUMNS)
    ]
    if len(lines) > most:
        lines[most - 1 :] = [lines[most - 1][: COLUMNS - 1] + "…"]
    return tuple((line, tone) for line in lines)


def _cut(line: str) -> str:
    return shortened(line, COLUMNS)
