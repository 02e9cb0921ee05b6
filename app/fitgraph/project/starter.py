"""A first graph for a data file.

It holds a straight line and Find a Model, compares them on rows that neither saw, and passes the
one that it recommends to Cross-Validate, Effects Plot and Check Model.
"""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from fitgraph.document.graph import Graph, Node, Note, Port
from fitgraph.engine.lists import call
from fitgraph.engine.paths import relative_text
from fitgraph.engine.registry import Registry
from fitgraph.runtime.context import step
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, suggest
from fitgraph.sdk import NodeSpec, Reads, Table
from fitgraph.tables.columns import is_row_counter, kind_of, meant_kind, to_floats

if TYPE_CHECKING:
    from fitgraph.project.first_look import Plan

DATASET_READER = "table.read_dataset"

_STREAM_ABOVE_BYTES = 2**30
_SAMPLE_ROWS = 50_000
_NAMED_IN_NOTE = 8
# Two rows of nodes are as many as a laptop's screen shows legibly.
_COLUMN = 266
_LAYOUT = {
    "source": (0, 0),
    "target": (0, 330),
    "design": (_COLUMN, 0),
    "candidates": (_COLUMN, 330),
    "fit": (2 * _COLUMN, 0),
    "search": (2 * _COLUMN, 350),
    "summary": (3 * _COLUMN, 0),
    "compare": (3 * _COLUMN, 350),
    "effects": (4 * _COLUMN, 0),
    "check": (4 * _COLUMN, 400),
    "errors": (5 * _COLUMN, 0),
    "validation": (5 * _COLUMN, 310),
}


class Starter(NamedTuple):
    """`left_out` gives the reason for each column that is no term of the line. The graph's note
    repeats that and the `cautions`.
    """

    graph: Graph
    left_out: dict[str, str]
    cautions: list[str]


def reader_for(path: Path, registry: Registry) -> NodeSpec:
    """The node that reads this file or folder as a table, by its ending."""
    readers = [
        spec
        for spec in registry.readers()
        for port in spec.read_ports[:1]
        if [output.type.kind for output in spec.outputs] == ["table"]
        and path.name.lower().endswith(_rule(spec, port).extensions)
    ]
    large = path.is_file() and path.stat().st_size > _STREAM_ABOVE_BYTES
    if path.is_dir() or (large and registry[DATASET_READER] in readers):
        return registry[DATASET_READER]
    in_memory = (spec for spec in readers if spec.type != DATASET_READER)
    return next(in_memory, registry["table.read_csv"])


def _rule(spec: NodeSpec, port: str) -> Reads:
    return spec.input_named[port].hint(Reads) or Reads()


def read_data(path: Path, registry: Registry, missing: str = "") -> Table:
    """The table in a data file. Raises InputError."""
    reader = reader_for(path, registry)
    # The graph's own reader repeats any warning.
    with step():
        (table,) = call(reader, {reader.read_ports[0]: path.absolute(), "missing": missing})
    assert isinstance(table, Table)
    return table


def possible_targets(table: Table) -> list[str]:
    """The columns that can be predicted: numbers, and two labels such as Yes and No."""
    fields = [field for field in table.schema if not is_row_counter(field)]
    texts = table.select(field.name for field in fields if meant_kind(field) == "text")
    seen = texts.sample(_SAMPLE_ROWS).to_arrow()
    two = {name for name in texts.names if len(seen[name].drop_null().unique()) == 2}
    return [f.name for f in fields if meant_kind(f) in ("number", "boolean") or f.name in two]


def starter_graph(
    data: Path,
    target: str,
    registry: Registry,
    folder: Path,
    table: Table | None = None,
    missing: str = "",
) -> Starter:
    """A graph to be saved in `folder`. Give `table` if `read_data` has been called already."""
    from fitgraph.modelling.checks.columns import marker_findings
    from fitgraph.project.candidates import choose
    from fitgraph.project.first_look import plan_for

    table = read_data(data, registry, missing) if table is None else table
    target = table.find(target)
    if target not in (possible := possible_targets(table)):
        raise InputError(
            f'"{target}" holds neither numbers nor just two labels, so it cannot be predicted. '
            + suggest("", possible)
        )
    table.usable(target)
    reader = reader_for(data, registry)
    if missing and "missing" not in reader.input_named:
        raise InputError(f"{data} declares its own missing values. Leave the markers out.")
    sample = _first_rows(table, target)
    columns = choose(sample, target)
    plan = plan_for(Table.from_arrow(sample), target, columns, registry)

    settings = {reader.read_ports[0]: relative_text(data, folder)}
    source = Node(reader.type, {**settings, "missing": missing} if missing else settings)
    graph = _graph(source, reader, target, plan)
    numeric = [n for n in (target, *columns.searched) if kind_of(sample[n].type) == "number"]
    cautions = [f.message for f in marker_findings({n: to_floats(sample[n]) for n in numeric})]
    note = _note(target, plan, columns.reasons, cautions, graph)
    graph = replace(graph, title=f"What drives {target} in {data.stem}", notes={"about": note})
    return Starter(graph, columns.reasons, cautions)


