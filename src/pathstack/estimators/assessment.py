"""`assess`: nested cross-validation of a stack, its best single member and the baseline."""

import time
import warnings
from collections import Counter
from typing import Any

import numpy as np
from sklearn import clone

from pathstack.data.dataset import Dataset
from pathstack.data.preparation import prepare_dataset, resolve_seed
from pathstack.data.splitters import is_integer
from pathstack.data.table import take_rows
from pathstack.estimators.base import BaseStack
from pathstack.estimators.streaming import Chunk
from pathstack.fitted_stack import FittedStack
from pathstack.report.assessment import Assessment
from pathstack.results import Reference, Scores
from pathstack.stacking.diagnostics import (
    describe_validation,
    measure_classification,
    measure_regression,
)
from pathstack.stacking.loop import StackResult
from pathstack.stacking.standard_errors import compute_margins, find_clusters
from pathstack.stacking.weighting import Holdout
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.messages import PathstackWarning
from pathstack.utils.progress import Progress


def assess(
    estimator: BaseStack,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    exposure: Any = None,
    cv: Any = "auto",
) -> Assessment:
    """Refit the whole stack in each outer fold, and score it on that fold's test rows.

    Parameters
    ----------
    estimator : one of pathstack's regressors or classifiers
        It is cloned. Its own `cv` gives the inner folds, and its `loss` and `bounds` apply.
    X : array-like or data frame of shape (n_rows, n_columns)
    y, groups, sample_weight, exposure : array-like of shape (n_rows,)
        As in `fit`. A group stays together in both loops, and counts as one observation in the
        confidence intervals.
    cv : "auto", int, splitter or list of (train, test) indices, default="auto"
        The outer folds, as in `StackedRegressor`.

    Returns
    -------
    Assessment
        It prints as text, and has `verdict`, `scores` and `to_dict()`.

    Examples
    --------
    >>> scores = ps.assess(ps.StackedLinearRegressor(), X, y).scores
    >>> scores.stack < scores.base
    True
    """
    _check_estimator(estimator)
    dataset = prepare_dataset(
        X, y, sample_weight, groups,
        cv=cv,
        seed=resolve_seed(estimator.random_state),
        loss=estimator._build_loss(),
        exposure=exposure,
        bounds=getattr(estimator, "bounds", None),
        encode=False,
    )  # fmt: skip
    labels = None if groups is None else np.asarray(groups)[dataset.source_rows]
    inner = clone(estimator).set_params(progress=False, keep_held_out=False)
    if inner.cv == "auto" and dataset.is_dependence_tested and not dataset.dependence:
        inner.set_params(cv=None)  # the same folds, without repeating the test on each subset
    n_folds, predictions = dataset.folds.n_primary, []
    with Progress(estimator.progress) as progress, warnings.catch_warnings():
        # Warnings about the data were emitted above, with the right row numbers.
        warnings.filterwarnings("ignore", "(?!Member )", PathstackWarning)
        for fold in range(n_folds):
            progress.update("Refitting the outer folds", fold, n_folds)
            result = _fit_rows(inner, dataset, dataset.folds.get_train_rows(fold), labels)
            predictions.append(_predict_fold(result, dataset, fold))
    return _score_predictions(dataset, np.concatenate(predictions), result.stack)


def _check_estimator(estimator: Any) -> None:
    if not isinstance(estimator, BaseStack):
        raise TypeError(
            f"assess requires one of pathstack's estimators; got {type(estimator).__name__}. "
            "Put others inside StackedRegressor([(name, estimator), ...]) or StackedClassifier."
        )
    cv = estimator.cv
    if not (isinstance(cv, str | None) or is_integer(cv) or hasattr(cv, "split")):
        raise ValueError(
            "The estimator's cv holds fixed row indices, which are invalid inside an outer fold. "
            "Give it a fold count or a splitter, and pass the indices as assess(cv=...)."
        )


def _get_exposure(dataset: Dataset, rows: IntArray) -> FloatArray | None:
    return None if dataset.exposure is None else dataset.exposure[rows]


def _fit_rows(
    estimator: BaseStack, dataset: Dataset, rows: IntArray, groups: np.ndarray | None
) -> StackResult:
    y, exposure = dataset.y[rows], _get_exposure(dataset, rows)
    if dataset.classes is not None:
        y = dataset.classes[y.astype(np.int64)]
    table = Chunk(
        take_rows(dataset.table, rows),
        y if exposure is None else y * exposure,
        dataset.sample_weights[rows],
        None if groups is None else groups[rows],
        exposure=exposure,
    )
    return estimator._fit_in_memory(table, time.monotonic(), with_diagnostics=False)


def _predict_fold(result: StackResult, dataset: Dataset, fold: int) -> FloatArray:
    """Return raw predictions of shape (n_rows, 4, n_outputs), within the stack's bounds.

    Axis 1 is the stack, the best single member, the reference member and the baseline.
    """
    stack, rows = result.stack, dataset.folds.tests[fold]
    table, exposure = take_rows(dataset.table, rows), _get_exposure(dataset, rows)
    X = stack.encode_table(table, unseen_counts=Counter())
    models = [stack.model, stack.best]
    if result.reference_model is not stack.best:
        models.append(result.reference_model)
    columns = []
    for model in models:
        response = stack.to_response(model.predict_table(X, table), exposure)
        if dataset.classes is not None:
            response = _align_classes(response, stack, dataset)
        else:
            response = (response if exposure is None else response / exposure)[:, None]
        columns.append(dataset.loss.apply_link(response))
    baseline = np.broadcast_to(dataset.fit_intercept_only(fold), columns[0].shape)
    return np.stack([*columns[:2], columns[-1], baseline], axis=1)


def _align_classes(probabilities: FloatArray, stack: FittedStack, dataset: Dataset) -> FloatArray:
    """A class that the outer fold did not train on gets the probability of half a row."""
    classes = np.asarray(dataset.classes)
    aligned = np.full((len(probabilities), len(classes)), 0.5 / stack.n_rows)
    aligned[:, np.isin(classes, np.asarray(stack.classes))] = probabilities
    return (aligned / aligned.sum(axis=1, keepdims=True))[:, -dataset.loss.n_outputs :]


def _score_predictions(dataset: Dataset, raw: FloatArray, stack: FittedStack) -> Assessment:
    n_folds = dataset.folds.n_primary
    rows = np.concatenate(dataset.folds.tests[:n_folds])
    weights = dataset.weights[rows]
    losses = dataset.loss.compute_loss(dataset.target[rows, None], raw) * dataset.loss_scale
    errors = np.average(losses, axis=0, weights=weights)
    margins = compute_margins(losses[:, :1] - losses[:, 1:], weights, find_clusters(dataset, rows))
    holdout = Holdout(rows, raw[:, 0])
    if dataset.loss.is_classification:
        metrics = measure_classification(dataset, holdout)[0]
    else:
        metrics = measure_regression(dataset, holdout, (-np.inf, np.inf))[0]
    has_pruned_tree = "pruned" in stack.members.path
    method = f"nested cross-validation, {n_folds} outer folds"
    return Assessment(
        stack.title,
        dataset.target_name,
        dataset.n_rows,
        Scores.from_arrays(errors[[0, 1, 3]], margins[[0, 2]], method),
        loss=dataset.loss,
        metrics=metrics,
        reference=Reference(0, float(errors[2]), float(margins[1])) if has_pruned_tree else None,
        reference_name="the pruned tree" if has_pruned_tree else "",
        validation=describe_validation(dataset, np.nan),
    )
