"""Write users' text on a figure, and measure it first so that room can be made for it."""

import textwrap
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

from fitgraph.charts.theme import font_families, literal
from fitgraph.runtime.copying import replace

PIXELS_PER_POINT = 100 / 72
SMALLEST_TYPE = 5.0


@dataclass(frozen=True)
class Type:
    """A size in points and a colour. Lengths are in logical pixels."""

    size: float
    ink: str

    @property
    def font(self) -> dict[str, Any]:
        return {"family": font_families(), "size": self.size, "color": self.ink}

    @property
    def line(self) -> float:
        return self.size * PIXELS_PER_POINT * 1.2

    def width(self, text: str) -> float:
        """Of the longest line of text that has been through `literal`."""
        return max(map(_width, text.split("\n"))) * self.size

    def fitting_lines(self, count: int, room: float) -> "Type":
        """Smaller, if need be, for that many names to stand one above another."""
        size = room / max(count, 1) / PIXELS_PER_POINT / 1.05
        return replace(self, size=max(SMALLEST_TYPE, min(self.size, size)))

    def fitted(self, text: str, room: float, lines: int = 1) -> str:
        """A user's text on up to `lines` lines of that length, shortened only if it must be."""
        most = 600
        while True:
            shown = literal(text, most)
            width = self.width(shown)
            if width <= room or most <= 4:
                return shown
            each = max(1, int(len(shown) * room / width))
            for length in (each, max(1, each * 9 // 10), max(1, each * 8 // 10)):
                wrapped = textwrap.wrap(shown, length, break_long_words=False)
                if len(wrapped) <= lines and self.width("\n".join(wrapped)) <= room:
                    return "\n".join(wrapped)
            most = max(4, min(most - 1, len(shown) * 19 // 20, each * lines))

    def side_name(self, text: str, height: float, width: float) -> "SideName":
        """The name of an upright axis: along it, or level if only that keeps it whole."""
        along, level = self.fitted(text, height, 2), self.fitted(text, width * 0.22, 4)
        if "…" in along and len(level) > len(along) and self.height(level) <= height:
            return SideName(level, self, 0)
        return SideName(along, self, 90)

    def height(self, text: str) -> float:
        return self.line * (text.count("\n") + 1) if text else 0

    def write(self, figure: Figure, text: str, x: float, y: float, **style: Any) -> None:
        """Write at a place measured from the figure's bottom left corner."""
        width, height = figure.get_size_inches() * 100
        if text:
            figure.text(x / width, y / height, text, **self.font, **style)


@dataclass(frozen=True)
class SideName:
    text: str
    type: Type
    rotation: int

    @property
    def width(self) -> float:
        """With a gap after it."""
        measure = self.type.height if self.rotation else self.type.width
        return measure(self.text) + 5 if self.text else 0

    def write(self, figure: Figure, left: float, middle: float) -> None:
        style = {"ha": "left", "va": "center", "multialignment": "center"}
        self.type.write(figure, self.text, left, middle, rotation=self.rotation, **style)


@lru_cache(maxsize=4096)
def _width(text: str) -> float:
    font = FontProperties(family=font_families(), size=1)
    points = TextToPath().get_text_width_height_descent(text.replace(r"\$", "$"), font, False)[0]
    # Hinting widens small letters a little.
    return float(points) * PIXELS_PER_POINT * 1.04