def _first_rows(table: Table, target: str) -> pa.Table:
    """Rows that have the target: runs of neighbours, so that counters and time can be seen."""
    if table.n_rows <= _SAMPLE_ROWS:
        data = table.collect()
    else:
        filled = [partition for partition in table.partitions() if partition.n_rows]
        chosen = filled[:: -(-len(filled) // 8)]
        data = pa.concat_tables(part.head(_SAMPLE_ROWS // len(chosen)).read() for part in chosen)
        # One long run may all be of one kind, in a sorted file.
        if len(chosen) < 4:
            whole = table.sample(20 * _SAMPLE_ROWS).to_arrow()
            starts = range(0, len(whole), max(1_000, len(whole) // (_SAMPLE_ROWS // 1_000)))
            data = pa.concat_tables(whole.slice(start, 1_000) for start in starts)
    data = data.filter(data[target].is_valid())
    if not len(data):
        raise InputError(f'"{target}" has no values. Choose another column.')
    return data


def _graph(source: Node, reader: NodeSpec, target: str, plan: "Plan") -> Graph:
    rows = {"table": Port("source", reader.outputs[0].name)}
    nodes = {"source": source}
    inputs = {"data": Port("source", reader.read_ports[0]), "target": Port("design", "target")}
    inputs |= {name: Port("design", name) for name in ("terms", "degree")}
    if plan.searched == plan.line_terms or plan.line is None:
        nodes["design"] = Node("features.build", {"target": target, "terms": plan.searched}, rows)
    else:
        nodes["target"] = Node("input.text", {"value": target}, title="Target")
        wires = {**rows, "target": Port("target", "value")}
        nodes["design"] = Node("features.build", {"terms": plan.line_terms}, wires)
        title = "Columns to try"
        nodes["candidates"] = Node("features.build", {"terms": plan.searched}, wires, title)
        inputs |= {"target": Port("target", "value"), "candidates": Port("candidates", "terms")}

    def built(builder: str) -> dict[str, Port]:
        return {name: Port(builder, name) for name in ("features", "target")}

    nodes["search"] = Node(
        "fit.auto", wires=built("candidates" if "candidates" in nodes else "design")
    )
    line = model = Port("search", "model")
    if plan.line is not None:
        line, model = Port("fit", "model"), Port("compare", "model")
        title = "Logistic regression" if plan.yes_or_no else "Straight line"
        nodes["fit"] = Node(plan.line, wires=built("design"), title=title)
        metric = "log_loss" if plan.yes_or_no else "rmse"
        rivals = {"model1": line, "model2": Port("search", "model")}
        nodes["compare"] = Node("score.compare_models", {"metric": metric, **plan.folds}, rivals)
    nodes |= {
        "summary": Node("model.summary", wires={"model": line}),
        "validation": Node("score.cross_validate", plan.folds, {"model": model}),
        "effects": Node("plot.effects", wires={"model": model}),
        "check": Node("model.check", wires={"model": model}),
        "errors": Node("plot.residuals", wires={"model": model}),
    }
    if plan.yes_or_no:
        nodes["errors"] = Node("plot.roc", wires={"predicted": model})
    scores = ("rmse", "mae", "auc", "log_loss") if plan.yes_or_no else ("rmse", "mae", "r_squared")
    outputs = {
        **({"verdict": Port("compare", "verdict")} if "compare" in nodes else {}),
        "model": model,
        "drivers": Port("effects", "sentences"),
        "effects": Port("effects", "effects"),
        **{f"validation_{name}": Port("validation", name) for name in scores},
        "findings": Port("check", "findings"),
        "coefficients": Port("summary", "terms"),
        "statistics": Port("summary", "statistics"),
        "fit_plot": Port("effects", "plot"),
        "roc_plot" if plan.yes_or_no else "residual_plot": Port("errors", "plot"),
    }
    layout = {key: _LAYOUT[key] for key in nodes}
    if plan.yes_or_no:
        # The ROC plot above it is taller than a residual plot.
        layout["validation"] = (5 * _COLUMN, 400)
    return Graph(nodes, inputs=inputs, outputs=outputs, layout=layout)


def _note(
    target: str, plan: "Plan", reasons: dict[str, str], cautions: list[str], graph: Graph
) -> Note:
    lines = [*plan.remarks, *cautions]
    if plan.line is not None:
        lines.insert(0, f"Two models of {target} are tried on unseen rows, and the better goes on.")
    lines += [
        f"Left out: {n} is {why[:160]}." for n, why in islice(reasons.items(), _NAMED_IN_NOTE)
    ]
    if len(reasons) > _NAMED_IN_NOTE:
        lines.append(f"So are {len(reasons) - _NAMED_IN_NOTE:,} more columns.")
    # It takes the room under the first nodes.
    top, width = (450, 230) if "target" in graph.nodes else (350, _COLUMN + 230)
    return Note("\n".join(lines), (0, top), width)
