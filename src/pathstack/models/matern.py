"""The Matern 5/2 kernel."""

import numpy as np

from pathstack.utils.arrays import FloatArray

# Beyond this squared distance the kernel is 0, and `exp` would be slow on subnormal results.
_MAX_SQUARED_DISTANCE = 1e5
BLOCK_VALUE_COUNT = 2**15  # kernel values that fit in the processor's cache


def compute_squared_distances(points: FloatArray, centers: FloatArray) -> FloatArray:
    """Return squared Euclidean distances of shape (n_points, n_centers), to rounding."""
    squared_distances = points @ (-2.0 * centers.T)
    squared_distances += np.einsum("ij,ij->i", points, points)[:, None]
    squared_distances += np.einsum("ij,ij->i", centers, centers)
    return squared_distances


def compute_matern(squared_distances: FloatArray) -> FloatArray:
    """Return `(1 + r + r**2 / 3) * exp(-r)` for the distances r."""
    distances = np.sqrt(np.clip(squared_distances, 0.0, _MAX_SQUARED_DISTANCE))
    return (1 + distances * (1 + distances * (1 / 3))) * np.exp(-distances)


def compute_matern_gradients(
    points: FloatArray, centers: FloatArray, squared_distances: FloatArray, dual_coef: FloatArray
) -> FloatArray:
    """Return the gradient of `compute_matern(squared_distances) @ dual_coef` at each point."""
    distances = np.sqrt(np.clip(squared_distances, 0.0, _MAX_SQUARED_DISTANCE))
    slopes = (1 + distances) * np.exp(-distances) * (dual_coef / 3)
    return slopes @ centers - slopes.sum(axis=1)[:, None] * points
