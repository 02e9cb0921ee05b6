"""One self-contained HTML page about a run. All text is escaped, and the page runs no script."""

import base64
import hashlib
import platform
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import NamedTuple

import jinja2

from fitgraph.charts.plot import PlotStyle
from fitgraph.display.json_output import value_json
from fitgraph.display.presentation import Block, Grid, Label, blocks_of
from fitgraph.document.graph import Graph, Node
from fitgraph.document.topology import in_file_order
from fitgraph.engine.interface import Outcome, input_value
from fitgraph.engine.paths import rewrite_paths, typed_paths
from fitgraph.engine.registry import Registry
from fitgraph.engine.results import NodeResult
from fitgraph.engine.specs import Specs, with_packages
from fitgraph.export import picture
from fitgraph.export.exhibits import Exhibit
from fitgraph.export.finished_run import FinishedRun
from fitgraph.export.story import parts_of
from fitgraph.export.wording import in_words
from fitgraph.project.opening import read_guard, stem_of
from fitgraph.runtime.context import checkpoint, step
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import FitgraphError
from fitgraph.runtime.files import bundled, fingerprint, write_atomically
from fitgraph.runtime.text import shortened
from fitgraph.sdk import Items, Plot, Reads

_MOST_ROWS = 60
_SETTING_CHARACTERS = 300
_LIBRARIES = ("numpy", "pyarrow", "scipy", "scikit-learn", "matplotlib")


class Section(NamedTuple):
    title: str
    blocks: list[Block]


class DataFile(NamedTuple):
    name: str
    size: str
    digest: str


def write_report(
    target: Path,
    graph: Graph,
    registry: Registry,
    results: Mapping[str, NodeResult],
    folder: Path,
    graph_file: Path | None = None,
) -> None:
    """Save the page for these results. `folder` is what the graph's paths are relative to."""
    guard = read_guard(graph, registry, folder, results, [graph_file] if graph_file else [])
    guard.require_unread(target)
    page = report_html(graph, registry, results, folder, graph_file)
    write_atomically(target, page.encode(errors="replace"))


def report_html(
    graph: Graph,
    registry: Registry,
    results: Mapping[str, NodeResult],
    folder: Path,
    graph_file: Path | None = None,
) -> str:
    specs = Specs(registry, graph)
    of_node = specs.of_graph(graph)
    outcome = Outcome.of(graph, specs, results)
    run = FinishedRun(graph, specs, results)
    titles = {id_: node.title or of_node[id_].title for id_, node in graph.nodes.items()}
    public = rewrite_paths(graph, registry, lambda typed: _public(typed.located(folder), folder))
    steps = [
        (titles[id_], _settings(public.nodes[id_]), results[id_].notes if id_ in results else ())
        for id_ in in_file_order(graph)
    ]
    typed = typed_paths(graph, registry)
    rules = {path.located(folder): path.rule for path in typed if isinstance(path.rule, Reads)}
    template = _templates().get_template("report.html")
    return template.render(
        title=graph.title or _plain_title(run, graph_file),
        description=graph.description,
        made=datetime.now().astimezone().strftime("%d %B %Y, %H:%M %Z"),
        errors=[(n and titles[n], text) for n, text in outcome.errors],
        inputs={name: _setting(input_value(public, specs, p)) for name, p in graph.inputs.items()},
        parts=[
            (part, [_shown(exhibit, folder) for exhibit in part.exhibits]) for part in parts_of(run)
        ],
        notes=[note.text for note in sorted(graph.notes.values(), key=lambda n: n.position[::-1])],
        picture=picture.picture_of(graph, of_node, results),
        box=(picture.BOX_WIDTH, picture.BOX_HEIGHT),
        steps=steps,
        files=list(_data_files(results, folder, rules)),
        versions=_versions(graph, registry),
    )


