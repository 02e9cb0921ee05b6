"""What the cells of a column show about it. Findings from separate blocks of rows add up."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from fitgraph.reading.types.dates import ORDERS, Dates
from fitgraph.reading.types.shapes import Shapes
from fitgraph.reading.types.spellings import NUMBERS, PADDING, SETTLES, Look
from fitgraph.tables.columns import Mask


class Cell(NamedTuple):
    """An example for a message. Cells sort in the order of the file."""

    block: int
    row: int
    text: str


class Unit(NamedTuple):
    """Numbers that carry this sign, such as "$", or none."""

    sign: str


class Measure(NamedTuple):
    """Cells such as "12 kg"."""

    unit: str
    measured: bool = True  # keeps it unequal to a Unit with the same text


class Misfit(NamedTuple):
    """Cells spelled like dates that are none under this order."""

    order: str
    misfit: None = None


# Dates that differ between two orders under which both exist.
TWO_READINGS = "two readings"
# Numbers such as 2.400, whose last zero only a fixed format or a thousands separator explains.
PADDED_THOUSAND = "padded thousand"
# Cells that may be fiscal years or seasons, and not months.
YEAR_SPAN = "year span"
# Dates that are not at the start or end of a month.
WITHIN_MONTH = "within month"
# A cell such as 1.10 in a column that also holds 1.1 or 1.9, and so may number sections.
TWIN = "twin"
# Clock cells that only a duration explains (30:00), and those written like one (7:30).
OVER_A_DAY, UNPADDED_HOUR = "over a day", "unpadded hour"
# Cells such as 1,4 that could list choices from a menu, in rising order.
CHOICES = "choices"
# Cells of a block that holds few distinct texts.
REPEATED = "repeated"
_SECTION = re.compile(r"[09]+(?:[.,][09]{1,2}|e-9)?")
_MARKED_SECTION = re.compile(r"[0-9]+\.[0-9]{1,2}")
_MOST_SECTIONS, _MOST_CHOICES = 40, 20
_JUDGED_CELLS = 50
Finding = Look | Unit | Measure | Misfit | str


class Evidence(Struct):
    """How many cells show each finding, and the first that does."""

    counts: Counter[Finding] = field(default_factory=Counter)
    first: dict[Finding, Cell] = field(default_factory=dict)
    markers: set[str] = field(default_factory=set)
    date_traits: set[str] = field(default_factory=set)
    # For each order of dates: their two-digit years, and the days from each date to the next.
    short_years: dict[str, set[int]] = field(default_factory=dict)
    travel: Counter[str] = field(default_factory=Counter)

    def add(self, other: "Evidence") -> None:
        """Take in the findings of later rows."""
        for finding, count in other.counts.items():
            self.counts[finding] = self.counts.get(finding, 0) + count
        self.first = other.first | self.first
        self.markers |= other.markers
        self.date_traits |= other.date_traits
        for order, years in other.short_years.items():
            self.short_years.setdefault(order, set()).update(years)
            self.travel[order] += other.travel[order]

    def count(self, looks: frozenset[Look]) -> int:
        return sum([n for finding, n in self.counts.items() if finding in looks])

    def earliest(self, findings: "frozenset[Finding] | list[Finding]") -> Cell | None:
        return min((self.first[f] for f in findings if f in self.first), default=None)


def gather(shapes: Shapes, dates: Dates | None, block: int, step: int = 1) -> Evidence:
    """The findings in some cells, which are every `step`th of a block's."""
    evidence = Evidence()

    def record(finding: Finding, count: int, cells: Mask | int) -> None:
        evidence.counts[finding] += count * step
        if finding not in evidence.first:
            cell = int(np.argmax(shapes.index == cells if isinstance(cells, int) else cells))
            text = shapes.cells[cell].as_py().strip(PADDING)
            evidence.first[finding] = Cell(block, shapes.first_row(cell) * step, text)

    counts = shapes.counts()
    for i, (shape, form) in enumerate(zip(shapes.distinct, shapes.forms, strict=True)):
        record(form.look, counts[i], i)
        if form.look is Look.MARKER:
            evidence.markers.add(shape.strip(PADDING))
        elif form.look is Look.MEASURE and form.unit and len(evidence.first) < 100:
            record(Measure(form.unit), counts[i], i)
        elif form.look is Look.CLOCK and shape.strip(PADDING).index(":") == 1:
            record(UNPADDED_HOUR, counts[i], i)
        elif form.look in NUMBERS and shape.strip(PADDING) != "0":  # Zero is zero in any unit.
            record(Unit(form.unit), counts[i], i)
    if evidence.counts[Look.MAYBE_POINT] and not evidence.counts[Look.POINT]:
        ends_in_zero = shapes.data.take(shapes.edges[1:] - 1, mode="clip") == ord("0")
        unsettled = shapes.where(lambda form: form.look is Look.MAYBE_POINT)
        evidence.counts[PADDED_THOUSAND] = shapes.count(unsettled & ends_in_zero)
    if evidence.counts[Look.CLOCK] and (long := _over_a_day(shapes)).any():
        record(OVER_A_DAY, shapes.count(long), long)
    if evidence.count(frozenset(SETTLES.values())) and (twins := _twins(shapes)).any():
        record(TWIN, shapes.count(twins), twins)
    if evidence.counts[Look.COMMA] and _list_choices(shapes):
        evidence.counts[CHOICES] = evidence.counts[Look.COMMA]
    if dates is not None:
        evidence.date_traits = dates.traits
        readings = [dates.days(order) for order in ORDERS]
        found: dict[Finding, Mask] = {
            Misfit(order): dates.present & ~valid
            for order, (_, valid) in zip(ORDERS, readings, strict=True)
        }
        (day_first, valid), (month_first, also_valid), _ = readings
        found[TWO_READINGS] = valid & also_valid & (day_first != month_first)
        found[YEAR_SPAN] = dates.year_spans()
        if "short year" in dates.traits:
            found[WITHIN_MONTH] = dates.within_months()
            for order, (days, valid) in zip(ORDERS, readings, strict=True):
                evidence.short_years[order] = dates.short_years(order)
                evidence.travel[order] = int(np.abs(np.diff(days[valid])).sum())
        for finding, cells in found.items():
            if count := shapes.count(cells):
                record(finding, count, cells)
    return evidence


