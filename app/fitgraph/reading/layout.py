"""Where a table starts among titles, comments and units, in text or on a sheet.

The table is the largest section of rows with values. Whatever stands above its `header` is
preamble.
"""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct, field

from fitgraph.reading.header import (
    Profile,
    find_header,
    first_without_header,
    is_units,
    lacks_row_names,
    lines_of_words,
    may_be_names,
    stands_apart,
    whole_header,
)
from fitgraph.reading.names import distinct_names
from fitgraph.reading.options import Options
from fitgraph.reading.rows import Row, Section, sections, several_tables
from fitgraph.runtime import limits
from fitgraph.runtime.errors import InputError, counted, listing
from fitgraph.runtime.remedies import Change, Remedy


class Layout(Struct):
    """`names` has one for each field. Fields in `unnamed` had none in the file.

    `body` holds the first rows of data, and `footer` the rows below the last.
    `last_line` is set if the table is known to end before the file does. `line` is the word for a
    row's number. It is `subheaded` if a lone word, such as a unit, stands over the first values.
    """

    source: str
    line: str
    names: list[str] = field(default_factory=list)
    unnamed: set[str] = field(default_factory=set)
    header: Row | None = None
    header_lines: range = range(0)
    body: list[Row] = field(default_factory=list)
    typed: dict[int, str] = field(default_factory=dict)
    subheaded: bool = False
    last_line: int | None = None
    footer: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    warnings: list[tuple[str, list[Remedy]]] = field(default_factory=list)

    def warn(self, message: str, label: str, setting: str, value: int) -> None:
        self.warnings.append((message, [Remedy(label, Change(setting, value))]))

    def pass_over(self, others: Sequence[Section]) -> None:
        """Warn of the first of some sections that is a table too, though too small to rival."""
        if header := next((section.header for section in others if section.tabular), None):
            message = (
                f"{self.source} also holds a smaller table at {self.line} {header.line}, which was "
                f"left out: {header.excerpt}. To read that one, set header_line to {header.line}."
            )
            self.warn(message, "Read that table", "header_line", header.line)


def find_layout(
    sample: Sequence[Row], options: Options, source: str, separator: str = ""
) -> Layout:
    """Find the header and the first data row among the first rows of a file, or of a sheet."""
    layout = Layout(source, "line" if separator else "row", last_line=options.last_line)
    filled = [row for row in sample if row.used and row.line <= (options.last_line or row.line)]
    filled = [row for row in filled if row.cells[0].strip("# ") or row.used > 1]
    if not filled:
        raise InputError(f"{source} is empty. It needs a line of column names and some rows.")
    rows = _table_among(filled, options, layout)
    chosen = options.header_line
    below = [row for row in rows if row.line >= max(chosen or 0, options.data_line or 0)]
    profile = Profile(below or rows)
    if chosen:
        header = next((row for row in rows if row.line == chosen), None)
        if header is None:
            raise InputError(f"Line {chosen} of {source} holds nothing. Change header_line.")
    else:
        header = find_header(rows, profile, separator) if chosen is None else None
        if header and options.data_line and header.line >= options.data_line:
            header = None
    start = rows.index(header) + 1 if header else first_without_header(rows, profile)
    # One number over a column of numbers, beside a word that may as well be a label.
    doubtful = header and header.cells[0] and header.agreement(profile.typed) == (1, 0)
    if header is None and chosen is None and not options.data_line:
        doubtful = may_be_names(rows[start:], profile)
        header, start = (rows[start], start + 1) if doubtful else (None, start)
    if header and doubtful and chosen is None:
        message = "was taken for column names. If it is data, set header_line to 0."
        layout.warn(f"Line {header.line} {message}", "It is data", "header_line", 0)
    top, cells = start, [""] * profile.fields
    if header:
        top, start, cells = whole_header(rows, start - 1, profile, options)
        layout.header_lines = range(rows[top].line, rows[start - 1].last_line + 1)
    layout.notes.append(f"header on line {header.line}" if header else "no header")
    if above := filled.index(rows[top]):
        layout.notes.append(f"skipped {counted(above, 'line')} above: {filled[0].excerpt}")
    if options.data_line:
        start = sum(row.line < max(options.data_line, (chosen or 0) + 1) for row in rows)
    elif header:
        start = _below_units(rows, start, profile, options, layout)
    elif chosen is None and stands_apart(rows[start:], profile, share=0.5):
        message = (
            f"Line {rows[start].line} is far from all the rows below it, and was left out: "
            f"{rows[start].excerpt}. If it is data, set header_line to 0."
        )
        layout.warn(message, "It is data", "header_line", 0)
        start += 1
    elif chosen is None:
        _warn_of_lost_names(rows, start, profile, layout)
    layout.header, layout.body, layout.typed = header, rows[start:], profile.typed
    layout.subheaded = start > 0 and rows[start - 1].heads(profile.typed)
    if header and lacks_row_names(cells, layout.body, profile, separator):
        cells = ["", *cells]
    limits.require_within(len(cells), limits.COLUMNS, "columns", "Check the separator.")
    layout.names = distinct_names(cells)
    layout.unnamed = {name for name, cell in zip(layout.names, cells, strict=True) if not cell}
    if repeated := [cell for cell, count in Counter(cells).items() if cell and count > 1]:
        message = f'They are numbered: "{repeated[0]}_1", "{repeated[0]}_2" and so on.'
        layout.warnings.append((f"Several columns are named {listing(repeated)}. {message}", []))
    return layout


