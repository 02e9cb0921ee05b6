"""The command line. Each command is the function `command` in the module of its name."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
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
    "shortcut",
)
_OBJECTS_BETWEEN_COLLECTIONS = 500_000
_HELP = "A node editor for regression. With no command, fitgraph [GRAPH] opens the editor."


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 1 if a node failed, or 2 for a bad call or graph."""
    _replace_closed_streams()
    words = list(sys.argv[1:] if arguments is None else arguments)
    _redirect_as_utf8()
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


def program() -> int:
    """The command fitgraph: `main`, and then the quickest safe way out of Python."""
    # After each call OpenBLAS's idle threads spin for 2^26 cycles, on the cores that ours need.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    if sys.platform == "linux" and sys.argv[1:2] == ["predict"]:
        # Its writer can then reuse what NumPy has freed, which saves a fifth of the memory.
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    atexit.register(_leave_at_once)  # First in, so it runs after every other handler.
    status = 1
    try:
        status = main()
    finally:
        if status or sys.argv[1:2] not in (["run"], ["predict"]):
            atexit.unregister(_leave_at_once)
    return status


def _leave_at_once() -> None:
    """Freeing every module and array takes a tenth of a short run. Our own files are closed."""
    from fitgraph.engine.registry import Registry

    if not Registry.ran_outside_code:
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)


def editor_without_console() -> int:
    """The command fitgraph-editor. What it would have printed goes to a log."""
    from fitgraph.runtime.files import state_folder

    if sys.stderr is None:
        state_folder().mkdir(parents=True, exist_ok=True)
        log = state_folder() / "editor.log"
        sys.stdout = sys.stderr = log.open("w", buffering=1, encoding="utf-8")
    return main(["edit", *sys.argv[1:]])


def _redirect_as_utf8() -> None:
    """Windows would give files and pipes an old code page, which lacks most characters."""
    if "PYTHONIOENCODING" in os.environ:
        return
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _replace_closed_streams() -> None:
    """Otherwise printing fails, and the next file to be opened takes the stream's number."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode, encoding="utf-8"))  # noqa: SIM115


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
