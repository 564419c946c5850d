"""`StackedTreeRegressor` and `StackedTreeClassifier`."""

from dataclasses import dataclass
from typing import Any

from pathstack.data.dataset import Dataset
from pathstack.estimators.base import BaseClassifier, BaseRegressor, BaseStack
from pathstack.estimators.options import resolve_criterion
from pathstack.paths.base import Path
from pathstack.stacking.loop import StackConfig
from pathstack.utils.validation import check_choice, check_integer
lazy from pathstack.estimators.members import Teacher
lazy from pathstack.estimators.stack import StackedClassifier, StackedRegressor
lazy from pathstack.inspection.rules import format_rules
lazy from pathstack.paths.tree.distillation import DistilledTreePath
lazy from pathstack.paths.tree.path import build_tree_path, limit_fold_count


@dataclass(kw_only=True, eq=False, repr=False)
class BaseTreeStack(BaseStack):
    shrink: bool = True
    max_leaf_nodes: int | None = None
    min_samples_leaf: int | None = None
    max_depth: int | None = None
    teacher: Any = None
    constraint: str = "simplex"

    @property
    def default_fold_count(self) -> int:
        """10, or 5 if each fold also fits a teacher or, under quantile loss, two small forests."""
        return 10 if self.teacher is None and getattr(self, "loss", "") != "quantile" else 5

    def _prepare_dataset(self, *arrays: Any, **options: Any) -> Dataset:
        dataset = super()._prepare_dataset(*arrays, **options)
        is_automatic = self.cv is None or (isinstance(self.cv, str) and self.cv == "auto")
        return limit_fold_count(dataset) if is_automatic and not self.keep_held_out else dataset

    def _build_config(self, dataset: Dataset) -> StackConfig:
        limits = {
            name: getattr(self, name)
            for name in ("max_leaf_nodes", "min_samples_leaf", "max_depth")
        }
        for name, limit in limits.items():
            check_integer(name, limit, 1, optional=True)
        check_choice("shrink", self.shrink, (True, False))
        criterion = getattr(self, "criterion", "cv")
        penalty = resolve_criterion(criterion, dataset.n_rows)
        if penalty is not None and (self.teacher is not None or dataset.monotonic is not None):
            raise ValueError(
                f"teacher and monotonic_cst require criterion='cv'; got criterion={criterion!r}."
            )
        tree_path = build_tree_path(
            dataset, shrink=bool(self.shrink), uses_folds=penalty is None, **limits
        )
        path: Path = tree_path
        if self.teacher is not None:
            path = DistilledTreePath(tree_path, self._build_teacher(dataset))
        return StackConfig(
            "Stacked tree",
            [path],
            penalty,
            self._build_constraint(),
            min_parallel_values=5_000 if self.teacher is None else 0,
            reference_path="pruned",
        )

    def _build_teacher(self, dataset: Dataset) -> Teacher:
        teacher = self.teacher
        if isinstance(teacher, str) and teacher == "auto":
            teacher = StackedClassifier() if dataset.loss.is_classification else StackedRegressor()
        return Teacher.from_estimator(teacher, self)

    def rules(self, depth: int | None = 4) -> str:
        """Format the tree as indented text.

        Parameters
        ----------
        depth : int or None, default=4
            The number of levels to show. None shows the whole tree.

        Returns
        -------
        str

        Examples
        --------
        >>> "area" in ps.StackedTreeRegressor().fit(X, y).rules(depth=1)
        True
        """
        return format_rules(self._get_fitted_stack(), depth)


@dataclass(kw_only=True, eq=False, repr=False)
class StackedTreeRegressor(BaseTreeStack, BaseRegressor):
    """One regression tree, whose node values are a stack of its pruned and shrunken versions.

    Use it where you would prune a tree by cross-validation.

    Parameters
    ----------
    criterion : {"cv", "aic", "bic"} or float, default="cv"
        Other than "cv", it selects the closed form, which needs no folds and requires squared
        error. A number is the penalty per degree of freedom (lambda).
    shrink : bool, default=True
        False grows CART's tree and stacks only its pruned subtrees.
    max_leaf_nodes : int, optional
        The tree is first pruned to this many leaves, so the result is no larger.
    min_samples_leaf : int, optional
        The minimum number of rows in a leaf. By default 3, or 5 without folds; up to 10 with
        `max_leaf_nodes`; and at least the square root of n_rows / 20,000.
    max_depth : int, optional
    teacher : None, "auto" or estimator, default=None
        Also grow a tree on this model's predictions (distillation), and let cross-validation
        choose between the two trees. "auto" is `StackedRegressor()`.
    cv : "auto", int, splitter or list of (train, test) indices, default="auto"
        As in `StackedRegressor`, but "auto" uses 10 folds, or 5 with a teacher or quantile loss.
        On a long table it runs only as many as test 30,000 rows, unless `keep_held_out` is set.
    constraint : {"simplex", "nonnegative", "ridge"}, default="simplex"
    loss, power, quantile, bounds, monotonic_cst, keep_held_out, n_jobs, random_state, progress
        As in `StackedRegressor`, which also lists the attributes.

    Examples
    --------
    >>> ps.StackedTreeRegressor(max_leaf_nodes=4).fit(X, y).model_.n_leaves
    4
    """

    criterion: str | float = "cv"


@dataclass(kw_only=True, eq=False, repr=False)
class StackedTreeClassifier(BaseTreeStack, BaseClassifier):
    """One classification tree, whose log odds are a stack of its pruned and shrunken versions.

    Parameters
    ----------
    shrink, max_leaf_nodes, min_samples_leaf, max_depth, teacher, cv, constraint
        As in `StackedTreeRegressor`. `teacher="auto"` is `StackedClassifier()`.
    monotonic_cst, keep_held_out, n_jobs, random_state, progress
        As in `StackedClassifier`, which also lists the attributes.

    Examples
    --------
    >>> ps.StackedTreeClassifier(max_leaf_nodes=4).fit(X, y > 200).score(X, y > 200) > 0.9
    True
    """
