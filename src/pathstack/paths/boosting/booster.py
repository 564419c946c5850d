"""One gradient-boosted ensemble, which can be extended round by round."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.losses.base import Loss
from pathstack.models.binned_features import BinnedFeature
from pathstack.paths.boosting.binning import BinnedColumn, bin_category_scores, bin_feature_pairs
from pathstack.paths.boosting.grower import GrowthParameters, Rounds, allocate_workspace, run_rounds
from pathstack.paths.boosting.objective import Objective
from pathstack.utils.arrays import Float32Array, FloatArray, IntArray
from pathstack.utils.parallel import get_cancellation_flag

_MAX_FEATURES_PER_TREE = 48
_MAX_ROUNDS_PER_CALL = 128
_MAX_ROWS_PER_CALL = 1_000_000  # rows times rounds; bounds the delay of a cancellation
_REFRESH_STEP = 0.25  # the total learning rate after which derivatives are recomputed
_MIN_PAIR_EDGE_COUNT = 4
_PAIR_PRIOR = 0.3


@dataclass(frozen=True)
class BoostingConfig:
    """The hyperparameters of a booster.

    Attributes
    ----------
    is_symmetric : bool
        Whether all nodes of a level share one split. Otherwise trees grow best-first.
    threshold_draw_count : int
        The random thresholds tried for each feature and split; 0 tries them all.
    gain_noise : float
        Each feature's gain is reduced by a random fraction of up to this.
    paired_feature_count : int
        After the first checkpoint, the sums and differences of this many features, those with the
        greatest gain, become features too.
    feature_focus : float
        A feature is drawn in proportion to this power of its mean gain so far.
    """

    max_leaves: int
    learning_rate: float
    max_rounds: int
    is_symmetric: bool = False
    threshold_draw_count: int = 0
    gain_noise: float = 0.0
    feature_fraction: float = 0.5
    row_fraction: float = 0.7
    l2_penalty: float = 3.0
    min_samples_leaf: float = 1.0
    max_edges: int = 253
    paired_feature_count: int = 0
    feature_focus: float = 0.0


class Stage(NamedTuple):
    """The trees between two checkpoints, as in `BoostedTrees`, and each feature's gain in them."""

    splits: IntArray
    split_counts: IntArray
    leaf_values: Float32Array
    effect_variances: FloatArray


@dataclass(frozen=True)
class Ensemble:
    """The trees of one booster. Their splits index `features`."""

    intercept: FloatArray
    scale: float
    features: list[BinnedFeature]
    stages: list[Stage]


