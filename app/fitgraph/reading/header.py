"""Which of the rows above a table's values name its columns.

The lower rows show what a row of data looks like. The data starts with the first row that fits
them, and the header is the row above it that puts most words over their values.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from fitgraph.reading.names import header_cells, joined
from fitgraph.reading.options import Options
from fitgraph.reading.rows import Row
from fitgraph.reading.types.spellings import PADDING, Look, form_of, is_unit

# This many regular rows make a table, whatever stands above them.
_LONG = 4
_PROFILE_ROWS = 60
_PROFILE_COLUMNS = 300
# A number this many times a column's range away from it is hardly one of its values.
_FAR = 20


class Profile:
    """What the lower rows of a sample look like: `typed` has the columns of numbers and dates."""

    def __init__(self, rows: Sequence[Row]) -> None:
        rows = [row for row in rows if not row.comment] or rows
        rows = [row for row in rows if row.n_filled > 1] or rows
        rows = [row for row in rows if row.valued] or rows
        widths = Counter(len(row.cells) for row in rows)
        # Many short lines of settings must not outweigh a wide table.
        self.fields = max(widths, key=lambda w: widths[w] * (w if widths[w] >= _LONG else 1))
        usual = [row for row in rows if len(row.cells) == self.fields][-_PROFILE_ROWS:]
        self.long = len(usual) >= _LONG
        self.usually_filled = sorted(row.n_filled for row in usual)[len(usual) // 2]
        self.used: set[int] = set()
        self.typed: dict[int, str] = {}
        for i, kinds in enumerate(map("".join, zip(*(row.kinds for row in usual), strict=True))):
            if kinds.strip():
                self.used.add(i)
            kind = max("ndt", key=kinds.count)
            if kind != "t" and kind in kinds and len(self.typed) < _PROFILE_COLUMNS:
                self.typed[i] = kind

    def full(self, row: Row) -> bool:
        fits = row.used <= self.fields and len(row.cells) > max(self.used)
        return fits and 2 * row.n_filled > self.usually_filled

    def fits(self, row: Row) -> bool:
        hits, misses = row.agreement(self.typed)
        return hits > misses and not row.comment and not row.keyed

    def first_data(self, rows: Sequence[Row]) -> int:
        for i, (upper, lower) in enumerate(pairwise(rows[:_LONG])):
            years = list(upper.numbers(self.typed).values())
            if lower.words_over(upper) == len(years) > len(set(years)) and _are_years(years):
                return i + 1 + self.first_data(rows[i + 1 :])  # They head the names below them.
        full = (i for i, row in enumerate(rows) if self.fits(row) and self.full(row))
        first = next(full, None)
        fitting = (i for i, row in enumerate(rows) if self.fits(row))
        return next(fitting, len(rows)) if first is None else first


def find_header(rows: Sequence[Row], profile: Profile, separator: str) -> Row | None:
    # pandas numbers unnamed columns from 0, and leaves the cell above its index empty.
    numbered_by_pandas = ["", *map(str, range(profile.fields - 1))]
    if rows[0].cells == numbered_by_pandas and all(row.cells[0] for row in rows[1:]):
        return rows[0]
    if not profile.typed:
        return _among_words(rows, profile)
    first = profile.first_data(rows)
    header = _best_names(rows[:first], profile, separator)
    above = rows[first - 1]
    if header and header.keyed and header.line > 1 and above.keyed and above.valued:
        return None  # It is only one of a list of settings.
    if header and profile.long and _are_settings(rows[rows.index(header) + 1 : first], profile):
        return None
    hits, misses = header.agreement(profile.typed) if header else (0, 0)
    if misses < len(profile.typed) and first < len(rows) and _count_off(rows[first:], profile):
        return rows[first]
    if header is None:
        return _ill_fitting_names(rows, first, profile, separator)
    named = misses > hits or _count_off([header, *rows[first:]], profile)
    return header if named or not hits else None


def _among_words(rows: Sequence[Row], profile: Profile) -> Row | None:
    """In a table without values the first full row is the header, unless its cells come again."""
    full = [row for row in rows if profile.full(row)] or rows
    top, *others = [row for row in full if not row.comment] or full
    places = top.filled[:50]
    again = sum(any(row.cells[i : i + 1] == [top.cells[i]] for row in others) for i in places)
    return None if 2 * again > len(places) > 1 else top


def _best_names(above: Sequence[Row], profile: Profile, separator: str) -> Row | None:
    """Of the rows above the data, the plainest and nearest that names most columns."""
    # An empty corner beside a name for every column heads whatever describes them further down.
    described = len(above) > 3 and all(row.n_filled < profile.fields for row in above)
    if described and above[0].kinds == " " + "t" * max(2, profile.fields - 1):
        return above[0]
    ranked, paragraph = [], 0
    labels = min(profile.used)
    for i, row in enumerate(above):
        hits, misses = row.agreement(profile.typed)
        words = [len(cell.strip("# ").split()) for cell in row.cells]
        # The column of labels may do without a name, even if they are numbers or dates.
        cornered = row.kinds[labels : labels + 1] == " " and row.used == max(profile.used) + 1
        cornered = cornered and not hits and row.n_filled == len(profile.used) - 1
        listed = len(words) == profile.fields > 2 and max(words) < 3 and not separator.isspace()
        names = (cornered or (misses > 0 and profile.full(row))) and not row.ruled
        paragraph += i > 0 and not row.follows(above[i - 1])
        if names and (not row.comment or i == len(above) - 1 or listed):
            plain = not row.hashed, not row.valued, i == 0 or not is_units(row, profile)
            title = profile.fields == 1 and words[0] > 2
            covers = row.n_filled >= len(profile.used)
            ranked.append(((*plain, not (title or row.keyed), paragraph, misses, covers), -i, row))
        else:
            paragraph += row.n_filled == 1 or row.ruled
    if not ranked:
        return None
    (rank, _, best), (last_rank, _, last) = max(ranked), ranked[-1]
    # Of equals the first holds the names, unless it only describes those just above the data.
    distinct = len(set(last.cells)) >= last.n_filled > 2
    describes = _is_prose(best) and not _is_prose(last) and distinct and last is above[-1]
    return last if describes and rank == last_rank else best


def _is_prose(row: Row) -> bool:
    return len(" ".join(row.cells).split()) > 2.5 * row.n_filled


def _ill_fitting_names(
    rows: Sequence[Row], first: int, profile: Profile, separator: str
) -> Row | None:
    """A header of the wrong width is still one, so that its mismatch is reported."""
    spaced = separator.isspace() and separator != "\t"
    # Any sentence splits at spaces. Names that skip columns were placed by position.
    placed = "" in rows[first - 1].cells or _has_row_names(rows[first:], profile, separator)
    if profile.long and spaced and not placed:
        return None
    for row in reversed(rows[:first]):
        hits, misses = row.agreement(profile.typed)
        if row.comment:
            return row if row.cells[0] == "#" and row.used == profile.fields + 1 else None
        if not hits and (misses or len(row.cells) != profile.fields):
            from_r = row.quoted and rows[min(first, len(rows) - 1)].quoted and profile.fields == 2
            wide = row.used > max(min(profile.used) + 1, profile.fields / 2 if profile.long else 0)
            return row if wide or from_r else None
    return None


def _are_settings(rows: Sequence[Row], profile: Profile) -> bool:
    """Whether lines above the values pair names with figures, as an instrument's settings do."""
    keys = {row.cells[0] for row in rows if row.valued and form_of(row.cells[0]).look is Look.WORDS}
    return 0 in profile.typed and len(keys) > 2 and not all(map(profile.full, rows))


