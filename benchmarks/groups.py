"""A model with limits for each group of made-up rows, beside a pandas loop over statsmodels.

    python benchmarks/groups.py [CASE...]

Both sides start from a pandas frame and end with one. They run in turn, the best of three counts,
and the answers must agree.
"""

import sys
import time
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import statsmodels.api as sm

from fitgraph import nodes

REPEATS = 3


class Case(NamedTuple):
    title: str
    groups: int = 1_000
    rows: int = 1_000_000
    terms: str = "a, b, c"
    uneven: bool = False
    named: bool = False
    missing: float = 0.0
    logistic: bool = False
    predicts: bool = False


CASES = {
    "even": Case("1,000 groups"),
    "uneven": Case("Uneven in size and level, with names", uneven=True, named=True),
    "missing": Case("2% of two columns missing", missing=0.02),
    "category": Case("With a category of four levels", terms="a, b, c, season"),
    "few": Case("50 groups", groups=50),
    "many": Case("10,000 groups", groups=10_000),
    "logistic": Case("Logistic", logistic=True),
    "predict": Case("Fitted, and each row predicted", predicts=True),
}


def made_up(case: Case) -> pd.DataFrame:
    chance = np.random.default_rng(0)
    frame = pd.DataFrame(chance.normal(size=(case.rows, 4)), columns=list("abcy"))
    shares = chance.lognormal(0, case.uneven, case.groups) + 0.05
    store = chance.choice(case.groups, case.rows, p=shares / shares.sum())
    if case.uneven:
        frame["a"] = (frame.a + 5) * chance.lognormal(0, 1, case.groups)[store]
    frame["y"] = (frame.y + frame.a > 0).astype(float) if case.logistic else frame.y + frame.a
    frame["store"] = (
        np.char.mod("store %04d", np.arange(case.groups))[store] if case.named else store
    )
    if "season" in case.terms:
        frame["season"] = chance.choice(["autumn", "spring", "summer", "winter"], case.rows)
    for name in "ab":
        frame.loc[chance.random(case.rows) < case.missing, name] = np.nan
    return frame


def with_fitgraph(frame: pd.DataFrame, case: Case) -> pd.DataFrame | pd.Series:
    groups = nodes.split_by_group(frame, "store")
    fit = nodes.logistic if case.logistic else nodes.solve
    models = fit(*nodes.build_features(groups, "y", case.terms)).model
    if case.predicts:
        return nodes.predict(models, frame).to_pandas()
    terms = nodes.summarize_model(models).terms.to_pandas()
    return terms[["coefficient", "std_error", "low", "high"]]


def with_statsmodels(frame: pd.DataFrame, case: Case) -> pd.DataFrame | pd.Series:
    """On plain columns, which is nearly three times as quick as with its formulas."""
    names = ["a", "b", "c"]
    if "season" in case.terms:
        frame = pd.get_dummies(frame, columns=["season"], drop_first=True, dtype=float)
        names += [name for name in frame.columns if name.startswith("season")]
    results = {}
    for store, rows in (frame.dropna() if case.missing else frame).groupby("store"):
        columns = sm.add_constant(rows[names])
        if case.logistic:
            found = sm.Logit(rows.y, columns).fit(disp=False)
        else:
            found = sm.OLS(rows.y, columns).fit()
        if case.predicts:
            results[store] = found.predict(columns)
            continue
        limits = found.conf_int()
        table = {"coefficient": found.params, "std_error": found.bse, "low": limits[0]}
        results[store] = pd.DataFrame({**table, "high": limits[1], "p": found.pvalues})
    if case.predicts:
        return pd.concat(results.values()).sort_index()
    return pd.concat(results).drop(columns="p")


def measure(case: Case) -> None:
    frame, seconds, answers = made_up(case), {}, {}
    for job in (with_fitgraph, with_statsmodels) * (1 if case.groups > 5_000 else REPEATS):
        start = time.perf_counter()
        answers[job] = job(frame, case).to_numpy()
        seconds[job] = min(seconds.get(job, np.inf), time.perf_counter() - start)
    np.testing.assert_allclose(*answers.values(), rtol=1e-6, atol=1e-9)
    own, other = seconds.values()
    print(f"| {case.title} | {own:.2f} | {other:.2f} | {other / own:.1f}× |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| Case | Seconds | The loop's | Faster by |\n|---|--:|--:|--:|")
    for name in sys.argv[1:] or CASES:
        measure(CASES[name])
