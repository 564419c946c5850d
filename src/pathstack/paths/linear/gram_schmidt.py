"""Modified Gram-Schmidt over terms, which takes them in order or pivots on their gain.

A term's gain is its reduction of the RSS per dimension, summed over the targets.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from pathstack.utils.arrays import BoolArray, FloatArray, IntArray
from pathstack.utils.jit import compile_vectorized_kernel
from pathstack.utils.parallel import get_cancellation_flag

_ERROR_PER_TOLERANCE = 0.01
_MAX_AMPLIFICATION = 1e6


class Pivoting(IntEnum):
    """How the next term is chosen. The value is the sign of the gain that is maximized."""

    NONE = 0
    MAX_GAIN = 1
    MIN_GAIN = -1


class Candidates(NamedTuple):
    """Step k pivots among the first `size` terms of `orders[k]` that can add a dimension."""

    orders: IntArray
    size: int


@compile_vectorized_kernel
def _dot_rows(A: FloatArray, i: int, B: FloatArray, j: int) -> float:
    total = 0.0
    for k in range(A.shape[1]):
        total += A[i, k] * B[j, k]
    return total


@compile_vectorized_kernel
def _subtract_projection(A: FloatArray, i: int, j: int, squared_norm: float) -> float:
    """Subtract from row j its projection on row i, and return the projection's coefficient."""
    coefficient = _dot_rows(A, i, A, j) / squared_norm
    source, row = A[i], A[j]
    for k in range(len(row)):
        row[k] -= coefficient * source[k]
    return coefficient


@compile_vectorized_kernel
def _compute_gain(
    A: FloatArray, start: int, stop: int, tolerances: FloatArray, scratch: FloatArray
) -> float:
    """Return the gain of rows `start` to `stop`, or -1 if they add no dimension."""
    rows, offset = A, start
    if stop - start > 1:
        rows, offset = scratch, 0
        for j in range(stop - start):
            for k in range(A.shape[1]):
                scratch[j, k] = A[start + j, k]
    gain, rank = 0.0, 0
    for j in range(stop - start):
        squared_norm = _dot_rows(rows, offset + j, rows, offset + j)
        if squared_norm > tolerances[start + j] ** 2:
            for target in range(len(tolerances), len(A)):
                gain += _dot_rows(rows, offset + j, A, target) ** 2 / squared_norm
            rank += 1
            for later in range(j + 1, stop - start):
                _subtract_projection(scratch, j, later, squared_norm)
    return gain / rank if rank else -1.0


@compile_vectorized_kernel
def _compute_inherited_error(
    R: FloatArray, pivots: IntArray, rank: int, j: int, tolerances: FloatArray, scratch: FloatArray
) -> float:
    """Return the pivots' rounding errors times the coefficients of column j on the pivots."""
    error = 0.0
    for i in range(rank - 1, -1, -1):
        remainder = R[i, j]
        for k in range(i + 1, rank):
            remainder -= R[i, pivots[k]] * scratch[0, k]
        scratch[0, i] = remainder / R[i, pivots[i]]
        error += abs(scratch[0, i]) * _ERROR_PER_TOLERANCE * tolerances[pivots[i]]
    return error


@compile_vectorized_kernel
def _orthogonalize_terms(
    A: FloatArray,
    starts: IntArray,
    tolerances: FloatArray,
    pivoting: int,
    candidate_orders: IntArray,
    max_candidates: int,
    is_cancelled: BoolArray,
    scratch: FloatArray,
    is_remaining: BoolArray,
    order: IntArray,
    ranks: IntArray,
    pivots: IntArray,
    R: FloatArray,
) -> int:
    """Fill `order`, `ranks`, `pivots` and `R`, and return the number of terms taken.

    The rows of `A` are the columns, followed by the targets.
    """
    rank = 0
    for step in range(len(order)):
        term, max_gain, n_candidates = -1 if pivoting else step, -np.inf, 0
        for index in range(len(starts) - 1 if pivoting else 0):
            candidate = candidate_orders[step % len(candidate_orders), index]
            start, stop = starts[candidate], starts[candidate + 1]
            if is_remaining[start] and n_candidates < max_candidates:
                gain = _compute_gain(A, start, stop, tolerances, scratch)
                n_candidates += gain >= 0
                if gain >= 0 and pivoting * gain > max_gain:
                    term, max_gain = candidate, pivoting * gain + 1e-9 * gain  # first of ties
        if term < 0 or is_cancelled[0]:
            return step
        for j in range(starts[term], starts[term + 1]):
            is_remaining[j] = False
            squared_norm = _dot_rows(A, j, A, j)
            tolerance = tolerances[j]
            if tolerance**2 < squared_norm < (_MAX_AMPLIFICATION * tolerance) ** 2:
                tolerance += _compute_inherited_error(R, pivots, rank, j, tolerances, scratch)
            if squared_norm > tolerance**2 and rank < len(pivots):
                pivots[rank], R[rank, j] = j, np.sqrt(squared_norm)
                for other in range(len(A)):
                    if is_remaining[other]:
                        coefficient = _subtract_projection(A, j, other, squared_norm)
                        R[rank, other] = coefficient * R[rank, j]
                rank += 1
        order[step], ranks[step] = term, rank
    return len(order)


@dataclass(frozen=True)
class TermDecomposition:
    """A QR decomposition whose columns are grouped in terms.

    Attributes
    ----------
    order, ranks : ndarray of shape (n_steps,)
        The term taken at each step, and the rank after it.
    pivots : ndarray of shape (rank,)
        The linearly independent columns, in the order taken.
    r_factor : ndarray of shape (rank, rank)
    projections : ndarray of shape (rank, n_targets)
        Q' times the targets.
    """

    order: IntArray
    ranks: IntArray
    pivots: IntArray
    r_factor: FloatArray
    projections: FloatArray

    @cached_property
    def r_inverse(self) -> FloatArray:
        return np.asarray(lapack.dtrtri(self.r_factor)[0]) if len(self.pivots) else self.r_factor


def decompose_terms(
    columns: FloatArray,
    targets: FloatArray,
    starts: IntArray,
    tolerances: FloatArray,
    pivoting: Pivoting,
    *,
    max_rank: int,
    max_steps: int,
    candidates: Candidates | None = None,
) -> TermDecomposition:
    """Decompose `columns`, of shape (n_columns, n_rows), for `targets`, one or more rows."""
    A = np.ascontiguousarray(np.vstack([columns, targets]))
    max_rank, max_steps = max(min(max_rank, *columns.shape), 0), min(max_steps, len(starts) - 1)
    order, ranks = np.zeros(max_steps, dtype=np.int64), np.zeros(max_steps, dtype=np.int64)
    pivots, R = np.zeros(max_rank, dtype=np.int64), np.zeros((max_rank, len(A)))
    n_steps = _orthogonalize_terms(
        A,
        starts,
        tolerances,
        int(pivoting),
        *candidates or Candidates(np.arange(len(starts) - 1)[None], len(starts)),
        get_cancellation_flag(),
        np.empty((np.diff(starts).max(initial=1), A.shape[1])),
        np.ones(len(A), dtype=bool),
        order,
        ranks,
        pivots,
        R,
    )
    rank = ranks[n_steps - 1] if n_steps else 0
    pivots = pivots[:rank]
    return TermDecomposition(
        order[:n_steps], ranks[:n_steps], pivots, R[:rank, pivots], R[:rank, len(columns) :]
    )
