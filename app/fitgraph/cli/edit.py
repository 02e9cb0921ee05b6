"""fitgraph [GRAPH]"""

from collections.abc import Sequence
from pathlib import Path

import click

from fitgraph.cli import options


@click.command()
@click.argument("graph", type=options.PATH, required=False)
@options.nodes_option
@options.scheduler_option
def command(graph: Path | None, nodes: Sequence[Path], scheduler: str | None) -> None:
    """Open the editor. The word "edit" may be left out."""
    from fitgraph.editor.launch import main

    raise SystemExit(main(graph, list(nodes), scheduler))
