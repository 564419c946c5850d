"""The type and the format of a column of text. Python and the command line both decide them here.

All functions take Arrow string arrays.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from pathstack.data.column import TextFormat
from pathstack.data.date_parsing import (
    ISO_8601,
    choose_first_year,
    find_date_formats,
    is_mostly_dates,
    parse_dates,
)
from pathstack.data.identifiers import is_named_like_id
from pathstack.data.labels import BOOLEAN_WORDS, parse_boolean
from pathstack.data.number_parsing import (
    CURRENCY_SYMBOLS,
    THOUSANDS_SEPARATORS,
    cast_plain_numbers,
    count_units,
    detect_decimal_mark,
    match_ambiguous_numbers,
    match_numbers,
    may_contain,
    parse_numbers,
    strip_unit,
)

# Missing values in any column of a text file.
MISSING_MARKERS = (
    "", "NA", "N/A", "n/a", "#N/A", "#NV", "<NA>", "NaN", "nan", "NULL", "\\N", "?", ".",
)  # fmt: skip
# Missing values, in any case, among numbers, dates and booleans. The additions can be categories.
NON_TEXT_MISSING_MARKERS = (
    *sorted({marker.lower() for marker in MISSING_MARKERS}),
    *("n.a.", "nat", "none", "-", "--", "\u2013", "\u2014"),
)
SAMPLE_CELLS = 20_000
MIN_TYPED_SHARE = 0.9  # of numbers or dates, for text in a data frame to be read as such

_MIN_DISTINCT_NUMBERS = 20  # fewer may be codes
_ACCOUNT_NUMBER_PATTERN = r"^\+?\d{9,}$"
# IP addresses and telephone numbers can look like numbers with thousands separators.
_ADDRESS_PATTERN = r"^([12]?\d?\d(\.[12]?\d?\d){3}|\+\d+( \d+){2,})$"
_DECIMAL_POINT_NUMBER = re.compile(r"-?\d+\.(\d\d?|\d{4,})|-?0\.\d+")
_NUMBER_OR_DATE_START = re.compile(r"\W{0,3}\d|[A-Za-z]{3,9} \d{1,2},? \d{4}")


class AmbiguousTextError(ValueError):
    """The cell at `index` has a different value under each of `formats`."""

    def __init__(self, index: int, formats: Sequence[str]) -> None:
        super().__init__(index, formats)
        self.index, self.formats = index, formats


def mask_values(text: Any, values: Iterable[str], *, ignore_case: bool = False) -> Any:
    """Return `text` with null in place of each of `values`."""
    keys = pc.utf8_lower(text) if ignore_case else text
    is_masked = pc.is_in(keys, pa.array(list(values), pa.string()))
    return pc.if_else(is_masked, None, text) if is_masked.true_count else text


def mask_missing(text: Any, unit: str = "") -> Any:
    """Return the text of numbers, dates or booleans, with null for each missing-value marker."""
    return mask_values(text, (*NON_TEXT_MISSING_MARKERS, unit.lower()), ignore_case=True)


def find_first(mask: Any) -> int:
    """Return the index of the first true value, or -1."""
    return int(pc.index(mask, True).as_py())


def may_be_typed(labels: Sequence[str]) -> bool:
    """A cheap test of some distinct labels, which ordinary words fail."""
    return any(
        _NUMBER_OR_DATE_START.match(label) or label.strip().lower() in BOOLEAN_WORDS
        for label in labels
    )


def infer_kind(
    text: Any, name: str = "", *, is_typed: bool = False, date_format: str | None = None
) -> str:
    """Return "numeric", "boolean", "date" or "text".

    The majority decides, so that a few invalid cells are reported and not taken for categories.
    `is_typed` means that the source could have stored numbers as numbers, as a data frame can,
    so that text which looks like codes is meant as categories. So is text that is not all numbers,
    in a column with a `name` like an id's.
    """
    sample = text.drop_null()
    sample = sample[:: len(sample) // SAMPLE_CELLS + 1]
    is_plain = cast_plain_numbers(sample) is not None
    sample = sample if is_plain else mask_missing(sample).drop_null()
    if not len(sample):
        return "text"
    if date_format and _is_mostly_readable(sample[:200], date_format):
        return "date"
    if is_plain:
        return "text" if _is_codes(sample, is_typed) else "numeric"
    distinct = sample.unique()
    if not may_be_typed(distinct[:200].to_pylist()) or _match_all(distinct, _ADDRESS_PATTERN):
        return "text"
    if not mask_values(distinct, BOOLEAN_WORDS, ignore_case=True).is_valid().true_count:
        return "boolean"
    if _is_mostly_numbers(sample, is_typed, is_named_like_id(name)):
        return "numeric"
    return "date" if is_mostly_dates(sample, MIN_TYPED_SHARE if is_typed else 0.5) else "text"


def _is_mostly_readable(text: Any, date_format: str) -> bool:
    return bool(2 * parse_dates(text, date_format).null_count <= len(text) + text.null_count)


def _match_all(text: Any, pattern: str) -> bool:
    return bool(pc.match_substring_regex(text, pattern).false_count == 0)


def _is_codes(sample: Any, is_typed: bool) -> bool:
    """Whether cells that are all plain numbers are labels, such as postal codes."""
    if is_typed:
        distinct = sample.unique()
        if len(distinct) < _MIN_DISTINCT_NUMBERS:
            return True
        if _match_all(distinct, r"^-?\d+(\.0)?$") and 2 * len(distinct) <= len(sample):
            return True
        if _match_all(distinct, _ACCOUNT_NUMBER_PATTERN):
            return True
    from_zero = sample.filter(pc.starts_with(sample, "0"))
    is_padded = pc.and_(pc.ascii_is_decimal(from_zero), pc.not_equal(from_zero, "0"))
    return bool(is_padded.true_count) and pc.ascii_is_decimal(sample).false_count == 0


def _is_mostly_numbers(sample: Any, is_typed: bool, is_id: bool) -> bool:
    unit = detect_unit(sample)
    digits = strip_unit(sample, unit)
    numbers = sample.filter(pc.or_(match_numbers(digits, "."), match_numbers(digits, ",")))
    if cast_plain_numbers(numbers) is not None and _is_codes(numbers, is_typed):
        return False
    distinct_count = len(numbers.unique())
    has_many = distinct_count >= _MIN_DISTINCT_NUMBERS
    if is_id or (is_typed and not has_many):
        return len(numbers) == len(sample)
    if is_typed:
        return len(numbers) >= MIN_TYPED_SHARE * len(sample)
    return 2 * len(numbers) > len(sample) or (
        has_many and len(sample.unique()) <= distinct_count + 3
    )


def detect_unit(text: Any) -> str:
    """Return the unit, currency symbol or percent sign that most cells have, or else "".

    Letters count as a unit only if no cell has others, as "1st" and "2nd" do, and if the cells
    do not look like a few codes, such as "4G" and "5G".
    """
    sample = text.drop_null()
    sample = sample[:: len(sample) // SAMPLE_CELLS + 1]
    counts = count_units(sample)
    del counts[""]
    if not counts or 2 * max(counts.values()) < len(sample):
        return ""
    unit = max(counts, key=counts.__getitem__)
    if unit in f"{CURRENCY_SYMBOLS}%":
        return unit
    is_spaced = pc.ends_with(sample, f" {unit}").true_count > 0
    is_varied = len(sample.unique()) >= _MIN_DISTINCT_NUMBERS
    return unit if len(counts) == 1 and (is_spaced or is_varied) else ""


def detect_decimal_marks(texts: Iterable[Any]) -> set[str]:
    """Return the decimal marks that the first rows of some columns show."""
    heads = (text[:5000] for text in texts)
    return {detect_decimal_mark(strip_unit(head, detect_unit(head))) for head in heads} - {""}


def resolve_decimal_mark(
    text: Any, unit: str, stored: str, get_table_marks: Callable[[], set[str]], default: str
) -> str:
    """Return a column's decimal mark, or "" if no cell depends on it.

    A `stored` mark holds unless the cells contradict it and none of them is ambiguous. Without
    one, the column's own cells decide, then the marks of the table's other columns, and then
    `default`, which may be "".
    """
    if not any(may_contain(text, mark) for mark in THOUSANDS_SEPARATORS):
        return stored
    if not may_contain(text, ",") and stored != ",":  # the usual case, without compiling patterns
        head = text[:20].drop_null().to_pylist()
        if stored or any(map(_DECIMAL_POINT_NUMBER.fullmatch, head)):
            return "."
    if not stored and (mark := detect_decimal_mark(strip_unit(text[:100], unit))):
        return mark
    digits = strip_unit(text, unit)
    mark, index = detect_decimal_mark(digits), find_first(match_ambiguous_numbers(digits))
    if index < 0:
        return mark or stored
    if stored or mark:
        return stored or mark
    ambiguous_mark = "." if "." in digits[index].as_py() else ","
    marks = get_table_marks() or {default} & {ambiguous_mark}
    if len(marks) != 1:
        raise AmbiguousTextError(index, [ambiguous_mark])
    return min(marks)


def resolve_date_format(text: Any, stored: TextFormat | None, option: str | None) -> TextFormat:
    """Return a column's date format: `option` if it fits, then `stored`, then the only one to fit.

    `stored` holds if any cell has its layout, even with the day and the month exchanged.
    """
    if option and _is_mostly_readable(text, option):
        formats = [option]
    elif stored and _has_layout(text, stored.date_format):
        return stored
    else:
        formats = find_date_formats(text) or [option or ISO_8601]
    if len(formats) > 1:
        first, second = (parse_dates(text, date_format) for date_format in formats[:2])
        raise AmbiguousTextError(max(find_first(pc.not_equal(first, second)), 0), formats[:2])
    first_year = (stored.first_year if stored else 0) or choose_first_year(text, formats[0])
    return TextFormat(date_format=formats[0], first_year=first_year)


def _has_layout(text: Any, date_format: str) -> bool:
    exchanged = re.sub("%[dm]", lambda match: "%m" if match[0] == "%d" else "%d", date_format)
    head = text.drop_null()[:200]
    return any(parse_dates(head, name).null_count < len(head) for name in (date_format, exchanged))


def parse_text(text: Any, kind: str, text_format: TextFormat) -> Any:
    """Return float64, timestamp or boolean values, with null for each invalid cell."""
    if kind == "numeric":
        return parse_numbers(text, text_format.decimal or ".", text_format.unit)
    if kind == "date":
        return parse_dates(text, text_format.date_format, text_format.first_year)
    encoded = text.dictionary_encode()
    values = pa.array(map(parse_boolean, encoded.dictionary.to_pylist()), pa.float64())
    return values.cast(pa.bool_()).take(encoded.indices)


def describe_invalid_cells(kind: str, text_format: TextFormat, value: Any, count: int) -> str:
    """Return the predicate of a message about a column's invalid cells, the first being `value`."""
    expected = {"numeric": "numbers", "date": "dates", "boolean": "true and false"}[kind]
    if text_format.unit == "%":
        expected = "percentages, such as 12%"
    elif detail := text_format.unit or text_format.date_format.removeprefix(ISO_8601):
        expected += f" in {detail}"
    message = f"is for {expected}, but contains {str(value)[:80]!r}"
    return message if count == 1 else f"{message}, the first of {count:,} invalid cells"
