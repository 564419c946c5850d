"""The plan of all least-squares paths: searches on a basis, computed from fold factors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.paths.base import FoldPlan, OutOfFold, pad_members
from pathstack.paths.linear.config import LinearConfig
from pathstack.paths.linear.fold_factors import FoldFactors
from pathstack.paths.linear.members import LinearMembers, build_gram_out_of_fold
from pathstack.paths.linear.problem import LeastSquaresProblem, SearchResult
from pathstack.paths.linear.shrinkage import record_shrinkage
from pathstack.paths.linear.steps import format_step_labels, merge_steps
from pathstack.results import Members
from pathstack.utils.arrays import FloatArray, IntArray

type Search = Callable[[LeastSquaresProblem], SearchResult]

_COLLINEARITY_JITTER = 1e-10


@dataclass(frozen=True)
class FoldSearches:
    """The result of each search on one training set.

    Attributes
    ----------
    center : ndarray of shape (width + 1,)
    coefficients : list of ndarray of shape (width, 1 + n_steps)
        For each search, in the units of the basis. Step 0 is the baseline.
    """

    center: FloatArray
    results: list[SearchResult]
    coefficients: list[FloatArray]
    baseline_dof: int


class LeastSquaresPlan(FoldPlan[FoldSearches]):
    """`is_exact` retains the accuracy of QR, which unpenalized fits need."""

    def __init__(
        self,
        dataset: Dataset,
        config: LinearConfig,
        searches: Mapping[str, Search],
        factors: FoldFactors,
        *,
        is_exact: bool,
    ) -> None:
        super().__init__(dataset)
        self.config, self.searches, self.factors = config, searches, factors
        self.is_exact = is_exact

    def list_tasks(self) -> Sequence[int | None]:
        return [None, *super().list_tasks()]  # the fit on all rows labels the members

    def build_problem(self, fold: int | None) -> LeastSquaresProblem:
        return LeastSquaresProblem(
            self.factors.get_train_factor(fold),
            self.config.basis,
            self.config.terms,
            intercept=self.config.intercept,
            is_exact=self.is_exact,
        )

    def run_task(self, task: int | None) -> FoldSearches:
        return self.run_searches(self.build_problem(task))

    def run_searches(self, problem: LeastSquaresProblem) -> FoldSearches:
        empty = SearchResult(np.zeros((0, 0)), [], np.zeros(0), np.zeros(0))
        has_terms = len(problem.terms.free) > 0
        results = [search(problem) if has_terms else empty for search in self.searches.values()]
        coefficients = [problem.unscale_coefficients(result.coefficients) for result in results]
        return FoldSearches(problem.center, results, coefficients, problem.baseline_dof)

    def collect_out_of_fold(self, results: Iterator[FoldSearches]) -> OutOfFold:
        full, *folds = results
        members, steps = self.choose_members(full, thin=True)
        fold_fits = [self.gather_members(fold, steps) for fold in folds]
        fitted = self.add_shrinkage(self.gather_members(full, steps))
        return build_gram_out_of_fold(members, fold_fits, fitted, self.factors, self.config.notes)

    def gather_members(self, searches: FoldSearches, steps: list[IntArray]) -> LinearMembers:
        """Return the baseline, if it is a member, and the given steps of each search."""
        blocks = [searches.coefficients[0][:, :1]] if self.config.has_base else []
        blocks += [
            pad_members(coefficients, indices.max(initial=0) + 1)[:, indices]
            for coefficients, indices in zip(searches.coefficients, steps)
        ]
        return LinearMembers.from_least_squares(
            self.config.basis, searches.center, np.hstack(blocks), self.factors.full
        )

    def add_shrinkage(self, fitted: LinearMembers) -> LinearMembers:
        return record_shrinkage(
            fitted, self.config.design, self.searches, self.dataset.n_rows, self._fit_unpenalized
        )

    def _fit_unpenalized(self) -> FloatArray:
        problem = self.build_problem(None)
        gram, target = problem.compute_normal_equations()
        gram += _COLLINEARITY_JITTER * problem.weight_sum * np.eye(len(gram))
        return problem.unscale_coefficients(np.linalg.solve(gram, target[:, None]))[:, 1:]

    def choose_members(self, full: FoldSearches, *, thin: bool) -> tuple[Members, list[IntArray]]:
        """Return the members, and for each search the steps that they correspond to."""
        baseline = LinearMembers.from_least_squares(
            self.config.basis, full.center, full.coefficients[0][:, :1], self.factors.full
        )
        baseline_rss = baseline.compute_gram(self.factors.full)[-1, -1]
        members, steps = self.config.describe_baseline(full.baseline_dof, baseline_rss), []
        for name, result in zip(self.searches, full.results):
            if result.rss_reductions is None:
                indices = np.arange(result.n_negligible, len(result.labels)) + 1
                labels, rss = result.labels[result.n_negligible :], None
            else:
                indices = merge_steps(result.dof, self.config.min_step, thin=thin)
                labels = format_step_labels(result.labels, result.dof, indices)
                rss = np.maximum(baseline_rss - np.cumsum(result.rss_reductions)[indices - 1], 0.0)
            dof = full.baseline_dof + result.dof[indices - 1]
            members.append(Members.from_labels(name, labels, dof, rss))
            steps.append(indices)
        return Members.from_parts(members), steps
