"""What commands say. Text from files never reaches the terminal as control characters."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TextIO

from fitgraph.runtime.text import printable


def say(text: object, file: TextIO | None = None) -> None:
    stream = file or sys.stdout
    encoding = stream.encoding or "utf-8"
    lines = "\n".join(map(printable, str(text).split("\n")))
    print(lines.encode(encoding, "replace").decode(encoding), file=stream, flush=True)


def complain(kind: str, message: object) -> None:
    say(f"{kind}: {message}", sys.stderr)


def complain_of(warnings: Iterable[object], errors: Iterable[object] = ()) -> None:
    for warning in warnings:
        complain("Warning", warning)
    for error in errors:
        complain("Error", error)


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """Keep standard output for results, whatever a plug-in or a library that it calls prints."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)
