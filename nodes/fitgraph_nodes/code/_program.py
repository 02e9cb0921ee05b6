"""What a Code Block takes and gives, found from its text alone."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from fitgraph.expressions.checking import unknown_function
from fitgraph.expressions.functions import CELL_FUNCTION_NAMES, CONSTANTS, is_aggregate
from fitgraph.expressions.parser import parse_program
from fitgraph.expressions.syntax import (
    Binary,
    Call,
    Expression,
    FormulaError,
    Index,
    ListOf,
    Name,
    Span,
    free_names,
    is_plain_name,
    walk,
)
from fitgraph.sdk import Input, PortType
from fitgraph.sdk.port_types import ANY, WHOLE
from fitgraph_nodes.code._library import FUNCTION_NAMES, LIBRARY

# Takes any value. A list of numbers is one value, and a list of anything else still maps.
_NUMBERS_WHOLE = PortType(("any", "vector", "matrix"))


@dataclass(frozen=True)
class Program:
    steps: tuple[tuple[str, Expression], ...]
    free: dict[str, PortType]

    @property
    def outputs(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.steps))

    def inputs(self, given: Collection[str]) -> list[Input]:
        """A constant such as `e` has a port only while something is given for it."""
        return [Input(n, t) for n, t in self.free.items() if n not in CONSTANTS or n in given]


@lru_cache(maxsize=256)
def read_program(code: str) -> Program:
    statements = parse_program(code)
    if not statements:
        raise FormulaError("There is no formula here. Type one, such as 1..10 or y = 2*x.")
    taken = {statement.name for statement in statements}
    bare = (f"result{n if n > 1 else ''}" for n in range(1, 2 * len(statements) + 1))
    unused = (name for name in bare if name not in taken)
    steps = tuple((s.name or next(unused), s.expression) for s in statements)
    free: dict[str, PortType] = {}
    # For each name, up to two of the inputs that it comes from: enough to know if there is one.
    sources: dict[str, list[str]] = {}

    def sources_of(expression: Expression) -> list[str]:
        found = (s for name in free_names(expression) for s in sources[name])
        return list(dict.fromkeys(found))[:2]

    try:
        for statement, (name, expression) in zip(statements, steps, strict=True):
            _require_port_name(Name(name, at=statement.at))
            parts = list(walk(expression))
            for part in parts:
                if isinstance(part, Call) and part.function not in FUNCTION_NAMES:
                    raise unknown_function(part, FUNCTION_NAMES)
                if isinstance(part, Name) and part.name not in sources:
                    _require_port_name(part)
                    free[part.name] = ANY
                    sources[part.name] = [] if part.name in CONSTANTS else [part.name]
            for argument, type_ in (pair for part in parts for pair in _whole_arguments(part)):
                if len(found := sources_of(argument)) == 1 and free[found[0]] is not WHOLE:
                    direct = isinstance(argument, Name) and argument.name == found[0]
                    if direct or _keeps_length(argument):
                        free[found[0]] = type_ if direct else _NUMBERS_WHOLE
            sources[name] = sources_of(expression) if _keeps_length(expression) else []
    except FormulaError as error:
        raise error.within(code) from None
    return Program(steps, free)


def _require_port_name(name: Name) -> None:
    if name.name == "code":
        raise FormulaError('The name "code" is taken by this text. Choose another.', name.at)
    if not is_plain_name(name.name):
        raise FormulaError(
            "A name here becomes a port, so use only letters, digits and _. "
            'Take a column from a table t with t["floor area"].',
            name.at,
        )


def _keeps_length(expression: Expression) -> bool:
    """Whether it works only cell by cell, so that `x^2` is as long as `x`, unlike `1..n`."""
    return all(
        part.function in CELL_FUNCTION_NAMES or is_aggregate(part)
        if isinstance(part, Call)
        else not isinstance(part, Index | ListOf | Span)
        for part in walk(expression)
    )


def _whole_arguments(part: Expression) -> list[tuple[Expression, PortType]]:
    """The operands of `part` that must be whole lists, not one item at a time."""
    match part:
        case Index(target) | Binary("in", _, Name() as target) | Call("count", (target,)):
            return [(target, WHOLE)]
        case Binary("@", left, right):
            return [(left, _NUMBERS_WHOLE), (right, _NUMBERS_WHOLE)]
        case Call(_, (first, *_)) if is_aggregate(part):
            return [(first, _NUMBERS_WHOLE)]
        case Call(name, arguments) if name in LIBRARY:
            pairs = zip(arguments, LIBRARY[name].ports(len(arguments)), strict=False)
            return [(a, _NUMBERS_WHOLE) for a, port in pairs if not port.typeable]
    return []
