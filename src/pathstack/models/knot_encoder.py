"""`KnotEncoder`: maps feature values to fractional rows of a network's embedding tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.models.base import check_array_field, check_consistent
from pathstack.utils.arrays import (
    BoolArray,
    Float32Array,
    FloatArray,
    IntArray,
    iter_slices,
    to_contiguous,
)
lazy from pathstack.models.neural_kernels import compute_positions

EXTRA_ROWS = 2  # after the rows of the knots: other categories, then missing values
_MAX_KNOTS = 2**16  # float32 holds every position exactly up to here
_BLOCK_ROWS = 1024


@dataclass(frozen=True)
class KnotEncoder:
    """Sorted knots for each feature that a network reads.

    A number between knots k and k + 1 gets a position between k and k + 1, and a number outside
    them that of the nearest. The knots of a categorical feature are its frequent category codes.
    With n knots, any other category gets position n, and a missing value gets n + 1.

    Attributes
    ----------
    features : ndarray of shape (n_encoded,)
        Indices of the features in the schema.
    is_nominal : ndarray of shape (n_encoded,)
        Whether a feature is categorical and unordered.
    offsets : ndarray of shape (n_encoded + 1,)
        The knots of feature j are `knots[offsets[j]:offsets[j + 1]]`.
    knots : ndarray of shape (n_knots,)
    """

    features: IntArray
    is_nominal: BoolArray
    offsets: IntArray
    knots: FloatArray

    @classmethod
    def from_knots(
        cls, features: IntArray, is_nominal: BoolArray, knots: Sequence[FloatArray]
    ) -> Self:
        return cls(features, is_nominal, np.cumsum([0, *map(len, knots)]), np.concatenate(knots))

    @property
    def row_counts(self) -> IntArray:
        """The number of rows in each feature's embedding table."""
        return np.diff(self.offsets) + EXTRA_ROWS

    def get_knots(self, index: int) -> FloatArray:
        return self.knots[self.offsets[index] : self.offsets[index + 1]]

    def select_columns(self, columns: IntArray) -> Self:
        """Return the encoder that produces only these columns of the positions."""
        knots = [self.get_knots(column) for column in columns]
        return self.from_knots(self.features[columns], self.is_nominal[columns], knots)

    def transform(self, X: FloatArray) -> Float32Array:
        """Return positions of shape (n_rows, n_encoded)."""
        positions = np.empty((len(X), len(self.features)), np.float32)
        indices = np.empty(_BLOCK_ROWS, np.int64)
        for rows in iter_slices(len(X), _BLOCK_ROWS):
            values = to_contiguous(X[rows].take(self.features, axis=1))
            compute_positions(
                values, self.knots, self.offsets, self.is_nominal, indices, positions[rows]
            )
        return positions

    def validate_fields(self, schema: Schema) -> None:
        count = self.features.size
        check_array_field(self.features, np.int64, (count,), "network features")
        check_consistent(count > 0 and self.features.min() >= 0, "network features")
        check_consistent(self.features < len(schema.columns), "network features")
        check_array_field(self.is_nominal, np.bool_, (count,), "network features")
        check_array_field(self.offsets, np.int64, (count + 1,), "knots")
        check_consistent((self.offsets >= 0) & (self.offsets <= self.knots.size), "knots")
        knot_counts = np.diff(self.offsets)
        check_consistent((knot_counts > 0) & (knot_counts <= _MAX_KNOTS), "knots")
        check_array_field(self.knots, np.float64, (self.offsets[-1],), "knots")
        check_consistent(np.abs(self.knots) < np.finfo(np.float64).max / 2, "knots")
        check_consistent(
            [(np.diff(self.get_knots(index)) >= 0).all() for index in range(count)], "knots"
        )