def first_without_header(rows: Sequence[Row], profile: Profile) -> int:
    """The first row that is no title. In a short table a broken row counts, to be reported."""
    if profile.long and profile.typed and (first := profile.first_data(rows)) < len(rows):
        while first and profile.full(above := rows[first - 1]) and above.valued and not above.keyed:
            first -= 1
        return first
    likely = (profile.fits(row) or (profile.full(row) and not row.comment) for row in rows)
    return next((i for i, is_row in enumerate(likely) if is_row), 0)


def whole_header(
    rows: Sequence[Row], place: int, profile: Profile, options: Options
) -> tuple[int, int, list[str]]:
    """Where a header starts and stops, and its cells. It grows until its names are distinct."""
    top, stop, cells = place, place + 1, header_cells(rows[place])
    if rows[place].comment and cells[0] == "#" and rows[place].used == profile.fields + 1:
        cells = cells[1:]
    while options.header_line is None:
        above = rows[top - 1] if top and rows[top].follows(rows[top - 1]) else None
        below = rows[stop] if stop + 1 < len(rows) and not options.data_line else None
        below = below if below and below.follows(rows[stop - 1]) else None
        names = {i: "".join(cells[i : i + 1]) for i in profile.used}
        distinct = len(set(names.values())) == len(names)
        unnamed = {i for i, name in names.items() if not name}
        groups = above and not above.comment and above.n_filled > 1 and above.used <= profile.fields
        naming = above and above.n_filled > 2 and ": " not in above.cells[0]
        completes = above and naming and unnamed & {*above.filled}
        if above and groups and (completes or not distinct):
            cells, top = joined(header_cells(above), cells), top - 1
        elif below and _goes_on(rows[stop:], profile, distinct, unnamed):
            cells, stop = joined(cells, header_cells(below)), stop + 1
        elif below and stop - top > 1 and {*below.filled} <= unnamed and not below.valued:
            # pandas writes the name of its index on a line of its own.
            cells, stop = joined(header_cells(below), cells, spread=False), stop + 1
        else:
            break
    return top, stop, cells


