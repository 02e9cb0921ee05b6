"""What the text of one cell looks like: a number, a date, a missing marker or words.

Nothing here depends on a digit's value, except on a zero that starts a run of digits. So a column
is judged by its few distinct shapes (`shapes.py`) and not cell by cell.
"""

import re
from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

PADDING = " \t\r\n\0\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"

# Any capitalisation counts. These are the spellings that the fast parser is told about.
MARKERS = (
    *("NA", "N/A", "n/a", "n.a.", "#N/A", "<NA>", "NaN", "nan", "-nan", "NaT", "\\N"),
    *("#NA", "#NV", "null", "NULL", "None", "?", ":"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "…"),
    *("*" * count for count in range(1, 8)),
)
UNCALCULATED = "#UNCALCULATED"
_ERRORS = ("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", UNCALCULATED)
_FOLDED_MARKERS = frozenset(marker.casefold() for marker in MARKERS)


class Look(IntEnum):
    EMPTY = auto()
    MARKER = auto()
    WHOLE = auto()  # 12
    PADDED = auto()  # 007
    LONG = auto()  # more digits than a float keeps
    UNMARKED = auto()  # 1e5, $12, 1 200: the same under either decimal mark
    POINT = auto()  # 1.5, 1,200.5, 1,200,000
    COMMA = auto()  # 1,5, 1.200,5, 1.200.000
    MAYBE_POINT = auto()  # 1.234
    MAYBE_COMMA = auto()  # 1,234
    MEASURE = auto()  # 12 kg, <0.5, 3.1*
    CLOCK = auto()  # 7:30, a time of day or a duration
    ERROR = auto()  # #DIV/0!
    DATE = auto()
    BOOLEAN = auto()
    TOTAL = auto()
    WORDS = auto()


MISSING = frozenset({Look.EMPTY, Look.MARKER})
DIGITS = frozenset({Look.WHOLE, Look.PADDED, Look.LONG})
UNSETTLED = frozenset({Look.MAYBE_POINT, Look.MAYBE_COMMA})
NUMBERS = DIGITS | UNSETTLED | {Look.UNMARKED, Look.POINT, Look.COMMA}
SETTLES = {".": Look.POINT, ",": Look.COMMA}


class Form(NamedTuple):
    """`digits` spans a number without its sign and unit, in characters of the cell."""

    look: Look
    unit: str = ""
    negative: bool = False
    digits: tuple[int, int] = (0, 0)


# The patterns are slow to compile and most files need few of them, so they are left as text.
_CURRENCY = (
    r"(?:US|HK|NZ|[RACS])?\$|[€£¥₹₩₽₺₪฿]|kr\.?|Rs\.?|zł|Kč"
    r"|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|BRL|MXN|ZAR"
)
_NUMBER = (
    rf"(?P<before>[-+−–(]?\s*+(?P<prefix>{_CURRENCY})?\s*+[-+−–(]?)"
    r"(?P<digits>(?P<body>[.,]?[0-9](?:[0-9.,]|['’\s](?=[0-9]))*+)(?:[eE][-+]?[0-9]+)?"
    r"|(?i:inf(?:inity)?))"
    rf"(?P<after>\)?\s*+(?P<suffix>{_CURRENCY}|%)?\s*+[-)]?)"
)
# How a spreadsheet's accounting format writes zero.
_NIL = rf"({_CURRENCY})\s*+-|-\s*+({_CURRENCY})"
_MEASURE = (
    r"(?P<amount>[-+−]?[0-9](?:[0-9.,]|\s(?=[0-9]{3}\b))*+)(?:\s|(?<!\.))"
    r"(?!(?:st|nd|rd|th)$|[ºª] ?+[^CF])"
    r"(?:(?P<unit>(?:[^\W\d_]|[°℃℉㌀-㏿/ ]){1,12}+(?:(?<=[mt])[23])?|[\"'])"
    r"|(?P<footnote>[*†#]+|\[\w+\]))|[<>≤≥~≈]=? ?-?[0-9.,]++"
)
_UNIT = (
    r"(?:[kmcµμnMG]?(?:g|m|s|l|L|V|A|W|Wh|Pa|Hz|J|N|mol|bar)|hPa|°?[CFK]|°|deg ?[CF]?|degrees?|%"
    r"|h|hrs?|min|sec|days?|years?|yr|(?:sq\.? ?)?(?:ft|in|mi)|lbs?|mph|rpm|psi|pp[mb]|t|dB"
    r"|oz|gal|[SCL][FY]|count|USD|EUR|GBP|[$€£]|1|-)(?:\^?-?[23²³])?"
)
_CLOCK = r"(-?)([0-9]{1,6}):([0-9]{2})(?::([0-9]{2}(?:[.,][0-9]+)?))?"
_FEET = (
    r"(-?)(?=[0-9])(?:([0-9]{1,9}) ?['′][- ]*+)?(?:([0-9]{1,3}+(?:\.[0-9]+)?)(?![0-9/])[- ]?)?"
    r"(?:([0-9]{1,3})/([1-9][0-9]{0,2}))? ?[\"″]"
)
# 1h 30m, or 2 days 07:30:00 as Python writes it
_DURATION = (
    r"(?=\d{1,9}+ ?[dhm].*(?:[a-z]|:[\d.]+)$)"
    r"(?:(\d{1,9}+) ?d(?:ays?)?,? ?)?(?:(\d{1,9}+) ?(?:h(?:rs?|ours?)?|:) ?)?"
    r"(?:(\d{1,9}+) ?(?:m(?:ins?)?|:)? ?)?(?:(\d{1,9}+(?:\.\d{1,9}+)?) ?s?)?"
)
TOTAL_WORDS = frozenset(
    {"total", "totals", "totale", "totaal", "subtotal", "subtotals", "sum", "summa", "somme"}
    | {"summe", "zwischensumme", "gesamtsumme", "gesamt", "insgesamt", "итого", "всего"}
    | {"totalt", "összesen", "razem", "ogółem", "celkem", "ukupno", "toplam", "합계", "소계"}
    | {"合计", "合計", "小计", "小計", "总计", "總計", "総計"}
)
_LONGEST_NUMBER = 400
_EXACT_DIGITS = 15


