"""SQL expressions that read a stored column as `predict` reads it."""

import re
import unicodedata
from collections.abc import Iterable

from pathstack.data.calendar_features import CALENDAR_FIELDS
from pathstack.data.column import Column, TextFormat
from pathstack.data.labels import BOOLEAN_WORDS, is_exact_number, normalize_label
from pathstack.data.number_parsing import GROUPING_CHARACTERS, SCALING_UNITS, THOUSANDS_SEPARATORS
from pathstack.data.type_inference import NON_TEXT_MISSING_MARKERS
from pathstack.export.dialects import Dialect, fold_ascii_case, write_case

_WHITESPACE_CODES = (9, 10, 13, 160)  # tab, line feed, carriage return and no-break space
_TEXT_TYPES = ("text", "varchar", "character varying", "character")
_SEPARATED_DATE_FORMAT = re.compile(r"%([dmy])([-/. ])%([dmbB])\2%([dyY])")


def write_is_present(sql: Dialect, source: str) -> str:
    """Return a condition that is true unless a value is NULL or a missing-value marker."""
    markers = sql.write_list(NON_TEXT_MISSING_MARKERS)
    return f"LOWER(TRIM(CAST({source} AS TEXT))) NOT IN {markers}"


def write_markers_as_null(sql: Dialect, column: Column, source: str) -> str:
    """Return a column with NULL in place of its `missing_markers`."""
    if not column.missing_markers:
        return source
    text = f"TRIM(CAST({source} AS TEXT))"
    is_marker = f"{text} IN {sql.write_list(column.missing_markers)}"
    if column.missing_numbers:
        numbers = ", ".join(map(sql.write_number, column.missing_numbers))
        is_marker += f" OR {sql.try_number.format(text)} IN ({numbers})"
    return f"CASE WHEN {is_marker} THEN NULL ELSE {source} END"


def write_numeric_column(sql: Dialect, column: Column, source: str) -> str:
    """Return a numeric or boolean column as a double."""
    text = f"CAST({source} AS TEXT)"
    type_name = sql.type_name.format(source)
    if column.is_duration and sql.interval_to_seconds:
        seconds = sql.interval_to_seconds.format(text)
        return write_case(type_name, [("'interval'", seconds)], sql.to_number.format(text))
    number = sql.to_number.format(source)
    if column.kind == "boolean" or (column.is_nonnegative and not sql.can_cast_booleans):
        number = sql.to_number.format(source if sql.can_cast_booleans else text)
        words = [(sql.write_text(word), value) for word, value in BOOLEAN_WORDS.items()]
        number = write_case(f"LOWER(TRIM({text}))", words, number)
    text_format = column.text_format
    if text_format and (text_format.decimal == "," or text_format.unit):
        parsed = sql.to_number.format(_write_normalized_number(sql, text_format, text))
        return (
            f"CASE WHEN {type_name} NOT IN {sql.write_list(_TEXT_TYPES)} THEN {number} "
            f"WHEN {write_is_present(sql, source)} THEN {parsed} END"
        )
    return number


def _write_normalized_number(sql: Dialect, text_format: TextFormat, text: str) -> str:
    """Return text in `text_format` without its unit and separators, and with a decimal point."""
    decimal, unit = text_format.decimal or ".", text_format.unit
    digits = text
    for removed in filter(None, [unit, *GROUPING_CHARACTERS]):
        digits = f"REPLACE({digits}, {sql.write_text(removed)}, '')"
    separator = THOUSANDS_SEPARATORS[decimal]
    is_grouped = (
        f"{digits} || '{decimal}' LIKE '%{separator}___{decimal}%' "
        f"AND LTRIM({digits}, '-+') NOT LIKE '0%'"
    )
    removed = f"CASE WHEN {is_grouped} THEN '{separator}' ELSE '' END"
    digits = f"REPLACE(REPLACE({digits}, {removed}, ''), ',', '.')"
    if unit not in SCALING_UNITS:
        return digits
    digits += " || 'e-2'" if unit == "%" else ""
    has_unit = f"{sql.position}({text}, '{unit}') > 0 OR {text} = '0'"
    return f"CASE WHEN {has_unit} THEN {digits} ELSE 'no {unit} in ' || {text} END"


def write_date_text(sql: Dialect, column: Column, source: str) -> str:
    """Return a date column as ISO 8601 text. Text in an unknown format becomes no valid date."""
    text = f"TRIM({sql.to_date_text.format(source)})"
    other = f"'not an ISO 8601 date: ' || {text}"
    text_format = column.text_format or TextFormat()
    if match := _SEPARATED_DATE_FORMAT.match(text_format.date_format):
        other = _write_reordered_date(sql, match, text_format.first_year, text)
    dashed = f"REPLACE({text}, '/', '-')"
    return (
        f"CASE WHEN {dashed} LIKE '____-__-%' THEN {dashed} "
        f"WHEN {text} LIKE '____-__' AND {text} NOT LIKE '_-%' THEN {text} || '-01' "
        f"WHEN {write_is_present(sql, source)} THEN {other} END"
    )


