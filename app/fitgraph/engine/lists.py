"""Call a node: convert its inputs, and run it once for each item of a list."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePath

from fitgraph.document.graph import Lacing
from fitgraph.runtime import limits, memory
from fitgraph.runtime.context import Context, note, progress, step, warn
from fitgraph.runtime.errors import FitgraphError, InputError, listing
from fitgraph.sdk import ForGroups, Items, NodeSpec, Record, Together
from fitgraph.tables.group_messages import GroupMessages
from fitgraph.tables.text import text_of

Runner = Callable[[Mapping[str, object]], tuple[object, ...]]

_NOTED_ITEMS = 4
_SHORTEN = "Shorten the list, or make its items smaller."


def from_json(value: object) -> object:
    """A typed value as it travels: arrays are lists, and objects are records."""
    if isinstance(value, list | tuple):
        limits.require_within(len(value), limits.LIST_ITEMS, "list items", "Use a table.")
        return Items(map(from_json, value))
    if isinstance(value, dict):
        return Record({name: from_json(item) for name, item in value.items()})
    return value


def call(
    spec: NodeSpec, given: Mapping[str, object], lacing: Lacing = "match", run: Runner | None = None
) -> tuple[object, ...]:
    """The outputs of a node for these inputs. Those that are left out take their defaults."""
    run = run or spec.run
    single: dict[str, object] = {}
    lists: dict[str, Items[object]] = {}
    for port in spec.inputs:
        value = given.get(port.name)
        if value is None:
            single[port.name] = port.default
        elif isinstance(value, Items) and not port.type.takes_whole(value):
            lists[port.name] = value
        else:
            single[port.name] = port.accept(value)
    if not lists:
        return run(single)

    if (together := _for_groups(spec, lists, single)) is not None:
        return together
    lists = _in_common_groups(lists) if lacing == "match" else lists
    return _for_each(spec, run, single, lists, lacing)


def _for_each(
    spec: NodeSpec,
    run: Runner,
    single: Mapping[str, object],
    lists: Mapping[str, Items[object]],
    lacing: Lacing,
) -> tuple[object, ...]:
    # A writer that fails for one group has not done its job.
    grouped = None if spec.write_ports else next((n for n in lists if lists[n].groups), None)
    runs = _pair({name: len(items) for name, items in lists.items()}, lacing)
    _require_a_file_each(spec, lists, runs)
    chosen = [dict(zip(lists, places, strict=True)) for places in runs]
    arguments = [{name: lists[name][place] for name, place in each.items()} for each in chosen]
    prepared = _prepared(spec, single, arguments)
    results, labels, groups = [], [], []
    failures: list[InputError] = []
    made, of_groups = memory.Tally(), GroupMessages()
    for number, places in enumerate(chosen):
        label = _joined(_label(name, lists[name], place) for name, place in places.items())
        prefix = label or f"item {number + 1}"
        try:
            with step(number, len(runs)) as said:
                if number in prepared:
                    results.append(prepared[number]())
                else:
                    items = {n: spec.input_named[n].accept(v) for n, v in arguments[number].items()}
                    results.append(run({**single, **items}))
        except FitgraphError as error:
            at_fault, remedies = getattr(error, "port", None), getattr(error, "remedies", ())
            failures.append(InputError(f"{prefix}: {error}", at_fault, remedies))
            if grouped is None or len(failures) == len(runs):
                raise failures[0] from error
            of_groups.failed(prefix, str(error), remedies)
            continue
        made.add(memory.size_of(results[-1]), "This list", _SHORTEN, len(runs) - number - 1)
        if grouped:
            of_groups.add(prefix, said)
            groups.append(lists[grouped].groups[places[grouped]])
        else:
            _pass_on(prefix, said, with_notes=number < _NOTED_ITEMS)
        labels.append(label)
        progress((number + 1) / len(runs))
    of_groups.report()
    columns = zip(*results, strict=True) if results else [()] * len(spec.outputs)
    return tuple(Items(column, labels, groups) for column in columns)


def _pass_on(prefix: str, said: Context, *, with_notes: bool) -> None:
    for message in said.warnings:
        warn(f"{prefix}: {message}", said.remedies.get(message, ()))
    for message in said.notes if with_notes else ():
        note(f"{prefix}: {message}", said.remedies.get(message, ()))


def _for_groups(
    spec: NodeSpec, lists: Mapping[str, Items[object]], single: Mapping[str, object]
) -> tuple[object, ...] | None:
    (name, items), *others = lists.items()
    port = spec.input_named[name]
    if others or not items.groups or (hint := port.hint(ForGroups)) is None:
        return None
    return hint.answer(
        **single, **{name: Items(map(port.accept, items), items.labels, items.groups)}
    )


def _prepared(
    spec: NodeSpec, single: Mapping[str, object], runs: list[dict[str, object]]
) -> Mapping[int, Callable[[], tuple[object, ...]]]:
    hints = (spec.input_named[name].hint(Together) for name in (runs[0] if runs else ()))
    if (hint := next(filter(None, hints), None)) is None:
        return {}
    with step():
        return hint.prepare([{**single, **items} for items in runs])


def _in_common_groups(lists: dict[str, Items[object]]) -> dict[str, Items[object]]:
    """Pair by group and not by place, since each list may have lost some."""
    places = {name: {g: i for i, g in enumerate(v.groups)} for name, v in lists.items() if v.groups}
    if len(places) < 2 or any(len(found) < len(lists[name]) for name, found in places.items()):
        return lists
    first, *others = places.values()
    common = [group for group in first if all(group in other for other in others)]
    if not common:
        return lists
    if lone := [
        g for found in places.values() for g in found if not all(g in p for p in places.values())
    ]:
        named = listing(dict.fromkeys(f"{column}={level}" for column, level in lone))
        warn(f"Left out {named}, which not every input has.")
    narrowed = {
        name: Items(
            (lists[name][found[g]] for g in common),
            (lists[name].labels[found[g]] for g in common),
            common,
        )
        for name, found in places.items()
    }
    return lists | narrowed


def _require_a_file_each(
    spec: NodeSpec, lists: Mapping[str, Items[object]], runs: list[tuple[int, ...]]
) -> None:
    """Otherwise each run of a writer would replace the file of the run before."""
    for port in spec.write_ports if len(runs) > 1 else ():
        chosen = (dict(zip(lists, places, strict=True)) for places in runs)
        if port not in lists or len({str(lists[port][run[port]]) for run in chosen}) < len(runs):
            raise InputError(
                f"This would write {len(runs):,} results over one another. Give a list of as many "
                "different paths, or pick one result with List.GetItemAtIndex.",
                port,
            )


def _pair(lengths: Mapping[str, int], lacing: Lacing) -> list[tuple[int, ...]]:
    """For each run, the place to take from each list."""
    sizes = list(lengths.values())
    if lacing == "cross":
        limits.require_within(math.prod(sizes), limits.LIST_ITEMS, "runs", "Shorten a list.")
        return list(itertools.product(*map(range, sizes)))
    if lacing == "match" and len(set(sizes)) > 1:
        found = ", ".join(f'"{name}" has {size:,}' for name, size in lengths.items())
        raise InputError(
            f"The lists differ in length: {found}. Make them equal, or set this node's lacing "
            "to shortest, longest or cross."
        )
    count = max(sizes) if lacing == "longest" and all(sizes) else min(sizes)
    return [tuple(min(run, size - 1) for size in sizes) for run in range(count)]


def _label(port: str, items: Items[object], place: int) -> str:
    if label := items.labels[place]:
        return label
    value = items[place]
    if isinstance(value, PurePath):
        return value.name
    return f"{port}={text_of(value, 12)[:60]}" if isinstance(value, int | float | str) else ""


def _joined(labels: Iterable[str]) -> str:
    """Join labels, less those that a longer one already holds."""
    distinct = [f", {label}, " for label in dict.fromkeys(labels) if label]
    if len(distinct) == 1:
        return distinct[0][2:-2]
    kept = [a for a in distinct if not any(a != b and a in b for b in distinct)]
    return ", ".join(label[2:-2] for label in kept)
