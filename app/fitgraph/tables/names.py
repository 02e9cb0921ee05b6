"""Columns' names, and which of them a typed name means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

from fitgraph.runtime.errors import InputError, listing, suggest


class Names(tuple[str, ...]):
    """Names that are searched through an index.

    A table may have 50,000 columns, where searching a list for each takes minutes.
    """

    def __contains__(self, name: object) -> bool:
        return name in self._exact

    def like(self, name: str) -> Sequence[str]:
        """Those that differ from a name in no more than case, outer spaces and Unicode form."""
        return self._by_folded.get(fold_name(name), ())

    def key(self, name: str) -> str:
        """Equal for two spellings of one column. Where several are alike, only one will do."""
        return name if len(self.like(name)) > 1 else fold_name(name)

    def find(self, name: str) -> str:
        """The exact name, or else the only one like it."""
        if name in self._exact:
            return name
        if len(alike := self.like(name)) == 1:
            return alike[0]
        if alike:
            raise InputError(f'"{name}" could mean the columns {listing(alike)}. Type one exactly.')
        raise InputError(f'There is no column "{name}". {suggest(name, self)}')

    def find_all(self, text: str, find: Callable[[str], str] | None = None) -> "Names":
        """Those that a comma-separated list means, each once."""
        typed = [text] if text in self else split_names(text)
        return Names(dict.fromkeys(map(find or self.find, typed)))

    @cached_property
    def _exact(self) -> frozenset[str]:
        return frozenset(self)

    @cached_property
    def _by_folded(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self:
            found.setdefault(fold_name(name), []).append(name)
        return found


@lru_cache(maxsize=8)
def clashing(names: tuple[str, ...]) -> tuple[str, ...]:
    """Those that are like another. Thousands of groups may ask about the same names."""
    folded = [*map(fold_name, names)]
    counts = Counter(folded)
    return tuple(name for name, key in zip(names, folded, strict=True) if counts[key] > 1)


def fold_name(name: str) -> str:
    """A name without its case, outer spaces and Unicode form."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def split_names(text: str) -> list[str]:
    """The names in a list such as "area, `price, net`". Backticks keep commas inside a name."""
    parts = (part.strip() for part in re.findall(r"(?:`[^`]*`|[^,])+", text))
    return [part[1:-1] if re.fullmatch("`[^`]*`", part) else part for part in parts if part]
