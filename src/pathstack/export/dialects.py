"""How SQLite, DuckDB and PostgreSQL write names, values and conversions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from pathstack.data.labels import NUMBER_PATTERN

_MAX_OPERANDS = 40  # engines limit an expression's depth, and a + b + c is as deep as it is long


def _quote_text(text: str, mark: str) -> str:
    if "\0" in text:
        raise ValueError(f"{text!r} contains a NUL character, which SQL cannot hold. Remove it.")
    return mark + text.replace(mark, mark * 2) + mark


def quote_name(name: str) -> str:
    return _quote_text(name, '"')


def fold_ascii_case(text: str) -> str:
    """Return `text` with only its ASCII letters in lower case, as every engine can write it."""
    return text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")


def write_case(subject: str, pairs: Iterable[tuple[object, object]], default: str = "") -> str:
    """Return a simple CASE expression from pairs of a value and its result."""
    branches = " ".join(f"WHEN {value} THEN {result}" for value, result in pairs)
    return f"CASE {subject} {branches}{f' ELSE {default}' if default else ''} END"


def write_sum(terms: list[str]) -> str:
    """Return the sum of one or more expressions, in parenthesized groups if there are many."""
    if len(terms) <= _MAX_OPERANDS:
        return "\n  + ".join(terms)
    starts = range(0, len(terms), _MAX_OPERANDS)
    return write_sum([f"({write_sum(terms[start : start + _MAX_OPERANDS])})" for start in starts])


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """One engine's syntax. In a template, `{0}` stands for an expression.

    Attributes
    ----------
    to_number : str
        Template for a column of numbers or numerals, as a double. NaN becomes NULL.
    try_number : str
        Template for any text, as a double or NULL.
    to_date_text : str
        Template for a column of dates or text, as text. Dates are written in ISO 8601.
    to_seconds : str
        Template for ISO 8601 text, as seconds since 1970. Without a time zone it is in UTC.
    interval_to_seconds : str
        Template for the text of an interval, as seconds; "" if the engine has no such type.
    calendar_number : str
        Template for the field `{1}`, by its name in `calendar_codes`, of seconds since 1970.
    type_name : str
        Template for the name of a value's type, in lower case.
    fence : str
        Ends a subquery so that the engine does not copy its expressions into every use.
    exponent : str
        Makes a literal a double and not a decimal.
    is_strict : bool
        Whether text that cannot be converted raises an error. Otherwise it becomes NULL.
    """

    name: str
    double: str
    to_number: str
    try_number: str
    to_date_text: str = "CAST({0} AS TEXT)"
    to_seconds: str
    interval_to_seconds: str = ""
    calendar_number: str
    calendar_codes: frozendict[str, str] = frozendict(
        {"weekday": "DOW", "month": "MONTH", "day of year": "DOY", "hour": "HOUR"}
    )
    type_name: str = "LOWER(TYPEOF({0}))"
    greatest: str = "GREATEST"
    character: str = "CHR"
    position: str = "STRPOS"
    fence: str = ""
    exponent: str = ""
    is_strict: bool = True
    has_case_sensitive_names: bool = False
    has_escape_strings: bool = False
    can_cast_booleans: bool = True

    def write_number(self, value: float) -> str:
        text = repr(float(value))
        return text if "e" in text else text + self.exponent

    def write_text(self, value: str) -> str:
        if self.has_escape_strings and "\\" in value:  # right for any standard_conforming_strings
            return "E" + _quote_text(value.replace("\\", "\\\\"), "'")
        return _quote_text(value, "'")

    def write_clip(self, value: str, lower: float, upper: float) -> str:
        """Return `value` within limits. Unlike LEAST and GREATEST, this always keeps NULL."""
        branches = [
            f"WHEN {value} {operator} {self.write_number(limit)} THEN {self.write_number(limit)}"
            for operator, limit in (("<", lower), (">", upper))
            if math.isfinite(limit)
        ]
        return f"CASE {' '.join(branches)} ELSE {value} END" if branches else value

    def write_list(self, values: Iterable[str]) -> str:
        return f"({', '.join(map(self.write_text, values))})"


_SQLITE_NUMBER = "CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END"
_ZONE_PATTERN = "':.*[-+Z]'"
_ESCAPED_NUMBER_PATTERN = NUMBER_PATTERN.replace("{", "{{").replace("}", "}}")

_SQLITE = Dialect(
    name="SQLite",
    double="REAL",
    to_number=_SQLITE_NUMBER,
    try_number=_SQLITE_NUMBER,
    to_seconds="ROUND((JULIANDAY({0}) - 2440587.5) * 86400, 3)",
    calendar_number="CAST(STRFTIME({1}, {0}, 'unixepoch') AS INTEGER)",
    calendar_codes=frozendict(
        {"weekday": "'%w'", "month": "'%m'", "day of year": "'%j'", "hour": "'%H'"}
    ),
    greatest="MAX",
    character="CHAR",
    position="INSTR",
    fence=" LIMIT -1 OFFSET 0",
    is_strict=False,
)
_DUCKDB = Dialect(
    name="DuckDB",
    double="DOUBLE",
    to_number="NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))",
    try_number="TRY_CAST({0} AS DOUBLE)",
    to_seconds=(
        f"CASE WHEN REGEXP_MATCHES({{0}}, {_ZONE_PATTERN}) THEN EPOCH(CAST({{0}} AS TIMESTAMPTZ)) "
        "ELSE EPOCH(CAST({0} AS TIMESTAMP)) END"
    ),
    interval_to_seconds="EPOCH(CAST({0} AS INTERVAL))",
    calendar_number="EXTRACT({1} FROM EPOCH_MS(CAST(FLOOR({0}) AS BIGINT) * 1000))",
    exponent="e0",
)
_POSTGRESQL = Dialect(
    name="PostgreSQL",
    double="DOUBLE PRECISION",
    to_number="NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
    try_number=(
        f"CASE WHEN {{0}} ~* '^{_ESCAPED_NUMBER_PATTERN}$' THEN CAST({{0}} AS DOUBLE PRECISION) END"
    ),
    to_date_text="TO_JSON({0}) #>> '{{}}'",  # unlike a cast, independent of DateStyle
    to_seconds=(
        f"CAST(CASE WHEN {{0}} ~ {_ZONE_PATTERN} "
        "THEN EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMPTZ)) "
        "ELSE EXTRACT(EPOCH FROM CAST({0} AS TIMESTAMP)) END AS DOUBLE PRECISION)"
    ),
    interval_to_seconds="CAST(EXTRACT(EPOCH FROM CAST({0} AS INTERVAL)) AS DOUBLE PRECISION)",
    calendar_number="CAST(EXTRACT({1} FROM TO_TIMESTAMP({0}) AT TIME ZONE 'UTC') AS INTEGER)",
    type_name="CAST(PG_TYPEOF({0}) AS TEXT)",
    fence=" OFFSET 0",
    has_case_sensitive_names=True,
    has_escape_strings=True,
    can_cast_booleans=False,
)
DIALECTS = frozendict({"sqlite": _SQLITE, "duckdb": _DUCKDB, "postgresql": _POSTGRESQL})
