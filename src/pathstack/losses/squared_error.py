"""Squared error, with the identity link."""

from dataclasses import dataclass

import numpy as np

from pathstack.losses.base import Loss
from pathstack.utils.arrays import FloatArray


@dataclass(frozen=True)
class SquaredError(Loss):
    is_deviance = True

    @property
    def name(self) -> str:
        return "squared_error"

    @property
    def is_least_squares(self) -> bool:
        return True

    def compute_loss(self, target: FloatArray, raw: FloatArray) -> FloatArray:
        return (raw[..., 0] - target[..., 0]) ** 2

    def compute_gradient_hessian(
        self, target: FloatArray, raw: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        return raw - target, np.ones_like(raw)
