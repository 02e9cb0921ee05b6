"""The scripts that fitgraph is timed against: `peers.py NAME DATA [SCHEDULER]`.

Each imports only what it uses, and prints its answer as a JSON list. All take the same rows as
fitgraph does, so that the answers can be compared.
"""

import itertools
import json
import sys

import numpy as np

FOLDS = 10
STEPS = 1_000
RATE = 0.02
DEGREES = range(1, 21)


def _keys(rows):
    return np.random.PCG64(0).random_raw(rows)


def _training_mask(rows):
    keys, cut = _keys(rows), rows * 4 // 5
    return keys < np.partition(keys, cut)[cut]


def _folds(rows):
    order = np.argsort(_keys(rows))
    for fold in range(FOLDS):
        test = np.zeros(rows, bool)
        test[order[fold * rows // FOLDS : (fold + 1) * rows // FOLDS]] = True
        yield np.flatnonzero(~test), np.flatnonzero(test)


def _design(x, degree):
    """Column-major, so that each product is written in one stretch."""
    count = x.shape[1]
    pairs = list(itertools.combinations_with_replacement(range(count), 2)) if degree > 1 else []
    design = np.empty((len(x), 1 + count + len(pairs)), order="F")
    design[:, 0], design[:, 1 : count + 1] = 1, x
    for place, (i, j) in enumerate(pairs, count + 1):
        np.multiply(design[:, i + 1], design[:, j + 1], out=design[:, place])
    return design


def _polars(path):
    import polars

    return (polars.read_csv if path.endswith(".csv") else polars.read_parquet)(path)


def _arrays(frame):
    return frame.drop("y").to_numpy(), frame["y"].to_numpy()


def _polars_comparison(path, solve):
    frame = _polars(path)
    mask = _training_mask(len(frame))
    (x, y), (test_x, test_y) = _arrays(frame.filter(mask)), _arrays(frame.filter(~mask))
    del frame
    return [abs(_design(test_x, d) @ solve(_design(x, d), y) - test_y).sum() for d in (1, 2)]


def polars_lstsq(path):
    return _polars_comparison(path, lambda x, y: np.linalg.lstsq(x, y)[0])


def polars_normal_equations(path):
    return _polars_comparison(path, lambda x, y: np.linalg.solve(x.T @ x, y @ x))


def _pipeline(degree):
    """Scaling first, since scikit-learn's answers on raw powers are wrong."""
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures, StandardScaler

    powers = PolynomialFeatures(degree, include_bias=False, order="F")
    return make_pipeline(StandardScaler(), powers, LinearRegression(copy_X=False))


def _pandas(path):
    import pandas

    frame = pandas.read_csv(path, engine="pyarrow")
    return frame.iloc[:, :-1].to_numpy(), frame.iloc[:, -1].to_numpy()


def pandas_sklearn(path):
    x, y = _pandas(path)
    mask = _training_mask(len(y))
    fits = (_pipeline(degree).fit(x[mask], y[mask]) for degree in (1, 2))
    return [abs(fit.predict(x[~mask]) - y[~mask]).sum() for fit in fits]


def sklearn_housing(path):
    x, y = _pandas(path)
    return [_pipeline(degree).fit(x, y).predict([[1650, 3]])[0] for degree in (1, 2)]


def _cross_validated(model, x, y, folds):
    from sklearn.model_selection import cross_val_score

    return -cross_val_score(model, x, y, cv=folds, scoring="neg_mean_absolute_error").mean()


def sklearn_cross_val_score(path):
    x, y = _pandas(path)
    return [_cross_validated(_pipeline(2), x, y, _folds(len(y)))]


def sklearn_sweep(path):
    """Chebyshev columns, since plain powers of degree 20 give a different and wrong answer."""
    from sklearn.linear_model import LinearRegression

    x, y = _pandas(path)
    unit = 2 * (x[:, 0] - x.min()) / np.ptp(x) - 1
    columns, folds = np.polynomial.chebyshev.chebvander(unit, DEGREES[-1]), list(_folds(len(y)))
    model = LinearRegression(copy_X=False, tol=0)
    return [_cross_validated(model, columns[:, 1 : degree + 1], y, folds) for degree in DEGREES]


def numpy_descent(path):
    x, y = _arrays(_polars(path))
    design = _design(x, 2)
    design[:, 1:] -= design[:, 1:].mean(0)
    design[:, 1:] /= design[:, 1:].std(0, ddof=1)
    weights, errors, costs = np.zeros(design.shape[1]), -y, []
    for _ in range(STEPS):
        weights -= RATE / len(y) * (errors @ design)
        errors = design @ weights - y
        costs.append(errors @ errors / (2 * len(y)))
    return costs


def numpy_lstsq(path):
    x, y = _arrays(_polars(path))
    return np.linalg.lstsq(_design(x, 1), y)[0].tolist()


def pyarrow_read(path):
    """The floor: start Python, and parse the file."""
    import pyarrow.csv

    pyarrow.csv.read_csv(path)
    return []


def dask_lstsq(path, scheduler):
    import dask.array
    import dask.dataframe
    from distributed import Client

    with Client(scheduler):
        rows = dask.dataframe.read_parquet(path).to_dask_array(lengths=True)
        keys, cut = _keys(len(rows)), len(rows) * 4 // 5
        keys.partition(cut)
        edges = np.cumsum([0, *rows.chunks[0]])

        def side(degree, training, threshold=keys[cut]):
            def block(values, block_id):
                stream = np.random.PCG64(0).advance(int(edges[block_id[0]]))
                kept = values[(stream.random_raw(len(values)) < threshold) == training]
                return np.column_stack([_design(kept[:, :-1], degree), kept[:, -1]])

            sizes = [int(((k < threshold) == training).sum()) for k in parts]
            chunks = (
                tuple(sizes),
                (_design(np.empty((0, rows.shape[1] - 1)), degree).shape[1] + 1,),
            )
            both = rows.map_blocks(block, chunks=chunks, dtype=float)
            return both[:, :-1], both[:, -1]

        parts = np.split(_keys(len(rows)), edges[1:-1])
        totals = []
        for degree in (1, 2):
            weights = dask.array.linalg.lstsq(*side(degree, True))[0].compute()
            x, y = side(degree, False)
            totals.append(float(abs(x @ weights - y).sum().compute()))
        return totals


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
