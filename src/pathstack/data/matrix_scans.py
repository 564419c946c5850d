"""Passes over an encoded matrix, in blocks that fit the cache."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pathstack.data.table import describe_row
from pathstack.utils.arrays import BoolArray, FloatArray, IntArray, iter_slices

MAX_MAGNITUDE = 1e100  # beyond this, sums of squares overflow
_BLOCK_CELLS = 2**16


def find_integer_columns(matrix: FloatArray, is_numeric: BoolArray) -> dict[int, bool]:
    """Map the index of each column of integers to whether none of them is negative."""
    indices, has_negative = np.flatnonzero(is_numeric), np.zeros(len(is_numeric), dtype=bool)
    start, row_count = 0, 16  # the first rows exclude most other columns
    while len(indices) and start < len(matrix):
        block = matrix[start : start + row_count].T[indices]
        has_negative[indices] |= (block < 0).any(axis=1)
        indices = indices[~(np.floor(block) < block).any(axis=1)]
        start, row_count = start + row_count, _BLOCK_CELLS // (len(indices) + 1) + 1
    return {index: not has_negative[index] for index in indices.tolist()}


def replace_with_zeros(matrix: FloatArray, indices: list[int]) -> FloatArray:
    matrix = matrix.copy("K")  # it may be the user's own array
    matrix[:, indices] = 0.0
    return matrix


def count_missing(matrix: FloatArray, names: Sequence[str], source: Any) -> IntArray | None:
    """Return the missing values per column, or None if there are none. Refuse infinite values."""
    flat = matrix.ravel("K") if matrix.flags.forc else None
    squares = np.einsum("ij,ij->", matrix, matrix) if flat is None else np.vdot(flat, flat)
    if squares < MAX_MAGNITUDE**2:  # one pass settles the usual case
        return None
    counts = np.zeros(matrix.shape[1], dtype=np.int64)
    for rows in iter_slices(len(matrix), 4 * _BLOCK_CELLS // matrix.shape[1]):
        block = matrix[rows]
        counts += np.isnan(block).sum(axis=0)
        is_too_large = np.abs(block) > MAX_MAGNITUDE
        if is_too_large.any():
            row, index = np.argwhere(is_too_large)[0]
            raise ValueError(
                f"Column {names[index]!r} holds {block[row, index]} in "
                f"{describe_row(source, rows.start + row)}. Infinity and magnitudes above "
                f"{MAX_MAGNITUDE:g} are refused. Correct the value, or replace it with NaN."
            )
    return counts
