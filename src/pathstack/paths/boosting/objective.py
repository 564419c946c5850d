"""The loss that a booster minimises, in units that do not depend on those of the target."""

from dataclasses import dataclass

import numpy as np

from pathstack.losses.base import Loss
from pathstack.utils.arrays import FloatArray

_TARGET_RESOLUTION = 2.0**-12  # in standard deviations
_MAX_LINK_STEP = 2.0


@dataclass(frozen=True)
class Objective:
    """A booster starts from `start`. Its raw sum f stands for `intercept + scale * f`.

    `target` and `weights` are those of the training rows.
    """

    loss: Loss
    target: FloatArray
    weights: FloatArray
    start: FloatArray
    intercept: FloatArray
    scale: float

    @staticmethod
    def from_target(loss: Loss, target: FloatArray, weights: FloatArray) -> Objective:
        intercept = loss.fit_intercept_only(target, weights)
        weights, zeros = weights / weights.mean(), np.zeros_like(intercept)
        if loss.link == "identity":
            deviations = target - intercept
            largest = float(np.abs(deviations).max()) or 1.0
            scale = largest * float(np.sqrt(np.mean(weights @ (deviations / largest) ** 2)))
            scale = scale / np.sqrt(len(weights)) or 1.0
            # Rounding makes the target identical in any units, and so the splits too.
            target = np.rint(deviations / scale / _TARGET_RESOLUTION) * _TARGET_RESOLUTION
            return Objective(loss, target, weights, zeros, intercept, scale)
        if loss.link == "log":
            target = (target / np.exp(intercept)).astype(np.float32).astype(np.float64)
            return Objective(loss, target, weights, zeros, intercept, 1.0)
        return Objective(loss, target, weights, intercept, intercept, 1.0)

    @property
    def max_step(self) -> float:
        """The limit on a Newton step, which is unreliable where the Hessian is near 0."""
        return np.inf if self.loss.link == "identity" else _MAX_LINK_STEP

    def compute_gradient_hessian(self, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return weighted float32 derivatives. All arrays have shape (n_outputs, n_train)."""
        raw = raw.T + self.start
        gradient, hessian = self.loss.compute_gradient_hessian(self.target, raw)
        if self.loss.name == "quantile":
            # The pinball loss has no curvature. Its expectation has that of the residuals'
            # density at 0, which is estimated as if they followed an asymmetric Laplace law.
            mean_loss = self.weights @ self.loss.compute_loss(self.target, raw) / len(raw)
            gradient = gradient * (mean_loss / max(float(np.mean(gradient**2)), 1e-6))
            hessian = np.ones_like(gradient)
        return (
            np.ascontiguousarray(gradient.T * self.weights, dtype=np.float32),
            np.ascontiguousarray(hessian.T * self.weights, dtype=np.float32),
        )
