"""Read one block of rows by a plan, and report what its cells show."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
from msgspec import Struct, field

from fitgraph.reading.options import Options
from fitgraph.reading.types.dates import Dates
from fitgraph.reading.types.evidence import REPEATED, Cell, Evidence, Unit, gather
from fitgraph.reading.types.rules import Plan, Rule
from fitgraph.reading.types.shapes import Shapes, to_mask, unpack
from fitgraph.reading.types.spellings import MARKERS, PADDING, Look, amount_in
from fitgraph.runtime.copying import replace
from fitgraph.tables import codes
from fitgraph.tables.codes import masked
from fitgraph.tables.columns import FIRST_DAY, from_numpy, from_strings, to_floats

# A column of words has about as many shapes as cells, so only this many per block are looked at.
_CELLS_TO_JUDGE = 300
_ISO_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(?P<zone>Z|[-+]\d\d:?\d\d)?"


class Parsed(NamedTuple):
    """A column of a block: text, or with a `look`, values that needed no closer inspection.

    Text may be coded. `shown` is the text to keep, where that differs from the text to judge.
    """

    cells: pa.Array
    look: Look | None = None
    shown: pa.Array | None = None


class Block(Protocol):
    """Some whole rows of a file."""

    def parse(
        self, rules: Mapping[str, Rule], markers: Sequence[str]
    ) -> tuple["Block", dict[str, Parsed]]:
        """Those columns, and the block to use from now on. Parsed numbers may drop `markers`."""

    def place(self, row: int) -> str:
        """Where a row is, for a message: "houses.csv, line 12"."""


class Reading(Struct):
    block: Block
    n_rows: int = 0
    evidence: dict[str, Evidence] = field(default_factory=dict)
    arrays: dict[str, pa.Array] = field(default_factory=dict)
    missing: dict[str, int] = field(default_factory=dict)


class BlockReader(Struct, frozen=True):
    """`thorough` judges every cell, even of columns that seem to hold words.

    If the plan came from a sample that is the whole table, its evidence is `known` already.
    """

    plan: Plan
    options: Options
    thorough: bool = False
    keep: bool = True
    measured: frozenset[str] = frozenset()  # columns such as 12 kg or 7:30, read as bare numbers
    known: tuple[int, Mapping[str, Evidence]] | None = None

    def read(self, block: Block, names: Sequence[str]) -> list[pa.Array]:
        rules = {name: self.plan.rules[name] for name in names}
        _, parsed = self._parse(block, rules)
        return [self._column(parsed[name], rule, None)[0] for name, rule in rules.items()]

    def __call__(self, numbered: tuple[int, Block]) -> Reading:
        index, block = numbered
        block, parsed = self._parse(block, self.plan.rules)
        reading = Reading(block)
        n_rows, known = self.known or (None, {})
        for name, rule in self.plan.rules.items():
            if len(parsed[name].cells) == n_rows and parsed[name].look is None:
                array, evidence = self._column(parsed.pop(name), rule, None)[0], known[name]
            else:
                array, evidence = self._column(parsed.pop(name), rule, index)
            reading.evidence[name] = evidence
            reading.n_rows, reading.missing[name] = len(array), array.null_count
            if self.keep:
                reading.arrays[name] = array
        return reading

    def _parse(self, block: Block, rules: Mapping[str, Rule]) -> tuple[Block, dict[str, Parsed]]:
        # A marker that so far only labels text must be seen to occur among numbers.
        markers = ["", *(m for m in MARKERS if m not in self.plan.labels), *self.options.markers]
        as_text = {name: replace(rules[name], usual=None) for name in self.measured & rules.keys()}
        block, parsed = block.parse({**rules, **as_text}, markers)
        for name in as_text:
            cells, look, shown = parsed[name]
            if look is None:
                parsed[name] = Parsed(amounts(cells), shown=cells if shown is None else shown)
        return block, parsed

    def _column(self, parsed: Parsed, rule: Rule, index: int | None) -> tuple[pa.Array, Evidence]:
        """The values and, for a block with an `index`, the evidence."""
        cells = parsed.cells
        if parsed.look not in (None, Look.DATE):
            evidence = _judge_plain_numbers(parsed.look, len(cells) - cells.null_count)
            return self._without_marker_values(cells, rule), evidence
        evidence = Evidence()
        if parsed.look is Look.DATE:
            return cells, evidence if index is None else _judge_plain_dates(cells, index)
        if rule.kind == "text":
            return self._words(parsed, rule, index)
        distinct, places = _distinct(cells, self.options)
        if rule.timed and places is None and (times := _iso_times(distinct)) is not None:
            return times, evidence if index is None else _judge_some(distinct, None, index)
        shapes = Shapes(distinct, None if places is None else codes.integers(places))
        dates = _dates_in(shapes)
        if index is not None:
            evidence = gather(shapes, dates, index)
            _count_repeats(evidence, distinct, places)
        if rule.kind == "number":
            values = self._without_marker_values(from_numpy(shapes.numbers(rule.decimal)), rule)
        elif rule.kind == "date":
            values = (dates or Dates(shapes)).array(rule.order, rule.timed, rule.first_year)
        else:
            flags = from_numpy(shapes.where(lambda form: not form.negative))
            values = masked(flags, shapes.where(lambda form: form.look is Look.BOOLEAN))
        return values if places is None else values.take(places), evidence

    def _words(self, parsed: Parsed, rule: Rule, index: int | None) -> tuple[pa.Array, Evidence]:
        distinct, places = _distinct(parsed.cells, self.options)
        if index is None:
            evidence = Evidence()
        elif rule.wordy and not self.thorough and len(parsed.cells) >= 2 * _CELLS_TO_JUDGE:
            evidence = _judge_some(distinct, places, index)
            evidence.markers.update(_markers_in(distinct))
        else:
            shapes = Shapes(distinct, None if places is None else codes.integers(places))
            evidence = gather(shapes, _dates_in(shapes), index)
        _count_repeats(evidence, distinct, places)
        if parsed.shown is not None:
            distinct, places = _distinct(parsed.shown, self.options)
        text = _text(distinct, rule)
        return text if places is None else codes.coded(text, places), evidence

    def _without_marker_values(self, numbers: pa.Array, rule: Rule) -> pa.Array:
        markers = self.options.marker_values(rule.decimal)
        return without_values(markers, numbers) if markers else numbers


def without_values(markers: Sequence[float], numbers: pa.Array | pa.ChunkedArray) -> pa.Array:
    values = to_floats(numbers)
    return from_numpy(np.where(np.isin(values, markers), np.nan, values))


def amounts(cells: pa.Array) -> pa.Array:
    encoded = cells.dictionary_encode()
    return from_strings(list(map(amount_in, encoded.dictionary.to_pylist()))).take(encoded.indices)


def judge(cells: pa.Array, index: int, step: int = 1) -> Evidence:
    shapes = Shapes(cells)
    return gather(shapes, _dates_in(shapes), index, step)


def _distinct(cells: pa.Array, options: Options) -> tuple[pa.Array, pa.Array | None]:
    """The texts to interpret and, if many repeat, each row's place among them."""
    if not codes.is_coded(cells):
        if not codes.repeats(cells):
            return without_markers(cells, options), None
        cells = cells.dictionary_encode()
    return without_markers(cells.dictionary, options), cells.indices


