"""`FittedStack`: the result of a fit, and the only input of reports, SQL and model files."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pathstack.data.constraints import UNBOUNDED
from pathstack.data.dataset import count_rows
from pathstack.data.schema import Schema, UnseenCounts, describe_unseen_counts
from pathstack.data.targets import read_exposure, read_weights
from pathstack.losses.base import Loss
from pathstack.losses.log_loss import expand_probabilities
from pathstack.models.base import Model, check_array_field, check_consistent, validate_model
from pathstack.models.intervals.model import Intervals
from pathstack.results import (
    ClassificationDiagnostics,
    Members,
    PredictionHistogram,
    Reference,
    Scores,
    Theory,
    Validation,
)
from pathstack.utils.arrays import FloatArray, iter_slices
from pathstack.utils.messages import emit_warning
from pathstack.utils.parallel import WorkerPool, get_thread_count
from pathstack.utils.validation import check_number

_MIN_PARALLEL_COST = 30_000  # rows times Model.prediction_cost
_REPORTED_EXTRAPOLATION = 0.25  # of the training range


@dataclass(frozen=True)
class FittedStack:
    """A collapsed stack with its description. Member 0 is the baseline.

    Attributes
    ----------
    errors, margins : ndarray of shape (n_members,)
        Each member's mean loss, and the half-width of its 95% interval.
    input_limits : ndarray of shape (2, n_features) or None
        The lower and upper values to which inputs are clipped.
    bounds, interval_bounds : tuple of two floats
        The limits on predictions, and on the ends of intervals.
    background, background_weights : ndarray or None
        Encoded summary rows, against which contributions are measured.
    """

    title: str
    target_name: str
    n_rows: int
    schema: Schema
    loss: Loss
    model: Model
    best: Model
    members: Members
    weights: FloatArray
    errors: FloatArray
    margins: FloatArray
    best_member: int
    scores: Scores
    theory: Theory | None
    intervals: Intervals | None
    histogram: PredictionHistogram | None
    input_limits: FloatArray | None
    notes: tuple[str, ...]
    classes: np.ndarray | None = None
    bounds: tuple[float, float] = UNBOUNDED
    interval_bounds: tuple[float, float] = UNBOUNDED
    uses_exposure: bool = False
    reference: Reference | None = None
    validation: Validation | None = None
    metrics: dict[str, float] = field(default_factory=dict)
    classification: ClassificationDiagnostics | None = None
    background: FloatArray | None = None
    background_weights: FloatArray | None = None

    def encode_table(
        self, table: Any, *, owner: str = "the model", unseen_counts: UnseenCounts | None = None
    ) -> FloatArray:
        """Return the clipped feature matrix of a user's table.

        Values unlike the training rows are counted in `unseen_counts`, or else cause a warning.
        """
        counts: UnseenCounts = Counter() if unseen_counts is None else unseen_counts
        X = self._clip_inputs(self._encode_unclipped(table, owner, counts), counts)
        if counts and unseen_counts is None:
            _warn_about_unseen(counts)
        return X

    def predict_raw(
        self,
        table: Any,
        *,
        model: Model | None = None,
        n_jobs: int | None = -1,
        owner: str = "the model",
        unseen_counts: UnseenCounts | None = None,
    ) -> FloatArray:
        """Return link-scale predictions of shape (n_rows, n_outputs), without bounds."""
        X = self.encode_table(table, owner=owner, unseen_counts=unseen_counts)
        return self._apply_model(model or self.model, X, table, n_jobs, owner)

    def predict(
        self,
        table: Any,
        *,
        level: float | None = None,
        model: Model | None = None,
        exposure: Any = None,
        weights: Any = None,
        n_jobs: int | None = -1,
        owner: str = "the model",
        unseen_counts: UnseenCounts | None = None,
    ) -> FloatArray:
        """Predict a user's table on the response scale.

        The shape is (n_rows, n_classes) for a classifier, and otherwise (n_rows,). With `level` it
        is (n_rows, 3): the prediction and the ends of its interval, which may depend on `weights`.
        """
        if level is not None:
            self.check_interval_request(level, exposure)
        counts: UnseenCounts = Counter() if unseen_counts is None else unseen_counts
        unclipped = self._encode_unclipped(table, owner, counts)
        X = self._clip_inputs(unclipped, counts)
        raw = self._apply_model(model or self.model, X, table, n_jobs, owner)
        predictions = self.to_response(raw, exposure)
        if level is not None:
            weights = None if weights is None else read_weights(weights, len(X))
            ends = self._compute_intervals(unclipped, predictions, level, weights, counts)
            predictions = np.column_stack([predictions, ends])
        if counts and unseen_counts is None:
            _warn_about_unseen(counts)
        return predictions

    def to_response(self, raw: FloatArray, exposure: Any = None) -> FloatArray:
        """Apply the inverse link and the bounds to raw predictions, as `predict` does."""
        mean = self.loss.apply_inverse_link(raw)
        if self.classes is not None:
            return expand_probabilities(mean)
        predictions = mean[:, 0]
        if exposure is not None:
            predictions = predictions * read_exposure(exposure, len(raw), self.loss)
        low, high = self.bounds
        if low > -np.inf:
            predictions = np.maximum(predictions, low)
        return np.minimum(predictions, high) if high < np.inf else predictions

    def check_interval_request(self, level: float, exposure: Any) -> None:
        if self.intervals is None:
            raise ValueError("A classifier has no prediction intervals. Use its probabilities.")
        if self.uses_exposure and exposure is None:
            raise ValueError(
                "This model was fitted with an exposure, on which its intervals depend. Pass "
                "exposure (--exposure COLUMN), or exposure=1 for one unit."
            )
        if not 0 < check_number("level", level) < 1:
            raise ValueError(f"level must be between 0 and 1, such as 0.9; got {level!r}.")

    def _encode_unclipped(self, table: Any, owner: str, counts: UnseenCounts) -> FloatArray:
        if self.schema.is_opaque:
            return np.empty((count_rows(table), 0))
        return self.schema.encode_table(table, counts, owner)

    def _clip_inputs(self, X: FloatArray, counts: UnseenCounts) -> FloatArray:
        if self.input_limits is None:
            return X
        lower, upper = self.input_limits
        is_outside = (lower > X) | (upper < X)
        if not is_outside.any():
            return X
        for column, n_values in zip(self.schema.columns, is_outside.sum(axis=0).tolist()):
            counts[column.name, "value far outside the training range (clipped)"] += n_values
        return np.clip(X, lower, upper)

    def _apply_model(
        self, model: Model, X: FloatArray, table: Any, n_jobs: int | None, owner: str
    ) -> FloatArray:
        if model.needs_table:
            return model.predict_table(X, self.schema.select_inputs(table, owner))
        if len(X) * model.prediction_cost < _MIN_PARALLEL_COST:
            return model.predict(X)
        batch_size = min(max(len(X) // get_thread_count(-1) + 1, 512), 16_384)
        with WorkerPool(n_jobs) as workers:
            batches = [X[rows] for rows in iter_slices(len(X), batch_size)]
            return np.concatenate(list(workers.map_threads(model.predict, batches)))

    def _compute_intervals(
        self,
        X: FloatArray,
        predictions: FloatArray,
        level: float,
        weights: FloatArray | None,
        counts: UnseenCounts,
    ) -> FloatArray:
        assert self.intervals is not None
        center = np.clip(predictions, *self.interval_bounds)
        ends = self.intervals.compute_bounds(X, center, level, weights)
        if ranges := self.intervals.extrapolation:
            distances = ranges.compute_distances(X)
            is_far = distances > _REPORTED_EXTRAPOLATION * (ranges.upper - ranges.lower)
            is_far &= distances * ranges.slopes > (ends[:, 1:] - ends[:, :1]) / 2
            for feature, n_values in zip(ranges.features.tolist(), is_far.sum(axis=0).tolist()):
                name = self.schema.columns[feature].name
                counts[name, "value outside the training range (interval widened)"] += n_values
            ends += (distances @ ranges.slopes)[:, None] * [-1, 1]
        return np.clip(ends, *self.interval_bounds)

    def validate_fields(self) -> None:
        """Raise ValueError unless the fields are consistent, as they must be after loading."""
        n_features, n_members = len(self.schema.columns), len(self.members)
        self.schema.validate_fields()
        check_consistent(self.n_rows > 0, "row count")
        check_consistent(len(self.members.path) == n_members, "members")
        for member in (self.best_member, self.reference.member if self.reference else 0):
            check_consistent(0 <= member < n_members, "members")
        for array in (self.members.size, self.members.rss, self.margins):  # these may hold NaN
            check_consistent(array.dtype == np.float64 and array.shape == (n_members,), "members")
        check_array_field(self.members.is_nested, np.bool_, (n_members,), "members")
        for array in (self.weights, self.errors):
            check_array_field(array, np.float64, (n_members,), "weights")
        for model in (self.model, self.best):
            validate_model(model, self.schema, self.loss.n_outputs)
        for low, high in (self.bounds, self.interval_bounds):
            check_consistent(low <= high, "bounds")
        self._validate_optional_fields(n_features)

    def _validate_optional_fields(self, n_features: int) -> None:
        check_consistent(self.loss.is_classification == (self.classes is not None), "classes")
        if self.classes is not None:
            n_classes = max(self.loss.n_outputs, 2)
            check_consistent(self.classes.shape == (n_classes,), "classes")
            if diagnostics := self.classification:
                check_array_field(diagnostics.confusion, np.float64, (n_classes,) * 2, "confusion")
                check_consistent(diagnostics.calibration.shape[1:] == (3,), "calibration")
        if self.histogram:
            n_bins = self.histogram.edges.size - 1
            check_array_field(self.histogram.edges, np.float64, (n_bins + 1,), "histogram")
            check_array_field(self.histogram.counts, np.int32, (n_bins, n_bins), "histogram")
        if (limits := self.input_limits) is not None:
            check_consistent(
                limits.shape == (2, n_features) and limits.dtype == np.float64, "input limits"
            )
            check_consistent(limits[0] <= limits[1], "input limits")
            check_consistent(np.isinf(limits[:, self.schema.category_counts > 0]), "input limits")
        if self.intervals:
            self.intervals.validate_fields(n_features)
        if (rows := self.background) is not None:
            check_consistent(
                rows.dtype == np.float64 and rows.shape[1:] == (n_features,), "background"
            )
            weights = self.background_weights
            check_consistent(weights is not None and weights.shape == rows.shape[:1], "background")
            counts = self.schema.category_counts
            codes = np.nan_to_num(rows[:, counts > 0])  # compiled kernels use them as indices
            check_consistent((codes >= 0) & (codes <= counts[counts > 0]), "background")


def _warn_about_unseen(counts: UnseenCounts) -> None:
    if message := describe_unseen_counts(counts):
        emit_warning(message)
