"""Edits to the graph that a node offers with an error, a warning or a note."""

from dataclasses import dataclass
from typing import Literal

from msgspec import Struct


class Change(Struct, frozen=True):
    """A new value for one input, as it would be typed.

    The input is the speaking node's own, unless `of` names node types. Then it belongs to the
    nearest node of those types on each path upstream, or, with `where="same model"`, to every
    node of those types that takes or gives the model that the speaking node takes or gives. With
    `where="new rows"`, the path through a model that it takes is passed over.

    With `append`, the value joins the list that the input already holds, after a `separator`.
    """

    input: str
    value: str | float | bool | None
    append: bool = False
    of: tuple[str, ...] = ()
    where: Literal["upstream", "same model", "new rows"] = "upstream"
    separator: str = ","


@dataclass(frozen=True, slots=True, init=False)
class Remedy:
    """A button beside a message. The editor makes its changes as one edit that can be undone.

    It is offered only where the graph has an input for each change. The message must therefore
    make sense without it, as it must on the command line.
    """

    label: str
    changes: tuple[Change, ...]

    def __init__(self, label: str, *changes: Change) -> None:
        object.__setattr__(self, "label", label)
        object.__setattr__(self, "changes", changes)
