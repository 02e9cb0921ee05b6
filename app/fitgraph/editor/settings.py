"""What the editor remembers for this user. None of it is ever stored in a graph."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

_MOST_RECENT = 8


class Settings:
    """`home` is the folder for settings, unsaved work and the user's copy of the examples."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._store = QSettings(str(home / "editor.ini"), QSettings.Format.IniFormat)

    def text(self, key: str) -> str:
        return str(self._store.value(key, "", str))

    def blob(self, key: str) -> QByteArray:
        value = self._store.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def put(self, key: str, value: str | QByteArray) -> None:
        self._store.setValue(key, value)
        self._store.sync()

    @property
    def recent(self) -> list[Path]:
        return [path for path in map(Path, self.text("recent").splitlines()) if path.is_file()]

    def remember(self, path: Path) -> None:
        paths = dict.fromkeys(map(str, (path.absolute(), *self.recent)))
        self.put("recent", "\n".join(list(paths)[:_MOST_RECENT]))
