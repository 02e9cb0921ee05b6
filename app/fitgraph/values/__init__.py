"""The read-only values that travel on wires."""

from fitgraph.values.base import Value
from fitgraph.values.features import Features
from fitgraph.values.items import Items
from fitgraph.values.matrix import Matrix
from fitgraph.values.model import Model
from fitgraph.values.plot import Plot
from fitgraph.values.record import Record
from fitgraph.values.table import Table
from fitgraph.values.vector import Vector

__all__ = ["Features", "Items", "Matrix", "Model", "Plot", "Record", "Table", "Value", "Vector"]
