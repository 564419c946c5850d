"""Trees on bootstrap samples."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.paths.tree.config import TreeConfig
from pathstack.paths.tree.grower import Grower
from pathstack.paths.tree.node_statistics import TreeTarget
from pathstack.paths.tree.pruning import GrownTree
from pathstack.utils.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class Bagger:
    """Grows trees on samples of at most `max_samples` rows, or groups if there are any."""

    dataset: Dataset
    grower: Grower
    config: TreeConfig
    max_samples: int | None = None

    def iter_trees(
        self, weights: FloatArray, n_trees: int, seed_keys: list[int], target: TreeTarget | None
    ) -> Iterator[tuple[GrownTree, IntArray]]:
        """Yield each tree and the rows outside its sample. `seed_keys` extend the dataset seed."""
        rng = np.random.default_rng([self.dataset.seed, *seed_keys])
        group_indices = self.dataset.group_indices
        groups = np.flatnonzero(np.bincount(group_indices, weights))
        sample_count = min(self.max_samples or len(groups), len(groups))
        for _ in range(n_trees):
            sample = groups[rng.integers(len(groups), size=sample_count)]
            bag_weights = weights * np.bincount(sample, minlength=len(weights))[group_indices]
            seed = int(rng.integers(1, 2**31 - 1))
            grown = self.grower.grow_tree(bag_weights, self.config, seed, target)
            yield grown, np.flatnonzero(bag_weights == 0)
