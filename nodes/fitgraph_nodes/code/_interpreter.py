"""Run the lines of a Code Block."""

from collections.abc import Mapping

from fitgraph.expressions.checking import excerpt
from fitgraph.expressions.functions import CONSTANTS, is_aggregate, require_arguments
from fitgraph.expressions.syntax import (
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
    Text,
    Unary,
    map_children,
    unparse,
)
from fitgraph.runtime import limits
from fitgraph.runtime.copying import replace
from fitgraph.sdk import InputError, Items, Matrix, PortType, Table, Vector, checkpoint, warn
from fitgraph.tables.base import Value
from fitgraph_nodes import lists
from fitgraph_nodes.code._indexing import index
from fitgraph_nodes.code._library import LIBRARY, MULTIPLY, RANGE, STATISTIC
from fitgraph_nodes.code._program import read_program
from fitgraph_nodes.matrix._cellwise import Cellular, evaluate_cells

_ARRAY = PortType(("matrix", "vector"))
_MOST_BYTES = 16 * limits.MATRIX_CELLS


def run_program(code: str, inputs: Mapping[str, object]) -> dict[str, object]:
    """The value of each output."""
    program = read_program(code)
    interpreter = _Interpreter({**CONSTANTS, "true": True, "false": False, **inputs})
    try:
        for name, expression in program.steps:
            interpreter.assign(name, expression)
    except FormulaError as error:
        raise error.within(code) from None
    return {name: interpreter.values[name] for name in program.outputs}


