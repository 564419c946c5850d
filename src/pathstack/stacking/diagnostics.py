"""Measures of accuracy other than the loss, and a description of how they were validated."""

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.losses.log_loss import expand_probabilities
from pathstack.results import ClassificationDiagnostics, PredictionHistogram, Validation
from pathstack.stacking.weighting import Holdout
from pathstack.utils.arrays import BoolArray, FloatArray

_HISTOGRAM_BINS = 48
_MIN_AUC_ROWS = 5  # a rarer class is missing from some folds, which distorts its ranks
_MAX_CALIBRATION_BINS, _MIN_CALIBRATION_ROWS = 10, 20


def compare_to_target(
    dataset: Dataset, holdout: Holdout, bounds: tuple[float, float]
) -> tuple[FloatArray, FloatArray]:
    """Return a regression's predictions and residuals, as totals if there is an exposure."""
    exposure = 1.0 if dataset.exposure is None else dataset.exposure[holdout.rows]
    predictions = np.clip(dataset.loss.apply_inverse_link(holdout.raw)[:, 0] * exposure, *bounds)
    residuals = dataset.y[holdout.rows] * exposure - predictions
    return predictions, residuals * holdout.residual_inflation


def measure_regression(
    dataset: Dataset, holdout: Holdout, bounds: tuple[float, float]
) -> tuple[dict[str, float], PredictionHistogram]:
    predictions, residuals = compare_to_target(dataset, holdout, bounds)
    weights = dataset.sample_weights[holdout.rows]
    actual = predictions + residuals / holdout.residual_inflation
    metrics = {"mae": float(np.average(np.abs(residuals), weights=weights))}
    if dataset.loss.name == "quantile":
        metrics["coverage"] = float(np.average(residuals <= 0, weights=weights))
    elif not dataset.loss.is_least_squares:
        metrics["actual_total"] = float(weights @ actual)
        metrics["predicted_total"] = float(weights @ predictions)
    return metrics, _build_histogram(actual, predictions)


def _build_histogram(actual: FloatArray, predicted: FloatArray) -> PredictionHistogram:
    low, high = min(actual.min(), predicted.min()), max(actual.max(), predicted.max())
    span, n_bins = (high - low) or 1.0, _HISTOGRAM_BINS
    rows, columns = (((v - low) / span * (n_bins - 1e-9)).astype(int) for v in (actual, predicted))
    counts = np.bincount(rows * n_bins + columns, minlength=n_bins**2).astype(np.int32)
    return PredictionHistogram(np.linspace(low, low + span, n_bins + 1), counts.reshape(n_bins, -1))


def measure_classification(
    dataset: Dataset, holdout: Holdout
) -> tuple[dict[str, float], ClassificationDiagnostics]:
    """With more than two classes, the AUC is the mean over each class against the rest."""
    probabilities = expand_probabilities(dataset.loss.apply_inverse_link(holdout.raw))
    actual, predicted = dataset.y[holdout.rows].astype(np.int64), probabilities.argmax(axis=1)
    weights, n_classes = dataset.weights[holdout.rows], probabilities.shape[1]
    confusion = np.bincount(actual * n_classes + predicted, weights, n_classes**2)
    metrics = {"accuracy": float(np.average(actual == predicted, weights=weights))}
    present = np.flatnonzero(np.bincount(actual) >= _MIN_AUC_ROWS)
    if len(present) > 1:
        tested = present[1:] if n_classes == 2 else present
        areas = [compute_auc(actual == k, probabilities[:, k], weights) for k in tested]
        metrics["auc"] = float(np.mean(areas))
    if n_classes == 2:
        calibration = _bin_calibration(actual == 1, probabilities[:, 1], weights)
    else:
        calibration = _bin_calibration(actual == predicted, probabilities.max(axis=1), weights)
    return metrics, ClassificationDiagnostics(confusion.reshape(n_classes, -1), calibration)


def compute_auc(is_positive: BoolArray, scores: FloatArray, weights: FloatArray) -> float:
    ranks = np.unique(scores, return_inverse=True)[1]
    positive, negative = (
        np.bincount(ranks, weights * mask) for mask in (is_positive, ~is_positive)
    )
    concordant = positive @ (np.cumsum(negative) - negative / 2)
    return float(concordant / (positive.sum() * negative.sum()))


def _bin_calibration(
    outcomes: BoolArray, probabilities: FloatArray, weights: FloatArray
) -> FloatArray:
    n_bins = int(np.clip(len(weights) // _MIN_CALIBRATION_ROWS, 1, _MAX_CALIBRATION_BINS))
    edges = np.quantile(probabilities, np.arange(1, n_bins) / n_bins)
    # A rare class's high probabilities would all share the last bin, so that bin is split.
    last_edge = edges.max(initial=1.0 if n_bins == 1 else 0.0)
    edges = np.union1d(edges, [edge for edge in (0.25, 0.5, 0.75) if edge > last_edge + 0.1])
    bins = np.searchsorted(edges, probabilities)
    totals = np.column_stack([np.bincount(bins, weights * v) for v in (probabilities, outcomes, 1)])
    totals = totals[totals[:, 2] > 0]
    totals[:, :2] /= totals[:, 2:]
    return totals


def describe_validation(dataset: Dataset, secondary_error: float) -> Validation:
    dependence = dataset.dependence
    if dependence and dependence.time_feature is not None:
        reason = (
            f"Each fold is tested on later dates than it trains on, because {dependence.reason}."
        )
        if dependence.group_ids is not None:
            return Validation("time", reason, grouped_error=secondary_error)
        return Validation("time", reason, secondary_error)
    if dependence:
        reason = f"Each fold is tested on new groups of rows, because {dependence.reason}."
        return Validation("grouped", reason, secondary_error)
    if dataset.folds.is_custom:
        return Validation("custom", "The folds are the ones that were passed.")
    if dataset.group_ids is not None and not dataset.has_duplicates:
        return Validation("grouped", "Groups were kept together in folds and standard errors.")
    if dataset.is_dependence_tested:
        return Validation("shuffled", "No dependence was found between rows, by group or by date.")
    return Validation("shuffled", "The rows were not tested for dependence.")
