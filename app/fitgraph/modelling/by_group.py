"""The models of several groups, used as one: each row goes to its own group's."""

from collections.abc import Callable
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa

from fitgraph.modelling.model import Model
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime import memory
from fitgraph.runtime.context import progress, step, warn
from fitgraph.runtime.errors import InputError, counted, listing
from fitgraph.tables.columns import from_numpy, to_floats
from fitgraph.tables.group_messages import GroupMessages
from fitgraph.tables.groups import level_codes, sorted_by_code
from fitgraph.tables.items import Items
from fitgraph.tables.moving import taken
from fitgraph.tables.names import fold_name
from fitgraph.tables.partitions import Partition
from fitgraph.tables.table import Table

_CELLS_AT_ONCE = 16_000_000


def can_route(models: Items[Model], rows: object) -> bool:
    """Whether each group has one model, and the rows say which group they are in."""
    groups = models.groups
    if not groups or len(set(groups)) < len(groups) or not isinstance(rows, Table):
        return False
    return models[0].twins.name_in(rows, groups[0].column) is not None


def routed(models: Items[Model], table: Table, answer: Callable[[Model, Table], Table]) -> Table:
    """The columns of numbers that `answer` gives, over the table's own rows."""
    assert models.groups
    if len({model.target.labels for model in models}) > 1:
        raise InputError(
            f'The groups have different labels in "{models[0].target.name}", so their chances are '
            "of different things. Make the target a comparison with one label."
        )
    column = table.find(models.groups[0].column)
    levels, codes = level_codes(table, column)
    known = {group.level: model for group, model in zip(models.groups, models, strict=True)}
    rows = _needed_columns(models, table, column)
    with step(quiet=True):
        names = answer(models[0], Table.from_arrow(rows.head(1))).names
    memory.reserve(8 * len(names) * table.n_rows, "The predictions", "Use fewer rows at a time.")
    found: list[Floats] = []
    said = GroupMessages()
    reading = rows.map(Partition.read)
    # A model has a fixed cost for each call, so it gets its rows from many partitions at once.
    count = max(1, _CELLS_AT_ONCE // (len(rows.names) * max(1, *map(len, codes))))
    for first in range(0, len(codes), count):
        data, parts = pa.concat_tables(islice(reading, count)), codes[first : first + count]
        order, edges = sorted_by_code(np.concatenate(parts), len(levels))
        answers, data = np.full((len(names), data.num_rows), np.nan), taken(data, order)
        for level, (start, stop) in zip(levels, pairwise(edges), strict=True):
            if level in known and start < stop:
                part = Table.from_arrow(data.slice(start, stop - start))
                label = f"{column}={level}"
                answers[:, order[start:stop]] = _answered(label, known[level], part, answer, said)
            progress((first + len(parts) * stop / max(1, edges[-1])) / len(codes))
        found += np.split(answers, np.cumsum([len(part) for part in parts[:-1]], dtype=np.intp), 1)
    said.report()
    strange = [place for place, level in enumerate(levels) if level not in known]
    if lost := sum(int(np.isin(own, [-1, *strange]).sum()) for own in codes):
        lacking = listing(f"{column}={levels[place]}" for place in strange)
        cause = f"There is no model for {lacking}." if strange else f'"{column}" is missing.'
        warn(f"There is no prediction for {lost:,} of {counted(table.n_rows, 'row')}. {cause}")
    result = table.select([])
    for place, name in enumerate(names):
        arrays = [from_numpy(part[place]) for part in found]
        result = result.beside(table.holding(pa.field(name, pa.float64()), arrays))
    return result


def _needed_columns(models: Items[Model], table: Table, column: str) -> Table:
    """As they were before any steps, since the steps' record does not survive being copied."""
    wanted = {column}
    for model in models:
        wanted.update(model.columns, model.design.columns)
        for role in model.roles.values():
            wanted.update(role.replay.raw, role.replay.outputs)
    folded = {*map(fold_name, wanted)}
    widest = max(models, key=lambda model: len(model.columns))
    if edited := widest.design.replay.edited_in(table):
        raise InputError(
            f"{listing(edited)} was changed after the step that the groups' models repeat. Make "
            "that change before the step, or wire rows that have not been through it.",
            "rows",
        )
    table = widest.raw_rows(table)
    return table.select(name for name in table.names if fold_name(name) in folded)


def _answered(
    label: str,
    model: Model,
    rows: Table,
    answer: Callable[[Model, Table], Table],
    messages: GroupMessages,
) -> list[Floats]:
    try:
        with step(quiet=True) as said:
            columns = answer(model, rows).to_arrow().columns
    except InputError as error:
        raise InputError(f"{label}: {error}", error.port, error.remedies) from error
    messages.add(label, said)
    return [to_floats(cells) for cells in columns]