def _over_a_day(shapes: Shapes) -> Mask:
    colons = shapes.spread([shape.encode().find(b":") for shape in shapes.distinct])
    hundreds, tens, ones = (
        np.where(
            colons >= back, shapes.data.take(shapes.edges[:-1] + colons - back, mode="clip"), 0
        )
        - np.int64(ord("0"))
        for back in (3, 2, 1)
    )
    over = (hundreds > 0) | (10 * tens + ones > 24)
    return np.asarray(over & shapes.where(lambda form: form.look is Look.CLOCK))


def _list_choices(shapes: Shapes) -> bool:
    marked = (s for s, f in zip(shapes.distinct, shapes.forms, strict=True) if f.look is Look.COMMA)
    if not {shape.strip(PADDING) for shape in marked} <= {"9,9", "9,99", "99,99"}:
        return False
    places = np.flatnonzero(shapes.where(lambda form: form.look is Look.COMMA))[:_JUDGED_CELLS]
    pairs = [shapes.cells[i].as_py().strip(PADDING).split(",") for i in places.tolist()]
    halves = all(last == "5" for _, last in pairs)
    return not halves and all(int(first) < int(last) <= _MOST_CHOICES for first, last in pairs)


def _twins(shapes: Shapes) -> Mask:
    numbers = (s for s, f in zip(shapes.distinct, shapes.forms, strict=True) if f.look in NUMBERS)
    if not all(_SECTION.fullmatch(shape.strip(PADDING)) for shape in numbers):
        return np.zeros(0, np.bool_)
    fractions = {
        len(shape.strip(PADDING).replace(",", ".").partition(".")[2]) for shape in shapes.distinct
    }
    stored = any("e" in shape for shape in shapes.distinct)  # A workbook's 1.1 comes as 11e-1.
    if 2 not in fractions or not (1 in fractions or stored):
        return np.zeros(0, np.bool_)
    cells, marked = [], set()
    for cell in shapes.cells.to_pylist():
        cell = cell.strip(PADDING).replace(",", ".")
        if stored and "e" in cell and cell.replace("e-", "", 1).isdecimal():
            cell = repr(float(cell))
        if cell not in marked and _MARKED_SECTION.fullmatch(cell):
            if int(cell.partition(".")[2]) > _MOST_SECTIONS:
                return np.zeros(0, np.bool_)
            marked.add(cell)
        cells.append(cell)
    twins = {f"{cell}0" for cell in marked} | {f"{c[:-1]}10" for c in marked if c.endswith(".9")}
    return np.array([cell in twins for cell in cells])
