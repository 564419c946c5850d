"""The pinball loss, whose minimiser is a conditional quantile."""

from dataclasses import dataclass

import numpy as np

from pathstack.losses.base import Loss
from pathstack.utils.arrays import FloatArray


@dataclass(frozen=True)
class QuantileLoss(Loss):
    """A positive `smoothing` convolves the loss with a logistic density of that scale.

    Without smoothing the Hessian is reported as 1, as in gradient boosting.
    """

    quantile: float
    smoothing: float = 0.0

    @property
    def name(self) -> str:
        return "quantile"

    def fit_intercept_only(self, target: FloatArray, weights: FloatArray) -> FloatArray:
        return np.quantile(target, self.quantile, axis=0, weights=weights, method="inverted_cdf")

    def compute_loss(self, target: FloatArray, raw: FloatArray) -> FloatArray:
        residual = target[..., 0] - raw[..., 0]
        loss = self.quantile * residual - np.minimum(residual, 0)
        if self.smoothing:
            loss += self.smoothing * np.log1p(np.exp(-np.abs(residual) / self.smoothing))
        return loss

    def compute_gradient_hessian(
        self, target: FloatArray, raw: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        if not self.smoothing:
            return np.where(raw >= target, 1 - self.quantile, -self.quantile), np.ones_like(raw)
        probability_below = 0.5 + 0.5 * np.tanh((raw - target) / (2 * self.smoothing))
        density = probability_below * (1 - probability_below) / self.smoothing
        return probability_below - self.quantile, density
