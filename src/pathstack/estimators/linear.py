"""`StackedLinearRegressor` and `StackedLinearClassifier`."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.estimators.base import BaseClassifier, BaseStack
from pathstack.estimators.incremental import IncrementalRegressor
from pathstack.estimators.options import resolve_criterion
from pathstack.losses.base import Loss
from pathstack.models.linear import LinearModel, Term
from pathstack.stacking.loop import StackConfig
from pathstack.utils.arrays import FloatArray
from pathstack.utils.validation import check_choice, check_integer, check_number
lazy from pathstack.paths.linear.fold_factors import DesignFactors
lazy from pathstack.paths.linear.in_sample import TARGET_INDEPENDENT_SEARCHES
lazy from pathstack.paths.linear.path import SEARCH_FUNCTIONS, LinearPath


@dataclass(kw_only=True, eq=False, repr=False)
class BaseLinearStack(BaseStack):
    path: Any = "auto"
    force: Any = None
    terms: Any = None
    min_step: int = 1
    fit_intercept: bool = True

    def _prepare_dataset(self, *arrays: Any, **options: Any) -> Dataset:
        return super()._prepare_dataset(*arrays, rigid=True, **options)

    def _build_config(self, dataset: Dataset) -> StackConfig:
        return self._build_linear_config(dataset.n_rows, dataset.loss)

    def _build_linear_config(
        self, n_rows: int, loss: Loss, factors: DesignFactors | None = None
    ) -> StackConfig:
        searches = self._get_searches()
        check_integer("min_step", self.min_step, 1)
        check_choice("fit_intercept", self.fit_intercept, (True, False))
        penalty = self._resolve_penalty(searches, n_rows, loss)
        noise_variance = getattr(self, "noise_variance", None)
        if noise_variance is not None:
            noise_variance = check_number("noise_variance", noise_variance)
        path = LinearPath(
            searches=searches,
            terms=self.terms,
            force=self.force,
            intercept=bool(self.fit_intercept),
            min_step=self.min_step,
            noise_variance=noise_variance,
            with_dof=penalty is not None,
            design_factors=factors,
        )
        return StackConfig(
            "Stacked linear model",
            [path],
            penalty,
            self._build_constraint(),
            min_parallel_values=150_000 if loss.is_least_squares else 10_000,
        )

    def _get_searches(self) -> tuple[str, ...]:
        """Return the validated names in `path`; none for "auto"."""
        names = tuple(self.path) if isinstance(self.path, list | tuple) else (self.path,)
        choices = (*SEARCH_FUNCTIONS, "auto") if len(names) == 1 else tuple(SEARCH_FUNCTIONS)
        for name in names or [None]:
            check_choice("path", name, choices)
        return () if names == ("auto",) else names

    def _resolve_penalty(self, searches: tuple[str, ...], n_rows: int, loss: Loss) -> float | None:
        criterion = getattr(self, "criterion", "cv")
        if criterion == "auto":
            is_nested = len(searches) == 1 and searches[0] in TARGET_INDEPENDENT_SEARCHES
            needs_folds = self.keep_held_out or self.monotonic_cst is not None
            criterion = "aic" if is_nested and loss.is_least_squares and not needs_folds else "cv"
        penalty = resolve_criterion(criterion, n_rows)
        if penalty is not None and self.monotonic_cst is not None:
            raise ValueError(f"monotonic_cst requires criterion='cv'; got criterion={criterion!r}.")
        return penalty

    def _list_terms(self, output: int = 0) -> list[Term]:
        """For an array without column names, scikit-learn expects one coefficient per column."""
        stack = self._get_fitted_stack()
        terms = cast(LinearModel, stack.model).list_terms(stack.schema, output)
        if stack.schema.has_names or not stack.schema.is_all_numeric:
            return terms
        names = set(stack.schema.names)
        return [term for term in terms if term.name in names]

    @property
    def coef_names_(self) -> np.ndarray:
        """The name of each coefficient: `column`, `column[category]` or `column is missing`."""
        return np.array([term.name for term in self._list_terms()], dtype=object)


@dataclass(kw_only=True, eq=False, repr=False)
class StackedLinearRegressor(BaseLinearStack, IncrementalRegressor):
    """One linear model, whose coefficients are a stack of a path of linear models.

    Use it where you would run stepwise selection, `RidgeCV`, `LassoCV` or a penalised GLM.

    Parameters
    ----------
    path : str or list of str, default="auto"
        "ordered" (the columns as given), "pca", "forward", "random_forward", "backward", "ridge"
        or "lasso". "auto" chooses among these by the size of the table.
    criterion : {"auto", "cv", "aic", "bic"} or float, default="auto"
        "aic", "bic" and a number (lambda) need no folds, and require squared error. "auto" is
        "aic" for "ordered" or "pca" alone where that is possible, and otherwise "cv".
    force : list of str or int, optional
        Columns or terms that are in every member, without shrinkage.
    terms : list of lists or dict of lists, optional
        Sets of columns that enter the model together.
    min_step : int, default=1
        Steps of a nested path are merged until each has this many degrees of freedom. The
        guarantee requires 4.
    noise_variance : float, optional
        The noise variance for a criterion without folds. By default it is estimated.
    fit_intercept : bool, default=True
    loss, power, quantile, bounds, monotonic_cst, cv, constraint, keep_held_out, n_jobs, \
random_state, progress
        As in `StackedRegressor`, which also lists the other attributes.

    Attributes
    ----------
    coef_ : ndarray of shape (n_terms,)
        On the link scale, in the units of the columns. For a numeric array there is one per
        column, and the effects of missing values are in `get_coefficients()`.
    coef_names_ : ndarray of shape (n_terms,)
    intercept_ : float

    Examples
    --------
    >>> ps.StackedLinearRegressor(path="forward").fit(X, y).coef_names_.tolist()
    ['area', 'town[Ash]', 'town[Elm]']
    """

    criterion: str | float = "auto"
    noise_variance: float | None = None

    @property
    def coef_(self) -> FloatArray:
        """The coefficients, in the order of `coef_names_`."""
        return np.array([term.coefficient for term in self._list_terms()])

    @property
    def intercept_(self) -> float:
        """The constant term on the link scale."""
        return float(self._get_fitted_stack().model.intercept[0])


@dataclass(kw_only=True, eq=False, repr=False)
class StackedLinearClassifier(BaseLinearStack, BaseClassifier):
    """One logistic regression, whose coefficients are a stack of a path of logistic regressions.

    Parameters
    ----------
    path, force, terms, min_step, fit_intercept
        As in `StackedLinearRegressor`.
    monotonic_cst, cv, constraint, keep_held_out, n_jobs, random_state, progress
        As in `StackedClassifier`, which also lists the other attributes.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_terms) for two classes, or else (n_classes, n_terms)
    coef_names_ : ndarray of shape (n_terms,)
    intercept_ : ndarray of shape (1,) or (n_classes,)

    Examples
    --------
    >>> ps.StackedLinearClassifier().fit(X, y > 200).coef_.shape
    (1, 3)
    """

    @property
    def coef_(self) -> FloatArray:
        """The coefficients of `decision_function`, in the order of `coef_names_`."""
        outputs = range(len(self.intercept_))
        return np.array([[term.coefficient for term in self._list_terms(k)] for k in outputs])

    @property
    def intercept_(self) -> FloatArray:
        """The constant terms of `decision_function`."""
        return self._get_fitted_stack().model.intercept
