"""The grammar of formulas. Importing it loads Lark, so `parser` does that only when it must."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args
from lark.lark import PostLex

from fitgraph.expressions.syntax import (
    COMPARISONS,
    NAME_PATTERN,
    Binary,
    Call,
    Every,
    Expression,
    FormulaError,
    Index,
    ListOf,
    Name,
    Number,
    Span,
    Statement,
    Text,
    Unary,
)
from fitgraph.runtime.files import cache_file

_GRAMMAR = rf"""
formula: any -> several
terms: any ("," any)* ","? -> several
program: statement? (_BREAK statement?)* -> several

statement: any | name "=" any
?any: all (OR all)* -> run
?all: negation (AND negation)* -> run
?negation: comparison | NOT negation -> unary
?comparison: span | span COMPARE span -> run | span IN span -> run | span NOT IN span -> not_in
?span: sum | sum ".." sum | sum ".." sum ".." sum
?sum: product (SIGN product)* -> run
?product: signed (TIMES signed)* -> run
?signed: atom | SIGN signed -> unary | atom POWER signed -> power
?atom: name | NUMBER -> number | TEXT -> text | "(" any ")"
    | NAME "(" items? ")" -> call
    | OPEN items? "]" -> list_of
    | atom OPEN place ("," place)? "]" -> index
items: any ("," any)* ","? -> several
?place: any | COLON -> every
name: NAME | QUOTED

