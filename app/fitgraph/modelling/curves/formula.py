"""Tell a typed formula's columns from its parameters."""

import re
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from fitgraph.expressions.checking import excerpt
from fitgraph.expressions.derivatives import OPERATIONS, operation_of
from fitgraph.expressions.functions import CONSTANTS
from fitgraph.expressions.parser import parse_formula
from fitgraph.expressions.syntax import (
    Binary,
    Call,
    Expression,
    FormulaError,
    Name,
    Number,
    Text,
    children,
    free_names,
    map_children,
    walk,
)
from fitgraph.modelling.terms import Factor
from fitgraph.runtime import limits
from fitgraph.runtime.context import warn
from fitgraph.runtime.errors import InputError, listing
from fitgraph.tables.formulas import bind
from fitgraph.tables.names import fold_name
from fitgraph.tables.table import Table


class TypedCurve(NamedTuple):
    """`terms` are what the formula takes from each row: columns, and parts such as year(day)."""

    formula: Expression
    parameters: tuple[str, ...]
    terms: tuple[Expression, ...]


def read_curve(text: str, table: Table, target: Expression) -> TypedCurve:
    """A name that is neither a column nor a constant is a parameter."""
    text = _right_side(text, target)
    typed = parse_formula(text)
    columns = _columns_in(typed, table, target)
    parameters = [n for n in free_names(typed) if n not in columns and n not in CONSTANTS]
    if not columns:
        raise InputError(
            f"The formula uses no column, so it is the same in every row. Write it with the "
            f"table's own names: {listing(table.names)}."
        )
    if not parameters:
        raise InputError(
            "The formula has no parameter to find, since every name in it is a column or a "
            "constant. Give the unknown numbers names, as in a * exp(-k * t)."
        )
    limits.require_within(len(parameters), limits.CURVE_PARAMETERS, "parameters", "Use fewer.")
    try:
        numeric = replaced(typed, {Name(name): Number(1.0) for name in parameters})
        if bind(numeric, table).kind == "text":
            raise InputError("The formula gives text, where numbers are needed.")
        formula = replaced(typed, {Name(name): Name(exact) for name, exact in columns.items()})
        terms = tuple(dict.fromkeys(_terms_in(formula, parameters, table)))
    except FormulaError as error:
        raise error.within(text) from None
    _warn_of_slips(formula, parameters, [n for n in table.names if n not in columns.values()])
    return TypedCurve(formula, tuple(parameters), terms)


def over_factors(
    formula: Expression, parameters: Collection[str], factors: Sequence[Factor]
) -> Expression:
    """The formula as the solver takes it: numbers, parameters, and `factor_name`s."""
    known: dict[Expression, Expression] = {Name(n): Number(v) for n, v in CONSTANTS.items()}
    known |= {factor.formula: Name(factor_name(place)) for place, factor in enumerate(factors)}
    return replaced(formula, known | {Name(name): Name(name) for name in parameters})


def factor_name(place: int) -> str:
    """No formula can spell this."""
    return f"\0{place}"


def replaced(formula: Expression, parts: dict[Expression, Expression]) -> Expression:
    if formula in parts:
        return parts[formula]
    return map_children(formula, lambda part: replaced(part, parts))


def _right_side(text: str, target: Expression) -> str:
    """People write "y = …", or R's "y ~ …". Blanks keep the places of any mistakes."""
    left = re.match(r"([^=~<>!]+)[=~](?!=)", text)
    if left is None:
        return text
    if fold_name(left[1]).strip("`") not in ("y", "f(x)", fold_name(excerpt(target)).strip("`")):
        raise InputError(
            f'The formula begins with "{left[0].strip()}", but the target is {excerpt(target)}. '
            "Type only the right side here."
        )
    return " " * left.end() + text[left.end() :]


def _columns_in(formula: Expression, table: Table, target: Expression) -> dict[str, str]:
    """Case is forgiven, as elsewhere, but not in exp(-t/T), nor for V beside a target v."""
    names = free_names(formula)
    spoken_for = {fold_name(name) for name in free_names(target)}
    spoken_for |= {fold_name(name) for name in names if name in table.stored}
    others = {fold_name(name) for name in table.names} - spoken_for
    return {n: table.find(n) for n in names if n in table.stored or fold_name(n) in others}


def _terms_in(part: Expression, parameters: Collection[str], table: Table) -> Iterator[Expression]:
    def is_fixed(inner: Expression) -> bool:
        return not any(name in parameters for name in free_names(inner))

    def needs_table(inner: Expression) -> bool:
        match inner:
            case Text() | Call("date", (Text(),)):
                return True
        return is_fixed(inner) and bind(inner, table).kind == "text"

    if isinstance(part, Name | Number):
        if isinstance(part, Name) and part.name in table.stored:
            yield part
    elif operation_of(part) in OPERATIONS and not any(map(needs_table, children(part))):
        for inner in children(part):
            yield from _terms_in(inner, parameters, table)
    elif is_fixed(part):
        yield part
    else:
        raise FormulaError(
            f"{excerpt(part)} mixes a parameter with text, dates or missing values. Work on "
            'those first, as in k * (day - date("2024-01-01")) or if(site == "north", a, b).',
            part.at,
        )


def _warn_of_slips(formula: Expression, parameters: Sequence[str], unused: Sequence[str]) -> None:
    by_folded = {fold_name(name): name for name in unused}
    for name in parameters:
        close = get_close_matches(fold_name(name), by_folded, 1, 0.85) if len(name) > 3 else []
        if close and not fold_name(name).startswith(close[0] + "_"):
            warn(
                f'"{name}" was taken for a parameter. If you meant the column '
                f'"{by_folded[close[0]]}", correct its spelling.'
            )
    parts = list(walk(formula))
    bases = sum(isinstance(p, Binary) and (p.operator, p.left) == ("^", Name("e")) for p in parts)
    if parts.count(Name("e")) > bases and "d" in parameters:
        warn("e is the constant 2.718, and was not fitted. If it is a parameter, rename it.")