def _grouped(group: str, mark: str) -> str:
    thousands = rf"[1-9][0-9]{{0,2}}([{group}'’ \xa0\u2009\u202f])[0-9]{{3}}(?:\1[0-9]{{3}})*"
    lakhs = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}|" if group == "," else ""
    return rf"(?:{lakhs}{thousands}|[0-9]*)(?:{mark})?"


_WITH_POINT = _grouped(",", r"\.[0-9]*")
_WITH_COMMA = _grouped(".", r",[0-9]+")

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH = rf"(?P<name>{'|'.join(f'{m}|{m[:3]}' for m in MONTHS)}|sept)\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?)(?P<colon>:|\.(?=\d\d\.))(?P<minute>\d\d)"
    r"(?:(?P=colon)(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r"(?:[ \u202f]?(?P<half>[ap])m)?"
    r" ?(?:Z|UTC|GMT)?(?:(?P<east>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_HINT_OF_DATE = (
    rf"\d[-/M年]\d|\d\. ?\d\d?\.|(?:{'|'.join(m[:3] for m in MONTHS)}).*\d|^\d{{4}}[-/ ][a-z]"
)
_DATES = (
    r"(?P<year>\d{4})(?P<mark>[-/]|\. ?)(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)\.?",
    rf"(?P<first>\d\d?)(?P<mark>[-/]|\. ?)(?P<middle>\d\d?)(?P=mark){_YEAR}\.?",
    rf"{_DAY}[-/ ]?{_MONTH}(?:, |[-/ ])?{_YEAR}",
    rf"{_MONTH}[-/ ]{_DAY}(?:, |[-/ ]){_YEAR}",
    rf"(?P<year>\d{{4}})[-/ ]{_MONTH}(?:[-/ ]{_DAY})?",
    rf"{_MONTH}[-/ ](?P<year>\d{{4}})",
    r"(?P<year>\d{4})[-/M](?P<month>\d\d)",
    r"(?P<month>\d\d?)/(?P<year>\d{4})",
    r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
)


def match_date(text: str) -> re.Match[str] | None:
    """The parts of a date, as named groups. `first` and `middle` await the column's order."""
    if not (6 <= len(text) <= 60 and re.search(_HINT_OF_DATE, text, re.I)):
        return None
    matches = (re.fullmatch(_WEEKDAY + date + _TIME, text, re.I | re.A) for date in _DATES)
    return next(filter(None, matches), None)


@lru_cache(maxsize=8192)
def form_of(cell: str) -> Form:
    text = cell.strip(PADDING)
    folded = text.casefold()
    if not text:
        return Form(Look.EMPTY)
    if folded in _FOLDED_MARKERS:
        return Form(Look.MARKER)
    if text in _ERRORS:
        return Form(Look.ERROR)
    if folded in ("true", "false"):
        return Form(Look.BOOLEAN, negative=folded == "false")
    *before, last = folded.rstrip(":").replace("-", " ").split() or [""]
    if last in TOTAL_WORDS and before in ([], ["grand"], ["sub"], ["sous"]):
        return Form(Look.TOTAL)
    if len(text) > _LONGEST_NUMBER or not re.search("[-0-9]|inf", folded):
        return Form(Look.WORDS)
    if number := _number(text, cell.index(text)):
        return number
    if "-" in (text[0], text[-1]) and (nil := re.fullmatch(_NIL, text)):
        return Form(Look.UNMARKED, nil[1] or nil[2])
    if match_date(text):
        return Form(Look.DATE)
    if measure := re.fullmatch(_MEASURE, text):
        marked = measure["footnote"] and len(measure["amount"]) > 1  # 3* is a rating.
        return Form(Look.MEASURE, "*" if marked else (measure["unit"] or "").strip())
    if length := re.fullmatch(_FEET, text):
        return Form(Look.MEASURE, "'" if length[2] else '"')
    if re.fullmatch(_CLOCK, text):
        return Form(Look.CLOCK)
    if text[0].isdecimal() and re.fullmatch(_DURATION, text):
        return Form(Look.MEASURE, "h")
    return Form(Look.WORDS)


