"""fitgraph export"""

from pathlib import Path
from typing import Annotated

import typer

from fitgraph.cli.messages import complain_of, say
from fitgraph.cli.options import GraphPath, NodeFiles, require_ending
from fitgraph.engine.registry import Registry
from fitgraph.export.opening import open_graph
from fitgraph.export.script import write_script


def command(
    graph: GraphPath,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="SCRIPT.py", help="The script to write.")
    ],
    nodes: NodeFiles = None,
) -> None:
    """Write a graph as a Python script."""
    require_ending(output, ".py")
    registry = Registry.installed(nodes or ())
    opened = open_graph(graph, registry)
    complain_of(registry.warnings)
    # A zip's own folder is temporary, so its data goes beside the script.
    folder = output.absolute().parent if opened.packed else opened.folder
    opened.copy_data(folder)
    write_script(opened.graph, registry, folder, output, opened.path)
    say(f"Wrote {output}{', with the data from the zip beside it' if opened.packed else ''}.")
