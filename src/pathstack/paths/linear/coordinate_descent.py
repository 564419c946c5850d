"""Block coordinate descent for the group lasso, with warm starts and active sets.

It minimizes RSS / 2 + sum over groups of threshold * |the group's coefficients|. Each group is
first rotated to orthogonal columns, so that its update can be solved exactly.
"""

from typing import Any

import numpy as np
lazy from scipy import sparse

from pathstack.utils.arrays import BoolArray, FloatArray, IntArray, to_contiguous
from pathstack.utils.jit import compile_vectorized_kernel
from pathstack.utils.parallel import get_cancellation_flag

_MAX_SWEEPS = 300
_MAX_DENSE_ROTATION = 128


@compile_vectorized_kernel
def _descend_coordinates(
    matrix: FloatArray,
    residual: FloatArray,
    starts: IntArray,
    is_gram: bool,
    squared_norms: FloatArray,
    signs: FloatArray,
    thresholds: FloatArray,
    tolerance: float,
    is_cancelled: BoolArray,
    solutions: FloatArray,
) -> None:
    """Write the solution for row k of `thresholds` to row k of `solutions`.

    Row 0 of `solutions` holds the start, whose residual is `residual`. The rows of `matrix` are
    the columns. If `is_gram`, `matrix` and `residual` are products with the columns instead.
    """
    scores, is_active = np.empty(len(matrix)), np.empty(len(starts) - 1, dtype=np.uint8)
    for k in range(len(solutions)):
        beta, is_full_sweep = solutions[k], True
        for j in range(len(matrix) if k else 0):
            beta[j] = solutions[k - 1, j]
        for _ in range(_MAX_SWEEPS):
            max_change = 0.0
            for group in range(len(starts) - 1):
                if not (is_full_sweep or is_active[group]):
                    continue
                start, stop, threshold = starts[group], starts[group + 1], thresholds[k, group]
                squared_score = 0.0
                for j in range(start, stop):
                    score = squared_norms[j] * beta[j] + (residual[j] if is_gram else 0.0)
                    column = matrix[j]
                    for i in range(0 if is_gram else len(residual)):
                        score += column[i] * residual[i]
                    scores[j] = 0.0 if score * signs[j] < 0 else score
                    squared_score += scores[j] * scores[j]
                is_active[group] = threshold > 0 and squared_score > threshold * threshold
                # Newton's method for the norm r: sum (score / (squared_norm r + threshold))^2 = 1.
                norm = 0.0
                if is_active[group] and stop - start == 1:
                    norm = (abs(scores[start]) - threshold) / squared_norms[start]
                for _ in range(50 if is_active[group] and stop - start > 1 else 0):
                    value, slope = 0.0, 0.0
                    for j in range(start, stop):
                        denominator = squared_norms[j] * norm + threshold
                        value += (scores[j] / denominator) ** 2
                        slope += (scores[j] / denominator) ** 2 * squared_norms[j] / denominator
                    step = value * (np.sqrt(value) - 1) / slope
                    norm += step
                    if step <= 1e-12 * norm:
                        break
                for j in range(start, stop):
                    updated = 0.0
                    if is_active[group]:
                        updated = scores[j] * norm / (squared_norms[j] * norm + threshold)
                    change, column = updated - beta[j], matrix[j]
                    if change != 0:
                        beta[j] = updated
                        max_change = max(max_change, squared_norms[j] * change * change)
                        for i in range(len(residual)):
                            residual[i] -= change * column[i]
            has_converged = max_change <= tolerance
            if (has_converged and is_full_sweep) or is_cancelled[0]:
                break
            is_full_sweep = has_converged


