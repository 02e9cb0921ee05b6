"""Terms of the formula language, written in another: see `spreadsheet` and `sql`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from fitgraph.expressions.checking import date_in_days, excerpt
from fitgraph.expressions.functions import CONSTANTS
from fitgraph.expressions.syntax import (
    COMPARISONS,
    Binary,
    Call,
    Expression,
    ListOf,
    Name,
    Number,
    Text,
    Unary,
    children,
    free_names,
)
from fitgraph.modelling.equations import ANY_OF, IS_LEVEL, POWER, TOTAL
from fitgraph.runtime.errors import InputError

# Templates by name and number of arguments. Each gives something that needs no brackets.
SHARED = {
    **{(name, 1): f"{name.upper()}({{0}})" for name in ("abs", "sign", "sqrt", "exp", "ln")},
    **{(name, 1): f"{name.upper()}({{0}})" for name in ("sin", "cos", "tan", "log10")},
    **{(name, 1): f"{name.upper()}({{0}})" for name in ("asin", "acos", "atan")},
    **{(name, 1): f"{name.upper()}({{0}})" for name in ("radians", "degrees")},
    **{(operator, 2): f"({{0}} {operator} {{1}})" for operator in "+-*"},
    ("^", 2): "POWER({0}, {1})",
    ("log", 1): "LN({0})",
    ("log", 2): "(LN({0}) / LN({1}))",
    ("log2", 1): "(LN({0}) / LN(2))",
    ("log1p", 1): "LN(1 + {0})",
    ("expm1", 1): "(EXP({0}) - 1)",
    ("cbrt", 1): "(SIGN({0}) * POWER(ABS({0}), 1.0 / 3))",
    ("logit", 1): "(LN({0}) - LN(1 - {0}))",
    ("tanh", 1): "TANH({0})",
    ("truth", 1): "{0}",
}


class Dialect(ABC):
    """`kinds` says which columns hold dates, text or booleans."""

    title: str
    templates: Mapping[tuple[str, int], str]

    def __init__(self, kinds: Mapping[str, str]) -> None:
        self._kinds = kinds

    @abstractmethod
    def column(self, name: str) -> str: ...

    @abstractmethod
    def text(self, value: str) -> str: ...

    @abstractmethod
    def any_of(self, conditions: Sequence[str]) -> str: ...

    @abstractmethod
    def guarded(self, value: str, conditions: Sequence[str], needed: Sequence[str]) -> str:
        """The value where the conditions hold and none of the needed columns is missing."""

    @abstractmethod
    def missing(self, term: Expression) -> str:
        """The condition that a term has no value."""

    def whole(self, term: Expression) -> str:
        """A formula that stands alone, so that a sum needs no brackets."""
        if not (isinstance(term, Call) and term.function == TOTAL):
            return self.numeric(term)
        parts = []
        for coefficient, *factors in map(children, term.arguments):
            assert isinstance(coefficient, Number)
            product = " * ".join([self.number(abs(coefficient.value)), *map(self.numeric, factors)])
            parts.append(f"{'-' if coefficient.value < 0 else '+'} {product}")
        return " ".join(parts).removeprefix("+ ") or "0"

    def cell(self, term: Expression) -> str:
        """A number, or else text."""
        match term:
            case Name(name) if name in self._kinds:
                return self.column(name)
            case Text(value):
                return self.text(value)
            case Call("fill_missing", (inner, filler)):
                return self._fill("if", self.missing(inner), self.cell(filler), self.cell(inner))
            case Call("if", (test, yes, no)):
                return self._fill("if", self.condition(test), self.cell(yes), self.cell(no))
            case Call("lower" | "upper" as name, (inner,)):
                return f"{name.upper()}({self.cell(inner)})"
            case Call("trim", (inner,)) if ("trim", 1) in self.templates:
                return self._fill("trim", self.cell(inner))
        return self.numeric(term)

    def number(self, value: float) -> str:
        return repr(value).removesuffix(".0")

    def as_number(self, condition: str) -> str:
        return self._fill("if", condition, "1", "0")

    def numeric(self, term: Expression) -> str:
        if self._is_condition(term):
            return self.as_number(self.condition(term))
        match term:
            case Number(value):
                return self.number(value) if value >= 0 else f"({self.number(value)})"
            case Call(name, _) if name == TOTAL:
                return f"({self.whole(term)})"
            case Call(name, (base, Number(power))) if name == POWER:
                return self._fill("^", self.numeric(base), str(power))
            case Call("fill_missing", (inner, Name("missing"))):
                return self.numeric(inner)
            case Call("fill_missing", (inner, filler)):
                return self._fill(
                    "if", self.missing(inner), self.numeric(filler), self.numeric(inner)
                )
            case Call("date", (Text() as text,)):
                return self.numeric(date_in_days(text))
            case Name("true" | "false" as name) if name not in self._kinds:
                return self.number(CONSTANTS[name])
            case Name("pi" | "e" as name) if name not in self._kinds:
                return self.number(CONSTANTS[name])
            case Name(name) if self._kinds.get(name) == "date":
                return self._fill("days", self.column(name))
            case Name(name) if name in self._kinds or name not in CONSTANTS:
                return self.column(name)
            case Unary("-", operand):
                return f"(-{self.numeric(operand)})"
            case Call("year" | "month" | "day" as part, (Name(name),)):
                return self._fill(part, self.column(name))
            case Call("if", (test, yes, no)):
                return self._fill("if", self.condition(test), self.numeric(yes), self.numeric(no))
            case Binary(operator, left, right) if (operator, 2) in self.templates:
                return self._fill(operator, self.numeric(left), self.numeric(right))
            case Call(name, arguments) if (name, len(arguments)) in self.templates:
                if name not in ("year", "month", "day"):
                    return self._fill(name, *map(self.numeric, arguments))
        raise self._refusal(term)

    def condition(self, term: Expression) -> str:
        match term:
            case Name(name):
                return self._fill("truth", self.column(name))
            case Call(name, (inner, Text(level), Text(kind))) if name == IS_LEVEL:
                return self._is_level(inner, level, kind)
            case Call(name, tests) if name == ANY_OF:
                return self.any_of([self.condition(test) for test in tests])
            case Call("is_missing", (inner,)):
                return self.missing(inner)
            case Call("fill_missing", _):
                return f"({self.numeric(term)} = 1)"
            case Unary("not", operand):
                return f"(NOT({self.condition(operand)}))"
            case Binary("and" | "or" as operator, left, right):
                return self._fill(operator, self.condition(left), self.condition(right))
            case Binary("in", left, ListOf(items)) if items:
                return self.any_of([self.condition(Binary("==", left, item)) for item in items])
            case Binary("!=", left, right):
                return self.condition(Unary("not", Binary("==", left, right)))
            case Binary("==", left, Text(value)) if "date" not in map(
                self._kinds.get, free_names(left)
            ):
                return self._fill("same", self.cell(left), self.text(value))
            case Binary(operator, left, right) if operator in COMPARISONS:
                return f"({self.numeric(left)} {operator.replace('==', '=')} {self.numeric(right)})"
        raise self._refusal(term)

    def _is_level(self, term: Expression, level: str, kind: str) -> str:
        if kind == "boolean":
            return self.condition(term if level == "true" else Unary("not", term))
        if kind == "number":
            return f"({self.cell(term)} = {level})"
        return self._fill("same", self.cell(term), self.text(level))

    def _is_condition(self, term: Expression) -> bool:
        if isinstance(term, Name):
            return self._kinds.get(term.name) == "boolean"
        if isinstance(term, Call):
            return term.function in (IS_LEVEL, ANY_OF, "is_missing")
        logical = (*COMPARISONS, "and", "or", "not", "in")
        return isinstance(term, Unary | Binary) and term.operator in logical

    def _fill(self, name: str, *arguments: str) -> str:
        return self.templates[name, len(arguments)].format(*arguments)

    def _refusal(self, term: Expression) -> InputError:
        return InputError(
            f"{excerpt(term)} has no sure equivalent in {self.title}. "
            "Use Save Model and fitgraph predict, or make that column there, and fit on it."
        )


def enclosed(text: str, quote: str) -> str:
    if "\0" in text:
        raise InputError("A name or level holds a NUL character. Rename it.")
    return quote + text.replace(quote, 2 * quote) + quote
