"""How well chances foretell yes-or-no outcomes: ranking, log loss, confusion and calibration."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from fitgraph.numerics.arrays import Floats
from fitgraph.tables.columns import to_floats
from fitgraph.tables.groups import sorted_by_code
from fitgraph.tables.partitions import Partition
from fitgraph.tables.table import Table
from fitgraph.tables.vector import Labels, Vector

# A certain answer that is wrong would otherwise cost without limit.
_LEAST_CHANCE = 1e-15
# Beyond this many rows, predictions that agree to about five digits are ranked as ties.
_EXACT_ROWS = 5_000_000
_KEPT_BITS = 16


def is_yes_or_no(actual: Floats) -> bool:
    return all(((part == 0) | (part == 1)).all() for part in (actual[:16], actual))


def log_losses(chances: Floats, actual: Floats) -> Floats:
    """Minus the logarithm of the chance that each row's outcome was given.

    For a share of successes, it is the mean over that row's trials.
    """
    yes, no = (np.log(given.clip(_LEAST_CHANCE, 1)) for given in (chances, 1 - chances))
    return np.asarray(-actual * yes - (1 - actual) * no)


class Calibration(NamedTuple):
    """For groups of like predictions: their mean, the share of yeses, and its 95% limits."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats


class Ranking(Struct, frozen=True, eq=False):
    """The distinct predictions in rising order, and the weight of each outcome at each."""

    predicted: Floats
    yes: Floats
    no: Floats

    @classmethod
    def of(cls, predicted: Floats, yes: Floats, no: Floats) -> "Ranking":
        distinct, ranks = np.unique(predicted, return_inverse=True)
        return cls(distinct, *(np.asarray(np.bincount(ranks, w), np.float64) for w in (yes, no)))

    @property
    def auc(self) -> float:
        """The chance that a yes is ranked above a no."""
        pairs = self.yes.sum() * self.no.sum()
        return float(self.yes @ (self.no.cumsum() - self.no / 2) / pairs) if pairs else math.nan

    def roc(self) -> tuple[Floats, Floats]:
        """The shares of noes and of yeses that are called yes, as the threshold falls."""
        no, yes = (np.append(0, counts[::-1].cumsum()) for counts in (self.no, self.yes))
        return no / no[-1], yes / yes[-1]

    def calibration(self, groups: int) -> Calibration:
        """Groups of about equal weight, with Wilson's limits."""
        weight = self.yes + self.no
        group = (groups * (weight.cumsum() - weight / 2) / weight.sum()).astype(np.intp)
        sums = np.array(
            [np.bincount(group, w) for w in (weight, self.yes, weight * self.predicted)]
        )
        size, yes, expected = sums[:, sums[0] > 0]
        z_squared = 1.96**2
        middle = (yes + z_squared / 2) / (size + z_squared)
        reach = np.sqrt(z_squared * (yes * (1 - yes / size) + z_squared / 4)) / (size + z_squared)
        return Calibration(expected / size, yes / size, middle - reach, middle + reach)


def area_within_folds(parts: Sequence[Floats]) -> float:
    """`Ranking.auc` over the pairs of rows that share a fold, and so were predicted by one fit.

    Each part has four rows: predictions, the weights of yes and of no, and folds.
    """
    predicted, yes, no, labels = np.hstack(parts)
    folds = labels.astype(np.intp)
    pairs = np.bincount(folds, yes) * np.bincount(folds, no)
    order, edges = sorted_by_code(folds, len(pairs))
    ordered = 0.0
    for fold in np.flatnonzero(pairs).tolist():
        rows = order[edges[fold] : edges[fold + 1]]
        ordered += pairs[fold] * Ranking.of(predicted[rows], yes[rows], no[rows]).auc
    return float(ordered / pairs.sum()) if pairs.any() else math.nan


class Judged(NamedTuple):
    """`counts[actual, predicted]`, where 1 is yes. Log loss needs predictions from 0 to 1."""

    log_loss: float
    auc: float
    counts: Floats

    def confusion(self, labels: Labels | None) -> Table:
        names = list(labels or ("0", "1"))
        columns = zip(names, self.counts.T.astype(np.int64), strict=True)
        return Table.from_columns({"actual": names, **{f"predicted {n}": c for n, c in columns}})


def judge_outcomes(predicted: Vector, actual: Vector, threshold: float) -> Judged | None:
    """Over the rows that have both values. None unless each actual value is 0 or 1."""
    pair = predicted.numbers_as("predicted").beside(actual.numbers_as("actual"))
    judge = _Judge(threshold, rounded=pair.n_rows > _EXACT_ROWS)
    loss, counts, rankings = 0.0, np.zeros((2, 2)), []
    for part in pair.map(judge):
        if part is None:
            return None
        loss, counts = loss + part[0], counts + part[1]
        rankings.append(part[2])
        if sum(len(ranking.yes) for ranking in rankings[1:]) > _EXACT_ROWS:
            rankings = [_merged(rankings)]
    return Judged(loss / counts.sum(), _merged(rankings).auc, counts)


def _merged(rankings: list[Ranking]) -> Ranking:
    return Ranking.of(*np.hstack([(each.predicted, each.yes, each.no) for each in rankings]))


class _Judge(Struct, frozen=True):
    threshold: float
    rounded: bool

    def __call__(self, partition: Partition) -> tuple[float, Floats, Ranking] | None:
        chances, actual = map(to_floats, partition.read().columns)
        both = ~(np.isnan(chances) | np.isnan(actual))
        chances, actual = chances[both], actual[both]
        if not is_yes_or_no(actual):
            return None
        cells = 2 * actual.astype(np.intp) + (chances >= self.threshold)
        counts = np.bincount(cells, minlength=4).reshape(2, 2).astype(np.float64)
        possible = ((chances >= 0) & (chances <= 1)).all()
        loss = float(log_losses(chances, actual).sum()) if possible else math.nan
        if self.rounded:
            digits, exponents = np.frexp(chances)
            chances = np.ldexp(np.rint(np.ldexp(digits, _KEPT_BITS)), exponents - _KEPT_BITS)
        return loss, counts, Ranking.of(chances, actual, 1 - actual)
