"""Read typed terms as products of factors, and expand them into named columns."""

import itertools
import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from typing import Literal

from msgspec import Struct

from fitgraph.expressions.lists import bracket_sums, split_outside_brackets, summands
from fitgraph.expressions.syntax import (
    Binary,
    Call,
    Expression,
    Name,
    Number,
    Text,
    Unary,
    quote_name,
    unparse,
)
from fitgraph.numerics.basis import Monomial
from fitgraph.numerics.splines import Spline
from fitgraph.runtime import limits
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.remedies import Change, Remedy
from fitgraph.tables.levels import label_of
from fitgraph.tables.names import fold_name

INTERCEPT = "intercept"
_FEWER_TERMS = "Lower the degree, or use fewer terms or levels."

FactorKind = Literal["number", "date", "boolean", "category"]
# A term as (factor, power) pairs, in the order they were typed.
Product = tuple[tuple[int, int], ...]


class Factor(Struct, frozen=True):
    """A quantity that terms multiply: a column, a formula such as sqrt(area), or a category."""

    formula: Expression
    kind: FactorKind
    levels: tuple[str, ...] = ()
    baseline: str | None = None
    """The level that was asked to come first."""
    spline: Spline | None = None
    """For smooth(x), the curves that it may follow. The factor's values are still x."""

    @property
    def name(self) -> str:
        return unparse(self.formula, quote=False)

    @property
    def typed(self) -> Expression:
        """As a term's name shows it."""
        return self.formula if self.spline is None else Call("smooth", (self.formula,))

    @property
    def width(self) -> int:
        """How many variables it gives the solver: one, its levels, or a line and its bends."""
        if self.spline is not None:
            return self.spline.size
        return len(self.levels) if self.kind == "category" else 1


def read_terms(text: str, columns: Sequence[str]) -> tuple[Expression, ...]:
    """Parse terms. One that is simply a column's name, such as CO(GT), needs no backticks."""
    known = set(map(fold_name, columns))
    pieces = split_outside_brackets(text.strip().rstrip(","))
    names = [_column_in(piece, known) for piece in pieces]
    if all(names):
        return tuple(Name(name) for name in names)
    from fitgraph.expressions.parser import parse_terms

    quoted = [
        piece.replace(piece.strip(), quote_name(name)) if name else piece
        for piece, name in zip(pieces, names, strict=True)
    ]
    terms = tuple(parse_terms(",".join(quoted)))
    _refuse_sums(quoted)
    return terms


def _column_in(piece: str, known: Collection[str]) -> str:
    """The column that a piece names, if it does. A name with a plus in it may be in brackets."""
    name = piece.strip()
    if fold_name(name) not in known and name[:1] + name[-1:] == "()" and "+" in name:
        name = name[1:-1]
    return name if fold_name(name) in known else ""


def _refuse_sums(pieces: Sequence[str]) -> None:
    """In R, a + b is two terms. Fitting one slope for their sum would be silently wrong."""
    parts = [summands(piece) for piece in pieces]
    if not (sums := [found for found in parts if len(found) > 1]):
        return
    apart, together = ", ".join(sums[0]), f"({' + '.join(sums[0])})"
    raise InputError(
        f"{' + '.join(sums[0])} could mean two things. For a slope each, write {apart}. "
        f"For one slope on their sum, write {together}.",
        "terms",
        [
            Remedy("A slope each", Change("terms", ", ".join(p for found in parts for p in found))),
            Remedy("One for the sum", Change("terms", bracket_sums(",".join(pieces)))),
        ],
    )


def read_formula(text: str, columns: Sequence[str]) -> Expression:
    """A column's name, or else a formula."""
    if fold_name(text) in map(fold_name, columns):
        return Name(text if text in columns else text.strip())
    from fitgraph.expressions.parser import parse_formula

    return parse_formula(text)


def factorise(term: Expression) -> Counter[Expression]:
    """The factors of a term, with their powers: area^2*rooms has area twice and rooms once."""
    match term:
        case Binary("*", left, right) if not any(isinstance(s, Number) for s in (left, right)):
            return factorise(left) + factorise(right)
        case Binary("^", base, Number(power)) if power in range(1, limits.DEGREE + 1):
            inner = factorise(base)
            if max(inner.values()) * power <= limits.DEGREE:
                return Counter({factor: count * int(power) for factor, count in inner.items()})
    return Counter([term])


def as_category(expression: Expression) -> Factor | None:
    """The factor of category(x) or category(x, "baseline"), before its levels are known."""
    match expression:
        case Call("category", (inner,)):
            return Factor(inner, "category")
        case Call("category", (inner, Text(value) | Number(value))):
            return Factor(inner, "category", baseline=label_of(value))
        case Call("category", (inner, Name("true" | "false" as value))):
            return Factor(inner, "category", baseline=value)
        case Call("category", (inner, Unary("-", Number(value)))):
            return Factor(inner, "category", baseline=label_of(-value))
        case Call("category", _):
            raise InputError(
                'category takes a column, and a baseline if you like: category(season, "winter").',
                "terms",
            )
    return None


