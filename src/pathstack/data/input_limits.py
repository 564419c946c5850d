"""A margin around the training range, so that one extreme input cannot ruin a prediction."""

import numpy as np

from pathstack.data.schema import Schema
from pathstack.utils.arrays import FloatArray, iter_slices

_MARGIN = 1.0  # of the range, on each side


def compute_feature_range(X: FloatArray) -> FloatArray:
    """Return the minimum and the maximum of each feature, with shape (2, n_features)."""
    if not X.flags.c_contiguous or X.size < 2**17:
        return np.array([np.fmin.reduce(X, axis=0), np.fmax.reduce(X, axis=0)])
    # Reducing groups of rows as long vectors, a cache-sized block at a time, is much faster.
    group_size = 1_024 // X.shape[1] + 1
    n_grouped = len(X) - len(X) % group_size
    groups, extremes = X[:n_grouped].reshape(-1, group_size * X.shape[1]), [X[n_grouped:]]
    lowest, highest = np.full((2, groups.shape[1]), np.nan)
    for rows in iter_slices(len(groups), 64):
        np.fmin(lowest, np.fmin.reduce(groups[rows], axis=0), out=lowest)
        np.fmax(highest, np.fmax.reduce(groups[rows], axis=0), out=highest)
    extremes += [lowest.reshape(group_size, -1), highest.reshape(group_size, -1)]
    return compute_feature_range(np.asfortranarray(np.vstack(extremes)))


def compute_input_limits(schema: Schema, feature_range: FloatArray) -> FloatArray:
    """Return lower and upper limits, which are infinite for categories, dates and constants."""
    low, high = feature_range
    limits = np.array([low - _MARGIN * (high - low), high + _MARGIN * (high - low)])
    limits[:, (schema.category_counts > 0) | schema.is_date | ~(high > low)] = [[-np.inf], [np.inf]]
    return limits
