"""The `GlmProblem` of each fold, built from the rows or, for least squares, from R factors."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
lazy from scipy import sparse

from pathstack.data.dataset import Dataset
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.squared_error import SquaredError
from pathstack.paths.linear.config import LinearConfig
from pathstack.paths.linear.fold_factors import FoldFactors, get_block_size
from pathstack.paths.linear.glm.matrix import ModelMatrix
from pathstack.paths.linear.glm.problem import GlmProblem
from pathstack.paths.linear.glm.quantile import smooth_quantile_problem
from pathstack.paths.linear.problem import compute_inverse_scales
from pathstack.paths.linear.r_factor import RFactor
from pathstack.utils.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    hash_keys,
    iter_slices,
    take_matrix_rows,
)

_MAX_SPARSE_DENSITY = 0.1
_MIN_SPARSE_COLUMNS = 24
_SAMPLE_VALUES = 2**18  # for the density of each column, and for effect sizes


@dataclass(frozen=True)
class TrainingSet:
    """A problem whose columns, after the intercept, are `(columns - center) * inverse_scales`.

    Both arrays are in the order of the problem's columns. `target_mean` has been subtracted from
    the target.
    """

    problem: GlmProblem
    center: FloatArray
    inverse_scales: FloatArray
    target_mean: float = 0.0


class TrainingSets(Protocol):
    @property
    def factor(self) -> RFactor:
        """The moments of the basis columns on all rows."""

    def build_training_set(self, fold: int | None) -> TrainingSet: ...


def get_column_order(config: LinearConfig) -> IntArray:
    """Return the basis column of each of a problem's columns after the intercept."""
    return np.append(config.terms.forced, config.terms.free)


def _transform_columns(config: LinearConfig, matrix: FloatArray) -> FloatArray:
    return config.constraints.transform_columns(matrix) if config.constraints else matrix


def _build_problem(
    config: LinearConfig, matrix: ModelMatrix, target: FloatArray, weights: FloatArray
) -> GlmProblem:
    """Return the least-squares problem with these rows."""
    signs = config.constraints.signs if config.constraints else np.zeros(config.basis.width)
    return GlmProblem(
        matrix=matrix,
        target=np.asfortranarray(target),
        weights=weights,
        loss=SquaredError(),
        starts=config.terms.starts + len(config.terms.forced) + 1,
        signs=np.append(0.0, signs[get_column_order(config)]),
        null_intercept=np.zeros(target.shape[1]),
        row_count=len(weights),
        curvature=float(weights.sum()),
    )


@dataclass(frozen=True)
class FactorTrainingSets:
    """Least-squares problems on the rows of centered R factors, whose intercept column is 0."""

    config: LinearConfig
    factors: FoldFactors

    @property
    def factor(self) -> RFactor:
        return self.factors.full

    def build_training_set(self, fold: int | None) -> TrainingSet:
        config, order = self.config, get_column_order(self.config)
        factor = self.factors.get_train_factor(fold)
        factor = factor if config.intercept else factor.undo_centering()
        rows = factor.compute_matrix()
        columns = _transform_columns(config, rows[:, :-1])
        center = _transform_columns(config, factor.mean[None, :-1])[0]
        deviations = np.linalg.norm(columns, axis=0) / np.sqrt(factor.weight_sum)
        inverse_scales = compute_inverse_scales(config.basis, deviations, center)
        scaled = np.vstack([np.zeros(len(rows)), (columns * inverse_scales).T[order]])
        problem = _build_problem(
            config, ModelMatrix.from_dense(scaled), rows[:, -1:], np.ones(len(rows))
        )
        problem = replace(problem, row_count=factor.row_count, curvature=factor.weight_sum)
        return TrainingSet(problem, center[order], inverse_scales[order], factor.mean[-1])


