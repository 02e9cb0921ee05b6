"""What the search for summary rows sees of a table: some numbers, and how each row is labelled."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fitgraph.numerics.arrays import Floats
from fitgraph.reading.blocks import amounts
from fitgraph.reading.types.rules import Rule
from fitgraph.reading.types.shapes import Shapes
from fitgraph.reading.types.spellings import TOTAL_WORDS, Look
from fitgraph.tables import codes
from fitgraph.tables.columns import Mask, from_strings, kind_of, to_floats

# The bits of evidence that a row's label gives.
MISPLACED = 15  # any of the words below, among numbers or dates
TOTAL = 14
COUNTED = 12  # "Level 1: 3", as schedules label the total of a group of three
MEAN = 10  # "Average" may be a grade.
NAMED = 9  # "SD", which may be a state, or any word among numbers
ODD = 6  # unlike most labels, or blank
PLAIN = -4  # its own, but like the others
COMMON = -5  # one that other rows have too, or none
_MOST_NAMED = 0.85
_NUMBER_COLUMNS, _LABEL_COLUMNS = 12, 4
_LONGEST_LABEL = 50
_MEANS = (
    "average avg mean overall mittelwert durchschnitt gemiddelde moyenne media média promedio "
    "średnia среднее 平均 平均值"
)
_OTHERS = (
    "sd std st stdev stddev standard deviation variance se sem cv rsd median min minimum max "
    "maximum count n all range highest lowest stabw standardabweichung écart desviación desvio "
    "mediana médiane mínimo máximo minimo massimo медиана минимум максимум 標準偏差 标准差 中央値 "
    "中位数 最小 最大 最小値 最大値 最小值 最大值"
)
_WORDS = {
    **dict.fromkeys(_OTHERS.split(), NAMED),
    **dict.fromkeys(_MEANS.split(), MEAN),
    **dict.fromkeys(TOTAL_WORDS, TOTAL),
}
_PUNCTUATION = str.maketrans(dict.fromkeys("-.,:;()[]*%=/", " "))


class Outline(NamedTuple):
    """Some numeric columns of a table, and for each row the bits that its labels give."""

    numbers: Floats
    marks: NDArray[np.int64]


def columns_to_examine(rules: Mapping[str, Rule]) -> list[str]:
    numeric = [name for name, rule in rules.items() if rule.meant == "number"]
    others = [name for name, rule in rules.items() if rule.meant != "number"]
    half = _NUMBER_COLUMNS // 2
    return [*numeric[:half], *numeric[half:][-half:], *others[:_LABEL_COLUMNS]] if numeric else []


def outline(arrays: Mapping[str, pa.Array], rules: Mapping[str, Rule]) -> Outline:
    numbers = np.array([_numbers(arrays[n]) for n in arrays if rules[n].meant == "number"]).T
    numbers[~(np.abs(numbers) < 1e100)] = np.nan
    marks = np.full(len(numbers), COMMON)
    for name, array in arrays.items():
        if rules[name].kind == "text":
            marks = np.maximum(marks, _label_marks(array, rules[name].meant))
        elif 0 < 2 * array.null_count <= len(array):
            marks = np.maximum(marks, np.where(np.isnan(to_floats(array)), ODD, COMMON))
    if len(numbers) > 3 and (counters := (np.diff(numbers, axis=0) == 1).all(axis=0)).any():
        # A column that numbers every row alike speaks against any label.
        numbers[:, counters], marks = np.nan, np.minimum(marks, NAMED)
    return Outline(numbers, marks)


def _numbers(cells: pa.Array) -> Floats:
    """A column that is in doubt, such as one with units, still shows which rows add up."""
    if kind_of(cells.type) == "number":
        return to_floats(cells)
    distinct, rows = _distinct(cells)
    shapes = Shapes(distinct)
    if any(form.look is Look.MEASURE for form in shapes.forms):
        shapes = Shapes(amounts(distinct))
    with_point = shapes.numbers(".")
    return np.where(np.isnan(with_point), shapes.numbers(","), with_point).take(rows)


def _distinct(cells: pa.Array) -> tuple[pa.Array, NDArray[np.integer]]:
    """The texts and then an empty one, and each row's place among them."""
    coded = cells if codes.is_coded(cells) else cells.dictionary_encode()
    texts = pa.concat_arrays([coded.dictionary, from_strings([""])])
    return texts, codes.integers(coded.indices, missing=len(texts) - 1)


def _label_marks(cells: pa.Array, meant: str) -> NDArray[np.int64]:
    """Labels are judged by their shapes, of which even a million ids have few."""
    distinct, rows = _distinct(cells)
    shapes, counts = Shapes(distinct), np.bincount(rows, minlength=len(distinct))
    labels, own = shapes.distinct, counts == 1
    lengths, named = shapes.spread(list(map(len, labels))), shapes.spread(_named(labels))
    named[(named == COUNTED) & ~own] = PLAIN
    traits = [lengths == 0]
    if meant == "text":
        traits += [lengths, own, shapes.spread([":" in label for label in labels])]
        traits.append(shapes.spread(["9" in label or "0" in label for label in labels]))
        named[(2 * counts > len(rows)) | (lengths > _LONGEST_LABEL)] = PLAIN
        if counts[named > PLAIN].sum() >= _MOST_NAMED * len(rows):
            named[:] = PLAIN
        named[(named == PLAIN) & ~own] = COMMON
    else:
        words = shapes.where(lambda form: form.look in (Look.WORDS, Look.TOTAL))
        named = np.where(words, np.where(named > PLAIN, MISPLACED, NAMED), COMMON)
    odd = _in_the_minority(np.array(traits)[:, rows])
    return np.asarray(np.where(odd, np.maximum(named[rows], ODD), named[rows]))


def _in_the_minority(traits: NDArray[np.int64]) -> Mask:
    """Which rows lack some trait that most have."""
    half = traits.shape[1] // 2
    unusual = traits != np.sort(traits)[:, [half]]
    return np.asarray(unusual[2 * unusual.sum(axis=1) < traits.shape[1]].any(axis=0))


def _named(labels: list[str]) -> list[int]:
    """The marks of labels that start with the name of a statistic, or end in that of a total."""
    marks, text = [PLAIN] * len(labels), " ".join(labels)
    if ": " not in text and _WORDS.keys().isdisjoint(text.lower().translate(_PUNCTUATION).split()):
        return marks
    for i, label in enumerate(labels):
        words = label.lower().translate(_PUNCTUATION).split() or [""]
        leading = words[:2] if words[0] in ("grand", "sub", "sous") else words[:1]
        if not TOTAL_WORDS.isdisjoint([*leading, words[-1]]):
            marks[i] = TOTAL
        elif words[0] in _WORDS:
            marks[i] = _WORDS[words[0]] if len(words) == 1 else NAMED
        elif (count := label.partition(": ")[2]).isdecimal() and len(count) < 4:  # and no year
            marks[i] = COUNTED
    return marks
