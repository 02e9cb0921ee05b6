"""All that a node or a fit method needs, and the only door for plug-ins.

What few nodes need is in the modules beside this one, such as `linear`, so that it loads late.
"""

from fitgraph.charts.plot import Plot
from fitgraph.modelling.block import Block, Cases
from fitgraph.modelling.design import Design
from fitgraph.modelling.features import Features
from fitgraph.modelling.finding import Finding
from fitgraph.modelling.fitting import fit
from fitgraph.modelling.folds import Folds, Scheme
from fitgraph.modelling.linear_fit import LinearFit
from fitgraph.modelling.method import FitMethod, fit_method
from fitgraph.modelling.model import Fit, Model
from fitgraph.modelling.results import (
    IDENTITY,
    LOG,
    LOGIT,
    Covariance,
    Fitted,
    Limits,
    Link,
    Parametric,
    Squares,
)
from fitgraph.modelling.roles import in_same_units
from fitgraph.modelling.training import Extent, Training
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime import limits
from fitgraph.runtime.context import checkpoint, note, progress, step, warn
from fitgraph.runtime.errors import InputError, counted, listing
from fitgraph.runtime.files import write_atomically
from fitgraph.runtime.parallel import one_openmp_thread
from fitgraph.runtime.remedies import Change, Remedy
from fitgraph.sdk.decorator import node
from fitgraph.sdk.hints import (
    Advanced,
    ByName,
    ColumnOf,
    ForGroups,
    Formula,
    Multiline,
    Range,
    Reads,
    SliderBetween,
    Together,
    Whole,
    Writes,
)
from fitgraph.sdk.port_types import PortType
from fitgraph.sdk.spec import Input, NodeSpec, Output
from fitgraph.tables.base import Value
from fitgraph.tables.items import Items
from fitgraph.tables.matrix import Matrix
from fitgraph.tables.partitions import Partition
from fitgraph.tables.record import Record
from fitgraph.tables.table import Table
from fitgraph.tables.text import format_number
from fitgraph.tables.vector import Vector

__all__ = [
    "IDENTITY",
    "LOG",
    "LOGIT",
    "Advanced",
    "Block",
    "ByName",
    "Cases",
    "Change",
    "ColumnOf",
    "Covariance",
    "Design",
    "Extent",
    "Features",
    "Finding",
    "Fit",
    "FitMethod",
    "Fitted",
    "Floats",
    "Folds",
    "ForGroups",
    "Formula",
    "Input",
    "InputError",
    "Items",
    "Limits",
    "LinearFit",
    "Link",
    "Matrix",
    "Model",
    "Multiline",
    "NodeSpec",
    "Output",
    "Parametric",
    "Partition",
    "Plot",
    "PortType",
    "Range",
    "Reads",
    "Record",
    "Remedy",
    "Scheme",
    "SliderBetween",
    "Squares",
    "Table",
    "Together",
    "Training",
    "Value",
    "Vector",
    "Whole",
    "Writes",
    "checkpoint",
    "counted",
    "fit",
    "fit_method",
    "format_number",
    "in_same_units",
    "limits",
    "listing",
    "node",
    "note",
    "one_openmp_thread",
    "progress",
    "step",
    "warn",
    "write_atomically",
]
