"""Choosing the largest entries of an array for display. Ties keep their order."""

import numpy as np
from numpy.typing import ArrayLike

from pathstack.utils.arrays import FloatArray, IntArray


def rank_nonzero(magnitudes: FloatArray) -> IntArray:
    """Return the indices of the nonzero `magnitudes`, from the largest to the smallest."""
    return np.argsort(-magnitudes, kind="stable")[: np.count_nonzero(magnitudes)]


def select_largest(values: ArrayLike, max_count: int) -> IntArray:
    """Return the indices of the `max_count` largest `values`, in increasing order of index."""
    return np.sort(np.argsort(np.negative(values), kind="stable")[:max_count])
