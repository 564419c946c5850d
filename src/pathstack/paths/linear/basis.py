"""The interface of a feature expansion on which linear members are fitted."""

from typing import Protocol

from pathstack.models.base import Model
from pathstack.paths.linear.r_factor import RFactor
from pathstack.utils.arrays import FloatArray


class Basis(Protocol):
    """Maps the encoded table to basis columns, and their coefficients to a model."""

    @property
    def width(self) -> int:
        """The number of basis columns."""

    def expand_features(self, X: FloatArray) -> FloatArray:
        """Return the basis columns, of shape (n_rows, width). Callers do not modify them."""

    def compute_scales(self, standard_deviations: FloatArray) -> FloatArray:
        """Return the value by which each column is divided before a penalty applies."""

    def build_model(
        self, intercept: FloatArray, coefficients: FloatArray, factor: RFactor
    ) -> Model:
        """Return the model `intercept + expand(X) @ coefficients`.

        `intercept` has shape (n_outputs,) and `coefficients` (width, n_outputs). `factor` holds
        the means and covariances of the basis columns on the training rows.
        """