OR: "or"
AND: "and"
NOT: "not"
IN: "in"
OPEN: "["
COLON: ":"
COMPARE: /[=!<>]=|[<>]/
SIGN: /[-+]/
POWER.2: /\^|\*\*/
TIMES: /[*\/%@]/
NAME: /{NAME_PATTERN}/
NUMBER: /([0-9]+(\.(?!\.)[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?/
QUOTED: /(`[^`]*`)+/
TEXT: /("[^"]*")+|('[^']*')+/
_BREAK: /[\n;]/
%ignore /[^\S\n]+/
%ignore /#[^\n]*/
"""

_LONGEST_RUN = 40
_BACKTICKS = "Put a name that has spaces or symbols in backticks: `floor area`."
_CHARACTER_HINTS = {
    ".": "A formula has no attributes or methods. Put a name that has a dot in backticks.",
    "=": "Write == to compare.",
    "&": 'Write "and".',
    "|": 'Write "or".',
    "!": 'Write "not", or != to compare.',
    **dict.fromkeys("{}", "Write a list in square brackets: [1, 2, 3]."),
    **dict.fromkeys("\"'`", "Add the quote that closes it."),
    **dict.fromkeys("“”‘’", 'Use straight quotes: "text".'),
    **dict.fromkeys("×·", "Write * to multiply."),
    **dict.fromkeys("−–", "Write - to subtract."),
}


def parse(text: str, start: str) -> list[Any]:
    """The expressions or statements in a text, by the rule `start`."""
    try:
        parsed: Any = _parser(start).parse(text)
    except UnexpectedCharacters as error:
        hint = _CHARACTER_HINTS.get(error.char, _BACKTICKS)
        message = f"The character {error.char!r} cannot stand here. {hint}"
        raise FormulaError(message, error.pos_in_stream or 0) from None
    except UnexpectedToken as error:
        raise _unexpected(error.token, text) from None
    return list(parsed)


@cache
def _parser(start: str) -> Lark:
    # Working out the tables takes a tenth of a short run. Lark notices if they are stale or spoilt.
    tables = cache_file(f"grammar-{start}")
    return Lark(
        _GRAMMAR,
        parser="lalr",
        lexer="basic",
        start=start,
        transformer=_Build(),
        postlex=_JoinLines(start == "program"),
        cache=str(tables) if tables else False,
    )


def _unexpected(token: Token, text: str) -> FormulaError:
    if token.type == "$END" or token == "\n":
        at = _at(token) if token == "\n" else len(text.rstrip())
        return FormulaError("The formula ends too soon. Add the missing value or bracket.", at)
    if token == "=":
        hint = "Write == to compare."
    elif token in COMPARISONS:
        hint = "Compare two values at a time, as in 1 < x and x < 5, and write != for unequal."
    elif token == ":":
        hint = "Write a*b for an interaction, and a..b for a range."
    elif token == "/" and text[: _at(token)].endswith("/"):
        hint = "Start a comment with #, and write floor(a / b) to divide and round down."
    elif token.type in ("NAME", "NUMBER", "QUOTED", "TEXT") or token == "(":
        hint = f"An operator or a comma is missing before it. {_BACKTICKS}"
    else:
        hint = "Remove it, or add what is missing before it."
    return FormulaError(f'"{token[:40]}" cannot stand here. {hint}', _at(token))


class _JoinLines(PostLex):
    """A line break ends a statement, but not inside brackets, and is a space anywhere else."""

    always_accept = ("_BREAK",)

    def __init__(self, statements: bool) -> None:
        self._statements = statements

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        depth = 0
        for token in stream:
            depth += (token in ("(", "[")) - (token in (")", "]"))
            if token != "\n" or (self._statements and not depth):
                yield token


@v_args(inline=True)
class _Build(Transformer[Token, Any]):
    def several(self, *parts: object) -> tuple[object, ...]:
        return parts

    def statement(self, first: Any, second: Expression | None = None) -> Statement:
        if second is None:
            return Statement(None, first, at=first.at)
        return Statement(first.name, second, at=first.at)

    def run(self, first: Expression, *rest: Any) -> Expression:
        links = [(str(op), _at(op), part) for op, part in zip(rest[::2], rest[1::2], strict=True)]
        return _joined([("", 0, first), *links])

    def not_in(self, left: Expression, word: Token, _: Token, right: Expression) -> Unary:
        return Unary("not", Binary("in", left, right, at=_at(word)), at=_at(word))

    def unary(self, operator: Token, operand: Expression) -> Expression:
        return operand if operator == "+" else Unary(str(operator), operand, at=_at(operator))

    def power(self, base: Expression, operator: Token, exponent: Expression) -> Binary:
        return Binary("^", base, exponent, at=_at(operator))

    def span(self, *parts: Expression) -> Span:
        return Span(parts, at=parts[0].at)

    def name(self, token: Token) -> Name:
        return Name(_unquoted(token) if token.type == "QUOTED" else str(token), at=_at(token))

    def text(self, token: Token) -> Text:
        return Text(_unquoted(token), at=_at(token))

    def number(self, token: Token) -> Number:
        value = float(token)
        if math.isinf(value):
            raise FormulaError("This number is too large. The largest is 1.8e308.", _at(token))
        # A long identifier must still equal the cell that holds it.
        if token.isdigit() and len(token) < 20 and int(token) != value:
            return Number(int(token), at=_at(token))
        return Number(value, at=_at(token))

    def call(self, function: Token, arguments: tuple[Expression, ...] = ()) -> Call:
        return Call(str(function), arguments, at=_at(function))

    def list_of(self, bracket: Token, items: tuple[Expression, ...] = ()) -> ListOf:
        return ListOf(items, at=_at(bracket))

    def index(self, target: Expression, bracket: Token, *places: Expression) -> Index:
        return Index(target, places, at=_at(bracket))

    def every(self, colon: Token) -> Every:
        return Every(at=_at(colon))


def _joined(links: list[tuple[str, int, Expression]], longest: int = _LONGEST_RUN) -> Expression:
    """Join operands from the left. A long sum or chain of and/or is halved, to stay shallow."""
    if len(links) > longest and links[1][0] in ("+", "-", "and", "or"):
        middle = len(links) // 2
        (operator, at, first), *rest = links[middle:]
        if operator == "-":
            operator, first = "+", Unary("-", first, at=at)
        # The pieces are short enough that the canonical text is not divided a second time.
        left = _joined(links[:middle], _LONGEST_RUN // 2)
        return Binary(operator, left, _joined([("", 0, first), *rest], _LONGEST_RUN // 2), at=at)
    result = links[0][2]
    for operator, at, operand in links[1:]:
        result = Binary(operator, result, operand, at=at)
    return result


def _unquoted(token: Token) -> str:
    if any("\ud800" <= character <= "\udfff" for character in token):
        raise FormulaError("This text is not valid Unicode. Type it again.", _at(token))
    return token[1:-1].replace(2 * token[0], token[0])


def _at(token: Token) -> int:
    return token.start_pos or 0
