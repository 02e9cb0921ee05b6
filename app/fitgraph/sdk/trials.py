"""For a node that tries models on folds."""

from fitgraph.modelling.trials import Metric, Outcome, try_models

__all__ = ["Metric", "Outcome", "try_models"]
