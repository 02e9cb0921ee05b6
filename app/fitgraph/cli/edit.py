"""fitgraph [GRAPH]"""

from pathlib import Path
from typing import Annotated

import typer

from fitgraph.cli.options import NodeFiles, Scheduler


def command(
    graph: Annotated[Path | None, typer.Argument(metavar="[GRAPH]", help="What to open.")] = None,
    nodes: NodeFiles = None,
    scheduler: Scheduler = None,
) -> None:
    """Open the editor. The word "edit" may be left out."""
    from fitgraph.editor.launch import main

    raise typer.Exit(main(graph, nodes or [], scheduler))
