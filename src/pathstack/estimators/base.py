"""The base classes of the estimators. A subclass only chooses paths, as a `StackConfig`.

Estimators are dataclasses, so each option is declared once and `__init__` is generated.
"""

import time
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
lazy from sklearn.metrics import accuracy_score, r2_score

from pathstack.data.dataset import Dataset
from pathstack.data.preparation import prepare_dataset, resolve_seed
from pathstack.data.schema import Schema
from pathstack.data.table import is_dask
from pathstack.estimators.options import DEFAULT_POWER, DEFAULT_QUANTILE, build_regression_loss
from pathstack.estimators.partitions import map_partitions
from pathstack.estimators.prediction import ClassificationMixin, IntervalMixin
from pathstack.estimators.streaming import Chunk
from pathstack.estimators.views import FittedStackMixin, Predictor, build_predictor
from pathstack.fitted_stack import FittedStack
from pathstack.losses.base import Loss
from pathstack.solvers.active_set import CONSTRAINTS
from pathstack.solvers.base import WeightConstraint
from pathstack.stacking.loop import StackConfig, StackResult, fit_stack
from pathstack.stacking.scheduling import Scheduler, run_all_paths
from pathstack.utils.arrays import FloatArray
from pathstack.utils.parallel import WorkerPool
from pathstack.utils.validation import check_choice
lazy from pathstack.inspection.importance import compute_importances


@dataclass(kw_only=True, eq=False, repr=False)
class BaseStack(FittedStackMixin, BaseEstimator):
    """The options, fitting steps and attributes of all estimators."""

    __metadata_request__fit: ClassVar = {"groups": True}

    monotonic_cst: Any = None
    cv: Any = "auto"
    constraint: str = "nonnegative"
    keep_held_out: bool = False
    n_jobs: int | None = -1
    random_state: Any = 0
    progress: bool | str = "auto"

    @abstractmethod
    def _build_config(self, dataset: Dataset) -> StackConfig:
        """Validate the subclass's options, and choose the paths for `dataset`."""

    @abstractmethod
    def _build_loss(self) -> Loss | str:
        """Return the `loss` argument of `prepare_dataset`."""

    @property
    def default_fold_count(self) -> int:
        """The number of shuffled folds under `cv="auto"`."""
        return 5

    def _build_scheduler(self, start_time: float) -> Scheduler:
        return run_all_paths

    def _build_constraint(self) -> WeightConstraint:
        check_choice("constraint", self.constraint, CONSTRAINTS)
        return WeightConstraint(self.constraint)

    def _create_workers(self) -> WorkerPool:
        check_choice("progress", self.progress, ("auto", True, False))
        return WorkerPool(self.n_jobs, self.progress)

    def _prepare_dataset(self, *arrays: Any, **options: Any) -> Dataset:
        """Call `prepare_dataset`. `arrays` are X, y, sample_weight and groups."""
        return prepare_dataset(
            *arrays,
            cv=self.cv,
            default_folds=self.default_fold_count,
            bounds=getattr(self, "bounds", None),
            seed=resolve_seed(self.random_state),
            loss=self._build_loss(),
            monotonic_cst=self.monotonic_cst,
            **options,
        )

    def _fit_table(self, table: Chunk) -> None:
        if is_dask(table.X):
            self._fit_collection(table)
        else:
            self._fit_in_memory(table, time.monotonic())

    def _fit_collection(self, table: Chunk) -> None:
        raise TypeError(
            f"{type(self).__name__} cannot be fitted on a Dask collection. Call .compute() on it, "
            "or use StackedRegressor, StackedClassifier or StackedLinearRegressor."
        )

    def _fit_in_memory(
        self, table: Chunk, start_time: float, *, with_diagnostics: bool = True
    ) -> StackResult:
        with self._create_workers() as workers:
            dataset = self._prepare_dataset(*table[:4], exposure=table.exposure)
            config = replace(self._build_config(dataset), with_diagnostics=with_diagnostics)
            return self._fit_config(config, dataset, workers, start_time)

    def _fit_config(
        self, config: StackConfig, dataset: Dataset, workers: WorkerPool, start_time: float
    ) -> StackResult:
        """Run the stacking loop, and set the fitted attributes."""
        check_choice("keep_held_out", self.keep_held_out, (True, False))
        config = replace(
            config,
            keep_out_of_fold=bool(self.keep_held_out),
            bounds=getattr(self, "bounds", None),
            scheduler=self._build_scheduler(start_time),
        )
        result = fit_stack(config, dataset, workers)
        self._set_result(result)
        return result

    def _set_result(self, result: StackResult) -> None:
        self._set_stack(result.stack)
        for name in ("oof_prediction_", "held_out_", "held_out_rows_", "folds_"):
            self.__dict__.pop(name, None)
        if self.keep_held_out:
            source_rows, folds = np.asarray(result.dataset.source_rows), result.dataset.folds
            self.oof_prediction_ = result.oof_prediction
            members = np.asarray(result.weighting.member_predictions)
            self.held_out_ = members[:, :, 0] if members.shape[2] == 1 else members
            tests = folds.tests[: folds.n_primary]
            self.held_out_rows_ = source_rows[np.concatenate(tests)]
            self.folds_ = [
                (source_rows[folds.get_train_rows(fold)], source_rows[test])
                for fold, test in enumerate(tests)
            ]

    def _set_stack(self, stack: FittedStack) -> None:
        self.stack_ = stack
        self._set_input_attributes(stack.schema)

    def _set_input_attributes(self, schema: Schema) -> None:
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        if schema.input_names:
            self.n_features_in_ = len(schema.input_names)
        if schema.has_names:
            self.feature_names_in_ = np.array(schema.input_names, dtype=object)

    def _get_fitted_stack(self) -> FittedStack:
        if not hasattr(self, "stack_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.stack_

    def _predict_for_scoring(self, X: Any, y: Any, sample_weight: Any, **vectors: Any) -> list[Any]:
        """Return y, the predictions and the weights. Dask partitions are gathered in one graph."""
        predict = self.predict  # type: ignore[attr-defined]

        def predict_rows(X: Any, y: Any, weights: Any, *values: Any) -> list[Any]:
            return [y, predict(X, **dict(zip(vectors, values))), weights]

        if not is_dask(X):
            return predict_rows(X, y, sample_weight, *vectors.values())
        columns = zip(*map_partitions(predict_rows, X, y, sample_weight, *vectors.values()))
        return [None if parts[0] is None else np.concatenate(parts) for parts in columns]

    @property
    def weights_(self) -> FloatArray:
        """One weight per row of `members_`. They sum to 1; the first is the baseline's."""
        return self._get_fitted_stack().weights

    @property
    def model_(self) -> Predictor:
        """The collapsed stack."""
        return build_predictor(*self._get_stack_and_model())

    @property
    def best_(self) -> Predictor:
        """The best single member: the one that the criterion would have selected."""
        stack = self._get_fitted_stack()
        return build_predictor(stack, stack.best)

    @property
    def feature_importances_(self) -> FloatArray:
        """Each input column's share of the variance of the predictions, of shape (n_columns,)."""
        stack = self._get_fitted_stack()
        importances = compute_importances(stack)
        if stack.model.needs_table and not importances.any():
            raise AttributeError(
                "feature_importances_ is not measured for external members on sparse, text or "
                "very wide input. Use sklearn.inspection.permutation_importance."
            )
        return importances

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "stack_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class BaseRegressor(IntervalMixin, RegressorMixin, BaseStack):
    __metadata_request__fit: ClassVar = {"groups": True, "exposure": True}
    __metadata_request__predict: ClassVar = {"exposure": True}
    __metadata_request__score: ClassVar = {"exposure": True}

    loss: str = "squared_error"
    power: float = DEFAULT_POWER
    quantile: float = DEFAULT_QUANTILE
    bounds: Any = "auto"

    def _build_loss(self) -> Loss:
        return build_regression_loss(self.loss, self.power, self.quantile)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, exposure: Any = None
    ) -> Self:
        """Fit the paths, compute the weights of their members, and collapse the stack.

        Parameters
        ----------
        X : array-like or data frame of shape (n_rows, n_columns)
            It may contain text, dates and missing values. `StackedRegressor` and
            `StackedLinearRegressor` also accept a Dask array or data frame.
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), optional
            Relative weights. Rows of weight 0 are dropped.
        groups : array-like of shape (n_rows,), optional
            Rows with the same label are never on both sides of a fold.
        exposure : array-like of shape (n_rows,), optional
            For the Poisson, gamma and Tweedie losses: the mean of y is exposure times a rate.

        Returns
        -------
        self

        Examples
        --------
        >>> ps.StackedTreeRegressor().fit(X, y).n_features_in_
        2
        """
        self._fit_table(Chunk(X, y, sample_weight, groups, exposure=exposure))
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """Compute the coefficient of determination (R2) of the predictions.

        Parameters
        ----------
        X : array-like, data frame or Dask collection of shape (n_rows, n_columns)
        y, sample_weight, exposure : array-like of shape (n_rows,)
            As in `fit`.

        Returns
        -------
        float

        Examples
        --------
        >>> ps.StackedLinearRegressor().fit(X, y).score(X, y) > 0.9
        True
        """
        y, predictions, weights = self._predict_for_scoring(X, y, sample_weight, exposure=exposure)
        return float(r2_score(y, predictions, sample_weight=weights))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss in ("poisson", "gamma", "tweedie")
        return tags


