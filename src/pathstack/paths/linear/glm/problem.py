"""`GlmProblem`: the loss of a linear model on one training set."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from pathstack.losses.base import Loss
from pathstack.paths.linear.glm.matrix import ModelMatrix
from pathstack.utils.arrays import FloatArray, IntArray, iter_slices

_BLOCK_VALUES = 2**20


@dataclass(frozen=True)
class Evaluation:
    """The loss and its derivatives at coefficients of shape (width, n_outputs).

    `row_hessians` has shape (n_rows, n_outputs), and includes the sample weights.
    """

    coefficients: FloatArray
    gradient: FloatArray
    row_hessians: FloatArray
    compute_loss: Callable[[], float]

    @cached_property
    def loss(self) -> float:
        """Computed on demand: it costs as much as the derivatives, and is seldom needed."""
        return self.compute_loss()


@dataclass(frozen=True)
class GlmProblem:
    """The columns of `matrix` are the intercept, the forced columns and then the free columns.

    Attributes
    ----------
    target : ndarray of shape (n_rows, n_outputs)
    starts : ndarray of shape (n_terms + 1,)
        The first column of each free term.
    signs : ndarray of shape (width,)
        1 or -1 for a coefficient of constrained sign, otherwise 0.
    null_intercept : ndarray of shape (n_outputs,)
    row_count : int
        The number of training rows. For least squares, `matrix` is their R factor.
    curvature : float
        The sum of the rows' Hessians under the null model. Ridge penalties are relative to it.
    """

    matrix: ModelMatrix
    target: FloatArray
    weights: FloatArray
    loss: Loss
    starts: IntArray
    signs: FloatArray
    null_intercept: FloatArray
    row_count: int
    curvature: float

    @property
    def width(self) -> int:
        return self.matrix.width

    @property
    def n_outputs(self) -> int:
        return self.target.shape[1]

    @property
    def n_baseline_columns(self) -> int:
        return int(self.starts[0])

    @property
    def is_wide(self) -> bool:
        return self.width > self.row_count

    def evaluate_loss(self, coefficients: FloatArray) -> Evaluation:
        raw = self.matrix.multiply_coefficients(coefficients)
        gradients, hessians = self.loss.compute_gradient_hessian(self.target, raw)
        if self._is_weighted:
            gradients, hessians = (array * self.weights[:, None] for array in (gradients, hessians))
        gradient = self.matrix.multiply_transposed(gradients)
        return Evaluation(coefficients, gradient, hessians, partial(self._compute_loss, raw))

    @cached_property
    def _is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    def _compute_loss(self, raw: FloatArray) -> float:
        loss = float(self.weights @ self.loss.compute_loss(self.target, raw))
        return loss / 2 if self.loss.is_deviance else loss

    def prepend_baseline_columns(self, free_columns: IntArray) -> IntArray:
        """Return the index in this problem of each column of `select_columns`."""
        return np.append(np.arange(self.n_baseline_columns), free_columns)

    def select_columns(self, free_columns: IntArray, starts: IntArray) -> GlmProblem:
        """Return the problem in the baseline and `free_columns`, whose terms have `starts`."""
        columns = self.prepend_baseline_columns(free_columns)
        return replace(
            self,
            matrix=self.matrix.take_columns(columns),
            starts=self.n_baseline_columns + starts,
            signs=self.signs[columns],
        )

    def rotate_columns(self, loadings: FloatArray) -> GlmProblem:
        """Return the problem whose free columns are `free columns @ loadings`, each a term."""
        transform = self.embed_loadings(loadings)
        return replace(
            self,
            matrix=ModelMatrix.from_dense(self.matrix.multiply_coefficients(transform).T),
            starts=np.arange(self.n_baseline_columns, transform.shape[1] + 1),
            signs=np.zeros(transform.shape[1]),
        )

    def embed_loadings(self, loadings: FloatArray) -> FloatArray:
        """Return the matrix that maps the coefficients of `rotate_columns` to this problem's."""
        n_baseline = self.n_baseline_columns
        transform = np.zeros(np.add(loadings.shape, n_baseline))
        transform[:n_baseline, :n_baseline] = np.eye(n_baseline)
        transform[n_baseline:, n_baseline:] = loadings
        return transform

    def compute_r_factor(self, row_weights: FloatArray) -> FloatArray:
        """Return the R factor of the weighted matrix."""
        factor = np.zeros((0, self.width))
        block_size = max(_BLOCK_VALUES // self.width, 4 * self.width)
        for rows in iter_slices(self.matrix.n_rows, block_size):
            block = self.matrix.to_array(rows) * np.sqrt(row_weights[rows, None])
            factor = np.linalg.qr(np.vstack([factor, block]), mode="r")
        return factor
