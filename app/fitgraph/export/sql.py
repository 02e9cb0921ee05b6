"""SQL, as each database spells it."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from fitgraph.export.dialects import SHARED, Dialect, enclosed
from fitgraph.expressions.syntax import Expression
from fitgraph.runtime.errors import InputError, suggest

_DATE_PARTS = ("year", "month", "day")
_STANDARD = {
    **SHARED,
    **{(part, 1): f"EXTRACT({part.upper()} FROM {{0}})" for part in _DATE_PARTS},
    # Whole numbers would be divided with no fraction, and could overflow when multiplied.
    ("/", 2): "(1e0 * {0} / {1})",
    ("*", 2): "(1e0 * {0} * {1})",
    ("%", 2): "({0} - {1} * FLOOR(1e0 * {0} / {1}))",
    ("cbrt", 1): "(SIGN({0}) * POWER(1e0 * ABS({0}), 1e0 / 3))",
    # In some databases, one row that overflows or underflows fails the whole query.
    ("sigmoid", 1): "CASE WHEN {0} < -700 THEN 0e0 WHEN {0} > 700 THEN 1e0 "
    "ELSE 1 / (1 + EXP(-{0})) END",
    ("floor", 1): "FLOOR({0})",
    ("ceil", 1): "CEILING({0})",
    ("min", 2): "CASE WHEN {0} < {1} THEN {0} WHEN {0} >= {1} THEN {1} END",
    ("max", 2): "CASE WHEN {0} > {1} THEN {0} WHEN {0} <= {1} THEN {1} END",
    ("if", 3): "CASE WHEN {0} THEN {1} WHEN NOT {0} THEN {2} END",
    ("and", 2): "({0} AND {1})",
    ("or", 2): "({0} OR {1})",
    ("same", 2): "({0} = {1})",
    ("trim", 1): "TRIM({0})",
    ("days", 1): "(EXTRACT(EPOCH FROM {0}) / 86400e0)",
}
_WITHOUT_TANH = {("tanh", 1): "(SIGN({0}) * (2 / (1 + EXP(-2e0 * ABS({0}))) - 1))"}


def _quoted_text(value: str) -> str:
    return enclosed(value, "'")


def _mysql_text(value: str) -> str:
    """What a backslash means depends on the server's mode, so such text is given as bytes."""
    if "\\" in value or not value.isascii():
        return f"CONVERT(X'{value.encode().hex()}' USING utf8mb4)"
    return _quoted_text(value)


def _spark_text(value: str) -> str:
    """Spark escapes with a backslash, and would put a variable in place of ${name}."""
    return _quoted_text("".join(f"\\u{ord(c):04x}" if c in "\\'$" else c for c in value))


class Database(NamedTuple):
    title: str
    column: Callable[[str], str] = lambda name: enclosed(name, '"')
    text: Callable[[str], str] = _quoted_text
    templates: Mapping[tuple[str, int], str] = _STANDARD
    ignores_case: bool = True
    """Whether it does so even in a quoted name."""


DATABASES = {
    "postgresql": Database("PostgreSQL", ignores_case=False),
    "duckdb": Database("DuckDB"),
    "sqlite": Database(
        "SQLite",
        templates={
            **_STANDARD,
            **{
                (part, 1): f"CAST(STRFTIME('%{code}', {{0}}) AS INTEGER)"
                for part, code in zip(_DATE_PARTS, "Ymd", strict=True)
            },
            ("days", 1): "(JULIANDAY({0}) - 2440587.5)",
        },
    ),
    "mysql": Database(
        "MySQL or MariaDB",
        column=lambda name: enclosed(name, "`"),
        text=_mysql_text,
        templates={
            **_STANDARD,
            **_WITHOUT_TANH,
            # Its usual collations ignore case, accents and spaces at the end.
            ("same", 2): "(HEX(CONVERT({0} USING utf8mb4)) = HEX(CONVERT({1} USING utf8mb4)))",
            ("days", 1): "(TIMESTAMPDIFF(SECOND, '1970-01-01', {0}) / 86400e0)",
        },
    ),
    "spark": Database(
        "Spark SQL",
        column=lambda name: enclosed(name, "`"),
        text=_spark_text,
        templates={
            **_STANDARD,
            ("days", 1): "(DATEDIFF({0}, DATE '1970-01-01') + "
            "(HOUR({0}) * 3600 + MINUTE({0}) * 60 + SECOND({0})) / 86400e0)",
        },
    ),
    "sqlserver": Database(
        "SQL Server",
        column=lambda name: f"[{enclosed(name, ']')[1:]}",
        text=lambda value: f"N{_quoted_text(value)}",
        templates={
            **{key: text.replace("LN(", "LOG(") for key, text in _STANDARD.items()},
            **_WITHOUT_TANH,
            **{(part, 1): f"{part.upper()}({{0}})" for part in _DATE_PARTS},
            # These give the type that they are given, so a whole number would lose its fraction.
            **{(name, 1): f"{name.upper()}(1e0 * {{0}})" for name in ("radians", "degrees")},
            ("^", 2): "POWER(1e0 * {0}, {1})",
            ("truth", 1): "({0} = 1)",
            ("same", 2): "({0} COLLATE Latin1_General_BIN2 = {1})",
            ("days", 1): "(DATEDIFF_BIG(SECOND, '19700101', {0}) / 86400e0)",
        },
    ),
}


class Sql(Dialect):
    def __init__(self, kinds: Mapping[str, str], database: str) -> None:
        super().__init__(kinds)
        if database not in DATABASES:
            raise InputError(f'There is no database "{database}". {suggest(database, DATABASES)}')
        self._database = DATABASES[database]
        self.title, self.templates = self._database.title, self._database.templates

    def number(self, value: float) -> str:
        """Without an exponent, most databases take it as a decimal of limited range."""
        return text if "e" in (text := repr(value)) else f"{text.removesuffix('.0')}e0"

    def column(self, name: str) -> str:
        return self._database.column(name)

    def text(self, value: str) -> str:
        return self._database.text(value)

    def missing(self, term: Expression) -> str:
        return f"({self.cell(term)} IS NULL)"

    def any_of(self, conditions: Sequence[str]) -> str:
        return f"({' OR '.join(conditions)})"

    def guarded(self, value: str, conditions: Sequence[str], needed: Sequence[str]) -> str:
        """A missing cell makes the value NULL by itself. The text says which database it is for."""
        if conditions:
            value = f"CASE WHEN {' AND '.join(conditions)} THEN {value} END"
        return f"/* {self.title} */ {value}"
