"""Weights under any convex loss, by Newton's method.

The raw prediction is `baseline + intercept + sum(weights * (members - baseline))`. Each step
eliminates the intercept from the quadratic model, and solves the rest as constrained least squares.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pathstack.losses.base import Loss
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.response_scale import ResponseScaleLoss
from pathstack.solvers.active_set import solve_weights
from pathstack.solvers.base import WeightConstraint, WeightSolution
from pathstack.utils.arrays import BoolArray, FloatArray, safe_divide

_MAX_ITERATIONS = 40
_MAX_HALVINGS = 30
_TOLERANCE = 1e-6  # on an iteration's gain, relative to the objective
_QUANTILE_SMOOTHING = 0.05  # of the best member's median absolute residual


class _Curvature(NamedTuple):
    """The Hessian with the intercept eliminated, for rows whose weights sum to `weight_sum`."""

    reduced: FloatArray
    intercept_inverse: FloatArray
    coupling: FloatArray  # the change in the optimal intercept per unit of each weight, negated
    weight_sum: float


class NewtonWeightSolver:
    """Fits weights to one array of predictions, for any weighting of its rows.

    Parameters
    ----------
    predictions : ndarray of shape (n_rows, n_members, n_outputs)
    target : ndarray of shape (n_rows, n_outputs)
    best : int
        The member from which cold starts begin.
    """

    def __init__(self, predictions: FloatArray, target: FloatArray, loss: Loss, best: int) -> None:
        n_rows, n_members, _ = predictions.shape
        self.baseline, self.best, self.loss = predictions[:, 0].copy(), best, loss
        differences = np.ascontiguousarray(predictions.transpose(1, 0, 2)) - self.baseline
        self.differences = differences.reshape(n_members, -1)
        self.distances = np.einsum("ij,ij->i", self.differences, self.differences)
        self.target, self.intercept_penalty = target, 0.0
        self.has_intercept = not isinstance(loss, ResponseScaleLoss)
        if loss.is_classification:  # label smoothing by one uniform row bounds the weights
            self.target = (n_rows * target + 1 / max(loss.n_outputs, 2)) / (n_rows + 1)
            self.intercept_penalty = 1.0
        if isinstance(loss, QuantileLoss):
            errors = np.abs(target - predictions[:, best])
            scale = max(float(np.median(errors)), 0.2 * float(errors.mean())) or 1.0
            self.loss = replace(loss, smoothing=_QUANTILE_SMOOTHING * scale)
        self._curvature: _Curvature | None = None

    def predict_raw(self, weights: FloatArray, intercept: FloatArray) -> FloatArray:
        members = np.flatnonzero(weights)
        shifts = weights[members] @ self.differences[members]
        return self.baseline + shifts.reshape(self.baseline.shape) + intercept

    def fit_weights(
        self,
        row_weights: FloatArray,
        constraint: WeightConstraint,
        start: WeightSolution | None = None,
    ) -> WeightSolution:
        """`row_weights` sum to the number of independent rows. A warm start reuses the Hessian."""
        if start is None:
            weights, intercept = np.zeros(len(self.distances)), np.zeros(self.baseline.shape[1])
            if constraint.constraint != "ridge":
                weights[0] = 0.1 if constraint.includes_baseline else 0.0
                weights[self.best] += 1 - weights[0]
        else:
            weights, intercept = start.optimum, start.intercept
        is_variable = constraint.select_members(self.distances, float(np.median(self.distances)))
        weights = weights * is_variable
        objective = self._compute_objective(weights, intercept, row_weights)
        for _ in range(_MAX_ITERATIONS):
            weight_step, intercept_step = self._compute_step(
                weights, intercept, row_weights, constraint, is_variable, start is None
            )
            previous = objective
            for size in 0.5 ** np.arange(_MAX_HALVINGS):
                trial = weights + size * weight_step, intercept + size * intercept_step
                value = self._compute_objective(*trial, row_weights)
                if value <= objective:
                    (weights, intercept), objective = trial, value
                    break
            if previous - objective <= _TOLERANCE * abs(objective):
                break
        return self._finalize_solution(weights, intercept, objective, row_weights, constraint)

    def _compute_objective(
        self, weights: FloatArray, intercept: FloatArray, row_weights: FloatArray
    ) -> float:
        losses = self.loss.compute_loss(self.target, self.predict_raw(weights, intercept))
        total = float(row_weights @ losses) * (0.5 if self.loss.is_deviance else 1.0)
        return total + 0.5 * self.intercept_penalty * float(intercept @ intercept)

    def _compute_step(
        self,
        weights: FloatArray,
        intercept: FloatArray,
        row_weights: FloatArray,
        constraint: WeightConstraint,
        is_variable: BoolArray,
        update_hessian: bool,
    ) -> tuple[FloatArray, FloatArray]:
        raw = self.predict_raw(weights, intercept)
        gradient, hessian = self.loss.compute_gradient_hessian(self.target, raw)
        if update_hessian or self._curvature is None:
            self._curvature = self._compute_curvature(raw, hessian, row_weights)
        curvature = self._curvature
        gradient = gradient * (row_weights[:, None] * curvature.weight_sum / row_weights.sum())
        intercept_gradient = gradient.sum(axis=0) + self.intercept_penalty * intercept
        reduced_gradient = self.differences @ gradient.ravel()
        reduced_gradient -= curvature.coupling @ intercept_gradient

        diagonal = np.diag(curvature.reduced)
        optimum = np.zeros(len(weights))
        if is_variable.any():
            moments = (curvature.reduced @ weights - reduced_gradient)[is_variable]
            block = curvature.reduced[np.ix_(is_variable, is_variable)]
            gram = np.block([[block, moments[:, None]], [moments, diagonal.max()]])
            optimum[is_variable] = solve_weights(
                gram, constraint.constraint, bound=constraint.bound or 1, start=weights[is_variable]
            )
        step = optimum - weights
        return step, -curvature.intercept_inverse @ intercept_gradient - step @ curvature.coupling

    def _compute_curvature(
        self, raw: FloatArray, hessian: FloatArray, row_weights: FloatArray
    ) -> _Curvature:
        n_members, (n_rows, n_outputs) = len(self.differences), raw.shape
        factor = self.loss.compute_hessian_factor(raw)
        diagonal = hessian if factor is None else hessian + factor**2
        roots = np.sqrt(diagonal * row_weights[:, None])
        scaled = self.differences * roots.ravel()
        members_block = scaled @ scaled.T
        cross_block = np.einsum("mik,ik->mk", scaled.reshape(n_members, n_rows, -1), roots)
        intercept_block = np.diag((roots**2).sum(axis=0) + self.intercept_penalty + 1e-300)
        if factor is not None:
            factor = factor * np.sqrt(row_weights)[:, None]
            projected = np.einsum("mik,ik->mi", self.differences.reshape(-1, *raw.shape), factor)
            members_block -= projected @ projected.T
            cross_block -= projected @ factor
            intercept_block -= factor.T @ factor
        inverse = np.zeros((n_outputs, n_outputs))
        if self.has_intercept:
            inverse = np.linalg.inv(intercept_block)
        coupling = cross_block @ inverse
        # Cancellation can leave the reduced Hessian slightly indefinite.
        reduced = members_block - coupling @ cross_block.T + np.diag(1e-9 * np.diag(members_block))
        return _Curvature(reduced, inverse, coupling, float(row_weights.sum()))

    def _finalize_solution(
        self,
        optimum: FloatArray,
        intercept: FloatArray,
        objective: float,
        row_weights: FloatArray,
        constraint: WeightConstraint,
    ) -> WeightSolution:
        raw = self.predict_raw(optimum, intercept)
        gradient, hessian = self.loss.compute_gradient_hessian(self.target, raw)
        dispersion = float(
            safe_divide(np.sum(row_weights @ gradient**2), np.sum(row_weights @ hessian))
        )
        gain = 2 * (self._compute_objective(0 * optimum, 0 * intercept, row_weights) - objective)
        weights = constraint.finalize_weights(optimum, gain, dispersion)
        total = np.abs(optimum[1:]).sum()
        intercept = intercept * (np.abs(weights[1:]).sum() / total if total else 0.0)
        if isinstance(self.loss, QuantileLoss) and total:  # smoothing biases the intercept
            residuals = self.target - self.predict_raw(weights, 0 * intercept)
            intercept = self.loss.fit_intercept_only(residuals, row_weights)
        return WeightSolution(weights, optimum, intercept)
