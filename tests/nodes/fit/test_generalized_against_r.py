"""Logistic and generalized linear models against R's glm and glm.nb."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support import entry, run_nodes

CASES = {
    "binomial_01": ("low", "age, lwt, race, smoke, ht", "fit.logistic", {}),
    "binomial_text": ("type", "glu, bmi, ped, age", "fit.logistic", {}),
    "binomial_trials": ("Menarche", "Age, Age^2", "fit.logistic", {"trials": "Total"}),
    "poisson_exposure": ("Claims", "District, Group, Age", "fit.glm", {"exposure": "Holders"}),
    "gamma_log": ("Volume", "log(Girth), log(Height)", "fit.glm", {}),
    "negative_binomial": ("Days", "Eth, Sex, Age, Lrn", "fit.glm", {}),
}
FAMILIES = {"gamma_log": "gamma", "negative_binomial": "negative binomial"}


@pytest.mark.parametrize("case", CASES)
def test_a_fit_agrees_with_r(reference_data, case):
    folder = reference_data / "r-results"
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))["cases"][case]
    target, terms, method, roles = CASES[case]
    rows = {"table": "@csv.table"}
    inputs = {role: f"@{role}.vector" for role in roles}
    inputs |= {"family": FAMILIES[case]} if case in FAMILIES else {}
    results = run_nodes(
        {
            "csv": entry("table.read_csv", path=expected["data"]),
            **{role: entry("table.column", **rows, name=n) for role, n in roles.items()},
            "terms": entry("features.build", **rows, target=target, terms=terms),
            "fit": entry(method, features="@terms.features", target="@terms.target", **inputs),
            "summary": entry("model.summary", model="@fit.model"),
            "limits": entry("model.intervals", model="@fit.model", rows="@csv.table"),
        },
        folder,
    )

    assert not results["fit"].warnings
    found = results["summary"].outputs["terms"].to_json()
    assert_allclose(found["coefficient"], expected["coefficients"], rtol=1e-9)
    assert_allclose(found["std_error"], expected["standard_errors"], rtol=1e-8)
    assert_allclose(found["p"], expected["p_values"], rtol=1e-5)
    statistics = results["summary"].outputs["statistics"]
    for name in ("deviance", "null_deviance", "log_likelihood", "aic", "dispersion", "theta"):
        if name in expected:
            assert statistics[name] == pytest.approx(expected[name], rel=1e-9), name
    if "theta" in expected:
        # R takes the curvature before its last step in θ. The second figure is from 40 digits.
        assert statistics["theta_std_error"] == pytest.approx(expected["theta_se"], rel=1e-5)
        assert statistics["theta_std_error"] == pytest.approx(0.16103566171498, rel=1e-10)
    limits, places = (
        results["limits"].outputs["table"].to_json(),
        expected["predict"]["rows_from_0"],
    )
    predicted, high = (np.array(limits[name])[places] for name in ("predicted", "confidence_high"))
    assert_allclose(predicted, expected["predict"]["response"], rtol=1e-9)
    link = np.log(high / (1 - high)) if method == "fit.logistic" else np.log(high)
    critical = (found["high"][0] - found["coefficient"][0]) / found["std_error"][0]
    errors = (link - expected["predict"]["link"]) / critical
    assert_allclose(errors, expected["predict"]["link_se"], rtol=1e-7)