class RowTrainingSets:
    """Problems on the rows of a dataset, of which at most `max_rows` are used."""

    def __init__(self, config: LinearConfig, dataset: Dataset, max_rows: int | None) -> None:
        self._config, self._dataset = config, dataset
        self._rows = np.arange(len(dataset.y))
        if max_rows is not None and len(self._rows) > max_rows:
            keys = hash_keys(self._rows, dataset.seed)
            self._rows = np.sort(np.argpartition(keys, max_rows)[:max_rows])
        self._weights = dataset.weights[self._rows]
        self._build_matrix()

    def _expand_rows(self, rows: IntArray) -> FloatArray:
        return self._config.basis.expand_features(take_matrix_rows(self._dataset.X, rows))

    def _find_sparse_columns(self, sample: FloatArray) -> BoolArray:
        is_sparse = np.count_nonzero(sample, axis=0) <= _MAX_SPARSE_DENSITY * len(sample)
        return np.asarray(is_sparse & (np.count_nonzero(is_sparse) >= _MIN_SPARSE_COLUMNS))

    def _build_matrix(self) -> None:
        """Expand, center and scale the rows. Sparse columns are not centered."""
        config, rows, order = self._config, self._rows, get_column_order(self._config)
        width = config.basis.width
        sample = rows[:: max(len(rows) // max(_SAMPLE_VALUES // (width + 1), 500), 1)]
        sample_columns = self._expand_rows(sample)
        self.factor = RFactor.from_rows(
            sample_columns, self._dataset.y[sample], self._dataset.weights[sample], is_tall=False
        )
        is_sparse = self._find_sparse_columns(_transform_columns(config, sample_columns))[order]
        dense_columns, sparse_columns = order[~is_sparse], order[is_sparse]
        dense, blocks = np.full((len(dense_columns) + 1, len(rows)), float(config.intercept)), []
        for span in iter_slices(len(rows), get_block_size(width)):
            block = _transform_columns(config, self._expand_rows(rows[span]))
            dense[1:, span] = block.T[dense_columns]
            if len(sparse_columns):
                blocks.append(sparse.csr_array(block[:, sparse_columns]))
        compressed = sparse.vstack(blocks).T.tocsr() if blocks else None
        indices = np.arange(1, width + 1)
        matrix = ModelMatrix(
            dense, np.append(0, indices[~is_sparse]), compressed, indices[is_sparse]
        )

        weight_fractions = (self._weights / self._weights.sum())[:, None]
        center = np.zeros(width)
        if config.intercept:
            origin = dense[1:, :1].copy()  # subtracting it makes a constant column exactly 0
            dense[1:] -= origin
            shift = dense[1:] @ weight_fractions
            dense[1:] -= shift
            center[dense_columns] = (origin + shift)[:, 0]
        deviations = np.empty(width)
        deviations[order] = np.sqrt(matrix.compute_gram_diagonals(weight_fractions)[1:, 0])
        inverse_scales = compute_inverse_scales(config.basis, deviations, center)
        dense[1:] *= inverse_scales[dense_columns, None]
        if compressed is not None:
            compressed.data *= np.repeat(inverse_scales[sparse_columns], np.diff(compressed.indptr))
        self._matrix, self._center = matrix, center[order]
        self._inverse_scales = inverse_scales[order]

    def build_training_set(self, fold: int | None) -> TrainingSet:
        dataset, loss = self._dataset, self._dataset.loss
        matrix, target, weights = self._matrix, dataset.target[self._rows], self._weights
        if fold is not None:
            rows = np.flatnonzero(dataset.get_fold_weights(fold)[self._rows])
            matrix, target, weights = matrix.take_rows(rows), target[rows], weights[rows]
        intercept = np.zeros(loss.n_outputs)
        if self._config.intercept:
            intercept = loss.fit_intercept_only(target, weights)
            target = _impute_constant_outputs(target, loss.apply_inverse_link(intercept))
        problem = _build_problem(self._config, matrix, target, weights)
        problem = replace(problem, loss=loss, null_intercept=intercept)
        if isinstance(loss, QuantileLoss):
            problem = smooth_quantile_problem(problem, loss.quantile)
        null_raw = np.broadcast_to(intercept, target.shape)
        hessians = problem.loss.compute_gradient_hessian(target, null_raw)[1]
        problem = replace(problem, curvature=float((weights @ hessians).mean()))
        return TrainingSet(problem, self._center, self._inverse_scales)


def _impute_constant_outputs(target: FloatArray, null_mean: FloatArray) -> FloatArray:
    """Give an absent class, or all-zero counts, the null model's mean, so the optimum is finite."""
    is_constant = ~np.any(target != target[0], axis=0)
    if not is_constant.any():
        return target
    return np.where(is_constant, null_mean, target * (1 - null_mean[is_constant].sum()))
