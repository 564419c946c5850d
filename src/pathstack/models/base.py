"""The interface of a collapsed model."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.utils.arrays import FloatArray


class Model(ABC):
    """A frozen dataclass of flat arrays that maps an encoded table to raw predictions.

    Attributes
    ----------
    intercept : ndarray of shape (n_outputs,)
        A constant in every raw prediction.
    """

    intercept: FloatArray

    @property
    def n_outputs(self) -> int:
        return len(self.intercept)

    @property
    def parts(self) -> tuple[Model, ...]:
        """The models that this one is the sum of."""
        return (self,)

    @property
    def prediction_cost(self) -> float:
        """The approximate work to predict one row, in tree traversals; 0 if BLAS threads it."""
        return 50.0

    @property
    def needs_table(self) -> bool:
        """Whether the model reads the user's own table, through `predict_table`."""
        return False

    @property
    def merge_key(self) -> Hashable:
        """Models with equal keys can be passed to `merge_models` together."""
        return id(self)

    @classmethod
    def merge_models(cls, models: Sequence[Self]) -> Self:
        """Return one model that equals the sum of `models`."""
        raise TypeError(f"Instances of {cls.__name__} cannot be merged.")

    def scale_output(self, factor: float) -> Self:
        """Return the model whose raw predictions are `factor` times this one's."""
        raise TypeError(f"Instances of {type(self).__name__} cannot be scaled.")

    @abstractmethod
    def predict(self, X: FloatArray) -> FloatArray:
        """Return raw predictions of shape (n_rows, n_outputs) for an encoded table."""

    def predict_table(self, X: FloatArray, table: Any) -> FloatArray:
        """As `predict`, given also the same rows as the user passed them."""
        return self.predict(X)

    @abstractmethod
    def describe_size(self) -> str:
        """Return the type and size in a few words, such as "a tree of 12 leaves"."""

    def count_components(self) -> tuple[int, str] | None:
        """Return a count and a noun, by which a sum describes several such models together."""
        return None

    @abstractmethod
    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        """Return the approximate standard deviation of each feature's effect on the link scale."""

    @abstractmethod
    def validate_fields(self, schema: Schema) -> None:
        """Raise ValueError unless the arrays are consistent: compiled kernels check no bounds."""


def check_consistent(condition: Any, subject: str) -> None:
    if not np.all(condition):
        raise ValueError(f"inconsistent {subject}")


def check_array_field(array: np.ndarray, dtype: type, shape: tuple[int, ...], subject: str) -> None:
    """Check the dtype and the shape, and that all values are finite."""
    check_consistent(
        array.dtype == dtype and array.shape == shape and np.isfinite(array).all(), subject
    )


def validate_model(model: Model, schema: Schema, n_outputs: int) -> None:
    check_array_field(model.intercept, np.float64, (n_outputs,), "intercept")
    model.validate_fields(schema)
