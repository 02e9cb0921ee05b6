"""From the evidence of every column to the way each one is read."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from fitgraph.reading.options import Options
from fitgraph.reading.types.dates import ORDERS, USUAL_FIRST_YEAR, middle_year
from fitgraph.reading.types.evidence import (
    CHOICES,
    OVER_A_DAY,
    PADDED_THOUSAND,
    REPEATED,
    TWIN,
    TWO_READINGS,
    UNPADDED_HOUR,
    WITHIN_MONTH,
    YEAR_SPAN,
    Cell,
    Evidence,
    Measure,
    Misfit,
    Unit,
)
from fitgraph.reading.types.spellings import (
    DIGITS,
    MISSING,
    NUMBERS,
    SETTLES,
    UNCALCULATED,
    UNSETTLED,
    Look,
    form_of,
    is_number,
    is_unit,
)
from fitgraph.runtime.copying import replace
from fitgraph.runtime.errors import listing
from fitgraph.tables.columns import Kind
from fitgraph.tables.names import Names

_FILLED = frozenset(Look) - MISSING
# Fewer leading zeros than this could as well be slips among numbers as codes.
_SHARE_OF_CODES = 0.05
_BIRTH = r"(?i)birth|born|(?<![a-z])dob(?![a-z])|gebo|geburt|naiss|na[sc]c?i[mt]"
_LABEL_LETTER = r"(?![kMdwx])[A-Za-z]"  # 5k, 7d and 2x are amounts.
_AS_TEXT = "list the column in text_columns"
_TYPES = {"number": pa.float64(), "text": pa.string(), "boolean": pa.bool_(), "date": pa.date32()}
_TEXT_OR_NUMBERS = "List the column in text_columns or in number_columns."
_BAD_CELL = f"Correct it, add it to missing, or {_AS_TEXT}."


Answer = tuple[str, str]
_TEXT, _NUMBERS, _GAP = ("text_columns", ""), ("number_columns", ""), ("missing", "")
_MARKS = ("decimal", "."), ("decimal", ",")


class BadCell(NamedTuple):
    """`complaint` completes a sentence that starts with the cell's text.

    `answers` are settings that would settle it, each with its value. An empty value stands for
    the column's name or, in `missing`, the cell.
    """

    cell: Cell
    complaint: str
    answers: tuple[Answer, ...] = ()


@dataclass(frozen=True)
class Rule:
    """How to read a column. Rules are equal if they give the same values."""

    kind: Kind
    meant: Kind
    decimal: str = "."
    order: str = ORDERS[0]
    timed: bool = False
    first_year: int = USUAL_FIRST_YEAR
    markers: frozenset[str] = frozenset()
    problem: BadCell | None = field(default=None, compare=False)
    # What to count cells as when the fast parser accepts them, if it is worth trying.
    usual: Look | None = field(default=None, compare=False)
    wordy: bool = field(default=False, compare=False)
    # Whether it pays to parse the cells straight to codes.
    repeats: bool = field(default=False, compare=False)
    # The decimal mark or date order, if a setting or the file's cells leave no doubt of it.
    known: str = field(default="", compare=False)
    # Whether one order of dates stood out, with or without doubt.
    likely: bool = field(default=False, compare=False)
    # The middle of the dates, if their years have two digits.
    near_year: int | None = field(default=None, compare=False)

    @property
    def type(self) -> pa.DataType:
        return pa.timestamp("us") if self.timed else _TYPES[self.kind]


@dataclass(frozen=True)
class Plan:
    """`gaps` are the markers seen among numbers, and `labels` those seen only among text."""

    rules: Mapping[str, Rule]
    labels: frozenset[str]
    gaps: frozenset[str] = field(compare=False)


def decide(
    columns: Mapping[str, Evidence], options: Options, point_is_usual: bool, gaps: frozenset[str]
) -> Plan:
    """`point_is_usual` lets 1.234 be a decimal where nothing in the file says otherwise."""
    as_text = set(Names(columns).find_all(options.text_columns))
    as_numbers = set(Names(columns).find_all(options.number_columns))
    kinds: dict[str, Kind] = {
        name: "text"
        if name in as_text
        else "number"
        if name in as_numbers
        else _kind(evidence, options)
        for name, evidence in columns.items()
    }
    numeric = [columns[name] for name, kind in kinds.items() if kind == "number"]
    dated = [columns[name] for name, kind in kinds.items() if kind == "date"]
    marks = Counter(
        mark
        for e in numeric
        for mark, look in SETTLES.items()
        if e.counts[look] and not (mark == "," and _may_be_lists(e))
    )
    # Where a comma would be the usual decimal mark, only points elsewhere make 1,4 a list.
    stored = any(e.counts[Look.UNMARKED] for e in numeric)
    if not (marks["."] or point_is_usual or stored) and (lists := sum(map(_may_be_lists, numeric))):
        marks[","] += lists
    # No program writes both 2.400 and 852 as decimals.
    point_is_usual &= not any(
        e.counts[PADDED_THOUSAND] and e.counts[Look.WHOLE] and not e.counts[Look.POINT]
        for e in numeric
    )
    orders = {
        fitting[0]
        for e in dated
        if "first" in e.date_traits and len(fitting := _fitting_orders(e)) == 1
    }
    gaps = gaps.union(*(e.markers for e in numeric + dated if e.count(_FILLED)))
    rules, labels = {}, set()
    for name, evidence in columns.items():
        if kinds[name] == "number":
            rule = _number_rule(evidence, options, marks, point_is_usual, name in as_numbers)
        elif kinds[name] == "date":
            rule = _date_rule(evidence, options, orders, bool(re.search(_BIRTH, name)))
        elif kinds[name] == "boolean":
            rule = Rule("boolean", "boolean")
        elif name in as_text:
            rule = Rule("text", "text", wordy=True)
        else:
            wordy = evidence.count(DIGITS) < evidence.count(_FILLED)
            doubt = _maybe_durations(evidence)
            rule = Rule("text", "text", markers=gaps & evidence.markers, wordy=wordy, problem=doubt)
            labels |= evidence.markers - gaps
        if rule.problem:
            markers = frozenset(evidence.markers)
            rule = Rule("text", rule.meant, markers=markers, problem=rule.problem, known=rule.known)
        rules[name] = replace(rule, repeats=True) if evidence.counts[REPEATED] else rule
    return Plan(rules, frozenset(labels), gaps)


def has_amounts(evidence: Evidence, listed: bool) -> bool:
    """Whether to take numbers out of quantities: if asked to, or if they are durations."""
    counts = evidence.counts
    if listed:
        return len(_measured_in(evidence)) + bool(counts[Look.CLOCK]) == 1
    return bool(counts[OVER_A_DAY]) and counts[Look.CLOCK] == evidence.count(_FILLED)


def _measured_in(evidence: Evidence) -> list[str]:
    return [found.unit for found in evidence.counts if isinstance(found, Measure)]


def _quantities(evidence: Evidence) -> int:
    """How many cells such as 12 kg are amounts, and no labels such as 2B or 12 High Street."""
    units = _measured_in(evidence)
    lettered = len(units) > 1 and all(len(unit) == 1 and unit.isupper() for unit in units)
    if units and all(map(is_unit, units)) and not lettered:
        return evidence.counts[Look.MEASURE]
    worded = [unit for unit in units if not re.fullmatch(_LABEL_LETTER, unit)]
    return max((evidence.counts[Measure(unit)] for unit in worded), default=0)


def _may_be_lists(evidence: Evidence) -> bool:
    return 0 < evidence.counts[CHOICES] == evidence.counts[Look.COMMA]


def _maybe_durations(evidence: Evidence) -> BadCell | None:
    if evidence.counts[Look.CLOCK] < evidence.count(_FILLED):
        return None
    return _problem(
        evidence.earliest([UNPADDED_HOUR, OVER_A_DAY]),
        "may be a duration. List the column in number_columns to read it as hours, or in "
        "text_columns to make each time a category.",
        _NUMBERS,
        _TEXT,
    )


def _kind(evidence: Evidence, options: Options) -> Kind:
    counts, filled = evidence.counts, evidence.count(_FILLED)
    if not filled:
        return "number"
    if counts[Look.BOOLEAN] == filled:
        return "boolean"
    if evidence.count(DIGITS) == filled:
        codes = counts[Look.PADDED] >= _SHARE_OF_CODES * filled or 2 * counts[Look.LONG] > filled
        return "text" if codes else "number"
    numbers = evidence.count(NUMBERS) + counts[Look.ERROR]
    measures = counts[Look.MEASURE] if numbers else _quantities(evidence)
    if 2 * numbers >= filled or 2 * (numbers + measures) > filled:
        return "number"
    if 1 < counts[YEAR_SPAN] == counts[Look.DATE]:
        return "text"
    if options.date_order == "auto" and evidence.date_traits & {"dotted", "like a version"}:
        # Nobody writes the month first with dots, so 1.13.12 is a version or a section.
        spoilt = counts[Misfit("day first")] and counts[Misfit("year first")]
        if "like a version" in evidence.date_traits:
            spoilt = counts[Misfit("day first")] or counts[Look.DATE] < filled
        elif counts[Misfit("month first")] or "long year" in evidence.date_traits:
            spoilt = False
        if spoilt and "hour" not in evidence.date_traits:
            return "text"
    # Cells that misfit both orders are no dates; a column that mixes the orders is still one.
    dates = counts[Look.DATE] - min(counts[Misfit(order)] for order in ORDERS)
    return "date" if 2 * dates >= filled else "text"


def _number_rule(
    evidence: Evidence, options: Options, marks: Counter[str], point_is_usual: bool, forced: bool
) -> Rule:
    counts = evidence.counts
    own = max(SETTLES, key=lambda mark: counts[SETTLES[mark]])
    unsettled = evidence.count(UNSETTLED)
    likely = {*marks, "."} if point_is_usual and counts[Look.MAYBE_POINT] else {*marks}
    problem, known = None, ""
    if options.decimal != "auto":
        decimal = known = options.decimal
    elif counts[SETTLES[own]] > unsettled:
        decimal = known = own
    elif len(likely) == 1:
        decimal = next(iter(likely)) if unsettled else own
        known = next(iter(marks), "")
    else:
        decimal = own
        problem = _problem(
            evidence.earliest(UNSETTLED),
            "could hold a decimal mark or a thousands separator, and nothing in the file settles "
            'which. Set decimal to "." or ",".',
            *_MARKS,
        )
    other_mark = [look for look in NUMBERS if not is_number(look, decimal)]
    problem = (
        _not_a_number(evidence)
        or problem
        or _problem(
            evidence.earliest([*other_mark]),
            f'is not a number with the decimal mark "{decimal}", which this column uses. '
            f"Correct it, set decimal, or {_AS_TEXT}.",
            _TEXT,
        )
    )
    if not (problem or forced):
        # A file has one decimal mark. On a tie, it is the one that goes with its separator.
        other = "," if decimal == "." else "."
        odd = (marks[decimal], (decimal == ".") == point_is_usual) < (marks[other], True)
        if _may_be_lists(evidence) and not (marks[","] or marks["."]):
            odd = bool(counts[Look.WHOLE] or counts[Look.UNMARKED]) and counts[CHOICES] > 1
        stray = (
            _stray_mark(evidence, decimal, not marks) if odd and options.decimal == "auto" else None
        )
        problem = _mixed_units(evidence) or _stray_code(evidence) or stray
    usual = _usual(evidence, decimal)
    return Rule("number", "number", decimal, problem=problem, usual=usual, known=known)


def _not_a_number(evidence: Evidence) -> BadCell | None:
    first = evidence.earliest(_FILLED - NUMBERS)
    if first is None:
        return None
    if 2 * evidence.counts[Look.MEASURE] > evidence.count(_FILLED) and form_of(first.text).unit:
        if len(units := _measured_in(evidence)) > 1:
            complaint = f"is in one of several units: {listing(units, 3)}. Convert them to one"
            return BadCell(first, f"{complaint}, or {_AS_TEXT}.", (_TEXT,))
        complaint = "has a unit or a mark. List the column in number_columns to drop that"
        return BadCell(first, f"{complaint}, or in text_columns.", (_NUMBERS, _TEXT))
    if first.text == UNCALCULATED:
        complaint = "is a formula that was never calculated. Open the workbook and save it again."
        return BadCell(first, complaint)
    on_top = " If the row is no data, set header_line or data_line." if first[:2] == (0, 0) else ""
    return BadCell(first, f"is not a number. {_BAD_CELL}{on_top}", (_GAP, _TEXT))


def _mixed_units(evidence: Evidence) -> BadCell | None:
    units = [found for found in evidence.counts if isinstance(found, Unit)]
    if Unit("%") not in units:  # A bare amount among dollars is dollars, but 0.5 may be 50%.
        units = [unit for unit in units if unit.sign]
    cells = sorted(evidence.first[unit] for unit in units if unit in evidence.first)
    if len(units) < 2 or not cells:
        return None
    return BadCell(
        cells[-1],
        "is not in the same unit as other cells of the column. Convert them to one unit, or list "
        "the column in number_columns to ignore the signs.",
        (_NUMBERS,),
    )


def _stray_code(evidence: Evidence) -> BadCell | None:
    if evidence.count(DIGITS) < evidence.count(_FILLED):
        cell = evidence.first.get(TWIN)
        complaint = "ends in a zero that seems to count, as in the numbers of sections or versions."
    else:
        cell = evidence.first.get(Look.PADDED)
        complaint = "starts with a zero, as codes do, among cells that look like numbers."
    return _problem(cell, f"{complaint} {_TEXT_OR_NUMBERS}", _TEXT, _NUMBERS)


def _stray_mark(evidence: Evidence, decimal: str, alone: bool) -> BadCell | None:
    reason = "has another decimal mark than the other columns"
    if alone:
        reason = "holds rising numbers, as all cells with a comma in this column do"
    return _problem(
        evidence.first.get(SETTLES[decimal]),
        f"{reason}, so it may be a list or a code. {_TEXT_OR_NUMBERS}",
        _TEXT,
        _NUMBERS,
    )


def _usual(evidence: Evidence, decimal: str) -> Look | None:
    counts = evidence.counts
    if any(isinstance(found, Unit) and found.sign for found in counts):
        return None
    if evidence.markers and not evidence.count(_FILLED):
        return None  # They may be labels, so their spelling must be seen.
    if _may_be_lists(evidence):
        return None  # Any further cell may show that they are not.
    if counts[Look.WHOLE] == evidence.count(_FILLED):
        return Look.WHOLE
    maybe = Look.MAYBE_POINT if decimal == "." else Look.MAYBE_COMMA
    return next((look for look in (SETTLES[decimal], maybe) if counts[look]), None)


def _fitting_orders(evidence: Evidence) -> list[str]:
    """The orders under which every date exists, without those that are far less coherent."""
    fitting = [order for order in ORDERS if not evidence.counts[Misfit(order)]]
    if "dotted" in evidence.date_traits and len(fitting) > 1:
        fitting = [order for order in fitting if order != "month first"]
    others = [order for order in fitting if order != "year first"]
    if "year first" not in fitting or not others:
        return fitting
    # Day and month are never told apart in this way: twelve days may as well be twelve months.
    leading, trailing = evidence.travel["year first"], min(map(evidence.travel.__getitem__, others))
    clearly = 4 if evidence.counts[Look.DATE] >= 10 else 100
    years = [evidence.short_years.get(order, set()) for order in ("year first", others[0])]
    # Days that were sorted as text also travel little when read year first, but span more years.
    closer = clearly * leading < trailing and len(years[0]) <= len(years[1])
    if evidence.counts[WITHIN_MONTH] and closer:
        return ["year first"]
    if years[1] == {1} and leading < trailing:
        return fitting  # They may be the firsts of months.
    if "year may lead" in evidence.date_traits and leading <= clearly * trailing:
        return fitting
    return others


def _date_rule(
    evidence: Evidence, options: Options, orders_elsewhere: set[str], births: bool
) -> Rule:
    counts, ordered = evidence.counts, "first" in evidence.date_traits
    valid = [order for order in ORDERS if not counts[Misfit(order)]]
    fitting = [options.date_order] if options.date_order != "auto" else _fitting_orders(evidence)
    known = options.date_order != "auto" or len(valid) == 1
    if len(orders_elsewhere) == 1 and orders_elsewhere <= set(fitting):
        fitting = list(orders_elsewhere)
    order = fitting[0] if fitting else min(ORDERS, key=lambda o: counts[Misfit(o)])
    known |= len(fitting) == 1 and "short year" not in evidence.date_traits
    read_as = f" when read {order}, as this column is" if ordered else ""
    problem = _problem(
        evidence.earliest(_FILLED - {Look.DATE}), f"is not a date. {_BAD_CELL}", _GAP, _TEXT
    ) or _problem(
        evidence.first.get(Misfit(order)), f"is not a date{read_as}. {_BAD_CELL}", _GAP, _TEXT
    )
    if not problem and ordered and len(fitting) > 1:
        choices = " or ".join(f'"{order}"' for order in fitting)
        maybe_codes = "like a version" in evidence.date_traits
        choices += f", or {_AS_TEXT}" if maybe_codes else ""
        problem = _problem(
            evidence.first.get(Look.DATE if "year first" in fitting else TWO_READINGS),
            f"is an ambiguous date: more than one order fits. Set date_order to {choices}.",
            *(("date_order", order) for order in fitting),
            *([_TEXT] if maybe_codes else []),
        )
    rule = Rule("date", "date", order=order, timed="hour" in evidence.date_traits, problem=problem)
    example = evidence.first.get(Look.DATE)
    if example and not rule.timed and re.fullmatch(r"\d{4}-\d\d-\d\d", example.text):
        rule = replace(rule, usual=Look.DATE)
    if years := evidence.short_years.get(order):
        middle = middle_year(years, births=births)
        # Equal rules save a pass over the file, so the usual century stays where it serves.
        if any(
            USUAL_FIRST_YEAR + (y - USUAL_FIRST_YEAR) % 100 - middle not in range(-50, 50)
            for y in years
        ):
            rule = replace(rule, first_year=middle - 50)
        rule = replace(rule, near_year=None if "long year" in evidence.date_traits else middle)
    return replace(
        rule, known=order if known and ordered else "", likely=ordered and len(fitting) == 1
    )


def _problem(cell: Cell | None, complaint: str, *answers: Answer) -> BadCell | None:
    return cell and BadCell(cell, complaint, answers)