def _goes_on(rows: Sequence[Row], profile: Profile, distinct: bool, unnamed: set[int]) -> bool:
    """Whether the first row carries on a header: beside its empty corner, or where names repeat."""
    row, below = rows[:2]
    hits, misses = row.agreement(profile.typed)
    if distinct:
        beside = set(row.filled) == profile.used - unnamed and unnamed == {min(profile.used)}
        return beside and misses > 0 and not hits and not is_units(row, profile)
    years, values = (list(each.numbers(profile.typed).values()) for each in (row, below))
    same_years = len(set(years)) < len(years) and _are_years(years)
    return hits + misses > 1 and (same_years or not hits) and not _are_years(values)


def lines_of_words(rows: Sequence[Row], profile: Profile, options: Options) -> int:
    """How many rows between the header and the first that fits are no data with bad cells.

    Bad cells stand in full rows, and are few or come again. Labels, codes and remarks all differ.
    """
    first = next((i for i, row in enumerate(rows) if profile.fits(row)), 0)
    below = rows[first:] if first else ()
    known = {cell.strip(PADDING) for row in below for cell in row.cells} | {*options.markers}

    def words(row: Row) -> set[str]:
        odd = (i for i, kind in profile.typed.items() if row.kinds[i : i + 1] not in f" ?{kind}")
        cells = (row.cells[i].strip(PADDING) for i in odd)
        return {cell for cell in cells if cell not in known and cell[0] not in "<>≤≥"}

    # A row with some values of the right kind is data, unless it carries on a list of remarks.
    while first and (last := rows[first - 1]).agreement(profile.typed)[0]:
        if first > 1 and words(last):
            break
        first -= 1
    lead = rows[:first]
    if lead and all(len(row.cells) > max(profile.used) for row in lead):
        unlabelled = lead[0].filled[0] > rows[first].filled[0] and lead[0].n_filled > 1
        if len(words(lead[0])) >= (1 if unlabelled else 2):
            return first
    remarks = any(not profile.full(row) and (words(row) or len(row.cells) == 1) for row in lead)
    return first if (profile.long and remarks) or len(set().union(*map(words, lead))) > 2 else 0


