"""Targets for trees under quantile loss.

Splits on y mostly follow its location, and a small leaf understates its spread, so the quantiles
of such nodes are too high where the noise is low and too low where it is high. A conditional
quantile is therefore estimated as a median plus a quantile of the out-of-bag residuals.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy import special

from pathstack.data.dataset import Dataset
from pathstack.losses.base import Loss
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.response_scale import get_canonical_loss
from pathstack.paths.tree.bagging import Bagger
from pathstack.paths.tree.config import TreeConfig
from pathstack.paths.tree.grower import Grower
from pathstack.paths.tree.monotonic import MAX_MONOTONIC_LEAVES
from pathstack.paths.tree.node_statistics import TreeTarget, compute_normal_scores
from pathstack.paths.tree.shrinkage import Shrinkage, compute_member_values
from pathstack.utils.arrays import FloatArray, take_matrix_rows

RESIDUAL_MIN_SAMPLES_LEAF = 30
_PILOT_TREES = 24
_PILOT_MAX_SAMPLES = 20_000


class _Pilot(NamedTuple):
    min_samples_leaf: int
    strength: float


_MEDIAN_PILOT = _Pilot(2, 10.0)
_RESIDUAL_PILOT = _Pilot(RESIDUAL_MIN_SAMPLES_LEAF, 100.0)


def get_quantile(loss: Loss) -> float | None:
    """Return the quantile that `loss` estimates, or None if it estimates the mean."""
    loss = get_canonical_loss(loss)
    return loss.quantile if isinstance(loss, QuantileLoss) else None


def _predict_out_of_bag(
    dataset: Dataset, grower: Grower, weights: FloatArray, target: TreeTarget, pilot: _Pilot
) -> FloatArray:
    """Return the predictions of a few extra trees; the root's value for a row in every sample."""
    config = TreeConfig(
        pilot.min_samples_leaf, None, MAX_MONOTONIC_LEAVES, has_random_thresholds=True
    )
    bagger = Bagger(dataset, grower, config, _PILOT_MAX_SAMPLES)
    sums, counts = np.zeros((2, len(weights)))
    for grown, rows in bagger.iter_trees(weights, _PILOT_TREES, [pilot.min_samples_leaf], target):
        leaves = grown.tree.find_leaves(take_matrix_rows(dataset.X, rows))
        values = compute_member_values(grown, [Shrinkage(strength=pilot.strength)], leaves)
        sums[rows] += values[:, 0, 0]
        counts[rows] += 1
    return np.where(counts > 0, sums / np.maximum(counts, 1), grown.tree.value[0, 0])


def _score_training_rows(values: FloatArray, weights: FloatArray) -> FloatArray:
    scores = np.zeros(len(values))
    scores[weights > 0] = compute_normal_scores(values[weights > 0])
    return scores


def build_direct_target(
    dataset: Dataset, weights: FloatArray, quantiles: tuple[float, ...]
) -> TreeTarget:
    """Split on the normal scores of y, which outliers do not dominate, and hold its quantiles."""
    return TreeTarget(_score_training_rows(dataset.y, weights), None, dataset.y, quantiles)


def build_residual_target(
    dataset: Dataset, grower: Grower, weights: FloatArray, quantile: float
) -> TreeTarget:
    """Hold the quantile of the out-of-bag residuals, and split on their scores near it."""
    median_target = build_direct_target(dataset, weights, (0.5,))
    residuals = dataset.y - _predict_out_of_bag(
        dataset, grower, weights, median_target, _MEDIAN_PILOT
    )
    scores = _score_training_rows(residuals, weights) - special.ndtri(quantile)
    return TreeTarget(np.clip(scores, -1.0, 1.0), None, residuals, (quantile,))


def build_single_tree_target(
    dataset: Dataset, grower: Grower, weights: FloatArray, quantile: float
) -> TreeTarget:
    """Split on a forest's estimate of the quantile.

    The nodes hold the quantile of y, and the means of that estimate with the variation in its
    residual part removed and doubled. Weights on those two calibrate the spread.
    """
    residual_target = build_residual_target(dataset, grower, weights, quantile)
    spread = _predict_out_of_bag(dataset, grower, weights, residual_target, _RESIDUAL_PILOT)
    estimate = dataset.y - np.asarray(residual_target.quantile_values) + spread
    variation = spread - np.average(spread, weights=weights)
    means = np.column_stack([estimate - variation, estimate + variation])
    return TreeTarget(estimate, means, dataset.y, (quantile,))
