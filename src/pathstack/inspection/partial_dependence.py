"""The mean prediction as one input column varies and the others keep their values."""

from dataclasses import dataclass

import numpy as np

from pathstack.data.schema import Column
from pathstack.fitted_stack import FittedStack
from pathstack.inspection.ranking import select_largest
from pathstack.utils.arrays import FloatArray

_GRID_SIZE = 30
_MAX_CATEGORY_COUNT = 12
_MAX_ROW_COUNT = 300
_QUANTILE_RANGE = (0.02, 0.98)


@dataclass(frozen=True)
class PartialDependence:
    """The curve of one column.

    Attributes
    ----------
    grid : ndarray of shape (n_points,)
        Encoded values. For a categorical column, the codes of the most frequent categories.
    means : ndarray of shape (n_points,) or (n_points, n_classes)
        The mean prediction at each point, on the response scale.
    deciles : ndarray of shape (9,)
        Of the column's values; empty if it is categorical or boolean.
    """

    column: Column
    grid: FloatArray
    means: FloatArray
    deciles: FloatArray


def compute_partial_dependence(
    stack: FittedStack, X: FloatArray, feature: int
) -> PartialDependence:
    """Return the curve of encoded `feature`, averaged over up to 300 encoded rows.

    A date's calendar features keep their values, so its curve is the trend.
    """
    column, values = stack.schema.columns[feature], X[:, feature]
    values = values[~np.isnan(values)]
    if column.categories:
        grid = _select_frequent_codes(column, values)
    elif column.kind == "boolean":
        grid = np.array([0.0, 1.0])
    elif len(values):
        grid = _create_numeric_grid(column, values)
    else:
        raise ValueError(f"Column {column.name!r} is missing in every row of X.")
    altered, means = sample_rows(X, _MAX_ROW_COUNT).copy(), []
    for value in grid:
        altered[:, feature] = value
        means.append(stack.to_response(stack.model.predict(altered)).mean(axis=0))
    is_discrete = bool(column.categories) or column.kind == "boolean"
    deciles = np.empty(0) if is_discrete else np.quantile(values, np.arange(1, 10) / 10)
    return PartialDependence(column, grid, np.array(means), deciles)


def sample_rows(X: FloatArray, max_count: int) -> FloatArray:
    """Return a seeded sample of at most `max_count` rows."""
    if len(X) <= max_count:
        return X
    return X[np.random.default_rng(0).choice(len(X), max_count, replace=False)]


def _select_frequent_codes(column: Column, codes: FloatArray) -> FloatArray:
    category_count = len(column.categories)
    counts = np.bincount(codes.astype(np.int64), minlength=category_count)[:category_count]
    return select_largest(counts, _MAX_CATEGORY_COUNT).astype(np.float64)


def _create_numeric_grid(column: Column, values: FloatArray) -> FloatArray:
    distinct = np.unique(np.round(values) if column.is_integer else values)
    if len(distinct) <= _GRID_SIZE:
        return distinct
    low, high = np.quantile(values, _QUANTILE_RANGE)
    if low == high:
        low, high = distinct[0], distinct[-1]
    grid = np.linspace(low, high, _GRID_SIZE)
    return np.unique(np.round(grid)) if column.is_integer else grid
