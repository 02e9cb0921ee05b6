"""fitgraph pack"""

from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal

from fitgraph.cli.messages import complain_of, say
from fitgraph.cli.options import GraphPath, NodeFiles, require_ending
from fitgraph.cli.progress import working_on
from fitgraph.engine.registry import Registry
from fitgraph.export.opening import open_graph
from fitgraph.export.pack import pack
from fitgraph.runtime.errors import counted


def command(
    graph: GraphPath,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE.zip", help="The zip to write.")
    ],
    nodes: NodeFiles = None,
) -> None:
    """Zip a graph with the data that it reads."""
    require_ending(output, ".zip")
    registry = Registry.installed(nodes or ())
    opened = open_graph(graph, registry)
    with working_on("packing"):
        packed = pack(opened.graph, registry, opened.folder, output, opened.path)
    say(f"Wrote {output} with the graph and {counted(len(packed.files), 'data file')}.")
    for file in packed.files:
        origin = f", from outside the graph's folder: {file.source}" if file.outside else ""
        say(f"  {file.name} ({decimal(file.size)}){origin}")
    complain_of([*registry.warnings, *packed.warnings])
