"""Check a cell-by-cell formula before any cell is read, and settle what its names mean."""

import datetime
import math
from collections.abc import Callable, Sequence

from fitgraph.expressions.functions import (
    CELL_FUNCTION_NAMES,
    FUNCTIONS,
    SPECIAL_FORMS,
    require_arguments,
)
from fitgraph.expressions.syntax import (
    COMPARISONS,
    Binary,
    Call,
    Expression,
    FormulaError,
    ListOf,
    Name,
    Number,
    Text,
    Unary,
    children,
    unparse,
)
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import suggest
from fitgraph.runtime.text import shortened

# An expression that is ready to evaluate, and its kind: number, text, boolean or date.
Checked = tuple[Expression, str]

# Only the checker writes this call: it is no name that a user could type.
LOCAL_TIME = "local time"

_EPOCH = datetime.datetime(1970, 1, 1)
_PHRASES = {"number": "a number", "text": "text", "boolean": "true or false", "date": "a date"}


def excerpt(expression: Expression) -> str:
    """An expression, cut short enough for a message."""
    text = unparse(expression)
    return shortened(text, 60)


def unknown_function(call: Call, known: Sequence[str] = CELL_FUNCTION_NAMES) -> FormulaError:
    if call.function in ("category", "smooth"):
        message = (
            f"{call.function}() can only be a term, or a factor of one, in Feature Vector Builder."
        )
        return FormulaError(message, call.at)
    if call.function in ("factor", "as_factor", "C"):
        message = f"There is no function {call.function}(). Write category(x), as a term."
        return FormulaError(message, call.at)
    if call.function in ("s", "ns", "bs", "spline"):
        message = f"There is no function {call.function}(). Write smooth(x), as a term."
        return FormulaError(message, call.at)
    hint = suggest(call.function, known)
    return FormulaError(f'There is no function "{call.function[:60]}". {hint}', call.at)


