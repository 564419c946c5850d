"""`partial_fit` and Dask input for the linear regressor, through sufficient statistics."""

import copy
import time
from abc import abstractmethod
from contextlib import suppress
from typing import Any, ClassVar, Self

from pathstack.data.preparation import resolve_seed
from pathstack.estimators.base import BaseRegressor
from pathstack.estimators.streaming import Chunk, summarize_collection
from pathstack.fitted_stack import FittedStack
from pathstack.losses.base import Loss
from pathstack.stacking.loop import StackConfig
from pathstack.utils.blas import limit_blas_threads
from pathstack.utils.messages import emit_warning
lazy from pathstack.paths.linear.finalization import finalize_statistics
lazy from pathstack.paths.linear.fold_factors import DesignFactors
lazy from pathstack.paths.linear.statistics import (
    SufficientStatistics,
    merge_statistics,
)


class ChunkingUnavailableError(ValueError, AttributeError):
    """The options rule out fitting in chunks. It also makes `hasattr(m, "partial_fit")` false."""


class _ChunkingMethod:
    """Like scikit-learn's `available_if`, but the error keeps its message."""

    def __init__(self, method: Any) -> None:
        self.method = method

    def __get__(self, estimator: IncrementalRegressor | None, owner: type) -> Any:
        if estimator is not None:
            estimator._check_supports_chunks()
        return self.method.__get__(estimator, owner)


class IncrementalRegressor(BaseRegressor):
    """Between chunks `_statistics` holds a sample of rows, so it is never pickled."""

    __metadata_request__partial_fit: ClassVar = {"groups": True}

    _statistics: SufficientStatistics | None = None
    _has_lost_statistics = False

    @abstractmethod
    def _build_linear_config(
        self, n_rows: int, loss: Loss, factors: DesignFactors | None = None
    ) -> StackConfig: ...

    def _check_supports_chunks(self) -> None:
        if self.loss != "squared_error" or self.keep_held_out:
            option = "keep_held_out=True" if self.keep_held_out else f"loss={self.loss!r}"
            raise ChunkingUnavailableError(
                f"{option} requires all rows in memory, so it is not available with partial_fit "
                "or on chunked input."
            )

    def check_options(self) -> None:
        """Raise ValueError if an option is invalid for chunked input, before any data are read."""
        self._check_supports_chunks()
        self._build_linear_config(2, self._build_loss())

    def _fit_table(self, table: Chunk) -> None:
        super()._fit_table(table)
        self._statistics, self._has_lost_statistics = None, False

    def _fit_collection(self, table: Chunk) -> None:
        self.check_options()
        self.fit_statistics(summarize_collection(table, self.cv, resolve_seed(self.random_state)))

    @_ChunkingMethod
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Add a chunk of rows. The model is the one that `fit` gives on all chunks so far.

        It requires squared error, and is solved when it is next used. Between chunks the
        estimator keeps a triangular factor per fold and a sample of at most 20,000 rows. Neither
        `save` nor pickle writes these, so a restored model cannot take further chunks.

        Parameters
        ----------
        X : array-like or data frame of shape (n_rows, n_columns)
        y, sample_weight, groups : array-like of shape (n_rows,)
            As in `fit`.

        Returns
        -------
        self

        Examples
        --------
        >>> model = ps.StackedLinearRegressor().partial_fit(X[:50], y[:50])
        >>> model.partial_fit(X[50:], y[50:]).score(X, y) > 0.9
        True
        """
        self.check_options()
        previous = self._statistics
        if self._has_lost_statistics:
            raise ValueError(
                "partial_fit cannot continue after pickling, because a pickle holds no training "
                "rows. Pass all chunks in one process, or call fit on a Dask collection."
            )
        if previous is None and hasattr(self, "stack_"):
            emit_warning(
                "partial_fit starts from no rows here, because fit and load keep no training "
                "data. To include the earlier rows, pass them to partial_fit too."
            )
        with limit_blas_threads():
            if previous is None:
                chunk = Chunk(X, y, sample_weight, groups)
                self._statistics = chunk.compute_statistics(
                    0, self.cv, resolve_seed(self.random_state)
                )
            else:
                X = previous.schema.select_inputs(X, type(self).__name__)
                chunk = Chunk(X, y, sample_weight, groups)
                added = chunk.compute_statistics(previous.n_rows, previous.n_folds, previous.seed)
                self._statistics = merge_statistics(previous, added)
        self.__dict__.pop("stack_", None)
        if self._statistics is not None:
            self._set_input_attributes(self._statistics.schema)
        return self

    def fit_statistics(self, statistics: SufficientStatistics | None) -> Self:
        """Fit the rows that `statistics` summarises, and return the estimator."""
        with self._create_workers() as workers:
            dataset, factors = finalize_statistics(
                statistics, cv=self.cv, monotonic_cst=self.monotonic_cst, bounds=self.bounds
            )
            config = self._build_linear_config(dataset.n_rows, dataset.loss, factors)
            self._fit_config(config, dataset, workers, time.monotonic())
        return self

    def _get_fitted_stack(self) -> FittedStack:
        if not hasattr(self, "stack_") and self._statistics is not None:
            self.fit_statistics(self._statistics)
        return super()._get_fitted_stack()

    def __sklearn_is_fitted__(self) -> bool:
        return super().__sklearn_is_fitted__() or self._statistics is not None

    def __getstate__(self) -> dict[str, Any]:
        if self._statistics is None:
            return dict(super().__getstate__())
        with suppress(ValueError):  # too few rows so far
            self._get_fitted_stack()
        return {**super().__getstate__(), "_statistics": None, "_has_lost_statistics": True}

    def __copy__(self) -> Self:
        """Unlike a pickle, a copy can take further chunks."""
        duplicate = object.__new__(type(self))
        duplicate.__dict__.update(vars(self))
        return duplicate

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        duplicate = self.__copy__()
        duplicate.__dict__.update(copy.deepcopy(vars(self), memo))
        return duplicate
