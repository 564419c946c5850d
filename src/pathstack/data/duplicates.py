"""Finding duplicate rows, which would leak through folds and bootstrap samples."""

import numpy as np

from pathstack.utils.arrays import FloatArray, IntArray, hash_keys, iter_slices

_MIN_DISTINCT_ROWS = 10
_DISCRETE_TARGET_AGREEMENT = 0.1  # above it, equal targets may only show that X predicts them


def hash_rows(X: FloatArray) -> IntArray:
    """Return a 64-bit key per row, equal for equal rows."""
    keys = np.empty(len(X), dtype=np.uint64)
    multipliers = hash_keys(np.arange(X.shape[1]), 0) | np.uint64(1)
    for rows in iter_slices(len(X), 2**16 // max(X.shape[1], 1)):
        bits = (X[rows] + 0.0).view(np.uint64)  # adding 0 turns -0.0 into 0.0
        keys[rows] = (bits ^ (bits >> np.uint64(29))) @ multipliers
    return keys


def find_duplicates(X: FloatArray, y: FloatArray) -> IntArray | None:
    """Return an id per row, shared by duplicates and counting from 0; None without duplicates.

    On discrete data, rows are equal by chance and keeping them together hurts. So they count as
    duplicates only if rows with equal X also have equal y far more often than chance.
    """
    target_counts = _count_runs(y)
    if len(target_counts) == len(y):
        return None
    input_keys = hash_rows(X)
    row_keys = hash_keys(input_keys, 1) ^ hash_keys((y + 0.0).view(np.uint64), 2)
    if len(_count_runs(row_keys)) == len(y):
        return None
    _, first_rows, ids, counts = np.unique(row_keys, True, True, True)
    _, input_ids, input_counts = np.unique(input_keys, return_inverse=True, return_counts=True)
    is_repeated = input_counts[input_ids] > 1
    agreement = np.mean((counts[ids] - 1)[is_repeated] / (input_counts[input_ids] - 1)[is_repeated])
    chance = np.sum((target_counts / len(y)) ** 2)
    min_kappa = 0.5 if chance < _DISCRETE_TARGET_AGREEMENT else 0.9
    if agreement - chance <= min_kappa * (1 - chance):
        return None
    if len(first_rows) < _MIN_DISTINCT_ROWS or _is_discrete_function(X[first_rows], len(y)):
        return None
    return np.argsort(np.argsort(first_rows))[ids]


def _is_discrete_function(distinct_rows: FloatArray, n_rows: int) -> bool:
    """Whether a few rows repeat many times because the features have few values."""
    if 10 * len(distinct_rows) >= n_rows:
        return False
    n_continuous = sum(2 * len(np.unique(x)) > len(x) for x in distinct_rows.T)
    return n_continuous < 2


def _count_runs(values: np.ndarray) -> IntArray:
    """Return how often each distinct value occurs."""
    ordered = np.sort(values)
    return np.diff(np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True]))
