"""Which pruned and shrunken versions of a tree are members, and their labels."""

import numpy as np

from pathstack.losses.base import Loss
from pathstack.paths.tree.pruning import GrownTree
from pathstack.paths.tree.shrinkage import Shrinkage
from pathstack.results import Members
from pathstack.utils.arrays import IntArray

_SPACED_SUBTREE_COUNT = 18
# The decay and the node statistic of each family of shrunken trees.
_MEAN_FAMILIES = frozendict({"shrunken (decay 0.5)": (0.5, 0), "shrunken (decay 1)": (1.0, 0)})
_QUANTILE_FAMILIES = frozendict(
    {"shrunken (equal spread)": (0.5, 1), "shrunken (varying spread)": (0.5, 2)}
)
_PRECISIONS = 2.0 ** np.arange(9.5, -4.5, -1.5)  # of the step below a node of 100 rows


def label_subtrees(leaf_counts: IntArray) -> Members:
    labels = ["mean" if count == 1 else f"{count} leaves" for count in leaf_counts.tolist()]
    return Members.from_labels("pruned", labels, leaf_counts)


def select_members(grown: GrownTree, loss: Loss, shrink: bool) -> tuple[Members, list[Shrinkage]]:
    """Return the smallest subtrees, log-spaced larger ones and, with `shrink`, shrunken trees."""
    path = grown.compute_pruning_path()
    last, consecutive_count = len(path.penalties) - 1, 8 if shrink else 50
    indices = np.arange(min(consecutive_count, last + 1))
    if last >= consecutive_count:
        spaced = np.geomspace(consecutive_count, last, _SPACED_SUBTREE_COUNT)
        indices = np.union1d(indices, spaced.round().astype(int))
    # One pseudo-row per split keeps the link finite in a leaf with one class or no events.
    strength = 0.0 if loss.link == "identity" else 1.0
    ccp_alphas = path.penalties[indices] / grown.total_weight
    shrinkages = [Shrinkage(ccp_alpha, strength) for ccp_alpha in ccp_alphas]
    members = [label_subtrees(path.leaf_counts[indices])]
    families = _QUANTILE_FAMILIES if loss.name == "quantile" else _MEAN_FAMILIES
    for name, (decay, statistic) in families.items() if shrink and last else ():
        labels = [f"prior precision {precision:.3g}" for precision in _PRECISIONS]
        members.append(Members.from_labels(name, labels, path.leaf_counts[-1]))
        shrinkages += [
            Shrinkage(precision=precision, decay=decay, statistic=statistic)
            for precision in _PRECISIONS * (100 / grown.total_weight) ** decay
        ]
    return Members.from_parts(members), shrinkages
