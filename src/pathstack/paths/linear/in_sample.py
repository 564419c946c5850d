"""Least-squares members with their degrees of freedom, for stacking without folds."""

from dataclasses import dataclass

import numpy as np

from pathstack.paths.least_squares import InSampleFit
from pathstack.paths.linear.plan import LeastSquaresPlan
from pathstack.paths.linear.problem import LeastSquaresProblem
from pathstack.paths.linear.ridge import fit_ridge_path
from pathstack.paths.linear.subsets import fit_ordered_path
from pathstack.solvers.active_set import compute_member_rss

TARGET_INDEPENDENT_SEARCHES = ("ordered", "pca")


@dataclass(frozen=True)
class NoiseEstimate:
    variance: float
    source: str


class InSampleLinearPlan(LeastSquaresPlan):
    """A least-squares plan that also supports information criteria."""

    def fit_in_sample(self) -> InSampleFit:
        problem = self.build_problem(None)
        full = self.run_searches(problem)
        members, steps = self.choose_members(full, thin=False)
        fitted = self.add_shrinkage(self.gather_members(full, steps))
        is_nested = len(full.results) == 1 and full.results[0].rss_reductions is not None
        gram = None if is_nested else fitted.compute_gram(self.factors.full)
        if self.config.noise_variance is None:
            noise = estimate_noise(problem)
        else:
            noise = NoiseEstimate(self.config.noise_variance, "given")
        return InSampleFit(
            members=members,
            fitted=fitted,
            rss=members.rss if gram is None else compute_member_rss(gram),
            dof=members.size,
            noise_variance=noise.variance,
            noise_source=noise.source,
            is_target_dependent=not set(self.searches) <= set(TARGET_INDEPENDENT_SEARCHES),
            gram=gram,
            notes=self.config.notes,
        )


def estimate_noise(problem: LeastSquaresProblem) -> NoiseEstimate:
    """Use the full model if it leaves enough residuals, and never a model chosen by a search."""
    available_dof = problem.row_count - problem.baseline_dof
    baseline_variance = problem.baseline_rss / max(available_dof, 1)
    if not len(problem.terms.free):
        return NoiseEstimate(baseline_variance, "estimated from the full model")
    ordered = fit_ordered_path(problem)
    residual_dof = available_dof - ordered.dof.max(initial=0)
    if residual_dof >= min(max(problem.row_count / 4, 5), 30):
        rss = np.sum((problem.target - ordered.coefficients[:, -1] @ problem.columns) ** 2)
        return NoiseEstimate(float(rss / residual_dof), "estimated from the full model")
    ridge = fit_ridge_path(problem)
    ridge_rss = np.sum((problem.target - ridge.coefficients.T @ problem.columns) ** 2, axis=1)
    ridge_residual_dof = available_dof - ridge.dof
    is_valid = ridge_residual_dof >= 1
    gcv_errors = ridge_rss[is_valid] * available_dof / ridge_residual_dof[is_valid] ** 2
    variance = float(gcv_errors.min(initial=baseline_variance))
    return NoiseEstimate(variance, "estimated from ridge's leave-one-out error")
