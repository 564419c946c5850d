"""Array type aliases, and array functions that several layers share."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
Float32Array = NDArray[np.float32]
IntArray = NDArray[Any]
BoolArray = NDArray[np.bool_]
ByteArray = NDArray[np.uint8]


def to_contiguous(array: Any, dtype: Any = np.float64) -> NDArray[Any]:
    """Return a writable C-contiguous array, copying only if needed. numba compiles per layout."""
    result = np.asarray(array, dtype=dtype, order="C")
    return result if result.flags.writeable else result.copy()


def iter_slices(count: int, size: int) -> Iterator[slice]:
    """Yield consecutive slices of length `size` that cover `range(count)`."""
    size = max(size, 1)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def take_matrix_rows(X: FloatArray, rows: IntArray) -> FloatArray:
    """Return `X[rows]`, reading `X` in its memory order."""
    if X.flags.f_contiguous:
        return X.T.take(rows, axis=1).T
    return X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]


def hash_keys(keys: Any, seed: int) -> NDArray[np.uint64]:
    """Return a pseudo-random 64-bit number for each integer key (the SplitMix64 finaliser)."""
    z = np.asarray(keys).astype(np.uint64) + np.uint64((seed + 1) * 0x9E3779B97F4A7C15 % 2**64)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def safe_divide(numerator: Any, denominator: Any) -> FloatArray:
    """Return `numerator / denominator`, and 0 where the denominator is not positive."""
    numerator, denominator = np.broadcast_arrays(numerator, denominator)
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)


def compute_column_means(X: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the weighted mean of the non-missing values of each column; 0 if there are none."""
    means = weights @ X / weights.sum()
    incomplete = np.flatnonzero(np.isnan(means))
    if len(incomplete):
        columns = X[:, incomplete]
        observed = ~np.isnan(columns)
        means[incomplete] = safe_divide(
            weights @ np.where(observed, columns, 0.0), weights @ observed
        )
    return means


def fill_missing(X: FloatArray, values: FloatArray) -> FloatArray:
    """Replace each NaN by its column's entry of `values`. Without NaN, return `X` itself."""
    is_missing = np.isnan(X)
    return np.where(is_missing, values, X) if is_missing.any() else X


def are_equal(first: FloatArray, second: FloatArray) -> BoolArray:
    """Compare elementwise, with NaN equal to NaN."""
    return (first == second) | (np.isnan(first) & np.isnan(second))
