"""Write the numbers of a column so that their points line up."""

import math
from collections.abc import Collection, Sequence
from decimal import Decimal

from msgspec import Struct

# These spaces are as wide as a digit and as a point, in any font.
DIGIT_SPACE, POINT_SPACE = "\u2007", "\u2008"

_MOST_DECIMALS = 8
_FEW_ROWS = 30
# Beside one of these, a column called p is a test's result, and not a pressure or a share.
_TEST_NAMES = frozenset({"t", "z", "f", "statistic", "std_error", "difference", "df"})


class NumberFormat(Struct, frozen=True):
    """A number of decimals for a whole column. It is `exact` if that rounded no cell."""

    decimals: int
    exact: bool
    grouped: bool
    p_values: bool = False

    @classmethod
    def of(
        cls, cells: Sequence[object], digits: int = 6, *, p_values: bool = False
    ) -> "NumberFormat":
        """The largest cell gets `digits` significant digits, and the small ones three."""
        numbers = [float(cell) for cell in cells if is_number(cell)]  # type: ignore[arg-type]
        sizes = sorted(abs(number) for number in numbers if 1e-12 < abs(number) < 1e15)
        if not sizes:
            return cls(0, exact=True, grouped=False, p_values=p_values)
        # In a long column, a stray cell near zero should not lengthen all the others.
        small = sizes[0 if len(sizes) <= _FEW_ROWS else len(sizes) // 10]
        least = 2 if digits >= 6 else 0
        wanted = max(least, _decimals(sizes[-1], digits))
        wanted = min(max(wanted, _decimals(small, 3)), wanted + digits - 2, _MOST_DECIMALS)
        for decimals in range(wanted + 1):
            if all(_is_exact(size, decimals) for size in sizes):
                # A year reads better without a separator.
                return cls(decimals, True, decimals > 0 or sizes[-1] >= 10_000, p_values)
        return cls(wanted, False, True, p_values)

    def text(self, cell: object) -> str | None:
        """None for a cell that this would misrepresent, which is then written by itself."""
        if not is_number(cell):
            return None
        number = float(cell)  # type: ignore[arg-type]
        if self.p_values and 0 <= number <= 1:
            return "<0.001" if number < 0.001 else f"{number:.3f}"
        if abs(number) >= 1e15 or (self.exact and not _is_exact(number, self.decimals)):
            return None
        if 0 < abs(number) < 10.0**-self.decimals:
            return f"{number:.1e}"
        separator = "," if self.grouped or abs(number) >= 10_000 else ""
        return f"{number:z{separator}.{self.decimals}f}"


def is_number(cell: object) -> bool:
    numeric = isinstance(cell, int | float | Decimal) and not isinstance(cell, bool)
    return numeric and math.isfinite(cell)  # type: ignore[arg-type]


def is_p_value(name: str, others: Collection[str]) -> bool:
    return (name in ("p", "p_value") or name.endswith("_p")) and not _TEST_NAMES.isdisjoint(others)


def on_their_points(texts: Sequence[str]) -> list[str]:
    """Pad numbers with unlike decimals, so that their points line up when they are set right."""
    tails = [len(text.partition(".")[2]) if text[-1:].isdigit() else 0 for text in texts]
    most = max(tails, default=0)
    return [
        text + (POINT_SPACE if most and not tail else "") + DIGIT_SPACE * (most - tail)
        for text, tail in zip(texts, tails, strict=True)
    ]


def with_plain_spaces(text: str) -> str:
    """For a font of fixed width."""
    return text.replace(DIGIT_SPACE, " ").replace(POINT_SPACE, " ")


def _decimals(size: float, digits: int) -> int:
    return digits - 1 - math.floor(math.log10(size))


def _is_exact(number: float, decimals: int) -> bool:
    return abs(round(number, decimals) - number) <= 1e-15 * abs(number)