def smoothed(expression: Expression) -> Expression | None:
    """The x of smooth(x)."""
    match expression:
        case Call("smooth", (inner,)):
            return inner
        case Call("smooth", _):
            raise InputError(
                "smooth takes one column, as in smooth(age), and the fit chooses its stiffness. "
                "For a surface, add smooth(a)*smooth(b).",
                "terms",
            )
    return None


def product_name(product: Product, factors: Sequence[Factor]) -> str:
    """A term's name without its levels, such as species*length."""
    return unparse(_multiplied((factors[f].typed, power) for f, power in product), quote=False)


def expand(
    terms: Sequence[tuple[Expression, Product]],
    factors: Sequence[Factor],
    degree: int,
    intercept: bool,
) -> dict[Monomial, str]:
    """Each column's monomial and name: the intercept, the terms, then the added products."""
    first_variable = [0, *itertools.accumulate(factor.width for factor in factors)]
    columns: dict[Monomial, str] = {(): INTERCEPT} if intercept else {}
    products = [(None, product) for product in _added(terms, factors, degree)]
    present = {frozenset(product) for _, product in (*terms, *products)}
    if intercept:
        present.add(frozenset())
    for term, product in (*terms, *products):
        choices: list[Sequence[tuple[int, int, Expression]]] = []
        for factor, power in product:
            start, levels = first_variable[factor], factors[factor].levels
            if factors[factor].spline is not None:
                choices.append(_curve_parts(factors[factor], start, power))
                continue
            if factors[factor].kind != "category":
                choices.append([(start, power, factors[factor].formula)])
                continue
            # The first level is the baseline only if the model has this term without the category.
            rest = frozenset(product) - {(factor, power)}
            named = [Name(f"{factors[factor].name}={level}") for level in levels]
            choices.append(
                [(start + i, 1, name) for i, name in enumerate(named)][rest in present :]
            )
            if not rest:
                present.add(rest)
        count = len(columns) + math.prod(map(len, choices))
        limits.require_within(count, limits.TERMS, "terms", _FEWER_TERMS)
        as_typed = term is not None and _is_plain(product, factors)
        for choice in itertools.product(*choices):
            shown = term if term and as_typed else _multiplied((e, p) for _, p, e in choice)
            monomial = tuple(sorted((variable, power) for variable, power, _ in choice))
            columns.setdefault(monomial, unparse(shown, quote=False))
    return _distinct(columns)


def _is_plain(product: Product, factors: Sequence[Factor]) -> bool:
    """Whether a term is one column, with no category or curve in it."""
    return all(factors[f].kind != "category" and not factors[f].spline for f, _ in product)


def _curve_parts(factor: Factor, start: int, power: int) -> list[tuple[int, int, Expression]]:
    name = unparse(factor.typed, quote=False)
    if power > 1:
        raise InputError(f"{name} can already take any shape. Remove its power.", "terms")
    parts = ["line", *(f"bend{number}" for number in range(1, factor.width))]
    return [(start + place, 1, Name(f"{name}.{part}")) for place, part in enumerate(parts)]


def _added(
    terms: Sequence[tuple[Expression, Product]], factors: Sequence[Factor], degree: int
) -> list[Product]:
    if degree == 1:
        return []
    numeric = [p for _, p in terms if _is_plain(p, factors)]
    numeric = list(dict.fromkeys(numeric))
    limits.require_within(
        min(math.comb(len(numeric) + degree, degree), 10**18), limits.TERMS, "terms", _FEWER_TERMS
    )
    added = []
    for count in range(2, degree + 1):
        for chosen in itertools.combinations_with_replacement(numeric, count):
            powers: dict[int, int] = {}
            for factor, power in itertools.chain.from_iterable(chosen):
                powers[factor] = powers.get(factor, 0) + power
            limits.require_within(max(powers.values()), limits.DEGREE, "as a power", _FEWER_TERMS)
            # A yes-or-no value is its own square.
            if not any(factors[f].kind == "boolean" and p > 1 for f, p in powers.items()):
                added.append(tuple(sorted(powers.items())))
    return added


def _multiplied(parts: Iterable[tuple[Expression, int]]) -> Expression:
    raised = [base if power == 1 else Binary("^", base, Number(power)) for base, power in parts]
    return reduce(lambda left, right: Binary("*", left, right), raised)


def _distinct(columns: dict[Monomial, str]) -> dict[Monomial, str]:
    """A data column may itself be called "intercept" or "area^2"."""
    taken: set[str] = set()
    for monomial, name in columns.items():
        while name in taken:
            name = f"`{name}`"
        columns[monomial] = name
        taken.add(name)
    return columns
