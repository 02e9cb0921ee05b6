"""Shorthand for fitting, and independent answers to check fits against."""

import itertools
from contextlib import contextmanager

import mpmath
import numpy as np

from fitgraph.runtime.context import step
from fitgraph_nodes.features import build_features
from fitgraph_nodes.fit.least_squares import solve


def fitted(table, target="y", weights=None, **recipe):
    return solve(*build_features(table, target, **recipe), weights).model


def numbers(record):
    return np.array(list(record.values()), float)


def column(table, name):
    return np.array(table.to_json()[name], float)


@contextmanager
def warnings_given():
    """Collect the warnings of nodes that are called directly."""
    with step() as said:
        yield said.warnings


def exact_predictions(columns, target, degree, queries):
    """The full polynomial's least-squares predictions, from the normal equations in 400 digits."""
    powers = [
        p for p in itertools.product(range(degree + 1), repeat=len(columns)) if sum(p) <= degree
    ]

    def design(values):
        rows = [[mpmath.mpf(float(v)) for v in row] for row in zip(*values, strict=True)]
        return [[mpmath.fprod(map(pow, row, p)) for p in powers] for row in rows]

    with mpmath.workdps(400):
        terms = list(zip(*design(columns), strict=True))
        normal = mpmath.matrix([[mpmath.fdot(a, b) for b in terms] for a in terms])
        weights = mpmath.lu_solve(normal, [mpmath.fdot(a, map(float, target)) for a in terms])
        return np.array([float(mpmath.fdot(row, weights)) for row in design(queries)])
