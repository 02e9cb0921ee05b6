"""Passes over the rows of a generalized linear model. All that they give merges by addition."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Protocol, TypeVar

import numpy as np

from fitgraph.modelling.block import Block, Cases
from fitgraph.modelling.roles import EXPOSURE, TRIALS
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.basis import Basis
from fitgraph.numerics.cross_products import cross_products
from fitgraph.numerics.families import Family
from fitgraph.numerics.indicators import by_level
from fitgraph.runtime.copying import replace
from fitgraph.runtime.parallel import map_partitions

Total = TypeVar("Total")

# Keeps score / √curvature, and its square, finite in a row that is certain.
_LEAST_CURVATURE = 1e-200


class Rows(Protocol):
    """`Training`, or `Held`."""

    def reduce(self, function: Callable[[Cases], Total], /) -> Total: ...


@dataclass(frozen=True, eq=False)
class Held:
    """Blocks that were read once, for a fit that passes over them many times."""

    blocks: Sequence[Cases]

    def reduce(self, function: Callable[[Cases], Total], /) -> Total:
        return reduce(operator.add, map_partitions(function, self.blocks))


def prior_weights(block: Block) -> Floats | None:
    """How many observations each row stands for, unless all stand for one."""
    trials = block.roles.get(TRIALS)
    if trials is None or block.weights is None:
        return block.weights if trials is None else trials
    return trials * block.weights


@np.errstate(divide="ignore", invalid="ignore")
def offset_of(block: Block) -> Floats | None:
    return np.log(block.roles[EXPOSURE]) if EXPOSURE in block.roles else None


@np.errstate(over="ignore", invalid="ignore")
def along(basis: Basis, weights: Floats, block: Block) -> Floats:
    """The basis's columns times some weights, for each row."""
    if quicker := by_level(basis, block.variables):
        return quicker.predict(block.variables, block.n_rows, weights)
    result = np.empty(block.n_rows)
    for rows, values in block.stretches(basis):
        np.dot(weights, values, out=result[rows])
    return result


@dataclass(frozen=True, eq=False)
class Sums:
    """A weighted least-squares problem whose answer is Newton's step, and the fit before it."""

    products: Floats
    """The curvature-weighted cross-products of the columns, with the gradient as the last."""
    deviance: float = 0.0
    pearson: float = 0.0
    squares: float = 0.0
    least_curvature: float = np.inf

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            self.products + other.products,
            self.deviance + other.deviance,
            self.pearson + other.pearson,
            self.squares + other.squares,
            min(self.least_curvature, other.least_curvature),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Sweep:
    """Call it on a block for its `Sums` at some weights on the basis."""

    family: Family
    basis: Basis
    weights: Floats | None
    """Without them each row starts near its own target, and the step is from zero."""
    expected: bool = False
    """Whether to take the expected curvature, as standard errors do."""
    turn: Floats | None = None
    """If given, the sums are of the columns times this matrix, which makes them less alike."""

    @np.errstate(all="ignore")
    def __call__(self, cases: Cases) -> Sums:
        rows = _Reweighting(self, cases)
        quicker = by_level(self.basis, cases.variables) if self.turn is None else None
        if quicker:
            products = quicker.reweighted(cases.variables, cases.target, self.weights, rows.at)
        else:
            blocks = self._weighted_blocks(cases, rows)
            products = reduce(operator.add, map(cross_products, blocks))
        return replace(rows.sums, products=products)

    def _weighted_blocks(self, cases: Cases, rows: "_Reweighting") -> Iterator[Floats]:
        for stretch, block in self.basis.blocks(cases.variables, cases.n_rows, cases.target):
            columns = block[:-1]
            root, block[-1] = rows.at(
                stretch, None if self.weights is None else np.dot(self.weights, columns)
            )
            columns *= root
            yield block if self.turn is None else np.vstack([self.turn.T @ columns, block[-1:]])


class _Reweighting:
    """Weighs one block's rows a stretch at a time, and adds up how well they are fitted."""

    def __init__(self, sweep: Sweep, cases: Cases) -> None:
        self._family, self._expected = sweep.family, sweep.expected
        self._target, self._weights = cases.target, cases.weights
        self._prior, self._offset = prior_weights(cases), offset_of(cases)
        self.sums = Sums(np.zeros(0))

    def at(self, rows: slice, predictor: Floats | None) -> tuple[Floats, Floats]:
        """The root of each row's weight, and its working target times that root."""
        family, target = self._family, self._target[rows]
        offset = 0.0 if self._offset is None else self._offset[rows]
        starting = predictor is None
        if predictor is None:
            predictor = family.start(target)
        elif self._offset is not None:
            predictor += offset
        mean, score, curvature, deviance = family.at(predictor, target)
        information = curvature if family.canonical else family.information(mean)
        curvature = np.maximum(information if self._expected else curvature, _LEAST_CURVATURE)
        errors = target - mean
        if (prior := self._prior) is not None:
            score, curvature = score * prior[rows], curvature * prior[rows]
            deviance *= prior[rows]
        root = np.sqrt(curvature)
        working = score / root
        # With the expected curvature, the working targets are Pearson's residuals.
        pearson = float(np.dot(working, working))
        squares = np.dot(errors, errors if self._weights is None else errors * self._weights[rows])
        self.sums += Sums(np.zeros(0), deviance.sum(), pearson, float(squares), curvature.min())
        return root, working + root * (predictor - offset) if starting else working
