"""The path of a scikit-learn estimator: its boosting stages if it has any, or else one member."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import clone, config_context, get_config
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
lazy import pandas as pd

from pathstack.data.calendar_features import SECONDS_PER_YEAR
from pathstack.data.dataset import Dataset
from pathstack.data.table import take_rows
from pathstack.models.external import STAGES, ExternalModel, OutputLink
from pathstack.models.external_input import TableFormat
from pathstack.paths.base import FoldPlan, OutOfFold, Path, Plan, pad_members, predict_from_arrays
from pathstack.paths.external_effects import measure_effect_sizes
from pathstack.paths.external_metadata import fit_with_metadata
from pathstack.paths.linear.design import Design
from pathstack.results import Members
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.messages import emit_warning
from pathstack.utils.parallel import WorkerPool

_MIN_RELATIVE_MEAN = 1e-3  # under a log link, the lowest prediction as a fraction of the mean


class MemberError(ValueError, TypeError):
    """An external estimator failed. Handlers of either original error type still catch it."""


@dataclass(frozen=True)
class ExternalPath(Path):
    """`passthrough` is as in `StackedRegressor`. If `drop_on_error`, a failure only warns."""

    name: str
    estimator: Any
    passthrough: bool | str = "auto"
    drop_on_error: bool = False
    is_monotonic: bool = False  # whether the estimator itself enforces the dataset's constraints

    def supports(self, dataset: Dataset) -> bool:
        return dataset.monotonic is None or self.is_monotonic

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        return _ExternalPlan(dataset, self)

    def fit_model(self, dataset: Dataset) -> ExternalModel:
        """Fit the estimator on all rows, with a weight of 1."""
        return _ExternalPlan(dataset, self).fit_fold(None)[0]


@dataclass(frozen=True)
class _MatrixEncoder:
    """Dates are in years, because seconds would make a linear solver ill-conditioned."""

    design: Design
    units: FloatArray

    def expand_features(self, X: FloatArray) -> FloatArray:
        return self.design.expand_features(X / self.units)


@dataclass(frozen=True)
class _FoldResult:
    predictions: FloatArray | None = None
    is_encoded: bool = False
    error_message: str = ""


@dataclass(frozen=True)
class _FittedEstimator:
    model: ExternalModel

    def collapse(self, weights: FloatArray) -> ExternalModel:
        return replace(self.model, weights=weights)


class _ExternalPlan(FoldPlan[_FoldResult]):
    holds_gil = True

    def __init__(self, dataset: Dataset, path: ExternalPath) -> None:
        super().__init__(dataset)
        self.path = path
        self.sklearn_config = get_config()  # it is thread-local, so workers need a copy

    @cached_property
    def encoder(self) -> _MatrixEncoder:
        is_date = self.dataset.schema.is_date
        units = np.where(is_date, SECONDS_PER_YEAR, 1.0)
        dataset = replace(self.dataset, X=self.dataset.X / units, cache={})
        return _MatrixEncoder(Design.from_dataset(dataset), units)

    @cached_property
    def table_format(self) -> TableFormat | None:
        return None if self.dataset.schema.is_opaque else TableFormat.from_dataset(self.dataset)

    def run_task(self, task: int | None) -> _FoldResult:
        try:
            model, predictions = self.fit_fold(task)
        except MemberError as error:
            if not self.path.drop_on_error:
                error.add_note("Fix the estimator, or pass on_error='drop'.")
                raise
            return _FoldResult(error_message=str(error))
        return _FoldResult(predictions, is_encoded=model.encoder is not None)

    def refit(self, last_member: int) -> _FittedEstimator:
        model = self.fit_fold(None)[0]
        with suppress(ValueError):  # the estimator may refuse permuted rows
            model = replace(model, effect_sizes=measure_effect_sizes(model, self.dataset))
        return _FittedEstimator(model)

    def fit_fold(self, fold: int | None) -> tuple[ExternalModel, FloatArray | None]:
        """Try each input format in turn. Return the first fit, with its test predictions."""
        dataset = self.dataset
        for is_encoded, labels in self._list_input_formats():
            try:
                with config_context(**self.sklearn_config):
                    model = self._fit_rows(dataset.folds.get_train_rows(fold), is_encoded, labels)
                    if fold is None:
                        return model, None
                    test = dataset.folds.tests[fold]
                    table = None if is_encoded else take_rows(dataset.table, test)
                    return model, model.predict_members(dataset.X[test], table, staged=True)
            except Exception as error:
                last_error = error
        raise MemberError(
            f"Member {self.path.name!r} failed: {type(last_error).__name__}: {last_error}"
        ) from last_error

    def _list_input_formats(self) -> list[tuple[bool, np.ndarray | None]]:
        """Return pairs of whether to encode the table, and which class labels to use."""
        path, classes = self.path, self.dataset.classes
        needs_table = isinstance(path.estimator, Pipeline | FrozenEstimator)
        if self.dataset.schema.is_opaque or needs_table or path.passthrough is True:
            encodings = [False]
        else:
            encodings = [False, True] if path.passthrough == "auto" else [True]
        label_sets = [classes]
        if classes is not None and classes.tolist() != list(range(len(classes))):
            label_sets.append(np.arange(len(classes)))  # XGBoost accepts only these
        return [(is_encoded, labels) for labels in label_sets for is_encoded in encodings]

    def _fit_rows(
        self, rows: IntArray, is_encoded: bool, labels: np.ndarray | None
    ) -> ExternalModel:
        dataset, estimator = self.dataset, clone(self.path.estimator)
        if not isinstance(estimator, FrozenEstimator):
            seeds = {
                key: dataset.seed
                for key, value in estimator.get_params().items()
                if value is None and key.rpartition("__")[2] == "random_state"
            }
            X = (
                self.encoder.expand_features(dataset.X[rows])
                if is_encoded
                else take_rows(dataset.table, rows)
            )
            y = dataset.y[rows] if labels is None else labels[dataset.y[rows].astype(np.int64)]
            fit_with_metadata(estimator.set_params(**seeds), X, y, self._get_metadata(rows))
        return ExternalModel(
            self.path.name,
            estimator,
            _build_output_link(dataset, estimator, labels),
            intercept=np.zeros(dataset.loss.n_outputs),
            weights=np.ones(1),
            encoder=self.encoder if is_encoded else None,
            table_format=None if is_encoded else self.table_format,
        )

    def _get_metadata(self, rows: IntArray) -> dict[str, Any]:
        dataset, metadata = self.dataset, {}
        if np.ptp(dataset.weights):
            metadata["sample_weight"] = dataset.weights[rows]
        if dataset.group_ids is not None:
            metadata["groups"] = dataset.group_indices[rows]
        return metadata

    def collect_out_of_fold(self, results: Iterator[_FoldResult]) -> OutOfFold:
        folds, name = list(results), self.path.name
        predictions = [fold.predictions for fold in folds if fold.predictions is not None]
        if len(predictions) < len(folds):
            message = next(fold.error_message for fold in folds if fold.error_message)
            emit_warning(f"{message}\nIt was dropped.")
            n_outputs = self.dataset.loss.n_outputs
            return OutOfFold(
                Members.from_labels(name, []),
                lambda fold, index, X: np.empty((len(X), 0, n_outputs)),
                notes=(f"Member {name!r} failed and was dropped.",),
            )
        member_count = max(array.shape[1] for array in predictions)
        stages = STAGES[: member_count - 1]
        labels = [*(f"{stage} stages" for stage in stages), "all stages" if stages else name]
        notes = []
        if self.path.passthrough == "auto" and any(fold.is_encoded for fold in folds):
            notes.append(
                f"Member {name!r} cannot read the table, so it received a numeric matrix with "
                "imputed missing values and one-hot categories."
            )
        return OutOfFold(
            Members.from_labels(name, labels, [*stages, np.nan]),
            predict_from_arrays([pad_members(array, member_count) for array in predictions]),
            notes=tuple(notes),
        )


def _build_output_link(dataset: Dataset, estimator: Any, labels: np.ndarray | None) -> OutputLink:
    if labels is not None:
        class_indices = pd.Index(labels).get_indexer(estimator.classes_)
        if (class_indices < 0).any():
            raise ValueError(f"its classes {list(estimator.classes_)} do not all occur in y")
        return OutputLink(dataset.loss, 0.5 / dataset.n_rows, class_indices)
    if dataset.loss.link == "log":
        lowest = _MIN_RELATIVE_MEAN * np.average(dataset.y, weights=dataset.weights)
        return OutputLink(dataset.loss, dataset.y[dataset.y > 0].min(initial=lowest))
    return OutputLink(dataset.loss)