class _Interpreter:
    def __init__(self, values: dict[str, object]) -> None:
        self.values = values
        self._held: dict[str, int] = {}
        self._held_bytes = 0

    def assign(self, name: str, expression: Expression) -> None:
        value = self._value(expression)
        if isinstance(value, Vector) and isinstance(expression, Binary | Call | Unary):
            label = unparse(expression, quote=False)[:60] if name == "result" else name
            value = Vector(
                replace(value.table.renamed({value.name: label}), own_bytes=value.nbytes)
            )
        self.values[name] = value
        size = value.nbytes if isinstance(value, Value) and not isinstance(expression, Name) else 0
        self._held_bytes += size - self._held.get(name, 0)
        self._held[name] = size
        if self._held_bytes > _MOST_BYTES:
            message = f"The results pass {_MOST_BYTES / 1e9:g} GB. Keep fewer or smaller ones."
            raise FormulaError(message, expression.at)

    def _value(self, expression: Expression) -> object:
        checkpoint()
        try:
            return self._cellwise(expression) if _by_cell(expression) else self._whole(expression)
        except FormulaError:
            raise
        except InputError as error:
            message = str(error)
            # A conversion words its refusal as a predicate.
            sentence = f"This {message}." if message.startswith("needs") else message
            raise FormulaError(sentence, expression.at) from None

    def _whole(self, expression: Expression) -> object:
        match expression:
            case Number(value) | Text(value):
                return value
            case Name(name):
                if name not in self.values:
                    raise InputError(f'Nothing is given for "{name}".')
                return self.values[name]
            case ListOf(items):
                return _bounded(Items([self._value(item) for item in items]))
            case Span(parts):
                return RANGE(*map(self._value, parts))
            case Index(target, places):
                return index(self._value(target), [self._value(place) for place in places])
            case Binary(_, left, right):
                return MULTIPLY(self._value(left), self._value(right))
            case Call(name, arguments) if name in LIBRARY:
                require_arguments(expression, *LIBRARY[name].arity)
                result = LIBRARY[name](*map(self._value, arguments))
                if name in ("ones", "zeros", "random") and len(arguments) == 1:
                    return PortType(("vector",)).convert(result)
                return result
            case Call():
                return self._aggregate(expression)
        assert isinstance(expression, Every)
        return expression

    def _aggregate(self, call: Call) -> object:
        require_arguments(call, 1, 2)
        value, *direction = map(self._value, call.arguments)
        if call.function == "count" and not direction:
            if isinstance(value, Vector):
                return len(value) - value.to_arrow().null_count
            if isinstance(value, Table) or (isinstance(value, Items) and not value.numeric):
                return lists.count_items(value)
        if isinstance(value, int | float):
            warn(
                f"{excerpt(call)} was given one number at a time. "
                "To use a list x as a whole, write vector(x)."
            )
            return STATISTIC(value, call.function, *direction)
        array = _ARRAY.convert(value)
        grid = isinstance(array, Matrix) and 1 not in array.values.shape
        if grid and not direction and call.function not in ("sum", "norm", "count"):
            # NumPy would take all cells and Octave each column, so neither is safe to assume.
            raise InputError(
                f'Say which {call.function} of the matrix is meant: {call.function}(X, "columns"), '
                '"rows" or "all".'
            )
        return STATISTIC(array, call.function, *direction)

    def _cellwise(self, expression: Expression) -> object:
        """Work out the parts that need whole values, and then the rest in one pass over cells."""
        found: dict[str, tuple[Expression, object]] = {}

        def operand(part: Expression, value: object) -> Name:
            key = unparse(part)
            found[key] = part, value
            return Name(key, at=part.at)

        def lift(part: Expression) -> Expression:
            match part:
                case Number() | Text():
                    return part
                case Binary("in", left, right):
                    return Binary("in", lift(left), self._options(right), at=part.at)
                case Call("if", (test, if_true, if_false)):
                    truth = self._value(test)
                    if isinstance(truth, bool):
                        return lift(if_true if truth else if_false)
                    arguments = operand(test, truth), lift(if_true), lift(if_false)
                    return Call("if", arguments, at=part.at)
            return map_children(part, lift) if _by_cell(part) else operand(part, self._value(part))

        formula = lift(expression)
        if isinstance(formula, Name):
            # One condition can choose between values of any type, such as two models.
            return found[formula.name][1]
        operands = {key: _cellular(value, part) for key, (part, value) in found.items()}
        result = evaluate_cells(formula, operands)
        if isinstance(result, str):
            limits.require_within(
                len(result), limits.FORMULA_CHARACTERS, "characters", "Join less."
            )
        return result

    def _options(self, expression: Expression) -> Expression:
        items = self._value(expression)
        if not (isinstance(items, Items) and all(isinstance(i, str | int | float) for i in items)):
            raise FormulaError('After "in" comes a list of numbers or texts.', expression.at)
        at = expression.at
        return ListOf(
            tuple(Text(i, at=at) if isinstance(i, str) else Number(i, at=at) for i in items)
        )


def _by_cell(expression: Expression) -> bool:
    if isinstance(expression, Call):
        return expression.function not in LIBRARY and not is_aggregate(expression)
    if isinstance(expression, Binary):
        return expression.operator != "@"
    return isinstance(expression, Unary)


def _cellular(value: object, written: Expression) -> Cellular:
    if isinstance(value, int | float | str) or (isinstance(value, Items) and value.numeric):
        return value
    if isinstance(value, Table) and len(value.names) == 1:
        return Vector(value.select([value.usable(value.names[0])]))
    try:
        array = _ARRAY.convert(value)
    except InputError as error:
        reason = str(error).replace("needs a matrix or a vector", "needs numbers")
        message = f"{excerpt(written)} {reason}." if reason[0].islower() else reason
        raise FormulaError(message, written.at) from None
    assert isinstance(array, Matrix | Vector)
    return array


def _bounded(items: Items[object]) -> Items[object]:
    """Lines such as `a = [a, a]` would otherwise double a list's size each time."""
    level, count = [items], 0
    for _ in range(limits.VALUE_NESTING):
        count += sum(map(len, level))
        limits.require_within(count, limits.LIST_ITEMS, "list items", "Use a vector or a matrix.")
        if not (level := [item for part in level for item in part if isinstance(item, Items)]):
            return items
    raise InputError(f"Lists may nest {limits.VALUE_NESTING} deep. Use a flatter one.")
