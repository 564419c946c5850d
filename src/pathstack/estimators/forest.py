"""`StackedForestRegressor` and `StackedForestClassifier`."""

from dataclasses import dataclass, replace
from typing import Any

from pathstack.data.dataset import Dataset
from pathstack.estimators.base import BaseClassifier, BaseRegressor, BaseStack
from pathstack.losses.response_scale import ResponseScaleLoss
from pathstack.paths.baseline import BaselinePath
from pathstack.paths.tree.config import DEFAULT_MAX_LEAF_NODES
from pathstack.solvers.base import WeightConstraint
from pathstack.stacking.loop import StackConfig
from pathstack.utils.validation import check_integer
lazy from pathstack.paths.tree.forest import build_forest_paths


@dataclass(kw_only=True, eq=False, repr=False)
class BaseForestStack(BaseStack):
    n_estimators: int = 60
    max_features: Any = "auto"
    max_leaf_nodes: int | None = DEFAULT_MAX_LEAF_NODES
    min_samples_leaf: int | None = None

    def _prepare_dataset(self, *arrays: Any, **options: Any) -> Dataset:
        """A forest averages on the response scale, so the stack stays one forest only there."""
        dataset = super()._prepare_dataset(*arrays, **options)
        if dataset.loss.link == "identity":
            return dataset
        return replace(dataset, loss=ResponseScaleLoss(dataset.loss))

    def _build_config(self, dataset: Dataset) -> StackConfig:
        check_integer("n_estimators", self.n_estimators, 1)
        for name in ("max_leaf_nodes", "min_samples_leaf"):
            check_integer(name, getattr(self, name), 1, optional=True)
        constraint = self._build_constraint()
        if isinstance(dataset.loss, ResponseScaleLoss):
            if self.constraint == "ridge":
                raise ValueError(
                    f"constraint='ridge' could make a forest's predictions invalid under "
                    f"{dataset.loss.name!r}, which takes simplex weights. Use constraint='simplex'."
                )
            constraint = WeightConstraint("simplex")
        paths = build_forest_paths(
            dataset,
            self.n_estimators,
            self.max_features,
            self.max_leaf_nodes,
            self.min_samples_leaf,
        )
        return StackConfig(
            "Stacked forest",
            [BaselinePath(), *paths],
            constraint=constraint,
            min_parallel_values=2_000,
        )


@dataclass(kw_only=True, eq=False, repr=False)
class StackedForestRegressor(BaseForestStack, BaseRegressor):
    """One forest, stacked from a few candidate forests at several strengths of shrinkage.

    Use it where you would fit a random forest. The weights come from out-of-bag predictions, so
    it needs neither tuning nor refits.

    Parameters
    ----------
    n_estimators : int, default=60
        The number of trees in each candidate forest. Only candidates with weight are kept.
    max_features : int, float, {"auto", "sqrt", "log2"} or a list of these, default="auto"
        The columns tried at each split, with one candidate per list entry. "auto" makes two: a
        random forest that tries a third of the columns, and extra trees.
    max_leaf_nodes : int or None, default=32768
        Each tree is pruned to this many leaves, which bounds the model's size.
    min_samples_leaf : int, optional
        By default 1, or more if trees would grow far beyond `max_leaf_nodes`.
    cv : "auto", int, splitter or list of (train, test) indices, default="auto"
        Shuffled folds only partition the out-of-bag rows to estimate the error. With other
        folds, such as `TimeSeriesSplit`, each fold gets its own forests.
    constraint : {"nonnegative", "simplex", "ridge"}, default="nonnegative"
        Under the Poisson, gamma and Tweedie losses the weights always lie on the simplex.
    loss, power, quantile, bounds, monotonic_cst, keep_held_out, n_jobs, random_state, progress
        As in `StackedRegressor`, which also lists the attributes.

    Examples
    --------
    >>> ps.StackedForestRegressor(n_estimators=20).fit(X, y).score(X, y) > 0.9
    True
    """


@dataclass(kw_only=True, eq=False, repr=False)
class StackedForestClassifier(BaseForestStack, BaseClassifier):
    """One classification forest, whose probabilities are a stack of shrunken candidate forests.

    Parameters
    ----------
    n_estimators : int, default=40
        The number of trees in each candidate forest.
    max_features, max_leaf_nodes, min_samples_leaf, cv
        As in `StackedForestRegressor`.
    constraint : {"simplex"}, default="simplex"
        Only weights on the simplex keep an average of probabilities valid.
    monotonic_cst, keep_held_out, n_jobs, random_state, progress
        As in `StackedClassifier`, which also lists the attributes.

    Examples
    --------
    >>> ps.StackedForestClassifier(n_estimators=20).fit(X, y > 200).predict_proba(X[:3]).shape
    (3, 2)
    """

    n_estimators: int = 40
    constraint: str = "simplex"
