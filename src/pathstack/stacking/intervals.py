"""Calibrating a stack's prediction intervals on its out-of-fold errors."""

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.losses.response_scale import get_canonical_loss
from pathstack.losses.tweedie import TweedieLoss
from pathstack.models.base import Model
from pathstack.models.intervals.model import ErrorDistribution, Extrapolation, Intervals, NovelRows
from pathstack.models.intervals.pearson import fit_pearson_quantiles
from pathstack.models.intervals.residuals import fit_residual_quantiles
from pathstack.stacking.diagnostics import compare_to_target
from pathstack.stacking.weighting import Holdout, Weighting
from pathstack.utils.arrays import compute_column_means, fill_missing

_FORECAST_INFLATION = 1.2  # a few past periods understate how much the next one can differ
_MAX_AUTOCORRELATION = 0.5  # of residuals whose size may be modelled by the prediction
_SLOPE_INFLATION = 1.5  # an effect may steepen beyond the training range


def calibrate_intervals(
    dataset: Dataset,
    weighting: Weighting,
    bounds: tuple[float, float],
    model: Model,
    is_linear: bool,
) -> Intervals:
    dependence, secondary = dataset.dependence, weighting.secondary_holdout
    errors, novel_rows = _fit_errors(dataset, weighting.holdout, bounds), None
    if dependence and dependence.time_feature is not None:
        novel_rows = _fit_forecast(dataset, weighting.holdout, dependence.time_feature, bounds)
    elif dependence and dependence.group_feature is not None:
        column = dataset.schema.columns[dependence.group_feature]
        n_categories = len(column.categories) - bool(column.pooled_count)  # rare ones count as new
        novel_rows = NovelRows(dependence.group_feature, n_categories - 0.5, 1.0, errors)
    if novel_rows and secondary:
        errors = _fit_errors(dataset, secondary, bounds)
    skipped = novel_rows.feature if novel_rows else None
    return Intervals(
        errors,
        novel_rows,
        _fit_extrapolation(dataset, weighting.holdout, model, skipped, is_linear),
    )


def _fit_errors(
    dataset: Dataset, holdout: Holdout, bounds: tuple[float, float]
) -> ErrorDistribution:
    predictions, residuals = compare_to_target(dataset, holdout, bounds)
    if isinstance(loss := get_canonical_loss(dataset.loss), TweedieLoss):
        return fit_pearson_quantiles(predictions + residuals, predictions, loss.power)
    X, weights = dataset.X[holdout.rows], dataset.sample_weights[holdout.rows]
    return fit_residual_quantiles(X, predictions, residuals, weights)


def _fit_forecast(
    dataset: Dataset, holdout: Holdout, feature: int, bounds: tuple[float, float]
) -> NovelRows:
    times, folds = dataset.X[:, feature], dataset.folds
    horizons = [
        times[folds.tests[fold]].max() - np.nanmax(times[folds.get_train_rows(fold)])
        for fold in range(folds.n_primary)
    ]
    if get_canonical_loss(dataset.loss).link == "log":
        errors = _fit_errors(dataset, holdout, bounds)
    else:
        # Correlated residuals would suggest patterns in their sign and size that do not last.
        predictions, residuals = compare_to_target(dataset, holdout, bounds)
        ordered = residuals[np.argsort(times[holdout.rows], kind="stable")]
        if ordered[1:] @ ordered[:-1] > _MAX_AUTOCORRELATION * (ordered @ ordered):
            predictions = np.zeros(len(residuals))
        X, weights = np.zeros((len(residuals), dataset.X.shape[1])), dataset.sample_weights
        quantiles = fit_residual_quantiles(X, predictions, residuals, weights[holdout.rows])
        errors = quantiles.symmetrize_quantiles(_FORECAST_INFLATION)
    return NovelRows(feature, float(np.nanmax(times)), float(np.median(horizons)), errors)


def _fit_extrapolation(
    dataset: Dataset, holdout: Holdout, model: Model, skipped_feature: int | None, is_linear: bool
) -> Extrapolation | None:
    """Assume that each feature's effect continues at its average slope."""
    schema, X = dataset.schema, dataset.X[holdout.rows[:2_000]]
    if schema.is_opaque:
        return None
    effect_sizes = model.compute_effect_sizes(len(schema.columns))
    deviations = fill_missing(X, compute_column_means(X, np.ones(len(X)))).std(axis=0)
    is_used = (schema.category_counts == 0) & (effect_sizes > 0) & (deviations > 0)
    is_used[len(schema.input_columns) :] = False
    if is_linear:  # it continues a trend by design
        is_used &= ~schema.is_date
    if skipped_feature is not None:
        is_used[skipped_feature] = False
    features = np.flatnonzero(is_used)
    slopes = _SLOPE_INFLATION * effect_sizes[features] / deviations[features]
    if dataset.loss.link == "log":
        slopes *= np.mean(dataset.y if dataset.exposure is None else dataset.y * dataset.exposure)
    lower, upper = dataset.feature_range[:, features]
    # A linear model extrapolates, so it is doubted later. No stored limit is a row's own value.
    margin = (1.0 if is_linear else 1e-3) * (upper - lower)
    return Extrapolation(features, lower - margin, upper + margin, slopes)