class Checker:
    """`settle` is offered each part first, and answers for names and whatever else it owns.

    `zone_of` gives the time zone of a settled name, if it has one. Such a column is read on its
    own clock by year() and the like, and so is date text that it is compared with.
    """

    def __init__(
        self, settle: Callable[[Expression], Checked | None], zone_of: Callable[[str], str | None]
    ) -> None:
        self._settle = settle
        self._zone_of = zone_of

    def check(self, expression: Expression) -> Checked:
        if settled := self._settle(expression):
            return settled
        match expression:
            case Number():
                return expression, "number"
            case Text():
                return expression, "text"
            case Unary(operator, operand):
                kind = "boolean" if operator == "not" else "number"
                return replace(expression, operand=self._as(kind, operand)[0]), kind
            case Binary("and" | "or", left, right):
                left, right = self._as("boolean", left)[0], self._as("boolean", right)[0]
                return replace(expression, left=left, right=right), "boolean"
            case Binary("in", left, ListOf(items)):
                (left, *listed), _ = self._alike([left, *items])
                return replace(expression, left=left, right=ListOf(tuple(listed))), "boolean"
            case Binary("in", _, right):
                raise FormulaError('After "in" comes a list, such as ["a", "b"].', right.at)
            case Binary(operator, left, right) if operator in COMPARISONS:
                if any(_is_missing(self.check(side)[0]) for side in _leaves(left, right)):
                    raise FormulaError("Test for missing with is_missing(x).", expression.at)
                (left, right), _ = self._alike([left, right])
                return replace(expression, left=left, right=right), "boolean"
            case Binary(operator) if operator != "@":
                return self._arithmetic(expression)
            case Call():
                return self._call(expression)
        raise FormulaError(
            f"{excerpt(expression)} works only in a Code Block. Here each row gets one value.",
            expression.at,
        )

    def _as(self, wanted: str, expression: Expression) -> Checked:
        """Dates and booleans serve as numbers, and text that spells a date as that date."""
        checked, kind = self.check(expression)
        if wanted == "date" and isinstance(checked, Text):
            return date_in_days(checked), "date"
        if kind != wanted and (wanted != "number" or kind == "text"):
            raise FormulaError(
                f"{excerpt(expression)} is {_PHRASES[kind]}, where {_PHRASES[wanted]} is needed."
                + (" Compare it with ==, < or >." if wanted == "boolean" else ""),
                expression.at,
            )
        return checked, kind

    def _alike(self, expressions: Sequence[Expression]) -> tuple[list[Expression], str]:
        """Parts that are compared or chosen between, and the kind that they share."""
        parts = [self.check(expression) for expression in expressions]
        if any(kind == "date" for _, kind in parts):
            zone = self._zone(*(part for part, _ in parts))
            parts = [
                (date_in_days(p, zone), "date") if isinstance(p, Text) else (p, k) for p, k in parts
            ]
        known = {
            kind: written
            for written, (part, kind) in zip(expressions, parts, strict=True)
            if not _is_missing(part)
        }
        for lone, remedy in ("text", "Put text in quotes, and"), ("date", 'Write "2021-03-01", or'):
            if lone in known and len(known) > 1:
                other = next(kind for kind in known if kind != lone)
                ending = "numbers without" if lone == "text" else "take a part with year() or day()"
                raise FormulaError(
                    f"{excerpt(known[lone])} is {_PHRASES[lone]} and {excerpt(known[other])} is "
                    f"{_PHRASES[other]}. {remedy} {ending}.",
                    known[other].at,
                )
        return [part for part, _ in parts], next(iter(known)) if len(known) == 1 else "number"

    def _arithmetic(self, binary: Binary) -> Checked:
        sides = [
            self._as("date" if binary.operator == "-" and isinstance(s, Text) else "number", s)
            for s in (binary.left, binary.right)
        ]
        if zone := self._zone(*(side for side, _ in sides)):
            sides = [
                (date_in_days(written, zone), "date") if isinstance(written, Text) else side
                for written, side in zip((binary.left, binary.right), sides, strict=True)
            ]
        dates = [kind == "date" for _, kind in sides]
        moved = (binary.operator == "+" and sum(dates) == 1) or (
            binary.operator == "-" and dates == [True, False]
        )
        return replace(binary, left=sides[0][0], right=sides[1][0]), "date" if moved else "number"

    def _zone(self, *parts: Expression) -> str | None:
        for part in parts:
            if isinstance(part, Call) and part.function == LOCAL_TIME:
                continue
            zone = self._zone_of(part.name) if isinstance(part, Name) else None
            if zone := zone or self._zone(*children(part)):
                return zone
        return None

    def _call(self, call: Call) -> Checked:
        name, arguments = call.function, call.arguments
        if name in SPECIAL_FORMS:
            require_arguments(call, SPECIAL_FORMS[name], SPECIAL_FORMS[name])
            tests = [self._as("boolean", arguments[0])[0]] if name == "if" else []
            parts, kind = self._alike(arguments[len(tests) :])
            checked = replace(call, arguments=(*tests, *parts))
            return checked, "boolean" if name == "is_missing" else kind
        if name not in FUNCTIONS:
            raise unknown_function(call)
        function = FUNCTIONS[name]
        require_arguments(call, function.least, function.most)
        if name == "date" and isinstance(arguments[0], Text):
            return date_in_days(arguments[0]), "date"
        given = [self._as(function.takes, argument) for argument in arguments]
        parts, kinds = [part for part, _ in given], {kind for _, kind in given}
        if (function.takes, function.gives) == ("text", "boolean") and not isinstance(
            parts[1], Text
        ):
            raise FormulaError(f"{name}() looks for fixed text, in quotes.", arguments[1].at)
        if (function.takes == "date" or name == "date") and (zone := self._zone(*parts)):
            parts = [Call(LOCAL_TIME, (parts[0], Text(zone)))]
        of_dates = name in ("min", "max", "clip") and kinds == {"date"}
        return replace(call, arguments=tuple(parts)), "date" if of_dates else function.gives


def _leaves(*expressions: Expression) -> list[Expression]:
    return [part for part in expressions if not isinstance(part, Binary | Unary | Call)]


def _is_missing(expression: Expression) -> bool:
    return isinstance(expression, Number) and math.isnan(expression.value)


def date_in_days(text: Text, zone: str | None = None) -> Number:
    try:
        moment = datetime.datetime.fromisoformat(text.value.strip())
    except ValueError:
        message = f'{excerpt(text)} is not a date. Write it as "2021-03-01" or "2021-03-01 14:30".'
        raise FormulaError(message, text.at) from None
    if zone and moment.tzinfo is None:
        import pyarrow.compute as pc

        instant = pc.assume_timezone(moment, zone, ambiguous="earliest", nonexistent="latest")
        return Number(instant.value / 86_400e6, at=text.at)
    since = moment.replace(tzinfo=None) - _EPOCH - (moment.utcoffset() or datetime.timedelta())
    return Number(since / datetime.timedelta(days=1), at=text.at)
