"""Columns that are lined up with spaces, where a word belongs to the column that it stands in."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import dropwhile, groupby, pairwise, takewhile

from fitgraph.reading.names import COMMENT_KEY
from fitgraph.reading.rows import Row, is_value
from fitgraph.reading.types.spellings import is_unit

FIXED = re.compile(r"at [0-9]{1,6}(?:, ?[0-9]{1,6})*")
_WORD = re.compile(r"\S+")
_PHRASE = re.compile(r"\S+(?: \S+)*")
_COMMENT_MARK = re.compile(r"\s*(?:[#%!*;]+|//)")
_HEADER_LINES = 4
_NEAR = 3

Span = tuple[int, int]


@lru_cache(maxsize=8)
def _cuts(separator: str) -> list[int]:
    return sorted(2 * int(cut) for cut in re.findall(r"\d+", separator))


def fixed_cells(line: str, separator: str) -> list[str]:
    """The cells under a separator such as "at 4,12". No word is ever cut in two."""
    cuts = _cuts(separator)
    cells: list[list[str]] = [[] for _ in range(len(cuts) + 1)]
    for word in _WORD.finditer(line):
        cells[bisect(cuts, word.start() + word.end())].append(word[0])
    return list(map(" ".join, cells)) if any(cells) else []


def _spans(lines: Sequence[str]) -> list[Span]:
    """The stretches between the gutters that run down all the lines."""
    ink = bytearray(max(map(len, lines)))
    for start, stop in {word.span() for line in lines for word in _WORD.finditer(line)}:
        ink[start:stop] = b"x" * (stop - start)
    return [run.span() for run in re.finditer(b"x+", ink)]


def fixed_separator(rows: Sequence[Row], lines: Sequence[str]) -> str | None:
    """The gutters of a table whose `rows` do not split alike at spaces, if it has any."""

    def is_data(row: Row) -> bool:
        line = lines[row.line - 1]
        return not _COMMENT_MARK.match(line) and any(map(is_value, line.split()))

    data = {row.line for row in rows if is_data(row)}
    for upper, row, lower in zip(rows, rows[1:], rows[2:], strict=False):
        if row.line not in data and {upper.line, lower.line} <= data:
            starts = [_starts(lines[each.line - 1]) for each in (upper, row, lower)]
            if len(set.intersection(*starts)) > 1:
                data.add(row.line)  # Its numbers are missing.
    runs = (list(run) for inside, run in groupby(rows, lambda row: row.line in data) if inside)
    block = max(runs, key=len, default=[])
    usual = len(block[len(block) // 2].cells) if block else 0
    block = list(dropwhile(lambda row: not usual / 2 < len(row.cells) < 2 * usual, block))
    body = [lines[row.line - 1] for row in block]
    if len(body) < 3 or any("\t" in line or '"' in line for line in body):
        return None
    above = lines[block[0].line - 2] if block[0].line > 1 else ""
    widths = {len(row.cells) for row in block}
    if len(widths) == 1 and len(above.split()) <= min(widths):
        return None
    spans = _spans([*body, *_underlining(above)])
    if len(widths) == 1 and not min(widths) < len(spans) == len(above.split()):
        return None
    if len(spans) != len(above.split()):
        spans = _with_phrases_whole(spans, body)
    cells = (body[len(body) // 2][start:stop].split() for start, stop in spans)
    run_together = any(len(words) > 1 and all(map(is_value, words)) for words in cells)
    if len(spans) < max(2, min(widths)) or run_together:
        return None
    return "at " + ",".join(str((a[1] + b[0] + 1) // 2) for a, b in pairwise(spans))


def _underlining(line: str) -> list[str]:
    """The line, if it has a stretch of dashes for each column."""
    return [line] if re.fullmatch(r"\s*[-=]+(?: +[-=]+)+\s*", line) else []


def _starts(line: str) -> set[int]:
    return {word.start() for word in _WORD.finditer(line)}


def _with_phrases_whole(spans: list[Span], body: Sequence[str]) -> list[Span]:
    """Second words that happen to line up are no column of their own."""
    whole = spans[:1]
    for start, stop in spans[1:]:
        cells = [line[start:stop].strip() for line in body]
        if start == whole[-1][1] + 1 and not all(cells) and not any(map(is_value, cells)):
            start = whole.pop()[0]
        whole.append((start, stop))
    return whole


def with_names_in_place(rows: list[Row], lines: Sequence[str]) -> list[Row]:
    """Give the lines just above the values one cell for each column.

    Names may stand in a comment, hold spaces, run over several lines, or skip some columns.
    """
    data = [r for r in rows if r.cells and not _COMMENT_MARK.match(lines[r.line - 1]) and r.valued]
    if not data:
        return rows
    width = Counter(len(row.cells) for row in data).most_common(1)[0][0]
    data = [row for row in data if len(row.cells) == width]
    values = len(data[len(data) // 2].value_places)
    data = list(dropwhile(lambda row: 3 * len(row.value_places) < values, data))  # such as titles
    gap = next((i for i in range(1, len(data)) if not data[i].follows(data[i - 1])), None)
    body = [lines[row.line - 1] for row in data[:gap]]
    spans = _spans([*body, *_underlining(lines[max(0, data[0].line - 2)])])
    first = rows.index(data[0])
    placed: dict[int, list[str]] = {}
    above = [
        i for i in range(first) if not (rows[i].ruled or _is_comment_rule(lines[rows[i].line - 1]))
    ]
    # A line that is `full` has a name for each column. They are `complete` if they also differ.
    full = complete = False
    for i in above[: -_HEADER_LINES - 1 : -1]:
        line = lines[rows[i].line - 1]
        text = _uncommented(line)
        if '"' in text or (text == line and rows[i].valued and not placed):
            break
        if text != line and len(text.split()) == width + 1:
            text = re.sub(COMMENT_KEY, "", text.lstrip())
        words, phrases = text.split(), _PHRASE.findall(text)
        indented = len(spans) == width and len(text) - len(text.lstrip()) > spans[0][1] + _NEAR
        apart = placed and not all(
            map(str.strip, lines[rows[i].last_line : rows[min(placed)].line])
        )
        if width in (len(words), len(phrases)) and not indented:
            below = next(iter(placed.values()), [])
            if text != line and complete and 3 * sum(map(is_unit, below)) > width > 2:
                placed = {place: ["#"] for place in placed}  # Those were the units of these names.
            elif text != line and (full or any(map(is_value, words))):
                break
            cells = words if len(words) == width else phrases
            full, complete = True, len(set(cells)) == width or text != line
        elif complete or apart or (text == line and len(words) == width - 1 and _counts_off(data)):
            break
        elif len(spans) == width and (len(phrases) > 1 or indented or text == line):
            if not (cells := _by_position(text, spans)):
                break
        else:
            break
        placed[i] = cells
    if placed and not complete:
        stacked = [" ".join(filter(None, c[::-1])) for c in zip(*placed.values(), strict=True)]
        placed = {i: ["#"] for i in placed} | {max(placed): stacked}
    # What stands just above the names and does not keep to the columns is prose.
    for i in takewhile(lambda i: not rows[i].valued, reversed(range(min(placed, default=0)))):
        if (line := lines[rows[i].line - 1]).strip() and not _COMMENT_MARK.match(line):
            placed[i] = [line.strip()]
    for i in range(first):
        line = lines[rows[i].line - 1]
        if i in placed or _COMMENT_MARK.match(line):
            comment = "#" if _is_comment_rule(line) else f"# {_uncommented(line).strip()}"
            row = rows[i]
            rows[i] = Row(row.line, placed.get(i, [comment]), row.start, row.last_line, row.quoted)
    return rows


def _uncommented(line: str) -> str:
    mark = _COMMENT_MARK.match(line)
    return " " * mark.end() + line[mark.end() :] if mark else line


def _is_comment_rule(line: str) -> bool:
    """Whether a line is blank, or a comment without words."""
    return not _uncommented(line).strip(" \t\r\n-=_" if _COMMENT_MARK.match(line) else None)


def _counts_off(data: Sequence[Row]) -> bool:
    """Whether the first column may be R's row names, which have no name above them."""
    labels = [row.cells[0] for row in data]
    return len(set(labels)) == len(labels) and all(map(str.isdecimal, labels))


def _by_position(text: str, spans: Sequence[Span]) -> list[str]:
    """The words over each column, or nothing if the line does not keep to the columns."""

    def overlap(word: re.Match[str], span: Span) -> int:
        return min(word.end(), span[1]) - max(word.start(), span[0])

    cells: list[list[str]] = [[] for _ in spans]
    for phrase in _PHRASE.finditer(text):
        crosses = sum(overlap(phrase, span) > 0 for span in spans) > 1
        if crosses and phrase[0] == text.strip():
            return []  # a sentence
        for word in _WORD.finditer(text, *phrase.span()) if crosses else [phrase]:
            nearest = max(spans, key=lambda span: overlap(word, span))
            if overlap(word, nearest) < -_NEAR:
                return []
            # A word between columns goes with the rest of its phrase.
            if overlap(word, nearest) <= 0 and word.end() < phrase.end():
                nearest = next((span for span in spans if span[0] >= word.end()), nearest)
            cells[spans.index(nearest)].append(word[0])
    return list(map(" ".join, cells))
