"""Another loss with the identity link, for members that are averaged on the response scale."""

from dataclasses import dataclass

import numpy as np

from pathstack.losses.base import Loss
from pathstack.losses.log_loss import MIN_PROBABILITY
from pathstack.losses.tweedie import MIN_MEAN
from pathstack.utils.arrays import BoolArray, FloatArray


@dataclass(frozen=True)
class ResponseScaleLoss(Loss):
    """Raw predictions are probabilities or means, so only simplex weights keep them valid."""

    loss: Loss

    @property
    def name(self) -> str:
        return self.loss.name

    @property
    def n_outputs(self) -> int:
        return self.loss.n_outputs

    def encode_target(self, y: FloatArray) -> FloatArray:
        return self.loss.encode_target(y)

    def find_invalid_targets(self, y: FloatArray) -> tuple[BoolArray, str]:
        return self.loss.find_invalid_targets(y)

    def fit_intercept_only(self, target: FloatArray, weights: FloatArray) -> FloatArray:
        return self.loss.apply_inverse_link(self.loss.fit_intercept_only(target, weights))

    def compute_loss(self, target: FloatArray, raw: FloatArray) -> FloatArray:
        return self.loss.compute_loss(target, self.loss.apply_link(raw))

    def compute_gradient_hessian(
        self, target: FloatArray, raw: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Both are exact for log loss. For a deviance the Hessian is the expected one."""
        if self.loss.link == "log":
            mean = np.maximum(raw, MIN_MEAN**0.5)
            log_mean = np.log(mean)
            gradient = self.loss.compute_gradient_hessian(target, log_mean)[0]
            hessian = self.loss.compute_gradient_hessian(mean, log_mean)[1]
            return 2 * gradient / mean, 2 * hessian / mean**2
        probability = np.clip(raw, MIN_PROBABILITY, 1 - MIN_PROBABILITY)
        gradient, hessian = -target / probability, target / probability**2
        if self.n_outputs == 1:
            gradient += (1 - target) / (1 - probability)
            hessian += (1 - target) / (1 - probability) ** 2
        return gradient, hessian

    def apply_inverse_link(self, raw: FloatArray) -> FloatArray:
        """Remove rounding errors that leave the valid range."""
        return np.clip(raw, 0.0, 1.0 if self.is_classification else np.inf)


def get_canonical_loss(loss: Loss) -> Loss:
    """Return `loss` with its usual link."""
    return loss.loss if isinstance(loss, ResponseScaleLoss) else loss
