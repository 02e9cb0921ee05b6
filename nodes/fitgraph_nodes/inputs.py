"""Values to type or drag, and a window onto any wire."""

from typing import Annotated

from fitgraph.sdk import Advanced, Multiline, Range, SliderBetween, Whole, node


@node("input.number", title="Number", output="value", keywords=("constant", "integer"))
def number(value: float = 0.0) -> float:
    """A number to share between nodes.

    Parameters
    ----------
    value
        The number, or a list of numbers.
    """
    return value


@node("input.slider", title="Slider", output="value", keywords=("drag", "number"))
def slider(
    value: Annotated[float, SliderBetween("minimum", "maximum", "step")] = 0.0,
    minimum: Annotated[float, Advanced()] = 0.0,
    maximum: Annotated[float, Advanced()] = 10.0,
    step: Annotated[float, Range(0), Advanced()] = 1.0,
) -> float:
    """A number to drag, so that you can watch results follow it.

    Parameters
    ----------
    value
        The number. A typed one may lie beyond the ends.
    minimum
        The left end.
    maximum
        The right end.
    step
        The spacing of the values that dragging gives, or 0 for any value.
    """
    return value


@node("input.text", title="Text", output="value", keywords=("string", "name"))
def text(value: Annotated[str, Multiline()] = "") -> str:
    """Text to share between nodes, such as a column name or a list of terms.

    Parameters
    ----------
    value
        The text.
    """
    return value


@node("input.boolean", title="Boolean", output="value", keywords=("toggle", "switch", "true"))
def boolean(value: bool = False) -> bool:
    """A switch that is true or false.

    Parameters
    ----------
    value
        The state of the switch.
    """
    return value


@node("view.watch", title="Watch", category="Input", keywords=("preview", "show", "print"))
def watch(value: Annotated[object, Whole()]) -> Annotated[object, Whole()]:
    """Show a value on the canvas and pass it on unchanged.

    Parameters
    ----------
    value
        Anything.
    """
    return value
