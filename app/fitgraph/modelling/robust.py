"""Standard errors that allow for uneven spread, for clusters, or for errors that run in time.

Each is a sandwich: the sum of the squares of some scores, between the usual covariance's roots.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from fitgraph.modelling.block import Cases
from fitgraph.modelling.inference import FULL_LEVERAGE, require_errors
from fitgraph.modelling.linear_fit import LinearFit
from fitgraph.modelling.model import Model
from fitgraph.modelling.results import Parametric
from fitgraph.modelling.training import HIDDEN, CaseReader, Training
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime import memory
from fitgraph.runtime.context import note, warn
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted
from fitgraph.tables import levels
from fitgraph.tables.partitions import Partition

Kind = Literal["HC3", "HC1", "clustered", "newey-west"]

_KEY = f"{HIDDEN}key"
_FEW_CLUSTERS = 20


def with_robust_errors(model: Model, kind: Kind, column: str, lags: int | None) -> Model:
    fitted, covariance = require_errors(model, "Robust Errors")
    if isinstance(fitted, LinearFit) and fitted.curve_df:
        raise InputError(
            "Robust errors would leave out the doubt that comes of smoothing. Use powers or a log "
            "in place of smooth()."
        )
    if column.strip() and kind in ("HC3", "HC1"):
        raise InputError(f'{kind} takes no column. Clear it, or choose "clustered".', "column")
    if lags is not None and kind != "newey-west":
        raise InputError('Only "newey-west" takes lags. Clear them, or choose that kind.', "lags")
    training = model.require_training("Robust Errors")
    rows, size, df = model.n_rows, fitted.n_parameters, covariance.df
    words: str = kind
    if kind == "clustered":
        if not column.strip():
            raise InputError("Choose the column that holds each row's cluster.", "column")
        sums = _sums_by(fitted, training, column)
        if len(sums) < 2:
            raise InputError(f'"{column}" has only one cluster. Choose another column.', "column")
        if len(sums) < _FEW_CLUSTERS:
            warn(f"With only {len(sums)} clusters, these errors tend to be too small.")
        squares = sums.T @ sums * (len(sums) / (len(sums) - 1) * (rows - 1) / (rows - size))
        words = f"clustered ({counted(len(sums), 'group')} of {column})"
        df = min(df, len(sums) - 1) if np.isfinite(df) else df
    elif kind == "newey-west":
        sums = (
            _sums_by(fitted, training, column, timed=True)
            if column.strip()
            else _in_order(fitted, training)
        )
        lags = int(4 * (len(sums) / 100) ** (2 / 9)) if lags is None else lags
        if lags >= len(sums):
            raise InputError(f"There are only {len(sums):,} times. Use fewer lags.", "lags")
        squares, words = _with_lags(sums, lags), f"Newey-West ({counted(lags, 'lag')})"
    else:
        found = training.reduce(partial(_squares, fitted, kind == "HC3"))
        if found.exact:
            warn(
                f"The fit passes through {counted(found.exact, 'row')} whatever the target is, as "
                "with a level of one row. The errors of the terms that rest on them are too small."
            )
        squares = found.squares * (1 if kind == "HC3" else rows / (rows - size))
    note(f"{words} errors")
    sizes, axes = np.linalg.eigh(squares)
    robust = covariance.root @ (axes * np.sqrt(sizes.clip(0)))
    changed: Any = fitted
    covariance = replace(covariance, robust=robust, kind=words, df=df)
    return replace(model, fitted=replace(changed, covariance=covariance))


@dataclass(frozen=True, eq=False)
class _Squares:
    squares: Floats
    exact: int

    def __add__(self, other: "_Squares") -> "_Squares":
        return _Squares(self.squares + other.squares, self.exact + other.exact)


@np.errstate(all="ignore")
def _pulls(fitted: Parametric, cases: Cases) -> tuple[Floats, Floats]:
    """What multiplies each row's gradient in its score, and in its leverage."""
    mean = fitted.predict(cases)
    weights = fitted.working_weights(cases, mean)
    return np.nan_to_num((cases.target - mean) * weights / fitted.link.slope(mean)), weights


