"""Where a graph may read and write. A shared graph is untrusted."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from msgspec import Struct, field

from fitgraph.engine.shares import chosen_shares, share_of
from fitgraph.runtime.errors import InputError
from fitgraph.runtime.files import files_under, real_path
from fitgraph.sdk import Input, Items, Writes


class FileAccess(Struct):
    """The rules for one run. `allowed` holds files and folders that this user pointed to."""

    folder: Path
    allowed: Iterable[Path] = ()
    write_folder: Path | None = None
    protected: Iterable[Path] = ()
    read: set[Path] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)
    reads_unknown: bool = False
    """Whether some reader's path cannot be known until the writers have run."""
    _indexed: set[Path] = field(default_factory=set)
    _sources: dict[object, Path] = field(default_factory=dict)
    """What is read, by each of the `_identities` of its files."""

    def locate(self, path: Path) -> Path:
        """Make a graph's path absolute, without touching the disk."""
        if "\0" in str(path):
            raise InputError("The path holds a NUL character. Choose the file again.")
        located = Path(os.path.normpath(self.folder / path))
        # Even looking at a network share sends the user's credentials to its host.
        if (share := share_of(located)) and not self._may_open(share):
            raise InputError(
                f"{path} is on a network share, which a graph may not open by itself. "
                "Choose the file yourself once (with Browse, or --set), "
                "or copy it beside the graph."
            )
        return located

    def _may_open(self, share: str) -> bool:
        known = (self.folder, self.write_folder or self.folder, *self.allowed)
        return share in map(share_of, known) or share in chosen_shares()

    def for_reading(self, path: Path) -> Path:
        located = self.locate(path)
        self.read.add(located)
        return located

    def reserve(self, paths: Iterable[Path]) -> None:
        """Protect the files of readers that are frozen, blocked or yet to run."""
        for path in paths:
            with suppress(InputError):
                self.for_reading(path)

    def for_writing(self, path: Path, port: Input) -> Path:
        home = self.write_folder or self.folder
        located = self.locate(home / path)
        target = real_path(located)
        rule = port.hint(Writes)
        assert rule is not None
        if not all(p.name.lower().endswith(rule.extensions) for p in (located, target)):
            endings = " or ".join(rule.extensions)
            raise InputError(f"This node writes only {endings} files. Rename {path}.", port.name)
        if target.name.lower().endswith(".graph.json"):
            raise InputError(f"{path} is a name for a graph. Choose another.", port.name)
        if not any(target.is_relative_to(real_path(root)) for root in (home, *self.allowed)):
            raise InputError(
                f"{path} is outside the graph's folder, where a graph may not write by itself. "
                "Choose the file yourself (with Browse, or --set), or use a path inside it.",
                port.name,
            )
        self.require_unread(target, port.name)
        return located

    def for_writing_once(self, path: Path, port: Input) -> Path:
        """Like `for_writing`, but one result may not replace another of the same run."""
        located = self.for_writing(path, port)
        if real_path(located) in self.written:
            raise InputError(
                f"{path} is written twice, so one result would be lost. Give each its own name.",
                port.name,
            )
        if self.reads_unknown and os.path.lexists(located):
            raise InputError(
                f"{path} exists, and a reader whose path comes after a writer might read it. "
                "Delete the file, or wire that reader's path from before the writer.",
                port.name,
            )
        self.written.add(real_path(located))
        return located

    def require_unread(self, path: Path, port: str | None = None) -> None:
        """Refuse to write a file that the graph reads, or into a folder that it reads."""
        self._index_sources()
        target = real_path(path)
        for place in (target, *target.parents):
            for identity in _identities(place):
                if (source := self._sources.get(identity)) is not None:
                    raise InputError(
                        f"{source} is read for this job, so it may not be written to. "
                        "Choose another name.",
                        port,
                    )

    def _index_sources(self) -> None:
        """Look at each source once, so that many writers do not each look at them all."""
        for source in self.read.union(self.protected) - self._indexed:
            self._indexed.add(source)
            files = [source]
            with suppress(OSError):
                files += [Path(entry) for entry in files_under(source) if entry.is_symlink()]
            for file in files:
                self._sources.update(dict.fromkeys(_identities(real_path(file)), source))


def located(port: Input, value: object, locate: Callable[[Path], Path]) -> object:
    """Apply `locate` to the path at an input, or to each in a list, labelled by its file name."""
    if isinstance(value, Items):
        names = [
            PureWindowsPath(item).name if isinstance(item, str | Path) else "" for item in value
        ]
        labels = [label or name for label, name in zip(value.labels, names, strict=True)]
        return Items([located(port, item, locate) for item in value], labels)
    path = port.type.element.convert(value) if port.type.item else port.accept(value)
    return locate(Path(str(path)))


def _identities(real: Path) -> list[object]:
    """A file's path and, if it exists, its number, which hard links and other spellings share."""
    try:
        found = real.stat()
    except OSError:
        return [real]
    return [real, (found.st_dev, found.st_ino)] if found.st_ino else [real]
