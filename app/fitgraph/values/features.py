"""Placeholder until the modelling values land."""

from fitgraph.values.base import Value
from fitgraph.values.matrix import Matrix
from fitgraph.values.table import Table


class Features(Value):
    table: Table

    def to_matrix(self) -> Matrix:
        raise NotImplementedError

    @classmethod
    def from_matrix(cls, matrix: Matrix) -> "Features":
        raise NotImplementedError
