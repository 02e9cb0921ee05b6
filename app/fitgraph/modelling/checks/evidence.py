"""Some training rows with their residuals, and the edits that a finding can offer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from fitgraph.expressions.lists import bracket_sums
from fitgraph.expressions.syntax import Expression, Name, free_names, unparse
from fitgraph.modelling.block import Cases
from fitgraph.modelling.copies import count_copies, first_of_each
from fitgraph.modelling.inference import diagnostics
from fitgraph.modelling.linear_fit import LinearFit
from fitgraph.modelling.model import Model
from fitgraph.modelling.outcomes import is_yes_or_no
from fitgraph.modelling.results import Fitted, Parametric
from fitgraph.modelling.training import CaseReader, Training
from fitgraph.numerics.arrays import Floats, Indices
from fitgraph.runtime.copying import replace
from fitgraph.runtime.remedies import Change, Remedy
from fitgraph.tables.columns import to_floats
from fitgraph.tables.partitions import Partition
from fitgraph.tables.rows import RowMask
from fitgraph.tables.table import Table

BUILDER = ("features.build",)
# The chance that each kind of test speaks of a sound model.
FALSE_ALARM = 0.005

_MOST_ROWS, _MOST_CELLS = 60_000, 6_000_000
# A larger table is judged on runs of neighbouring rows, which keep any order in time.
_RUN = 250
_WORST_ROWS = 3


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each array has a value for each of the same complete rows, in stored order."""

    model: Model
    cases: Cases
    target: Floats
    """In the column's own units, as is `fitted`."""
    fitted: Floats
    scores: Floats
    """The standardized residuals."""
    row_numbers: Indices
    measures: Mapping[str, Floats]
    """The numbers and dates that the terms use."""
    dates: Mapping[str, Floats]
    """Every date column of the table, used or not."""
    shown_order: Indices | None
    """The rows as the table was sorted or shuffled, if it was."""

    @classmethod
    def of(cls, model: Model) -> "Evidence":
        training = _some_rows(model, model.require_training("Check Model"))
        table = training.features.table
        found = _columns(
            diagnostics(replace(model, training=training)).select(["fitted", "standardized"])
        )
        used = [table.find(name) for name in model.design.columns]
        measured = [name for name in used if table.kind(name) in ("number", "date")]
        numbers = [p.source_start + p.source_rows.indices() + 1 for p in table.partitions()]
        return cls(
            model=model,
            cases=training.sample(training.table.n_rows),
            target=_columns(training.target.table.paired_with(table.row_ids, ""))[
                training.target.name
            ],
            fitted=found["fitted"],
            scores=np.nan_to_num(found["standardized"], nan=0.0, posinf=0.0, neginf=0.0),
            row_numbers=np.concatenate(numbers),
            measures=_columns(table.select(dict.fromkeys(measured))),
            dates=_columns(table.select(n for n in table.names if table.kind(n) == "date")),
            shown_order=None if table.row_ids.keys is None else table.row_ids.order,
        )

    def without_copies(self) -> "Evidence":
        """A pattern is no surer for being written down twice."""
        if not count_copies(self.cases):
            return self
        kept = first_of_each(self.cases)
        order = self.shown_order
        return Evidence(
            model=self.model,
            cases=self.cases.taken(kept),
            target=self.target[kept],
            fitted=self.fitted[kept],
            scores=self.scores[kept],
            row_numbers=self.row_numbers[kept],
            measures={name: values[kept] for name, values in self.measures.items()},
            dates={name: days[kept] for name, days in self.dates.items()},
            shown_order=None
            if order is None
            else np.searchsorted(kept, order[np.isin(order, kept)]),
        )

    @property
    def yes_or_no(self) -> bool:
        return is_yes_or_no(self.target)

    @property
    def is_linked(self) -> bool:
        """Whether it is a generalized model, whose errors need not be normal."""
        fitted = self.model.fitted
        return isinstance(fitted, Parametric) and fitted.link.inverse is not None

    @property
    def models_counts(self) -> bool:
        return self.is_linked and self.target.min() >= 0 and not (self.target % 1).any()

    @property
    def categories(self) -> dict[str, tuple[Floats, tuple[str, ...]]]:
        """Each category's codes and levels."""
        pairs = zip(self.model.design.factors, self.cases.factors, strict=True)
        return {f.name: (codes, f.levels) for f, codes in pairs if f.kind == "category"}

    @property
    def follows_terms(self) -> bool:
        """Whether the model is its terms as typed, so that editing them is the remedy."""
        return isinstance(self.model.fitted, LinearFit)

    def is_slope(self, name: str) -> bool:
        """Whether a numeric column is a term just as it is."""
        return self.follows_terms and self.model.twins.key(name) in self._slopes

    @cached_property
    def _slopes(self) -> set[str]:
        numeric = (f.formula for f in self.model.design.factors if f.kind == "number")
        return {self.model.twins.key(each.name) for each in numeric if isinstance(each, Name)}

    def swapping(self, label: str, name: str, term: Expression) -> tuple[Remedy, ...]:
        """Put a term in place of a column's own, or else beside the others."""
        if not self.follows_terms:
            return ()
        terms, key = self.model.design.recipe.terms, self.model.twins.key
        own = [t for t in terms if isinstance(t, Name) and key(t.name) == key(name)]
        return _setting_terms(
            label, [term if t in own else t for t in terms] if own else [*terms, term]
        )

    def leaving_out(self, label: str, names: list[str]) -> tuple[Remedy, ...]:
        terms, key = self.model.design.recipe.terms, self.model.twins.key
        gone = {*map(key, names)}
        return _setting_terms(label, [t for t in terms if not gone & {*map(key, free_names(t))}])


def _setting_terms(label: str, terms: list[Expression]) -> tuple[Remedy, ...]:
    text = bracket_sums(", ".join(map(unparse, terms)))
    return (Remedy(label, Change("terms", text, of=BUILDER)),) if terms else ()


def _columns(table: Table) -> dict[str, Floats]:
    parts = (
        [[to_floats(column) for column in data.columns] for data in table.map(Partition.read)]
        if table.names
        else []
    )
    return {
        name: np.concatenate([p[place] for p in parts]) for place, name in enumerate(table.names)
    }


def _some_rows(model: Model, training: Training) -> Training:
    most = min(_MOST_ROWS, max(2_000, _MOST_CELLS // len(model.design.factors)))
    if model.n_rows <= most:
        return training.where(training.complete_rows())
    every = -(-model.n_rows // most)
    return training.where(
        list(training.table.map(partial(_runs, training.reader, model.fitted, every)))
    )


def _runs(reader: CaseReader, fitted: Fitted, every: int, partition: Partition) -> RowMask:
    """One run of rows in so many, and the rows that the model misses by most."""
    cases, used, _, _ = reader.read(partition)
    chosen = (partition.source_start + np.arange(cases.n_rows)) // _RUN % every == 0
    if cases.n_rows > _WORST_ROWS:
        misses = abs(cases.target - fitted.predict(cases))
        misses *= 1 if cases.weights is None else np.sqrt(cases.weights)
        chosen[np.argpartition(misses, -_WORST_ROWS)[-_WORST_ROWS:]] = True
    kept = RowMask.of(chosen)
    return kept if used is None else RowMask.of(used).narrowed(kept)
