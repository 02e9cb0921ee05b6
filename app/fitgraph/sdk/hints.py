"""Markers for `Annotated`, which refine how an input is checked and edited."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Range:
    """The inclusive bounds of a number."""

    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Reads:
    """A path the node reads. The extensions guide file dialogs and dropped files."""

    extensions: tuple[str, ...] = ()
    folder: bool = False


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
    """Text in the formula language, which may use the columns of the table at another input."""

    port: str | None = "table"


@dataclass(frozen=True)
class Multiline:
    """Text that is edited in a box of several lines."""


@dataclass(frozen=True)
class Advanced:
    """An input that the canvas shows only once it is set or wired. The inspector always does."""


@dataclass(frozen=True)
class SliderBetween:
    """A number that is dragged, between the values of other inputs."""

    low: str
    high: str
    step: str


@dataclass(frozen=True)
class Whole:
    """An input of any type that takes a list as one value."""
