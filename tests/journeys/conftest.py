import shutil

import pytest
from PySide6.QtCore import QSettings, Qt
from shiboken6 import isValid

from tests.journeys.driver import Driver


@pytest.fixture
def folder(tmp_path, housing_csv, monkeypatch):
    """The current folder, which holds housing.csv."""
    folder = tmp_path / "work"
    folder.mkdir()
    shutil.copy(housing_csv, folder)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def start_editor(qtbot, qapp, tmp_path, folder):
    """Opens windows whose settings are kept in a temporary folder."""
    qapp.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    # Qt's file dialog remembers its folders in a settings file of its own.
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, str(tmp_path))
    drivers = []

    def start(**options):
        drivers.append(Driver(tmp_path / "state" / "fitgraph", **options))
        return drivers[-1]

    yield start
    while popup := qapp.activePopupWidget():
        popup.close()
    for driver in drivers:
        if isValid(driver.window):
            driver.close()


@pytest.fixture
def editor(start_editor):
    return start_editor()


@pytest.fixture
def fitted(editor):
    """An editor with the housing data, a slider for the degree, and a fit."""
    editor.load(
        {
            "houses": {"type": "table.read_csv", "set": {"path": "housing.csv"}},
            "order": {"type": "input.slider", "set": {"value": 1, "minimum": 1, "maximum": 3}},
            "design": {
                "type": "features.build",
                "set": {"target": "price", "terms": "area, rooms"},
                "wires": {"table": "houses.table", "degree": "order.value"},
            },
            "fit": {
                "type": "matrix.solve_linear_equation",
                "wires": {"features": "design.features", "target": "design.target"},
            },
        },
        layout={"houses": [0, 0], "order": [0, 330], "design": [560, 0], "fit": [880, 0]},
    )
    return editor
