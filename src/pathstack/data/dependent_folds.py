"""The folds for rows that depend on one another."""

import numpy as np

from pathstack.data.calendar_features import SECONDS_PER_YEAR
from pathstack.data.dependence import Dependence
from pathstack.data.folds import Folds
from pathstack.data.schema import Schema
from pathstack.data.splitters import (
    make_shuffled_folds,
    make_time_folds,
)
from pathstack.utils.arrays import FloatArray, IntArray

_N_TIME_FOLDS, _MIN_TIME_PERIODS, _MIN_PERIOD_ROWS = 5, 8, 10


def follow_dependence(
    shuffled: Folds,
    dependence: Dependence,
    schema: Schema,
    X: FloatArray,
    classes: IntArray | None,
    seed: int,
) -> Folds:
    """Return folds for new groups or later dates, followed by folds for the easier case."""
    n_rows, n_folds, grouped = len(X), len(shuffled), None
    if dependence.group_ids is not None:
        grouped = make_shuffled_folds(n_rows, n_folds, seed, dependence.group_ids, None, classes)
    if dependence.time_feature is not None:
        # A period is a year, unless that gives too few periods or too few rows in each.
        times = X[:, dependence.time_feature]
        year = SECONDS_PER_YEAR if schema.columns[dependence.time_feature].kind == "date" else 1
        n_years = round((np.nanmax(times) - np.nanmin(times)) / year)
        n_periods = max(min(n_years, n_rows // _MIN_PERIOD_ROWS), _MIN_TIME_PERIODS)
        ordered = make_time_folds(times, _N_TIME_FOLDS, n_periods)
        return ordered.append_secondary(grouped or shuffled)
    assert grouped is not None
    return grouped.append_secondary(shuffled.select_folds(range((n_folds + 1) // 2)))
