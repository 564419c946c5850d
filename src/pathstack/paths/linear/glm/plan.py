"""The plan of linear paths under other losses than squared error, or under sign constraints."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.paths.base import FoldPlan, OutOfFold, predict_from_fits
from pathstack.paths.linear.config import LinearConfig
from pathstack.paths.linear.fold_factors import FoldFactors, compute_fold_factors
from pathstack.paths.linear.glm.baseline import build_ridge_penalty, fit_baseline, pad_coefficients
from pathstack.paths.linear.glm.newton import NewtonSolver
from pathstack.paths.linear.glm.penalized import GlmMembers, GlmSearch
from pathstack.paths.linear.glm.training_sets import (
    FactorTrainingSets,
    RowTrainingSets,
    TrainingSets,
    get_column_order,
)
from pathstack.paths.linear.members import LinearMembers, build_gram_out_of_fold
from pathstack.paths.linear.shrinkage import record_shrinkage
from pathstack.results import Members
from pathstack.utils.arrays import FloatArray
from pathstack.utils.parallel import WorkerPool

MAX_HESSIAN_VALUES = 2**25
_NEGLIGIBLE_PRIOR_ROWS = 1e-3
_SEPARATION_NOTE = (
    "The maximum-likelihood coefficients of some linear members are infinite (separation), so "
    "those members have a weak ridge penalty."
)


@dataclass(frozen=True)
class GlmFit:
    """The baseline and each search's members on one training set, in the problem's columns."""

    baseline: GlmMembers
    results: list[GlmMembers]
    center: FloatArray
    inverse_scales: FloatArray
    target_mean: float


def count_hessian_values(dataset: Dataset, width: int) -> int:
    size = width if dataset.monotonic is not None else min(width, dataset.n_rows)
    return dataset.loss.n_outputs * size**2


class GlmPlan(FoldPlan[GlmFit]):
    """`factors` are those of a table read in chunks. At most `max_rows` rows are fitted."""

    def __init__(
        self,
        dataset: Dataset,
        config: LinearConfig,
        searches: Mapping[str, GlmSearch],
        workers: WorkerPool,
        *,
        factors: FoldFactors | None = None,
        max_rows: int | None = None,
    ) -> None:
        super().__init__(dataset)
        if count_hessian_values(dataset, config.basis.width) > MAX_HESSIAN_VALUES:
            raise ValueError(
                f"{config.basis.width:,} features and {dataset.loss.n_outputs} output(s) are past "
                "the limit of a linear stack with this loss or with monotonic_cst: outputs times "
                f"features squared must be at most {MAX_HESSIAN_VALUES:,}. Drop columns, merge "
                "rare categories, or use a tree or a forest."
            )
        self.config, self.searches, self._factors = config, searches, factors
        self.training_sets: TrainingSets
        if dataset.loss.is_least_squares:
            self._factors = factors or compute_fold_factors(
                dataset, config.basis, workers, is_exact=True
            )
            self.training_sets = FactorTrainingSets(config, self._factors)
        else:
            self.training_sets = RowTrainingSets(config, dataset, max_rows)

    def list_tasks(self) -> Sequence[int | None]:
        return [None, *super().list_tasks()]  # the fit on all rows labels the members

    def run_task(self, task: int | None) -> GlmFit:
        training_set = self.training_sets.build_training_set(task)
        problem = training_set.problem
        fit = fit_baseline(problem)
        coefficients = pad_coefficients(fit.coefficients, problem.width)[None]
        empty = GlmMembers(coefficients[:0], [], np.zeros(0))
        has_terms = len(self.config.terms.free) > 0
        return GlmFit(
            replace(empty, coefficients=coefficients, is_separated=fit.precision > 0),
            [search(problem, fit) if has_terms else empty for search in self.searches.values()],
            training_set.center,
            training_set.inverse_scales,
            training_set.target_mean,
        )

    def collect_out_of_fold(self, results: Iterator[GlmFit]) -> OutOfFold:
        full, *folds = results
        config, counts = self.config, [len(result.labels) for result in full.results]
        baseline_dof = int(config.intercept) + len(config.terms.forced)
        members = Members.from_parts(
            config.describe_baseline(baseline_dof)
            + [
                Members.from_labels(name, result.labels, baseline_dof + result.dof)
                for name, result in zip(self.searches, full.results)
            ]
        )
        fold_fits = [self._build_members(fit, self._gather_steps(fit, counts)) for fit in folds]
        fitted = record_shrinkage(
            self._build_members(full, self._gather_steps(full, counts)),
            config.design,
            self.searches,
            self.dataset.n_rows,
            partial(self._fit_unpenalized, full),
        )
        notes = config.notes
        is_separated = any(result.is_separated for result in (full.baseline, *full.results))
        if is_separated and self.dataset.loss.n_outputs == 1:
            notes += (_SEPARATION_NOTE,)
        if self._factors is not None:
            return build_gram_out_of_fold(members, fold_fits, fitted, self._factors, notes)
        return OutOfFold(members, predict_from_fits(fold_fits), fitted, notes)

    def _gather_steps(self, fit: GlmFit, counts: list[int]) -> FloatArray:
        """Return `counts` members of each search; a shorter search repeats its last member."""
        blocks = [fit.baseline.coefficients] if self.config.has_base else []
        for result, count in zip(fit.results, counts):
            steps = np.concatenate([fit.baseline.coefficients, result.coefficients])
            blocks.append(steps[np.minimum(np.arange(1, count + 1), len(steps) - 1)])
        return np.concatenate(blocks)

    def _build_members(self, fit: GlmFit, scaled: FloatArray) -> LinearMembers:
        """Convert coefficients of shape (n_members, 1 + width, n_outputs) to the basis's units."""
        config, to_basis_order = self.config, np.argsort(get_column_order(self.config))
        unscaled = scaled[:, 1:].transpose(1, 0, 2) * fit.inverse_scales[:, None, None]
        coefficients, center = unscaled[to_basis_order], fit.center[to_basis_order]
        if config.constraints:
            coefficients = config.constraints.accumulate_increments(coefficients)
            center = config.constraints.restore_means(center)
        intercepts = (
            scaled[:, 0] + fit.target_mean if config.intercept else np.zeros_like(scaled[:, 0])
        )
        return LinearMembers(
            config.basis,
            center,
            intercepts,
            coefficients,
            self.training_sets.factor,
            config.constraints,
        )

    def _fit_unpenalized(self, full: GlmFit) -> FloatArray:
        """Continue from the last member. A negligible penalty keeps separable classes finite."""
        problem = self.training_sets.build_training_set(None).problem
        start = np.concatenate([full.baseline.coefficients, full.results[0].coefficients])[-1]
        precision = _NEGLIGIBLE_PRIOR_ROWS * problem.curvature / problem.row_count
        solution = NewtonSolver(problem, start).minimize_objective(
            build_ridge_penalty(problem, precision, precision)
        )
        return self._build_members(full, solution.coefficients[None]).coefficients[:, 0]
