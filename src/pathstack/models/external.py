"""A user's own estimator as part of a stack. It can be pickled, but not saved or written as SQL."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
lazy from scipy.special import softmax
lazy from sklearn.frozen import FrozenEstimator
lazy from sklearn.pipeline import Pipeline

from pathstack.data.schema import Schema
from pathstack.losses.base import Loss
from pathstack.models.base import Model
from pathstack.models.external_input import TableFormat
from pathstack.utils.arrays import FloatArray, IntArray

# The boosting stages that are members, besides the last one.
STAGES = tuple(np.unique(np.round(2 ** np.arange(1, 20, 0.5))).astype(int).tolist())


class Encoder(Protocol):
    def expand_features(self, X: FloatArray) -> FloatArray:
        """Return numeric features without missing values, with one-hot categories."""


@dataclass(frozen=True)
class OutputLink:
    """The map from an estimator's output to the link scale.

    Attributes
    ----------
    min_response : float
        Means and probabilities are clipped to at least this, so that their logarithm is finite.
    class_indices : ndarray of int, or None for a regressor
        The stack's class for each of the estimator's `classes_`.
    """

    loss: Loss
    min_response: float = -np.inf
    class_indices: IntArray | None = None

    def get_method_name(self, estimator: Any) -> str:
        if self.class_indices is None:
            return "predict"
        return "predict_proba" if hasattr(estimator, "predict_proba") else "decision_function"

    def transform_output(self, output: Any, method_name: str) -> FloatArray:
        """Return raw predictions of shape (n_rows, n_outputs)."""
        values = np.asarray(output, dtype=np.float64)
        values = values[:, None] if values.ndim == 1 else values
        if not np.isfinite(values).all():
            raise ValueError(f"{method_name} returned NaN or infinity")
        if self.class_indices is None:
            return self.loss.apply_link(np.maximum(values, self.min_response))
        if method_name == "decision_function":
            is_binary = values.shape[1] == 1
            values = softmax(np.pad(values, ((0, 0), (1, 0))) if is_binary else values, axis=1)
        probabilities = np.zeros((len(values), max(self.loss.n_outputs, 2)))
        probabilities[:, self.class_indices] = values
        probabilities = np.maximum(probabilities, self.min_response)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return self.loss.apply_link(probabilities[:, -self.loss.n_outputs :])


@dataclass(frozen=True)
class ExternalModel(Model):
    """A fitted estimator, with a weight for each of its members.

    Attributes
    ----------
    weights : ndarray of shape (n_members,)
        The last is for the final prediction, and the others are for the first of `STAGES`.
    encoder : Encoder or None
        If given, the estimator receives `encoder.expand_features(X)` and not the user's table.
    table_format : TableFormat or None
        None for sparse matrices and other inputs that are passed on unchanged.
    effect_sizes : ndarray of shape (n_features,), or None if they were not measured
        For a weight of 1.
    """

    name: str
    estimator: Any
    link: OutputLink
    intercept: FloatArray
    weights: FloatArray
    encoder: Encoder | None = None
    table_format: TableFormat | None = None
    effect_sizes: FloatArray | None = None

    @property
    def needs_table(self) -> bool:
        return True

    def predict(self, X: FloatArray) -> FloatArray:
        return self.predict_table(X, None)

    def predict_table(self, X: FloatArray, table: Any) -> FloatArray:
        if not len(X):
            return np.empty((0, self.n_outputs))
        try:
            members = self.predict_members(X, table, staged=bool(self.weights[:-1].any()))
        except ValueError as error:
            raise ValueError(f"Member {self.name!r} failed: {error}") from error
        stages = np.minimum(np.arange(len(self.weights) - 1), members.shape[1] - 1)
        return self.weights @ members[:, [*stages, -1]] + self.intercept

    def predict_members(self, X: FloatArray, table: Any, *, staged: bool) -> FloatArray:
        """Return shape (n_rows, n_members, n_outputs). Without `table`, `X` is decoded."""
        if self.encoder is not None:
            return self._call_estimator(self.encoder.expand_features(X), len(X), staged)
        if self.table_format is None:
            return self._call_estimator(table, len(X), staged)
        table = self.table_format.decode_features(X) if table is None else table
        try:
            return self._call_estimator(self.table_format.convert_table(table), len(X), staged)
        except ValueError:
            imputed = self.table_format.impute_unseen_missing(X, table)
            if imputed is None:
                raise
            return self._call_estimator(self.table_format.convert_table(imputed), len(X), staged)

    def _call_estimator(self, table: Any, row_count: int, staged: bool) -> FloatArray:
        method_name = self.link.get_method_name(self.estimator)
        final_step = _list_steps(self.estimator)[-1]
        if staged and hasattr(final_step, f"staged_{method_name}"):
            for step in _list_steps(self.estimator)[:-1]:
                table = step.transform(table)
            outputs = _select_stages(getattr(final_step, f"staged_{method_name}")(table))
        else:
            outputs = [getattr(self.estimator, method_name)(table)]
        members = np.stack(
            [self.link.transform_output(output, method_name) for output in outputs], axis=1
        )
        if members.shape != (row_count, len(outputs), self.n_outputs):
            raise ValueError(f"{method_name} did not return one prediction per row")
        return members

    def describe_size(self) -> str:
        return type(self.estimator).__name__

    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        if self.effect_sizes is None:
            return np.zeros(n_features)
        return abs(self.weights.sum()) * self.effect_sizes

    def validate_fields(self, schema: Schema) -> None:
        raise ValueError("an external estimator")


def _list_steps(estimator: Any) -> list[Any]:
    """Flatten nested and frozen pipelines. Any other estimator is a single step."""
    if isinstance(estimator, FrozenEstimator):
        return _list_steps(estimator.estimator)
    if not isinstance(estimator, Pipeline):
        return [estimator]
    *transformers, final_step = (step for _, step in estimator.steps)
    return [
        *(step for step in transformers if hasattr(step, "transform")),
        *_list_steps(final_step),
    ]


def _select_stages(outputs: Iterator[Any]) -> list[Any]:
    """Return the outputs at `STAGES` and the last one. Each is copied, as it may be overwritten."""
    selected: list[Any] = []
    for stage, output in enumerate(outputs, 1):
        if stage == STAGES[len(selected)]:
            selected.append(np.array(output))
    return selected if stage in STAGES else [*selected, output]
