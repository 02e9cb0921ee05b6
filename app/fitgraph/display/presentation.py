"""The one presenter: what is shown of any value, in the viewer, terminal, reports and notebooks.

`parts_of` says what to show. The viewer pages through a part's table itself. For the others,
`blocks_of` cuts each table down to a grid of text.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fitgraph.display.lists import as_one_table, is_single, single
from fitgraph.modelling.inference import conditions, statistics
from fitgraph.modelling.term_tables import term_table
from fitgraph.runtime.errors import counted
from fitgraph.runtime.text import shortened
from fitgraph.sdk import Items, Matrix, Model, Plot, Record, Table
from fitgraph.tables.alignment import on_their_points
from fitgraph.tables.base import Value
from fitgraph.tables.text import column_texts, field_texts, text_of

_MOST_COLUMNS = 40
# A transposed table has a column for each of its rows.
_MOST_MATRIX_COLUMNS = 1_000
_MOST_FIELDS = 200
_MOST_SIDE_BY_SIDE = 6
_CELL_CHARACTERS = 200


@dataclass(frozen=True)
class Grid:
    """Cells as text. `numeric` columns are aligned right, and `footer` says what is left out."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[bool]
    footer: str = ""
    prose: bool = False
    """Whether the cells are sentences, which may wrap."""


@dataclass(frozen=True)
class Label:
    """The heading of one item of a list."""

    text: str


Part = str | Table | Record | Plot
Block = str | Grid | Label | Plot


def parts_of(value: object) -> Sequence[Part]:
    """A list is one table: of all its items' rows if they are alike, or else of their headlines."""
    match value:
        case None:
            return ["no value"]
        case Plot() | Record():
            return [value]
        case Model():
            return _model_parts(value)
        case Items():
            return [as_one_table(value) or value.to_table()] if value else ["an empty list"]
        case Matrix() if value.values.shape[1] > _MOST_MATRIX_COLUMNS:
            names = value.names and value.names[:_MOST_MATRIX_COLUMNS]
            first = Matrix(value.values[:, :_MOST_MATRIX_COLUMNS], names, value.row_ids)
            return [
                f"{value.headline()}: the first {_MOST_MATRIX_COLUMNS:,} columns",
                first.to_table(),
            ]
        case Value() if not is_single(value):
            table = value.to_table()
            return value.preview() if table is None else [table]
    return [text_of(single(value))]


def blocks_of(value: object, most_rows: int = 20) -> Iterator[Block]:
    if isinstance(value, Items) and value:
        yield from _list_blocks(value, most_rows)
        return
    for part in parts_of(value):
        if isinstance(part, Table):
            yield table_grid(part, most_rows)
        elif isinstance(part, Record):
            yield _records_grid([part], ())
        elif isinstance(part, str):
            yield from part.splitlines() or [""]
        else:
            yield part


def table_grid(table: Table, most_rows: int) -> Grid:
    shown = table.select(table.names[:_MOST_COLUMNS])
    whole = table.n_rows <= most_rows
    head = shown.collect() if whole else shown.head(most_rows)
    footer = table.headline()
    if not whole:
        footer += f"; {'a sample of' if table.streamed else 'the first'} {head.num_rows} shown"
    elif len(shown.names) == len(table.names) and table.n_rows:
        footer = ""
    columns = [column_texts(name, cells, table.names) for name, cells in head.to_pydict().items()]
    numeric = [shown.kind(name) == "number" for name in shown.names]
    return _grid(shown.names, columns, numeric, footer)


def _model_parts(model: Model) -> list[Part]:
    """Without the columns and statistics that its method does not give."""
    known = {name: fact for name, fact in statistics(model).items() if fact == fact}
    facts = Record({"method": model.method.name, **known, **conditions(model)})
    if model.coefficients is None:
        return [model.equation(), facts]
    terms = term_table(model)
    cells = terms.to_arrow()
    filled = (name for name in terms.names if cells[name].null_count < terms.n_rows)
    return [model.equation(), terms.select(filled), facts]


def _list_blocks(items: Items[object], most_rows: int) -> Iterator[Block]:
    most = 5 * most_rows
    labels = [label or str(place + 1) for place, label in enumerate(items.labels[:most])]
    shown = items[:most]
    records = [item for item in shown if isinstance(item, Record)]
    if all(map(is_single, shown)):
        cells = list(map(single, shown))
        numeric = any(isinstance(cell, int | float) for cell in cells)
        columns = [labels, column_texts("", cells, ())]
        yield _grid((), columns, [False, numeric], _rest(len(items), most, "item"))
    elif len(records) == len(shown) <= _MOST_SIDE_BY_SIDE:
        # Side by side, so that the coefficients of several fits can be compared.
        yield _records_grid(records, ("", *labels))
    elif table := as_one_table(items, most_rows):
        yield table_grid(table, 2 * most)
    else:
        for label, item in zip(labels[:most_rows], shown, strict=False):
            yield Label(label)
            yield from blocks_of(item, most_rows)
        if len(items) > most_rows:
            yield _rest(len(items), most_rows, "item")


def _records_grid(records: Sequence[Record], header: Sequence[str]) -> Grid:
    every = list(dict.fromkeys(name for record in records for name in record))
    names, columns = every[:_MOST_FIELDS], []
    numeric = [any(isinstance(v, int | float) for v in record.values()) for record in records]
    for record, right in zip(records, numeric, strict=True):
        texts = field_texts({name: record.get(name, "") for name in names})
        columns.append(on_their_points(texts) if right else texts)
    footer = _rest(len(every), _MOST_FIELDS, "field")
    return _grid(header, [names, *columns], [False, *numeric], footer)


def _rest(count: int, shown: int, noun: str) -> str:
    return f"and {counted(count - shown, f'more {noun}')}" if count > shown else ""


def _grid(
    header: Sequence[str], columns: Sequence[Sequence[str]], numeric: Sequence[bool], footer: str
) -> Grid:
    rows = [[shortened(c, _CELL_CHARACTERS) for c in row] for row in zip(*columns, strict=True)]
    return Grid(header, rows, numeric, footer)
