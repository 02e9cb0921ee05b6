"""What a reader node was given, and the settings that follow from pointing at its file."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fitgraph.engine.file_access import FileAccess
from fitgraph.reading import PARQUET_FILES, READERS
from fitgraph.runtime.remedies import Change, Remedy
from fitgraph.tables.names import Names, split_names
from fitgraph.workspace import remedies
from fitgraph.workspace.workspace import Workspace

if TYPE_CHECKING:
    from fitgraph.reading.preview import Preview

LINE_SETTINGS = ("header_line", "data_line", "last_line")
_KIND_SETTINGS = {"number": "number_columns", "text": "text_columns"}


def given(workspace: Workspace, node_id: str) -> dict[str, Any]:
    """The node's inputs that have one value, typed there or arriving by a wire."""
    node = workspace.graph.nodes[node_id]
    values = dict(node.values)
    for name, source in node.wires.items():
        values[name] = workspace.results[source.node].result.outputs.get(source.name)
    values = {
        n: int(v) if isinstance(v, float) and v.is_integer() else v for n, v in values.items()
    }
    return {name: value for name, value in values.items() if isinstance(value, str | int | Path)}


def has_lines(workspace: Workspace, node_id: str) -> bool:
    """Whether the node reads text or a sheet."""
    if workspace.specs[node_id].type not in READERS:
        return False
    values = given(workspace, node_id)
    source = str(values.get("path") or values.get("text") or "")
    return bool(source) and not source.lower().endswith(PARQUET_FILES)


def previewer(workspace: Workspace, node_id: str) -> Callable[[], "Preview"]:
    """Work that fetches the raw lines, and that may run on another thread."""
    values, is_sheet = given(workspace, node_id), "sheet" in workspace.specs[node_id].input_named
    if "path" not in values:
        return partial(_preview, str(values.get("text", "")), values, is_sheet=False)
    access = FileAccess(workspace.folder, frozenset(workspace.allowed))
    path = access.locate(workspace.locate(str(values["path"])))
    return partial(_preview, path, values, is_sheet=is_sheet)


def _preview(source: Path | str, values: dict[str, Any], *, is_sheet: bool) -> "Preview":
    from fitgraph.reading.datasets import files_in
    from fitgraph.reading.options import Options
    from fitgraph.reading.preview import preview_of_sheet, preview_of_text

    # A setting of the wrong kind is the node's to complain of.
    counts = (*LINE_SETTINGS, "footer_lines")
    options = Options.among(
        {n: v for n, v in values.items() if isinstance(v, int) == (n in counts)}
    )
    if is_sheet:
        return preview_of_sheet(Path(source), str(values.get("sheet", "")), options)
    if isinstance(source, Path) and source.is_dir():
        source = files_in(source)[0]
    return preview_of_text(source, options)


def set_line(workspace: Workspace, node_id: str, setting: str, line: int) -> None:
    """Choose the header, the first row or the last, and clear the choices that contradict it."""
    now, values = given(workspace, node_id), {setting: line}
    cleared = ["footer_lines"] if setting == "last_line" and now.get("footer_lines") else []
    for other in LINE_SETTINGS:
        if other != setting and line and isinstance(now.get(other), int) and now[other]:
            chosen = {other: now[other], **values}
            upper, lower = sorted(chosen, key=LINE_SETTINGS.index)
            if chosen[upper] + (upper == "header_line") > chosen[lower]:
                cleared.append(other)
    change(workspace, node_id, f"Set {setting}", {**dict.fromkeys(cleared), **values})


def set_kind(
    workspace: Workspace,
    node_id: str,
    column: str,
    kind: Literal["number", "text"] | None,
    among: Names,
) -> None:
    """Move a column to the list for its kind or, with None, leave its kind to the reader.

    `among` names all the file's columns.
    """
    now, values = given(workspace, node_id), {}
    for listed_kind, setting in _KIND_SETTINGS.items():
        names = [
            n for n in split_names(str(now.get(setting, ""))) if among.key(n) != among.key(column)
        ]
        names += [column] if listed_kind == kind else []
        values[setting] = ", ".join(f"`{name}`" if "," in name else name for name in names)
    change(workspace, node_id, "Set a column's kind", values)


def reset(workspace: Workspace, node_id: str) -> None:
    settings = (*LINE_SETTINGS, "footer_lines", "separator", *_KIND_SETTINGS.values())
    inputs = workspace.specs[node_id].input_named
    defaults = {name: inputs[name].default for name in settings if name in inputs}
    change(workspace, node_id, "Reset the reader", defaults)


def change(workspace: Workspace, node_id: str, label: str, values: dict[str, Any]) -> None:
    """Set some inputs as one undo step, also where an input node supplies them."""
    now, inputs = given(workspace, node_id), workspace.specs[node_id].input_named
    changes = [Change(n, v) for n, v in values.items() if v != now.get(n, inputs[n].default)]
    if changes:
        remedies.apply(workspace, remedies.Offer(node_id, Remedy(label, *changes), ""))
