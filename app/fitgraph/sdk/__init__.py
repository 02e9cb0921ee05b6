"""All that the author of a node needs."""

from fitgraph.runtime.context import checkpoint, note, progress, warn
from fitgraph.runtime.errors import InputError
from fitgraph.sdk.decorator import node
from fitgraph.sdk.hints import (
    Advanced,
    ColumnOf,
    Formula,
    Multiline,
    Range,
    Reads,
    SliderBetween,
    Whole,
    Writes,
)
from fitgraph.sdk.port_types import PortType
from fitgraph.sdk.spec import Input, NodeSpec, Output
from fitgraph.values import Features, Items, Matrix, Model, Plot, Record, Table, Vector

__all__ = [
    "Advanced",
    "ColumnOf",
    "Features",
    "Formula",
    "Input",
    "InputError",
    "Items",
    "Matrix",
    "Model",
    "Multiline",
    "NodeSpec",
    "Output",
    "Plot",
    "PortType",
    "Range",
    "Reads",
    "Record",
    "SliderBetween",
    "Table",
    "Vector",
    "Whole",
    "Writes",
    "checkpoint",
    "node",
    "note",
    "progress",
    "warn",
]
