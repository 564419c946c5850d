"""`LinearPath`: linear models in the user's own features."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.paths.base import ALL_LOSSES, Path, Plan
from pathstack.paths.linear import subsets
from pathstack.paths.linear.config import LinearConfig, needs_iterative_solver
from pathstack.paths.linear.constraints import SignConstraints
from pathstack.paths.linear.design import MAX_CATEGORIES, Design
from pathstack.paths.linear.fold_factors import DesignFactors, compute_fold_factors
from pathstack.paths.linear.in_sample import TARGET_INDEPENDENT_SEARCHES, InSampleLinearPlan
from pathstack.paths.linear.lasso import fit_lasso_path
from pathstack.paths.linear.plan import Search
from pathstack.paths.linear.random_forward import fit_random_forward_path
from pathstack.paths.linear.ridge import fit_ridge_path
from pathstack.paths.linear.terms import Terms
from pathstack.utils.messages import format_names
from pathstack.utils.parallel import WorkerPool
lazy from pathstack.paths.linear.glm import nested, penalized
lazy from pathstack.paths.linear.glm.penalized import GlmSearch
lazy from pathstack.paths.linear.glm.plan import GlmPlan

__all__ = ["SEARCH_FUNCTIONS", "TARGET_INDEPENDENT_SEARCHES", "LinearPath"]

SEARCH_FUNCTIONS: frozendict[str, Search] = frozendict(
    ordered=subsets.fit_ordered_path,
    pca=subsets.fit_pca_path,
    forward=subsets.fit_forward_path,
    random_forward=fit_random_forward_path,
    backward=subsets.fit_backward_path,
    ridge=fit_ridge_path,
    lasso=fit_lasso_path,
)
_PENALIZED_SEARCHES = ("ridge", "lasso")
_GLM_PENALTIES = 10.0 ** np.arange(3, -9.1, -0.5)
_MAX_AUTO_FORWARD_WIDTH = 200
_MAX_AUTO_LASSO_TERM_WIDTH = 600


@dataclass(frozen=True)
class LinearPath(Path):
    """One or more searches over linear models.

    Attributes
    ----------
    searches : tuple of str
        Keys of `SEARCH_FUNCTIONS`. If empty, they are chosen to suit the table.
    terms, force, min_step, noise_variance
        As in `StackedLinearRegressor`.
    with_dof : bool
        Whether the members need exact degrees of freedom, for an information criterion.
    has_base : bool
        False if another path supplies the baseline member.
    design_factors : DesignFactors or None
        The statistics of a table that was read in chunks.
    """

    supported_losses = ALL_LOSSES
    supports_monotonic = True

    searches: tuple[str, ...] = ()
    terms: Any = None
    force: Any = None
    intercept: bool = True
    min_step: int = 1
    noise_variance: float | None = None
    with_dof: bool = False
    max_categories: int = MAX_CATEGORIES
    has_base: bool = True
    design_factors: DesignFactors | None = None

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        design, factors = self.design_factors or (
            Design.from_dataset(dataset, self.max_categories),
            None,
        )
        terms = Terms.from_options(design, self.terms, self.force)
        names = self.searches or self._choose_searches(dataset, design, terms)
        if "backward" in names and design.width > dataset.n_rows:
            raise ValueError(
                f"path='backward' needs more rows than columns, but there are {dataset.n_rows:,} "
                f"rows and {design.width:,} columns. Use path='forward', 'lasso' or 'ridge'."
            )
        config = LinearConfig(
            basis=design,
            terms=terms,
            intercept=self.intercept,
            min_step=self.min_step,
            noise_variance=self.noise_variance,
            has_base=self.has_base,
            design=design,
            constraints=SignConstraints.from_design(design, dataset.monotonic),
            notes=_describe_pooling(design),
        )
        if needs_iterative_solver(dataset):
            glm_searches = {name: self._build_glm_search(name, config, dataset) for name in names}
            return GlmPlan(dataset, config, glm_searches, workers, factors=factors)
        is_penalized = set(names) <= set(_PENALIZED_SEARCHES) and not len(terms.forced)
        is_exact = self.with_dof or not is_penalized
        factors = factors or compute_fold_factors(dataset, design, workers, is_exact=is_exact)
        available = SEARCH_FUNCTIONS | {
            "ridge": partial(fit_ridge_path, with_dof=self.with_dof),
            "random_forward": partial(
                fit_random_forward_path, n_rows=dataset.n_rows, seed=dataset.seed
            ),
        }
        searches = {name: available[name] for name in names}
        return InSampleLinearPlan(dataset, config, searches, factors, is_exact=is_exact)

    def _build_glm_search(self, name: str, config: LinearConfig, dataset: Dataset) -> GlmSearch:
        if self.with_dof:
            raise ValueError(
                "An information criterion needs loss='squared_error' and no monotonic_cst. "
                "Use criterion='cv'."
            )
        match name:
            case "ridge":
                width = config.basis.width
                penalties = penalized.limit_ridge_penalties(_GLM_PENALTIES, dataset, width)
                return partial(penalized.fit_ridge_path, penalties=penalties)
            case "lasso":
                return penalized.fit_lasso_path
            case "ordered" | "forward" | "backward":
                return partial(
                    nested.fit_subset_path,
                    search=name,
                    term_names=config.terms.names,
                    min_step=self.min_step,
                )
            case "pca" if dataset.monotonic is None:
                return partial(nested.fit_pca_path, min_step=self.min_step)
        option = "monotonic_cst" if dataset.monotonic is not None else f"loss={dataset.loss.name!r}"
        raise ValueError(
            f"path={name!r} does not support {option}. "
            "Use 'ridge', 'lasso', 'ordered', 'forward' or 'backward'."
        )

    def _choose_searches(self, dataset: Dataset, design: Design, terms: Terms) -> tuple[str, ...]:
        # Selection would hide degrees of freedom, and a very wide group makes the lasso slow.
        if self.with_dof or np.diff(terms.starts).max(initial=0) > _MAX_AUTO_LASSO_TERM_WIDTH:
            return ("ridge",)
        if design.width > _MAX_AUTO_FORWARD_WIDTH or needs_iterative_solver(dataset):
            return _PENALIZED_SEARCHES
        return (*_PENALIZED_SEARCHES, "forward")


def _describe_pooling(design: Design) -> tuple[str, ...]:
    names = [design.schema.names[feature] for feature in design.pooled_features]
    if not names:
        return ()
    return (
        f"In the linear model, the rarest categories of {format_names(names)} share one effect.",
    )
