"""The Tweedie deviance with the log link. Power 1 is Poisson, and power 2 is gamma."""

from dataclasses import dataclass

import numpy as np

from pathstack.losses.base import Loss
from pathstack.utils.arrays import BoolArray, FloatArray

_MAX_LOG_MEAN = 240.0  # above the log of any accepted target, and far from overflow
MIN_MEAN = 1e-100


@dataclass(frozen=True)
class TweedieLoss(Loss):
    """`power` is between 1 and 2, inclusive."""

    power: float

    is_deviance = True

    @property
    def name(self) -> str:
        return {1.0: "poisson", 2.0: "gamma"}.get(self.power, "tweedie")

    @property
    def link(self) -> str:
        return "log"

    def find_invalid_targets(self, y: FloatArray) -> tuple[BoolArray, str]:
        return (y <= 0, "positive") if self.power == 2 else (y < 0, "zero or positive")

    def fit_intercept_only(self, target: FloatArray, weights: FloatArray) -> FloatArray:
        """Targets that are all zero get the mean of half an event."""
        mean = weights @ target / weights.sum()
        return self.apply_link(np.where(mean > 0, mean, 0.5 / np.count_nonzero(weights)))

    def compute_loss(self, target: FloatArray, raw: FloatArray) -> FloatArray:
        y, power = target[..., 0], self.power
        log_mean = np.clip(raw[..., 0], -_MAX_LOG_MEAN, _MAX_LOG_MEAN)
        if power == 1:
            return 2 * (y * (self.apply_link(y) - log_mean - 1) + np.exp(log_mean))
        if power == 2:
            return 2 * (log_mean - np.log(y) + y * np.exp(-log_mean) - 1)
        return 2 * (
            y ** (2 - power) / ((1 - power) * (2 - power))
            - y * np.exp((1 - power) * log_mean) / (1 - power)
            + np.exp((2 - power) * log_mean) / (2 - power)
        )

    def compute_gradient_hessian(
        self, target: FloatArray, raw: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        log_mean, power = np.clip(raw, -_MAX_LOG_MEAN, _MAX_LOG_MEAN), self.power
        expected = np.exp((2 - power) * log_mean)
        observed = target if power == 1 else target * np.exp((1 - power) * log_mean)
        return expected - observed, (2 - power) * expected + (power - 1) * observed

    def apply_link(self, mean: FloatArray) -> FloatArray:
        return np.log(np.maximum(mean, MIN_MEAN))

    def apply_inverse_link(self, raw: FloatArray) -> FloatArray:
        return np.exp(np.minimum(raw, _MAX_LOG_MEAN))