def _table_among(rows: list[Row], options: Options, layout: Layout) -> list[Row]:
    """The rows from the start of the table's section. If sections rival it, the user chooses."""
    chosen = options.header_line or options.data_line
    found = sections([row for row in rows if row.line >= (chosen or 0)])
    if len(found) < 2 or options.footer_lines is not None:
        return rows
    main = found[0] if chosen else max(found, key=lambda section: section.size)
    tables = [section for section in found if section.rivals(main)]
    if chosen and len(tables) > 1 and not options.last_line:
        layout.last_line = main.valued[-1].last_line
        layout.notes.append(f"another table starts at {layout.line} {found[1].rows[0].line}")
    elif len(tables) > 1 and not (options.last_line and tables[0] is main):
        raise several_tables(tables, layout.source, layout.line)
    if not chosen:
        layout.pass_over([section for section in found if section not in tables])
    first, last = 0 if chosen else main.rows[0].line, layout.last_line or rows[-1].line
    return [row for row in rows if first <= row.line <= last]


def _below_units(
    rows: Sequence[Row], start: int, profile: Profile, options: Options, layout: Layout
) -> int:
    while start < len(rows) - 1 and rows[start].comment:
        start += 1
    while start < len(rows) - 1 and is_units(rows[start], profile):
        layout.notes.append(f"skipped line {rows[start].line}, as units: {rows[start].excerpt}")
        start += 1
    if more := lines_of_words(rows[start:], profile, options):
        row = rows[start]
        message = (
            f"Left out {counted(more, 'line')} of words below the column names: "
            f"{row.excerpt}. If that is data, set data_line to {row.line}."
        )
        remedies = [Remedy("It is data", Change("data_line", row.line))]
        remedies.append(Remedy("Those are the names", Change("header_line", row.line)))
        layout.warnings.append((message, remedies))
    return start + more


def _warn_of_lost_names(rows: Sequence[Row], start: int, profile: Profile, layout: Layout) -> None:
    row = rows[start]
    if len(rows) > start + 1 and [cell.strip() for cell in row.cells[: row.used]] == [*"012"]:
        message = (
            f"Line {row.line} was taken for data, but it may number the columns. "
            f"Set header_line to {row.line} if it does, or to 0 if it is data."
        )
        layout.warn(message, "It is the header", "header_line", row.line)
    elif start and not (above := rows[start - 1]).comment and 2 * above.used > profile.fields > 1:
        message = (
            f"Line {above.line} does not fit the {profile.fields} columns below it, and was left "
            f"out: {above.excerpt}. Mend it if it holds names or data, or set header_line to 0."
        )
        layout.warn(message, "Leave it out", "header_line", 0)
