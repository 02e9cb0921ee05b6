"""Arguments that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fitgraph.runtime.errors import InputError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path, readable=False)

graph_argument = click.argument("graph", type=PATH)
model_argument = click.argument("model", type=PATH)
data_argument = click.argument("data", type=PATH)
nodes_option = click.option(
    "--nodes", type=PATH, multiple=True, metavar="FILE.py", help="Load your own nodes."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Work on datasets on this Dask cluster."
)


def set_option(help: str) -> Decorator:
    return click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help=help)


def output_option(metavar: str, *endings: str) -> Decorator:
    def checked(_context: object, _option: object, path: Path) -> Path:
        require_ending(path, *endings)
        return path

    help = f"The file to write, ending in {' or '.join(endings)}."
    return click.option(
        "-o", "--output", type=PATH, required=True, metavar=metavar, help=help, callback=checked
    )


def require_ending(path: Path, *endings: str) -> None:
    """A slip of the hand must not put a script or a report in the place of some other file."""
    if path.suffix.lower() not in endings:
        raise InputError(f"{path} should end in {' or '.join(endings)}. Choose another name.")
