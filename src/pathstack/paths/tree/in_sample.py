"""The subtrees of one tree with their degrees of freedom, for stacking without folds."""

from dataclasses import dataclass, replace

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.models.trees import TreeEnsemble
from pathstack.paths.least_squares import InSampleFit
from pathstack.paths.tree.members import label_subtrees
from pathstack.paths.tree.node_statistics import add_observed_statistics
from pathstack.paths.tree.pruning import GrownTree, PruningPath
from pathstack.paths.tree.shrinkage import build_subtree, enforce_monotonic
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.jit import compile_kernel

_SEARCH_PENALTY = 0.75  # times the search's expected gain on noise; calibrated on public data
_FIRST_SPLIT_DOF = 4.0  # added for splitting at all, which keeps pure noise at the mean


@compile_kernel
def _scale_steps(left: IntArray, means: FloatArray, scales: FloatArray, values: FloatArray) -> None:
    for node in range(len(left)):
        if left[node]:
            for child in range(left[node], left[node] + 2):
                values[child] = values[node] + scales[node] * (means[child] - means[node])


def _sum_subtrees(grown: GrownTree, path: PruningPath, weights: FloatArray) -> TreeEnsemble:
    """Scale each split by the total weight of the subtrees that contain it."""
    first_subtrees = np.searchsorted(-path.penalties, -grown.critical_values, side="right")
    scales = np.append(np.cumsum(weights[::-1])[::-1], 0.0)[first_subtrees]
    tree, means = grown.tree, grown.tree.value[:, 0]
    values = means * weights.sum()
    _scale_steps(tree.left, means, scales, values)
    values = enforce_monotonic(grown, values, scales > 0)
    return build_subtree(tree, values[:, None], scales > 0, tree.intercept * weights.sum())


@dataclass(frozen=True)
class _AllSubtrees:
    grown: GrownTree
    path: PruningPath
    dataset: Dataset
    min_reported_rows: int

    def collapse(self, weights: FloatArray) -> TreeEnsemble:
        tree = _sum_subtrees(self.grown, self.path, weights)
        return add_observed_statistics(tree, self.dataset, self.min_reported_rows)


def fit_subtrees_in_sample(
    grown: GrownTree, dataset: Dataset, threshold_counts: IntArray, min_reported_rows: int
) -> InSampleFit:
    """Charge each split the degrees of freedom that the search would use on pure noise.

    `threshold_counts` holds the number of candidate thresholds of each feature.
    """
    path = grown.compute_pruning_path()
    mean_log_count = np.mean(np.log(np.maximum(threshold_counts, 1)))
    search_gain = 1 + np.log(len(threshold_counts)) + np.log1p(mean_log_count)
    split_dof = max(_SEARCH_PENALTY * search_gain, 1.0)
    dof = 1 + (path.leaf_counts - 1) * split_dof
    dof[1:] += _FIRST_SPLIT_DOF
    # A row's leverage in a subtree is 1 / its leaf's weight, multiplied by the search.
    leverages = split_dof / np.maximum(grown.tree.node_weight, 1.0, dtype=float)
    leverage_tree = replace(grown.tree, value=leverages[:, None], intercept=np.zeros(1))
    leverage = replace(grown, tree=leverage_tree, ordered_pairs=None)
    return InSampleFit(
        label_subtrees(path.leaf_counts),
        _AllSubtrees(grown, path, dataset, min_reported_rows),
        path.rss,
        dof,
        _estimate_noise_variance(path.rss, dof, dataset.n_rows),
        "estimated from the tree's residuals",
        is_target_dependent=True,
        compute_leverage=lambda weights, X: _sum_subtrees(leverage, path, weights).predict(X)[:, 0],
    )


def _estimate_noise_variance(rss: FloatArray, dof: FloatArray, n_rows: int) -> float:
    """Return the fixed point of RSS / (n - df), at a subtree slightly larger than AIC's."""
    is_allowed = dof <= max(0.75 * n_rows, 1)
    rss, dof, selected = rss[is_allowed], dof[is_allowed], 0
    for _ in range(100):
        variance = rss[selected] / (n_rows - dof[selected])
        selected, previous = int(np.argmin(rss + 1.5 * variance * dof)), selected
        if selected == previous:
            break
    return float(variance)
