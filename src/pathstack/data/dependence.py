"""Finding dependent rows, which would make shuffled folds understate the error.

Each date column proposes an order. Columns with repeated values, and clusters of nearly equal
rows, propose groupings. A proposal is accepted if the residuals of a linear fit are clearly
correlated within it. All tests run on a bounded sample of the rows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pathstack.data.duplicates import hash_rows
from pathstack.data.groupings import (
    Grouping,
    cluster_rows,
    find_column_groupings,
    find_row_clusters,
    separate_rare_categories,
)
from pathstack.data.residual_sample import ResidualSample
from pathstack.data.schema import Schema
from pathstack.utils.arrays import (
    FloatArray,
    IntArray,
    safe_divide,
)
from pathstack.utils.messages import format_names

_MIN_ROWS = 30
_MAX_SAMPLE_VALUES = 400_000
_MIN_TIMES = 8
_MIN_TIME_CORRELATION = 0.1
_YEAR_NAME = re.compile(r"year|yr|date|time", re.IGNORECASE)


@dataclass(frozen=True)
class Dependence:
    """The structure that was found.

    Attributes
    ----------
    group_ids : ndarray of shape (n_rows,) or None
    group_feature : int or None
        The categorical feature whose categories are the groups, if there is one.
    reason : str
        The evidence, as a clause for the summary.
    """

    time_feature: int | None
    group_ids: IntArray | None
    group_feature: int | None
    reason: str


def find_dependence(
    schema: Schema, X: FloatArray, y: FloatArray, *, near_duplicates: bool = True
) -> Dependence | None:
    if len(y) < _MIN_ROWS or not X.shape[1] or np.ptp(y) == 0:
        return None
    n_sampled = max(_MAX_SAMPLE_VALUES // X.shape[1], 1_000)
    rows = np.random.default_rng(0).choice(len(y), min(len(y), n_sampled), replace=False)
    sample = ResidualSample(schema, X[rows], y[rows], len(rows) / len(y))
    time_correlation, time_feature = max(_find_time_orders(sample), default=(0.0, None))
    reasons = []
    if time_feature is not None:
        reasons.append(
            f"rows close in {schema.columns[time_feature].name!r} have correlated residuals "
            f"(correlation {time_correlation:.2f})"
        )
    groupings = list(find_column_groupings(sample, time_feature))
    if near_duplicates and not groupings:
        groupings += find_row_clusters(sample)
    if not groupings:
        return Dependence(time_feature, None, None, reasons[0]) if reasons else None

    correlation, features, radius = _choose_grouping(groupings)
    names = [schema.columns[feature].name for feature in features]
    subject = f"rows with the same {format_names(names)}" if names else "clusters of similar rows"
    reasons.append(f"{subject} have correlated residuals (correlation {correlation:.2f})")
    ids = (
        hash_rows(separate_rare_categories(schema, X[:, features], features))
        if features
        else cluster_rows(sample.project_rows(X), radius)
    )
    is_category = len(features) == 1 and features[0] in schema.nominal_indices
    return Dependence(
        time_feature, ids, features[0] if is_category else None, ", and ".join(reasons)
    )


def _choose_grouping(groupings: list[Grouping]) -> Grouping:
    """Prefer fewer columns, whose groups are coarser, unless that loses much of the correlation."""
    threshold = 0.8 * max(grouping.correlation for grouping in groupings)
    strong = [grouping for grouping in groupings if grouping.correlation >= threshold]
    return min(strong, key=lambda grouping: (len(grouping.features), -grouping.correlation))


def _find_time_orders(sample: ResidualSample) -> Iterator[tuple[float, int]]:
    """Yield the correlation of rows adjacent in time. A trend counts: trees cannot extend it."""
    for feature, column in enumerate(sample.schema.input_columns):
        times = sample.X[:, feature]
        is_year = column.kind == "numeric" and bool(_YEAR_NAME.fullmatch(column.name))
        is_year = is_year and not ((times < 1800) | (times > 2200)).any()
        if (column.kind == "date" or is_year) and sample.distinct_counts[feature] >= _MIN_TIMES:
            order = np.argsort(times, kind="stable")[: np.count_nonzero(times == times)]
            residuals = sample.compute_residuals(feature)[order]
            correlation = float(safe_divide(residuals[1:] @ residuals[:-1], residuals @ residuals))
            if correlation >= max(_MIN_TIME_CORRELATION, 3 / np.sqrt(len(order))):
                yield correlation, feature
