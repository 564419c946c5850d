"""Log loss: one logit for two classes, and one softmax score per class for more."""

from dataclasses import dataclass

import numpy as np

from pathstack.losses.base import Loss
from pathstack.utils.arrays import FloatArray

MAX_CLASSES = 100
MIN_PROBABILITY = 1e-12


@dataclass(frozen=True)
class LogLoss(Loss):
    """Targets are class codes from 0 to `n_classes - 1`."""

    n_classes: int

    @property
    def name(self) -> str:
        return "log_loss"

    @property
    def link(self) -> str:
        return "logit" if self.n_classes == 2 else "softmax"

    @property
    def n_outputs(self) -> int:
        return 1 if self.n_classes == 2 else self.n_classes

    def encode_target(self, y: FloatArray) -> FloatArray:
        return y[:, None] if self.n_classes == 2 else np.eye(self.n_classes)[y.astype(np.intp)]

    def fit_intercept_only(self, target: FloatArray, weights: FloatArray) -> FloatArray:
        """A class without rows gets the probability of half a row."""
        frequencies = weights @ target / weights.sum()
        half_row = 0.5 / (np.count_nonzero(weights) + 1)
        frequencies = np.where(frequencies > 0, frequencies, half_row)
        return self.apply_link(np.where(frequencies < 1 - 1e-14, frequencies, 1 - half_row))

    def compute_loss(self, target: FloatArray, raw: FloatArray) -> FloatArray:
        if self.n_classes == 2:
            logit = raw[..., 0]
            return np.log1p(np.exp(-np.abs(logit))) + np.maximum(logit, 0) - target[..., 0] * logit
        shifted = raw - raw.max(axis=-1, keepdims=True)
        return np.log(np.exp(shifted).sum(axis=-1)) - (target * shifted).sum(axis=-1)

    def compute_gradient_hessian(
        self, target: FloatArray, raw: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        probability = self.apply_inverse_link(raw)
        return probability - target, probability * (1 - probability)

    def compute_hessian_factor(self, raw: FloatArray) -> FloatArray | None:
        return None if self.n_classes == 2 else self.apply_inverse_link(raw)

    def apply_link(self, mean: FloatArray) -> FloatArray:
        probability = np.clip(mean, MIN_PROBABILITY, 1 - MIN_PROBABILITY)
        if self.n_classes == 2:
            return np.log(probability / (1 - probability))
        scores = np.log(probability)
        return scores - scores.mean(axis=-1, keepdims=True)

    def apply_inverse_link(self, raw: FloatArray) -> FloatArray:
        if self.n_classes == 2:
            return 1 / (1 + np.exp(np.minimum(-raw, 80.0)))
        scores = np.exp(raw - raw.max(axis=-1, keepdims=True))
        return scores / scores.sum(axis=-1, keepdims=True)


def expand_probabilities(mean: FloatArray) -> FloatArray:
    """Return one column per class from response-scale outputs of shape (n_rows, n_outputs)."""
    return np.hstack([1 - mean, mean]) if mean.shape[1] == 1 else mean
