"""What a survey found, as marks on each column and as notes for the user."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby, islice, pairwise
from typing import Literal

import pyarrow as pa

from fitgraph.reading import READERS
from fitgraph.reading.blocks import Block
from fitgraph.reading.conventions import Convention, Record
from fitgraph.reading.layout import Layout
from fitgraph.reading.options import Options
from fitgraph.reading.types.dates import ORDERS
from fitgraph.reading.types.evidence import Evidence, Unit
from fitgraph.reading.types.rules import Answer, Plan, Rule
from fitgraph.reading.types.spellings import MISSING, NUMBERS, UNSETTLED, Look, form_of, number_in
from fitgraph.runtime.context import note, warn
from fitgraph.runtime.errors import counted, listing
from fitgraph.runtime.remedies import Change, Remedy
from fitgraph.runtime.text import shortened
from fitgraph.tables import columns

_MARKED = UNSETTLED | {Look.POINT, Look.COMMA}
_QUESTIONS_SHOWN = 3
_LABELS = {
    "text_columns": "Keep as text",
    "number_columns": "Read as numbers",
    "missing": "Treat as missing",
    ".": "Decimal point",
    ",": "Decimal comma",
}


def field_of(
    name: str, rule: Rule, evidence: Evidence, blocks: Sequence[Block], options: Options
) -> pa.Field:
    field = pa.field(name, rule.type)
    only_markers = rule.kind == "number" and not evidence.count(NUMBERS)
    if markers := evidence.markers if only_markers else rule.markers:
        empty = [""] if evidence.counts[Look.EMPTY] else []
        field = columns.with_markers(field, [*sorted(markers), *empty])
    if rule.problem is None:
        return field
    (block, row, text), complaint, answers = rule.problem
    if text == name:
        complaint = (
            "repeats the column's name, so a second table starts there. Set last_line to end "
            "the first above it, or header_line to choose the second."
        )
    shown = shortened(text, 40)
    message = f'{blocks[block].place(row)}, column "{name}": "{shown}" {complaint}'
    buttons = remedies(answers, name, [*options.markers, text])
    return columns.with_problem(field, message, rule.meant, buttons)


def remedies(
    answers: Iterable[Answer],
    name: str,
    gaps: Sequence[str] = (),
    where: Literal["upstream", "new rows"] = "upstream",
) -> list[Remedy]:
    """A button for each answer to a question about a column. `missing` would become `gaps`."""
    found = []
    for setting, value in answers:
        label = _LABELS.get(value or setting, value.capitalize())
        value = ";".join(gaps) if setting == "missing" else value
        listed = f"`{name}`" if "," in name else name
        change = Change(setting, value or listed, append=not value, of=READERS, where=where)
        found.append(Remedy(label, change))
    return found


def record_for(
    rule: Rule, evidence: Evidence, sample: pa.Array, n_rows: int, options: Options, listed: bool
) -> Record | None:
    """How a column was read, for a model that is trained on it or predicts from it."""
    missing = tuple(options.markers)
    if rule.meant == "date":
        assumed = rule.likely and not (rule.known or rule.problem)
        order = rule.order if assumed else rule.known
        dates = Convention("date", date_order=order, near_year=rule.near_year, missing=missing)
        return Record(dates, assumed)
    if rule.meant != "number":
        codes = evidence.count(_MARKED) and 2 * evidence.count(NUMBERS) > n_rows
        text = Convention("codes" if codes else "text", missing=missing)
        return Record(text, kind_was_set=listed) if codes or missing or listed else None
    percent = None
    if evidence.counts[Unit("%")]:
        sizes = [abs(number_in(cell, rule.decimal) or 0) for cell in sample.to_pylist()]
        percent = min(max(sizes, default=0), sys.float_info.max) or 100.0
    assumed = not (rule.known or rule.problem) and bool(evidence.count(UNSETTLED))
    convention = Convention(
        decimal="." if assumed else rule.known, percent=percent, missing=missing
    )
    dotted: Literal["all", "fractions", "unknown"] = "unknown"
    if assumed and len(sample) == n_rows:  # Beyond the sample, only the values were looked at.
        cells = sample.to_pylist()
        if all(form_of(cell).look in {Look.MAYBE_POINT, *MISSING} for cell in cells):
            dotted = "all"
        elif not any(".000" in cell for cell in cells):
            dotted = "fractions"
    return Record(convention, assumed, dotted, n_rows if assumed else 0, kind_was_set=listed)


def counts_rows(layout: Layout, name: str, plan: Plan, sample: pa.Array) -> bool:
    unnamed = name in layout.unnamed or name in ("Unnamed: 0", "rownames", "...1")
    if not (layout.header and unnamed and plan.rules[name].kind == "number"):
        return False
    cells = sample.to_pylist()
    return len(set(cells)) == len(cells) and all(form_of(c).look is Look.WHOLE for c in cells)


def warn_of_mixed_periods(name: str, sample: pa.Array) -> None:
    """A year among its own quarters is their sum or mean, wherever it stands."""
    labels = [label.strip() for label in sample.to_pylist()]
    years = {label for label in labels if len(label) == 4 and label.isdecimal()}
    if part := next((x for x in labels if x[:4] in years and re.match(r"[- QM]\w", x[4:])), None):
        warn(
            f'"{name}" holds whole years, such as {part[:4]}, and parts of them, such as "{part}". '
            "Keep one length of period with Filter Rows."
        )


def warn_of_day_numbers(name: str, sample: pa.Array) -> None:
    """A spreadsheet's date shows its count of days if the cell has lost its format."""
    if not any(word in name.lower() for word in ("date", "day", "datum", "fecha")):
        return
    cells = list(filter(None, map(str.strip, sample.to_pylist())))
    if cells and all(re.fullmatch(r"[2-5][0-9]{4}", cell) for cell in cells):
        warn(
            f'"{name}" was read as numbers, but may hold a spreadsheet\'s dates: {cells[0]} '
            f"would be {date(1899, 12, 30) + timedelta(int(cells[0]))}. If so, format it as dates."
        )


