"""Training columns whose names differ only in case, such as `t` for time and `T` for temperature.

New rows may spell any other name in another case. A twin would then be taken for its partner.
"""

from collections.abc import Iterable

from fitgraph.runtime.errors import InputError, listing
from fitgraph.tables.names import Names
from fitgraph.tables.table import Table


class Twins(Names):
    """A model's columns that have twins, and those twins, whether it uses them or not."""

    @classmethod
    def of(cls, used: Iterable[str], distinct: Iterable[str]) -> "Twins":
        """`distinct` holds the exact names of columns that are known to be different ones."""
        index = Names(dict.fromkeys(distinct))
        groups = (alike for name in used if len(alike := index.like(name)) > 1)
        return cls(sorted({name for group in groups for name in group}))

    def column_in(self, table: Table, name: str) -> Table | None:
        """The table's column for one of the model's names, if it has it."""
        if name in table or (table.name_index.like(name) and not self.like(name)):
            return table.select([table.find(name)])
        return None

    def refuse_stand_ins(self, given: Names, wanted: Iterable[str]) -> None:
        """Raise if a name that is merely alike would be found for one of them."""
        for name in filter(self.like, wanted):
            if name not in given and (alike := given.like(name)):
                raise InputError(
                    f'There is no column "{name}", only {listing(alike)}. The model tells '
                    f'{listing(self.like(name))} apart, so give the rows a column "{name}".'
                )
