"""Formulas for Excel, LibreOffice and Google Sheets."""

import re
from collections.abc import Mapping, Sequence

from fitgraph.export.dialects import SHARED, Dialect, enclosed
from fitgraph.expressions.syntax import Call, Expression, Name, children, free_names, walk
from fitgraph.runtime.errors import InputError

_MOST_ARGUMENTS = 250
_MOST_CHARACTERS = 8_192
_MOST_LEVELS = 64
_TEXT = r'"(?:[^"]|"")*"'
_TEMPLATES = {
    **SHARED,
    **{(part, 1): f"{part.upper()}({{0}})" for part in ("year", "month", "day")},
    ("/", 2): "({0} / {1})",
    ("%", 2): "MOD({0}, {1})",
    # A row that is certain would overflow, which is an error here.
    ("sigmoid", 1): "(1 / (1 + EXP(MIN(700, -{0}))))",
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


class Spreadsheet(Dialect):
    title = "a spreadsheet"
    templates = _TEMPLATES

    def __init__(self, kinds: Mapping[str, str], cells: Mapping[str, str]) -> None:
        super().__init__(kinds)
        self._cells = cells

    def column(self, name: str) -> str:
        return self._cells[name]

    def text(self, value: str) -> str:
        """A tab or a line break would spread a pasted formula over several cells."""
        pieces = re.findall(r"[\x00-\x1f]|[^\x00-\x1f]{1,250}", value) or [""]
        return "&".join(f"CHAR({ord(p)})" if "" < p < " " else enclosed(p, '"') for p in pieces)

    def any_of(self, conditions: Sequence[str]) -> str:
        return self._joined("OR", conditions)

    def guarded(self, value: str, conditions: Sequence[str], needed: Sequence[str]) -> str:
        # An empty cell would otherwise count as zero.
        filled = [f'{self._cells[name]} <> ""' for name in needed]
        tests = [*filled, *conditions]
        return f"IF({self._joined('AND', tests)}, {value}, NA())" if tests else value

    def missing(self, term: Expression) -> str:
        """A formula is missing where one of its cells is, unless it fills that cell."""
        match term:
            case Name(name) if name in self._cells:
                return f'({self._cells[name]} = "")'
            case Call("fill_missing", parts):
                return self._joined("AND", [self.missing(part) for part in parts])
        if any(
            isinstance(part, Call) and part.function in ("if", "is_missing") for part in walk(term)
        ):
            raise self._refusal(term)
        parts = tuple(part for part in children(term) if free_names(part))
        return self.any_of([self.missing(part) for part in parts]) if parts else "FALSE"

    def _joined(self, function: str, tests: Sequence[str]) -> str:
        """A spreadsheet's function takes only so many arguments."""
        if len(tests) > _MOST_ARGUMENTS:
            starts = range(0, len(tests), _MOST_ARGUMENTS)
            tests = [self._joined(function, tests[i : i + _MOST_ARGUMENTS]) for i in starts]
        return f"{function}({', '.join(tests)})"


def finished(formula: str, decimal: str) -> str:
    """Checked against Excel's limits. With a decimal comma, semicolons part the arguments."""
    depth = deepest = 0
    for bracket in re.sub(rf"{_TEXT}|[^()]", "", formula):
        depth += 1 if bracket == "(" else -1
        deepest = max(deepest, depth)
    remedy = "Use fewer terms and steps, or Predict and Write Excel."
    if len(formula) >= _MOST_CHARACTERS:
        raise InputError(
            f"The formula has {len(formula) + 1:,} characters, and a spreadsheet takes "
            f"{_MOST_CHARACTERS:,}. {remedy}"
        )
    if deepest > _MOST_LEVELS:
        raise InputError(f"A spreadsheet nests only {_MOST_LEVELS} levels of brackets. {remedy}")
    if decimal not in (".", ","):
        raise InputError(f'The decimal mark is "." or ",", and not "{decimal}".')
    marks = {",": ";", ".": ","} if decimal == "," else {}
    return "=" + re.sub(rf"{_TEXT}|[,.]", lambda found: marks.get(found[0], found[0]), formula)
