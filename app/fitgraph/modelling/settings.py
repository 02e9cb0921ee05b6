"""A value for each raw input of a model: what each can be set to, and such settings as text."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
import pyarrow as pa

from fitgraph.expressions.syntax import Text, quote_name, unparse
from fitgraph.modelling.inputs import InputRange
from fitgraph.numerics.arrays import Floats
from fitgraph.runtime.context import warn
from fitgraph.runtime.errors import InputError, listing
from fitgraph.tables.columns import FIRST_DAY, LAST_DAY, from_numpy, from_strings
from fitgraph.tables.formulas import days_as_dates
from fitgraph.tables.names import Names
from fitgraph.tables.text import format_number
from fitgraph.tables.twins import Twins

# A number, a date in days, or a level.
Value = float | str
Setting = Mapping[str, Value]

_EPOCH = datetime(1970, 1, 1)
_FEWEST_STEPS = 100
# Values that span more than this factor, and crowd at the low end, are set on a log scale.
_WIDE = 500
_PAIR = re.compile(
    r'\s*(?:`((?:[^`]|``)*)`|([^=,`]+?))\s*=\s*(?:"((?:[^"]|"")*)"|([^,"]*?))\s*(?:,|$)'
)


@dataclass(frozen=True)
class Dial:
    """One input. A place runs from 0 to 1 along its training range, or along its levels."""

    name: str
    seen: InputRange

    @cached_property
    def levels(self) -> list[str]:
        return list(self.seen.levels)

    @property
    def ends(self) -> tuple[float, float]:
        return self.seen.deciles[0], self.seen.deciles[-1]

    @cached_property
    def is_log(self) -> bool:
        if self.seen.levels or self.seen.kind == "date":
            return False
        low, high = self.ends
        return 0 < _WIDE * low < high and float(self.seen.typical) < high / 20

    @cached_property
    def step(self) -> float:
        """A round step for a slider, which keeps whole numbers whole."""
        low, high = self.ends
        step = 10.0 ** math.floor(math.log10((high - low) / _FEWEST_STEPS or 1))
        return max(step, 1.0) if self._is_whole else step

    @cached_property
    def typical(self) -> Value:
        """The commonest level, or the median."""
        value = self.seen.typical
        return value if isinstance(value, str) else self._tidied(value)

    @cached_property
    def _is_whole(self) -> bool:
        return all(value % 1 == 0 for value in self.seen.deciles)

    def place_of(self, value: Value) -> float:
        if isinstance(value, str):
            return (self.levels.index(value) + 0.5) / len(self.seen.levels)
        low, high = self.ends
        if self.is_log:
            return math.log(max(value, low / 10) / low) / math.log(high / low)
        return (value - low) / (high - low) if high > low else 0.5

    def value_at(self, place: float) -> Value:
        """The round value nearest to a place."""
        if levels := self.levels:
            return levels[int(np.clip(place * len(levels), 0, len(levels) - 1))]
        low, high = self.ends
        if not 0 < place < 1:
            return self._tidied(high if place > 0 else low)
        value = low * (high / low) ** place if self.is_log else low + place * (high - low)
        value = self._rounded(value, round)
        return value if low <= value <= high else self._tidied(min(max(value, low), high))

    def sweep(self, count: int) -> Sequence[Value]:
        """Up to `count` values across the range. A whole number is never given a fraction."""
        if self.seen.levels:
            return self.levels
        inner = map(self.value_at, np.linspace(0, 1, count)[1:-1].tolist())
        return sorted({*self.ends, *inner})

    def _tidied(self, value: float) -> float:
        """A value of the data as it is if it is short, or else a round one within the range."""
        if float(f"{value:.6g}") == value:
            return value
        low, high = self.ends
        rounded = (self._rounded(value, way) for way in (round, math.ceil, math.floor))
        return next((each for each in rounded if low <= each <= high), value)

    def _rounded(self, value: float, way: Callable[[float], int]) -> float:
        step = 10.0 ** (math.floor(math.log10(value)) - 2) if self.is_log else self.step
        step = max(step, 1.0) if self._is_whole else step
        return float(f"{way(value / step) * step:.15g}")

    def covers(self, value: Value) -> bool:
        return isinstance(value, str) or self.ends[0] <= value <= self.ends[1]

    def cells(self, values: Sequence[Value] | Floats) -> pa.Array:
        """As a column of the kind that the model was trained on."""
        kind = self.seen.kind
        if not self.seen.levels:
            numbers = np.asarray(values, np.float64)
            return days_as_dates(numbers) if kind == "date" else from_numpy(numbers)
        if kind == "boolean":
            return from_numpy(np.asarray(values) == "true")
        # The model may use a category of numbers as a number too.
        texts = from_strings([str(value) for value in values])
        return texts.cast(pa.float64()) if kind == "number" else texts

    def text(self, value: Value) -> str:
        """For people. `read` takes it back."""
        if isinstance(value, str):
            return value
        if self.seen.kind == "date":
            moment = _EPOCH + timedelta(seconds=round(value * 86_400))
            return moment.isoformat(" ").removesuffix(" 00:00:00")
        return format_number(value, 12).removesuffix(".00")

    def brief(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        if self.seen.kind != "date":
            return format_number(value, 5)
        low, high = self.ends
        return self.text(value)[: 10 if high - low > 2 else 16]

    def read(self, text: str) -> Value:
        text = text if text in self.seen.levels else text.strip()
        if self.seen.levels:
            with suppress(InputError):
                return Names(self.levels).find(text)
            raise InputError(f'"{self.name}" is one of {listing(self.levels)}, not "{text[:40]}".')
        with suppress(ValueError, TypeError):
            if self.seen.kind == "date":
                days = (datetime.fromisoformat(text) - _EPOCH) / timedelta(days=1)
                return min(max(days, FIRST_DAY), LAST_DAY)
            # Only commas that group thousands are dropped, so that 1,5 is not taken for 15.
            grouped = re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text)
            if abs(number := float(text.replace(",", "") if grouped else text)) < 1e300:
                return number
        kind = "a date" if self.seen.kind == "date" else "a number"
        example = self.text(self.typical)
        raise InputError(f'"{self.name}" needs {kind} such as {example}, not "{text[:40]}".')


def setting_text(dials: Mapping[str, Dial], setting: Setting) -> str:
    """Such as `area=1650, kind="oak"`."""

    def written(name: str, value: Value) -> str:
        if isinstance(value, str) or dials[name].seen.kind == "date":
            return unparse(Text(dials[name].text(value)))
        return repr(value).removesuffix(".0")

    return ", ".join(f"{quote_name(name)}={written(name, v)}" for name, v in setting.items())


def read_setting(dials: Mapping[str, Dial], text: str, twins: Twins) -> dict[str, Value]:
    """The values that a text gives. One for a column that the model lacks is passed over."""
    found, start, text = {}, 0, text.strip()
    while start < len(text):
        if not (pair := _PAIR.match(text, start)):
            raise InputError(
                f'"{text[start:][:40].strip()}" cannot be read. Write area=1650, kind="oak".',
                "values",
            )
        start = pair.end()
        typed = pair[2] or pair[1].replace("``", "`")
        try:
            name = twins.find_in(Names(dials), typed)
        except InputError:
            warn(
                f'The model does not use "{typed}", so it has no effect. It uses {listing(dials)}.'
            )
            continue
        try:
            found[name] = dials[name].read(
                pair[4] if pair[3] is None else pair[3].replace('""', '"')
            )
        except InputError as error:
            raise InputError(str(error), "values") from None
    return found
