"""The decisions that a user can take out of the readers' hands."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from msgspec import Struct

from fitgraph.reading.types.spellings import PADDING, number_in


class Options(Struct, frozen=True, dict=True):
    """The readers' inputs, as `read_csv` describes them."""

    missing: str = ""
    separator: str = ""
    decimal: str = "auto"
    date_order: str = "auto"
    header_line: int | None = None
    data_line: int | None = None
    footer_lines: int | None = None
    text_columns: str = ""
    number_columns: str = ""
    encoding: str = ""
    last_line: int | None = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Options":
        """Those of a reader's arguments that are options."""
        return cls(**{name: arguments[name] for name in cls.__struct_fields__ if name in arguments})

    @cached_property
    def markers(self) -> list[str]:
        return [text for part in self.missing.split(";") if (text := part.strip(PADDING))]

    def marker_values(self, decimal: str) -> list[float]:
        """The markers that are numbers. "-99.9" also serves in a file with decimal commas."""
        values = []
        for marker in self.markers:
            readings = (number_in(marker, mark) for mark in (decimal, ".", ","))
            values += [value for value in readings if value is not None][:1]
        return values
