"""Files: atomic saves, fingerprints, and the folders that ship with fitgraph."""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import IO

from fitgraph.runtime.context import checkpoint
from fitgraph.runtime.errors import InputError

_SECOND_NS = 10**9
# File times advance in ticks: of up to 16 ms on most disks, and 2 s on those that keep seconds.
_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2 * _SECOND_NS
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# Temporary files and folders that exist now, for a process that must end without unwinding.
_unfinished: set[Path] = set()
_PAUSES_SECONDS = (0.02, 0.05, 0.1, 0.3, 0.5, 1.0)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a temporary path to write, which takes the place of `path` only once it is whole."""
    target = real_path(path)
    temporary = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.tmp")
    _unfinished.add(temporary)
    try:
        if target.parent.is_file():
            raise NotADirectoryError(0, f"{target.parent.name} is a file, not a folder")
        if target.is_symlink():
            raise OSError(0, "it is a link that leads back to itself")
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(0, "it is read-only")
        temporary.touch(exist_ok=False)
        if target.exists():
            # Before anything is written, so that a private file's new content is never exposed.
            temporary.chmod(stat.S_IMODE(target.stat().st_mode))
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        # A run that was stopped long ago must not replace what a later one wrote.
        checkpoint()
        _replace_patiently(temporary, target)
    except OSError as error:
        raise InputError(
            f"{path} could not be saved: {error.strerror or error}. Any earlier file is "
            "unchanged. Free some space, close the program that has it open, or save elsewhere."
        ) from error
    finally:
        _discard(temporary)


def write_ahead(file: IO[bytes], parts: Iterable[bytes]) -> None:
    """Write, and have Linux start on the disk now, so that `replacing` has less to wait for."""
    start = file.tell()
    file.writelines(parts)
    if sys.platform == "linux":
        with suppress(OSError):
            os.posix_fadvise(file.fileno(), start, 0, os.POSIX_FADV_DONTNEED)


def _replace_patiently(source: Path, target: Path) -> None:
    """On Windows, a virus scanner or a sync client that has either file open forbids the move."""
    for pause in _PAUSES_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder, which is removed afterwards and on Ctrl-C."""
    from tempfile import mkdtemp

    with blaming_temporary_folder():
        folder = Path(mkdtemp(prefix="fitgraph-"))
        _unfinished.add(folder)
        try:
            yield folder
        finally:
            _discard(folder)


@contextmanager
def blaming_temporary_folder() -> Iterator[None]:
    """For a block that writes only temporary files: if space runs out, say where."""
    try:
        yield
    except OSError as error:
        # Python passes over a temporary folder that it cannot write to, and may find no other.
        if error.errno not in _NO_ROOM and "usable temporary directory" not in str(error):
            raise
        raise temporary_folder_full() from error


def temporary_folder_full() -> InputError:
    import tempfile

    place = f" {tempfile.tempdir}" if tempfile.tempdir else ""
    return InputError(
        f"The temporary folder{place} has too little room. Free some space there, or set TMPDIR "
        "to another folder."
    )


def discard_unfinished() -> None:
    """Remove every temporary file and scratch folder, whichever thread is using it."""
    for path in list(_unfinished):
        _discard(path)


def _discard(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            import shutil

            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()
    _unfinished.discard(path)


def write_atomically(path: Path, content: bytes) -> None:
    """Save bytes so that a failure leaves the old file whole."""
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def typed_path(text: str) -> Path:
    """A path as it is written in a graph, where either slash divides folders on any system."""
    return Path(text.replace("\\", "/"))


def real_path(path: Path) -> Path:
    """The path with its links followed. Unlike `Path.resolve`, a loop of links is no error."""
    return Path(os.path.realpath(path))


def files_under(folder: Path) -> Iterator[os.DirEntry[str]]:
    """The files at any depth. Links to files count, and folders that cannot be listed do not."""
    pending: list[str | Path] = [folder]
    while pending:
        checkpoint()
        with suppress(PermissionError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                elif Path(entry).is_file() if entry.is_symlink() else entry.is_file():
                    yield entry


def fingerprint(path: Path) -> str:
    """Text that changes when a file, or any file under a folder, changes. For this machine only."""
    return _fingerprint_and_time(path)[0]


def settled_fingerprint(path: Path) -> str:
    """A fingerprint that the next change is sure to alter, however soon that comes."""
    mark, changed = _fingerprint_and_time(path)
    tick = _TICK_NS if changed % _SECOND_NS else _COARSE_TICK_NS
    if 0 <= (age := time.time_ns() - changed) < tick:
        time.sleep((tick - age) / _SECOND_NS)
        return fingerprint(path)
    return mark


def _fingerprint_and_time(path: Path) -> tuple[str, int]:
    try:
        found = path.stat()
        if not stat.S_ISDIR(found.st_mode):
            return f"{path}:{_mark(found)}", max(found.st_mtime_ns, found.st_ctime_ns)
        files = [(entry.path, entry.stat()) for entry in files_under(path)]
    except (OSError, ValueError):
        return f"{path}:unreadable", 0
    marks = "\0".join(sorted(f"{name}:{_mark(found)}" for name, found in files))
    newest = max((max(found.st_mtime_ns, found.st_ctime_ns) for _, found in files), default=0)
    return f"{path}:{_digest(os.fsencode(marks))}", newest


def _mark(found: os.stat_result) -> str:
    # The change time catches an edit that keeps the size and restores the modification time.
    return f"{found.st_ino}:{found.st_ctime_ns}:{found.st_size}:{found.st_mtime_ns}"


def is_same_version(path: Path, mark: str) -> bool:
    """Whether a file is the one that was fingerprinted, or a copy of it that kept its time."""
    if (now := fingerprint(path)) == mark or "unreadable" in (now[-10:], mark[-10:]):
        return now == mark
    (size, modified), (old_size, old_modified) = (
        map(int, text.rsplit(":", 2)[1:]) for text in (now, mark)
    )
    # Some disks and tools keep only hundreds of nanoseconds, microseconds or seconds.
    kept = (old_modified - old_modified % unit for unit in (1, 100, 1_000, _SECOND_NS))
    return size == old_size and modified in kept


def content_mark(path: Path) -> str:
    """Text that changes only when a small file's bytes do. Asking again is cheap."""
    return _content_mark(path, fingerprint(path))


@lru_cache(maxsize=16)
def _content_mark(path: Path, mark: str) -> str:
    try:
        return _digest(path.read_bytes()) if path.is_file() else mark
    except OSError:
        return mark


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=16).hexdigest()


def state_folder() -> Path:
    """Where this user's settings and unsaved work are kept."""
    from platformdirs import user_state_path

    return user_state_path("fitgraph", appauthor=False)


def cache_file(name: str) -> Path | None:
    """Where this user may keep something that only saves time, if anywhere."""
    from platformdirs import user_cache_path

    folder = user_cache_path("fitgraph", appauthor=False)
    # Without a home the path is relative, and could lead into a folder that someone else sent.
    if not folder.is_absolute():
        return None
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / name


def bundled(folder: str) -> Path:
    """Locate "graphs" or "resources", in a checkout or in an installed wheel."""
    package = Path(__file__).resolve().parents[1]
    if package.parent.name == "app" and not (package / "_bundled").exists():
        return package.parents[1] / folder
    return package / "_bundled" / folder
