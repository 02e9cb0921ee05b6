"""Linear fits for every fold, from one summary of each."""

import operator
from functools import partial, reduce

import numpy as np

from fitgraph.modelling.folds import Folds, by_fold
from fitgraph.modelling.linear_fit import LinearFit
from fitgraph.modelling.linear_system import LinearSystem, summarise
from fitgraph.modelling.training import CaseReader, Extent, Training, level_counts
from fitgraph.numerics.arrays import Floats
from fitgraph.numerics.basis import Basis
from fitgraph.numerics.least_squares import solve
from fitgraph.numerics.relations import Relations
from fitgraph.numerics.summary import Summary, training_summaries
from fitgraph.runtime import limits
from fitgraph.runtime.context import checkpoint
from fitgraph.tables.partitions import Partition

# A fold's solution is not refined, so beyond this condition number the fold is fitted in full.
_SAFE_CONDITION = 1e6
# The folds' summaries of a sweep's widest model are kept for the others, up to this size.
_SHARED_CELLS = 1_000_000


def fold_summaries(system: LinearSystem, folds: Folds, stable: bool) -> list[Summary]:
    """One pass, whatever the number of folds. The rows must be complete."""
    wider = None if stable else system.wider
    if wider is None or folds.count * wider.system.basis.size**2 > _SHARED_CELLS:
        return _by_a_pass(system, folds, stable)
    found = wider.system.training.found
    labels, summaries = found.get(Folds, ((), ()))
    if len(summaries) != folds.count or not all(map(np.array_equal, labels, folds.labels)):
        labels, summaries = found[Folds] = folds.labels, _by_a_pass(wider.system, folds, stable)
    return [summary.narrowed(wider.columns) for summary in summaries]


def _by_a_pass(system: LinearSystem, folds: Folds, stable: bool) -> list[Summary]:
    training, width = system.training, system.basis.size + 1
    cells = folds.count * width * (min(width, training.table.n_rows) if stable else width)
    remedy = "Use fewer folds or terms."
    limits.require_within(cells, limits.MATRIX_CELLS, "cells of summaries", remedy)
    totals = [Summary.empty(width, stable)] * folds.count
    extents = []
    work = partial(_summaries, training.reader, system.basis, stable)
    for summaries, extent in folds.attached(training.table).map(work):
        extents.append(extent)
        for fold, summary in summaries.items():
            totals[fold] += summary
    no_gaps = np.zeros(len(extent.low) + len(training.roles) + 1)
    training.found.setdefault(Extent, (reduce(operator.add, extents), no_gaps))
    return totals


def _summaries(
    reader: CaseReader, basis: Basis, stable: bool, partition: Partition
) -> tuple[dict[int, Summary], Extent]:
    data = partition.read(coded=True)
    cases, _, extent, _ = reader.read(partition, data)
    return {f: summarise(basis, cases.taken(rows), stable) for f, rows in by_fold(data)}, extent


def fold_fit(basis: Basis, weights: Floats, relations: Relations | None = None) -> LinearFit:
    """A result that is only to predict."""
    kept = np.arange(basis.size)
    return LinearFit(
        basis=basis,
        weights=weights,
        coefficients={},
        n_parameters=basis.size,
        kept=kept,
        relations=relations,
    )


def least_squares_folds(training: Training, folds: Folds) -> dict[int, LinearFit]:
    """The folds in which the summaries give what a refit would.

    A fold may leave out other columns than a refit, but only undetermined rows could tell.
    """
    system = LinearSystem.of(training)
    summaries = fold_summaries(system, folds, system.small)
    trained_on = training_summaries(summaries, folds.forward)
    if solve(trained_on[-1] + summaries[-1], system.basis, system.noise()) is None:
        system = system.with_careful_basis()
        trained_on = training_summaries(fold_summaries(system, folds, True), folds.forward)
    basis, noise, fits = system.basis, system.noise(), {}
    for fold in folds.tested:
        checkpoint()
        rows = trained_on[fold]
        solution = solve(rows, basis, noise) if rows.rows >= basis.size else None
        # The basis was chosen for all the rows, and may not suit a part of them.
        if solution is None or solution.condition > _SAFE_CONDITION:
            continue
        left_out = np.delete(np.arange(basis.size), solution.kept)
        if not any(power > 1 for column in left_out for _, power in basis.monomials[column]):
            relations = Relations.of(rows, basis, solution.kept, noise)
            fits[fold] = fold_fit(basis, solution.weights.high, relations)
    return fits


def folds_with_every_level(training: Training, folds: Folds) -> list[int]:
    """Those whose training rows have the same levels, and so the same terms, as all the rows."""
    if not training.design.indicators:
        return list(folds.tested)
    work = partial(_level_counts, training.reader, folds.count)
    counts = sum(folds.attached(training.table).map(work), np.zeros((folds.count, 1)))
    others = counts.cumsum(0) - counts if folds.forward else counts.sum(0) - counts
    return [fold for fold in folds.tested if others[fold].all()]


def _level_counts(reader: CaseReader, count: int, partition: Partition) -> Floats:
    data = partition.read(coded=True)
    cases = reader.read(partition, data).cases
    found = np.zeros((count, len(reader.design.indicators)))
    for fold, rows in by_fold(data):
        found[fold] = np.concatenate(list(level_counts(cases.taken(rows)).values()))
    return found