@dataclass(kw_only=True, eq=False, repr=False)
class BaseClassifier(ClassificationMixin, ClassifierMixin, BaseStack):
    def _build_loss(self) -> str:
        return "log_loss"

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the paths, compute the weights of their members, and collapse the stack.

        Parameters
        ----------
        X : array-like or data frame of shape (n_rows, n_columns)
            It may contain text, dates and missing values. `StackedClassifier` also accepts a
            Dask array or data frame.
        y : array-like of shape (n_rows,)
            Text, boolean or integer labels of 2 to 100 classes.
        sample_weight : array-like of shape (n_rows,), optional
            Relative weights. Rows of weight 0 are dropped.
        groups : array-like of shape (n_rows,), optional
            Rows with the same label are never on both sides of a fold.

        Returns
        -------
        self

        Examples
        --------
        >>> ps.StackedTreeClassifier().fit(X, y > 200).classes_
        array([False,  True])
        """
        self._fit_table(Chunk(X, y, sample_weight, groups))
        return self

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Compute the accuracy of the predicted classes.

        Parameters
        ----------
        X : array-like, data frame or Dask collection of shape (n_rows, n_columns)
        y, sample_weight : array-like of shape (n_rows,)
            As in `fit`.

        Returns
        -------
        float

        Examples
        --------
        >>> ps.StackedLinearClassifier().fit(X, y > 200).score(X, y > 200) > 0.9
        True
        """
        y, predictions, weights = self._predict_for_scoring(X, y, sample_weight)
        return float(accuracy_score(y, predictions, sample_weight=weights))
