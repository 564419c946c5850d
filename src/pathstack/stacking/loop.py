"""The stacking loop: fit the paths, weigh their members, collapse, and record."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from pathstack.data.background import summarize_rows
from pathstack.data.constraints import UNBOUNDED, TargetRange, resolve_bounds
from pathstack.data.dataset import Dataset
from pathstack.data.input_limits import compute_input_limits
from pathstack.fitted_stack import FittedStack
from pathstack.models.base import Model
from pathstack.models.linear import LinearModel
from pathstack.paths.base import Path, Plan
from pathstack.results import Members
from pathstack.solvers.base import WeightConstraint
from pathstack.stacking.collapse import CollapsedStack, collapse_stack
from pathstack.stacking.cross_validation import cross_validate
from pathstack.stacking.diagnostics import (
    describe_validation,
    measure_classification,
    measure_regression,
)
from pathstack.stacking.intervals import calibrate_intervals
from pathstack.stacking.out_of_fold import summarize_out_of_fold
from pathstack.stacking.scheduling import Scheduler, run_all_paths
from pathstack.stacking.weighting import Holdout, Weighting
from pathstack.utils.arrays import FloatArray
from pathstack.utils.messages import format_count
from pathstack.utils.parallel import WorkerPool
lazy from pathstack.stacking.information_criterion import weigh_by_criterion

_MIN_DISTINCT_FRACTION = 0.95  # with more duplicates, counting rows would mislead AIC


@dataclass(frozen=True)
class StackConfig:
    """What to stack, and how.

    Attributes
    ----------
    criterion : float or None
        Lambda, for a single path stacked without folds. None uses cross-validation.
    clip_inputs : bool
        Whether to clip inputs to a margin around the training range.
    keep_out_of_fold : bool
        Whether the result includes every out-of-fold prediction.
    min_parallel_values : int
        A table with fewer values is fitted on one thread, which is faster.
    reference_path : str or None
        The path that the user would otherwise pick from. None stands for all members.
    bounds : "auto", None or a pair
        As in the estimators.
    with_diagnostics : bool
        Whether to compute scores, intervals, metrics and summary rows. Inner fits need none.
    """

    title: str
    paths: Sequence[Path]
    criterion: float | None = None
    constraint: WeightConstraint = field(default_factory=WeightConstraint)
    clip_inputs: bool = False
    keep_out_of_fold: bool = False
    min_parallel_values: int = 0
    scheduler: Scheduler = run_all_paths
    reference_path: str | None = None
    bounds: Any = None
    with_diagnostics: bool = True


@dataclass(frozen=True)
class StackResult:
    """`path_models` has each path's part of the model, or None if it has no weight.

    `dataset` has the folds that were run, and `oof_prediction` is in the order of the user's rows.
    """

    stack: FittedStack
    weighting: Weighting
    path_models: list[Model | None]
    reference_model: Model
    dataset: Dataset
    oof_prediction: FloatArray | None = None


def fit_stack(config: StackConfig, dataset: Dataset, workers: WorkerPool) -> StackResult:
    _check_config(config, dataset)
    bounds = resolve_bounds(
        config.bounds, dataset.target_range or TargetRange.from_values(dataset.y)
    )
    n_values = dataset.n_rows * (dataset.X.shape[1] + dataset.schema.category_counts.sum())
    if n_values < config.min_parallel_values:
        workers.thread_count = 1
    original, notes = dataset, _describe_rows(config, dataset)
    plans: list[Plan]
    if config.criterion is None:
        fitted = config.scheduler(config.paths, dataset, workers)
        dataset, plans = fitted.dataset, fitted.plans
        with_scores = config.with_diagnostics or config.keep_out_of_fold
        summary = summarize_out_of_fold(
            fitted,
            workers,
            clip_inputs=config.clip_inputs,
            keep_all=config.keep_out_of_fold,
            with_scores=with_scores,
        )
        weighting = cross_validate(
            fitted, summary, config.constraint, config.reference_path, with_scores=with_scores
        )
    else:
        if dataset.distinct_fraction < _MIN_DISTINCT_FRACTION:
            dataset = dataset.merge_duplicates()
        plans = [config.paths[0].create_plan(dataset, workers)]
        weighting = weigh_by_criterion(plans[0], dataset, config.criterion, config.constraint)
    collapsed = collapse_stack(plans, weighting, dataset, workers)
    stack = replace(
        _record_stack(config, dataset, weighting, collapsed, bounds),
        target_name=original.target_name,
        n_rows=original.n_rows,
        notes=tuple(dict.fromkeys([*weighting.notes, *notes])),
    )
    holdout = weighting.full_holdout
    oof_prediction = None if holdout is None else _order_by_row(dataset, holdout, stack)
    return StackResult(
        stack, weighting, collapsed.path_models, collapsed.reference, dataset, oof_prediction
    )


def _check_config(config: StackConfig, dataset: Dataset) -> None:
    loss_name = dataset.loss.name
    if config.criterion is not None and not dataset.loss.is_least_squares:
        raise ValueError(
            "The closed form (criterion='aic', 'bic' or a number) exists only for squared error, "
            f"not for {loss_name}. Use criterion='cv'."
        )
    if config.criterion is not None and config.keep_out_of_fold:
        raise ValueError("keep_held_out needs folds. Use criterion='cv'.")
    if dataset.monotonic is not None and config.constraint.constraint == "ridge":
        raise ValueError(
            "constraint='ridge' allows negative weights, which break monotonic_cst. Use "
            "constraint='nonnegative' or 'simplex'."
        )
    for path in config.paths:
        if not path.supports(dataset):
            has_loss = path.supports(replace(dataset, monotonic=None))
            option = "monotonic_cst" if has_loss else f"loss={loss_name!r}"
            name = getattr(path, "name", config.title)
            raise ValueError(f"{name} does not support {option} with these options. Change either.")


def _describe_rows(config: StackConfig, dataset: Dataset) -> list[str]:
    notes, has_folds = [], config.criterion is None
    if dataset.has_duplicates:
        n_duplicates = round(len(dataset.y) * (1 - dataset.distinct_fraction))
        treatment = ""
        if has_folds and (dataset.dependence or not dataset.folds.is_custom):
            treatment = "; each stayed in the fold of its original"
        elif not has_folds and dataset.distinct_fraction < _MIN_DISTINCT_FRACTION:
            treatment = "; each set counts as one row of greater weight"
        notes.append(f"Found {format_count(n_duplicates, 'duplicate row')}{treatment}.")
    if dataset.dependence and not has_folds:
        notes.append(
            f"The error estimate assumes independent rows, but {dataset.dependence.reason}. "
            "Use criterion='cv' for an estimate that allows for this."
        )
    return notes


def _record_stack(
    config: StackConfig,
    dataset: Dataset,
    weighting: Weighting,
    collapsed: CollapsedStack,
    bounds: tuple[float, float],
) -> FittedStack:
    # Automatic bounds leave a linear model's predictions equal to the sum of its terms.
    is_linear = isinstance(collapsed.model, LinearModel) and not config.clip_inputs
    prediction_bounds = UNBOUNDED if is_linear and isinstance(config.bounds, str) else bounds
    if dataset.loss.is_classification:
        prediction_bounds = bounds = UNBOUNDED
    input_limits = validation = None
    if config.clip_inputs:
        input_limits = compute_input_limits(dataset.schema, dataset.feature_range)
    if config.criterion is None:
        validation = describe_validation(dataset, weighting.secondary_error)
    stack = FittedStack(
        title=config.title,
        target_name=dataset.target_name,
        n_rows=dataset.n_rows,
        schema=dataset.schema,
        loss=dataset.loss,
        model=collapsed.model,
        best=collapsed.best,
        members=Members.from_parts(weighting.members),
        weights=weighting.weights,
        errors=weighting.errors,
        margins=weighting.margins,
        best_member=weighting.best,
        scores=weighting.scores,
        theory=weighting.theory,
        intervals=None,
        histogram=None,
        input_limits=input_limits,
        notes=weighting.notes,
        classes=dataset.classes,
        bounds=prediction_bounds,
        interval_bounds=bounds,
        uses_exposure=dataset.exposure is not None,
        reference=weighting.reference,
        validation=validation,
    )
    if not config.with_diagnostics:
        return stack
    background, background_weights = summarize_rows(dataset)
    stack = replace(stack, background=background, background_weights=background_weights)
    if dataset.loss.is_classification:
        metrics, classification = measure_classification(dataset, weighting.holdout)
        return replace(stack, metrics=metrics, classification=classification)
    metrics, histogram = measure_regression(dataset, weighting.holdout, prediction_bounds)
    intervals = calibrate_intervals(dataset, weighting, bounds, stack.model, is_linear)
    return replace(stack, metrics=metrics, histogram=histogram, intervals=intervals)


def _order_by_row(dataset: Dataset, holdout: Holdout, stack: FittedStack) -> FloatArray:
    """Return each of the user's rows' mean out-of-fold prediction; NaN if it has none."""
    values = stack.to_response(holdout.raw).reshape(len(holdout.rows), -1)
    rows = holdout.rows if dataset.source_rows is None else dataset.source_rows[holdout.rows]
    n_rows = dataset.n_source_rows or len(dataset.y)
    counts = np.bincount(rows, minlength=n_rows)
    sums = np.column_stack([np.bincount(rows, column, n_rows) for column in values.T])
    means = sums / np.where(counts > 0, counts, np.nan)[:, None]
    return means if dataset.loss.is_classification else means[:, 0]
