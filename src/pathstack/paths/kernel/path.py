"""Kernel ridge regression on a fixed set of centers."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincc

from pathstack.data.dataset import Dataset
from pathstack.data.feature_order import sort_features
from pathstack.models.base import Model
from pathstack.models.kernel import KernelModel
from pathstack.paths.base import ALL_LOSSES, Path, Plan
from pathstack.paths.kernel.centers import MIN_CLUSTER_SIZE, assign_clusters, draw_centers
from pathstack.paths.linear.basis_plan import create_ridge_plan
from pathstack.paths.linear.r_factor import RFactor
from pathstack.utils.arrays import (
    FloatArray,
    IntArray,
    compute_column_means,
    fill_missing,
    safe_divide,
)
from pathstack.utils.parallel import WorkerPool

_CATEGORY_DISTANCE = 1.5  # between two categories, in standard deviations
_DATE_MARGIN = 1 / 8  # of the training range: the longest test period of a time fold
_MAX_CATEGORY_COUNT = 30  # with more, nearly all pairs of rows differ, so the feature is left out
_SIGNIFICANCE_LEVEL = 0.02
_MAX_COMPONENTS = 128
_MAX_SAMPLE_VALUES = 2**18
_WHITENING_FLOOR = 1e-3  # a variance; smaller components are mostly noise
_PENALTIES = 10.0 ** np.arange(-1, -8.1, -0.5)


@dataclass(frozen=True)
class KernelPath(Path):
    """Kernel ridge regression by the Nystrom method. The members are its penalties.

    Attributes
    ----------
    length_scale : float
        The kernel's width, in units of the typical distance between two rows.
    whitening : float
        From 0, for standardised features, to 1, for principal components of equal variance.
        Whitening amplifies small differences between strongly correlated features.
    """

    name: str
    length_scale: float
    whitening: float
    n_centers: int

    supported_losses = ALL_LOSSES

    def supports(self, dataset: Dataset) -> bool:
        """Centers can differ from all training rows only along a numeric feature that varies."""
        if not super().supports(dataset) or len(dataset.y) < 2 * MIN_CLUSTER_SIZE:
            return False
        return bool(_sample_rows(dataset, self.n_centers).inverse_scales.any())

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        kernel = self.build_kernel(dataset)
        eigenvalues, eigenvectors = np.linalg.eigh(kernel.compute_kernel_matrix(kernel.centers))
        is_kept = eigenvalues > 1e-9 * eigenvalues[-1]
        basis = _KernelBasis(kernel, eigenvectors[:, is_kept] / np.sqrt(eigenvalues[is_kept]))
        return create_ridge_plan(self.name, basis, _PENALTIES, dataset, workers)

    def build_kernel(self, dataset: Dataset) -> KernelModel:
        """Return the model with its metric and centers, and coefficients of zero."""
        sample, nominal = _sample_rows(dataset, self.n_centers), _select_nominal_features(dataset)
        standardized = (sample.X - sample.means) * sample.inverse_scales
        _, singular_values, axes = np.linalg.svd(standardized, full_matrices=False)
        kept = np.flatnonzero(singular_values > 1e-6 * singular_values[0])[:_MAX_COMPONENTS]
        variances = singular_values[kept] ** 2 / len(standardized)
        multipliers = (variances + _WHITENING_FLOOR) ** (-self.whitening / 2)
        multipliers *= np.sqrt(variances.sum() / (variances @ multipliers**2))
        total_variance = variances.sum() + np.count_nonzero(np.ptp(sample.X[:, nominal], axis=0))
        inverse_length = 1 / (self.length_scale * np.sqrt(2 * max(total_variance, 1)))
        center_count = min(self.n_centers, len(standardized))
        feature_order = sort_features(dataset.X, np.flatnonzero(sample.inverse_scales))
        labels = assign_clusters(standardized[:, feature_order], center_count)
        rng = np.random.default_rng([dataset.seed, center_count])
        centers = draw_centers(sample.X, labels, nominal, center_count, rng)
        projection = sample.inverse_scales[:, None] * axes[kept].T * (multipliers * inverse_length)
        return KernelModel(
            intercept=np.zeros(1),
            centers=centers,
            feature_means=sample.means,
            projection=projection,
            nominal_indices=nominal,
            mismatch_penalty=float(_CATEGORY_DISTANCE * inverse_length) ** 2,
            dual_coef=np.zeros((center_count, 1)),
            feature_limits=_compute_date_limits(dataset),
        )


def _compute_date_limits(dataset: Dataset) -> FloatArray | None:
    """Stop a weakly penalised kernel from extrapolating a date further than time folds test it."""
    low, high = dataset.feature_range
    is_date = dataset.schema.is_date & (high > low)
    if not is_date.any():
        return None
    margin = _DATE_MARGIN * (high - low)
    return np.where(is_date, [low - margin, high + margin], [[-np.inf], [np.inf]])


def _select_nominal_features(dataset: Dataset) -> IntArray:
    """Return the nominal features whose category means differ significantly, by an F-test.

    An irrelevant one would separate rows that are alike. The test sees all rows, so it is
    Bonferroni-corrected: noise then rarely passes, and cannot bias the out-of-fold error.
    """
    nominal, residuals = dataset.schema.nominal_indices, dataset.y - dataset.y.mean()
    residuals /= np.abs(residuals).max() or 1.0
    p_values = np.ones(len(nominal))
    for index, feature in enumerate(nominal):
        codes = np.fmax(dataset.X[:, feature], -1).astype(np.int64) + 1
        counts = np.bincount(codes)
        group_count = np.count_nonzero(counts)
        between = safe_divide(np.bincount(codes, residuals) ** 2, counts).sum()
        if 1 < group_count <= min(_MAX_CATEGORY_COUNT, len(codes) - 1) and between > 0:
            explained = min(between / (residuals @ residuals), 1.0)
            p_values[index] = betaincc(
                (group_count - 1) / 2, (len(codes) - group_count) / 2, explained
            )
    return sort_features(dataset.X, nominal[p_values * len(nominal) < _SIGNIFICANCE_LEVEL])


@dataclass(frozen=True)
class _Sample:
    """Shuffled rows without missing values. Nominal and constant features have scale 0."""

    X: FloatArray
    means: FloatArray
    inverse_scales: FloatArray


def _sample_rows(dataset: Dataset, center_count: int) -> _Sample:
    (n_rows, n_features), nominal = dataset.X.shape, dataset.schema.nominal_indices
    size = max(min(_MAX_SAMPLE_VALUES // n_features, 10_000), center_count)
    X = dataset.X[np.random.default_rng(dataset.seed).choice(n_rows, min(size, n_rows), False)]
    means = compute_column_means(X, np.ones(len(X)))
    means[nominal] = -1.0
    X = fill_missing(X, means)
    is_varying = np.ptp(X, axis=0) > 1e-14 * np.abs(means)
    inverse_scales = safe_divide(is_varying, (X - means).std(axis=0))
    inverse_scales[nominal] = 0.0
    return _Sample(X, means, inverse_scales)


@dataclass(frozen=True)
class _KernelBasis:
    """Combinations of the centers' kernels whose ridge penalty is the kernel's own norm."""

    kernel: KernelModel
    combinations: FloatArray

    @property
    def width(self) -> int:
        return self.combinations.shape[1]

    def expand_features(self, X: FloatArray) -> FloatArray:
        return self.kernel.compute_kernel_matrix(X) @ self.combinations

    def compute_scales(self, standard_deviations: FloatArray) -> FloatArray:
        return np.ones(self.width)

    def build_model(
        self, intercept: FloatArray, coefficients: FloatArray, factor: RFactor
    ) -> Model:
        return replace(self.kernel, intercept=intercept, dual_coef=self.combinations @ coefficients)
