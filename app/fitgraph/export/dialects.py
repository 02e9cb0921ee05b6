"""Terms of the formula language, written for a spreadsheet or in SQL."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

from fitgraph.expressions.checking import excerpt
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
)
from fitgraph.runtime.errors import InputError

# Templates by name and number of arguments. Each gives something that needs no brackets.
_SHARED = {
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
    ("sigmoid", 1): "(1 / (1 + EXP(-{0})))",
    ("logit", 1): "(LN({0}) - LN(1 - {0}))",
    ("tanh", 1): "TANH({0})",
}


class Dialect(ABC):
    """`kinds` says which columns hold dates, text or booleans."""

    title: ClassVar[str]
    templates: ClassVar[Mapping[tuple[str, int], str]]

    def __init__(self, kinds: Mapping[str, str]) -> None:
        self._kinds = kinds

    @abstractmethod
    def column(self, name: str) -> str: ...

    @abstractmethod
    def text(self, value: str) -> str: ...

    @abstractmethod
    def any_of(self, conditions: Sequence[str]) -> str: ...

    @abstractmethod
    def guarded(self, value: str, conditions: Sequence[str]) -> str:
        """The value where the conditions hold and no column is missing."""

    def number(self, value: float) -> str:
        return repr(value).removesuffix(".0")

    def power(self, base: str, exponent: int) -> str:
        return self._fill("^", base, str(exponent))

    def as_number(self, condition: str) -> str:
        return self._fill("if", condition, "1", "0")

    def numeric(self, term: Expression) -> str:
        if self._is_condition(term):
            return self.as_number(self.condition(term))
        match term:
            case Number(value):
                return self.number(value)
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
                return self.column(name)
            case Unary("not", operand):
                return f"(NOT({self.condition(operand)}))"
            case Binary("and" | "or" as operator, left, right):
                return self._fill(operator, self.condition(left), self.condition(right))
            case Binary("in", left, ListOf(items)) if items:
                return self.any_of([self.condition(Binary("==", left, item)) for item in items])
            case Binary("!=", left, right):
                return self.condition(Unary("not", Binary("==", left, right)))
            case Binary("==", Name(name), Text(value)) if self._kinds.get(name) != "date":
                return self._fill("same", self.column(name), self.text(value))
            case Binary(operator, left, right) if operator in COMPARISONS:
                return f"({self.numeric(left)} {operator.replace('==', '=')} {self.numeric(right)})"
        raise self._refusal(term)

    def is_level(self, term: Expression, level: str, levels: Sequence[str]) -> str:
        if {*levels} <= {"true", "false"}:
            return self.condition(term if level == "true" else Unary("not", term))
        value = self.column(term.name) if isinstance(term, Name) else self.numeric(term)
        if all(re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", each) for each in levels):
            return f"({value} = {level})"
        return self._fill("same", value, self.text(level))

    def is_one_of(self, term: Expression, levels: Sequence[str]) -> str:
        return self.any_of([self.is_level(term, level, levels) for level in levels])

    def _is_condition(self, term: Expression) -> bool:
        if isinstance(term, Name):
            return self._kinds.get(term.name) == "boolean"
        logical = (*COMPARISONS, "and", "or", "not", "in")
        return isinstance(term, Unary | Binary) and term.operator in logical

    def _fill(self, name: str, *arguments: str) -> str:
        return self.templates[name, len(arguments)].format(*arguments)

    def _refusal(self, term: Expression) -> InputError:
        return InputError(
            f"{excerpt(term)} has no sure equivalent in {self.title}. "
            "Make it a column with Add Column, and use that as the term."
        )


class Sql(Dialect):
    title = "SQL"
    templates: ClassVar = {
        **_SHARED,
        **{(part, 1): f"EXTRACT({part.upper()} FROM {{0}})" for part in ("year", "month", "day")},
        # Whole numbers would be divided with no fraction, and could overflow when multiplied.
        ("/", 2): "(1.0 * {0} / {1})",
        ("*", 2): "(1.0 * {0} * {1})",
        ("%", 2): "({0} - {1} * FLOOR(1.0 * {0} / {1}))",
        ("floor", 1): "FLOOR({0})",
        ("ceil", 1): "CEILING({0})",
        ("min", 2): "CASE WHEN {0} < {1} THEN {0} WHEN {0} >= {1} THEN {1} END",
        ("max", 2): "CASE WHEN {0} > {1} THEN {0} WHEN {0} <= {1} THEN {1} END",
        ("if", 3): "CASE WHEN {0} THEN {1} WHEN NOT {0} THEN {2} END",
        ("and", 2): "({0} AND {1})",
        ("or", 2): "({0} OR {1})",
        ("same", 2): "({0} = {1})",
        ("days", 1): "(EXTRACT(EPOCH FROM {0}) / 86400.0)",
    }

    def number(self, value: float) -> str:
        return repr(value)

    def column(self, name: str) -> str:
        return _enclosed(name, '"')

    def text(self, value: str) -> str:
        return _enclosed(value, "'")

    def any_of(self, conditions: Sequence[str]) -> str:
        return f"({' OR '.join(conditions)})"

    def guarded(self, value: str, conditions: Sequence[str]) -> str:
        return f"CASE WHEN {' AND '.join(conditions)} THEN {value} END" if conditions else value


class Spreadsheet(Dialect):
    title = "a spreadsheet"
    templates: ClassVar = {
        **_SHARED,
        **{(part, 1): f"{part.upper()}({{0}})" for part in ("year", "month", "day")},
        ("/", 2): "({0} / {1})",
        ("%", 2): "MOD({0}, {1})",
        ("floor", 1): "INT({0})",
        ("ceil", 1): "(-INT(-{0}))",
        ("min", 2): "MIN({0}, {1})",
        ("max", 2): "MAX({0}, {1})",
        ("if", 3): "IF({0}, {1}, {2})",
        ("and", 2): "AND({0}, {1})",
        ("or", 2): "OR({0}, {1})",
        # A spreadsheet's = ignores case.
        ("same", 2): "EXACT({0}, {1})",
        ("days", 1): "({0} - DATE(1970, 1, 1))",
    }

    def __init__(self, kinds: Mapping[str, str], cells: Mapping[str, str]) -> None:
        super().__init__(kinds)
        self._cells = cells

    def column(self, name: str) -> str:
        return self._cells[name]

    def text(self, value: str) -> str:
        """A tab or a line break would spread a pasted formula over several cells."""
        pieces = re.findall(r"[\x00-\x1f]|[^\x00-\x1f]{1,250}", value) or [""]
        return "&".join(f"CHAR({ord(p)})" if "" < p < " " else _enclosed(p, '"') for p in pieces)

    def any_of(self, conditions: Sequence[str]) -> str:
        return f"OR({', '.join(conditions)})"

    def guarded(self, value: str, conditions: Sequence[str]) -> str:
        # An empty cell would otherwise count as zero.
        filled = [f'{cell} <> ""' for cell in self._cells.values()]
        return f"IF(AND({', '.join([*filled, *conditions])}), {value}, NA())" if filled else value


def _enclosed(text: str, quote: str) -> str:
    if "\0" in text:
        raise InputError("A name or level holds a NUL character. Rename it.")
    return quote + text.replace(quote, 2 * quote) + quote
