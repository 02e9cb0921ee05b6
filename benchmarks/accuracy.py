"""Correct digits on NIST's certified regression sets, beside the usual tools.

    python benchmarks/accuracy.py FOLDER

FOLDER holds each set as NAME.csv, with the target in `y`, and `certified.json`.
"""

import json
import math
import sys
import warnings
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

from fitgraph import nodes

MOST_DIGITS = 15


def digits(found: list[float], certified: list[str]) -> float:
    """The fewest correct digits in any of the values. Where 0 is certified, decimal places."""
    errors = [
        abs(a - float(b)) / (abs(float(b)) or 1) for a, b in zip(found, certified, strict=True)
    ]
    return max(0.0, -math.log10(max(*errors, 10**-MOST_DIGITS)))


def row(path: Path, certified: dict) -> dict[str, float]:
    degree, intercept = certified["degree"] or 1, certified["intercept"]
    built = nodes.build_features(nodes.read_csv(path), "y", degree=degree, intercept=intercept)
    terms, statistics, _ = nodes.summarize_model(nodes.solve(*built).model)
    ours = terms.to_json()
    data = np.loadtxt(path, delimiter=",", skiprows=1)
    y, x = data[:, 0], np.hstack([data[:, 1:] ** power for power in range(1, degree + 1)])
    design = sm.add_constant(x) if intercept else x

    def scikit_learn(**options: float) -> list[float]:
        model = LinearRegression(fit_intercept=intercept, **options).fit(x, y)
        return [model.intercept_] * intercept + model.coef_.tolist()

    coefficients = {
        "fitgraph": ours["coefficient"],
        "NumPy `lstsq`": np.linalg.lstsq(design, y)[0],
        "scikit-learn": scikit_learn(),
        "with `tol=0`": scikit_learn(tol=0),
        "statsmodels": sm.OLS(y, design).fit().params,
        "with QR": sm.OLS(y, design).fit(method="qr").params,
    }
    others = [*ours["std_error"], statistics["residual_sd"], statistics["r_squared"]]
    wanted = [*certified["standard_errors"], certified["residual_sd"], certified["r_squared"]]
    return {
        **{name: digits(found, certified["coefficients"]) for name, found in coefficients.items()},
        "fitgraph's statistics": digits(others, wanted),
    }


def main(folder: Path) -> None:
    warnings.simplefilter("ignore")
    sets = json.loads((folder / "certified.json").read_text())
    rows = {name: row(folder / f"{name}.csv", certified) for name, certified in sets.items()}
    tools = list(next(iter(rows.values())))
    rows["**Worst**"] = {tool: min(found[tool] for found in rows.values()) for tool in tools}
    print(f"| Set | {' | '.join(tools)} |\n|---|{'--:|' * len(tools)}")
    for name, found in rows.items():
        print(f"| {name} | {' | '.join(f'{value:.1f}' for value in found.values())} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
