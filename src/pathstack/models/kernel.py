"""A kernel expansion around a fixed set of centers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.models.base import Model, check_array_field, check_consistent
from pathstack.models.matern import (
    BLOCK_VALUE_COUNT,
    compute_matern,
    compute_matern_gradients,
    compute_squared_distances,
)
from pathstack.utils.arrays import FloatArray, IntArray, fill_missing, iter_slices
from pathstack.utils.messages import format_count

_MATERN_SCALE = 5.0  # multiplies squared distances


@dataclass(frozen=True)
class KernelModel(Model):
    """A weighted sum of Matern 5/2 kernels.

    Attributes
    ----------
    centers : ndarray of shape (n_centers, n_features)
        Points in the space of encoded rows, without missing values; a missing category is -1.
    feature_means : ndarray of shape (n_features,)
        The origin of the projection, which also replaces missing values.
    projection : ndarray of shape (n_features, n_components)
        Distances are Euclidean between the points `(row - feature_means) @ projection`.
    nominal_indices : ndarray of shape (n_nominal,)
        The unordered categorical features that count towards distances.
    mismatch_penalty : float
        Added to the squared distance for each nominal feature whose categories differ.
    dual_coef : ndarray of shape (n_centers, n_outputs)
        The coefficient of each center's kernel.
    feature_limits : ndarray of shape (2, n_features) or None
        Rows are clipped to these lower and upper limits first.
    """

    intercept: FloatArray
    centers: FloatArray
    feature_means: FloatArray
    projection: FloatArray
    nominal_indices: IntArray
    mismatch_penalty: float
    dual_coef: FloatArray
    feature_limits: FloatArray | None

    def _project_rows(self, X: FloatArray) -> FloatArray:
        return (X - self.feature_means) @ self.projection * np.sqrt(_MATERN_SCALE)

    def _compute_squared_distances(self, X: FloatArray, center_points: FloatArray) -> FloatArray:
        X = fill_missing(X, self.feature_means)
        if self.feature_limits is not None:
            X = np.clip(X, *self.feature_limits)
        squared_distances = compute_squared_distances(self._project_rows(X), center_points)
        count_type = np.min_scalar_type(len(self.nominal_indices))
        mismatch_counts = np.zeros(squared_distances.shape, dtype=count_type)
        for feature in self.nominal_indices:
            mismatch_counts += X[:, feature, None] != self.centers[:, feature]
        if len(self.nominal_indices):
            squared_distances += _MATERN_SCALE * self.mismatch_penalty * mismatch_counts
        return squared_distances

    def _iter_kernel_blocks(self, X: FloatArray) -> Iterator[tuple[slice, FloatArray]]:
        center_points = self._project_rows(self.centers)
        for rows in iter_slices(len(X), BLOCK_VALUE_COUNT // len(self.centers)):
            yield rows, compute_matern(self._compute_squared_distances(X[rows], center_points))

    def compute_kernel_matrix(self, X: FloatArray) -> FloatArray:
        """Return the kernel between rows and centers, with shape (n_rows, n_centers)."""
        kernel_matrix = np.empty((len(X), len(self.centers)))
        for rows, block in self._iter_kernel_blocks(X):
            kernel_matrix[rows] = block
        return kernel_matrix

    def predict(self, X: FloatArray) -> FloatArray:
        raw = np.empty((len(X), self.n_outputs))
        for rows, block in self._iter_kernel_blocks(X):
            raw[rows] = block @ self.dual_coef
        return raw + self.intercept

    def scale_output(self, factor: float) -> Self:
        return replace(self, intercept=factor * self.intercept, dual_coef=factor * self.dual_coef)

    def describe_size(self) -> str:
        return f"a kernel on {format_count(len(self.dual_coef), 'center')}"

    def count_components(self) -> tuple[int, str]:
        return 1, "kernel"

    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        """Use gradients at the centers for numeric features, and permutation for nominal ones."""
        points = self._project_rows(self.centers)
        squared_distances = self._compute_squared_distances(self.centers, points)
        gradients = compute_matern_gradients(
            points, points, squared_distances, self.dual_coef[:, 0]
        )
        gradients = gradients @ self.projection.T * np.sqrt(_MATERN_SCALE)
        effect_sizes = np.sqrt(np.mean(gradients**2, axis=0)) * self.centers.std(axis=0)
        predictions = self.predict(self.centers)
        for feature in self.nominal_indices:
            permuted = self.centers.copy()
            permuted[:, feature] = np.roll(permuted[:, feature], len(permuted) // 2)
            changes = self.predict(permuted) - predictions
            effect_sizes[feature] = np.sqrt(np.mean(changes**2) / 2)
        return effect_sizes

    def validate_fields(self, schema: Schema) -> None:
        n_features, n_centers = len(schema.columns), len(self.dual_coef)
        n_components = self.projection.size // n_features
        check_consistent(n_centers > 0 and 0 <= self.mismatch_penalty < np.inf, "kernel centers")
        check_array_field(self.centers, np.float64, (n_centers, n_features), "kernel centers")
        check_array_field(self.dual_coef, np.float64, (n_centers, self.n_outputs), "dual_coef")
        check_array_field(self.feature_means, np.float64, (n_features,), "feature_means")
        check_array_field(self.projection, np.float64, (n_features, n_components), "projection")
        check_array_field(
            self.nominal_indices, np.int64, (self.nominal_indices.size,), "nominal_indices"
        )
        check_consistent(np.isin(self.nominal_indices, schema.nominal_indices), "nominal_indices")
        if (limits := self.feature_limits) is not None:
            check_consistent(
                limits.shape == (2, n_features) and limits.dtype == np.float64, "kernel limits"
            )
            check_consistent(limits[0] <= limits[1], "kernel limits")
