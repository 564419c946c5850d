"""Weighing members without folds, by their in-sample error and their degrees of freedom."""

from dataclasses import replace

import numpy as np

from pathstack.data.dataset import Dataset, select_sample
from pathstack.paths.base import Plan
from pathstack.paths.least_squares import InSampleFit, InSamplePlan
from pathstack.results import Reference, Scores, Theory
from pathstack.solvers.active_set import compute_stack_rss
from pathstack.solvers.base import WeightConstraint
from pathstack.solvers.least_squares import find_first_minimum, fit_weights
from pathstack.solvers.nested import estimate_guaranteed_gain, nested_weights
from pathstack.stacking.weighting import Holdout, Weighting
from pathstack.utils.arrays import FloatArray

AIC = 2.0
_MIN_STEP = 4  # dimensions: 4 / (2 - tau), with tau = 1
_MAX_LEVERAGE = 0.75
_METHOD = "in-sample error plus a penalty for degrees of freedom"


def weigh_by_criterion(
    plan: Plan, dataset: Dataset, criterion: float, constraint: WeightConstraint
) -> Weighting:
    if not isinstance(plan, InSamplePlan):
        raise ValueError("These members have no degrees of freedom. Use criterion='cv'.")
    fit, n_rows = plan.fit_in_sample(), dataset.n_rows
    weights, best, total_error = _solve_penalized_weights(fit, n_rows, criterion, constraint)
    errors = (fit.rss + 2 * fit.noise_variance * fit.dof) / n_rows

    # In-sample residuals are too small, so each is divided by one minus its leverage.
    rows = select_sample(np.arange(len(dataset.y)), dataset.seed)
    X, mean_leverage = dataset.X[rows], weights @ fit.dof / n_rows
    leverage = fit.compute_leverage(weights, X) if fit.compute_leverage else mean_leverage
    inflation = 1 / (1 - np.minimum(leverage, _MAX_LEVERAGE))
    unmet_assumption, bound = _find_unmet_assumption(fit), np.nan
    if not unmet_assumption:
        bound = estimate_guaranteed_gain(fit.rss, fit.dof, fit.noise_variance, criterion) / n_rows
    mean_losses = (total_error / n_rows, errors[best], errors[0])
    return Weighting(
        members=[fit.members],
        fitted=[fit.fitted],
        weights=weights,
        intercept=np.zeros(1),
        best=best,
        errors=errors,
        margins=np.full(len(errors), np.nan),
        scores=Scores.from_arrays(mean_losses, (np.nan, np.nan), _METHOD),
        reference=Reference(best, float(errors[best]), np.nan),
        holdout=Holdout(rows, fit.fitted.collapse(weights).predict(X), inflation),
        theory=Theory(criterion, fit.noise_variance, fit.noise_source, unmet_assumption, bound),
        notes=fit.notes,
    )


def _solve_penalized_weights(
    fit: InSampleFit, n_rows: int, criterion: float, constraint: WeightConstraint
) -> tuple[FloatArray, int, float]:
    """Return the weights, the best single member, and the stack's estimated total error."""
    if fit.gram is None:
        if constraint.constraint == "ridge":
            raise ValueError("The closed form has no constraint='ridge'. Use criterion='cv'.")
        nested = nested_weights(fit.rss, fit.dof, fit.noise_variance, criterion=criterion)
        return nested.weights, nested.best, nested.error
    if criterion != AIC:
        raise ValueError(
            "BIC and other values of lambda need one nested path, and these members are not "
            "nested. Use criterion='aic' or 'cv'."
        )
    penalty, first = fit.noise_variance * (fit.dof - fit.dof[0]), constraint.first_member
    unshrunk = replace(constraint, shrink_to_baseline=False)
    weights = fit_weights(fit.gram[None], n_rows, unshrunk, penalty=penalty).weights
    best = first + find_first_minimum((fit.rss + 2 * penalty)[first:], fit.rss[0])
    error = compute_stack_rss(fit.gram, weights) + 2 * fit.noise_variance * float(weights @ fit.dof)
    return weights, best, error


def _find_unmet_assumption(fit: InSampleFit) -> str:
    if fit.gram is not None:
        return "the members are not nested"
    if fit.is_target_dependent:
        return "the path was chosen from y"
    if len(fit.dof) < 2 or np.diff(fit.dof).min() < _MIN_STEP:
        return f"a step has fewer than {_MIN_STEP} dimensions (see min_step)"
    return ""
