"""A linear fit written out: as an equation for people, and as a formula for other programs."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import repeat

import numpy as np

from fitgraph.expressions.syntax import Binary, Call, Expression, Name, Number, Text
from fitgraph.modelling.design import Design
from fitgraph.modelling.spline_formulas import curve_formula
from fitgraph.modelling.terms import Factor
from fitgraph.modelling.training import HIDDEN, Extent
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.basis import Basis, Monomial
from fitgraph.numerics.double_double import DoubleDouble
from fitgraph.numerics.relations import Relations
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError
from fitgraph.tables.text import format_number

# Calls that only `Fitted.formula` writes, and only the exporter reads. Nobody could type them.
TOTAL, PRODUCT, POWER = "the total", "the product", "whole power"
IS_LEVEL, ANY_OF = "is level", "any of"

_EQUATION_TERMS = 60
_SURE_DIGITS, _USUAL_DIGITS, _MOST_DIGITS = 5, 6, 16
# A spreadsheet keeps 15 digits of a number. Errors are shares of the target's range.
_ROUNDING = 5e-15
_NEGLIGIBLE_ERROR = 1e-10
_LARGEST_ERROR = 1e-6


def linear_equation(
    left: str, coefficients: Mapping[str, float], design: Design, extent: Extent
) -> str:
    parts, digits = [], _digits_needed(coefficients, design, extent)
    curves = design.curve_parts
    for monomial, (name, value) in zip(design.monomials, coefficients.items(), strict=True):
        if not math.isnan(value) and not (curves and any(v in curves for v, _ in monomial)):
            term = f" × {f'[{name}]' if '=' in name else name}" if monomial else ""
            parts.append(f"{'−' if value < 0 else '+'} {format_number(abs(value), digits)}{term}")
    parts += [f"+ {name}" for name in design.curve_columns]
    text = " ".join(parts[:_EQUATION_TERMS])
    text = f"−{text[2:]}" if text.startswith("−") else text[2:]
    if len(parts) > _EQUATION_TERMS:
        text += " + …"
    if digits > _MOST_DIGITS:
        text += " (the terms cancel too closely to be copied: use Predict)"
    return f"{left} = {text or 0}"


def total_of(terms: Sequence[tuple[float, Sequence[Expression]]]) -> Expression:
    """A sum of any length, of coefficients that each multiply some formulas."""
    return Call(TOTAL, tuple(Call(PRODUCT, (Number(c), *parts)) for c, parts in terms if c))


def role_name(role: str) -> Expression:
    """Stands in a formula for a role that the result needs, such as an exposure."""
    return Name(HIDDEN + role)


def is_level(factor: Factor, level: str) -> Expression:
    """1 where a category has that level, and else 0."""
    return Call(IS_LEVEL, (factor.formula, Text(level), Text(_level_kind(factor.levels))))


def _level_kind(levels: Sequence[str]) -> str:
    if {*levels} <= {"true", "false"}:
        return "boolean"
    plain_number = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
    return "number" if all(map(plain_number.fullmatch, levels)) else "text"


def linear_formula(basis: Basis, weights: Floats, design: Design, extent: Extent) -> Expression:
    coefficients, shifts = _well_rounded(basis, weights, design, extent)
    return _polynomial(coefficients, basis.monomials, shifts, design)


def relations_hold(relations: Relations, design: Design) -> list[Expression]:
    """Conditions that are true for the rows that the fit determines."""
    families, monomials = relations.basis.families, design.monomials
    centres = dict(zip(relations.basis.monomials, relations.basis.centres, strict=False))
    whole = Basis(monomials, families, tuple(centres.get(m, 0.0) for m in monomials))
    places = [monomials.index(monomial) for monomial in relations.basis.monomials]
    conditions: list[Expression] = []
    for multiples, slack in zip(relations.multiples, relations.slack.tolist(), strict=True):
        weights = np.zeros(len(monomials))
        weights[places] = multiples
        coefficients = whole.to_terms(DoubleDouble.of(weights)).tolist()
        total = _polynomial(coefficients, monomials, [0.0] * len(families), design)
        conditions.append(Binary("<=", Call("abs", (total,)), Number(slack)))
    return conditions


def _polynomial(
    coefficients: Sequence[float],
    monomials: Sequence[Monomial],
    shifts: Sequence[float],
    design: Design,
) -> Expression:
    variables: list[Expression] = []
    for factor in design.factors:
        if factor.kind == "category":
            variables += [is_level(factor, level) for level in factor.levels]
        elif (spline := factor.spline) is not None:
            variables += [
                curve_formula(spline, row, factor.formula) for row in spline.basis_heights
            ]
        elif shift := shifts[len(variables)]:
            variables.append(Binary("-" if shift > 0 else "+", factor.formula, Number(abs(shift))))
        else:
            variables.append(factor.formula)

    def raised(variable: int, power: int) -> Expression:
        base = variables[variable]
        return base if power == 1 else Call(POWER, (base, Number(power)))

    terms: list[tuple[float, list[Expression]]] = []
    # The parts of a smooth that multiply the same thing add up to one curve.
    curves: dict[tuple[int, Monomial], Floats] = {}
    for coefficient, monomial in zip(coefficients, monomials, strict=True):
        part = next((v for v, _ in monomial if v in design.curve_parts), None)
        if part is None:
            terms.append((coefficient, [raised(v, p) for v, p in monomial]))
            continue
        owner, rest = design.owners[part], tuple(pair for pair in monomial if pair[0] != part)
        weights = curves.setdefault((owner, rest), np.zeros(design.factors[owner].width))
        weights[part - design.owners.index(owner)] = coefficient
    for (owner, rest), weights in curves.items():
        factor = design.factors[owner]
        if factor.spline is not None and weights.any():
            curve = curve_formula(
                factor.spline, weights @ factor.spline.basis_heights, factor.formula
            )
            terms.append((1, [curve, *(raised(v, p) for v, p in rest)]))
    return total_of(terms)


def _well_rounded(
    basis: Basis, weights: Floats, design: Design, extent: Extent
) -> tuple[list[float], list[float]]:
    """The coefficients, and what to subtract from each variable first.

    High powers of a year or a price cancel so badly that the plain equation has no correct
    digit. Powers of the distance from the middle of the data do not.
    """
    spread = float(extent.high[-1] - extent.low[-1]) or abs(float(extent.high[-1])) or 1.0
    centred = replace(basis, families=tuple(f.about_first_root() for f in basis.families))
    for form, shifts, tolerance in (
        (basis, [0.0] * len(basis.families), _NEGLIGIBLE_ERROR),
        (centred, [family.roots[0] for family in basis.families], _LARGEST_ERROR),
    ):
        coefficients = form.to_terms(DoubleDouble.of(weights))
        with np.errstate(over="ignore", invalid="ignore"):
            parts = np.abs(coefficients) * _largest_sizes(basis.monomials, design, extent, shifts)
        # The size of the target itself is no fault of the formula.
        if _ROUNDING * (parts.sum() - abs(basis.target_shift)) <= tolerance * spread:
            return coefficients.tolist(), shifts
    raise InputError(
        "This model's terms cancel so closely that a formula would give wrong values. "
        "Lower the degree, or use Save Model and fitgraph predict."
    )


def _largest_sizes(
    monomials: Sequence[Monomial],
    design: Design,
    extent: Extent,
    shifts: Sequence[float] = (),
) -> list[float]:
    """How large each monomial can be within the training ranges, less each variable's shift."""
    lows, highs = extent.low.tolist(), extent.high.tolist()
    sizes = [
        max(abs(lows[owner] - shift), abs(highs[owner] - shift))
        for owner, shift in zip(design.owners, shifts or repeat(0.0), strict=False)
    ]
    for variable in design.indicators | design.curve_parts:
        sizes[variable] = 1.0
    # A product overflows to infinity, where a power would raise.
    return [math.prod([sizes[v] for v, p in monomial for _ in range(p)]) for monomial in monomials]


def _digits_needed(coefficients: Mapping[str, float], design: Design, extent: Extent) -> int:
    """Large terms that cancel, such as powers of a year, need more than the usual digits."""
    largest = _largest_sizes(design.monomials, design, extent)
    parts = (abs(value) * size for value, size in zip(coefficients.values(), largest, strict=True))
    total = sum(part for part in parts if not math.isnan(part))
    excess = total / (extent.high.item(-1) - extent.low.item(-1) or total or 1)
    if not excess < 10.0**_MOST_DIGITS:
        return _MOST_DIGITS + 1
    needed = math.ceil(math.log10(max(excess, 1)) + _SURE_DIGITS)
    return min(max(needed, _USUAL_DIGITS), _MOST_DIGITS + 1)
