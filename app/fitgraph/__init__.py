"""A node editor for regression.

    outputs = fitgraph.load("houses.graph.json").run(data="sales.csv")
    table = fitgraph.nodes.read_csv("sales.csv")

Each name is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fitgraph import nodes
    from fitgraph.api.calls import add_nodes, inside, mapped, protecting_inputs
    from fitgraph.api.conversion import plain
    from fitgraph.api.graphs import RunError, load, run, show
    from fitgraph.export.model_formulas import (
        spreadsheet_formula,
        spreadsheet_legend,
        sql_expression,
    )
    from fitgraph.runtime.errors import FitgraphError, FitgraphWarning
    from fitgraph.sdk import node

__version__ = "0.1.0"
__all__ = [
    "FitgraphError",
    "FitgraphWarning",
    "RunError",
    "add_nodes",
    "inside",
    "load",
    "mapped",
    "node",
    "nodes",
    "plain",
    "protecting_inputs",
    "run",
    "show",
    "spreadsheet_formula",
    "spreadsheet_legend",
    "sql_expression",
]

_HOMES = {
    "api.calls": ("add_nodes", "inside", "mapped", "protecting_inputs"),
    "api.conversion": ("plain",),
    "api.graphs": ("RunError", "load", "run", "show"),
    "export.model_formulas": ("spreadsheet_formula", "spreadsheet_legend", "sql_expression"),
    "runtime.errors": ("FitgraphError", "FitgraphWarning"),
    "sdk": ("node",),
}


def __getattr__(name: str) -> object:
    if name == "nodes":
        return import_module("fitgraph.nodes")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"fitgraph.{home}"), name)
    raise AttributeError(f"module 'fitgraph' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
