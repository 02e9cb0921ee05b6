"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

GraphPath = Annotated[
    Path, typer.Argument(metavar="GRAPH", help="A .graph.json file, or a zip from fitgraph pack.")
]
NodeFiles = Annotated[
    list[Path] | None,
    typer.Option("--nodes", metavar="FILE.py", help="Load your own nodes. May be repeated."),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on datasets on this Dask cluster."),
]
