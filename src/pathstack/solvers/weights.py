"""Fitting and scoring weights fold by fold, with the solver that suits the loss."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from pathstack.losses.base import Loss
from pathstack.solvers.active_set import compute_member_rss, compute_stack_rss
from pathstack.solvers.base import WeightConstraint, WeightSolution
from pathstack.solvers.least_squares import fit_weights
from pathstack.solvers.newton import NewtonWeightSolver
from pathstack.utils.arrays import FloatArray, IntArray

_MAX_FOLD_LOSS_RATIO = 1e3
_RIDGE_BOUNDS = (0.01, 0.04, 0.15, 0.5, 2.0)


class FoldObjective(ABC):
    """The out-of-fold loss, as a function of the weights.

    Attributes
    ----------
    member_losses : ndarray of shape (n_folds, n_members)
        Each member's total weighted loss in each fold.
    weight_sums : ndarray of shape (n_folds,)
    """

    member_losses: FloatArray
    weight_sums: FloatArray
    constraint: WeightConstraint

    def _exclude_unstable_members(self) -> None:
        """Exclude members whose loss diverges in one fold, as that of a collinear fit can."""
        losses = self.member_losses
        typical = np.maximum(np.median(losses, axis=0), losses[:, 0].sum())
        unstable = np.flatnonzero(losses.max(axis=0) > _MAX_FOLD_LOSS_RATIO * typical)
        if len(unstable) < losses.shape[1] - 1:
            self.constraint = replace(self.constraint, excluded_members=tuple(unstable.tolist()))

    @abstractmethod
    def fit(
        self, fold_scales: FloatArray, n_rows: float, start: WeightSolution | None = None
    ) -> WeightSolution:
        """Minimise the sum of the folds' losses times `fold_scales`; `n_rows` are independent."""

    @abstractmethod
    def compute_loss(self, fold: int, solution: WeightSolution) -> float:
        """Return the total weighted loss of one fold."""


class GramObjective(FoldObjective):
    """Squared error, from one Gram matrix per fold."""

    def __init__(
        self, grams: FloatArray, weight_sums: FloatArray, constraint: WeightConstraint
    ) -> None:
        self.grams, self.weight_sums, self.constraint = grams, weight_sums, constraint
        self.member_losses = np.array([compute_member_rss(gram) for gram in grams])
        self._exclude_unstable_members()

    def fit(
        self, fold_scales: FloatArray, n_rows: float, start: WeightSolution | None = None
    ) -> WeightSolution:
        grams = self.grams[fold_scales > 0]
        grams *= fold_scales[fold_scales > 0, None, None]
        return fit_weights(grams, n_rows, self.constraint, start=start)

    def compute_loss(self, fold: int, solution: WeightSolution) -> float:
        return compute_stack_rss(self.grams[fold], solution.weights)


class RowObjective(FoldObjective):
    """Any loss, from predictions of shape (n_rows, n_members, n_outputs) and each row's fold."""

    def __init__(
        self,
        predictions: FloatArray,
        target: FloatArray,
        weights: FloatArray,
        folds: IntArray,
        loss: Loss,
        constraint: WeightConstraint,
    ) -> None:
        self.predictions, self.target, self.weights = predictions, target, weights
        self.folds, self.loss, self.constraint = folds, loss, constraint
        self.weight_sums = np.bincount(folds, weights)
        self.fold_rows = [np.flatnonzero(folds == fold) for fold in range(len(self.weight_sums))]
        self.member_losses = np.array(
            [
                weights[rows] @ loss.compute_loss(target[rows, None], predictions[rows])
                for rows in self.fold_rows
            ]
        )
        self._exclude_unstable_members()
        first = constraint.first_member
        best = first + int(np.argmin(self.member_losses.sum(axis=0)[first:]))
        self.solver = NewtonWeightSolver(predictions, target, loss, best)
        if constraint.constraint == "ridge" and constraint.bound is None:
            bound = min(_RIDGE_BOUNDS, key=self._score_bound) if len(self.fold_rows) > 1 else 1.0
            self.constraint = replace(self.constraint, bound=bound)

    def _score_bound(self, bound: float) -> float:
        """Return the loss of fitting on alternate folds and testing on the others."""
        constraint, total = replace(self.constraint, bound=bound), 0.0
        for parity in (0, 1):
            solution = self.solver.fit_weights(
                self.weights * (self.folds % 2 != parity), constraint
            )
            total += sum(
                self.compute_loss(k, solution) for k in range(parity, len(self.fold_rows), 2)
            )
        return total

    def fit(
        self, fold_scales: FloatArray, n_rows: float, start: WeightSolution | None = None
    ) -> WeightSolution:
        weights = self.weights * fold_scales[self.folds]
        return self.solver.fit_weights(weights * (n_rows / weights.sum()), self.constraint, start)

    def compute_loss(self, fold: int, solution: WeightSolution) -> float:
        rows = self.fold_rows[fold]
        raw = combine_members(self.predictions[rows], solution)
        return float(self.weights[rows] @ self.loss.compute_loss(self.target[rows], raw))


def combine_members(predictions: FloatArray, solution: WeightSolution) -> FloatArray:
    """Return the stack's raw predictions, with shape (n_rows, n_outputs)."""
    members, baseline = np.flatnonzero(solution.weights), predictions[:, 0]
    differences = predictions[:, members] - baseline[:, None]
    shifts = np.einsum("imk,m->ik", differences, solution.weights[members])
    return baseline + shifts + solution.intercept


def compute_gram(predictions: FloatArray, y: FloatArray, weights: FloatArray) -> FloatArray:
    """Return the weighted Gram matrix of [members - baseline, y - baseline], for one output."""
    columns = np.column_stack([predictions[:, :, 0], y])
    columns -= predictions[:, 0]
    columns *= np.sqrt(weights)[:, None]
    return columns.T @ columns


def fit_stack_weights(
    predictions: FloatArray,
    target: FloatArray,
    sample_weights: FloatArray,
    loss: Loss,
    constraint: WeightConstraint,
) -> WeightSolution:
    """Fit weights to raw `predictions` of shape (n_rows, n_members, n_outputs), baseline first."""
    if loss.is_least_squares:
        gram = compute_gram(predictions, target[:, 0], sample_weights)
        return fit_weights(gram[None], len(target), constraint)
    folds = np.zeros(len(target), dtype=np.int64)
    objective = RowObjective(predictions, target, sample_weights, folds, loss, constraint)
    return objective.fit(np.ones(1), len(target))
