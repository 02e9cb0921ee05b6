"""Placeholder until the modelling values land."""

from fitgraph.values.base import Value


class Model(Value):
    pass
