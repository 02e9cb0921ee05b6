"""The tree of a formula, and its canonical text.

Trees are no deeper than `limits.FORMULA_NESTING`, so it is safe to recurse over them.
"""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct, structs

from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.text import shortened

# `\w` leaves out the combining marks that accents and many scripts are written with.
NAME_PATTERN = r"[^\W\d][\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0eff\u3099\u309a]*"
KEYWORDS = frozenset({"and", "or", "not", "in"})
COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})

_NOT, _COMPARE, _SPAN, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(3, 11)
_PRECEDENCE = {
    "or": 1,
    "and": 2,
    **dict.fromkeys((*COMPARISONS, "in"), _COMPARE),
    **dict.fromkeys("+-", _SUM),
    **dict.fromkeys("*/%@", _PRODUCT),
    "^": _POWER,
}


class _Located(Struct, frozen=True, kw_only=True):
    at: int = 0
    """Where it stands in the text that was parsed. Trees that differ only in this are equal."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._meaning() == other._meaning()

    def __hash__(self) -> int:
        return hash(self._meaning())

    def _meaning(self) -> tuple[object, ...]:
        return structs.astuple(self)[:-1]  # A keyword-only field comes last.


class Number(_Located, frozen=True):
    """A float, unless it is a whole number with more digits than a float holds."""

    value: float


class Text(_Located, frozen=True):
    value: str


class Name(_Located, frozen=True):
    name: str


class Call(_Located, frozen=True):
    function: str
    arguments: "tuple[Expression, ...]"


class Unary(_Located, frozen=True):
    """`-x` or `not x`."""

    operator: str
    operand: "Expression"


class Binary(_Located, frozen=True):
    operator: str
    left: "Expression"
    right: "Expression"


class ListOf(_Located, frozen=True):
    """`[a, b, c]`."""

    items: "tuple[Expression, ...]"


class Span(_Located, frozen=True):
    """`start..stop` or `start..stop..step`."""

    parts: "tuple[Expression, ...]"


class Index(_Located, frozen=True):
    """`x[i]` or `X[i, j]`."""

    target: "Expression"
    places: "tuple[Expression, ...]"


class Every(_Located, frozen=True):
    """The colon in `X[:, 0]`."""


Expression = Number | Text | Name | Call | Unary | Binary | ListOf | Span | Index | Every


class Statement(_Located, frozen=True):
    """A line of a Code Block. A bare formula has no name."""

    name: str | None
    expression: Expression


class FormulaError(InputError):
    """A mistake at a place in a formula's text."""

    def __init__(self, message: str, at: int = 0) -> None:
        super().__init__(message)
        self.at = at

    def within(self, source: str) -> "FormulaError":
        """The same error, saying where it is and marking the spot in an excerpt."""
        start = source.rfind("\n", 0, self.at) + 1
        before, after = source[start : self.at], source[self.at :].partition("\n")[0].rstrip()
        place = f"column {len(before) + 1}"
        if "\n" in source.strip():
            place = f"line {source.count(chr(10), 0, start) + 1}, {place}"
        before = before if len(before) <= 24 else f"…{before[-24:]}"
        after = shortened(after, 25)
        # A marker within the line survives wrapping and proportional fonts. A caret would not.
        return FormulaError(f"{self}\nAt {place}: {before.lstrip()}▸{after}", self.at)


def children(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Call(_, parts) | ListOf(parts) | Span(parts):
            return parts
        case Unary(_, operand):
            return (operand,)
        case Binary(_, left, right):
            return left, right
        case Index(target, places):
            return target, *places
    return ()


def map_children(expression: Expression, change: Callable[[Expression], Expression]) -> Expression:
    """A copy in which each direct part has been changed."""
    parts = tuple(map(change, children(expression)))
    match expression:
        case Call():
            return replace(expression, arguments=parts)
        case ListOf():
            return replace(expression, items=parts)
        case Span():
            return replace(expression, parts=parts)
        case Unary():
            return replace(expression, operand=parts[0])
        case Binary():
            return replace(expression, left=parts[0], right=parts[1])
        case Index():
            return replace(expression, target=parts[0], places=parts[1:])
    return expression


def map_names(expression: Expression, change: Callable[[str], str]) -> Expression:
    """A copy in which each name, however deep, has been changed."""
    if isinstance(expression, Name):
        return Name(change(expression.name))
    return map_children(expression, lambda part: map_names(part, change))


def walk(expression: Expression) -> Iterator[Expression]:
    """An expression and all that is in it, from left to right."""
    pending = [expression]
    while pending:
        yield (part := pending.pop())
        pending.extend(reversed(children(part)))


def free_names(expression: Expression) -> list[str]:
    """Each name once, in order of first use. Constants such as `pi` are among them."""
    return list(dict.fromkeys(part.name for part in walk(expression) if isinstance(part, Name)))


def is_plain_name(name: str) -> bool:
    return name not in KEYWORDS and re.fullmatch(NAME_PATTERN, name) is not None


def quote_name(name: str) -> str:
    """Any name as it is written in a formula."""
    return name if is_plain_name(name) else _quoted(name, "`")


def unparse(expression: Expression, quote: bool = True) -> str:
    """Compact text that parses to the same tree. Without `quote` it is only for reading."""

    def part(inner: Expression, least: int) -> str:
        text = write(inner)
        return text if _precedence(inner) >= least else f"({text})"

    def write(inner: Expression) -> str:
        match inner:
            case Number(value):
                return repr(value if isinstance(value, int) else float(value)).removesuffix(".0")
            case Text(value):
                return _quoted(value, '"')
            case Name(name):
                return quote_name(name) if quote else name
            case Call(function, arguments):
                return f"{function}({', '.join(map(write, arguments))})"
            case Unary("not", operand):
                return f"not {part(operand, _NOT)}"
            case Unary(operator, operand):
                return operator + part(operand, _SIGN)
            case Binary("^", left, right):
                return f"{part(left, _ATOM)}^{part(right, _SIGN)}"
            case Binary(operator, left, right):
                level = _PRECEDENCE[operator]
                sign = operator if level > _COMPARE else f" {operator} "
                return part(left, level + (level == _COMPARE)) + sign + part(right, level + 1)
            case ListOf(items):
                return f"[{', '.join(map(write, items))}]"
            case Span(parts):
                return "..".join(part(bound, _SUM) for bound in parts)
            case Index(target, places):
                return f"{part(target, _ATOM)}[{', '.join(map(write, places))}]"
        return ":"

    return write(expression)


def _precedence(expression: Expression) -> int:
    match expression:
        case Binary(operator):
            return _PRECEDENCE[operator]
        case Unary(operator):
            return _NOT if operator == "not" else _SIGN
        case Span():
            return _SPAN
        case Number(value) if value < 0:
            return _SIGN
    return _ATOM


def _quoted(text: str, mark: str) -> str:
    return mark + text.replace(mark, 2 * mark) + mark
