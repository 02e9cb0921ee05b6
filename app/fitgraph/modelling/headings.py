"""Work that depends on a table's columns, and not its rows, done once for many groups or folds."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

import pyarrow as pa

from fitgraph.tables.table import Table

Result = TypeVar("Result")


class _Schema:
    """Arrow's own hash writes the whole schema out, and its `==` ignores the fields' marks."""

    __slots__ = ("schema",)

    def __init__(self, schema: pa.Schema) -> None:
        self.schema = schema

    def __hash__(self) -> int:
        return 0

    def __eq__(self, other: Any) -> bool:
        return self.schema is other.schema or self.schema.equals(other.schema, check_metadata=True)


def columns_of(table: Table) -> Hashable:
    """Equal for tables whose columns have the same names and types."""
    return tuple(table.stored), _Schema(table.schema)


def heading_of(table: Table) -> Hashable:
    """Equal for tables whose columns have the same names, types and steps. It holds no cells."""
    steps = [(name, origin.step, origin.source is None) for name, origin in table.origins.items()]
    return columns_of(table), tuple(steps), table.twins


def once_for(table: Table, key: Hashable, work: Callable[[], Result]) -> Result:
    """What `work` gave lately for that key and heading, or else what it gives now.

    It must read no rows, give no warnings, and return something that nobody changes.
    """
    found: list[Result] = _place_for(key, heading_of(table))
    if not found:
        found.append(work())
    return found[0]


@lru_cache(maxsize=64)
def _place_for(key: Hashable, heading: Hashable) -> list[Any]:
    return []
