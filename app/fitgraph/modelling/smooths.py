"""Fits with `smooth(x)` terms, whose bends have penalties that REML chooses."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fitgraph.modelling.design import Design
from fitgraph.modelling.linear_fit import LinearFit
from fitgraph.modelling.linear_system import LinearSystem
from fitgraph.modelling.results import Covariance
from fitgraph.modelling.training import Training
from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.numerics.basis import Basis
from fitgraph.numerics.least_squares import solve
from fitgraph.numerics.penalised import FREE, fit_penalised
from fitgraph.numerics.relations import Relations
from fitgraph.numerics.summary import Summary
from fitgraph.runtime.copying import replace
from fitgraph.runtime.parallel import one_blas_thread


@dataclass(frozen=True, eq=False)
class Smoothed:
    """A penalised fit, on a basis. The weights' covariance is `scale * root @ root.T`."""

    weights: Floats
    root: Floats
    scale: float
    penalties: Floats
    roughness: Floats
    """The matrix S for which the penalty is w'Sw."""
    n_parameters: float
    curve_df: dict[str, float]
    """The effective degrees of freedom of each term that has a smooth in it."""


@dataclass(frozen=True, eq=False)
class Smoother:
    """Chooses the stiffness of each curve from the cross-products of a basis."""

    design: Design
    basis: Basis

    def fit(
        self, products: Floats, rows: int, scale: float | None = None, start: Floats | None = None
    ) -> Smoothed:
        """The arguments are those of `fit_penalised`."""
        to_bends = np.eye(self.basis.size + 1)
        # The basis may mix a term with its shifted products, and the penalty is on the term.
        penalised = np.flatnonzero(self._blocks != FREE)
        to_bends[penalised, :-1] = self.basis.conversion()[penalised]
        with one_blas_thread():
            back = np.linalg.inv(to_bends)
            fit = fit_penalised(
                back.T @ products @ back, rows, self._blocks, scale=scale, start=start
            )
        bends = to_bends[penalised, :-1]
        by_monomial = dict(zip(self.basis.monomials, fit.column_df.tolist(), strict=True))
        return Smoothed(
            weights=back[:-1, :-1] @ fit.coefficients,
            root=back[:-1, :-1] @ fit.root,
            scale=fit.scale,
            penalties=fit.penalties,
            roughness=bends.T * fit.penalties[self._blocks[penalised]] @ bends,
            n_parameters=float(fit.column_df.sum()),
            curve_df={
                name: sum(by_monomial.get(self.design.monomials[place], 0) for place in places)
                for name, places in self.design.curve_columns.items()
            },
        )

    @cached_property
    def _blocks(self) -> Indices:
        """The bends of one curve share a penalty. Each level of a category has its own curve."""
        design, blocks = self.design, []
        curves: dict[object, int] = {}
        for monomial in self.basis.monomials:
            bent = tuple(design.owners[v] for v, _ in monomial if v in design.bends)
            rest = tuple(pair for pair in monomial if pair[0] not in design.bends)
            blocks.append(curves.setdefault((bent, rest), len(curves)) if bent else FREE)
        return np.array(blocks, np.intp)


def smooth_least_squares(training: Training) -> LinearFit:
    """One pass over the rows, unless some unpenalised terms follow from the others."""
    system = LinearSystem.of(training)
    totals = system.totals(stable=False)
    narrowed, relations = with_independent_lines(system, totals.summary)
    if narrowed is not system:
        system, totals = narrowed, narrowed.totals(stable=False)
    summary = totals.summary
    found = Smoother(training.design, system.basis).fit(summary.matrix, summary.rows)
    df = summary.rows - found.n_parameters
    fitted = system.result(
        totals, found.weights, found.n_parameters, relations=relations, curve_df=found.curve_df
    )
    # With less than one degree of freedom to spare, the curves pass through the rows.
    sd, df = (math.sqrt(found.scale), df) if df >= 1 else (math.nan, 0)
    return replace(fitted, covariance=Covariance(found.root, sd, df))


def with_independent_lines(
    system: LinearSystem, summary: Summary
) -> tuple[LinearSystem, Relations | None]:
    """Leave out, and name, the unpenalised terms that add nothing. Penalties settle the rest.

    `summary` is of the system's cross-products, for all the rows or a sample.
    """
    basis, bends = system.basis, system.training.design.bends
    free = [j for j, term in enumerate(basis.monomials) if not any(v in bends for v, _ in term)]
    system.require_enough_rows(system.training.extent.rows, len(free))
    centres = tuple(basis.centres[j] for j in free) if basis.centres else ()
    lines = replace(basis, monomials=tuple(basis.monomials[j] for j in free), centres=centres)
    of_lines = replace(summary, matrix=summary.matrix[np.ix_([*free, -1], [*free, -1])])
    solution = solve(of_lines, lines, system.noise()[free])
    if solution is not None and len(solution.kept) == len(free):
        return system, None
    solved = LinearSystem.of(system.training, lines.monomials).independent()
    lost = {*lines.monomials} - {solved.system.basis.monomials[j] for j in solved.solution.kept}
    kept = [monomial for monomial in basis.monomials if monomial not in lost]
    return LinearSystem.of(system.training, kept, careful=True), solved.relations
