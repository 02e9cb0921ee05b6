"""What many groups have to say, told so that a rare warning is not lost among hundreds alike."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fitgraph.runtime.context import Context, note, warn
from fitgraph.runtime.remedies import Remedy

_IN_FULL, _NAMED, _NOTED = 3, 20, 4
_QUOTED_OR_NUMBER = re.compile(r'("[^"]*")|-?\d[\d,.]*(?: (?:complete )?rows?\b)?')


class _Message(NamedTuple):
    group: str
    text: str
    remedies: Sequence[Remedy]


class GroupMessages:
    """`add` what each group said, or that it `failed`, and then `report`."""

    def __init__(self) -> None:
        self._groups: set[str] = set()
        self._failures: list[_Message] = []
        self._warnings: list[_Message] = []
        self._notes: list[_Message] = []

    def add(self, group: str, said: Context) -> None:
        self._groups.add(group)
        for kept, texts in (self._warnings, said.warnings), (self._notes, said.notes):
            kept += [_Message(group, text, said.remedies.get(text, ())) for text in texts]

    def failed(self, group: str, reason: str, remedies: Sequence[Remedy]) -> None:
        self._failures.append(_Message(group, reason, remedies))

    def report(self) -> None:
        """Lost groups come first, each of them named, and then the rarest warnings."""
        for (group, text, remedies), *others in _by_kind(self._failures):
            rest = (
                f" Left out likewise: {', '.join(other.group for other in others)}."
                if others
                else ""
            )
            warn(f"Left out {group}: {text}{rest}", remedies)
        for alike in _by_kind(self._warnings):
            self._warn(alike)
        self._note()

    def _warn(self, alike: list[_Message]) -> None:
        group, text, remedies = alike[0]
        _, *others = groups = dict.fromkeys(each.group for each in alike)
        everywhere = len(groups) == len(self._groups)
        if others and everywhere and all(each.text == text for each in alike):
            warn(f"In every group: {text}", remedies)
        elif len(groups) <= _IN_FULL:
            for each in alike:
                warn(f"{each.group}: {each.text}", each.remedies)
        elif everywhere:
            warn(f"In every group, as in {group}: {text}", remedies)
        else:
            share = f"{len(groups):,} of {len(self._groups):,} groups"
            more = f" and {len(others) - _NAMED:,} more" if others[_NAMED:] else ""
            named = ", ".join(others[:_NAMED]) + more
            warn(f"In {share}, as in {group}: {text} The others are {named}.", remedies)

    def _note(self) -> None:
        """A note that all share is given once, and the rest only for the first few groups."""
        counts = Counter(each.text for each in self._notes)
        shown: set[str] = set()
        for group, text, remedies in self._notes:
            if counts[text] >= len(self._groups):
                note(text, remedies)
            elif group in shown or len(shown) < _NOTED:
                shown.add(group)
                note(f"{group}: {text}", remedies)


def _by_kind(messages: Sequence[_Message]) -> list[list[_Message]]:
    """Messages are alike if their first sentences differ only in numbers. The rarest come first."""
    kinds = defaultdict(list)
    for each in messages:
        kinds[_QUOTED_OR_NUMBER.sub(r"\1", each.text).partition(". ")[0]].append(each)
    return sorted(kinds.values(), key=len)
