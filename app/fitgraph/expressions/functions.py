"""The functions and operators that work on one cell at a time.

Numbers, dates (in days) and booleans (0 or 1) are all float64, with NaN for missing.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from msgspec import Struct

from fitgraph.expressions.syntax import Call, FormulaError, Text
from fitgraph.runtime import memory
from fitgraph.runtime.errors import counted

MANY = 1_000_000
CONSTANTS = {"pi": math.pi, "e": math.e, "true": 1.0, "false": 0.0, "missing": math.nan}
AGGREGATES = ("sum", "mean", "median", "sd", "var", "min", "max", "count", "norm")


class Function(Struct, frozen=True):
    """`takes` and `gives` are kinds of column. `domain` is what a failing argument lacked."""

    compute: Callable[..., Any]
    least: int = 1
    most: int = 1
    takes: str = "number"
    gives: str = "number"
    domain: str = ""


def require_arguments(call: Call, least: int, most: int) -> None:
    if not least <= len(call.arguments) <= most:
        wanted = counted(least, "argument")
        if most > least:
            wanted = f"at least {wanted}" if most == MANY else f"{least} to {most} arguments"
        message = f"{call.function}() takes {wanted}, not {len(call.arguments)}."
        raise FormulaError(message, call.at)


def is_aggregate(call: Call) -> bool:
    """`max(x)` sums up a whole column, while `max(x, y)` works cell by cell."""
    if call.function in ("min", "max") and len(call.arguments) > 1:
        return call.arguments[1:] in ((Text("all"),), (Text("columns"),), (Text("rows"),))
    return call.function in AGGREGATES


def _keeping_missing(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def compute(left: Any, right: Any) -> Any:
        result = np.asarray(function(left, right), np.float64)
        for operand in (left, right):
            if (missing := np.isnan(operand)).any():
                result = np.where(missing, np.nan, result)
        return result

    return compute


def _power(base: Any, exponent: Any) -> Any:
    # Multiplying is many times faster than pow, and a square is the usual power.
    if np.ndim(exponent) == 0 and exponent == 2:
        return base * base
    return _keeping_missing(np.power)(base, exponent)


def _round(x: Any, digits: Any = 0.0) -> Any:
    """Halves go away from zero, as in a spreadsheet."""
    scale = 10.0 ** np.abs(np.trunc(digits))
    scaled = np.abs(np.where(digits < 0, x / scale, x * scale))
    # A decimal half such as 1.005 * 100 can be stored a step too low.
    whole = np.floor(scaled + 0.5 + np.where((digits > 0) & (scaled < 1e14), np.spacing(scaled), 0))
    rounded = np.copysign(np.where(digits < 0, whole * scale, whole / scale), x) + 0.0
    return np.where(scaled >= 2**52, x, rounded)


def _sigmoid(x: Any) -> Any:
    small = np.exp(-np.abs(x))
    return np.where(x < 0, small, 1.0) / (1 + small)


def _log(x: Any, base: Any = None) -> Any:
    return np.log(x) if base is None else np.log(x) / np.log(np.where(base > 0, base, np.nan))


def _calendar(part: Callable[[Any], Any]) -> Function:
    def compute(days: Any) -> Any:
        known = np.abs(days) < 1e9
        whole = np.floor(np.where(known, days, 0)).astype(np.int64).astype("datetime64[D]")
        return np.where(known, part(whole).astype(np.int64), np.nan)

    return Function(compute, takes="date")


def _text(name: str, *, pattern: bool = False, gives: str = "text") -> Function:
    def compute(*arguments: Any) -> Any:
        import pyarrow.compute as pc

        return getattr(pc, name)(*arguments)

    return Function(compute, 1 + pattern, 1 + pattern, "text", gives)


def _concat(*texts: Any) -> Any:
    import pyarrow as pa
    import pyarrow.compute as pc

    # A text that is the same for all rows is copied into each.
    rows = max((len(text) for text in texts if not isinstance(text, pa.Scalar)), default=1)
    size = sum(
        rows * len(text.as_py() or "") if isinstance(text, pa.Scalar) else text.nbytes
        for text in texts
    )
    memory.reserve(size, "The joined text", "Join less text, or use fewer rows.")
    return pc.binary_join_element_wise(*texts, "")


_POSITIVE = "a number above zero"
_UNIT = "a number from -1 to 1"
_DIVISOR = "a divisor other than zero"

OPERATORS = {
    "+": Function(np.add),
    "-": Function(np.subtract),
    "*": Function(np.multiply),
    "/": Function(np.divide, domain=_DIVISOR),
    "%": Function(np.mod, domain=_DIVISOR),
    "^": Function(_power, domain="a base above zero for this power"),
    "==": Function(_keeping_missing(np.equal)),
    "!=": Function(_keeping_missing(np.not_equal)),
    "<": Function(_keeping_missing(np.less)),
    "<=": Function(_keeping_missing(np.less_equal)),
    ">": Function(_keeping_missing(np.greater)),
    ">=": Function(_keeping_missing(np.greater_equal)),
}

FUNCTIONS = {
    "abs": Function(np.abs),
    "sign": Function(np.sign),
    "sqrt": Function(np.sqrt, domain="a number that is not negative"),
    "cbrt": Function(np.cbrt),
    "exp": Function(np.exp),
    "expm1": Function(np.expm1),
    "log": Function(_log, 1, 2, domain=_POSITIVE),
    "ln": Function(np.log, domain=_POSITIVE),
    "log2": Function(np.log2, domain=_POSITIVE),
    "log10": Function(np.log10, domain=_POSITIVE),
    "log1p": Function(np.log1p, domain="a number above -1"),
    "sigmoid": Function(_sigmoid),
    "logit": Function(lambda p: np.log(p) - np.log1p(-p), domain="a number between 0 and 1"),
    "sin": Function(np.sin),
    "cos": Function(np.cos),
    "tan": Function(np.tan),
    "asin": Function(np.arcsin, domain=_UNIT),
    "acos": Function(np.arccos, domain=_UNIT),
    "atan": Function(np.arctan),
    "atan2": Function(np.arctan2, 2, 2),
    "sinh": Function(np.sinh),
    "cosh": Function(np.cosh),
    "tanh": Function(np.tanh),
    "radians": Function(np.radians),
    "degrees": Function(np.degrees),
    "floor": Function(np.floor),
    "ceil": Function(np.ceil),
    "round": Function(_round, 1, 2),
    "min": Function(lambda *values: reduce(np.minimum, values), 2, MANY),
    "max": Function(lambda *values: reduce(np.maximum, values), 2, MANY),
    "clip": Function(np.clip, 3, 3),
    "date": Function(np.floor, gives="date"),
    "year": _calendar(lambda day: day.astype("M8[Y]").astype(np.int64) + 1970),
    "month": _calendar(lambda day: day.astype("M8[M]").astype(np.int64) % 12 + 1),
    "day": _calendar(lambda day: day - day.astype("M8[M]") + 1),
    "day_of_year": _calendar(lambda day: day - day.astype("M8[Y]") + 1),
    "weekday": _calendar(lambda day: (day.astype(np.int64) + 3) % 7 + 1),
    # A time held in days can fall a microsecond short of the hour.
    "hour": Function(lambda days: np.floor(np.round(days * 24, 8)) % 24, takes="date"),
    "lower": _text("utf8_lower"),
    "upper": _text("utf8_upper"),
    "trim": _text("utf8_trim_whitespace"),
    "length": _text("utf8_length", gives="number"),
    "contains": _text("match_substring", pattern=True, gives="boolean"),
    "starts_with": _text("starts_with", pattern=True, gives="boolean"),
    "ends_with": _text("ends_with", pattern=True, gives="boolean"),
    "concat": Function(_concat, 1, MANY, "text", "text"),
}

# These choose between their arguments or look at missing ones, so the evaluator runs them itself.
SPECIAL_FORMS = {"if": 3, "is_missing": 1, "fill_missing": 2}
CELL_FUNCTION_NAMES = (*FUNCTIONS, *SPECIAL_FORMS)
