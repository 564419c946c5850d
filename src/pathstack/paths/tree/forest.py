"""The path of one forest: the same trees, at several strengths of hierarchical shrinkage.

Each tree is grown on a bootstrap sample of rows, or of whole groups, and its out-of-bag
predictions replace folds. Custom folds may encode an order in time, so each of those gets a
smaller forest of its own.
"""

import math
import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.losses.base import Loss
from pathstack.models.base import Model
from pathstack.models.linked_forest import LinkedForest
from pathstack.models.trees import TreeEnsemble
from pathstack.paths.base import OutOfFold, Path, Plan, RowIndex
from pathstack.paths.tree.bagging import Bagger
from pathstack.paths.tree.config import DEFAULT_MAX_LEAF_NODES, TreeConfig
from pathstack.paths.tree.grower import Grower
from pathstack.paths.tree.monotonic import MAX_MONOTONIC_LEAVES
from pathstack.paths.tree.node_statistics import TreeTarget
from pathstack.paths.tree.pruning import GrownTree
from pathstack.paths.tree.quantiles import (
    RESIDUAL_MIN_SAMPLES_LEAF,
    build_direct_target,
    build_residual_target,
    get_quantile,
)
from pathstack.paths.tree.shrinkage import (
    Shrinkage,
    ShrunkenTree,
    build_subtree,
    compute_member_values,
)
from pathstack.results import Members
from pathstack.utils.arrays import FloatArray, IntArray, iter_slices, safe_divide, take_matrix_rows
from pathstack.utils.parallel import WorkerPool

_MAX_LEAF_VALUES = 2**17  # per tree by default; each leaf has one value per class
_TREES_PER_TASK = 10
_OUT_OF_BAG_FRACTION = 0.37  # of the trees, for any one row


@dataclass(frozen=True)
class ForestPath(Path):
    """With `fits_residuals`, which needs quantile loss, the members estimate only the spread."""

    name: str
    config: TreeConfig
    n_trees: int
    fits_residuals: bool = False

    def supports(self, dataset: Dataset) -> bool:
        return True

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        return _ForestPlan(dataset, self, workers)


