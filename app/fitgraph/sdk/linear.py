"""For a fit method on the design's terms: the accurate solver, its summaries and its result."""

from fitgraph.modelling.linear_fit import LinearFit
from fitgraph.modelling.linear_folds import (
    fold_fit,
    fold_summaries,
    folds_with_every_level,
    least_squares_folds,
)
from fitgraph.modelling.linear_lists import least_squares_together
from fitgraph.modelling.linear_system import LinearSystem, PassTotals, Solved, summarise
from fitgraph.modelling.penalties import choose_penalty, standardiser
from fitgraph.numerics.arrays import nonzero, norms
from fitgraph.numerics.basis import Basis
from fitgraph.numerics.descent import batch_descent, conjugate_descent, largest_stable_rate
from fitgraph.numerics.lasso import settled_lasso
from fitgraph.numerics.ridge import Standardised, ridge_path, rough_ridge_path
from fitgraph.numerics.summary import Summary, training_summaries

__all__ = [
    "Basis",
    "LinearFit",
    "LinearSystem",
    "PassTotals",
    "Solved",
    "Standardised",
    "Summary",
    "batch_descent",
    "choose_penalty",
    "conjugate_descent",
    "fold_fit",
    "fold_summaries",
    "folds_with_every_level",
    "largest_stable_rate",
    "least_squares_folds",
    "least_squares_together",
    "nonzero",
    "norms",
    "ridge_path",
    "rough_ridge_path",
    "settled_lasso",
    "standardiser",
    "summarise",
    "training_summaries",
]
