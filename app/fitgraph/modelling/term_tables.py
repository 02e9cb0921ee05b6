"""Model Summary's table of coefficients, for one model or for those of many groups."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pyarrow as pa

from fitgraph.modelling.design import Design
from fitgraph.modelling.inference import covariance_of
from fitgraph.modelling.linear_fit import LeastSquaresFit, LinearFit
from fitgraph.modelling.model import Model
from fitgraph.modelling.results import Parametric, critical_values
from fitgraph.numerics.arrays import Floats, norms
from fitgraph.runtime.context import checkpoint
from fitgraph.tables.columns import from_numpy, from_strings
from fitgraph.tables.items import Items, with_labels
from fitgraph.tables.moving import taken
from fitgraph.tables.table import Table


def term_table(model: Model, level: float = 0.95) -> Table:
    """A row for each coefficient. Without a covariance, only its value is known."""
    own = model.fitted.term_table()
    return Table.from_arrow(_rows([model], level)) if own is None else own


def stacked_term_tables(models: Items[Model], level: float = 0.95) -> Table:
    """Each model's `term_table` in turn, after columns that tell the models apart."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for place, model in enumerate(models):
        alike[_shape_of(model) or place].append(place)
    parts, owners = [], []
    for places in alike.values():
        checkpoint()
        own = models[places[0]].fitted.term_table()
        parts.append(_rows([models[p] for p in places], level) if own is None else own.to_arrow())
        owners.append(np.repeat(places, parts[-1].num_rows // len(places)))
    data, owner = pa.concat_tables(parts, promote_options="permissive"), np.concatenate(owners)
    order = np.argsort(owner, kind="stable")
    return with_labels(taken(data, order), models, owner[order])


def _shape_of(model: Model) -> Hashable | None:
    """The same for least-squares fits that differ only in their numbers."""
    fitted = model.fitted
    if type(fitted) is not LeastSquaresFit or fitted.covariance is None:
        return None
    robust = fitted.covariance.robust
    shape = None if robust is None else robust.shape
    return id(fitted.basis), model.design.names, fitted.kept.tobytes(), shape


@np.errstate(all="ignore")
def _rows(models: Sequence[Model], level: float) -> pa.Table:
    """For one model, or for several of one shape."""
    fitted, design = models[0].fitted, models[0].design
    names, columns = _tests(models, level)
    if len(models) > 1:
        assert isinstance(fitted, LeastSquaresFit)
        roots = np.array([c.root for c in map(covariance_of, models) if c])
        columns["vif"] = fitted.inflation(design, roots).ravel()
    elif isinstance(fitted, Parametric):
        columns = fitted.describe_terms(design, columns)
    columns.setdefault("vif", np.full(len(names), np.nan))
    if isinstance(fitted, LinearFit) and fitted.curve_df:
        names, columns = _with_whole_curves(design, fitted.curve_df, columns)
    arrays = [from_strings(names * len(models)), *map(from_numpy, columns.values())]
    return pa.Table.from_arrays(arrays, ["term", *columns])


def _tests(models: Sequence[Model], level: float) -> tuple[list[str], dict[str, Floats]]:
    """The terms' names, and the columns that every result has, with each model's rows in turn."""
    from scipy.special import stdtr

    fitted, design = models[0].fitted, models[0].design
    unknown = dict.fromkeys(design.names, math.nan)
    known = [m.fitted.coefficients if isinstance(m.fitted, Parametric) else unknown for m in models]
    coefficients = np.array([[*each.values()] for each in known], np.float64)
    errors, df = np.full(coefficients.shape, np.nan), np.array(np.nan)
    covariances = [c for c in map(covariance_of, models) if c]
    if covariances and isinstance(fitted, Parametric):
        factors = np.array([covariance.factor for covariance in covariances])
        errors = norms(fitted.to_coefficients(design) @ factors, 2)
        df = np.array([[covariance.df] for covariance in covariances], np.float64)
    t, reach = coefficients / errors, critical_values(df, level) * errors
    columns = {
        "coefficient": coefficients,
        "std_error": errors,
        "t": t,
        "p": 2 * stdtr(df, -abs(t)),
        "low": coefficients - reach,
        "high": coefficients + reach,
    }
    return list(known[0]), {name: column.ravel() for name, column in columns.items()}


def _with_whole_curves(
    design: Design, curve_df: Mapping[str, float], columns: dict[str, Floats]
) -> tuple[list[str], dict[str, Floats]]:
    """A bend's coefficient means nothing by itself, so a curve has one row, with its `df`."""
    parts = {place for places in design.curve_columns.values() for place in places}
    plain = [place for place in range(len(design.names)) if place not in parts]
    blanks = np.full(len(curve_df), np.nan)
    columns = {name: np.append(column[plain], blanks) for name, column in columns.items()}
    columns["df"] = np.append(
        np.isfinite(columns["coefficient"][: len(plain)]), [*curve_df.values()]
    )
    return [*(design.names[place] for place in plain), *curve_df], columns
