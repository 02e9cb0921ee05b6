"""The few questions that the editor has to stop and ask."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QLabel, QListView, QMessageBox, QWidget

Kinds = Mapping[str, Sequence[str]]
"""For each kind of file, its endings."""


def choose(parent: QWidget, message: str, *answers: str) -> str | None:
    """Ask a question. The first answer is the default, and Cancel gives None."""
    box = _box(parent, message, QMessageBox.Icon.Question)
    buttons = {box.addButton(a, QMessageBox.ButtonRole.AcceptRole): a for a in answers}
    box.setDefaultButton(next(iter(buttons)))
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.exec()
    box.deleteLater()
    return next((answer for b, answer in buttons.items() if b is box.clickedButton()), None)


def tell(parent: QWidget, message: str) -> None:
    box = _box(parent, message, QMessageBox.Icon.Warning)
    box.exec()
    box.deleteLater()


def _box(parent: QWidget, message: str, icon: QMessageBox.Icon) -> QMessageBox:
    box = QMessageBox(icon, "fitgraph", message[:4000], parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    return box


def ask(
    parent: QWidget, title: str, question: str, answer: str = "", options: Sequence[str] = ()
) -> str | None:
    """Ask for a line of text, or for one of some options."""
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(question)
    if options:
        dialog.setOption(QInputDialog.InputDialogOption.UseListViewForComboBoxItems)
        dialog.setComboBoxItems(options)
    dialog.setTextValue(answer)
    for choices in dialog.findChildren(QListView):
        choices.doubleClicked.connect(dialog.accept)
    for text in dialog.findChildren(QLabel):
        text.setTextFormat(Qt.TextFormat.PlainText)
    accepted = dialog.exec()
    dialog.deleteLater()
    return dialog.textValue() if accepted else None


def file_to_open(parent: QWidget, title: str, start: Path, kinds: Kinds) -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(
        parent, title, str(start), f"{_filters(kinds)};;All files (*)"
    )
    return Path(chosen) if chosen else None


def folder_to_open(parent: QWidget, title: str, start: Path) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title, str(start))
    return Path(chosen) if chosen else None


def file_to_save(parent: QWidget, title: str, start: Path, kinds: Kinds) -> Path | None:
    """A name that lacks one of the endings is given that of the kind chosen."""
    chosen, kind = QFileDialog.getSaveFileName(parent, title, str(start), _filters(kinds))
    if not chosen:
        return None
    if chosen.lower().endswith(tuple(end for ends in kinds.values() for end in ends)):
        return Path(chosen)
    ending = kinds.get(kind.partition(" (")[0], next(iter(kinds.values())))[0]
    path = Path(chosen.removesuffix(ending[ending.rindex(".") :]) + ending)
    # The dialog asked about the name as it was typed, and not about this one.
    if path.exists() and not choose(parent, f"{path.name} exists already.", "Replace"):
        return None
    return path


def _filters(kinds: Kinds) -> str:
    return ";;".join(
        f"{kind} ({' '.join(f'*{e}' for e in ends) or '*'})" for kind, ends in kinds.items()
    )
