"""`ModelMatrix`: a design matrix whose mostly-zero columns are stored sparsely."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy import sparse

from pathstack.utils.arrays import FloatArray, IntArray, iter_slices

_BLOCK_VALUES = 2**16


@dataclass(frozen=True)
class ModelMatrix:
    """A matrix of shape (n_rows, width), stored transposed.

    Attributes
    ----------
    dense : ndarray of shape (n_dense, n_rows)
    dense_indices : ndarray of shape (n_dense,)
        The index of each dense column in the matrix.
    compressed : csr_array of shape (n_sparse, n_rows) or None
    compressed_indices : ndarray of shape (n_sparse,)
    """

    dense: FloatArray
    dense_indices: IntArray
    compressed: Any
    compressed_indices: IntArray

    @staticmethod
    def from_dense(columns: FloatArray) -> ModelMatrix:
        """`columns` has shape (width, n_rows)."""
        return ModelMatrix(
            np.ascontiguousarray(columns), np.arange(len(columns)), None, np.arange(0)
        )

    @property
    def width(self) -> int:
        return len(self.dense_indices) + len(self.compressed_indices)

    @property
    def n_rows(self) -> int:
        return self.dense.shape[1]

    @cached_property
    def _compressed_rows(self) -> Any:
        return self.compressed.T.tocsr()

    def take_rows(self, rows: IntArray) -> ModelMatrix:
        compressed = None if self.compressed is None else self._compressed_rows[rows].T.tocsr()
        dense = self.dense.take(rows, axis=1)
        return ModelMatrix(dense, self.dense_indices, compressed, self.compressed_indices)

    def take_columns(self, columns: IntArray) -> ModelMatrix:
        new_indices = np.full(self.width, -1)
        new_indices[columns] = np.arange(len(columns))
        dense_indices = new_indices[self.dense_indices]
        compressed_indices = new_indices[self.compressed_indices]
        kept = np.flatnonzero(compressed_indices >= 0)
        return ModelMatrix(
            self.dense[dense_indices >= 0],
            dense_indices[dense_indices >= 0],
            self.compressed[kept] if len(kept) else None,
            compressed_indices[kept],
        )

    def to_array(self, rows: slice = slice(None)) -> FloatArray:
        """Return some rows as an array of shape (n_rows, width)."""
        dense = self.dense[:, rows].T
        array = np.empty((len(dense), self.width))
        array[:, self.dense_indices] = dense
        if self.compressed is not None:
            array[:, self.compressed_indices] = self._compressed_rows[rows].toarray()
        return array

    def multiply_coefficients(self, coefficients: FloatArray) -> FloatArray:
        """Return `matrix @ coefficients` in Fortran order, which suits reductions over outputs."""
        product = (coefficients[self.dense_indices].T @ self.dense).T
        if self.compressed is not None:
            product += self._compressed_rows @ coefficients[self.compressed_indices]
        return product

    def multiply_transposed(self, values: FloatArray) -> FloatArray:
        """Return `matrix.T @ values` for values of shape (n_rows, n_outputs)."""
        product = np.empty((self.width, values.shape[1]))
        product[self.dense_indices] = self.dense @ values
        if self.compressed is not None:
            product[self.compressed_indices] = self.compressed @ values
        return product

    def compute_gram_diagonals(self, weights: FloatArray) -> FloatArray:
        """Return the diagonal of `compute_gram` for each column of `weights`."""
        compressed = None if self.compressed is None else self.compressed.power(2)
        squares = ModelMatrix(
            self.dense**2, self.dense_indices, compressed, self.compressed_indices
        )
        return squares.multiply_transposed(weights)

    def compute_gram(self, weights: FloatArray) -> FloatArray:
        """Return `matrix.T @ diag(weights) @ matrix`, for non-negative weights."""
        n_dense, root_weights = len(self.dense), np.sqrt(weights)
        gram = np.zeros((self.width, self.width))
        for rows in iter_slices(self.n_rows, max(_BLOCK_VALUES // max(n_dense, 1), 1024)):
            block = self.dense[:, rows] * root_weights[rows]
            gram[:n_dense, :n_dense] += block @ block.T
        if self.compressed is not None:
            values = self.compressed.data * weights[self.compressed.indices]
            structure = self.compressed.indices, self.compressed.indptr
            weighted = sparse.csr_array((values, *structure), shape=self.compressed.shape)
            gram[n_dense:, :n_dense] = weighted @ self._dense_rows
            gram[:n_dense, n_dense:] = gram[n_dense:, :n_dense].T
            gram[n_dense:, n_dense:] = (weighted @ self._compressed_rows).toarray()
        order = np.argsort(np.append(self.dense_indices, self.compressed_indices))
        return gram if (np.diff(order) == 1).all() else gram[order][:, order]

    @cached_property
    def _dense_rows(self) -> FloatArray:
        return np.ascontiguousarray(self.dense.T)
