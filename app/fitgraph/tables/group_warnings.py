"""The warnings of many groups, told so that a rare one is not lost among hundreds alike."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fitgraph.runtime.context import warn
from fitgraph.runtime.errors import listing
from fitgraph.runtime.remedies import Remedy

_IN_FULL, _NAMED = 3, 20
_QUOTED_OR_NUMBER = re.compile(r'("[^"]*")|-?\d[\d,.]*(?: rows?\b)?')


class _Warning(NamedTuple):
    group: str
    message: str
    remedies: Sequence[Remedy]


class GroupWarnings:
    """`add` each group's warnings, and then `report` them."""

    def __init__(self) -> None:
        self._alike: dict[str, list[_Warning]] = {}

    def add(self, group: str, message: str, remedies: Sequence[Remedy] = ()) -> None:
        """Warnings are alike if their first sentences differ only in numbers."""
        kind = _QUOTED_OR_NUMBER.sub(r"\1", message).partition(". ")[0]
        self._alike.setdefault(kind, []).append(_Warning(group, message, remedies))

    def report(self, group_count: int) -> None:
        """The rarest kinds come first."""
        for alike in sorted(self._alike.values(), key=len):
            (group, message, remedies), *_ = alike
            _, *others = groups = dict.fromkeys(each.group for each in alike)
            if 1 < len(groups) == group_count and all(each.message == message for each in alike):
                warn(f"In every group: {message}", remedies)
            elif len(groups) <= _IN_FULL:
                for each in alike:
                    warn(f"{each.group}: {each.message}", each.remedies)
            elif len(groups) == group_count:
                warn(f"In every group, as in {group}: {message}", remedies)
            else:
                share = f"{len(groups):,} of {group_count:,} groups"
                rest = listing(others, _NAMED)
                warn(f"In {share}, as in {group}: {message} The others are {rest}.", remedies)
