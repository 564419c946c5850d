"""Univariate screening and ordering of a network's features."""

import numpy as np

from pathstack.models.knot_encoder import KnotEncoder
from pathstack.utils.arrays import BoolArray, Float32Array, FloatArray, IntArray, safe_divide

_KNOTS_PER_BIN = 8
_BIN_SHIFT = 0.37  # keeps values on a knot, or halfway between two, away from the bins' edges
_MAX_UNTESTED_CATEGORIES = 12  # with few categories, a noise feature is cheap, and may interact
_MIN_CATEGORY_SCORE = 3.0
_SIGNIFICANT_SCORE = 5.0
_MIN_COLUMNS = 12
_ROWS_PER_UNTESTED_FEATURE = 25


def rank_columns(positions: Float32Array, target: FloatArray, encoder: KnotEncoder) -> IntArray:
    """Return the candidate columns, by decreasing association with `target`.

    The order makes the network independent of the order of the table's columns.
    """
    scores = compute_association_scores(positions, target, encoder.is_nominal)
    order = np.argsort(-scores.astype(np.float32), kind="stable")
    has_many_categories = encoder.is_nominal & (np.diff(encoder.offsets) > _MAX_UNTESTED_CATEGORIES)
    is_noise = has_many_categories & (scores < _MIN_CATEGORY_SCORE)
    if not is_noise.all():
        order = order[~is_noise[order]]
    max_columns = max(
        int(np.count_nonzero(scores > _SIGNIFICANT_SCORE)),
        len(target) // _ROWS_PER_UNTESTED_FEATURE,
        _MIN_COLUMNS,
    )
    return order[:max_columns]


def compute_association_scores(
    positions: Float32Array, target: FloatArray, is_nominal: BoolArray
) -> FloatArray:
    """Return a one-way ANOVA statistic per column, with about mean 0 and variance 1 for noise."""
    centered = np.ascontiguousarray((target - target.mean(axis=0)).T)
    variance = (centered**2).sum() / len(target)
    scores = np.empty(len(is_nominal))
    for column, nominal in enumerate(is_nominal):
        bin_width = 1 if nominal else _KNOTS_PER_BIN
        bins = ((positions[:, column] + _BIN_SHIFT) / bin_width).astype(np.intp)
        counts = np.bincount(bins)
        squared_sums = sum(np.bincount(bins, output) ** 2 for output in centered)
        statistic = safe_divide(squared_sums, counts * variance).sum()
        dof = np.count_nonzero(counts) - 1
        scores[column] = (statistic - dof) / np.sqrt(2 * dof) if dof else -np.inf
    return scores
