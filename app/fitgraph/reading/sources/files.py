"""The bytes of a text file, at any offset: plain, gzipped or in UTF-16."""

import codecs
import io
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO

from msgspec import Struct

from fitgraph.reading.sources.formats import require_readable
from fitgraph.runtime import limits
from fitgraph.runtime.context import checkpoint
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.files import blaming_temporary_folder, fingerprint, is_same_version

# Unrestricted, chardet misreads most short Western files.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SAMPLE_BYTES = 2**14
_COPY_BYTES = 2**22
_unpacking = threading.Lock()


@contextmanager
def opening(path: Path) -> Iterator[None]:
    """Turn the ways in which a file cannot be opened into messages."""
    try:
        if not path.is_file():
            if path.is_dir():
                raise InputError(
                    f"{path} is a folder. Choose a file, or use Dataset Reader.", "path"
                )
            raise InputError(f"There is no file {path}. Choose the file again.", "path")
        yield
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path} could not be read: {reason}. Check that it is whole and that you may read it.",
            "path",
        ) from error


def require_unchanged(path: Path, stamp: str) -> None:
    if not is_same_version(path, stamp):
        raise InputError(f"{path} changed while it was being read. Run the graph again.")


def require_unpackable(path: Path, unpacked: int) -> None:
    most = max(limits.ZIP_ANY_RATIO_BYTES, limits.ZIP_RATIO * path.stat().st_size)
    limits.require_within(unpacked, most, "bytes once unpacked", f"Save {path.name} as plain CSV.")


def encoding_of(data: bytes) -> str:
    """The encoding of whole lines that are not UTF-16, or "" while they are plain ASCII."""
    # Stray NULs pad some exports' cells, and would pass for UTF-16.
    return "" if data.isascii() else _detected(data.replace(b"\0", b""))


def _detected(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    return codecs.lookup(found or "utf-8").name.removesuffix("-sig")


class TextFile(Struct, frozen=True):
    """`wide` names an encoding such as UTF-16, which is read as UTF-8. `held` data has no path."""

    name: str
    path: Path = Path()
    stamp: str = ""
    gzipped: bool = False
    wide: str = ""
    held: bytes | None = None

    @classmethod
    def open(cls, path: Path, encoding: str, *, hold: bool = False) -> tuple["TextFile", str]:
        """The file and the encoding of the bytes it gives, or "" if that is still open.

        With `hold`, a short file is kept in memory.
        """
        try:
            "".encode(encoding or "ascii")
        except (LookupError, ValueError):
            raise InputError(
                f'"{encoding}" is no known encoding. Try utf-8, cp1252 or shift_jis.', "encoding"
            ) from None
        with opening(path), path.open("rb") as file:
            head = file.read(_SAMPLE_BYTES)
            if gzipped := head.startswith(b"\x1f\x8b"):
                with _opened(path, gzipped) as unpacked:
                    head = unpacked.read(_SAMPLE_BYTES)
        require_readable(path, head, "a table in text")
        named = codecs.lookup(encoding).name.removesuffix("-sig") if encoding else ""
        found = named or (_detected(head) if b"\0" in head else "ascii")
        wide = found if "\n".encode(found) != b"\n" else ""
        if hold and len(head) < _SAMPLE_BYTES and not (wide or gzipped):
            return cls(path.name, held=head), named
        file_ = cls(path.name, path.absolute(), fingerprint(path.absolute()), gzipped, wide)
        return file_, "utf-8" if wide else named

    def read(self, start: int, size: int) -> bytes:
        if self.held is not None:
            return self.held[start : start + size]
        with self._stream() as stream:
            stream.seek(start)
            return stream.read(size)

    def size(self) -> int:
        if self.held is not None:
            return len(self.held)
        with self._stream() as stream:
            return stream.seek(0, io.SEEK_END)

    def line_at(self, offset: int) -> int:
        """The number of the line that starts at a byte offset."""
        ends, previous = 0, b""
        for start in range(0, offset, _COPY_BYTES):
            data = self.read(start, min(_COPY_BYTES, offset - start))
            ends += count_line_ends(data) - (previous + data[:1] == b"\r\n")
            previous = data[-1:]
        return ends + 1

    def end_of_line(self, line: int) -> int:
        """The byte offset at which the line after this one starts."""
        start = 0
        while data := self.read(start, _COPY_BYTES + 1):
            data = data if data.endswith(b"\r\n") else data[:_COPY_BYTES]
            if (ends := count_line_ends(data)) >= line:
                return start + sum(map(len, data.splitlines(keepends=True)[:line]))
            start, line = start + len(data), line - ends
        return start

    @contextmanager
    def _stream(self) -> Iterator[IO[bytes]]:
        with opening(self.path):
            require_unchanged(self.path, self.stamp)
            if self.gzipped or self.wide:
                with _unpacking:
                    yield _unpacked(self)
            else:
                with self.path.open("rb") as stream:
                    yield stream


def count_line_ends(data: bytes) -> int:
    returns = data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0
    return data.count(b"\n") + returns


def _opened(path: Path, gzipped: bool) -> io.BufferedIOBase:
    if not gzipped:
        return path.open("rb")
    import gzip

    return gzip.open(path)


@lru_cache(maxsize=3)
def _unpacked(file: TextFile) -> IO[bytes]:
    """A nameless temporary copy that can be read at any offset. Each process makes its own."""
    from tempfile import SpooledTemporaryFile

    copy = SpooledTemporaryFile(_COPY_BYTES)  # noqa: SIM115  (closed when the cache drops it)
    decoder = codecs.getincrementaldecoder(file.wide)() if file.wide else None
    with _opened(file.path, file.gzipped) as source, blaming_temporary_folder():
        while True:
            checkpoint()
            data = source.read(_COPY_BYTES)
            try:
                copy.write(decoder.decode(data, not data).encode() if decoder else data)
            except UnicodeError as error:
                raise InputError(
                    f"{file.name} is not text in the encoding {file.wide}. Set encoding, or save "
                    "it again as UTF-8."
                ) from error
            require_unpackable(file.path, copy.tell())
            if not data:
                copy.flush()
                return copy
