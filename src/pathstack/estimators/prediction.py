"""The prediction methods that estimators, blends and their `model_` and `best_` share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, cast

import numpy as np
lazy import pandas as pd

from pathstack.data.table import is_dask
from pathstack.estimators.partitions import predict_partitions
from pathstack.fitted_stack import FittedStack
from pathstack.losses.log_loss import LogLoss
from pathstack.models.base import Model
from pathstack.utils.arrays import FloatArray
lazy from pathstack.inspection.coefficients import get_coefficients
lazy from pathstack.inspection.contributions import compute_contributions
lazy from pathstack.inspection.leaves import get_leaves


class ModelMixin(ABC):
    """Methods of a collapsed model that do not depend on the task."""

    n_jobs: int | None = -1

    @abstractmethod
    def _get_stack_and_model(self) -> tuple[FittedStack, Model]: ...

    def _apply_prediction(
        self,
        function: Callable[..., FloatArray],
        row_shape: tuple[int, ...],
        X: Any,
        exposure: Any = None,
        weights: Any = None,
    ) -> FloatArray:
        """Call a prediction method of the stack, lazily if `X` is a Dask collection."""
        stack, model = self._get_stack_and_model()
        if getattr(self, "feature_names_in_", ()) is None and isinstance(X, np.ndarray):
            X = pd.DataFrame(X, columns=stack.schema.input_names)  # shap unsets the names
        predict = partial(_call_with_vectors, function, model=model, owner=type(self).__name__)
        if is_dask(X):
            if stack.schema.has_names and hasattr(X, "columns"):  # refuse a missing column now
                stack.schema.select_inputs(pd.DataFrame(columns=X.columns), type(self).__name__)
            predict = partial(predict, n_jobs=1)
            return cast(FloatArray, predict_partitions(predict, row_shape, X, exposure, weights))
        return predict(X, exposure, weights, n_jobs=self.n_jobs)

    def predict_contributions(self, X: Any) -> pd.DataFrame:
        """Split each prediction into the contributions of the input columns (Shapley values).

        Parameters
        ----------
        X : array-like or data frame of shape (n_rows, n_columns)

        Returns
        -------
        DataFrame of shape (n_rows, n_columns + 1)
            The last column is `bias`. Each row sums to the prediction on the link scale, before
            `bounds` and exposure. With more than two classes there is one such block per class:
            select it with `contributions[label]`.

        Examples
        --------
        >>> model = ps.StackedLinearRegressor().fit(X, y)
        >>> model.predict_contributions(X).columns.tolist()
        ['area', 'town', 'bias']
        """
        stack, model = self._get_stack_and_model()
        return compute_contributions(stack, X, model, n_jobs=self.n_jobs, owner=type(self).__name__)

    def get_coefficients(self, reference: Mapping[str, Any] | None = None) -> pd.DataFrame:
        """Return the coefficient table of a linear model.

        Parameters
        ----------
        reference : dict, optional
            The reference category of each categorical column, by column name.

        Returns
        -------
        DataFrame
            One row per term, with its coefficient and the multiplier by which it is shrunk.

        Examples
        --------
        >>> model = ps.StackedLinearRegressor(path="forward").fit(X, y)
        >>> table = model.get_coefficients(reference={"town": "Elm"})
        """
        return get_coefficients(*self._get_stack_and_model(), reference)

    def get_leaves(self) -> pd.DataFrame:
        """Return the leaf table of a single tree.

        Returns
        -------
        DataFrame
            One row per leaf, with its rule, row count, observed mean and prediction.

        Examples
        --------
        >>> len(ps.StackedTreeRegressor(max_leaf_nodes=4).fit(X, y).get_leaves())
        4
        """
        return get_leaves(*self._get_stack_and_model())


def _call_with_vectors(
    function: Callable[..., FloatArray], X: Any, exposure: Any, weights: Any, **options: Any
) -> FloatArray:
    vectors = {"exposure": exposure, "weights": weights}
    return function(X, **{key: v for key, v in vectors.items() if v is not None}, **options)


class RegressionMixin(ModelMixin):
    def predict(self, X: Any, exposure: Any = None) -> FloatArray:
        """Predict the target.

        Parameters
        ----------
        X : array-like, data frame or Dask collection of shape (n_rows, n_columns)
            The columns of a data frame are matched by name.
        exposure : array-like of shape (n_rows,), optional
            With a log link, the predicted rate is multiplied by it.

        Returns
        -------
        ndarray of shape (n_rows,)
            A lazy Dask array if `X` is a Dask collection.

        Examples
        --------
        >>> ps.StackedLinearRegressor().fit(X, y).predict(X[:3]).shape
        (3,)
        """
        return self._apply_prediction(self._get_stack_and_model()[0].predict, (), X, exposure)


class IntervalMixin(RegressionMixin):
    def predict_interval(
        self, X: Any, level: float = 0.9, sample_weight: Any = None, exposure: Any = None
    ) -> FloatArray:
        """Predict intervals for new observations of the target.

        Parameters
        ----------
        X : array-like, data frame or Dask collection of shape (n_rows, n_columns)
        level : float, default=0.9
            The intended coverage, between 0 and 1.
        sample_weight : array-like of shape (n_rows,), optional
            The weights of the new rows, in the units used in `fit`. If the training residuals
            were smaller at higher weights, the intervals are narrower there.
        exposure : array-like of shape (n_rows,), optional
            As in `predict`. It is required if the model was fitted with exposure.

        Returns
        -------
        ndarray of shape (n_rows, 2)
            The lower and upper limits.

        Examples
        --------
        >>> lower, upper = ps.StackedLinearRegressor().fit(X, y).predict_interval(X, 0.8).T
        """
        stack = self._get_stack_and_model()[0]
        stack.check_interval_request(level, exposure)  # Dask would defer the error
        predict = partial(stack.predict, level=level)
        return self._apply_prediction(predict, (3,), X, exposure, sample_weight)[:, 1:]


class ClassificationMixin(ModelMixin):
    @property
    def classes_(self) -> np.ndarray:
        """The sorted class labels, of shape (n_classes,)."""
        return np.asarray(self._get_stack_and_model()[0].classes)

    def predict_proba(self, X: Any) -> FloatArray:
        """Predict class probabilities.

        Parameters
        ----------
        X : array-like, data frame or Dask collection of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The columns are in the order of `classes_`.

        Examples
        --------
        >>> ps.StackedLinearClassifier().fit(X, y > 200).predict_proba(X[:3]).shape
        (3, 2)
        """
        return self._apply_prediction(
            self._get_stack_and_model()[0].predict, self.classes_.shape, X
        )

    def decision_function(self, X: Any) -> FloatArray:
        """Predict on the link scale.

        Parameters
        ----------
        X : array-like, data frame or Dask collection of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_classes)
            With two classes, the log odds of `classes_[1]`. Otherwise one score per class, whose
            softmax is `predict_proba`.

        Examples
        --------
        >>> ps.StackedLinearClassifier().fit(X, y > 200).decision_function(X[:3]).shape
        (3,)
        """
        stack = self._get_stack_and_model()[0]
        scores = self._apply_prediction(stack.predict_raw, (stack.loss.n_outputs,), X)
        if stack.loss.link == "identity":  # a forest averages probabilities
            scores = LogLoss(len(self.classes_)).apply_link(scores)
        return scores[:, 0] if stack.loss.n_outputs == 1 else scores

    def predict(self, X: Any) -> np.ndarray:
        """Predict the most probable class.

        Parameters
        ----------
        X : array-like, data frame or Dask collection of shape (n_rows, n_columns)

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels from `classes_`.

        Examples
        --------
        >>> ps.StackedLinearClassifier().fit(X, y > 200).predict(X[:3]).dtype
        dtype('bool')
        """
        indices: Any = self.predict_proba(X).argmax(axis=1)
        if is_dask(indices):
            return indices.map_blocks(self.classes_.take, meta=self.classes_[:0])
        return self.classes_[indices]
