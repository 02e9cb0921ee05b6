"""fitgraph new"""

from pathlib import Path
from typing import Annotated

import typer

from fitgraph.cli.messages import say
from fitgraph.cli.options import NodeFiles, require_ending
from fitgraph.cli.progress import working_on
from fitgraph.document.codec import encode, write_graph
from fitgraph.engine.registry import Registry
from fitgraph.engine.specs import with_packages
from fitgraph.export.opening import read_guard
from fitgraph.export.starter import starter_graph
from fitgraph.runtime.errors import InputError


def command(
    data: Annotated[Path, typer.Argument(metavar="DATA", help="A data file or folder.")],
    target: Annotated[str, typer.Option("--target", metavar="COLUMN", help="What to predict.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="GRAPH", help="The .graph.json to write.")
    ],
    nodes: NodeFiles = None,
) -> None:
    """Start a graph that fits a column of a data file."""
    require_ending(output, ".json")
    registry = Registry.installed(nodes or ())
    folder = output.absolute().parent
    with working_on("reading"):
        graph, left_out = starter_graph(data, target, registry, folder)
    read_guard(graph, registry, folder).require_unread(output)
    graph = with_packages(graph, registry)
    if output.exists() and output.read_bytes() not in (b"", encode(graph)):
        raise InputError(f"{output} holds other work. Choose another name, or delete it first.")
    write_graph(graph, output)
    say(f"Wrote {output} with the terms {graph.nodes['design'].values['terms']}.")
    for name, reason in left_out.items():
        say(f'  Left out: "{name}" is {reason}.')
