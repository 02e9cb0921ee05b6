"""fitgraph predict"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import click

from fitgraph.cli import interrupt, options
from fitgraph.cli.messages import complain_of, say
from fitgraph.cli.progress import progress_bar
from fitgraph.cli.settings import with_settings
from fitgraph.document.graph import Graph, Node, Port
from fitgraph.engine.evaluator import Evaluator, RunOptions
from fitgraph.engine.file_access import FileAccess
from fitgraph.engine.interface import Outcome
from fitgraph.engine.registry import Registry
from fitgraph.engine.results import NodeResult
from fitgraph.engine.specs import Specs
from fitgraph.expressions.syntax import Name
from fitgraph.project.starter import DATASET_READER, reader_for
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import InputError, counted
from fitgraph.sdk import Model, Table
from fitgraph.tables.columns import markers_of

_WRITERS = {".csv": "file.write_csv", ".parquet": "file.write_parquet", ".xlsx": "file.write_excel"}
_WHOLE_FILE_BYTES = 2**28


@click.command()
@options.model_argument
@options.data_argument
@options.output_option("FILE.csv", *_WRITERS)
@options.set_option("Set an input of the reader, as in missing=-999.")
@options.scheduler_option
def command(
    model: Path, data: Path, output: Path, settings: Sequence[str], scheduler: str | None
) -> None:
    """Write a file's columns plus `predicted`, from a saved model."""
    FileAccess(Path.cwd(), protected=[model, data]).require_unread(output)
    registry = Registry.installed()
    graph, _ = with_settings(_graph(model, data, output, registry), registry, settings)
    with progress_bar() as on_progress:
        how = RunOptions(
            write=True,
            allowed=[path.absolute() for path in (model, data, output)],
            scheduler=scheduler,
            cancel=interrupt.stop,
            on_progress=on_progress,
        )
        evaluator = Evaluator(registry)
        results = evaluator.run(Graph({n: graph.nodes[n] for n in ("model", "data")}), how)
        if results["model"].ok and results["data"].ok:
            graph = _keeping_labels(graph, results)
        results = evaluator.run(graph, how)
    if not results["model"].ok:
        raise InputError(results["model"].message)
    outcome = Outcome.of(graph, Specs(registry, graph), results)
    complain_of(
        dict.fromkeys(m.message for m in outcome.warnings),
        dict.fromkeys(m.message for m in outcome.errors),
    )
    if outcome.errors:
        raise SystemExit(1)
    table = results["rows"].outputs["table"]
    assert isinstance(table, Table)
    say(f"Wrote {counted(table.n_rows, 'row')} to {output}.")


def _graph(model: Path, data: Path, output: Path, registry: Registry) -> Graph:
    """A workbook is read whole, and so is a modest text file, which is then parsed only once."""
    reader = reader_for(data, registry)
    if reader.type == "table.read_parquet" or (reader.type == "table.read_csv" and _is_large(data)):
        reader = registry[DATASET_READER]
    rows = Port("data", "table")
    nodes = {
        "model": Node("file.load_model", {"path": str(model)}),
        "data": Node(reader.type, {reader.read_ports[0]: str(data)}),
        "predict": Node("model.predict", wires={"model": Port("model", "model"), "rows": rows}),
        "rows": Node("table.attach", wires={"table": rows, "vector": Port("predict", "predicted")}),
        "write": Node(
            _WRITERS[output.suffix.lower()], {"path": str(output)}, {"table": Port("rows", "table")}
        ),
    }
    settable = [name for name in reader.input_named if name not in reader.read_ports]
    return Graph(nodes, inputs={name: Port("data", name) for name in settable})


def _is_large(text_file: Path) -> bool:
    """A compressed file may be of any size."""
    return text_file.suffix.lower() == ".gz" or text_file.stat().st_size > _WHOLE_FILE_BYTES


def _keeping_labels(graph: Graph, results: Mapping[str, NodeResult]) -> Graph:
    """Read again, as written, the text columns in which a cell such as NA became missing.

    All of them are written out that way. The model gets those where it knows the cell as a level.
    """
    model, table = results["model"].outputs["model"], results["data"].outputs["table"]
    assert isinstance(model, Model) and isinstance(table, Table)
    marked = {field.name: set(markers_of(field)) - {""} for field in table.schema}
    marked = {name: markers for name, markers in marked.items() if markers}
    if not marked:
        return graph
    levels = {
        model.twins.key(factor.formula.name): set(factor.levels)
        for factor in model.design.factors
        if isinstance(factor.formula, Name)
    }
    known = [name for name in marked if marked[name] & levels.get(model.twins.key(name), set())]
    data, rows = graph.nodes["data"], graph.nodes["rows"]

    def reading_as_text(names: Iterable[str]) -> Node:
        typed = [str(data.values.get("text_columns", "")), *(f"`{name}`" for name in names)]
        return replace(data, values={**data.values, "text_columns": ",".join(filter(None, typed))})

    changed = {
        "data": reading_as_text(known),
        "written": reading_as_text(marked),
        "rows": replace(rows, wires={**rows.wires, "table": Port("written", "table")}),
    }
    return replace(graph, nodes={**graph.nodes, **changed})
