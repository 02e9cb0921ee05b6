"""The stock result: coefficients for the design's terms, with every capability.

A method that returns one needs no code for saving, and its saved models predict without it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from fitgraph.expressions.syntax import Call, Expression
from fitgraph.modelling.block import Block
from fitgraph.modelling.design import Design
from fitgraph.modelling.results import IDENTITY, Covariance, Link, Parametric, Squares
from fitgraph.modelling.training import Extent
from fitgraph.numerics.arrays import Floats, Indices, invert_triangle, nonzero, norms
from fitgraph.numerics.basis import Basis
from fitgraph.numerics.indicators import by_level
from fitgraph.numerics.relations import Relations
from fitgraph.tables.columns import Mask


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearFit(Parametric):
    """It predicts from `weights` on the solver's basis, since raw high powers cancel badly.

    `covariance` is over the basis's columns `kept`. `relations` are those that tied the others.
    """

    basis: Basis
    weights: Floats
    coefficients: Mapping[str, float]
    n_parameters: float
    kept: Indices
    covariance: Covariance | None = None
    link: Link = IDENTITY
    relations: Relations | None = None
    squares: Squares | None = None
    curve_df: Mapping[str, float] = field(default_factory=dict)
    """The effective degrees of freedom of each of `design.curve_columns`."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Anything else that the method's node gives, such as a chosen penalty. It is not saved."""

    @classmethod
    def of(
        cls,
        design: Design,
        coefficients: Sequence[float] | Floats,
        *,
        link: Link = IDENTITY,
        covariance: Covariance | None = None,
    ) -> Self:
        """From a coefficient for each column of `Block.columns`."""
        weights = np.array(coefficients, np.float64)
        return cls(
            basis=design.plain_basis,
            weights=weights,
            coefficients=dict(zip(design.names, weights.tolist(), strict=True)),
            n_parameters=len(weights),
            kept=np.arange(len(weights)),
            covariance=covariance,
            link=link,
        )

    @np.errstate(over="ignore", invalid="ignore")
    def linear_predictor(self, block: Block) -> Floats:
        if quicker := by_level(self.basis, block.variables):
            predicted = quicker.predict(block.variables, block.n_rows, self.weights)
        else:
            predicted = np.empty(block.n_rows)
            for rows, values in block.stretches(self.basis):
                np.dot(self.weights, values, out=predicted[rows])
        predicted += self.basis.target_shift
        return predicted

    def gradients(self, block: Block) -> Iterator[tuple[slice, Floats]]:
        for rows, values in block.stretches(self.basis):
            yield rows, values if len(self.kept) == len(values) else values[self.kept]

    def undetermined(self, block: Block) -> Mask | None:
        return self.relations.broken(block.variables, block.n_rows) if self.relations else None

    def term_places(self, design: Design) -> list[int]:
        """For each kept column of the basis, its place among the design's."""
        place = {monomial: row for row, monomial in enumerate(design.monomials)}
        return [place[self.basis.monomials[column]] for column in self.kept]

    def to_coefficients(self, design: Design) -> Floats:
        matrix = np.full((len(design.names), len(self.kept)), np.nan)
        matrix[self.term_places(design)] = self.basis.conversion()[self.kept][:, self.kept]
        return matrix

    def equation(self, design: Design, extent: Extent, target: str) -> str:
        from fitgraph.modelling.equations import linear_equation

        left = target if self.link.inverse is None else f"{self.link.name}({target})"
        return linear_equation(left, self.coefficients, design, extent)

    def formula(self, design: Design, extent: Extent) -> Expression:
        from fitgraph.modelling.equations import linear_formula

        total = linear_formula(self.basis, self.weights, design, extent)
        return total if self.link.inverse is None else Call(self.link.inverse, (total,))

    def state(self) -> object:
        from fitgraph.modelling.linear_state import state_of

        return state_of(self)

    @classmethod
    def from_state(cls, state: Any, design: Design, **more: Any) -> Self:
        """For `FitMethod.restore`. `more` are the fields that a subclass adds."""
        from fitgraph.modelling.linear_state import fields_of

        return cls(**fields_of(state, design), **more)


@dataclass(frozen=True, eq=False, kw_only=True)
class LeastSquaresFit(LinearFit):
    """The exact least-squares answer, which has a likelihood and the usual tests."""

    log_weights: float = 0.0

    def statistics(self, design: Design, extent: Extent, squares: Squares) -> dict[str, object]:
        from scipy.special import fdtrc

        rows, size = extent.rows, self.n_parameters
        df, constant = rows - size, int(bool(design.constant_columns))
        if df <= 0 or not squares.total:
            return {}
        unexplained = squares.residual / squares.total
        found: dict[str, object] = {"adjusted_r_squared": 1 - unexplained * (rows - constant) / df}
        if explaining := size - constant:
            f = max(0, 1 / unexplained - 1) * df / explaining if unexplained else math.inf
            found |= {"f": f, "f_p": float(fdtrc(explaining, df, f))}
        if squares.residual:
            deviance = rows * (math.log(2 * math.pi * squares.residual / rows) + 1)
            deviance -= self.log_weights
            found |= {"aic": deviance + 2 * size, "bic": deviance + math.log(rows) * size}
        return found

    def describe_terms(self, design: Design, columns: dict[str, Floats]) -> dict[str, Floats]:
        assert self.covariance is not None
        return {**columns, "vif": self.inflation(design, self.covariance.root[None])[0]}

    def inflation(self, design: Design, roots: Floats) -> Floats:
        """The terms' variance inflation, for each of a stack of covariance roots on this basis."""
        places = self.term_places(design)
        unit_errors = norms(self.to_coefficients(design)[places] @ roots, 2)
        found = np.full((len(roots), len(design.names)), np.nan)
        found[:, places] = (unit_errors * self._term_spreads(design, roots)) ** 2
        found[:, design.constant_columns] = np.nan
        return found

    def _term_spreads(self, design: Design, roots: Floats) -> Floats:
        """The length of each kept term's column, about its mean if the model has a constant."""
        terms = invert_triangle(roots) @ self.basis.terms_in_basis()[self.kept][:, self.kept]
        if design.recipe.intercept:
            return norms(terms[:, 1:], 1)
        constant = {design.monomials[column] for column in design.constant_columns}
        chosen = [self.basis.monomials[column] in constant for column in self.kept]
        ones = terms[:, :, chosen].sum(2, keepdims=True)
        return norms(terms - ones @ (ones.mT @ terms) / nonzero(ones.mT @ ones), 1)

    def state(self) -> object:
        return {"linear": super().state(), "log_weights": self.log_weights}
