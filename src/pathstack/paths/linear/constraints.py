"""`SignConstraints`: monotonic constraints expressed as signs of coefficients."""

from dataclasses import dataclass, replace

import numpy as np

from pathstack.paths.linear.design import NUMERIC_CODE, Design
from pathstack.utils.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class SignConstraints:
    """Constraints on the coefficients of basis columns.

    The effects of an ordered feature are monotonic if their increments have one sign. The
    increments are the coefficients of the cumulative indicators `code >= c`.

    Attributes
    ----------
    signs : ndarray of shape (width,)
        1 or -1 for a constrained coefficient or increment, otherwise 0.
    ordered_columns : tuple of ndarray
        The indicator columns of each constrained ordered feature.
    """

    signs: FloatArray
    ordered_columns: tuple[IntArray, ...] = ()

    @staticmethod
    def from_design(design: Design, monotonic: IntArray | None) -> SignConstraints | None:
        if monotonic is None:
            return None
        is_signed = (design.codes == NUMERIC_CODE) | (design.codes > 0)
        is_ordered = (design.schema.category_counts > 0) & (monotonic != 0)
        return SignConstraints(
            signs=np.where(is_signed, monotonic[design.feature_indices], 0.0),
            ordered_columns=tuple(
                map(design.get_indicator_columns, np.flatnonzero(is_ordered).tolist())
            ),
        )

    def append_signs(self, signs: FloatArray) -> SignConstraints:
        """Return the constraints of a basis with further columns."""
        return replace(self, signs=np.append(self.signs, signs))

    def transform_columns(self, matrix: FloatArray) -> FloatArray:
        """Return a copy of a matrix of basis columns, with cumulative indicators."""
        matrix = matrix.copy()
        for columns in self.ordered_columns:
            matrix[:, columns[::-1]] = np.cumsum(matrix[:, columns[::-1]], axis=1)
        return matrix

    def restore_means(self, means: FloatArray) -> FloatArray:
        """Map the means of transformed columns to those of basis columns."""
        means = means.copy()
        for columns in self.ordered_columns:
            means[columns] = -np.diff(means[columns], append=0.0)
        return means

    def accumulate_increments(self, coefficients: FloatArray) -> FloatArray:
        """Map coefficients of transformed columns, along axis 0, to those of basis columns."""
        coefficients = coefficients.copy()
        for columns in self.ordered_columns:
            coefficients[columns] = np.cumsum(coefficients[columns], axis=0)
        return coefficients

    def clip_coefficients(self, coefficients: FloatArray) -> FloatArray:
        """Set to 0 each coefficient or increment of the wrong sign; shape (width, n_outputs)."""
        increments = coefficients.copy()
        for columns in self.ordered_columns:
            increments[columns] = np.diff(coefficients[columns], axis=0, prepend=0.0)
        return self.accumulate_increments(clip_to_signs(increments, self.signs))


def clip_to_signs(coefficients: FloatArray, signs: FloatArray) -> FloatArray:
    return np.where(coefficients * signs[:, None] < 0, 0.0, coefficients)
