"""Penalties, each with a solver for itself plus a quadratic model of the loss.

Coefficients have shape (width, n_outputs). The Hessian is block diagonal, with shape
(n_outputs, width, width), so each output is solved separately.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import numpy as np
from scipy.linalg import lapack, solve_triangular
lazy from scipy import optimize

from pathstack.paths.linear.coordinate_descent import GroupLasso, compute_group_norms
from pathstack.utils.arrays import FloatArray, IntArray

# Maps coefficients, the loss's gradient there and a tolerance to the model's minimizer.
type StepSolver = Callable[[FloatArray, FloatArray, float], FloatArray]

_MIN_THRESHOLD = 1e-100  # a threshold of 0 would exclude its group


class Penalty(Protocol):
    def compute_value(self, coefficients: FloatArray) -> float: ...

    def create_step_solver(self, hessian: FloatArray) -> StepSolver: ...


@dataclass(frozen=True)
class RidgePenalty:
    """Half the sum of `precisions * coefficients**2`. Both fields have shape (width,)."""

    precisions: FloatArray
    signs: FloatArray

    def compute_value(self, coefficients: FloatArray) -> float:
        return 0.5 * float(self.precisions @ (coefficients**2).sum(axis=1))

    def create_step_solver(self, hessian: FloatArray) -> StepSolver:
        system = _add_to_diagonals(hessian, self.precisions)
        if self.signs.any():
            order = np.argsort(self.signs != 0, kind="stable")
            upper = np.linalg.cholesky(system[0][np.ix_(order, order)]).T
            return partial(self._solve_with_signs, hessian[0], order, upper)
        return partial(self._solve_unconstrained, np.linalg.cholesky(system))

    def _solve_unconstrained(
        self, factors: FloatArray, coefficients: FloatArray, gradient: FloatArray, tolerance: float
    ) -> FloatArray:
        gradient = gradient + self.precisions[:, None] * coefficients
        steps = [lapack.dpotrs(lower.T, column)[0] for lower, column in zip(factors, gradient.T)]
        solution = coefficients - np.transpose(steps)
        if len(factors) > 1:  # softmax ignores a common shift, and centering minimizes the penalty
            solution -= solution.mean(axis=1, keepdims=True)
        return solution

    def _solve_with_signs(
        self,
        hessian: FloatArray,
        order: IntArray,
        upper: FloatArray,
        coefficients: FloatArray,
        gradient: FloatArray,
        tolerance: float,
    ) -> FloatArray:
        """The constrained columns are last in `order`, so they form a trailing NNLS problem."""
        target = solve_triangular(upper, (hessian @ coefficients - gradient)[order, 0], trans="T")
        split = len(order) - np.count_nonzero(self.signs)
        signs = self.signs[order[split:]]
        magnitudes = optimize.nnls(
            upper[split:, split:] * signs, target[split:], maxiter=30 * len(signs)
        )[0]
        remainder = target[:split] - upper[:split, split:] @ (magnitudes * signs)
        solution = np.empty_like(coefficients)
        solution[order[split:], 0] = magnitudes * signs
        solution[order[:split], 0] = solve_triangular(upper[:split, :split], remainder)
        return solution


class _ReducedLasso:
    """The group lasso of one output, with the columns outside all groups eliminated."""

    def __init__(self, hessian: FloatArray, groups: LassoGroups) -> None:
        self._inside, self._outside = inside, outside = groups.columns, groups.other_columns
        cross = hessian[outside][:, inside]
        self._outside_inverse = np.linalg.inv(hessian[outside][:, outside])
        self._regression = self._outside_inverse @ cross
        schur_complement = hessian[inside][:, inside] - cross.T @ self._regression
        self._solver = GroupLasso(
            schur_complement, groups.starts, is_gram=True, signs=groups.signs[inside]
        )

    def solve_step(
        self, start: FloatArray, gradient: FloatArray, thresholds: FloatArray, tolerance: float
    ) -> FloatArray:
        inside, outside, solution = self._inside, self._outside, start.copy()
        residual = gradient[outside] @ self._regression - gradient[inside]
        solutions, _ = self._solver.solve_path(residual, thresholds[None], tolerance, start[inside])
        solution[inside] = solutions[0]
        solution[outside] -= self._outside_inverse @ gradient[outside]
        solution[outside] -= self._regression @ (solution[inside] - start[inside])
        return solution


@dataclass
class LassoGroups:
    """The groups of a lasso path: group g has the columns `columns[starts[g]:starts[g + 1]]`.

    `baseline` is the ridge penalty of the baseline's columns. The decomposition of the latest
    Hessian is cached, since it serves every threshold.
    """

    columns: IntArray
    starts: IntArray
    baseline: RidgePenalty
    _hessian: FloatArray | None = None
    _solvers: list[_ReducedLasso] = field(default_factory=list)

    @property
    def signs(self) -> FloatArray:
        return self.baseline.signs

    @property
    def other_columns(self) -> IntArray:
        return np.delete(np.arange(len(self.signs)), self.columns)

    def compute_norms(self, values: FloatArray) -> FloatArray:
        """Return each group's norm, of shape (n_groups, n_outputs)."""
        return compute_group_norms(values[self.columns] ** 2, self.starts)

    def get_solvers(self, hessian: FloatArray) -> list[_ReducedLasso]:
        if hessian is not self._hessian:
            system = _add_to_diagonals(hessian, self.baseline.precisions)
            self._hessian, self._solvers = hessian, [_ReducedLasso(block, self) for block in system]
        return self._solvers


@dataclass(frozen=True)
class LassoPenalty:
    """The sum over groups and outputs of `thresholds` times the norm of the coefficients."""

    groups: LassoGroups
    thresholds: FloatArray

    def compute_value(self, coefficients: FloatArray) -> float:
        value = float(self.thresholds @ self.groups.compute_norms(coefficients).sum(axis=1))
        return value + self.groups.baseline.compute_value(coefficients)

    def create_step_solver(self, hessian: FloatArray) -> StepSolver:
        return partial(self._solve_system, self.groups.get_solvers(hessian))

    def _solve_system(
        self,
        solvers: list[_ReducedLasso],
        coefficients: FloatArray,
        gradient: FloatArray,
        tolerance: float,
    ) -> FloatArray:
        gradient = gradient + self.groups.baseline.precisions[:, None] * coefficients
        thresholds = np.maximum(self.thresholds, _MIN_THRESHOLD)
        solutions = [
            solver.solve_step(coefficients[:, output], gradient[:, output], thresholds, tolerance)
            for output, solver in enumerate(solvers)
        ]
        return np.transpose(solutions)


def _add_to_diagonals(matrices: FloatArray, values: FloatArray) -> FloatArray:
    result = matrices.copy()
    np.einsum("kii->ki", result)[...] += values
    return result
