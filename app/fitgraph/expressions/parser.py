"""Text to trees: a formula, a list of terms, or the lines of a Code Block."""

from functools import lru_cache
from typing import Any

from fitgraph.expressions.syntax import (
    Expression,
    FormulaError,
    Name,
    Statement,
    children,
    is_plain_name,
)
from fitgraph.runtime import limits


def parse_formula(text: str) -> Expression:
    """One formula."""
    if not text.strip():
        raise FormulaError("The formula is empty. Type one, such as area / rooms.")
    names = _plain_names(text)
    return names[0] if len(names) == 1 else _parse(text, "formula")[0]


def parse_terms(text: str) -> list[Expression]:
    """Formulas with commas between them. Empty text has none."""
    return (_plain_names(text) or list(_parse(text, "terms"))) if text.strip() else []


def parse_program(text: str) -> list[Statement]:
    """Assignments and bare formulas, with line breaks or semicolons between them."""
    return list(_parse(text, "program")) if text.strip() else []


def _plain_names(text: str) -> list[Expression]:
    """The commonest terms are bare columns, for which the grammar need not be loaded."""
    _require_short(text)
    names: list[Expression] = []
    start = 0
    for part in text.split(","):
        if not is_plain_name(part.strip()):
            return []
        names.append(Name(part.strip(), at=start + len(part) - len(part.lstrip())))
        start += len(part) + 1
    return names


@lru_cache(maxsize=256)
def _parse(text: str, start: str) -> tuple[Any, ...]:
    _require_short(text)
    from fitgraph.expressions.grammar import parse

    try:
        parsed = parse(text, start)
        _require_shallow([p.expression if isinstance(p, Statement) else p for p in parsed])
    except FormulaError as error:
        raise error.within(text) from None
    return tuple(parsed)


def _require_short(text: str) -> None:
    remedy = "Divide the formula between several nodes."
    limits.require_within(len(text), limits.FORMULA_CHARACTERS, "characters", remedy)


def _require_shallow(level: list[Expression]) -> None:
    for _ in range(limits.FORMULA_NESTING):
        if not (level := [child for part in level for child in children(part)]):
            return
    raise FormulaError(
        f"This is nested more than {limits.FORMULA_NESTING} deep. Work it out in several steps.",
        level[0].at,
    )
