"""`blend`: weights for predictions that the user already has."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.data.preparation import prepare_dataset
from pathstack.data.table import is_dask
from pathstack.estimators.options import (
    DEFAULT_POWER,
    DEFAULT_QUANTILE,
    REGRESSION_LOSSES,
    build_regression_loss,
    check_loss_parameters,
)
from pathstack.estimators.prediction import ClassificationMixin, IntervalMixin
from pathstack.estimators.streaming import DEFAULT_FOLD_COUNT, Chunk, summarize_collection
from pathstack.estimators.views import FittedStackMixin
from pathstack.fitted_stack import FittedStack
from pathstack.losses.base import Loss
from pathstack.solvers.active_set import CONSTRAINTS
from pathstack.solvers.base import WeightConstraint
from pathstack.stacking.loop import StackConfig, fit_stack
from pathstack.utils.arrays import FloatArray
from pathstack.utils.parallel import WorkerPool
from pathstack.utils.validation import check_choice, check_number
lazy from pathstack.paths.linear.finalization import finalize_statistics
lazy from pathstack.paths.linear.fold_factors import DesignFactors
lazy from pathstack.paths.linear.statistics import SufficientStatistics
lazy from pathstack.paths.precomputed import PrecomputedPath
lazy from pathstack.stacking.information_criterion import AIC


class Blend(FittedStackMixin):
    """The result of `blend`. On the link scale it predicts `intercept + predictions @ weights`."""

    def __init__(self, stack: FittedStack) -> None:
        self.stack_ = stack

    @property
    def weights(self) -> FloatArray:
        """One weight per model, of shape (n_models,)."""
        return self.stack_.weights[1:]

    @property
    def intercept(self) -> float | FloatArray:
        """The constant term on the link scale; one per class if there are more than two."""
        intercept = self.stack_.model.intercept
        return float(intercept[0]) if len(intercept) == 1 else intercept

    def __repr__(self) -> str:
        return f"<blend of {np.count_nonzero(self.weights)} of {len(self.weights)} columns>"


class RegressionBlend(Blend, IntervalMixin):
    pass


class ClassificationBlend(Blend, ClassificationMixin):
    pass


def build_blend(stack: FittedStack) -> Blend:
    return (RegressionBlend if stack.classes is None else ClassificationBlend)(stack)


@dataclass(frozen=True, kw_only=True)
class Blender:
    """The options of `blend`, validated before any data are read."""

    constraint: str = "nonnegative"
    bound: float | None = None
    loss: str = "squared_error"
    power: float = DEFAULT_POWER
    quantile: float = DEFAULT_QUANTILE
    bounds: Any = "auto"
    cv: Any = "auto"
    dof: Any = None
    noise_variance: float | None = None
    n_jobs: int | None = -1

    def __post_init__(self) -> None:
        check_choice("constraint", self.constraint, CONSTRAINTS)
        if self.bound is not None and (
            self.constraint != "ridge" or check_number("bound", self.bound) == 0
        ):
            raise ValueError("bound must be positive, and requires constraint='ridge'.")
        self._build_loss()
        has_bounds = self.bounds is not None and not isinstance(self.bounds, str)
        if has_bounds and self.loss == "log_loss":
            raise ValueError("bounds requires a regression loss; got loss='log_loss'.")
        if self.noise_variance is not None:
            check_number("noise_variance", self.noise_variance)
            if self.dof is None:
                raise ValueError("noise_variance requires dof, for in-sample predictions.")
        if self.dof is not None:
            self._require_squared_error("dof")

    def _build_loss(self) -> Loss | str:
        check_choice("loss", self.loss, (*REGRESSION_LOSSES, "log_loss"))
        if self.loss == "log_loss":
            check_loss_parameters(self.loss, self.power, self.quantile)
            return self.loss
        return build_regression_loss(self.loss, self.power, self.quantile)

    def _get_cv(self) -> Any:
        """Columns of predictions cannot identify groups or dates, so "auto" tests for neither."""
        return DEFAULT_FOLD_COUNT if isinstance(self.cv, str) and self.cv == "auto" else self.cv

    def _require_squared_error(self, subject: str) -> None:
        if self.loss != "squared_error":
            raise ValueError(f"{subject} requires loss='squared_error'; got loss={self.loss!r}.")

    def fit(self, rows: Chunk) -> Blend:
        """Blend a table in memory or on Dask."""
        if is_dask(rows.X):
            self._require_squared_error("Blending a Dask collection")
            return self.fit_statistics(summarize_collection(rows, self.cv, 0))
        dataset = prepare_dataset(
            rows.X, rows.y, rows.sample_weight, rows.groups,
            cv=self._get_cv(), loss=self._build_loss(),
            exposure=rows.exposure, bounds=self.bounds, rigid=True,
        )  # fmt: skip
        return self._fit_dataset(dataset)

    def fit_statistics(self, statistics: SufficientStatistics | None) -> Blend:
        """Blend the rows that `statistics` summarises."""
        self._require_squared_error("Blending a table in chunks")
        return self._fit_dataset(
            *finalize_statistics(statistics, cv=self._get_cv(), bounds=self.bounds)
        )

    def _fit_dataset(self, dataset: Dataset, factors: DesignFactors | None = None) -> Blend:
        dof, width = self.dof, len(dataset.schema.columns)
        if dof is not None:
            dof = np.asarray(dof, dtype=float)
            if dof.shape != (width,) or not np.all((dof >= 0) & np.isfinite(dof)):
                raise ValueError(
                    f"dof must be {width} finite, non-negative numbers: one per column."
                )
        constraint = WeightConstraint(
            self.constraint,
            self.bound,
            shrink_to_baseline=False,
            includes_baseline=self.constraint != "simplex",
        )
        path = PrecomputedPath(dof, self.noise_variance, factors)
        penalty = None if dof is None else AIC
        bounds = None if self.loss == "log_loss" else self.bounds
        config = StackConfig("Blend", [path], penalty, constraint, bounds=bounds)
        with WorkerPool(self.n_jobs, "auto") as workers:
            return build_blend(fit_stack(config, dataset, workers).stack)


def blend(
    predictions: Any,
    y: Any,
    *,
    constraint: str = "nonnegative",
    bound: float | None = None,
    loss: str = "squared_error",
    power: float = DEFAULT_POWER,
    quantile: float = DEFAULT_QUANTILE,
    bounds: Any = "auto",
    cv: Any = "auto",
    sample_weight: Any = None,
    groups: Any = None,
    exposure: Any = None,
    dof: Any = None,
    noise_variance: float | None = None,
    n_jobs: int | None = -1,
) -> Blend:
    """Find the combination of several models' out-of-fold predictions with the least loss.

    Parameters
    ----------
    predictions : array-like, data frame or Dask collection of shape (n_rows, n_models)
        One column per model, on the scale of y. With `exposure`, rates. With two classes, the
        probabilities of the second; with more, one column per class for each model in turn.
    y : array-like of shape (n_rows,)
    constraint : {"nonnegative", "simplex", "ridge"}, default="nonnegative"
        "simplex" weights also sum to 1. "ridge" weights have any sign, and a sum of squares of
        at most `bound`.
    bound : float, optional
        For "ridge". By default it is cross-validated.
    loss : str, default="squared_error"
        A loss of `StackedRegressor`, or "log_loss" for class labels.
    power, quantile, bounds, cv
        As in `StackedRegressor`. The folds only estimate the error and choose `bound`, and
        "auto" is 5 shuffled folds that keep `groups` together.
    sample_weight, groups, exposure : array-like of shape (n_rows,), optional
        As in `StackedRegressor.fit`.
    dof : array-like of shape (n_models,), optional
        Each model's degrees of freedom, if the predictions are in-sample fits.
    noise_variance : float, optional
        With `dof`. By default it is estimated from the largest model.
    n_jobs : int, default=-1
        The number of threads; -1 uses all cores.

    Returns
    -------
    Blend
        It has `weights`, `intercept`, `members_`, and the estimators' methods other than `fit`
        and `score`.

    Examples
    --------
    >>> noise = np.resize([1.0, -1.0], 100)
    >>> ps.blend(np.column_stack([y + noise, y - noise]), y).weights.round(2)
    array([0.5, 0.5])
    """
    blender = Blender(
        constraint=constraint,
        bound=bound,
        loss=loss,
        power=power,
        quantile=quantile,
        bounds=bounds,
        cv=cv,
        dof=dof,
        noise_variance=noise_variance,
        n_jobs=n_jobs,
    )
    return blender.fit(Chunk(predictions, y, sample_weight, groups, exposure=exposure))
