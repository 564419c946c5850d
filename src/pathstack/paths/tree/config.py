"""The options of tree growth."""

from dataclasses import dataclass

DEFAULT_MAX_LEAF_NODES = 32_768  # of a tree in a forest


@dataclass(frozen=True)
class TreeConfig:
    """How a tree is grown. None means no limit.

    Attributes
    ----------
    max_features : int or None
        The number of features that are drawn at each node.
    has_random_thresholds : bool
        Whether each feature offers one random threshold, as in extra trees.
    l2_penalty : float
        Splits are ranked as if each child had this much more weight, which discourages
        isolating single rows. 0 gives CART.
    """

    min_samples_leaf: int = 1
    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    max_features: int | None = None
    has_random_thresholds: bool = False
    l2_penalty: float = 0.0