def _squares(fitted: Parametric, inflated: bool, cases: Cases) -> _Squares:
    assert fitted.covariance is not None
    root, (pulls, weights) = fitted.covariance.root, _pulls(fitted, cases)
    total = _Squares(np.zeros((root.shape[1],) * 2), 0)
    for rows, gradient in fitted.gradients(cases):
        scores = root.T @ gradient
        leverage = np.einsum("ij,ij->j", scores, scores) * weights[rows]
        exact = leverage > FULL_LEVERAGE
        scores *= pulls[rows] / np.where(exact, np.inf, 1 - leverage if inflated else 1)
        total += _Squares(scores @ scores.T, int(exact.sum()))
    return total


def _scores_by(fitted: Parametric, cases: Cases, codes: np.ndarray, count: int) -> Floats:
    """The sum of the scores of the rows with each code, a code to a row."""
    from scipy.sparse import csr_array

    assert fitted.covariance is not None
    root, (pulls, _) = fitted.covariance.root, _pulls(fitted, cases)
    sums = np.zeros((count, len(root)))
    for rows, gradient in fitted.gradients(cases):
        present, places = np.unique(codes[rows], return_inverse=True)
        sums[present] += csr_array((pulls[rows], (places, np.arange(len(places))))) @ gradient.T
    return sums @ root


def _keyed(
    fitted: Parametric, reader: CaseReader, name: str, partition: Partition
) -> tuple[pa.Array, Floats]:
    data = partition.read()
    cases, used, _, _ = reader.read(partition, data)
    codes, values = levels.encode(data.column(_KEY))
    codes = codes if used is None else codes[used]
    if np.isnan(codes).any():
        raise InputError(f'"{name}" is missing in some rows. Fill them, or drop them.', "column")
    present, places = np.unique(codes.astype(np.intp), return_inverse=True)
    keys = pa.array([values[code] for code in present], data.schema.field(_KEY).type)
    return keys, _scores_by(fitted, cases, places, len(present))


def _sums_by(fitted: Parametric, training: Training, column: str, timed: bool = False) -> Floats:
    """The scores summed for each value of a column, in rising order."""
    import pyarrow.compute as pc

    table = training.features.table
    name = table.usable(column) if timed else table.find(column)
    if timed and table.kind(name) not in ("number", "date"):
        raise InputError(f'"{name}" is not a number or a date. Choose another.', "column")
    keyed = training.table.beside(table.select([name]).renamed({name: _KEY}))
    keys, parts = zip(*keyed.map(partial(_keyed, fitted, training.reader, name)), strict=True)
    ranks = np.array(pc.rank(pa.concat_arrays(keys), tiebreaker="dense").to_pylist(), np.intp) - 1
    sums = np.zeros((ranks.max() + 1, parts[0].shape[1]))
    np.add.at(sums, ranks, np.concatenate(parts))
    return sums


def _in_order(fitted: Parametric, training: Training) -> Floats:
    """Each row's score, in the table's order."""
    complete = training.where(training.complete_rows())
    size = 24 * complete.table.n_rows * int(fitted.n_parameters)
    memory.reserve(size, "A score for each row", "Choose a column of times, or use fewer rows.")
    scores = np.concatenate(list(complete.map(partial(_each_row, fitted))))
    return np.asarray(scores[complete.table.row_ids.order])


def _each_row(fitted: Parametric, cases: Cases) -> Floats:
    return _scores_by(fitted, cases, np.arange(cases.n_rows), cases.n_rows)


def _with_lags(scores: Floats, lags: int) -> Floats:
    """Squares of moving sums hold each pair of rows as often as Bartlett's weights ask."""
    edge = np.zeros((lags + 1, scores.shape[1]))
    totals = np.vstack([edge, scores, edge[1:]]).cumsum(0)
    windows = totals[lags + 1 :] - totals[: -lags - 1]
    return np.asarray(windows.T @ windows / (lags + 1))
