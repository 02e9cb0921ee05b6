"""Where a table ends: whatever lies below the last row that fits it is notes, in any language."""

import re
from collections.abc import Callable, Sequence

from fitgraph.reading.layout import Layout
from fitgraph.reading.options import Options
from fitgraph.reading.rows import Row, Section, sections, several_tables
from fitgraph.reading.types.spellings import Look, form_of
from fitgraph.runtime.errors import counted

_COMPARED_ROWS, _FEW_ROWS = 60, 4
# A footnote's mark, a rule, or a label such as "Source:".
_NOTE = r"[#*†©※`(\[]|_{3,}$|\+-[-+]*$|\w{1,2}\)|[^:]{1,20}(?::\s|:$|：)"
_BALANCE = "(?i)balance|saldo|solde|kontostand"


def find_footer(
    tail: Sequence[Row], layout: Layout, options: Options, first_line: Callable[[], int] = int
) -> None:
    """Set the layout's `footer`. A row that may be broken data is left as data.

    Counting lines takes a pass over a file, so the rows' numbers lack `first_line` until a message
    needs them.
    """
    rows = [row for row in tail if row.used]
    for row in rows if options.markers else ():
        row.take_as_missing(options.markers)
    if options.footer_lines is not None:
        layout.footer = rows[max(0, len(rows) - options.footer_lines) :]
    elif not options.last_line:
        layout.footer = rows[_first_note(_one_table(rows, layout, first_line), layout) :]
    if footer := layout.footer:
        message = f"skipped {counted(len(footer), 'line')} below: {footer[0].excerpt}"
        layout.notes.append(message)
        if options.footer_lines is None and any(_has_figures(row, layout) for row in footer):
            message = f"{layout.source}: {message}. If that is data, set footer_lines to 0."
            layout.warn(message, "Keep as data", "footer_lines", 0)


def _has_figures(row: Row, layout: Layout) -> bool:
    """Whether a row is full, holds several values, or a label and a value in a column of them."""
    values = row.value_places
    labelled = any(i in layout.typed for i in values if i > row.filled[0])
    full = row.n_filled == len(layout.names) and row.agreement(layout.typed)[1] > 1
    return full or len(values) > 1 or (labelled and len(row.cells) >= len(layout.names) > 2)


def _one_table(rows: list[Row], layout: Layout, first_line: Callable[[], int]) -> list[Row]:
    """The rows above any further section, which is notes unless it rivals the table."""
    if len(sections(rows, layout.header)) < 2:
        return rows
    shift = first_line()
    for row in rows:
        row.line, row.last_line = row.line + shift, row.last_line + shift
    found = sections(rows, layout.header)
    main = Section(found[0].rows, found[0].valued, layout.header)
    if rivals := [section for section in found[1:] if section.rivals(main)]:
        raise several_tables([main, *rivals], layout.source, layout.line)
    if found[-1].size > main.size:
        return rows
    layout.pass_over(found[1:])
    return main.rows


def _first_note(rows: Sequence[Row], layout: Layout) -> int:
    """Below the last row that fits the table, the first that is plainly no row of it."""
    start = len(rows)
    while start > 1 and not _fits(rows[start - 1], layout):
        start -= 1
    data = rows[:start][-_COMPARED_ROWS:]
    notes = (i for i in range(start, len(rows)) if _is_note(rows[i], rows[i - 1], data, layout))
    first = next(notes, len(rows))
    # A heading such as "Notes" goes with them, and so does a lone figure.
    while start < first < len(rows) and rows[first - 1].n_filled == 1:
        first -= 1
    # Under another unit than the first rows have, the last few measure something else.
    last = range(first - min(_FEW_ROWS, first // 5), first - 1) if layout.subheaded else ()
    return next((i for i in last if rows[i].heads(layout.typed)), first)


def _fits(row: Row, layout: Layout) -> bool:
    if row.comment or not layout.typed:
        return row.n_filled > 1 and not row.comment
    hits, misses = row.agreement(layout.typed)
    whole = len(row.cells) > max(layout.typed) and row.used <= len(layout.names)
    other = _is_beside(row, layout) or _is_pair(row, layout) or _is_balance(row, layout)
    return hits > misses and whole and not other


def _is_balance(row: Row, layout: Layout) -> bool:
    """A statement's balance lacks a date that entries have. It is called one, or stands alone."""
    if all(row.kinds[i : i + 1] != " " for i, kind in layout.typed.items() if kind == "d"):
        return False
    alone = row.kinds.replace(" ", "") == "tn" and len(layout.names) > 3
    return alone or bool(re.search(_BALANCE, " ".join(row.cells)))


def _is_beside(row: Row, layout: Layout) -> bool:
    """Whether a row has nothing under the header, but only jottings to its right."""
    width = layout.header.used + 1 if layout.header else len(layout.names)
    return row.filled[0] >= width and row.filled[0] not in layout.typed


def _is_pair(row: Row, layout: Layout) -> bool:
    """Whether a row is only a numbered remark or a setting, in a table with more values."""
    kinds = row.kinds.replace(" ", "")
    numbered = kinds == "nt" and re.fullmatch(r"\s*\d\d?\s*", row.cells[row.filled[0]])
    setting = row.kinds.rstrip() in ("tn", "td") and len(layout.names) > 3
    return len(layout.typed) > 1 and bool(numbered or setting)


def _is_words(cell: str) -> bool:
    return form_of(cell).look is Look.WORDS


def _is_note(row: Row, above: Row, data: Sequence[Row], layout: Layout) -> bool:
    repeats_names = layout.header and row.cells == layout.header.cells
    if repeats_names or _is_beside(row, layout) or _is_balance(row, layout):
        return True
    hits, misses = row.agreement(layout.typed)
    place, text = row.filled[0], row.cells[row.filled[0]].strip()
    labels = [other.cells[place].strip() for other in data if place < len(other.cells)]
    cut_short = len(row.cells) < min(len(other.cells) for other in data)
    sparse = row.n_filled < min(other.n_filled for other in data)
    # A blank line sets a row apart, unless the rows of data have them too.
    apart = not row.follows(above) and (len(data) < 2 or data[-1].follows(data[-2]) or cut_short)
    if hits > misses and not row.comment:
        if row.kinds[place] == "t":
            return apart and (cut_short or sparse)
        counts_afresh = text == "1" and len(set(labels)) == len(labels) > 3
        return _is_pair(row, layout) and (apart or counts_afresh)
    marked = re.match(_NOTE, text)
    # Words where values belong are bad cells, in a full row and if they are alike.
    if misses and len(layout.names) > 1:
        dated = row.kinds[place] == layout.typed.get(place) == "d"
        full = not (cut_short or ((sparse or marked) and not dated)) and row.n_filled > 1
        texts = (row.cells[i] for i in layout.typed if row.kinds[i : i + 1] == "t")
        words = set(filter(_is_words, texts))
        return apart or not full or row.used > len(layout.names) or (not hits and len(words) > 1)
    if marked and not any(re.match(_NOTE, label) for label in labels):
        return bool(layout.typed) or cut_short or row.comment or apart
    if not layout.typed or row.n_filled > 1:
        return apart and sparse and bool(layout.typed)
    wordy = len(text) > max(12, 1.5 * max(map(len, labels), default=0))
    if wordy and not cut_short and re.fullmatch(r"[^\d:.]{,40}", text):
        wordy = not text.split()[-1].istitle()  # A long name may lack its values.
    return wordy or (apart and (cut_short or " " in text))
