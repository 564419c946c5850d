"""The shapes and the alignment that `utils.simd` needs. Importing this does not load numba."""

import math

import numpy as np

from pathstack.utils.arrays import Float32Array

ROW_MULTIPLE = 4  # of the row count of a product
COLUMN_MULTIPLE = 16  # of its column count
TABLE_WIDTH = 4  # the column count of an interpolated table

_CACHE_LINE_BYTES = 64


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


def allocate_aligned(*shape: int) -> Float32Array:
    """Return float32 zeros that start on a cache line, so that no vector load spans two."""
    size = math.prod(shape)
    buffer = np.zeros(size + _CACHE_LINE_BYTES // 4, np.float32)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES // 4
    return buffer[start : start + size].reshape(shape)