class GroupLasso:
    """A group-lasso solver for one matrix.

    Parameters
    ----------
    matrix : ndarray of shape (n_columns, n_columns) or (n_columns, n_rows)
        The Gram matrix if `is_gram`; otherwise the columns, each stored as a row.
    starts : ndarray of shape (n_groups + 1,)
    signs : ndarray of shape (n_columns,), optional
        1 or -1 constrains the sign of a coefficient, whose group must have one column.
    """

    def __init__(
        self,
        matrix: FloatArray,
        starts: IntArray,
        *,
        is_gram: bool,
        signs: FloatArray | None = None,
    ) -> None:
        self._starts, self._is_gram = starts, is_gram
        self._signs = np.zeros(len(matrix)) if signs is None else signs
        self._rotation = _compute_rotation(matrix, starts, is_gram)
        if self._rotation is not None:
            matrix = self._rotation @ matrix
            matrix = self._rotation @ matrix.T if is_gram else matrix
        self._matrix = to_contiguous(matrix)
        self.squared_norms = (
            np.maximum(np.diag(matrix), 0.0) if is_gram else np.einsum("ij,ij->i", matrix, matrix)
        )

    def _rotate_vector(self, vector: FloatArray) -> FloatArray:
        return vector.copy() if self._rotation is None else self._rotation @ vector

    def solve_path(
        self,
        residual: FloatArray,
        thresholds: FloatArray,
        tolerance: float,
        initial: FloatArray | None = None,
    ) -> tuple[FloatArray, IntArray]:
        """Solve for each row of `thresholds`, of shape (n_steps, n_groups), in turn.

        `residual` is that of the coefficients `initial`, which default to 0. Iteration stops once
        no coordinate changes the fit by a sum of squares above `tolerance`.

        Returns
        -------
        solutions : ndarray of shape (n_steps, n_columns)
        ranks : ndarray of shape (n_steps,)
            The number of dimensions that each solution uses.
        """
        solutions = np.zeros((len(thresholds), len(self._matrix)))
        if initial is not None:
            solutions[0] = self._rotate_vector(initial)
        _descend_coordinates(
            self._matrix,
            self._rotate_vector(residual) if self._is_gram else residual.copy(),
            self._starts,
            self._is_gram,
            self.squared_norms,
            self._signs,
            thresholds,
            tolerance,
            get_cancellation_flag(),
            solutions,
        )
        ranks = np.count_nonzero(solutions, axis=1)
        return solutions if self._rotation is None else solutions @ self._rotation, ranks


def _compute_rotation(matrix: FloatArray, starts: IntArray, is_gram: bool) -> Any:
    """Return the block-diagonal matrix that orthogonalizes each group; None if all are single.

    Its rows are eigenvectors of the groups' Gram matrices, or 0 for an eigenvalue of 0.
    """
    sizes = np.diff(starts)
    if sizes.max() == 1:
        return None
    row_sizes = np.repeat(sizes, sizes)
    row_starts = np.append(0, np.cumsum(row_sizes))
    values, columns = np.empty(row_starts[-1]), np.empty(row_starts[-1], dtype=np.int64)
    for size in np.unique(sizes):
        indices = starts[:-1][sizes == size, None] + np.arange(size)
        if is_gram:
            blocks = matrix[indices[:, :, None], indices[:, None, :]]
        else:
            blocks = matrix[indices] @ matrix[indices].mT
        eigenvalues, eigenvectors = np.linalg.eigh(blocks)
        entries = row_starts[indices][:, :, None] + np.arange(size)
        values[entries] = eigenvectors.mT * (eigenvalues > 1e-12 * eigenvalues[:, -1:])[:, :, None]
        columns[entries] = indices[:, None, :]
    if len(matrix) > _MAX_DENSE_ROTATION:
        return sparse.csr_array((values, columns, row_starts))
    rotation = np.zeros((len(matrix), len(matrix)))
    rotation[np.repeat(np.arange(len(matrix)), row_sizes), columns] = values
    return rotation


def compute_group_norms(squares: FloatArray, starts: IntArray) -> FloatArray:
    """Return the root of the sum of `squares` within each group, along the first axis."""
    return np.sqrt(np.add.reduceat(squares, starts[:-1]))
