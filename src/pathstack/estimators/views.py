"""The views of a `FittedStack` that estimators and `blend` give to the user."""

from typing import Any

import numpy as np
lazy import pandas as pd

from pathstack.estimators.prediction import ClassificationMixin, ModelMixin, RegressionMixin
from pathstack.fitted_stack import FittedStack
from pathstack.models.base import Model
lazy from pathstack.report.plots import plot_stack
lazy from pathstack.report.summary import Summary


class Predictor(ModelMixin):
    """A collapsed model that predicts from the user's table, such as `model_` or `best_`.

    It forwards the attributes of the model itself, such as a tree's `n_leaves`.
    """

    def __init__(self, stack: FittedStack, model: Model) -> None:
        self.stack, self.model = stack, model

    def _get_stack_and_model(self) -> tuple[FittedStack, Model]:
        return self.stack, self.model

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "model":
            raise AttributeError(name)
        return getattr(self.model, name)

    def __repr__(self) -> str:
        return f"<{self.model.describe_size()}>"


class RegressionPredictor(Predictor, RegressionMixin):
    pass


class ClassificationPredictor(Predictor, ClassificationMixin):
    pass


def build_predictor(stack: FittedStack, model: Model) -> Predictor:
    return (RegressionPredictor if stack.classes is None else ClassificationPredictor)(stack, model)


class FittedStackMixin(ModelMixin):
    """The summary, plots and member table of a fitted estimator or blend."""

    stack_: FittedStack

    def _get_fitted_stack(self) -> FittedStack:
        return self.stack_

    def _get_stack_and_model(self) -> tuple[FittedStack, Model]:
        stack = self._get_fitted_stack()
        return stack, stack.model

    def summary(self) -> Summary:
        """Summarise the model's accuracy, and compare it with the best single member.

        Returns
        -------
        Summary
            It prints as text and displays as HTML in a notebook. It has `verdict`, `scores`,
            `to_dict()` and `write_report(path)`.

        Examples
        --------
        >>> scores = ps.StackedLinearRegressor().fit(X, y).summary().scores
        >>> scores.stack < scores.base
        True
        """
        return Summary(self._get_fitted_stack())

    def plot(self, kind: str = "path", *, ax: Any = None, **options: Any) -> Any:
        """Draw one plot of the fitted model.

        Parameters
        ----------
        kind : str, default="path"
            One of "path", "shrinkage", "members", "coefficients", "predictions", "importance",
            "tree", "partial_dependence", "contributions", "calibration" and "confusion".
        ax : matplotlib.axes.Axes, optional
            By default a new figure is created.
        **options
            `depth` for the tree; `most`, the number of bars; `X`, `features` and `target_class`
            for partial dependence and contributions; `path` for shrinkage.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> ax = ps.StackedTreeRegressor(max_leaf_nodes=4).fit(X, y).plot("tree")
        """
        return plot_stack(self._get_fitted_stack(), kind, ax, **options)

    @property
    def members_(self) -> pd.DataFrame:
        """One row per member, with its path, label, size, estimated error and weight."""
        stack = self._get_fitted_stack()
        return pd.DataFrame(
            {
                "path": stack.members.path,
                "member": stack.members.label,
                "size": stack.members.size,
                "error": stack.errors,
                "error_margin": stack.margins,
                "weight": stack.weights,
                "best": np.arange(len(stack.weights)) == stack.best_member,
            }
        )
