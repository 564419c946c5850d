"""Penalized iteratively reweighted least squares, as a proximal Newton method.

The gradient is always exact, so the Hessian only affects the rate of convergence. It is reused
along a path until the rows' weights have drifted, and it omits the blocks between classes.
Anderson acceleration compensates for both.
"""

from typing import NamedTuple

import numpy as np

from pathstack.paths.linear.constraints import clip_to_signs
from pathstack.paths.linear.glm.penalties import Penalty, StepSolver
from pathstack.paths.linear.glm.problem import GlmProblem
from pathstack.utils.arrays import FloatArray
from pathstack.utils.parallel import get_cancellation_flag

# Limits on the decrement: relative to the objective, and to the sampling error of the fit.
TOLERANCE = 5e-3
_SAMPLING_TOLERANCE = 0.02
_EXACT_TOLERANCE = 1e-10
_MAX_ITERATIONS = 50
_MAX_HALVINGS = 30
_MAX_DRIFT = 0.3
_MAX_DRIFT_IF_SLOW = 0.1
_MULTICLASS_DRIFT = 3.0  # a multiplier of both limits, since each class has its own Hessian
_DRIFT_ROWS = 2_000
_SLOW_RATIO = 0.3  # of successive decrements
_ANDERSON_MEMORY = 6
_MULTICLASS_DAMPING = 1.5  # the full Hessian is at most twice its diagonal blocks


class Solution(NamedTuple):
    """`last_step` is the final change of the coefficients."""

    coefficients: FloatArray
    last_step: FloatArray


class NewtonSolver:
    """Minimizes the loss plus one penalty after another, each from the previous solution.

    With `is_exact`, the Hessian is recomputed at every iteration, and iteration continues to
    near machine precision. Otherwise it stops well within the sampling error.
    """

    def __init__(self, problem: GlmProblem, initial: FloatArray, *, is_exact: bool = False) -> None:
        self._problem, self._is_exact = problem, is_exact
        self._point = problem.evaluate_loss(initial)
        self._initial_loss = abs(self._point.loss)
        self._update_hessian()

    def minimize_objective(self, penalty: Penalty) -> Solution:
        solve_step: StepSolver | None = None
        history: list[tuple[FloatArray, FloatArray]] = []
        previous_decrement, is_slow, is_cancelled = np.inf, False, get_cancellation_flag()
        for _ in range(_MAX_ITERATIONS):
            if self._is_hessian_stale(is_slow):
                self._update_hessian()
                solve_step, history = None, []
            solve_step = solve_step or penalty.create_step_solver(self._hessian)
            current, gradient = self._point.coefficients, self._point.gradient
            penalty_value = penalty.compute_value(current)
            tolerance = self._compute_tolerance(self._recent_loss + penalty_value)
            proposal = solve_step(current, gradient, 0.003 * tolerance)
            step = proposal - current
            decrement = penalty_value - penalty.compute_value(proposal) - np.vdot(gradient, step)
            if decrement <= tolerance or is_cancelled[0]:
                return Solution(proposal, step)
            is_slow, previous_decrement = decrement > _SLOW_RATIO * previous_decrement, decrement
            history = [*history[-_ANDERSON_MEMORY:], (proposal, step)]
            if len(history) > 1 and self._move_to(
                self._extrapolate_proposals(history), penalty, 0.0
            ):
                continue
            history = history[-1:]
            if not any(
                self._move_to(current + size * step, penalty, 1e-4 * size * decrement)
                for size in 0.5 ** np.arange(_MAX_HALVINGS)
            ):
                break  # the remaining decrease is below the objective's rounding error
        return Solution(self._point.coefficients, self._point.coefficients - current)

    def _compute_tolerance(self, objective: float) -> float:
        problem = self._problem
        if self._is_exact:
            return _EXACT_TOLERANCE * min(self._initial_loss, problem.curvature)
        sampling_error = problem.width * problem.n_outputs / problem.row_count
        relative = min(TOLERANCE, _SAMPLING_TOLERANCE * sampling_error)
        return max(relative * objective, 1e-14 * self._initial_loss)

    def _update_hessian(self) -> None:
        problem, self._row_hessians = self._problem, self._point.row_hessians
        self._recent_loss = self._point.loss
        hessian = np.array([problem.matrix.compute_gram(rows) for rows in self._row_hessians.T])
        diagonals = np.einsum("kii->ki", hessian)
        diagonals += 1e-11 * diagonals + 1e-14 * problem.curvature  # for collinear columns
        self._hessian = hessian * _MULTICLASS_DAMPING if problem.n_outputs > 1 else hessian

    def _is_hessian_stale(self, is_slow: bool) -> bool:
        current = self._point.row_hessians
        if current is self._row_hessians:
            return False
        if self._is_exact:
            return True
        max_drift = _MAX_DRIFT_IF_SLOW if is_slow else _MAX_DRIFT
        if self._problem.n_outputs > 1:
            max_drift *= _MULTICLASS_DRIFT
        rows = slice(None, None, len(current) // _DRIFT_ROWS + 1)
        drift = np.abs(current[rows] - self._row_hessians[rows]).sum()
        return bool(drift > max_drift * current[rows].sum())

    def _move_to(self, coefficients: FloatArray, penalty: Penalty, min_decrease: float) -> bool:
        """Make `coefficients` the current point if they lower the objective by `min_decrease`."""
        old = self._point
        penalty_change = penalty.compute_value(coefficients) - penalty.compute_value(
            old.coefficients
        )
        with np.errstate(over="ignore", invalid="ignore"):
            new = self._problem.evaluate_loss(coefficients)
            # By convexity, the new gradient bounds the change of the loss from above.
            bound = np.vdot(new.gradient, coefficients - old.coefficients)
            max_change = -min_decrease - penalty_change
            is_accepted = bool(bound < max_change or new.loss - old.loss < max_change)
        if is_accepted:
            self._point = new
        return is_accepted

    def _extrapolate_proposals(self, history: list[tuple[FloatArray, FloatArray]]) -> FloatArray:
        """Return the affine combination of proposals whose step is least in the Hessian's norm."""
        proposals, steps = map(np.array, zip(*history))
        by_output = steps.transpose(2, 0, 1)
        gram = (by_output @ self._hessian @ by_output.transpose(0, 2, 1)).sum(axis=0)
        gram += 1e-10 * np.trace(gram) * np.eye(len(gram))
        weights = np.linalg.solve(gram, np.ones(len(gram)))
        combination = np.tensordot(weights / weights.sum(), proposals, axes=1)
        return clip_to_signs(combination, self._problem.signs)