class Booster:
    """Boosts on the training rows of `fold`, and keeps the predictions for its test rows."""

    def __init__(
        self,
        dataset: Dataset,
        fold: int | None,
        loss: Loss,
        config: BoostingConfig,
        shared_columns: list[BinnedColumn],
        seed: int,
    ) -> None:
        self.config = config
        self.random = np.random.default_rng([dataset.seed, seed, 0 if fold is None else fold + 1])
        train = dataset.folds.get_train_rows(fold)
        self.rows = train if fold is None else np.append(train, dataset.folds.tests[fold])
        self.n_train, self.n_features = len(train), dataset.X.shape[1]
        self.objective = Objective.from_target(loss, dataset.target[train], dataset.weights[train])
        self.ensemble = Ensemble(self.objective.intercept, self.objective.scale, [], [])
        self.raw = np.zeros((loss.n_outputs, len(self.rows)), dtype=np.float32)
        self.round_count = 0
        self.parameters = self._scale_parameters()
        self.bins = np.zeros((0, len(self.rows)), dtype=np.uint8)
        self.priors = self.gain_sums = self.draw_counts = np.zeros(0)
        scored_columns = bin_category_scores(dataset, fold, config.max_edges)
        constant = BinnedColumn(BinnedFeature(0, np.zeros(0)), np.ones(len(dataset.y), np.uint8))
        self._add_columns(dataset, [*shared_columns, *scored_columns] or [constant])

    def _scale_parameters(self) -> GrowthParameters:
        """Express the penalty in units of the noise variance, and leaf sizes in rows."""
        config, objective = self.config, self.objective
        gradient, hessian = objective.compute_gradient_hessian(self.raw[:, : self.n_train])
        self.mean_hessian = max(float(hessian.mean()), 1e-12)
        dispersion = float(np.mean(gradient**2 / objective.weights)) / self.mean_hessian
        return GrowthParameters(
            learning_rate=float(config.learning_rate),
            row_fraction=float(config.row_fraction),
            l2_penalty=config.l2_penalty
            * (1.0 if objective.loss.link == "identity" else dispersion),
            min_hessian=0.9 * config.min_samples_leaf * self.mean_hessian,
            max_step=objective.max_step,
            gain_noise=float(config.gain_noise),
            threshold_draw_count=config.threshold_draw_count,
            is_symmetric=config.is_symmetric,
        )

    def _add_columns(self, dataset: Dataset, columns: list[BinnedColumn]) -> None:
        features = self.ensemble.features
        features += [column.feature for column in columns]
        self.bins = np.vstack([self.bins, *(column.bins[self.rows] for column in columns)])
        self.bin_counts = self.bins.max(axis=1).astype(np.int64) + 1
        self.priors = np.append(self.priors, [column.prior for column in columns])
        self.gain_sums = np.pad(self.gain_sums, (0, len(columns)))
        self.draw_counts = np.pad(self.draw_counts, (0, len(columns)))
        self.sources = np.array([(feature.feature, feature.partner) for feature in features])
        self.monotonic = np.zeros(len(features), dtype=np.int64)
        if dataset.monotonic is not None:
            self.monotonic[:] = dataset.monotonic[self.sources[:, 0]]

    def _add_feature_pairs(self, dataset: Dataset) -> None:
        is_numeric = [
            feature.category_scores is None and len(feature.edges) >= _MIN_PAIR_EDGE_COUNT
            for feature in self.ensemble.features
        ]
        is_eligible = np.logical_and(is_numeric, self.monotonic == 0)
        gains = np.bincount(self.sources[is_eligible, 0], self.gain_sums[is_eligible])
        strongest = np.argsort(-gains, kind="stable")[: self.config.paired_feature_count]
        strongest = strongest[gains[strongest] > 0]
        pairs = bin_feature_pairs(dataset.X, strongest, self.config.max_edges, _PAIR_PRIOR)
        self._add_columns(dataset, pairs)

    def get_test_predictions(self) -> FloatArray:
        """Return raw predictions of shape (n_test, n_outputs)."""
        sums = self.raw[:, self.n_train :].T.astype(np.float64)
        return self.ensemble.intercept + self.ensemble.scale * sums

    def add_stage(self, dataset: Dataset, round_count: int) -> None:
        """Add trees until there are `round_count`."""
        config, loss = self.config, self.objective.loss
        if len(self.ensemble.stages) == 1 and config.paired_feature_count:
            self._add_feature_pairs(dataset)
        draw_weights = self._compute_draw_weights()
        draw_count = max(round(config.feature_fraction * self.priors.sum()), 2)
        draw_count = min(draw_count, len(draw_weights), _MAX_FEATURES_PER_TREE)
        seed = int(self.random.integers(2**62))
        work = allocate_workspace(self.n_train, len(self.rows), draw_count, config.max_leaves, seed)
        batch_size = min(_MAX_ROUNDS_PER_CALL, _MAX_ROWS_PER_CALL // self.raw.size + 1)
        if not loss.is_least_squares:
            batch_size = min(batch_size, max(int(_REFRESH_STEP / config.learning_rate), 1))
        batches: list[Rounds] = []
        while self.round_count < round_count:
            if get_cancellation_flag()[0]:
                raise InterruptedError
            size = min(batch_size, round_count - self.round_count)
            if not (batches and loss.is_least_squares):  # else `run_rounds` has kept them exact
                train_raw = self.raw[:, : self.n_train]
                gradient, hessian = self.objective.compute_gradient_hessian(train_raw)
            rounds = self._draw_rounds(size, draw_weights, draw_count, gradient)
            run_rounds(
                self.bins, self.bin_counts, self.monotonic, gradient, hessian, self.raw,
                self.parameters, rounds, work,
            )  # fmt: skip
            batches.append(rounds)
            self.round_count += size
        self._record_stage(Rounds(*map(np.concatenate, zip(*batches))))

    def _compute_draw_weights(self) -> FloatArray:
        was_drawn = self.draw_counts > 0
        if not self.gain_sums.any():
            return self.priors
        mean_gains = self.gain_sums[was_drawn] / self.draw_counts[was_drawn]
        relative_gains = np.ones(len(was_drawn))
        relative_gains[was_drawn] = mean_gains / mean_gains.mean()
        return self.priors * (relative_gains + 0.02) ** self.config.feature_focus

    def _draw_rounds(
        self, size: int, draw_weights: FloatArray, draw_count: int, gradient: Float32Array
    ) -> Rounds:
        """Draw features without replacement, and outputs in proportion to their gradients."""
        keys = self.random.standard_exponential((size, len(draw_weights))) / draw_weights
        features = np.sort(np.argpartition(keys, draw_count - 1)[:, :draw_count])
        outputs = np.zeros(size, dtype=np.int64)
        if len(gradient) > 1:
            magnitudes = np.abs(gradient).sum(axis=1, dtype=np.float64) + 1e-300
            outputs = self.random.choice(len(gradient), size, p=magnitudes / magnitudes.sum())
        max_leaves = self.config.max_leaves
        return Rounds(
            features=features,
            outputs=outputs,
            split_counts=np.zeros(size, dtype=np.int64),
            splits=np.zeros((size, max_leaves - 1, 3), dtype=np.int32),
            leaf_values=np.zeros((size, len(gradient), max_leaves), dtype=np.float32),
            gains=np.zeros((size, draw_count)),
        )

    def _record_stage(self, rounds: Rounds) -> None:
        config, drawn = self.config, rounds.features.ravel()
        gains = np.bincount(drawn, rounds.gains.ravel(), len(self.priors))
        self.gain_sums = self.gain_sums / 2 + gains
        self.draw_counts = self.draw_counts / 2 + np.bincount(drawn, minlength=len(gains))
        # A round removes 2r - r**2 of its gain. A pair's gain is shared by its two features.
        variances = gains * config.learning_rate * (2 - config.learning_rate)
        variances /= 2 * config.row_fraction * self.n_train * self.mean_hessian
        sources = np.where(self.sources < 0, self.sources[:, :1], self.sources).ravel()
        is_leaf = np.arange(config.max_leaves) <= rounds.split_counts[:, None]
        stage = Stage(
            splits=rounds.splits[is_leaf[:, 1:]],
            split_counts=rounds.split_counts,
            leaf_values=rounds.leaf_values.transpose(1, 0, 2)[:, is_leaf],
            effect_variances=np.bincount(sources, np.repeat(variances, 2), self.n_features),
        )
        self.ensemble.stages.append(stage)
