"""The description of a node, from which ports, editors, help and exports all derive."""

import builtins
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

from msgspec import Struct

from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, listing, suggest
from fitgraph.sdk.hints import Range, Reads, Writes
from fitgraph.sdk.port_types import TYPED_KINDS, PortType
from fitgraph.tables.text import text_of

Hint = TypeVar("Hint")
Specialise = Callable[["NodeSpec", Mapping[str, object], Collection[str]], "NodeSpec"]


class Input(Struct, frozen=True):
    """An input port. One that is not `required` falls back on `default`, which may be None."""

    name: str
    type: PortType
    required: bool = True
    default: object = None
    choices: tuple[str, ...] = ()
    hints: tuple[object, ...] = ()

    def hint(self, kind: builtins.type[Hint]) -> Hint | None:
        return next((hint for hint in self.hints if isinstance(hint, kind)), None)

    @property
    def typeable(self) -> bool:
        """Whether a value is usually typed here, as for a number, and not wired, as a table is."""
        return self.type.element.kind in TYPED_KINDS

    def accept(self, value: object) -> object:
        """Convert and check one value for this port."""
        try:
            value = self.type.convert(value)
        except (InputError, OverflowError) as error:
            reason = str(error) if isinstance(error, InputError) else "is too large a number"
            # A conversion words its own refusal as a predicate; deeper errors are sentences.
            message = f'Input "{self.name}" {reason}.' if reason[0].islower() else reason
            raise InputError(message, self.name) from None
        if self.choices and value not in self.choices:
            hint = suggest(str(value), self.choices)
            raise InputError(f'Input "{self.name}" cannot be "{value}". {hint}', self.name)
        bounds = self.hint(Range) if self.hints else None
        if bounds and isinstance(value, int | float) and not bounds.low <= value <= bounds.high:
            side, bound = ("most", bounds.high) if value > bounds.high else ("least", bounds.low)
            raise InputError(
                f'Input "{self.name}" must be at {side} {text_of(bound)}, not {text_of(value)}.',
                self.name,
            )
        return value


class Output(Struct, frozen=True):
    name: str
    type: PortType
    by_name: bool = False


class Help(Struct, frozen=True):
    """A node's documentation: one sentence, more paragraphs, and a text for each port."""

    summary: str
    details: str
    inputs: Mapping[str, str]
    outputs: Mapping[str, str]


class NodeSpec(Struct, frozen=True, eq=False, dict=True):
    """All that the engine knows of a node.

    `run` takes the inputs by name and returns the outputs in order. `specialise` gives the spec
    of one instance from its typed values and its wired ports, for nodes whose ports vary. It
    must not raise: it sets `problem`, which fails the node. With `ports_follow_values`, a wire
    may outlive its port. Raise `version` when results change.
    """

    type: str
    title: str
    category: str
    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    run: Callable[[Mapping[str, Any]], tuple[object, ...]]
    doc: str = ""
    keywords: tuple[str, ...] = ()
    version: int = 1
    function: Callable[..., Any] | None = None
    specialise: Specialise | None = None
    ports_follow_values: bool = False
    problem: str | None = None
    subtitle: str = ""

    @cached_property
    def input_named(self) -> dict[str, Input]:
        return {port.name: port for port in self.inputs}

    @cached_property
    def output_named(self) -> dict[str, Output]:
        return {port.name: port for port in self.outputs}

    @cached_property
    def read_ports(self) -> tuple[str, ...]:
        return tuple(port.name for port in self.inputs if port.hint(Reads))

    @cached_property
    def write_ports(self) -> tuple[str, ...]:
        return tuple(port.name for port in self.inputs if port.hint(Writes))

    @cached_property
    def help(self) -> Help:
        """The NumPy-style docstring. A numbered port such as `model2` has the text of `model`."""
        from docstring_parser import numpydoc

        doc = numpydoc.parse(self.doc)
        given = {
            p.arg_name.lstrip("*"): " ".join((p.description or "").split()) for p in doc.params
        }
        returned = {
            r.return_name or r.type_name: " ".join((r.description or "").split())
            for r in doc.many_returns
        }
        return Help(
            doc.short_description or "",
            doc.long_description or "",
            {n: given.get(n) or given.get(n.rstrip("0123456789"), "") for n in self.input_named},
            {name: returned.get(name, "") for name in self.output_named},
        )

    def instance(self, values: Mapping[str, object], wired: Collection[str]) -> "NodeSpec":
        """The spec of a node with these typed values and wired ports."""
        return self.specialise(self, values, wired) if self.specialise else self

    def lacking(self, names: Sequence[str]) -> str:
        """Ask for required inputs."""
        typed = all(self.input_named[name].typeable for name in names)
        return f"Needs {listing(names)}: {'type a value, or wire one' if typed else 'add a wire'}."

    def failing(self, problem: str) -> "NodeSpec":
        return replace(self, problem=problem)
