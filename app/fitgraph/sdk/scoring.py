"""For a node that measures errors or tries models on folds."""

from fitgraph.modelling.outcomes import is_yes_or_no, judge_outcomes, log_losses
from fitgraph.modelling.scores import Errors, total_errors
from fitgraph.modelling.trials import Metric, Outcome, try_models

__all__ = [
    "Errors",
    "Metric",
    "Outcome",
    "is_yes_or_no",
    "judge_outcomes",
    "log_losses",
    "total_errors",
    "try_models",
]
