"""Intervals from quantiles of residuals, scaled by the local noise level."""

from dataclasses import dataclass, replace

import numpy as np

from pathstack.models.additive import PiecewiseLinear
from pathstack.models.base import check_array_field, check_consistent
from pathstack.models.intervals.noise_scale import compute_log_scale, fit_scale_functions
from pathstack.utils.arrays import FloatArray

_MAX_QUANTILES = 1_000
_MIN_T_STATISTIC = 2.5  # for the dependence of the residuals' size on the sample weight


@dataclass(frozen=True)
class ResidualQuantiles:
    """The distribution of residuals, divided by their scale.

    Attributes
    ----------
    scale_functions : tuple of PiecewiseLinear
        Their sum is the log of the scale. Feature `n_features` stands for the prediction.
    weight_exponent, reference_weight : float
        The scale is also proportional to `(sample_weight / reference_weight) ** -weight_exponent`.
        A row whose weight is not given has the reference weight.
    """

    probabilities: FloatArray
    quantiles: FloatArray
    scale_functions: tuple[PiecewiseLinear, ...]
    weight_exponent: float = 0.0
    reference_weight: float = 1.0

    def compute_bounds(
        self,
        X: FloatArray,
        predictions: FloatArray,
        confidence_level: float,
        weights: FloatArray | None,
    ) -> FloatArray:
        scale = np.exp(compute_log_scale(self.scale_functions, X, predictions))
        if weights is not None and self.weight_exponent:
            scale *= np.maximum(weights / self.reference_weight, 1e-12) ** -self.weight_exponent
        low, high = (self._compute_quantile(0.5 + sign * confidence_level / 2) for sign in (-1, 1))
        return predictions[:, None] + scale[:, None] * [min(low, 0), max(high, 0)]

    def _compute_quantile(self, probability: float) -> float:
        """Beyond the most extreme residual, the tail is that of a Laplace distribution."""
        quantile = float(np.interp(probability, self.probabilities, self.quantiles))
        tail = min(probability, 1 - probability)
        observed = self.probabilities[0] if probability < 0.5 else 1 - self.probabilities[-1]
        if tail >= observed:
            return quantile
        return quantile * np.log(2 * tail) / np.log(2 * min(observed, 0.4))

    def symmetrize_quantiles(self, inflation: float) -> ResidualQuantiles:
        """Return the distribution of the residuals with random signs, times `inflation`."""
        sizes = np.sort(np.abs(self.quantiles)) * inflation
        upper = 0.5 + 0.5 * np.arange(1, len(sizes) + 1) / (len(sizes) + 1)
        probabilities, quantiles = np.r_[1 - upper[::-1], upper], np.r_[-sizes[::-1], sizes]
        return replace(self, probabilities=probabilities, quantiles=quantiles)

    def validate_fields(self, n_features: int) -> None:
        for array in (self.probabilities, self.quantiles):
            check_array_field(array, np.float64, (self.quantiles.size,), "intervals")
        check_consistent(self.quantiles.size > 0 and self.reference_weight > 0, "intervals")
        check_consistent((self.probabilities > 0) & (self.probabilities < 1), "intervals")
        for function in self.scale_functions:
            function.validate_fields(n_features + 1)


def fit_residual_quantiles(
    X: FloatArray, predictions: FloatArray, residuals: FloatArray, sample_weights: FloatArray
) -> ResidualQuantiles:
    """`sample_weights` are in the user's units."""
    exponent, reference = _fit_weight_exponent(residuals, sample_weights), 1.0
    if exponent:  # the weights are precisions, so the rescaled residuals count equally
        reference = float(np.mean(sample_weights ** (-2 * exponent)) ** (-0.5 / exponent))
        residuals = residuals * (sample_weights / reference) ** exponent
        weights = np.ones(len(residuals))
    else:
        weights = sample_weights / sample_weights.mean()
    functions = fit_scale_functions(X, predictions, np.abs(residuals), weights)
    residuals = residuals / np.exp(compute_log_scale(functions, X, predictions))
    order = np.argsort(residuals)
    # The k-th of n residuals has probability k / (n + 1), which gives new rows the stated coverage.
    probabilities = (np.cumsum(weights[order]) + (1 - weights[order]) / 2) / (len(order) + 1)
    ranks = np.linspace(0, len(order) - 1, min(len(order), _MAX_QUANTILES)).round().astype(int)
    quantiles = residuals[order[ranks]]
    return ResidualQuantiles(probabilities[ranks], quantiles, functions, exponent, reference)


def _fit_weight_exponent(residuals: FloatArray, weights: FloatArray) -> float:
    """Regress log |residual| on log weight. Return minus the slope if it is clearly negative."""
    sizes = np.abs(residuals)
    if len(sizes) < 10 or np.ptp(weights) <= 1e-9 * weights[0] or not sizes.any():
        return 0.0
    x, y = np.log(weights), np.log(sizes + 0.1 * np.quantile(sizes[sizes > 0], 0.25))
    x, y = x - x.mean(), y - y.mean()
    slope = x @ y / (x @ x)
    standard_error = np.sqrt(np.mean((y - slope * x) ** 2) / (x @ x))
    return float(min(-slope, 1.0)) if -slope > _MIN_T_STATISTIC * standard_error else 0.0