def build_forest_paths(
    dataset: Dataset,
    n_trees: int,
    max_features: Any = "auto",
    max_leaf_nodes: int | None = DEFAULT_MAX_LEAF_NODES,
    min_samples_leaf: int | None = None,
) -> list[Path]:
    """Return the candidate forests for the options of `StackedForestRegressor`."""
    n_rows, n_features = dataset.X.shape
    if isinstance(max_features, str) and max_features == "auto":
        candidates = [(_resolve_max_features(1 / 3, n_features), False), (n_features, True)]
    else:
        options = max_features if isinstance(max_features, list | tuple) else [max_features]
        candidates = [(_resolve_max_features(each, n_features), False) for each in options or [0]]
    if max_leaf_nodes == DEFAULT_MAX_LEAF_NODES:
        max_leaf_nodes = min(max_leaf_nodes, _MAX_LEAF_VALUES // dataset.loss.n_outputs)
    if dataset.monotonic is not None:
        max_leaf_nodes = min(max_leaf_nodes or MAX_MONOTONIC_LEAVES, MAX_MONOTONIC_LEAVES)
    if min_samples_leaf is None:  # avoid growing far beyond the size that is kept
        min_samples_leaf = n_rows // (4 * max_leaf_nodes + 2**15) + 1 if max_leaf_nodes else 1
    paths: list[Path] = [
        ForestPath(
            f"forest ({'extra trees' if is_random else f'{count} of {n_features} features'})",
            TreeConfig(min_samples_leaf, None, max_leaf_nodes, count, is_random, l2_penalty=1.0),
            n_trees,
        )
        for count, is_random in dict.fromkeys(candidates)
    ]
    if dataset.loss.name == "quantile":
        min_samples_leaf = max(min_samples_leaf, RESIDUAL_MIN_SAMPLES_LEAF)
        config = TreeConfig(min_samples_leaf, None, max_leaf_nodes, has_random_thresholds=True)
        paths.append(ForestPath("forest of residuals", config, n_trees, fits_residuals=True))
    return paths


def _resolve_max_features(max_features: Any, n_features: int) -> int:
    named = {"sqrt": math.sqrt(n_features), "log2": math.log2(n_features), None: n_features}
    if isinstance(max_features, str | None) and max_features in named:
        return max(int(named[max_features]), 1)
    if isinstance(max_features, numbers.Integral) and int(max_features) >= 1:
        return min(int(max_features), n_features)
    if isinstance(max_features, numbers.Real) and 0 < float(max_features) <= 1:
        return max(round(float(max_features) * n_features), 1)
    raise ValueError(
        "max_features must be 'auto', 'sqrt', 'log2', a positive integer, a fraction up to 1, or "
        f"a list of these; got {max_features!r}."
    )


class _Task(NamedTuple):
    fold: int | None
    trees: slice


class _Batch(NamedTuple):
    """Some trees, with the sum and the number of their predictions for each out-of-fold row."""

    trees: list[GrownTree]
    prediction_sums: FloatArray
    prediction_counts: IntArray


class _ForestPlan(Plan[_Task, _Batch]):
    def __init__(self, dataset: Dataset, path: ForestPath, workers: WorkerPool) -> None:
        super().__init__(dataset)
        self.path, self.bagger = path, Bagger(dataset, Grower(dataset, workers), path.config)
        # Without shrinkage a forest can predict a probability or a rate of exactly 0.
        strengths = (300, 100, 30, 10, 3, 0 if dataset.loss.is_least_squares else 0.3)
        self.shrinkages = [Shrinkage(strength=strength) for strength in strengths]
        self.labels = [f"shrinkage {strength:g}" for strength in strengths]
        self.targets: dict[int | None, TreeTarget] = {}
        if (quantile := get_quantile(dataset.loss)) is not None:
            folds = [None, *range(len(dataset.folds) if dataset.folds.is_custom else 0)]
            targets = workers.map_threads(partial(self._build_quantile_target, quantile), folds)
            self.targets = dict(zip(folds, targets))
            if not path.fits_residuals and quantile != 0.5:
                self.shrinkages += [Shrinkage(strength=each, statistic=1) for each in strengths]
                self.labels += [f"median, {label}" for label in self.labels]

    def _build_quantile_target(self, quantile: float, fold: int | None) -> TreeTarget:
        dataset, weights = self.dataset, self.dataset.get_fold_weights(fold)
        if not self.path.fits_residuals:
            return build_direct_target(dataset, weights, (quantile, 0.5))
        target = build_residual_target(dataset, self.bagger.grower, weights, quantile)
        # Members are measured from the baseline, so the residuals are moved to its level.
        residuals = np.asarray(target.quantile_values)
        shift = dataset.fit_intercept_only(fold) - dataset.loss.fit_intercept_only(
            residuals[:, None], weights
        )
        return replace(target, quantile_values=residuals + shift)

    def _list_fold_tasks(self, fold: int | None) -> list[_Task]:
        n_trees = math.ceil(self.path.n_trees * (1 if fold is None else _OUT_OF_BAG_FRACTION))
        return [_Task(fold, trees) for trees in iter_slices(n_trees, _TREES_PER_TASK)]

    def list_tasks(self) -> Sequence[_Task]:
        folds = range(len(self.dataset.folds)) if self.dataset.folds.is_custom else [None]
        return [task for fold in folds for task in self._list_fold_tasks(fold)]

    def run_task(self, task: _Task) -> _Batch:
        (fold, trees), dataset, config = task, self.dataset, self.path.config
        stream = [0 if fold is None else fold + 1, trees.start, config.max_features or 0]
        stream.append(config.has_random_thresholds)
        n_rows = len(dataset.y) if fold is None else len(dataset.folds.tests[fold])
        shape = n_rows, len(self.shrinkages), dataset.loss.n_outputs
        batch = _Batch([], np.zeros(shape), np.zeros(n_rows, dtype=np.int32))
        for grown, out_of_bag_rows in self.bagger.iter_trees(
            dataset.get_fold_weights(fold), trees.stop - trees.start, stream, self.targets.get(fold)
        ):
            if fold is None:
                batch.trees.append(grown)
            rows = out_of_bag_rows if fold is None else dataset.folds.tests[fold]
            index = rows if fold is None else slice(None)
            leaves = grown.tree.find_leaves(take_matrix_rows(dataset.X, rows))
            batch.prediction_sums[index] += compute_member_values(grown, self.shrinkages, leaves)
            batch.prediction_counts[index] += 1
        return batch

    def collect_out_of_fold(self, results: Iterator[_Batch]) -> OutOfFold:
        dataset, folds, totals = self.dataset, self.dataset.folds, dict[int | None, _Batch]()
        for task, batch in zip(self.list_tasks(), results):
            total = totals.setdefault(task.fold, batch)
            if total is not batch:
                total.trees.extend(batch.trees)
                total.prediction_sums[:] += batch.prediction_sums
                total.prediction_counts[:] += batch.prediction_counts
        baselines = [dataset.fit_intercept_only(fold) for fold in range(len(folds))]

        def predict(fold: int, index: RowIndex, X: FloatArray) -> FloatArray:
            total = totals[fold if folds.is_custom else None]
            rows = index if folds.is_custom else folds.tests[fold][index]
            counts = total.prediction_counts[rows, None, None]
            means = safe_divide(total.prediction_sums[rows], counts) + self.bagger.grower.intercept
            # A row that is in every bootstrap sample gets the baseline's prediction.
            return np.where(counts, dataset.loss.apply_link(means), baselines[fold])

        trees, limit = totals[None].trees if None in totals else [], self.path.config.max_leaf_nodes
        notes: tuple[str, ...] = ()
        if any(grown.tree.n_leaves == limit for grown in trees):
            notes = (f"The forest's trees were pruned to max_leaf_nodes={limit:,}.",)
        members = Members.from_labels(self.path.name, self.labels, self.path.n_trees)
        fitted = _FittedForest(trees, self.shrinkages, dataset.loss) if trees else None
        return OutOfFold(members, predict, fitted, notes=notes)

    def refit(self, last_member: int) -> _FittedForest:
        trees = [tree for task in self._list_fold_tasks(None) for tree in self.run_task(task).trees]
        return _FittedForest(trees, self.shrinkages, self.dataset.loss)


@dataclass(frozen=True)
class _FittedForest:
    trees: list[GrownTree]
    shrinkages: list[Shrinkage]
    loss: Loss

    def collapse(self, weights: FloatArray) -> Model:
        if self.loss.link == "identity":
            members = (ShrunkenTree(grown, self.shrinkages, self.loss) for grown in self.trees)
            return _merge_trees([tree.collapse(weights / len(self.trees)) for tree in members])
        # The link is not additive, so each member keeps its own values on the shared nodes.
        used, trees = np.flatnonzero(weights), []
        for grown in self.trees:
            values = compute_member_values(grown, [self.shrinkages[k] for k in used])
            values = values.reshape(len(values), -1) / len(self.trees)
            is_split = grown.tree.left > 0
            trees.append(build_subtree(grown.tree, values, is_split, np.zeros(values.shape[1])))
        return LinkedForest(
            np.zeros(self.loss.n_outputs), _merge_trees(trees), weights[used], self.loss
        )


def _merge_trees(trees: Sequence[TreeEnsemble]) -> TreeEnsemble:
    return replace(
        TreeEnsemble.merge_models(trees), redundancy=np.full(len(trees), float(len(trees)))
    )
