"""`Intervals`: the error distribution that applies to each row, and its extrapolation error."""

from dataclasses import dataclass

import numpy as np

from pathstack.models.base import check_array_field, check_consistent
from pathstack.models.intervals.pearson import PearsonQuantiles
from pathstack.models.intervals.residuals import ResidualQuantiles
from pathstack.utils.arrays import FloatArray, IntArray

type ErrorDistribution = ResidualQuantiles | PearsonQuantiles


@dataclass(frozen=True)
class NovelRows:
    """The errors of rows whose `feature` exceeds `threshold`: later dates, or unseen groups.

    Validation reached `horizon` past the threshold. Further out, the width grows as the square
    root of the distance, as for a random walk.
    """

    feature: int
    threshold: float
    horizon: float
    errors: ErrorDistribution


@dataclass(frozen=True)
class Extrapolation:
    """The training range of some features, and the error per unit of distance beyond it."""

    features: IntArray
    lower: FloatArray
    upper: FloatArray
    slopes: FloatArray

    def compute_distances(self, X: FloatArray) -> FloatArray:
        """Return each value's distance from the training range; 0 if it is missing."""
        values = X[:, self.features]
        return np.fmax(np.fmax(values - self.upper, self.lower - values), 0.0)


@dataclass(frozen=True)
class Intervals:
    errors: ErrorDistribution
    novel_rows: NovelRows | None = None
    extrapolation: Extrapolation | None = None

    def compute_bounds(
        self,
        X: FloatArray,
        predictions: FloatArray,
        confidence_level: float,
        weights: FloatArray | None,
    ) -> FloatArray:
        """Return bounds of shape (n_rows, 2), without the extrapolation error."""
        bounds = self.errors.compute_bounds(X, predictions, confidence_level, weights)
        if novel := self.novel_rows:
            rows = np.flatnonzero(X[:, novel.feature] > novel.threshold)
            center = predictions[rows]
            row_weights = None if weights is None else weights[rows]
            offsets = novel.errors.compute_bounds(X[rows], center, confidence_level, row_weights)
            offsets -= center[:, None]
            horizons = (X[rows, novel.feature, None] - novel.threshold) / novel.horizon
            bounds[rows] = center[:, None] + offsets * np.sqrt(np.maximum(horizons, 1.0))
        return bounds

    def validate_fields(self, n_features: int) -> None:
        self.errors.validate_fields(n_features)
        if novel := self.novel_rows:
            check_consistent(0 <= novel.feature < n_features and novel.horizon > 0, "intervals")
            novel.errors.validate_fields(n_features)
        if ranges := self.extrapolation:
            shape = (ranges.features.size,)
            check_array_field(ranges.features, np.int64, shape, "intervals")
            check_consistent((ranges.features >= 0) & (ranges.features < n_features), "intervals")
            for array in (ranges.lower, ranges.upper, ranges.slopes):
                check_array_field(array, np.float64, shape, "intervals")