def outputs_html(outputs: Mapping[str, object]) -> str:
    """Named values as a fragment, for a notebook."""
    sections = [_section(name, value, 10) for name, value in outputs.items()]
    return _templates().get_template("sections.html").render(sections=sections)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("resources") / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["grid"] = lambda block: isinstance(block, Grid)
    environment.tests["label"] = lambda block: isinstance(block, Label)
    environment.tests["card"] = _is_card
    environment.filters["words"] = in_words
    environment.filters["png"] = _png
    environment.filters["paragraphs"] = lambda text: re.split(r"\n\s*\n", text.strip())
    return environment


def _is_card(section: Section) -> bool:
    return (
        len(section.blocks) == 1 and isinstance(line := section.blocks[0], str) and len(line) < 24
    )


def _png(plot: Plot) -> str:
    checkpoint()
    return base64.b64encode(plot.image("png", PlotStyle(), scale=2)).decode()


def _section(title: str, value: object, most_rows: int = _MOST_ROWS) -> Section:
    try:
        return Section(title, list(blocks_of(value, most_rows)))
    except FitgraphError as error:
        return Section(title, [f"cannot be shown: {error}"])


def _plain_title(run: FinishedRun, graph_file: Path | None) -> str:
    if run.model is not None:
        return f"A model of {run.model.target.name}"
    return stem_of(graph_file) if graph_file else "Report"


def _settings(node: Node) -> list[str]:
    typed = {name: value for name, value in node.values.items() if name not in node.wires}
    # Pasted rows are the user's data, as much as a file's are.
    if node.type == "table.enter" and "text" in typed:
        typed["text"] = "kept in the graph"
    return [f"{in_words(name)}: {_setting(value)}" for name, value in typed.items()]


def _shown(exhibit: Exhibit, folder: Path) -> Section:
    section = _section(exhibit.caption, _without_folders(exhibit.value, folder))
    if exhibit.statistical:
        section.blocks[:] = (_worded(b) if isinstance(b, Grid) else b for b in section.blocks)
    return section


def _worded(grid: Grid) -> Grid:
    """A grid of statistics has their names across its top, or else down its side."""
    if grid.header and grid.header[0]:
        return replace(grid, header=[in_words(name) for name in grid.header])
    return replace(grid, rows=[[in_words(name), *rest] for name, *rest in grid.rows])


def _setting(value: object) -> str:
    text = value if isinstance(value, str) else "" if value is None else value_json(value).decode()
    return shortened(text, _SETTING_CHARACTERS)


def _public(path: Path, folder: Path) -> str:
    """A report is for other people, who need not see where its maker keeps files."""
    folder = folder.absolute()
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name


def _without_folders(value: object, folder: Path) -> object:
    if isinstance(value, Items):
        paths = any(isinstance(item, Path) for item in value)
        return Items([_without_folders(v, folder) for v in value], value.labels) if paths else value
    return _public(value, folder) if isinstance(value, Path) else value


def _data_files(
    results: Mapping[str, NodeResult], folder: Path, rules: Mapping[Path, Reads]
) -> Iterator[DataFile]:
    read = {Path(file): mark for result in results.values() for file, mark in result.files.items()}
    for source, mark in read.items():
        name = _public(source, folder)
        try:
            with step():
                files = rules.get(source, Reads(("",), folder=True)).files_at(source)
        except (FitgraphError, OSError):
            files = []
        digests = list(map(_digest, files))
        if not digests:
            yield DataFile(name, "", "not found")
        elif fingerprint(source) != mark:
            yield DataFile(name, "", "changed since these results were computed")
        else:
            for file, digest in zip(files, digests, strict=True):
                inner = Path(name, file.relative_to(source)).as_posix()
                yield DataFile(inner, f"{file.stat().st_size:,}", digest)


def _digest(file: Path) -> str:
    checkpoint()
    try:
        with file.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def _versions(graph: Graph, registry: Registry) -> dict[str, str]:
    found = {"fitgraph": version("fitgraph"), "Python": platform.python_version()}
    for package in (*_LIBRARIES, *with_packages(graph, registry).packages.values()):
        try:
            found[package] = version(package)
        except (PackageNotFoundError, ValueError):
            found[package] = "(no version)"
    return found
