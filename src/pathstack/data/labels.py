"""Category labels: their text, and the normal form under which two spellings match."""

import datetime
import re
import unicodedata
from contextlib import suppress
from typing import Any

BOOLEAN_WORDS = frozendict({"false": 0, "true": 1})
NUMBER_PATTERN = r"[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]{1,2})?"

_MAX_EXACT_DIGITS = 15
_NUMBER = re.compile(NUMBER_PATTERN)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def format_label(value: Any) -> str:
    """Return a cell as text in Unicode NFC. An integer reads the same from an int or a float."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text)


def is_exact_number(text: str) -> bool:
    """Whether lower-case text is a number with no more digits than float64 holds."""
    if not _NUMBER.fullmatch(text):
        return False
    significant = text.rstrip("0") if "." in text else text
    return len(significant.replace(".", "").lstrip("+-0")) <= _MAX_EXACT_DIGITS


def normalize_label(label: str) -> str:
    """Return a key that ignores outer whitespace, case, and how a number or a date is written."""
    key = unicodedata.normalize("NFC", label).strip().casefold()
    if key in BOOLEAN_WORDS:
        return str(BOOLEAN_WORDS[key])
    if is_exact_number(key):
        return format_label(float(key))
    if _ISO_DATE.match(key):
        with suppress(ValueError, OverflowError):
            time = datetime.datetime.fromisoformat(key.upper())
            return str(time.replace(tzinfo=None) - (time.utcoffset() or datetime.timedelta()))
    return key


def parse_boolean(label: str) -> float | None:
    """Return 1 or 0 for any spelling of true, false, 1 or 0; None for other text."""
    return {"0": 0.0, "1": 1.0}.get(normalize_label(label))
