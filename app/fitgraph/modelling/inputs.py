"""What each raw column held in training: for sliders, plots and searches over a model."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Annotated

import msgspec
import numpy as np

from fitgraph.expressions.syntax import Name
from fitgraph.modelling.design import Design
from fitgraph.modelling.results import Fitted
from fitgraph.runtime import limits
from fitgraph.tables import levels
from fitgraph.tables.columns import Kind, to_floats
from fitgraph.tables.names import Names
from fitgraph.tables.partitions import Partition
from fitgraph.tables.table import Table

_SAMPLE_ROWS = 20_000
_SHARES = np.linspace(0, 1, 11)


class InputRange(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A measure has `deciles`, from its least value to its greatest. A category has `levels`."""

    kind: Kind
    deciles: Annotated[tuple[float, ...], msgspec.Meta(max_length=len(_SHARES))] = ()
    """Dates are in days."""
    levels: dict[str, int] = {}
    """Each level, with its number of rows."""
    mean: float | None = None

    @property
    def typical(self) -> float | str:
        """The median, or the commonest level."""
        if self.levels:
            return max(self.levels, key=self.levels.__getitem__)
        return self.deciles[len(self.deciles) // 2]


def ranges_in(
    table: Table,
    names: Sequence[str],
    design: Design,
    codes: Mapping[int, Collection[float]] = Fitted.code_factors,
) -> dict[str, InputRange]:
    """A column with no values is left out. `codes` are the fit's `code_factors`."""
    found = {name: table.find(name) for name in names}
    table = table.select(dict.fromkeys(found.values()))
    key = design.replay.twins.key
    levelled = {
        key(factor.formula.name): factor.levels or [*map(levels.label_of, codes.get(place, ()))]
        for place, factor in enumerate(design.factors)
        if (factor.kind == "category" or place in codes) and isinstance(factor.formula, Name)
    }
    categories = Names(
        name
        for name in table.names
        if table.kind(name) in ("text", "boolean") or key(name) in levelled
    )
    parts = list(table.map(partial(_contents, categories, _SAMPLE_ROWS / max(1, table.n_rows))))
    ranges = {}
    for name, column in found.items():
        if column in categories:
            counts = sum((part[0][column] for part in parts), Counter[str]())
            order = {level: i for i, level in enumerate(levelled.get(key(column), ()))}
            common = [level for level, _ in counts.most_common(limits.CATEGORY_LEVELS)]
            ordered = sorted(common, key=lambda level: (order.get(level, len(order)), level))
            if ordered:
                ranges[name] = InputRange(
                    table.kind(column), levels={n: counts[n] for n in ordered}
                )
        elif len(values := np.concatenate([part[1][column] for part in parts])):
            deciles = np.quantile(values, _SHARES, method="lower")
            means, sizes = zip(*(part[2][column] for part in parts), strict=True)
            mean = float(np.array(means) @ (np.array(sizes) / sum(sizes)))
            ranges[name] = InputRange(table.kind(column), tuple(deciles.tolist()), mean=mean)
    return ranges


def _contents(
    categories: Sequence[str], share: float, partition: Partition
) -> tuple[dict[str, Counter[str]], dict[str, np.ndarray], dict[str, tuple[float, int]]]:
    """Each category's counts, some of each measure's values with its ends, and its mean."""
    data = partition.read()
    counts: dict[str, Counter[str]] = {}
    samples, means = {}, {}
    for name, column in zip(data.column_names, data.columns, strict=True):
        if name in categories:
            codes, values = levels.encode(column)
            found = np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=len(values))
            counts[name] = Counter()
            for code in np.flatnonzero(found):
                counts[name][levels.label_of(values[code])] += int(found[code])
            continue
        known = (numbers := to_floats(column))[np.isfinite(numbers)]
        means[name] = float((known / max(1, len(known))).sum()), len(known)
        if share < 1 and len(known):
            drawn = np.random.default_rng(0).choice(known, int(share * len(known)) + 1)
            known = np.append(drawn, [known.min(), known.max()])
        samples[name] = known
    return counts, samples, means
