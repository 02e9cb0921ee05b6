"""The command line. Each command is the function `command` in the module of its name."""

import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import click

from fitgraph import __version__
from fitgraph.cli.interrupt import interruptible
from fitgraph.cli.messages import complain
from fitgraph.runtime.errors import FitgraphError

COMMANDS = (
    "edit",
    "run",
    "check",
    "new",
    "examples",
    "nodes",
    "export",
    "pack",
    "predict",
    "formula",
)
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_HELP = "A node editor for regression. With no command, fitgraph [GRAPH] opens the editor."


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 1 if a node failed, or 2 for a bad call or graph."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words == ["--version"]:
        print(f"fitgraph {__version__}")
        return 0
    if _is_for_editor(words):
        words.insert(0, "edit")
    # Qt must have the main thread.
    if words[0] == "edit":
        return _dispatch(words)
    if arguments is None:
        # Imports make many objects and no garbage, and at exit there is no use in looking for any.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    return interruptible(lambda: _dispatch(words))


def _is_for_editor(words: Sequence[str]) -> bool:
    """A misspelt command is not taken for a graph."""
    if not words:
        return True
    first = words[0]
    if first in (*COMMANDS, "-h", "--help"):
        return False
    return not first.isalpha() or Path(first).is_file()


def _dispatch(words: list[str]) -> int:
    # Importing only the command that was asked for keeps the start short.
    names = [words[0]] if words[0] in COMMANDS else COMMANDS
    group = click.Group(
        commands={name: import_module(f"fitgraph.cli.{name}").command for name in names},
        help=_HELP,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    try:
        group.main(words, prog_name="fitgraph")
    except SystemExit as ending:
        return int(ending.code or 0)
    except (FitgraphError, OSError) as error:
        complain("Error", error)
        return 2
