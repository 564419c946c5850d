"""Intervals for counts and costs, from quantiles of Pearson residuals.

The shape of such a distribution changes with its mean: it is mostly zeros where the mean is small.
So each bin of the predicted mean has its own quantiles.
"""

from dataclasses import dataclass

import numpy as np

from pathstack.models.base import check_array_field, check_consistent
from pathstack.utils.arrays import FloatArray

_TAIL = np.geomspace(0.001, 0.02, 8)
_PROBABILITIES = np.r_[_TAIL, np.linspace(0.025, 0.975, 39), 1 - _TAIL[::-1]]
_MIN_BIN_ROWS = 100
_MAX_BINS = 16
_MIN_MEAN = 1e-300


@dataclass(frozen=True)
class PearsonQuantiles:
    """Quantiles of `(actual - mean) / mean ** (power / 2)`.

    Row k of `quantiles`, and `zero_fractions[k]`, hold at the log mean `log_means[k]`. Counts get
    integer bounds.
    """

    power: float
    log_means: FloatArray
    zero_fractions: FloatArray
    probabilities: FloatArray
    quantiles: FloatArray
    is_count: bool

    def compute_bounds(
        self,
        X: FloatArray,
        predictions: FloatArray,
        confidence_level: float,
        weights: FloatArray | None,
    ) -> FloatArray:
        log_means, tail = np.log(np.maximum(predictions, _MIN_MEAN)), (1 - confidence_level) / 2
        scales, bounds = predictions ** (self.power / 2), np.empty((len(predictions), 2))
        for side, probability in enumerate((tail, 1 - tail)):
            by_bin = [np.interp(probability, self.probabilities, row) for row in self.quantiles]
            bounds[:, side] = predictions + scales * np.interp(log_means, self.log_means, by_bin)
        if len(self.log_means) > 1:
            bounds[np.interp(log_means, self.log_means, self.zero_fractions) > tail, 0] = 0.0
        bounds = np.maximum(bounds, 0.0)
        return np.rint(bounds) if self.is_count else bounds

    def validate_fields(self, n_features: int) -> None:
        shape = (self.log_means.size, self.probabilities.size)
        check_consistent(min(shape) > 0 and 1 <= self.power <= 2, "intervals")
        for array in (self.log_means, self.zero_fractions):
            check_array_field(array, np.float64, shape[:1], "intervals")
        check_array_field(self.probabilities, np.float64, shape[1:], "intervals")
        check_array_field(self.quantiles, np.float64, shape, "intervals")


def fit_pearson_quantiles(
    actual: FloatArray, predictions: FloatArray, power: float
) -> PearsonQuantiles:
    predictions = np.maximum(predictions, 1e-9 * predictions.mean() + _MIN_MEAN)
    n_bins = int(np.clip(len(actual) // _MIN_BIN_ROWS, 1, _MAX_BINS))
    bins = np.array_split(np.argsort(predictions), n_bins)
    residuals = (actual - predictions) / predictions ** (power / 2)
    return PearsonQuantiles(
        power,
        np.array([np.log(predictions[rows]).mean() for rows in bins]),
        np.array([np.mean(actual[rows] == 0) for rows in bins]),
        _PROBABILITIES,
        np.array([np.quantile(residuals[rows], _PROBABILITIES, method="weibull") for rows in bins]),
        bool(np.allclose(actual, np.rint(actual), rtol=1e-9, atol=0)),
    )
