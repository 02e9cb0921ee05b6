"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from fitgraph.runtime.errors import InputError

GraphPath = Annotated[
    Path, typer.Argument(metavar="GRAPH", help="A .graph.json file, or a zip from fitgraph pack.")
]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file from Save Model.")]
NodeFiles = Annotated[
    list[Path] | None,
    typer.Option("--nodes", metavar="FILE.py", help="Load your own nodes. May be repeated."),
]
Scheduler = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on datasets on this Dask cluster."),
]


def require_ending(path: Path, *endings: str) -> None:
    """A slip of the hand must not put a script or a report in the place of some other file."""
    if not path.name.lower().endswith(endings):
        raise InputError(f"{path} should end in {' or '.join(endings)}. Choose another name.")
