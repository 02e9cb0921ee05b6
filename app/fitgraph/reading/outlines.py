"""What the search for summary rows sees of a table: some numbers, and how each row is labelled."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fitgraph.numerics.arrays import Floats
from fitgraph.reading.types.rules import Rule
from fitgraph.reading.types.spellings import TOTAL_WORDS, Look, amount_in, form_of, likely_number
from fitgraph.tables import codes
from fitgraph.tables.columns import Mask, kind_of, to_floats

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
_DIGIT = re.compile("[0-9]")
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
    numbers = np.column_stack([_numbers(arrays[n]) for n in arrays if rules[n].meant == "number"])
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
    texts, rows = _distinct(cells)
    return np.array([likely_number(amount_in(text)) for text in texts], np.float64).take(rows)


def _distinct(cells: pa.Array) -> tuple[list[str], NDArray[np.integer]]:
    """The texts, and each row's place among them."""
    coded = cells if codes.is_coded(cells) else cells.dictionary_encode()
    texts = [text or "" for text in coded.dictionary.to_pylist()] + [""]
    return texts, codes.integers(coded.indices, missing=len(texts) - 1)


def _label_marks(cells: pa.Array, meant: str) -> NDArray[np.int64]:
    labels, rows = _distinct(cells)
    counts, lengths = np.bincount(rows, minlength=len(labels)), np.array(list(map(len, labels)))
    traits = [lengths == 0]
    if meant == "text":
        traits += [lengths, counts == 1, np.array([":" in label for label in labels])]
        traits.append(np.array([bool(_DIGIT.search(label)) for label in labels]))
        named = _named(labels, counts)
        named[(2 * counts > len(rows)) | (lengths > _LONGEST_LABEL)] = PLAIN
        if counts[named > PLAIN].sum() >= _MOST_NAMED * len(rows):
            named[:] = PLAIN
    else:
        words = np.array([form_of(label).look in (Look.WORDS, Look.TOTAL) for label in labels])
        named = np.where(words, np.where(_named(labels, counts) > PLAIN, MISPLACED, NAMED), PLAIN)
    odd = _in_the_minority(np.array(traits)[:, rows])
    named[(named == PLAIN) & ((counts > 1) | (meant != "text"))] = COMMON
    return np.asarray(np.where(odd, np.maximum(named[rows], ODD), named[rows]))


def _in_the_minority(traits: NDArray[np.int64]) -> Mask:
    """Which rows lack some trait that most have."""
    half = traits.shape[1] // 2
    unusual = traits != np.sort(traits)[:, [half]]
    return np.asarray(unusual[2 * unusual.sum(axis=1) < traits.shape[1]].any(axis=0))


def _named(labels: list[str], counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The marks of labels that start with the name of a statistic, or end in that of a total."""
    marks, text = np.full(len(labels), PLAIN), " ".join(labels)
    if ": " not in text and _WORDS.keys().isdisjoint(text.lower().translate(_PUNCTUATION).split()):
        return marks
    for i, label in enumerate(labels):
        words = label.lower().translate(_PUNCTUATION).split() or [""]
        if not TOTAL_WORDS.isdisjoint(
            [words[-1], *words[: 1 + (words[0] in ("grand", "sub", "sous"))]]
        ):
            marks[i] = TOTAL
        elif words[0] in _WORDS:
            marks[i] = _WORDS[words[0]] if len(words) == 1 else NAMED
        elif label.partition(": ")[2].isdecimal() and counts[i] == 1:
            marks[i] = COUNTED
    return marks
