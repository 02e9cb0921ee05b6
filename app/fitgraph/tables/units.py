"""A column's own units, and a scale such as its logarithm from which they can be recovered."""

from typing import Any

import numpy as np
from msgspec import Struct

from fitgraph.expressions.functions import CONSTANTS, FUNCTIONS, OPERATORS
from fitgraph.expressions.syntax import (
    Binary,
    Call,
    Expression,
    Name,
    Number,
    Unary,
    children,
    free_names,
    map_children,
    unparse,
    walk,
)
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.errors import InputError
from fitgraph.tables.twins import NO_TWINS, Twins

_VALUE = Name("\0value")
_INVERSES = {
    **dict.fromkeys(("log", "ln"), "exp"),
    "exp": "log",
    "log1p": "expm1",
    "expm1": "log1p",
    "logit": "sigmoid",
    "sigmoid": "logit",
}
_BASES = {"log2": 2.0, "log10": 10.0}


class Scale(Struct, frozen=True):
    """A formula of one column, such as `log(price)`, with the way back to the column."""

    formula: Expression
    column: str
    inverse: Expression

    @classmethod
    def of(cls, formula: Expression) -> "Scale | None":
        """None for a plain column, and for a formula that cannot be undone."""
        names = [p.name for p in walk(formula) if isinstance(p, Name) and p.name not in ("pi", "e")]
        if len(names) != 1 or names[0] in CONSTANTS or isinstance(formula, Name):
            return None
        inverse: Expression = _VALUE
        part: Expression = formula
        while not isinstance(part, Name):
            if (peeled := _peeled(part, names[0], inverse)) is None:
                return None
            part, inverse = peeled
        return cls(formula, names[0], inverse)

    @property
    def name(self) -> str:
        return unparse(self.formula, quote=False)

    @property
    def falls(self) -> bool:
        """Whether a larger value of the formula means a smaller one of the column."""
        return _falls(self.formula, self.column)

    def forward(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(_computed(self.formula, values), np.float64)

    def back(self, values: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(_computed(self.inverse, values), np.float64)

    def undone(self, value: Expression) -> Expression:
        """The formula that takes `value` back to the column's units."""

        def put(part: Expression) -> Expression:
            return value if part == _VALUE else map_children(part, put)

        return put(self.inverse)


class Measure(Struct, frozen=True):
    """What some numbers are: a column's own values, or those on a scale."""

    column: str
    scale: Scale | None = None
    twins: Twins = NO_TWINS
    """Those of the rows that a model was fitted to."""

    @classmethod
    def of(cls, name: str, formula: str | None) -> "Measure":
        """For a vector's name and formula."""
        if formula is None or formula.isidentifier():
            return cls(name)
        from fitgraph.expressions.parser import parse_formula

        try:
            return cls.made_by(name, parse_formula(formula))
        except InputError:
            return cls(name)

    @classmethod
    def made_by(cls, name: str, formula: Expression | None) -> "Measure":
        scale = formula and Scale.of(formula)
        return cls(scale.column, scale) if scale else cls(name)

    def formula(self) -> Expression:
        """Equal for two spellings of one measure."""
        return NO_TWINS.keyed(self.scale.formula if self.scale else Name(self.column))


def _falls(part: Expression, column: str) -> bool:
    if isinstance(part, Name):
        return False
    inner = next(child for child in children(part) if column in free_names(child))
    # Every function that can be undone is defined between these two values.
    alone = map_children(part, lambda child: _VALUE if child is inner else child)
    low, high = _computed(alone, np.array([0.25, 0.5]))
    return bool(high < low) != _falls(inner, column)


def _peeled(
    part: Expression, column: str, value: Expression
) -> tuple[Expression, Expression] | None:
    """Solve `part = value` one step: the inner formula, and what it then equals."""
    match part:
        case Call(name, (inner,)) if name in _INVERSES:
            return inner, Call(_INVERSES[name], (value,))
        case Call(name, (inner,)) if name in _BASES:
            return inner, Binary("^", Number(_BASES[name]), value)
        case Call("log", (inner, base)) if column not in free_names(base):
            return inner, Binary("^", base, value)
        case Call("cbrt", (inner,)):
            return inner, Binary("^", value, Number(3.0))
        case Call("sqrt", (inner,)):
            return inner, Binary("^", _not_negative(value), Number(2.0))
        case Unary("-", inner):
            return inner, Unary("-", value)
        case Binary("+" | "-" | "*" | "/" | "^" as operator, left, right):
            if column in free_names(left):
                if operator == "^":
                    return left, Binary("^", _not_negative(value), Binary("/", Number(1.0), right))
                opposite = {"+": "-", "-": "+", "*": "/", "/": "*"}[operator]
                return left, Binary(opposite, value, right)
            if operator == "^":
                return right, Call("log", (value, left))
            if operator in "-/":
                return right, Binary(operator, left, value)
            return right, Binary("-" if operator == "+" else "/", value, left)
    return None


def _not_negative(value: Expression) -> Expression:
    """A fitted root can fall below zero, where squaring would turn it round."""
    return Call("max", (value, Number(0.0)))


def _computed(part: Expression, values: Floats) -> Any:
    match part:
        case Number(number):
            return np.float64(number)
        case Name(name):
            return CONSTANTS.get(name, values)
        case Unary(_, operand):
            return -_computed(operand, values)
        case Binary(operator, left, right):
            return OPERATORS[operator].compute(_computed(left, values), _computed(right, values))
        case Call(name, arguments):
            return FUNCTIONS[name].compute(*(_computed(each, values) for each in arguments))
    raise AssertionError(f"{part} is not part of a scale")
