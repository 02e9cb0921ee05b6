"""What the search for summary rows sees of a table: some numbers, and how each row is labelled."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fitgraph.numerics.arrays import Floats
from fitgraph.reading.types.rules import Rule
from fitgraph.reading.types.spellings import TOTAL_WORDS, Look, form_of
from fitgraph.tables.columns import to_floats

# The bits of evidence that a row's label gives.
MISPLACED = 15  # any of the words below, among numbers or dates
TOTAL = 14
COUNTED = 12  # "Level 1: 3", as schedules label the total of a group of three
MEAN = 10  # "Average" may be a grade.
NAMED = 9  # "SD", which may be a state, or any word among numbers
ODD = 6  # unlike most labels, or blank
PLAIN = -4
_MOST_NAMED = 0.85
_NUMBER_COLUMNS, _LABEL_COLUMNS = 12, 4
_LONGEST_LABEL = 50
_MEANS = "average avg mean overall mittelwert durchschnitt moyenne media média promedio 平均"
_OTHERS = "sd std st stdev stddev standard deviation variance se sem cv rsd median min minimum max"
_WORDS = {
    **dict.fromkeys(f"{_OTHERS} maximum count n all".split(), NAMED),
    **dict.fromkeys(_MEANS.split(), MEAN),
    **dict.fromkeys(TOTAL_WORDS, TOTAL),
}
_PUNCTUATION = str.maketrans(dict.fromkeys("-.,:;()[]*%=/", " "))


class Outline(NamedTuple):
    """Some numeric columns of a table, and for each row the bits that its labels give."""

    numbers: Floats
    marks: NDArray[np.int64]


def columns_to_examine(rules: Mapping[str, Rule]) -> list[str]:
    numeric = [name for name, rule in rules.items() if rule.kind == "number"]
    others = [name for name, rule in rules.items() if rule.kind != "number"]
    half = _NUMBER_COLUMNS // 2
    return [*numeric[:half], *numeric[half:][-half:], *others[:_LABEL_COLUMNS]] if numeric else []


def outline(arrays: Mapping[str, pa.Array], rules: Mapping[str, Rule]) -> Outline:
    numbers = np.column_stack([to_floats(arrays[n]) for n in arrays if rules[n].kind == "number"])
    numbers[~(np.abs(numbers) < 1e100)] = np.nan
    marks = np.full(len(numbers), PLAIN)
    for name, array in arrays.items():
        if rules[name].kind == "text":
            marks = np.maximum(marks, _label_marks(array.to_pylist(), rules[name].meant))
        elif 0 < 2 * array.null_count <= len(array):
            marks = np.maximum(marks, np.where(np.isnan(to_floats(array)), ODD, PLAIN))
    if len(numbers) > 3 and (counters := (np.diff(numbers, axis=0) == 1).all(axis=0)).any():
        # A column that numbers every row alike speaks against any label.
        numbers[:, counters], marks = np.nan, np.minimum(marks, NAMED)
    return Outline(numbers, marks)


def _label_marks(labels: list[str | None], meant: str) -> list[int] | int:
    counts = Counter(labels)
    distinct = [label for label in counts if label]
    marks: dict[str | None, int] = {None: ODD} if 0 < 2 * counts[None] <= len(labels) else {}

    def mark_minority(traits: Sequence[Hashable]) -> None:
        if len(set(traits)) > 1:
            rows: Counter[Hashable] = Counter()
            for label, trait in zip(distinct, traits, strict=True):
                rows[trait] += counts[label]
            usual, many = rows.most_common(1)[0]
            if 2 * many > len(labels):
                marks.update({x: ODD for x, t in zip(distinct, traits, strict=True) if t != usual})

    if meant == "text":
        mark_minority([counts[label] == 1 for label in distinct])
        mark_minority(list(map(len, distinct)))
        mark_minority([":" in label for label in distinct])
        if 2 * counts[None] > len(labels):
            marks.update(dict.fromkeys(distinct, ODD))
        rare = (label for label in distinct if 2 * counts[label] <= len(labels))
        named = _named([label for label in rare if len(label) < _LONGEST_LABEL], counts)
        if sum(map(counts.__getitem__, named)) < _MOST_NAMED * len(labels):
            marks.update(named.items())
    else:
        words = [label for label in distinct if form_of(label).look in (Look.WORDS, Look.TOTAL)]
        marks.update(dict.fromkeys(words, NAMED) | dict.fromkeys(_named(words, counts), MISPLACED))
    return [marks.get(label, PLAIN) for label in labels] if marks else PLAIN


def _named(labels: list[str], counts: Mapping[str | None, int]) -> dict[str, int]:
    """The marks of labels that start with the name of a statistic, or end in that of a total."""
    text = " ".join(labels)
    if ": " not in text and _WORDS.keys().isdisjoint(text.lower().translate(_PUNCTUATION).split()):
        return {}
    marks = {}
    for label in labels:
        words = label.lower().translate(_PUNCTUATION).split() or [""]
        if not TOTAL_WORDS.isdisjoint([words[-1], *words[: 1 + (words[0] in ("grand", "sub"))]]):
            marks[label] = TOTAL
        elif words[0] in _WORDS:
            marks[label] = _WORDS[words[0]] if len(words) == 1 else NAMED
        elif label.partition(": ")[2].isdecimal() and counts[label] == 1:
            marks[label] = COUNTED
    return marks
