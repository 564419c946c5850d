"""Numbers written as text: either decimal mark, thousands separators, currencies and units.

All functions take Arrow string arrays.
"""

from collections import Counter
from typing import Any

lazy import pyarrow as pa
lazy import pyarrow.compute as pc

THOUSANDS_SEPARATORS = frozendict({".": ",", ",": "."})  # by decimal mark
GROUPING_CHARACTERS = " '\u00a0\u202f\u2019"  # separate thousands under either decimal mark
CURRENCY_SYMBOLS = "$\u20ac\u00a3\u00a5\u20b9"
SCALING_UNITS = ("%", "k", "K", "m", "M", "mn", "B", "bn")  # a number means less or more without

_SPACE = r"[\s\x{a0}\x{202f}]"
# \pL is slow to compile, on every call, so it is not counted here and not used on ASCII text.
_MAX_UNIT_LENGTH = 12
_UNIT = (
    rf"^[-+(\x{{2212}}]?(?P<prefix>[{CURRENCY_SYMBOLS}]?)[-+\d.,{GROUPING_CHARACTERS}]*\d\.?"
    rf"{_SPACE}?(?P<suffix>[{CURRENCY_SYMBOLS}%]|[\pL°][\pL°/²³.]*|)\)?$"
)
_AMBIGUOUS_NUMBER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"


def may_contain(text: Any, character: str) -> bool:
    """Search the raw buffer, which is fast. False means that no cell contains `character`."""
    data = text.buffers()[2]
    return data is not None and character.encode() in data.to_pybytes()


def cast_plain_numbers(text: Any) -> Any:
    """Return float64 values if every cell is a number as Python writes it, and otherwise None."""
    try:
        pc.cast(text[:20], pa.float64())  # a failing cast reads the whole array
        return pc.cast(text, pa.float64())
    except pa.ArrowInvalid:
        return None


def count_units(text: Any) -> Counter[str]:
    """Count the numbers by their unit, currency or percent sign; "" counts those without."""
    is_ascii = not pc.string_is_ascii(text).false_count
    pattern = _UNIT.replace(r"\pL", "A-Za-z") if is_ascii else _UNIT
    parts = pc.extract_regex(text, pattern).drop_null()
    parts = parts.filter(pc.less_equal(pc.utf8_length(parts.field("suffix")), _MAX_UNIT_LENGTH))
    units = pc.binary_join_element_wise(parts.field("prefix"), parts.field("suffix"), "")
    return Counter({item["values"]: item["counts"] for item in units.value_counts().to_pylist()})


def strip_unit(text: Any, unit: str) -> Any:
    """Remove `unit`, or any currency symbol if it is "", and write negative numbers with "-"."""
    pattern = "".join(rf"\x{{{ord(character):x}}}" for character in unit) or f"[{CURRENCY_SYMBOLS}]"
    text = pc.replace_substring(text, "\u2212", "-")
    if unit in CURRENCY_SYMBOLS:
        text = pc.replace_substring_regex(text, rf"^([-+(]?){pattern}{_SPACE}?", r"\1")
    text = pc.replace_substring_regex(text, rf"{_SPACE}?{pattern}(\)?)$", r"\1")
    return pc.replace_substring_regex(text, r"^\(([\d.,]+)\)$", r"-\1")


def match_numbers(digits: Any, decimal: str) -> Any:
    """Return which cells, already without their unit, are numbers under this decimal mark."""
    separators = THOUSANDS_SEPARATORS[decimal] + GROUPING_CHARACTERS
    integer = rf"\d+|[1-9]\d{{0,2}}([{separators}]\d{{3}})+"
    if decimal == ".":
        integer += r"|[1-9]\d?(,\d\d)+,\d{3}"  # Indian grouping
    number = rf"(({integer})([{decimal}]\d*)?|[{decimal}]\d+)(e[-+]?\d+)?|inf|infinity"
    return pc.match_substring_regex(digits, rf"(?i)^[-+]?({number})$")


def match_ambiguous_numbers(digits: Any) -> Any:
    """Return which cells, such as 1,234, have another value under each decimal mark."""
    return pc.match_substring_regex(digits, _AMBIGUOUS_NUMBER)


def detect_decimal_mark(digits: Any) -> str:
    """Return the mark that reads most cells and more than the other mark does, or else ""."""
    digits = digits.drop_null()
    counts = {mark: match_numbers(digits, mark).true_count for mark in THOUSANDS_SEPARATORS}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > max(counts[THOUSANDS_SEPARATORS[best]], len(digits) / 2) else ""


def parse_numbers(text: Any, decimal: str, unit: str = "") -> Any:
    """Return float64 values, with null for a cell that is not a number in this format.

    12% is 0.12. Beside 12% or 12k, a bare 12 has an unknown scale, so it is invalid.
    """
    is_scaled = unit in SCALING_UNITS
    if decimal == "." and not is_scaled and (plain := cast_plain_numbers(text)) is not None:
        return plain
    digits = strip_unit(text, unit)
    digits = pc.if_else(match_numbers(digits, decimal), digits, None)
    separators = THOUSANDS_SEPARATORS[decimal] + GROUPING_CHARACTERS
    digits = pc.replace_substring_regex(digits, f"[{separators}]", "")
    values = pc.cast(pc.replace_substring(digits, ",", "."), pa.float64())
    if not is_scaled:
        return values
    is_valid = pc.or_(pc.match_substring(text, unit), pc.equal(values, 0))
    return pc.if_else(is_valid, pc.divide(values, 100) if unit == "%" else values, None)
