"""The interface of a loss function.

Members are stacked on the link scale, where a prediction is called *raw*. Raw predictions and
encoded targets have the outputs on their last axis; leading axes broadcast.
"""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from pathstack.utils.arrays import BoolArray, FloatArray


class Loss(ABC):
    """A convex loss of raw predictions. Subclasses are frozen dataclasses."""

    is_deviance: ClassVar[bool] = False  # if true, the derivatives are those of half the loss

    @property
    @abstractmethod
    def name(self) -> str:
        """The name by which paths declare that they support this loss."""

    @property
    def link(self) -> str:
        """One of "identity", "log", "logit" and "softmax"."""
        return "identity"

    @property
    def n_outputs(self) -> int:
        return 1

    @property
    def is_least_squares(self) -> bool:
        """Whether Gram matrices and the closed form apply."""
        return False

    @property
    def is_classification(self) -> bool:
        return self.name == "log_loss"

    def encode_target(self, y: FloatArray) -> FloatArray:
        """Return `y` of shape (n_rows,) on the response scale, with shape (n_rows, n_outputs)."""
        return y[:, None]

    def find_invalid_targets(self, y: FloatArray) -> tuple[BoolArray, str]:
        """Return which finite targets are outside the loss's domain, and that domain in words."""
        return np.zeros(len(y), dtype=bool), "finite"

    def fit_intercept_only(self, target: FloatArray, weights: FloatArray) -> FloatArray:
        """Return the raw constant of shape (n_outputs,) with the minimum weighted loss."""
        first = target[0]  # subtracting it makes the mean of a constant target exact
        return self.apply_link(first + weights @ (target - first) / weights.sum())

    @abstractmethod
    def compute_loss(self, target: FloatArray, raw: FloatArray) -> FloatArray:
        """Return the loss of each prediction. The output axis is summed out."""

    @abstractmethod
    def compute_gradient_hessian(
        self, target: FloatArray, raw: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the gradient and the Hessian's diagonal with respect to `raw`, in its shape.

        For a deviance, such as squared error, both are those of half of `compute_loss`.
        """

    def compute_hessian_factor(self, raw: FloatArray) -> FloatArray | None:
        """Return v if the Hessian is not diagonal: its off-diagonal entries are -v[j] * v[k]."""
        return None

    def apply_link(self, mean: FloatArray) -> FloatArray:
        """Map the response scale to the link scale. The result is finite."""
        return np.asarray(mean)

    def apply_inverse_link(self, raw: FloatArray) -> FloatArray:
        """Map the link scale to the response scale."""
        return raw
