"""Markers for `Annotated`, which refine how an input is checked and edited."""

import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct


class Range(Struct, frozen=True):
    """The inclusive bounds of a number."""

    low: float = -math.inf
    high: float = math.inf


class Reads(Struct, frozen=True):
    """A path the node reads. The extensions guide file dialogs and dropped files.

    If it may be a `folder`, `files_in` says which files there are read, so that no others are
    packed. Without it they are those with these extensions.
    """

    extensions: tuple[str, ...] = ()
    folder: bool = False
    files_in: Callable[[Path], list[Path]] | None = None

    def files_at(self, path: Path) -> list[Path]:
        """The files that reading this path uses."""
        if not (self.folder and path.is_dir()):
            return [path] if path.is_file() else []
        if self.files_in:
            return self.files_in(path)
        found = sorted(filter(Path.is_file, path.rglob("[!.]*")))
        return [file for file in found if file.name.lower().endswith(self.extensions)]


class Writes(Struct, frozen=True):
    """A path the node writes, which must end in one of these extensions."""

    extensions: tuple[str, ...]


class ColumnOf(Struct, frozen=True):
    """Text that names a column of the table at another input, or several with commas."""

    port: str = "table"
    several: bool = False


class Formula(Struct, frozen=True):
    """Text in the formula language, which may use the columns of the table at another input.

    For a `curve`, whose other names are parameters, the editor offers the named curves.
    """

    port: str | None = "table"
    curve: bool = False


class Multiline(Struct, frozen=True):
    """Text that is edited in a box of several lines."""


class Advanced(Struct, frozen=True):
    """An input that the canvas shows only once it is set or wired. The inspector always does."""


class ByName(Struct, frozen=True):
    """An output that `fitgraph.nodes` gives as an attribute, and leaves out when unpacking.

    It can be added after the others without breaking `a, b = nodes.f()`.
    """


class SliderBetween(Struct, frozen=True):
    """A number that is dragged, between the values of other inputs."""

    low: str
    high: str
    step: str


class ForGroups(Struct, frozen=True):
    """An input at which the items of Split by Group have one answer between them.

    `answer` takes the node's arguments, with the whole list at this input. It gives a tuple of the
    outputs, or None to have the node run for each item after all.
    """

    answer: Callable[..., tuple[object, ...] | None]


class Together(Struct, frozen=True):
    """An input at which the runs for a list's items can share their work.

    `prepare` takes the arguments of every run, with the items as they arrive, unconverted. For any
    of the runs, by place, it gives a function that finishes the run and returns its outputs. The
    node itself does the other runs.
    """

    prepare: Callable[[Sequence[Mapping[str, Any]]], Mapping[int, Callable[[], tuple[object, ...]]]]


class Whole(Struct, frozen=True):
    """An input of any type that takes a list as one value."""
