"""Markers for `Annotated`, which refine how an input is checked and edited."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Range:
    """The inclusive bounds of a number."""

    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Reads:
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


@dataclass(frozen=True)
class Writes:
    """A path the node writes, which must end in one of these extensions."""

    extensions: tuple[str, ...]


@dataclass(frozen=True)
class ColumnOf:
    """Text that names a column of the table at another input, or several with commas."""

    port: str = "table"
    several: bool = False


@dataclass(frozen=True)
class Formula:
    """Text in the formula language, which may use the columns of the table at another input.

    For a `curve`, whose other names are parameters, the editor offers the named curves.
    """

    port: str | None = "table"
    curve: bool = False


@dataclass(frozen=True)
class Multiline:
    """Text that is edited in a box of several lines."""


@dataclass(frozen=True)
class Advanced:
    """An input that the canvas shows only once it is set or wired. The inspector always does."""


@dataclass(frozen=True)
class ByName:
    """An output that `fitgraph.nodes` gives as an attribute, and leaves out when unpacking.

    It can be added after the others without breaking `a, b = nodes.f()`.
    """


@dataclass(frozen=True)
class SliderBetween:
    """A number that is dragged, between the values of other inputs."""

    low: str
    high: str
    step: str


@dataclass(frozen=True)
class ForGroups:
    """An input at which the items of Split by Group have one answer between them.

    `answer` takes the node's arguments, with the whole list at this input. It gives a tuple of the
    outputs, or None to have the node run for each item after all.
    """

    answer: Callable[..., tuple[object, ...] | None]


@dataclass(frozen=True)
class Together:
    """An input at which the runs for a list's items can share their work.

    `prepare` takes the arguments of every run, with the items as they arrive, unconverted. For any
    of the runs, by place, it gives a function that finishes the run and returns its outputs. The
    node itself does the other runs.
    """

    prepare: Callable[[Sequence[Mapping[str, Any]]], Mapping[int, Callable[[], tuple[object, ...]]]]


@dataclass(frozen=True)
class Whole:
    """An input of any type that takes a list as one value."""
