"""Collapsing the checkpoints of one or more boosters into one model."""

from collections.abc import Hashable, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from pathstack.models.binned_features import BinnedFeature
from pathstack.models.boosted_trees import BoostedTrees, ExponentiatedTrees
from pathstack.paths.boosting.booster import Ensemble
from pathstack.utils.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class AveragedEnsembles:
    """Member k is the mean, over `ensembles`, of the trees up to checkpoint k."""

    ensembles: Sequence[Ensemble]

    def collapse(self, weights: FloatArray) -> BoostedTrees:
        """Give each tree the total weight of the members that include it."""
        weights = weights[: np.flatnonzero(weights).max(initial=0) + 1] / len(self.ensembles)
        stage_weights = np.cumsum(weights[::-1])[::-1]
        features: dict[Hashable, tuple[int, BinnedFeature]] = {}
        splits, stages, tree_weights, effect_sizes = [], [], [], []
        for ensemble in self.ensembles:
            used = ensemble.stages[: len(weights)]
            own_splits = np.concatenate([stage.splits for stage in used])
            own_splits[:, 1] = _renumber_features(own_splits[:, 1], ensemble.features, features)
            tree_counts = [len(stage.split_counts) for stage in used]
            variances = np.cumsum([stage.effect_variances for stage in used], axis=0)
            splits.append(own_splits)
            stages += used
            tree_weights.append(np.repeat(ensemble.scale * stage_weights, tree_counts))
            effect_sizes.append(ensemble.scale * np.abs(weights) @ np.sqrt(variances))
        split_counts = np.concatenate([[0], *(stage.split_counts for stage in stages)])
        return BoostedTrees(
            intercept=weights.sum() * np.sum([each.intercept for each in self.ensembles], axis=0),
            features=tuple(feature for _, feature in features.values()),
            splits=np.concatenate(splits),
            split_offsets=np.cumsum(split_counts, dtype=np.int32),
            leaf_values=np.ascontiguousarray(np.hstack([stage.leaf_values for stage in stages])),
            tree_weights=np.concatenate(tree_weights),
            effect_sizes=np.sum(effect_sizes, axis=0),
        )


@dataclass(frozen=True)
class ExponentiatedEnsembles:
    """The one member `exp(trees)`, where `trees` is the average at `checkpoint`."""

    average: AveragedEnsembles
    checkpoint: int

    def collapse(self, weights: FloatArray) -> ExponentiatedTrees:
        trees = self.average.collapse(np.eye(self.checkpoint + 1)[-1])
        return ExponentiatedTrees(np.zeros(1), float(weights[0]), trees)


def _renumber_features(
    indices: IntArray,
    features: Sequence[BinnedFeature],
    distinct: dict[Hashable, tuple[int, BinnedFeature]],
) -> IntArray:
    """Add the used `features` to `distinct`, and return the `indices` of their entries in it."""
    numbers = np.zeros(len(features), dtype=np.int32)
    for index in np.flatnonzero(np.bincount(indices)).tolist():
        key = tuple(np.asarray(value).tobytes() for value in astuple(features[index]))
        numbers[index] = distinct.setdefault(key, (len(distinct), features[index]))[0]
    return numbers[indices]
