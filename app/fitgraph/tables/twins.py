"""Columns whose names differ only in case, such as `t` for time and `T` for temperature.

Any other name may be spelt in another case. A twin would then be taken for its partner, so a table
remembers the twins that it ever had, and hands them on to its models.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from fitgraph.expressions.syntax import Expression, map_names
from fitgraph.runtime.errors import InputError, listing
from fitgraph.tables.names import Names

if TYPE_CHECKING:
    from fitgraph.tables.table import Table


class Twins(Names):
    """Names that must be spelt exactly, each with its partners."""

    @classmethod
    def of(cls, known: Iterable[Iterable[str]]) -> "Twins":
        """All that any of several tables or models know."""
        return cls(sorted({name for each in known for name in each}))

    def name_in(self, table: "Table", name: str) -> str | None:
        """The table's name for a column, if it has it."""
        if name in table:
            return name
        if self.like(name) or table.twins.like(name):
            return None
        return next(iter(table.name_index.like(name)), None)

    def column_in(self, table: "Table", name: str) -> "Table | None":
        return None if (found := self.name_in(table, name)) is None else table.select([found])

    def find_in(self, given: Names, name: str) -> str:
        """Like `Names.find`, but one twin is not found for another."""
        found = given.find(name)
        self.refuse_stand_ins(given, [name])
        return found

    def refuse_stand_ins(self, given: Names, wanted: Iterable[str]) -> None:
        """Raise if a name that is merely alike would be found for one of them."""
        for name in filter(self.like, wanted):
            if name not in given and (alike := given.like(name)):
                raise InputError(
                    f'There is no column "{name}", only {listing(alike)}. The data has had '
                    f"{listing(self.like(name))} as different columns, so the name must match "
                    "exactly. Add the column, or correct the name."
                )

    def keyed(self, formula: Expression) -> Expression:
        """Equal for two spellings of one formula."""
        return map_names(formula, self.key)


NO_TWINS = Twins()
