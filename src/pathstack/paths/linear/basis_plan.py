"""The ridge path on any basis, such as splines or kernel functions."""

from collections.abc import Mapping
from functools import partial

from pathstack.data.dataset import Dataset
from pathstack.paths.base import Plan
from pathstack.paths.linear.basis import Basis
from pathstack.paths.linear.config import LinearConfig, needs_iterative_solver
from pathstack.paths.linear.constraints import SignConstraints
from pathstack.paths.linear.fold_factors import compute_fold_factors
from pathstack.paths.linear.glm import penalized
from pathstack.paths.linear.glm.plan import GlmPlan
from pathstack.paths.linear.plan import LeastSquaresPlan
from pathstack.paths.linear.ridge import fit_ridge_path
from pathstack.paths.linear.terms import Terms
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.parallel import WorkerPool

_MAX_GLM_VALUES = 2**25  # of the expanded table, which an iterative solver keeps in memory


def create_ridge_plan(
    name: str,
    basis: Basis,
    penalties: FloatArray,
    dataset: Dataset,
    workers: WorkerPool,
    *,
    constraints: SignConstraints | None = None,
    subsets: Mapping[str, IntArray] = frozendict(),
) -> Plan:
    """Return a plan with one member per penalty, in descending order, and no baseline member.

    Under unconstrained squared error, each of `subsets` adds a path on those basis columns alone.
    """
    config = LinearConfig(
        basis, Terms.from_width(basis.width), has_base=False, constraints=constraints
    )
    if needs_iterative_solver(dataset):
        penalties = penalized.limit_ridge_penalties(penalties, dataset, basis.width)
        searches = {name: partial(penalized.fit_ridge_path, penalties=penalties)}
        max_rows = _MAX_GLM_VALUES // (basis.width + 1)
        return GlmPlan(dataset, config, searches, workers, max_rows=max_rows)
    search = partial(fit_ridge_path, penalties=penalties, with_dof=False)
    factors = compute_fold_factors(dataset, basis, workers, is_exact=False)
    subset_searches = {key: partial(search, subset=columns) for key, columns in subsets.items()}
    return LeastSquaresPlan(
        dataset, config, {name: search, **subset_searches}, factors, is_exact=False
    )
