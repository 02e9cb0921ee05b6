"""Past a limit, the refusal comes before the work: each case runs under a cap on memory and CPU."""

import json
import re
import subprocess
import sys

import pytest

from tests.support import entry

resource = pytest.importorskip("resource")

ROWS = "a,b,c,id,y\n" + "".join(f"{i},{i % 7},{i % 11},n{i},{i % 5}\n" for i in range(3_000))
TABLE = {"table": "@rows.table"}
CASES = {
    "formula length": entry("code.block", code="1+" * 60_000 + "1"),
    "formula nesting": entry("code.block", code="-(1+" * 5_000 + "1" + ")" * 5_000),
    "range": entry("list.range", start=1, stop=1e12),
    "span": entry("code.block", code="1..1e12"),
    "typed list": entry("input.number", value=[1] * 100_001),
    "crossed lists": {
        **entry("matrix.ones", rows=[1] * 1_000, columns=[1] * 1_000),
        "lacing": "cross",
    },
    "terms": entry("features.build", **TABLE, terms="a, b, c", degree=100),
    "degree": entry("features.build", **TABLE, terms="a", degree=10**9),
    "levels": entry("features.build", **TABLE, terms="id"),
    "matrix": entry("matrix.ones", rows=10**6, columns=10**6),
    "vector": entry("list.linspace", start=0, stop=1, count=10**12),
    "product": entry("code.block", code="ones(100000, 1) @ ones(1, 100000)"),
}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def test_each_excess_is_refused_by_its_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    graph = tmp_path / "excess.graph.json"
    nodes = {"rows": entry("table.enter", text=ROWS), **CASES}
    graph.write_text(json.dumps({"fitgraph": 1, "nodes": nodes}))

    ended = subprocess.run(
        [sys.executable, "-m", "fitgraph", "run", graph, "--json"],
        capture_output=True,
        preexec_fn=capped,
    )

    errors = {error["node"]: error["message"] for error in json.loads(ended.stdout)["errors"]}
    assert ended.returncode == 1 and errors.keys() == CASES.keys()
    assert {n: m for n, m in errors.items() if not re.search("limit|at most|more than", m)} == {}
