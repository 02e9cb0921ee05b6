"""For a node that measures errors."""

from fitgraph.modelling.outcomes import is_yes_or_no, judge_outcomes, log_losses
from fitgraph.modelling.scores import Errors, total_errors

__all__ = ["Errors", "is_yes_or_no", "judge_outcomes", "log_losses", "total_errors"]