def _write_reordered_date(sql: Dialect, match: re.Match[str], first_year: int, text: str) -> str:
    """Return a date of three separated fields, and any time after them, in ISO order."""
    first, separator, second, third = match.groups()
    fields, rest = {}, text
    for code in (first, second):
        position = f"{sql.position}({rest}, '{separator}')"
        fields[code] = f"SUBSTR({rest}, 1, {position} - 1)"
        rest = f"SUBSTR({rest}, {position} + 1)"
    width = 4 if third == "Y" else 2
    fields[third], time = f"SUBSTR({rest}, 1, {width})", f"SUBSTR({rest}, {width + 1})"

    def pad_digits(digits: str) -> str:
        return f"SUBSTR('0' || {digits}, LENGTH({digits}))"

    year = fields.get("Y")
    if year is None:
        offset = f"(CAST({fields['y']} AS INTEGER) + {100 - first_year % 100}) % 100"
        year = f"CAST({first_year} + {offset} AS TEXT)"
    if month_name := fields.get("b") or fields.get("B"):
        names = enumerate(CALENDAR_FIELDS["month"][1], 1)
        pairs = [(f"'{name[:3].lower()}'", f"'{number:02}'") for number, name in names]
        month = write_case(f"LOWER(SUBSTR({month_name}, 1, 3))", pairs, "'no month'")
    else:
        month = pad_digits(fields["m"])
    return f"{year} || '-' || {month} || '-' || {pad_digits(fields['d'])} || {time}"


def write_calendar_feature(sql: Dialect, column: Column, seconds: str) -> str:
    """Return a calendar feature, as the name of its category if it has categories."""
    field, count = column.calendar_field, len(column.categories)
    number = sql.calendar_number.format(seconds, sql.calendar_codes[field])
    if not count:
        return number
    numbers = {"weekday": [*range(1, 7), 0], "month": range(1, 13)}.get(field, range(count))
    return write_case(number, zip(numbers, map(sql.write_text, column.categories)))


def write_category(sql: Dialect, column: Column, source: str) -> str:
    """Return the category that `Column.get_code` finds, or else text that is no category."""
    text = f"CAST({source} AS TEXT)"
    whitespace = " || ".join(["' '", *(f"{sql.character}({code})" for code in _WHITESPACE_CODES)])
    trimmed = f"TRIM({text}, {whitespace})"
    literals = list(map(sql.write_text, column.categories))
    matchable = set(column.normalized_codes.values())
    padded, exact, folded, numbers = (list[tuple[str, str]]() for _ in range(4))
    for category, literal in zip(column.categories, literals):
        is_padded = category != category.strip()
        if is_padded or column.codes[category] not in matchable:
            pairs = [(sql.write_text(form), literal) for form in _list_unicode_forms([category])]
            (padded if is_padded else exact).extend(pairs)
    for key, code in column.normalized_codes.items():
        for variant in _list_variants(column.categories[code], key):
            literal = sql.write_text(variant)
            folded.append((literal if variant.isascii() else f"LOWER({literal})", literals[code]))
        if is_exact_number(key):
            numbers.append((sql.write_number(float(key)), literals[code]))
    subjects = (text, trimmed, f"LOWER({trimmed})", sql.try_number.format(trimmed))
    lookups = [
        write_case(subject, pairs)
        for subject, pairs in zip(subjects, (padded, exact, folded, numbers))
        if pairs
    ]
    pooled = f"CASE WHEN {source} IS NOT NULL THEN {literals[-1]} END"
    return f"COALESCE({', '.join(lookups)}, {pooled if column.pools_unseen else trimmed})"


def _list_unicode_forms(texts: Iterable[str]) -> list[str]:
    return sorted({unicodedata.normalize(form, text) for text in texts for form in ("NFC", "NFD")})


def _list_variants(category: str, key: str) -> list[str]:
    """List the usual variants of a category, since engines fold only ASCII case alike."""
    text = category.strip()
    variants = [text, key, text.lower(), text.upper(), text.title(), text.capitalize()]
    variants += [*BOOLEAN_WORDS, key[:10], key.replace(" ", "T")]  # for flags and dates
    matching = (form for form in _list_unicode_forms(variants) if normalize_label(form) == key)
    return sorted(set(map(fold_ascii_case, matching)))