def _count_repeats(evidence: Evidence, distinct: pa.Array, places: pa.Array | None) -> None:
    if places is not None and 2 * len(distinct) < len(places):
        evidence.counts[REPEATED] = len(places)


def _judge_some(distinct: pa.Array, places: pa.Array | None, index: int) -> Evidence:
    rows = len(distinct if places is None else places)
    step = rows // _CELLS_TO_JUDGE
    chosen = from_numpy(np.arange(0, rows, step))
    return judge(distinct.take(chosen if places is None else places.take(chosen)), index, step)


@lru_cache(maxsize=256)
def _judge_plain_numbers(look: Look, filled: int) -> Evidence:
    """The columns of a wide table share it, so it must not be added to."""
    return Evidence(Counter({look: filled, Unit(""): filled} if filled else {}))


def _judge_plain_dates(days: pa.Array, index: int) -> Evidence:
    """The parser takes only real dates such as 2021-03-01, so the first speaks for them all."""
    if not (filled := len(days) - days.null_count):
        return Evidence()
    row = int(codes.known(days).argmax())
    first = Cell(index, row, days[row].as_py().isoformat())
    return Evidence(
        Counter({Look.DATE: filled}), {Look.DATE: first}, date_traits={*_plain_traits()}
    )


@cache
def _plain_traits() -> set[str]:
    return judge(from_strings(["2021-03-01"]), 0).date_traits


def _markers_in(cells: pa.Array) -> list[str]:
    import pyarrow.compute as pc

    trimmed = _trimmed(cells)
    short = np.diff(unpack(trimmed)[0]) <= max(map(len, MARKERS))
    few = pc.unique(trimmed if short.all() else trimmed.filter(from_numpy(short)))
    spellings = from_strings([marker.lower() for marker in MARKERS])
    return list(few.filter(pc.is_in(pc.ascii_lower(few), spellings)).to_pylist())


def _iso_times(cells: pa.Array) -> pa.Array | None:
    """Many times in one ISO 8601 spelling, which Arrow reads far quicker than `Dates`."""
    if len(cells) <= codes.SAMPLE_CELLS or not (first := re.fullmatch(_ISO_TIME, cells[0].as_py())):
        return None
    lengths = np.diff(unpack(cells)[0])
    if not ((lengths == lengths[0]) | (lengths == 0)).all():
        return None
    try:
        times = masked(cells, lengths > 0).cast(pa.timestamp("us", first["zone"] and "UTC"))
    except pa.ArrowInvalid:
        return None
    return times.view(pa.timestamp("us")) if np.nanmin(to_floats(times)) >= FIRST_DAY else None


def _dates_in(shapes: Shapes) -> Dates | None:
    return Dates(shapes) if any(form.look is Look.DATE for form in shapes.forms) else None


def without_markers(cells: pa.Array, options: Options) -> pa.Array:
    """Empty the cells that hold one of the user's own markers."""
    if not options.markers:
        return cells
    import pyarrow.compute as pc

    marked = pc.is_in(_trimmed(cells), from_strings(options.markers))
    return pc.if_else(marked, from_strings([""])[0], cells) if marked.true_count else cells


def _trimmed(cells: pa.Array) -> pa.Array:
    import pyarrow.compute as pc

    edges, data = unpack(cells)
    if not len(data):
        return cells
    ends = data.take(np.concatenate([edges[:-1], edges[1:] - 1]), mode="clip")
    # As signed bytes, blanks and everything beyond ASCII are all at most a space.
    return pc.utf8_trim(cells, PADDING) if ends.view(np.int8).min() <= ord(" ") else cells


def _text(cells: pa.Array, rule: Rule) -> pa.Array:
    import pyarrow.compute as pc

    cells = _trimmed(cells)
    if ord("\xa0") in unpack(cells)[1]:  # One of the two bytes of a no-break space.
        cells = pc.replace_substring(cells, "\xa0", " ")
    present = np.diff(unpack(cells)[0]) > 0
    if rule.markers and len(cells):
        present &= ~to_mask(pc.is_in(cells, from_strings(sorted(rule.markers))))
    return masked(cells, present)
