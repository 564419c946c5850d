"""Calendar features of a date column, in UTC. The column itself carries the trend.

The weekday, the month and the hour have categories, so that a linear model gives each its own
effect.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pathstack.data.column import Column
from pathstack.utils.arrays import FloatArray, IntArray

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
# The kind and the categories of each field.
CALENDAR_FIELDS: frozendict[str, tuple[str, tuple[str, ...]]] = frozendict(
    {
        "weekday": ("categorical", _WEEKDAYS),
        "month": ("ordered", _MONTHS),
        "day of year": ("numeric", ()),
        "hour": ("ordered", tuple(map(str, range(24)))),
    }
)

SECONDS_PER_DAY = 86_400
SECONDS_PER_YEAR = 365.25 * SECONDS_PER_DAY
_MIN_ROWS_PER_CATEGORY = 5
_MIN_SEASONAL_DAYS = 540  # in a shorter range, the season cannot be told from the trend
_MAX_SELECTION_ROWS = 20_000


def make_calendar_columns(columns: Sequence[Column]) -> list[Column]:
    """Return every calendar feature of each date among the input `columns`."""
    input_names = {column.name for column in columns}
    return [
        Column(
            name,
            kind,
            categories,
            column.missing_count,
            is_integer=not categories,
            is_nonnegative=not categories,
            calendar_field=field,
            source_index=index,
        )
        for index, column in enumerate(columns)
        if column.kind == "date"
        for field, (kind, categories) in CALENDAR_FIELDS.items()
        if (name := f"{column.name} ({field})") not in input_names
    ]


def select_calendar_fields(seconds: FloatArray) -> set[str]:
    """Return the fields that the range, the resolution and the number of some dates support."""
    seconds = seconds[~np.isnan(seconds)]
    if len(seconds) < 2 * _MIN_ROWS_PER_CATEGORY:
        return set()
    range_days = np.ptp(seconds) / SECONDS_PER_DAY
    if len(seconds) > _MAX_SELECTION_ROWS:  # a regular stride could resonate with the calendar
        seconds = np.random.default_rng(0).choice(seconds, _MAX_SELECTION_ROWS)

    features = dict(zip(CALENDAR_FIELDS, compute_calendar_features(seconds, CALENDAR_FIELDS)))

    def is_supported(field: str) -> bool:
        codes = np.flatnonzero(np.bincount(features[field].astype(np.int64)))
        # Daylight saving time moves a fixed local time between two adjacent hours.
        is_constant = len(codes) == 1 or (
            field == "hour" and len(codes) == 2 and np.ptp(codes) in (1, 23)
        )
        return not is_constant and len(seconds) >= _MIN_ROWS_PER_CATEGORY * len(codes)

    days = np.unique(seconds // SECONDS_PER_DAY).astype("M8[D]")
    is_daily = len(np.unique(days - days.astype("M8[M]"))) > 4  # month ends fall on four days
    is_seasonal = range_days >= _MIN_SEASONAL_DAYS and is_supported("month")
    conditions = {
        "weekday": is_daily and range_days >= 13 and is_supported("weekday"),
        "month": is_seasonal,
        "day of year": is_seasonal and is_daily,
        "hour": range_days >= 1.5 and is_supported("hour"),
    }
    return {field for field, condition in conditions.items() if condition}


def compute_calendar_features(seconds: FloatArray, fields: Iterable[str]) -> Iterator[FloatArray]:
    """Yield each field's codes, or the day of the year from 1; NaN for a missing date."""
    missing_rows = np.flatnonzero(np.isnan(seconds))
    day_starts = np.floor(seconds / SECONDS_PER_DAY)
    if len(missing_rows):
        day_starts[missing_rows] = np.nan_to_num(np.fmin.reduce(day_starts))
    days, table_indices = day_starts.astype(np.int64), None
    if len(days) > 1000 and (day_count := np.ptp(days) + 1) < len(days):  # a table is faster
        first = days.min()
        days, table_indices = first + np.arange(day_count), days - first
    for field in fields:
        if field == "hour":
            values = np.floor(seconds / 3600) - 24 * day_starts
        else:
            values = _compute_day_field(days, field).astype(np.float64)
            values = values if table_indices is None else values.take(table_indices)
        values[missing_rows] = np.nan
        yield values


def _compute_day_field(days: IntArray, field: str) -> IntArray:
    if field == "weekday":
        return (days + 3) % 7  # 1 January 1970 was a Thursday
    dates = days.view("M8[D]")
    if field == "month":
        return dates.astype("M8[M]").view(np.int64) % 12
    return (dates - dates.astype("M8[Y]")).view(np.int64) + 1
