"""fitgraph examples"""

from pathlib import Path
from typing import Annotated

import typer

from fitgraph.cli.messages import complain_of
from fitgraph.export.examples import copy_examples, examples
from fitgraph.export.presentation import Grid
from fitgraph.export.terminal import print_section


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put them.")],
) -> None:
    """Copy the example graphs and their data to a folder."""
    copied = copy_examples(folder)
    rows = [(str(folder / example.path.name), example.title) for example in examples()]
    print_section("Examples", [Grid((), rows, (False, False))])
    complain_of(f"{path} differs from the example, and was left as it is." for path in copied.kept)
