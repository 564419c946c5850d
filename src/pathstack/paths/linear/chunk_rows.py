"""`ChunkRows`: encoded rows of a table that is read in chunks."""

from typing import NamedTuple

import numpy as np

from pathstack.data.schema import Schema
from pathstack.data.schema_merging import recode_matrix
from pathstack.utils.arrays import FloatArray, IntArray


class ChunkRows(NamedTuple):
    """`positions` are row indices in the whole table. Without groups, `group_ids` are all 0."""

    positions: IntArray
    X: FloatArray
    y: FloatArray
    weights: FloatArray
    group_ids: IntArray

    def take_rows(self, indices: IntArray) -> ChunkRows:
        return ChunkRows(*(array[indices] for array in self))

    def append_rows(self, other: ChunkRows) -> ChunkRows:
        return ChunkRows(*map(np.concatenate, zip(self, other)))

    def take_target_extremes(self) -> ChunkRows:
        """Return the rows with the minimum and the maximum of `y`, without features."""
        extremes = self.take_rows(np.array([self.y.argmin(), self.y.argmax()]))
        return extremes._replace(X=np.empty((2, 0)))

    def recode_features(self, old: Schema, new: Schema) -> ChunkRows:
        return self._replace(X=recode_matrix(self.X, old, new))
