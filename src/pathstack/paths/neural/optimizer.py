"""SOAP: Adam in the eigenbases of the gradient's row and column covariances.

See Vyas et al., "SOAP: Improving and Stabilizing Shampoo using Adam" (2024).
"""

import math
from collections.abc import Sequence

import numpy as np

from pathstack.models.network import Matrices
from pathstack.paths.neural.kernels import apply_update
from pathstack.utils.arrays import Float32Array
from pathstack.utils.simd_layout import COLUMN_MULTIPLE, allocate_aligned, round_up

_MOMENTUM = 0.85
_VARIANCE_DECAY = 0.94
_COVARIANCE_DECAY = 0.9
_COVARIANCE_INTERVAL = 4  # in steps
_COVARIANCE_WINDOW = 80  # earlier steps would have decayed by the next refresh
_REFRESH_GROWTH = 0.35  # the bases are recomputed whenever the step count has grown by this
_MIN_REFRESH_INTERVAL = 8
_AVERAGING_FRACTION = 0.1  # the moving average spans about this fraction of the steps so far


class Optimizer:
    """Holds all parameters in one flat array, and updates them.

    Parameters
    ----------
    shapes : sequence of tuple
        The shape of each parameter.
    matrix_count : int
        The number of leading parameters that are preconditioned matrices.

    Attributes
    ----------
    values, gradients, averages, rates, decays : tuple of ndarray
        One view per parameter: its value, its gradient, its moving average, and its learning
        rates and weight decays per step. The caller initialises all but the averages.
    """

    def __init__(self, shapes: Sequence[tuple[int, ...]], matrix_count: int) -> None:
        sizes = [math.prod(shape) for shape in shapes]
        starts = np.cumsum([0, *(round_up(size, COLUMN_MULTIPLE) for size in sizes)])
        self._state = allocate_aligned(7, starts[-1])
        (
            self.values,
            self.gradients,
            self._means,
            self._variances,
            self.averages,
            self.rates,
            self.decays,
        ) = (
            tuple(
                row[start:][:size].reshape(shape)
                for start, size, shape in zip(starts, sizes, shapes)
            )
            for row in self._state
        )
        matrix_shapes = shapes[:matrix_count]
        self._matrix_gradients = self.gradients[:matrix_count]
        self._scratch = tuple(allocate_aligned(*shape) for shape in matrix_shapes)
        self._left_bases = _create_identities([shape[0] for shape in matrix_shapes])
        self._right_bases = _create_identities([shape[1] for shape in matrix_shapes])
        self._transposed_right_bases = _create_identities([shape[1] for shape in matrix_shapes])
        self._left_covariances = [np.zeros_like(basis) for basis in self._left_bases]
        self._right_covariances = [np.zeros_like(basis) for basis in self._right_bases]
        self._step = 0
        self._next_refresh = 2

    def update_parameters(self, rate_multiplier: float) -> None:
        """Take one step along `gradients`, which it overwrites."""
        self._step += 1
        step = self._step
        is_before_refresh = self._next_refresh - step < _COVARIANCE_WINDOW
        if step < _MIN_REFRESH_INTERVAL or (is_before_refresh and step % _COVARIANCE_INTERVAL == 0):
            self._update_covariances()
        if step == self._next_refresh:
            self._refresh_bases()
            self._next_refresh += max(min(step, _MIN_REFRESH_INTERVAL), int(step * _REFRESH_GROWTH))
        bias_correction = math.sqrt(1 - _VARIANCE_DECAY**step) / (1 - _MOMENTUM**step)
        apply_update(
            self._state,
            self._matrix_gradients,
            self._scratch,
            self._left_bases,
            self._right_bases,
            self._transposed_right_bases,
            _MOMENTUM,
            _VARIANCE_DECAY,
            rate_multiplier * bias_correction,
            rate_multiplier,
            min(1.0, 1 / (_AVERAGING_FRACTION * step)),
        )

    def _update_covariances(self) -> None:
        for gradient, left, right in zip(
            self._matrix_gradients, self._left_covariances, self._right_covariances
        ):
            for covariance, factor in ((left, gradient), (right, gradient.T)):
                covariance *= _COVARIANCE_DECAY
                covariance += factor @ factor.T

    def _refresh_bases(self) -> None:
        """Recompute the bases, and express both moments in them."""
        for index in range(len(self._matrix_gradients)):
            mean, variance = self._means[index], self._variances[index]
            left = _replace_basis(self._left_bases[index], self._left_covariances[index])
            right = _replace_basis(self._right_bases[index], self._right_covariances[index])
            self._transposed_right_bases[index][:] = self._right_bases[index].T
            mean[:] = left.T @ mean @ right
            variance[:] = (left**2).T @ variance @ right**2


def _create_identities(sizes: Sequence[int]) -> Matrices:
    matrices = tuple(allocate_aligned(size, size) for size in sizes)
    for matrix in matrices:
        np.fill_diagonal(matrix, 1)
    return matrices


def _replace_basis(basis: Float32Array, covariance: Float32Array) -> Float32Array:
    """Set `basis` to the eigenvectors, and return them in the coordinates of the old basis."""
    eigenvectors = np.linalg.eigh(covariance)[1]
    rotation: Float32Array = basis.T @ eigenvectors
    basis[:] = eigenvectors
    return rotation
