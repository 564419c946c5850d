"""Dates written as text. A format is a strptime format for the day; a time of day may follow.

All functions take Arrow string arrays.
"""

from contextlib import suppress
from typing import Any

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc

ISO_8601 = "ISO8601"

_YEARS = ("%Y", "%y")
_FORMATS = (
    ISO_8601,
    *(f"%d{mark}%m{mark}{year}" for mark in "/-." for year in _YEARS),
    *(f"%m{mark}%d{mark}{year}" for mark in "/-" for year in _YEARS),
    *(
        f"%d{mark}{month}{mark}{year}"
        for mark in (" ", "-", "/", "")
        for month in ("%b", "%B")
        for year in _YEARS
    ),
    *(f"{month} %d{comma} %Y" for month in ("%b", "%B") for comma in (",", "")),
    "%d. %m. %Y",
    "%m.%d.%Y",
    *(f"%y{mark}%m{mark}%d" for mark in "-/."),
)
_TIME_FORMATS = ("", " %H:%M:%S", " %H:%M", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S.%f")
_DATE_PATTERN = (
    r"^(\d{1,4}[-/] ?\d{1,2}[-/] ?\d{2}"
    r"|\d{1,2}\. ?\d{1,2}\. ?\d{4}|\d{2,4}\.\d\d\.\d\d"  # not a version, such as 1.2.10
    r"|\d{1,2}[-/ ]?[A-Za-z]{3,9}[-/ ]?\d{2}"
    r"|[A-Za-z]{3,9} \d{1,2},? \d{4})"
)
_MONTH_PATTERN = r"^[12]\d{3}-(0[1-9]|1[0-2])$"
_LAST_TWO_DIGIT_YEAR = 2049  # the latest training date of a column is taken to be no later


def is_mostly_dates(text: Any, min_share: float = 0.5) -> bool:
    """Whether over `min_share` of the cells are dates in one known format. `text` has no nulls."""
    if pc.match_substring_regex(text, _MONTH_PATTERN).false_count == 0:
        return True
    matches = pc.match_substring_regex(text[:1000], _DATE_PATTERN)
    formats = find_date_formats(text) if matches.true_count > matches.false_count else []
    return bool(formats) and parse_dates(text, formats[0]).null_count < (1 - min_share) * len(text)


def parse_dates(text: Any, date_format: str, first_year: int = 0) -> Any:
    """Return timestamps in UTC, with null for a cell that is not a date in this format.

    Two-digit years fall in the 100 years from `first_year`, if that is not 0.
    """
    if date_format == ISO_8601:
        with suppress(pa.ArrowInvalid):
            return pc.cast(text, pa.timestamp("us"))
    encoded = text.dictionary_encode()
    labels = np.array(encoded.dictionary.to_pylist(), dtype=object)
    times = np.full(len(labels), np.datetime64("NaT", "us"))
    has_time = date_format == ISO_8601 or "%H" in date_format or "%I" in date_format
    for time_format in ("",) if has_time else _TIME_FORMATS:
        if (is_unread := np.isnat(times)).any():
            parsed = pd.to_datetime(
                labels[is_unread], format=date_format + time_format, errors="coerce", utc=True
            )
            times[is_unread] = parsed.tz_localize(None).as_unit("us").to_numpy()
    if first_year and "%y" in date_format:
        times = _shift_centuries(times, first_year)
    result = pa.array(times, from_pandas=True)
    if date_format == ISO_8601:  # pandas also accepts numbers, such as 2020 and 2020.5
        is_iso = pc.match_substring_regex(encoded.dictionary, r"^\d{4}([-/]\d|\.\d+\.)")
        result = pc.if_else(is_iso, result, None)
    return result.take(encoded.indices)


def find_date_formats(text: Any) -> list[str]:
    """Return the formats that read the most cells, one per distinct result.

    The list is empty if no format reads half of the distinct cells.
    """
    distinct, formats = text.drop_null().unique(), list(_FORMATS)
    if not parse_dates(distinct, ISO_8601).null_count:
        return [ISO_8601]
    for cells in (distinct[:: len(distinct) // 20 + 1], distinct):  # a sample excludes most
        parsed = {date_format: parse_dates(cells, date_format) for date_format in formats}
        min_failures = min(times.null_count for times in parsed.values())
        if 2 * min_failures > len(cells):
            return []
        formats = [name for name, times in parsed.items() if times.null_count == min_failures]
    if "%d.%m.%Y" in formats:  # with dots, the day comes first wherever it can
        return ["%d.%m.%Y"]
    # 25/03/21 is nearly always a valid yy/mm/dd too. That rare format competes only if it puts
    # the dates closer together.
    if formats[-1] in ("%y/%m/%d", "%y.%m.%d") and len(formats) > 1:
        first_range, last_range = (_compute_range(parsed[formats[k]]) for k in (0, -1))
        formats = formats[:-1] if last_range >= first_range else formats
    return [
        name
        for index, name in enumerate(formats)
        if not any(parsed[name].equals(parsed[earlier]) for earlier in formats[:index])
    ]


def choose_first_year(text: Any, date_format: str) -> int:
    """Return the start of the 100 years that are centered on a column's two-digit years, or 0."""
    if "%y" not in date_format:
        return 0
    years = np.unique(pc.year(parse_dates(text, date_format).drop_null()).to_numpy() % 100)
    if not len(years):
        return 0
    distances = np.diff(years, append=years[0] + 100)  # to the next year, around the century
    latest = _LAST_TWO_DIGIT_YEAR - (_LAST_TWO_DIGIT_YEAR - years[distances.argmax()]) % 100
    return int(latest + distances.max() // 2 - 99)


def _compute_range(times: Any) -> int:
    return int(np.ptp(times.drop_null().cast(pa.int64()).to_numpy()))


def _shift_centuries(times: np.ndarray, first_year: int) -> np.ndarray:
    months = times.astype("M8[M]")
    years = np.where(np.isnat(times), first_year, months.view(np.int64) // 12 + 1970)
    shift = first_year + (years - first_year) % 100 - years
    return (months + shift.astype("m8[Y]")) + (times - months)
