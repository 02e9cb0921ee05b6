"""Changed copies of read-only objects.

Classes that every run loads are Structs, since defining a dataclass takes thirty times as long.
A Struct cannot have an abstract base or leave a field out of comparisons, so both kinds are in use.
"""

import dataclasses
from typing import TYPE_CHECKING

from msgspec import Struct, structs

__all__ = ["replace"]

if TYPE_CHECKING:
    # mypy checks the changes given to this one, for Structs too.
    from dataclasses import replace
else:

    def replace(original, /, **changes):
        """A Struct or a dataclass with some fields changed, like Python 3.13's `copy.replace`."""
        kind = structs if isinstance(original, Struct) else dataclasses
        return kind.replace(original, **changes)
