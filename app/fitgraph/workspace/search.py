"""Rank things by how well their names answer a few typed letters."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from fitgraph.sdk import NodeSpec


class Entry(NamedTuple):
    key: str
    title: str
    category: str
    type: str
    words: tuple[str, ...] = ()

    @classmethod
    def of(cls, spec: NodeSpec) -> "Entry":
        return cls(spec.type, spec.title, spec.category, spec.type, (*spec.keywords, spec.type))


def ranked(query: str, entries: Iterable[Entry]) -> list[Entry]:
    """The entries that match every word of the query, best first. Ties keep their order."""
    query = query.casefold().strip()
    if not query:
        return list(entries)
    scored = []
    for entry in entries:
        scores = [_score(word, entry) for word in query.split()]
        if all(scores):
            whole = 10 * (entry.title.casefold() == query) + 3 * (query in entry.words)
            scored.append((-whole - sum(scores), len(entry.title), entry))
    return [entry for *_, entry in sorted(scored, key=lambda item: item[:2])]


def _score(word: str, entry: Entry) -> int:
    title = entry.title.casefold()
    parts = [part.casefold() for part in re.findall(r"[A-Z]+[a-z]*|[^\W_A-Z]+", entry.title)]
    others = " ".join((*entry.words, entry.category)).casefold()
    letters = iter(title)
    tests = (
        title.startswith(word),
        any(part.startswith(word) for part in parts),
        "".join(part[0] for part in parts).startswith(word),
        f" {word}" in f" {others}",
        word in title,
        word in others,
        all(letter in letters for letter in word),
    )
    return len(tests) - tests.index(True) if any(tests) else 0
