"""Growing one tree on weighted rows."""

from dataclasses import replace

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.losses.base import Loss
from pathstack.models.trees import TreeEnsemble
from pathstack.paths.tree.category_encoding import CategoryEncoder, CategoryScores
from pathstack.paths.tree.config import TreeConfig
from pathstack.paths.tree.monotonic import find_ordered_pairs
from pathstack.paths.tree.node_statistics import TreeTarget
from pathstack.paths.tree.nodes import SplitParameters
from pathstack.paths.tree.pruning import GrownTree, prune_tree
from pathstack.paths.tree.ranks import sort_dataset
from pathstack.paths.tree.search import SplitSearch
from pathstack.utils.arrays import FloatArray, to_contiguous
from pathstack.utils.parallel import WorkerPool


def compute_thresholds(lower: FloatArray, upper: FloatArray) -> FloatArray:
    """Return thresholds with `lower <= threshold < upper`.

    They lie slightly above the midpoint, so that rounding cannot change the side of a value
    that is exactly halfway.
    """
    midpoint = lower + (upper - lower) * (0.5 + 1e-6)
    return np.where(midpoint < upper, midpoint, lower)


def _compute_deviance_gains(tree: TreeEnsemble, loss: Loss) -> FloatArray:
    """Return the reduction in `loss` by each split, which depends only on the nodes' means."""
    node_losses = loss.compute_loss(tree.value, loss.apply_link(tree.value))
    splits, gains = np.flatnonzero(tree.left), np.zeros(len(tree.left))
    parent_raw = loss.apply_link(tree.value[splits])
    for children in (tree.left[splits], tree.left[splits] + 1):
        excess = loss.compute_loss(tree.value[children], parent_raw) - node_losses[children]
        gains[splits] += tree.node_weight[children] * np.maximum(excess, 0.0)
    return gains


class Grower:
    """Grows trees on one dataset, for any row weights.

    Attributes
    ----------
    features : ndarray of shape (n_varying_features,)
        The features that can be split, in an order that does not depend on the user's.
    intercept : ndarray of shape (n_outputs,)
        Subtracted from the node values: the mean under squared error, and otherwise 0.
    category_offsets : ndarray of shape (n_features,)
        As `TreeEnsemble.category_offset`, by feature.
    """

    def __init__(self, dataset: Dataset, workers: WorkerPool) -> None:
        self._dataset, loss = dataset, dataset.loss
        self.intercept = np.zeros(loss.n_outputs)
        if loss.is_least_squares:
            self.intercept = dataset.fit_intercept_only()
        y = dataset.y - self.intercept[0]
        self.sorted_features = sort_dataset(dataset, workers)
        varying = self.sorted_features.varying_features
        # If no feature varies, one constant feature yields the root alone.
        self.features = varying if len(varying) else np.zeros(1, dtype=np.int64)
        self.category_encoder = CategoryEncoder.from_dataset(dataset, varying)
        self.category_offsets = self.category_encoder.get_feature_offsets(dataset.X.shape[1])
        is_categorical = self.category_offsets[self.features] >= 0
        directions = np.zeros(len(self.features))
        if dataset.monotonic is not None:
            directions[:] = dataset.monotonic[self.features]
        self._search = SplitSearch(
            self.sorted_features.entries, self.features, is_categorical, directions, loss.n_outputs
        )
        self._default_target = TreeTarget(y, dataset.target if loss.n_outputs > 1 else None)

    def grow_tree(
        self,
        weights: FloatArray,
        config: TreeConfig,
        seed: int = 0,
        target: TreeTarget | None = None,
    ) -> GrownTree:
        """Grow and prune a tree on the rows with positive weight. Seed 0 means no randomness.

        By default the nodes hold the means of the dataset's target.
        """
        dataset, loss = self._dataset, self._dataset.loss
        target = target or self._default_target
        scores = self.category_encoder.compute_scores(target.split_values, weights)
        sample_count = int(np.count_nonzero(weights))
        parameters = SplitParameters(
            min_samples_leaf=min(int(config.min_samples_leaf), sample_count),
            max_depth=min(int(config.max_depth or sample_count), sample_count),
            max_features=int(config.max_features or len(self.features)),
            has_random_thresholds=config.has_random_thresholds,
            l2_penalty=config.l2_penalty,
        )
        nodes, leaves = self._search.find_nodes(
            target.split_values, weights, scores.row_scores, parameters, seed
        )
        tree, gains = self._build_tree(nodes, scores), nodes["gain"].copy()
        tree = target.set_node_statistics(tree, leaves, weights)
        if loss.link != "identity":
            gains = np.where(gains > 0, _compute_deviance_gains(tree, loss), 0.0)
        tree, critical_values = prune_tree(tree, gains, config.max_leaf_nodes)
        pairs = None if dataset.monotonic is None else find_ordered_pairs(tree, dataset.monotonic)
        statistics = tree.value
        if statistics.shape[1] > loss.n_outputs:
            tree = replace(tree, value=to_contiguous(statistics[:, : loss.n_outputs]))
        return GrownTree(tree, statistics, critical_values, float(nodes["rss"][0]), pairs)

    def _build_tree(self, nodes: np.ndarray, scores: CategoryScores) -> TreeEnsemble:
        feature = self.features[nodes["feature"]].astype(np.int32)
        splits = np.flatnonzero(nodes["left"])
        rows = np.array([nodes["row_below"][splits], nodes["row_above"][splits]])
        neighbors = self._dataset.X[rows, feature[splits]]
        if len(scores.row_scores):
            is_categorical = self.category_offsets[feature[splits]] >= 0
            slots = nodes["feature"][splits[is_categorical]]
            indices = np.searchsorted(self._search.categorical_slots, slots)
            neighbors[:, is_categorical] = scores.row_scores[indices, rows[:, is_categorical]]
        threshold = np.zeros(len(nodes))
        threshold[splits] = np.where(rows[1] < 0, np.inf, compute_thresholds(*neighbors))
        return TreeEnsemble(
            intercept=self.intercept,
            roots=np.array([0, len(nodes)], dtype=np.int32),
            feature=feature,
            threshold=threshold,
            left=nodes["left"].copy(),
            missing_go_to_left=nodes["missing_go_to_left"] == 1,
            category_offset=self.category_offsets[feature],
            category_scores=scores.table,
            value=nodes["mean"][:, None].copy(),
            node_weight=nodes["weight"].astype(np.float32),
            redundancy=np.ones(1),
            first_output=np.zeros(1, dtype=np.int32),
        )
