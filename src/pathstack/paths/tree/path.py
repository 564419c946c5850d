"""The path of one tree: its pruned subtrees, and shrunken versions of it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pathstack.data.dataset import Dataset
from pathstack.data.splitters import assign_folds_by_hash
from pathstack.losses.base import Loss
from pathstack.models.trees import TreeEnsemble
from pathstack.paths.base import FoldPlan, OutOfFold, Path, Plan, predict_from_fits
from pathstack.paths.least_squares import InSampleFit
from pathstack.paths.tree.config import TreeConfig
from pathstack.paths.tree.grower import Grower
from pathstack.paths.tree.in_sample import fit_subtrees_in_sample
from pathstack.paths.tree.members import select_members
from pathstack.paths.tree.monotonic import MAX_MONOTONIC_LEAVES
from pathstack.paths.tree.node_statistics import add_observed_statistics
from pathstack.paths.tree.pruning import GrownTree
from pathstack.paths.tree.quantiles import build_single_tree_target, get_quantile
from pathstack.paths.tree.shrinkage import ShrunkenTree
from pathstack.utils.arrays import FloatArray
from pathstack.utils.parallel import WorkerPool

_LARGE_TABLE_ROWS = 20_000  # beyond this, the default leaf size grows with the rows
_OUT_OF_FOLD_ROWS = 30_000
_MIN_FOLD_COUNT = 3
_TINY_TABLE_ROWS = 20  # below this, the default allows leaves of one row
MIN_REPORTED_ROWS = 3  # the mean of fewer rows discloses their targets


@dataclass(frozen=True)
class TreePath(Path):
    """The members of one tree.

    Without `shrink` they are only its pruned subtrees. The observed mean of a leaf with fewer
    than `min_reported_rows` training rows is withheld.
    """

    config: TreeConfig
    shrink: bool = True
    min_reported_rows: int = MIN_REPORTED_ROWS

    def supports(self, dataset: Dataset) -> bool:
        return True

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        return TreePlan(dataset, self, workers)


def build_tree_path(
    dataset: Dataset,
    *,
    shrink: bool = True,
    max_leaf_nodes: int | None = None,
    min_samples_leaf: int | None = None,
    max_depth: int | None = None,
    uses_folds: bool = True,
) -> TreePath:
    """Return the path for the options of `StackedTreeRegressor`, with their defaults resolved."""
    min_reported_rows = min(min_samples_leaf or MIN_REPORTED_ROWS, MIN_REPORTED_ROWS)
    if min_samples_leaf is None:
        min_samples_leaf = _choose_min_samples_leaf(dataset.n_rows, max_leaf_nodes, uses_folds)
    if dataset.monotonic is not None:
        max_leaf_nodes = min(max_leaf_nodes or MAX_MONOTONIC_LEAVES, MAX_MONOTONIC_LEAVES)
    config = TreeConfig(min_samples_leaf, max_depth, max_leaf_nodes, l2_penalty=float(shrink))
    return TreePath(config, shrink, min_reported_rows)


def limit_fold_count(dataset: Dataset) -> Dataset:
    """Keep only as many shuffled folds of a large table as the weights and the scores need.

    If one fold is enough, it is divided, so that each part is scored with the others' weights.
    """
    folds, group_count = dataset.folds, dataset.group_indices.max() + 1
    count = math.ceil(_OUT_OF_FOLD_ROWS * len(folds) / group_count)
    if folds.is_custom or max(count, _MIN_FOLD_COUNT) >= len(folds):
        return dataset
    if count == 1:
        labels = assign_folds_by_hash(dataset.group_indices, _MIN_FOLD_COUNT, dataset.seed)
        return replace(dataset, folds=folds.divide_first_fold(labels))
    return replace(dataset, folds=folds.select_folds(range(max(count, _MIN_FOLD_COUNT))))


def _choose_min_samples_leaf(n_rows: int, max_leaf_nodes: int | None, uses_folds: bool) -> int:
    minimums = [math.ceil(math.sqrt(n_rows / _LARGE_TABLE_ROWS))]
    if n_rows >= _TINY_TABLE_ROWS:
        minimums.append(MIN_REPORTED_ROWS)
    if max_leaf_nodes is not None:  # few leaves must not be spent on outliers
        minimums.append(min(n_rows // (4 * max_leaf_nodes), 10))
    if not uses_folds:
        minimums.append(5)
    return max(minimums)


@dataclass(frozen=True)
class _FinalTree:
    shrunken: ShrunkenTree
    dataset: Dataset
    min_reported_rows: int

    def collapse(self, weights: FloatArray) -> TreeEnsemble:
        tree = self.shrunken.collapse(weights)
        return add_observed_statistics(tree, self.dataset, self.min_reported_rows)


class TreePlan(FoldPlan[GrownTree]):
    def __init__(self, dataset: Dataset, path: TreePath, workers: WorkerPool) -> None:
        super().__init__(dataset)
        self.path, self.grower = path, Grower(dataset, workers)

    def list_tasks(self) -> Sequence[int | None]:
        folds = [0] if self.dataset.folds.shares_training_rows else super().list_tasks()
        return [None, *folds]  # the tree on all rows determines the members

    def run_task(self, task: int | None) -> GrownTree:
        weights, quantile = self.dataset.get_fold_weights(task), get_quantile(self.dataset.loss)
        target = None
        if quantile is not None:
            target = build_single_tree_target(self.dataset, self.grower, weights, quantile)
        return self.grower.grow_tree(weights, self.path.config, target=target)

    def collect_out_of_fold(self, results: Iterator[GrownTree]) -> OutOfFold:
        return self.build_out_of_fold(list(results), self.dataset.loss)

    def build_out_of_fold(self, trees: Sequence[GrownTree], loss: Loss) -> OutOfFold:
        """Return the members of `trees`, which were grown under `loss`, one per task."""
        members, shrinkages = select_members(trees[0], loss, self.path.shrink)
        final, *fold_fits = (ShrunkenTree(grown, shrinkages, loss) for grown in trees)
        if self.dataset.folds.shares_training_rows:
            fold_fits *= len(self.dataset.folds)
        fitted = _FinalTree(final, self.dataset, self.path.min_reported_rows)
        return OutOfFold(members, predict_from_fits(fold_fits), fitted)

    def fit_in_sample(self) -> InSampleFit:
        threshold_counts = self.grower.sorted_features.count_thresholds()[self.grower.features]
        return fit_subtrees_in_sample(
            self.run_task(None), self.dataset, threshold_counts, self.path.min_reported_rows
        )