def may_be_names(rows: Sequence[Row], profile: Profile) -> bool:
    """Whether a first row of numbers is 0, 1, 2, 3, or runs in order far from all values below."""
    names = list(rows[0].numbers(profile.typed).values())
    if len(names) > 3 and names == list(range(len(names))):
        return len(rows) > 1 and all(row.cells != rows[0].cells for row in rows[1:_PROFILE_ROWS])
    in_order = sorted(set(names)) in (names, names[::-1])
    return in_order and 0 not in names and stands_apart(rows, profile, share=1)


def stands_apart(rows: Sequence[Row], profile: Profile, share: float) -> bool:
    """Whether that share of the first row's numbers lie far from the rest of their columns."""
    top, *others = (row.numbers(profile.typed) for row in rows[: _PROFILE_ROWS // 2])

    def is_far(i: int) -> bool:
        below = [row[i] for row in others if i in row]
        low, high = min(below, default=0), max(below, default=0)
        varies = high > low or len(below) > _FAR
        return len(below) > 2 and varies and max(low - top[i], top[i] - high) > _FAR * (high - low)

    return sum(map(is_far, top)) >= max(2, share * len(top))


def _are_years(values: list[float]) -> bool:
    return bool(values) and all(v.is_integer() and 1800 <= v <= 2100 for v in values)


def _step_evenly(values: list[float]) -> bool:
    steps = {round(b - a, 9) for a, b in pairwise(values)}
    return len(values) > 2 and len(steps) == 1 and 0 not in steps


def _count_off(rows: Sequence[Row], profile: Profile) -> bool:
    """Whether the first row counts off years or even steps, and the rows below do not."""
    top = list(rows[0].numbers(profile.typed).values())
    if not (_are_years(top) or _step_evenly(top)) or len(set(top)) < len(top) or len(rows) < 2:
        return False
    others = [list(row.numbers(profile.typed).values()) for row in rows[1:_PROFILE_ROWS]]
    labelled = rows[0].kinds.count("n") < len(profile.used)
    if _are_years(top) and (labelled or _step_evenly(top)):
        near = [values for values in others if values and all(1500 < v < 2500 for v in values)]
        even = labelled and _step_evenly(top) and not any(map(_step_evenly, others))
        like_them = (all if even else any)(map(_are_years, others))
        return not near or (len(top) > 1 and not like_them)
    fractions = not all(value.is_integer() for values in others for value in values)
    named = (labelled and len(top) > 4) or (fractions and top == list(range(len(top))))
    return named and _step_evenly(top) and not any(map(_step_evenly, others))


def is_units(row: Row, profile: Profile) -> bool:
    hits, misses = row.agreement(profile.typed)
    cells = {i: row.cells[i].strip(PADDING) for i in row.filled}
    if hits:
        return False
    # A dash is the unit of a plain number, in a row that lacks the label which data has.
    dashes = min(profile.used) not in {*profile.typed, *cells} and set(cells.values()) == {"-"}
    if dashes or row.ruled:
        return True
    units = [is_unit(cell) for i, cell in cells.items() if i in profile.typed]
    return misses > 0 and 2 * sum(units) > len(units)


def lacks_row_names(cells: list[str], body: list[Row], profile: Profile, separator: str) -> bool:
    """R leaves the column of row names without a field in the header."""
    short = len(cells) == profile.fields - 1 and profile.fields - 1 in profile.used
    return short and _has_row_names(body, profile, separator)


def _has_row_names(body: Sequence[Row], profile: Profile, separator: str) -> bool:
    labels = [row.cells[0].strip() for row in body]
    numbered = separator == " " and all(label.isdecimal() for label in labels)
    named = 0 not in profile.typed and separator != ","
    return bool(body) and len(set(labels)) == len(labels) and (body[0].quoted or numbered or named)
