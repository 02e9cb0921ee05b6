"""Evaluate a checked formula on whole arrays of cells at once.

Cells are float64 arrays or scalars with NaN for missing, or else Arrow text.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fitgraph.expressions.checking import LOCAL_TIME, excerpt
from fitgraph.expressions.functions import FUNCTIONS, OPERATORS, Function
from fitgraph.expressions.syntax import (
    Binary,
    Call,
    Expression,
    FormulaError,
    ListOf,
    Name,
    Number,
    Text,
    Unary,
    walk,
)
from fitgraph.tables import codes, moving
from fitgraph.tables.columns import LARGEST_EXACT, filled, from_numpy, kind_of, to_floats
from fitgraph.tables.text import text_of

# NumPy and Arrow have the same names for these.
_COMPARISONS = {
    "==": "equal",
    "!=": "not_equal",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
}
_ARROW = pa.Array, pa.ChunkedArray, pa.Scalar


class Cells:
    """`columns` holds NumPy or Arrow arrays that broadcast to one shape.

    `place` words where a cell is, such as " in row 7", from its index in that shape.
    """

    def __init__(self, columns: Mapping[str, Any], place: Callable[[tuple[int, ...]], str]) -> None:
        self._columns = columns
        self._place = place
        self._read: dict[str, Any] = {}

    def evaluate(self, expression: Expression) -> Any:
        with np.errstate(all="ignore"):
            return self._value(expression, np.True_)

    def truth(self, condition: Expression) -> Any:
        """A byte for each cell: 1 if true, -1 if false, and 0 if missing.

        "and" is then the lesser of two, and "or" the greater.
        """
        with np.errstate(all="ignore"):
            return self._truth(condition, np.True_)

    def _truth(self, condition: Expression, needed: Any) -> Any:
        match condition:
            case Binary("and", left, right):
                first = self._truth(left, needed)
                return np.minimum(first, self._truth(right, _both(needed, first >= 0)))
            case Binary("or", left, right):
                first = self._truth(left, needed)
                return np.maximum(first, self._truth(right, _both(needed, first <= 0)))
            case Binary(_, Name(name), other) if self._is_test_of_codes(name, other):
                return self._for_each_level(condition, name)
            case Binary("in", left, ListOf(items)):
                return _as_truth(self._among(left, items, needed))
            case Binary(operator, left, right) if operator in _COMPARISONS:
                if pair := self._long_integers(left, right):
                    return _compare(operator, *pair)
                operands = self._value(left, needed), self._value(right, needed)
                if any(isinstance(operand, _ARROW) for operand in operands):
                    return _compare(operator, *map(_as_text, operands))
                return _compare_numbers(operator, *operands)
        return _as_truth(self._value(condition, needed))

    def _value(self, expression: Expression, needed: Any) -> Any:
        """Only `needed` cells can fail, so that `if(x > 0, log(x), 0)` works."""
        match expression:
            case Number(value):
                return np.float64(value)
            case Text(value):
                return pa.scalar(value)
            case Name(name):
                if name not in self._read:
                    self._read[name] = _cells_of(self._columns[name])
                return self._read[name]
            case Unary(operator, operand):
                return (1.0 if operator == "not" else 0.0) - self._value(operand, needed)
            case Binary(operator, _, _) if operator in ("and", "or", "in", *_COMPARISONS):
                return _as_numbers(self._truth(expression, needed))
            case Binary(operator, left, right):
                operands = [self._value(left, needed), self._value(right, needed)]
                return self._apply(expression, OPERATORS[operator], operands, needed)
            case Call("if", (test, if_true, if_false)):
                truth = self._value(test, needed)
                a = self._value(if_true, needed & (truth == 1))
                return _choose(truth, a, self._value(if_false, needed & (truth == 0)))
            case Call("is_missing", (operand,)):
                return _missing(self._value(operand, needed))
            case Call("fill_missing", (operand, filler)):
                a = self._value(operand, needed)
                if isinstance(filler, Number) and not isinstance(a, _ARROW):
                    return filled(a, filler.value)
                missing = _missing(a)
                return _choose(missing, self._value(filler, needed & (missing == 1)), a)
            case Call(name, (operand, Text(zone))) if name == LOCAL_TIME:
                return _local_days(self._value(operand, needed), zone)
            case Call(name, arguments):
                function = FUNCTIONS[name]
                operands = [self._value(argument, needed) for argument in arguments]
                if function.takes != "text":
                    return self._apply(expression, function, operands, needed)
                operands = [_as_text(operand) for operand in operands]
                if function.gives == "boolean":
                    operands[1] = operands[1].as_py()
                return _cells_of(function.compute(*operands))
        raise AssertionError(f"{expression} was not checked")

    def _is_test_of_codes(self, name: str, other: Expression) -> bool:
        cells = self._columns.get(name)
        items = other.items if isinstance(other, ListOf) else [other]
        coded = isinstance(cells, pa.ChunkedArray) and codes.is_coded(cells)
        return coded and all(isinstance(item, Text) for item in items)

    def _for_each_level(self, expression: Expression, name: str) -> Any:
        def test(levels: pa.Array) -> pa.Array:
            return from_numpy(Cells({name: levels}, self._place).truth(expression))

        return codes.integers(moving.for_each_value(test, self._columns[name]), missing=0)

    def _among(self, left: Expression, items: Sequence[Expression], needed: Any) -> Any:
        """Plain values are looked up together, and anything else is compared one by one."""
        cells = self._value(left, needed)
        plain = {
            item: item.value
            for item in items
            if isinstance(item, Text)
            or (isinstance(item, Number) and abs(item.value) < LARGEST_EXACT)
        }
        if isinstance(cells, _ARROW):
            import pyarrow.compute as pc

            found = _cells_of(pc.is_in(cells, pa.array(plain.values(), pa.string())))
        else:
            texts = any(isinstance(value, str) for value in plain.values())
            found = np.isin(cells, [] if texts else list(plain.values()))
        found = np.where(_missing(cells) == 1, np.nan, found)
        if not isinstance(left, Name):
            # Under a name it is not worked out again for each item, at every level of nesting.
            left = Name(f"\0{len(self._read)}")
            self._read[left.name] = cells
        for item in (item for item in items if item not in plain):
            equal = self._value(Binary("==", left, item), needed)
            found = np.where((found == 1) | (equal == 1), 1.0, found + equal)
        return found

    def _apply(
        self, expression: Expression, function: Function, operands: list[Any], needed: Any
    ) -> Any:
        result = function.compute(*operands)
        if np.isfinite(result).all():
            return result
        failed = needed & ~np.isfinite(result)
        for operand in operands:
            failed = failed & (np.isfinite(operand) | (np.isinf(operand) & np.isnan(result)))
        if not failed.any():
            return result
        index = np.unravel_index(failed.argmax(), failed.shape)
        *given, got = (float(np.broadcast_to(v, failed.shape)[index]) for v in (*operands, result))
        shown = [text_of(value, 10) for value in given]
        if isinstance(expression, Call):
            case = f"{expression.function}({', '.join(shown)})"
        else:
            assert isinstance(expression, Binary)
            case = f" {expression.operator} ".join(shown)
        divides_or_powers = isinstance(expression, Binary) and 0 not in given
        if np.isinf(got) and (divides_or_powers or not function.domain):
            reason = f"{case} is too large for a number. Use smaller values"
        else:
            reason = f"{case} has no value. It needs {function.domain or 'other values'}"
        if not any(isinstance(part, Name) for part in walk(expression)):
            raise FormulaError(f"{reason}.", expression.at)
        place = self._place(tuple(map(int, index))) if index else ""
        remedy = ": leave such rows out, or guard it with if()" if place else ""
        raise FormulaError(f"{excerpt(expression)} fails{place}: {reason}{remedy}.", expression.at)

    def _long_integers(self, left: Expression, right: Expression) -> list[Any] | None:
        """Both sides as Arrow integers, if they are: floats would confuse long identifiers."""
        sides: list[Any] = [
            self._columns.get(s.name) if isinstance(s, Name) else getattr(s, "value", None)
            for s in (left, right)
        ]
        stored = [s for s in sides if isinstance(s, _ARROW) and s.type == pa.int64()]
        long = [s for s in sides if isinstance(s, int | float) and LARGEST_EXACT <= abs(s) < 2**63]
        if not stored or len(stored) + len(long) < 2:
            return None
        return [side if isinstance(side, _ARROW) else int(side) for side in sides]


def _both(needed: Any, mask: Any) -> Any:
    """NumPy is slow to combine an array of flags with a single one."""
    return mask if needed is np.True_ else needed & mask


def _as_truth(numbers: Any) -> Any:
    return np.subtract(numbers == 1, numbers == 0, dtype=np.int8)


def _as_numbers(truth: Any) -> Any:
    numbers = np.asarray(truth > 0, np.float64)
    return numbers if np.all(truth) else np.where(truth == 0, np.nan, numbers)


def _cells_of(column: Any) -> Any:
    if not isinstance(column, _ARROW):
        return column
    if kind_of(column.type) == "text":
        return column.cast(pa.string())
    if isinstance(column, pa.Scalar):
        return np.float64(column.as_py() if column.is_valid else np.nan)
    return to_floats(column)


def zone_of(type_: pa.DataType) -> str | None:
    return str(type_.tz) if pa.types.is_timestamp(type_) and type_.tz else None


def _local_days(days: Any, zone: str) -> Any:
    import pyarrow.compute as pc

    ticks = np.round(np.where(np.abs(days) < 3e6, days, np.nan) * 86_400e3)
    moments = from_numpy(ticks.ravel()).cast(pa.int64()).cast(pa.timestamp("ms", zone))
    return to_floats(pc.local_timestamp(moments)).reshape(ticks.shape)


def _as_text(cells: Any) -> Any:
    """The constant `missing` is a number, even where it stands for text."""
    return cells if isinstance(cells, _ARROW) else pa.scalar(None, pa.string())


def _missing(cells: Any) -> Any:
    if isinstance(cells, pa.Scalar):
        return np.float64(not cells.is_valid)
    return to_floats(cells.is_null()) if isinstance(cells, _ARROW) else np.isnan(cells) * 1.0


def _compare(operator: str, left: Any, right: Any) -> Any:
    import pyarrow.compute as pc

    return _as_truth(_cells_of(getattr(pc, _COMPARISONS[operator])(left, right)))


def _compare_numbers(operator: str, left: Any, right: Any) -> Any:
    holds = getattr(np, _COMPARISONS[operator])(left, right).view(np.int8)
    truth = holds + holds - np.int8(1)
    for operand in (left, right):
        if (missing := np.isnan(operand)).any():
            truth = truth * ~missing
    return truth


def _choose(truth: Any, if_true: Any, if_false: Any) -> Any:
    if not (isinstance(if_true, _ARROW) or isinstance(if_false, _ARROW)):
        return np.where(truth == 1, if_true, np.where(truth == 0, if_false, np.nan))
    import pyarrow.compute as pc

    test = from_numpy(np.atleast_1d(truth)).cast(pa.bool_())
    return pc.if_else(test if np.ndim(truth) else test[0], _as_text(if_true), _as_text(if_false))
