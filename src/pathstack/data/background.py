"""Summary rows: a few weighted rows that represent the training table and are not part of it."""

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.utils.arrays import BoolArray, FloatArray, IntArray, are_equal

MIN_CLUSTER_SIZE = 5
_MAX_CLUSTER_SIZE = 10
_MAX_CLUSTER_COUNT = 64
_MIN_WIDE_CLUSTER_COUNT = 4
_MAX_VALUE_COUNT = 2**13  # a wide table gets fewer summary rows


def summarize_rows(dataset: Dataset) -> tuple[FloatArray, FloatArray]:
    """Summarise the training table by up to 64 clusters of at least five rows.

    Plain cluster means have less variance than the rows. So each feature's cluster means are
    replaced, in rank order, by the means of its quantile bins, which hold as many rows as a
    cluster. A categorical feature takes each bin's median code.

    Returns
    -------
    rows : ndarray of shape (n_clusters, n_features)
        Encoded rows. Empty for a table of fewer than five rows.
    weights : ndarray of shape (n_clusters,)
        They sum to 1.
    """
    row_count, feature_count = dataset.X.shape
    if row_count < MIN_CLUSTER_SIZE or feature_count == 0:
        return np.empty((0, feature_count)), np.empty(0)
    max_count = min(
        row_count // MIN_CLUSTER_SIZE,
        _MAX_CLUSTER_COUNT,
        max(_MAX_VALUE_COUNT // feature_count, _MIN_WIDE_CLUSTER_COUNT),
    )
    depth = max_count.bit_length() - 1
    cluster_count = 2**depth
    sample_size = min(row_count, _MAX_CLUSTER_COUNT * _MAX_CLUSTER_SIZE)
    indices = np.random.default_rng(dataset.seed).choice(row_count, sample_size, replace=False)
    cluster_size = min(sample_size // cluster_count, _MAX_CLUSTER_SIZE)
    sample = dataset.X[indices]
    columns = sample[: cluster_count * cluster_size].T.copy()

    bins = np.sort(columns, axis=1).reshape(feature_count, cluster_count, cluster_size)
    clusters = _split_at_medians(columns, np.flatnonzero(bins[:, 0, 0] != bins[:, -1, -1]), depth)
    members, medians = columns[:, clusters], bins[:, :, cluster_size // 2]
    if np.isnan(bins[:, -1, -1]).any():  # missing values are sorted last
        bins = np.where(np.isnan(bins), medians[:, :, None], bins)
        members = np.where(np.isnan(members), np.fmax.reduce(columns, 1)[:, None, None], members)
    is_categorical = dataset.schema.category_counts[:, None] > 0
    values = np.where(is_categorical, medians, np.einsum("fcr->fc", bins) / cluster_size)
    rows = np.empty((cluster_count, feature_count))
    order = np.einsum("fcr->fc", members).argsort(axis=1, kind="stable")
    rows[order, np.arange(feature_count)[:, None]] = values

    weights = dataset.weights[indices[clusters]].sum(axis=1)
    if are_equal(bins, values[:, :, None]).any(axis=(1, 2)).all():  # all features have ties
        is_match = _find_rare_matches(rows, sample)
        if 2 * is_match.sum() <= cluster_count:  # otherwise most possible rows are training rows
            rows, weights = rows[~is_match], weights[~is_match]
    return rows, weights / weights.sum()


def _split_at_medians(columns: FloatArray, features: IntArray, depth: int) -> IntArray:
    """Return the rows of each leaf of a balanced k-d tree, with shape (2 ** depth, n_rows)."""
    clusters = np.arange(columns.shape[1])[None]
    for level in range(depth if len(features) else 0):
        order = columns[features[level % len(features)]][clusters].argsort(axis=1, kind="stable")
        clusters = clusters[np.arange(2**level)[:, None], order].reshape(2 ** (level + 1), -1)
    return clusters.reshape(2**depth, -1)


def _find_rare_matches(rows: FloatArray, sample: FloatArray) -> BoolArray:
    """Flag the `rows` that happen to equal one to four rows of `sample`, as discrete data can."""
    candidates, matches = np.nonzero(are_equal(rows[:, :1], sample[:, 0]))
    for feature in range(1, rows.shape[1]):
        if not len(candidates):
            break
        is_equal = are_equal(rows[candidates, feature], sample[matches, feature])
        candidates, matches = candidates[is_equal], matches[is_equal]
    counts = np.bincount(candidates, minlength=len(rows))
    return (counts > 0) & (counts < MIN_CLUSTER_SIZE)
