"""A smooth surrogate of the pinball loss for Newton's method."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.squared_error import SquaredError
from pathstack.paths.linear.glm.baseline import fit_baseline
from pathstack.paths.linear.glm.penalized import fit_ridge_path
from pathstack.paths.linear.glm.problem import GlmProblem
from pathstack.utils.arrays import FloatArray

_BANDWIDTH = 0.3  # in mean absolute residuals, times (width / row_count) ** 0.4


@dataclass(frozen=True)
class SurrogateQuantileLoss(QuantileLoss):
    """The true Hessian is concentrated on a few rows, so its expectation replaces it."""

    def compute_gradient_hessian(
        self, target: FloatArray, raw: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        gradient, _ = super().compute_gradient_hessian(target, raw)
        # For normal residuals, the density at the quantile is phi(z)^2 over the mean loss.
        normal_density = NormalDist().pdf(NormalDist().inv_cdf(self.quantile))
        mean_loss = self.compute_loss(target, raw).mean()
        return gradient, np.full_like(raw, normal_density**2 / mean_loss)


def smooth_quantile_problem(problem: GlmProblem, quantile: float) -> GlmProblem:
    """Return `problem` under the surrogate, with a bandwidth from least-squares residuals."""
    pilot = replace(problem, loss=SquaredError(), curvature=float(problem.weights.sum()))
    penalty = np.array([0.1 * problem.width / problem.row_count])
    coefficients = fit_ridge_path(pilot, fit_baseline(pilot), penalty).coefficients[0]
    residuals = problem.target - problem.matrix.multiply_coefficients(coefficients)
    scale = np.abs(residuals).mean() + 1e-6 * problem.target.std()
    bandwidth = _BANDWIDTH * scale * min(problem.width / problem.row_count, 1) ** 0.4
    return replace(problem, loss=SurrogateQuantileLoss(quantile, float(bandwidth) or 1.0))