def warn_of_tables_side_by_side(
    layout: Layout, plan: Plan, missing: Mapping[str, int], n_rows: int
) -> None:
    """An empty column may only space out one table. Two have their own labels, or lengths."""

    def is_gap(name: str) -> bool:
        return name in layout.unnamed and missing[name] == n_rows

    if not (layout.header and any(map(is_gap, layout.unnamed))):
        return
    written = dict(zip(layout.names, layout.header.cells, strict=False))
    groups = (list(names) for gap, names in groupby(layout.names, is_gap) if not gap)
    tables = [g for g in groups if len(g) > 1 and any(plan.rules[n].kind == "number" for n in g)]
    for left, right in pairwise(tables):
        labelled = plan.rules[right[0]].kind != "number" or written.get(left[0]) == written.get(
            right[0]
        )
        if labelled or min(map(missing.__getitem__, left)) != min(map(missing.__getitem__, right)):
            warn(
                f"{layout.source} seems to hold tables side by side: a second starts at "
                f'"{right[0]}". Their rows were paired as they stand. Keep one with Select Columns.'
            )
            return


def tell(
    layout: Layout,
    schema: pa.Schema,
    plan: Plan,
    evidence: Mapping[str, Evidence],
    missing: Mapping[str, int],
) -> None:
    for message in layout.notes:
        note(message)
    facts: defaultdict[str, list[str]] = defaultdict(list)
    numbers = 0
    for name in schema.names:
        rule, found = plan.rules[name], evidence[name]
        numbers += rule.kind == "number"
        if rule.problem:
            facts["kept as text, with a problem"].append(name)
        elif rule.kind == "date":
            details = [rule.order] if "first" in found.date_traits else []
            if "short year" in found.date_traits:
                details.append(f"years {rule.first_year} to {rule.first_year + 99}")
            if "east" in found.date_traits:
                details.append("in UTC")
            if rule.order == "year first" and rule.likely and not rule.known:
                warn(
                    f'The dates in "{name}" were read year first, which keeps them closest '
                    "together. Set date_order to confirm that, or to change it.",
                    [Remedy(order.capitalize(), Change("date_order", order)) for order in ORDERS],
                )
            facts[", ".join(["dates", *details])].append(name)
        elif rule.kind != "number":
            facts["text" if rule.kind == "text" else "true or false"].append(name)
        elif found.counts[Unit("%")]:
            facts["12% is read as 12"].append(name)
    marks = {
        "decimal comma" if rule.decimal == "," else "decimal point"
        for name, rule in plan.rules.items()
        if rule.kind == "number" and evidence[name].count(_MARKED)
    }
    note(", ".join([counted(numbers, "numeric column"), *sorted(marks)]))
    for fact, names in facts.items():
        note(f"{fact}: {listing(names, 4)}")
    if gaps := [f"{name} {missing[name]:,}" for name in schema.names if missing[name]]:
        more = f" and {len(gaps) - 6:,} more" if len(gaps) > 6 else ""
        note(f"missing: {', '.join(gaps[:6])}{more}")
    for field in islice(filter(columns.problem_of, schema), _QUESTIONS_SHOWN):
        note(columns.problem_of(field) or "", columns.remedies_of(field))
