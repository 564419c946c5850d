"""`StackedRegressor` and `StackedClassifier`: the default library, or the user's estimators."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.utils import Bunch, get_tags

from pathstack.data.dataset import Dataset
from pathstack.estimators.base import BaseClassifier, BaseRegressor, BaseStack
from pathstack.estimators.streaming import Chunk, ChunkReader, build_chunk_readers
from pathstack.estimators.views import build_predictor
from pathstack.models.external import ExternalModel
from pathstack.models.sum import add_models
from pathstack.paths.base import Path
from pathstack.paths.baseline import BaselinePath
from pathstack.stacking.loop import StackConfig, StackResult
from pathstack.stacking.scheduling import Scheduler
from pathstack.utils.validation import check_choice, check_number
lazy from pathstack.estimators.members import build_member_paths, check_member
lazy from pathstack.estimators.sharding import fit_in_shards
lazy from pathstack.paths.defaults import PRESETS, build_default_paths
lazy from pathstack.paths.external import ExternalPath
lazy from pathstack.stacking.adaptive import AdaptiveScheduler


@dataclass(kw_only=True, eq=False, repr=False)
class BaseGeneralStack(BaseStack):
    estimators: Any = field(default=None, kw_only=False)
    preset: str = "default"
    time_limit: float | None = None
    passthrough: bool | str = "auto"
    on_error: str = "raise"

    @property
    def named_estimators(self) -> Bunch:
        """The estimators as given, by name."""
        pairs = self.estimators if isinstance(self.estimators, list | tuple) else ()
        valid_pairs = (pair for pair in pairs if isinstance(pair, list | tuple) and len(pair) == 2)
        return Bunch(**{str(name): estimator for name, estimator in valid_pairs})

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the options. If `deep`, include each member and its `name__option` entries."""
        params: dict[str, Any] = super().get_params(deep=False)
        for name, estimator in self.named_estimators.items() if deep else ():
            params.setdefault(name, estimator)
            if hasattr(estimator, "get_params") and not isinstance(estimator, type):
                params |= {f"{name}__{key}": value for key, value in estimator.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set options, members by name, or `name__option` entries. Return the estimator."""
        self.estimators = params.pop("estimators", self.estimators)
        if params.keys() & self.named_estimators.keys():
            self.estimators = [(name, params.pop(name, old)) for name, old in self.estimators]
        super().set_params(**params)
        return self

    def _get_active_estimators(self) -> dict[str, Any]:
        """Validate `estimators`, and return those that are not set to "drop"."""
        named = self.named_estimators
        if not named or len(named) != len(self.estimators):
            raise ValueError(
                "estimators must be a list of (name, estimator) pairs with distinct names."
            )
        active = {name: each for name, each in named.items() if not _is_dropped(each)}
        for name, estimator in active.items():
            if "__" in name or name in super().get_params(deep=False):
                raise ValueError(f"Rename member {name!r}: it contains '__' or names an option.")
            check_member(f"Member {name!r}", estimator, self)
        if not active:
            raise ValueError("All estimators are dropped. Keep at least one.")
        return active

    def _has_only_external_members(self) -> bool:
        members = self.named_estimators.values()
        return bool(members) and not any(isinstance(member, BaseStack) for member in members)

    def _prepare_dataset(self, *arrays: Any, **options: Any) -> Dataset:
        encode = not self._has_only_external_members()
        return super()._prepare_dataset(*arrays, encode=encode, **options)

    def _build_member_paths(self, dataset: Dataset) -> dict[str, list[Path]]:
        check_choice("passthrough", self.passthrough, ("auto", True, False))
        check_choice("on_error", self.on_error, ("raise", "drop"))
        members = (
            ExternalPath(name, estimator, self.passthrough, self.on_error == "drop")
            for name, estimator in self._get_active_estimators().items()
        )
        return {member.name: build_member_paths(member, self, dataset) for member in members}

    def _build_config(self, dataset: Dataset) -> StackConfig:
        check_choice("preset", self.preset, tuple(PRESETS))
        if self.estimators is None:
            paths = build_default_paths(dataset, self.preset)
        else:
            paths = [path for group in self._build_member_paths(dataset).values() for path in group]
        return StackConfig(
            "Stacked classification" if dataset.loss.is_classification else "Stacked regression",
            [BaselinePath(), *paths],
            constraint=self._build_constraint(),
            clip_inputs=self.estimators is None,
        )

    def _build_scheduler(self, start_time: float) -> Scheduler:
        if self.estimators is not None:
            if self.time_limit is not None or self.preset != "default":
                raise ValueError(
                    "preset and time_limit apply only to the default library (estimators=None)."
                )
            return super()._build_scheduler(start_time)
        if self.time_limit is None:
            return AdaptiveScheduler(None)
        if check_number("time_limit", self.time_limit) == 0:
            raise ValueError("time_limit must be a positive number of seconds, or None; got 0.")
        return AdaptiveScheduler(start_time + self.time_limit)

    def _fit_collection(self, table: Chunk) -> None:
        self.fit_partitions(*build_chunk_readers(table))

    def fit_partitions(self, readers: Sequence[ChunkReader], row_counts: Sequence[int]) -> Self:
        """Fit a partitioned table, on the current Dask client if there is one.

        Each reader returns the chunks of one partition, and may be called twice. `row_counts`
        only determines the number of shards, so it may be an estimate. Return the estimator.
        """
        fit_in_shards(self, readers, row_counts)
        return self

    def _set_result(self, result: StackResult) -> None:
        super()._set_result(result)
        self.named_estimators_ = Bunch(**dict.fromkeys(self.named_estimators, "drop"))
        if self.estimators is not None:
            unbounded_stack = replace(result.stack, bounds=(-np.inf, np.inf))
            path_models = iter(result.path_models[1:])
            for name, paths in self._build_member_paths(result.dataset).items():
                models = [model for model in islice(path_models, len(paths)) if model is not None]
                if len(models) == 1 and isinstance(models[0], ExternalModel):
                    self.named_estimators_[name] = models[0].estimator
                elif models:
                    self.named_estimators_[name] = build_predictor(
                        unbounded_stack, add_models(models)
                    )
        self.estimators_ = [
            each for each in self.named_estimators_.values() if not _is_dropped(each)
        ]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self._has_only_external_members():
            tags.input_tags.sparse = all(
                get_tags(member).input_tags.sparse
                for member in self.named_estimators.values()
                if hasattr(member, "__sklearn_tags__")
            )
        return tags


def _is_dropped(estimator: Any) -> bool:
    return isinstance(estimator, str) and estimator == "drop"


@dataclass(kw_only=True, eq=False, repr=False)
class StackedRegressor(BaseGeneralStack, BaseRegressor):
    """A stack of the default library of regression paths, or of your own regressors.

    Parameters
    ----------
    estimators : list of (str, estimator), optional
        By default, a library of linear, spline, kernel, forest, boosting and neural paths. An
        estimator with `staged_predict`, or one of pathstack's, contributes its whole path. One of
        pathstack's that sets its own `cv`, `constraint`, `criterion`, `loss`, `bounds` or
        `time_limit` is fitted with these options in each fold, as a single member.
    preset : {"fast", "default", "best"}, default="default"
        The effort of the default library.
    time_limit : float, optional
        Seconds after which `fit` returns the best stack so far. For the default library.
    passthrough : {"auto", True, False}, default="auto"
        Whether `estimators` receive your table (True), or a numeric matrix with imputed missing
        values and one-hot categories (False). "auto" gives the matrix only to an estimator that
        fails on the table. Pipelines and frozen estimators always receive the table.
    on_error : {"raise", "drop"}, default="raise"
        "drop" continues without an estimator that fails, with a warning.
    loss : {"squared_error", "poisson", "gamma", "tweedie", "quantile"}, default="squared_error"
        The Poisson, gamma and Tweedie losses use a log link.
    power : float, default=1.5
        The variance power of the Tweedie loss, from 1 to 2.
    quantile : float, default=0.5
        The quantile that the quantile loss estimates.
    bounds : "auto", None or (float, float), default="auto"
        Limits on predictions and intervals. "auto" is 0 for a target that is never negative, and
        0 and 1 for a 0/1 target. For a linear model "auto" limits only the intervals.
    monotonic_cst : dict or array-like of shape (n_columns,), optional
        1 for columns in which the prediction must not decrease, -1 for those in which it must
        not increase, and 0 for the others. A dict has column names as keys.
    cv : "auto", int, splitter or list of (train, test) indices, default="auto"
        "auto" uses 5 shuffled folds, or grouped or time-ordered folds if it detects that rows are
        dependent. An integer is a number of shuffled folds.
    constraint : {"nonnegative", "simplex", "ridge"}, default="nonnegative"
        The constraint on the weights. "simplex" also keeps the baseline's weight non-negative.
        "ridge" allows any sign, and cross-validates a bound on the sum of squares.
    keep_held_out : bool, default=False
        Whether to keep the out-of-fold predictions and the folds.
    n_jobs : int, default=-1
        The number of threads; -1 uses all cores. The model does not depend on it.
    random_state : int, RandomState or None, default=0
        Seeds the folds, the paths, and estimators whose own `random_state` is None.
    progress : {"auto", True, False}, default="auto"
        Whether long fits show a progress bar. "auto" shows it in terminals and notebooks.

    Attributes
    ----------
    members_ : DataFrame
        Each member's path, label, size, estimated error and weight.
    weights_ : ndarray of shape (n_members,)
    model_, best_ : Predictor
        The collapsed stack, and the best single member.
    feature_importances_ : ndarray of shape (n_columns,)
    named_estimators_ : Bunch
        Each estimator fitted on all rows, or "drop" if it has no weight. For an estimator that
        contributed pathstack's paths, its weighted share of the stack.
    oof_prediction_ : ndarray of shape (n_rows,)
        With `keep_held_out`: the stack's out-of-fold predictions in the order of X. NaN for a row
        that was never held out. With exposure, they are rates.
    held_out_, held_out_rows_, folds_
        With `keep_held_out`: the members' out-of-fold predictions on the link scale, of shape
        (n_held_out, n_members); their row indices in X; and the (train, test) indices.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> members = [("ridge", Ridge()), ("tree", ps.StackedTreeRegressor())]
    >>> ps.StackedRegressor(members).fit(X, y).score(X, y) > 0.9
    True
    """


@dataclass(kw_only=True, eq=False, repr=False)
class StackedClassifier(BaseGeneralStack, BaseClassifier):
    """A stack of the default library of classification paths, or of your own classifiers.

    Members are combined on the scale of log odds, with weights that minimise the log loss.

    Parameters
    ----------
    estimators : list of (str, estimator), optional
        Classifiers with `predict_proba` or `decision_function`. By default, the default library.
    monotonic_cst : dict or array-like of shape (n_columns,), optional
        For two classes: constrains the probability of `classes_[1]`.
    preset, time_limit, passthrough, on_error, cv, constraint, keep_held_out, n_jobs, \
random_state, progress
        As in `StackedRegressor`. Shuffled folds are stratified.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    oof_prediction_ : ndarray of shape (n_rows, n_classes)
        With `keep_held_out`: the out-of-fold probabilities.
    members_, weights_, model_, best_, feature_importances_, named_estimators_
        As in `StackedRegressor`.

    Examples
    --------
    >>> ps.StackedClassifier(preset="fast").fit(X, y > 200).predict_proba(X[:3]).shape
    (3, 2)
    """
