"""`Objective`: a loss as a function of a network's outputs, which have about unit scale."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pathstack.losses.base import Loss
from pathstack.utils.arrays import Float32Array, FloatArray, IntArray

_TARGET_RESOLUTION = 2.0**-7  # relative to the mean absolute deviation
_MAX_LOG_RATIO = 15.0  # keeps the gradient under a log link finite in float32


@dataclass(frozen=True)
class Objective:
    """A raw prediction is `intercept + scale * output`.

    `target` is normalised and rounded, because training amplifies any difference in its last bits,
    which depend on the units of y. `normalized_intercept` is the intercept for that target.
    """

    loss: Loss
    target: FloatArray
    normalized_intercept: FloatArray
    intercept: FloatArray
    scale: float

    @classmethod
    def from_rows(cls, loss: Loss, target: FloatArray, weights: FloatArray) -> Self:
        """Build the objective from the rows of positive weight."""
        rows = np.flatnonzero(weights)
        intercept = loss.fit_intercept_only(target[rows], weights[rows])
        if loss.link in ("logit", "softmax"):
            return cls(loss, target, intercept, intercept, 1.0)
        normalized, scale = np.zeros_like(target), 1.0
        if loss.link == "log":
            normalized[rows] = (target[rows] / loss.apply_inverse_link(intercept)).astype(
                np.float32
            )
        else:
            normalized[rows, 0], scale = _standardize_residuals(
                target[rows, 0] - intercept, weights[rows]
            )
        return cls(loss, normalized, np.zeros_like(intercept), intercept, scale)

    def compute_loss(self, rows: IntArray, outputs: Float32Array) -> FloatArray:
        """Return the loss of each of `rows`, whose outputs have shape (n_rows, n_outputs)."""
        return self.loss.compute_loss(self.target[rows], self._compute_raw(outputs))

    def compute_gradient(self, rows: IntArray, outputs: Float32Array) -> FloatArray:
        """Return the gradient of the loss with respect to `outputs`, up to a constant factor."""
        target = self.target.take(rows, axis=0)
        return self.loss.compute_gradient_hessian(target, self._compute_raw(outputs))[0]

    def _compute_raw(self, outputs: Float32Array) -> FloatArray:
        raw: FloatArray = outputs + self.normalized_intercept
        return raw.clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO) if self.loss.link == "log" else raw


def _standardize_residuals(residuals: FloatArray, weights: FloatArray) -> tuple[FloatArray, float]:
    """Return the residuals over their root mean square, rounded, and that root mean square."""
    scale = math.sqrt(np.average(residuals**2, weights=weights))
    if scale == 0:
        return residuals, scale
    mean_deviation = np.average(np.abs(residuals), weights=weights) / scale
    resolution = _TARGET_RESOLUTION * 2.0 ** round(math.log2(mean_deviation) + 0.01)
    return np.round(residuals / scale / resolution) * resolution, scale
