"""The warnings of many groups, told so that a rare one is not lost among hundreds alike."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fitgraph.runtime.context import warn
from fitgraph.runtime.errors import counted, listing
from fitgraph.runtime.remedies import Remedy

_IN_FULL, _NAMED = 3, 50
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
        without_numbers = _QUOTED_OR_NUMBER.sub(r"\1", message)
        self._alike.setdefault(without_numbers, []).append(_Warning(group, message, remedies))

    def report(self, group_count: int) -> None:
        """The rarest kinds come first."""
        for alike in sorted(self._alike.values(), key=len):
            first, groups = alike[0], dict.fromkeys(each.group for each in alike)
            if 1 < len(groups) == group_count and all(w.message == first.message for w in alike):
                warn(f"In every group: {first.message}", first.remedies)
                continue
            shown = alike if len(groups) <= _IN_FULL + 1 else alike[:_IN_FULL]
            for each in shown:
                warn(f"{each.group}: {each.message}", each.remedies)
            if rest := list(dict.fromkeys(each.group for each in alike[len(shown) :])):
                names = "" if len(groups) == group_count else f": {listing(rest, _NAMED)}"
                warn(f"As for {shown[-1].group}, so for {counted(len(rest), 'more group')}{names}.")