def _number(text: str, start: int) -> Form | None:
    if text.isascii() and text.isdecimal():
        padded = text[0] == "0" and len(text) > 1
        look = Look.PADDED if padded else Look.LONG if len(text) > _EXACT_DIGITS else Look.WHOLE
        return Form(look, digits=(start, start + len(text)))
    match = re.fullmatch(_NUMBER, text)
    if match is None:
        return None
    signs = "".join(c for c in match["before"] + match["after"] if c in "-+−–()")
    if signs not in ("", "+", "-", "−", "–", "()"):
        return None
    body, unit = match["body"] or "", match["prefix"] or match["suffix"] or ""
    point, comma = re.fullmatch(_WITH_POINT, body), re.fullmatch(_WITH_COMMA, body)
    if text.lstrip("-+") == body and body.isdecimal():
        look = Look.LONG if len(body) > _EXACT_DIGITS else Look.WHOLE
    elif point and comma:
        exponent = match["digits"] != body  # Nobody groups thousands before one.
        if "." in body:
            look = Look.POINT if exponent else Look.MAYBE_POINT
        elif "," not in body:
            look = Look.UNMARKED
        elif match["prefix"] in ("$", "£"):
            look = Look.POINT
        else:
            look = Look.COMMA if exponent else Look.MAYBE_COMMA
    elif point or comma:
        look = Look.POINT if point else Look.COMMA
    else:
        return None
    digits = (start + match.start("digits"), start + match.end("digits"))
    return Form(look, unit, signs not in ("", "+"), digits)


def kept_characters(cell: str, decimal: str) -> list[bool]:
    """Which characters of a number spell its size: no sign, unit, padding or grouping."""
    start, stop = form_of(cell).digits
    return [
        start <= i < stop and (c.isalnum() or c in "+-" or c == decimal) for i, c in enumerate(cell)
    ]


def number_in(cell: str, decimal: str) -> float | None:
    """The value of a single cell, if it is a number under that decimal mark."""
    form = form_of(cell)
    if not is_number(form.look, decimal):
        return None
    kept = "".join(c for c, keep in zip(cell, kept_characters(cell, decimal), strict=True) if keep)
    return float(kept.replace(",", ".") or 0) * (-1 if form.negative else 1)


def likely_number(cell: str) -> float | None:
    """The value under whichever decimal mark fits, and of both the point."""
    value = number_in(cell, ".")
    return number_in(cell, ",") if value is None else value


def is_unit(cell: str) -> bool:
    return bool(re.fullmatch(rf"\(.*\)|\[.*\]|[-=:+ ]+|{_UNIT}(?:[/·* ]{_UNIT})*", cell))


def amount_in(cell: str) -> str:
    """A quantity without its unit. 7:30 is 7.5 hours, and 3' - 6" is 3.5 feet."""
    text = cell.strip(PADDING)
    if clock := re.fullmatch(_CLOCK, text):
        sign, hours, minutes, seconds = clock.groups("0")
        amount = int(hours) + int(minutes) / 60 + float(seconds.replace(",", ".")) / 3600
    elif length := re.fullmatch(_FEET, text):
        sign, feet, inches, part, whole = length.groups("0")
        amount = float(inches) + int(part) / (int(whole) or 1)
        amount = int(feet) + amount / 12 if length[2] else amount
    elif measure := re.fullmatch(_MEASURE, text):
        return (form_of(cell).look is Look.MEASURE and measure["amount"]) or cell
    elif duration := re.fullmatch(_DURATION, text):
        parts = zip(map(float, duration.groups("0")), (86_400, 3600, 60, 1), strict=True)
        sign, amount = "", sum(count * seconds for count, seconds in parts) / 3600
    else:
        return cell
    return sign + unmarked(amount)


def unmarked(value: float) -> str:
    """1.234 as 1234e-3, which reads the same under either decimal mark."""
    digits, _, exponent = repr(value).partition("e")
    whole, _, fraction = digits.removesuffix(".0").partition(".")
    power = int(exponent or 0) - len(fraction)
    return f"{whole}{fraction}e{power}" if power else whole


def is_number(look: Look, decimal: str) -> bool:
    return look in NUMBERS and look is not (Look.COMMA if decimal == "." else Look.POINT)


@lru_cache(maxsize=8192)
def kind_in(cell: str) -> str | None:
    """Whether a cell is a "number", a "date" or "text". A missing one is None."""
    look = form_of(cell).look
    if look in MISSING:
        return None
    if look in NUMBERS or look is Look.ERROR:
        return "number"
    return "date" if look is Look.DATE else "text"
