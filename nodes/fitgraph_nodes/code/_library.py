"""The functions of a Code Block that work on whole values. Most are the matrix nodes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fitgraph.expressions.functions import AGGREGATES, CELL_FUNCTION_NAMES, MANY
from fitgraph.sdk import Features, Input, Matrix, NodeSpec, Table, Vector, node
from fitgraph.sdk.decorator import declaration_of
from fitgraph_nodes import lists
from fitgraph_nodes.fit.least_squares import solve
from fitgraph_nodes.matrix import algebra, arrange, create, elementwise
from fitgraph_nodes.matrix._operands import Operand


@dataclass(frozen=True)
class Routine:
    """A node's function, called with its inputs in order and converted as a wire would."""

    function: Callable[..., object]
    repeats: bool = False

    @property
    def spec(self) -> NodeSpec:
        declaration = declaration_of(self.function)
        assert declaration is not None
        return declaration.spec

    @property
    def arity(self) -> tuple[int, int]:
        inputs = self.spec.inputs
        return max(1, sum(port.required for port in inputs)), MANY if self.repeats else len(inputs)

    def ports(self, count: int) -> Sequence[Input]:
        return self.spec.inputs * count if self.repeats else self.spec.inputs

    def __call__(self, *arguments: object) -> object:
        pairs = zip(self.ports(len(arguments)), arguments, strict=False)
        return self.function(*(port.accept(value) for port, value in pairs))


def _helper(function: Callable[..., object]) -> Routine:
    """A function that has ports for its conversions, but no place in the palette."""
    return Routine(node(function.__name__)(function))


def _size(value: Table | Features | Operand) -> arrange.Size:
    if isinstance(value, Table):
        return arrange.Size(value.n_rows, len(value.names))
    return arrange.matrix_size(value.to_matrix() if isinstance(value, Features) else value)


def _rows(value: Table | Features | Operand) -> int:
    return value.table.n_rows if isinstance(value, Features) else _size(value).rows


def _columns(value: Table | Features | Operand) -> int:
    return _size(value).columns


def _solve(features: Features, target: Vector) -> Vector:
    return Vector.of(np.array(list(solve(features, target).coefficients.values())), "coefficient")


def _vector(value: Vector) -> Vector:
    return value


def _matrix(value: Matrix) -> Matrix:
    return value


MULTIPLY = Routine(algebra.multiply)
RANGE = Routine(lists.number_range)
STATISTIC = Routine(elementwise.matrix_statistic)
LIBRARY = {
    "transpose": Routine(arrange.transpose),
    "inv": Routine(algebra.inverse),
    "pinv": Routine(algebra.pseudo_inverse),
    "det": Routine(algebra.determinant),
    "dot": Routine(algebra.dot_product),
    "outer": Routine(algebra.outer_product),
    "diag": Routine(create.diagonal),
    "ones": Routine(create.ones),
    "zeros": Routine(create.zeros),
    "identity": Routine(create.identity_matrix),
    "random": Routine(create.random_matrix),
    "by_rows": Routine(create.matrix_by_rows, repeats=True),
    "by_columns": Routine(create.matrix_by_columns, repeats=True),
    "reshape": Routine(arrange.reshape),
    "linspace": Routine(lists.linspace),
    "list": Routine(lists.list_from_vector),
    "solve": _helper(_solve),
    "rows": _helper(_rows),
    "columns": _helper(_columns),
    "vector": _helper(_vector),
    "matrix": _helper(_matrix),
}
FUNCTION_NAMES = tuple(dict.fromkeys((*CELL_FUNCTION_NAMES, *AGGREGATES, *LIBRARY)))
