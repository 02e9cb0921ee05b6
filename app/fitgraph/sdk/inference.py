"""For a node that reports on any model: its statistics, limits and residuals."""

from fitgraph.modelling.by_group import can_route, routed
from fitgraph.modelling.inference import (
    conditions,
    covariance_of,
    diagnostics,
    intervals,
    residual_df,
    statistics,
)
from fitgraph.modelling.term_tables import stacked_term_tables, term_table

__all__ = [
    "can_route",
    "conditions",
    "covariance_of",
    "diagnostics",
    "intervals",
    "residual_df",
    "routed",
    "stacked_term_tables",
    "statistics",
    "term_table",
]
