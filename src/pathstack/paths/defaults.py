"""The default library: paths that fail in different ways, sized to suit the table and the preset.

Every path's width is capped, so time and memory grow about linearly with the rows.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.paths.base import Path
from pathstack.paths.boosting.booster import BoostingConfig
from pathstack.paths.boosting.path import BoostingPath
from pathstack.paths.candidate import Candidate
from pathstack.paths.kernel.path import KernelPath
from pathstack.paths.linear.path import LinearPath
from pathstack.paths.linear.spline import SplinePath
from pathstack.paths.neural.path import NeuralConfig, NeuralPath
from pathstack.paths.tree.forest import build_forest_paths

PRESETS = ("fast", "default", "best")

_SMALL_ROW_COUNT = 3_000  # below it, boosters are smaller and networks must earn their time
_MAX_KERNEL_ROWS = frozendict(fast=3_000, default=8_000, best=20_000)
_MAX_FOREST_ROWS = 50_000  # beyond it a forest would dominate the size of the model
_MIN_WIDE_NETWORK_ROWS = 10_000
_MAX_DEFAULT_REFIT_ROWS, _MAX_BEST_REFIT_ROWS = 8_000, 100_000
_MAX_CATEGORIES = 300  # indicators in a linear or spline path; trees see every category
_MAX_LINEAR_SIDE = 3_000  # the smaller of the row count and the feature count
_MAX_SPLINE_WIDTH = 800
_MAX_IRLS_WORK = 5e8  # rows times squared coefficients, for losses other than squared error
_MAX_ROWS_PER_TREE = 100_000
_MIN_LOG_SCALE_VARIATION = 0.3  # the target's standard deviation over its mean


def build_default_paths(dataset: Dataset, preset: str = "default") -> list[Path]:
    """Return the candidates that support the dataset's loss and constraints.

    Parameters
    ----------
    dataset : Dataset
    preset : {"fast", "default", "best"}

    Returns
    -------
    list of Candidate
        Within a stage, those that a time limit should leave out last come first.
    """
    builders = (
        _list_boosters,
        _list_linear,
        _list_splines,
        _list_kernels,
        _list_forests,
        _list_networks,
    )
    candidates = (candidate for build in builders for candidate in build(dataset, preset))
    return [candidate for candidate in candidates if candidate.supports(dataset)]


def _estimate_ridge_seconds(dataset: Dataset, width: int) -> float:
    """Return the CPU time of a ridge path on `width` basis columns, or infinity if too costly."""
    n_rows, n_outputs = dataset.target.shape
    side = min(n_rows, width)
    gram_work = n_outputs * n_rows * width * side
    seconds = 0.02 + 3e-8 * n_rows * width * n_outputs + 1e-10 * gram_work + 3e-9 * side**3
    if dataset.loss.is_least_squares:
        return seconds
    return 10 * seconds if n_outputs * gram_work * width / side <= _MAX_IRLS_WORK else math.inf


def _count_linear_columns(dataset: Dataset) -> int:
    return int(np.clip(dataset.schema.category_counts, 1, _MAX_CATEGORIES).sum())


def _list_linear(dataset: Dataset, preset: str) -> Iterator[Candidate]:
    seconds = _estimate_ridge_seconds(dataset, _count_linear_columns(dataset))
    if min(dataset.X.shape) <= _MAX_LINEAR_SIDE and math.isfinite(seconds):
        searches = ("ridge", "lasso") if dataset.loss.is_least_squares else ("ridge",)
        path = LinearPath(searches, max_categories=_MAX_CATEGORIES, has_base=False)
        yield Candidate("linear", path, "linear", 2 * seconds)


def _list_splines(dataset: Dataset, preset: str) -> Iterator[Candidate]:
    numeric_count = int(np.count_nonzero(dataset.schema.category_counts == 0))
    function_counts = (3, 6) if len(dataset.y) < _SMALL_ROW_COUNT else (8,)
    if preset == "fast" or not dataset.loss.is_least_squares:
        function_counts = function_counts[-1:]
    for count in function_counts:
        name = f"spline ({count} basis functions)"
        width = _count_linear_columns(dataset) + count * numeric_count
        seconds = _estimate_ridge_seconds(dataset, width)
        if 0 < numeric_count * (count + 1) <= _MAX_SPLINE_WIDTH and math.isfinite(seconds):
            yield Candidate(name, SplinePath(name, count, _MAX_CATEGORIES), "linear", seconds)


def _list_kernels(dataset: Dataset, preset: str) -> Iterator[Candidate]:
    if not dataset.loss.is_least_squares or len(dataset.y) >= _MAX_KERNEL_ROWS[preset]:
        return
    center_count = 600 if preset == "best" else 200
    seconds = 2 * _estimate_ridge_seconds(dataset, center_count)
    for name, whitening in (("kernel (whitened)", 1.0), ("kernel", 0.0)):
        if whitening or preset != "fast":
            yield Candidate(name, KernelPath(name, 3.0, whitening, center_count), "kernel", seconds)


def _list_forests(dataset: Dataset, preset: str) -> Iterator[Candidate]:
    if preset == "fast" or len(dataset.y) >= _MAX_FOREST_ROWS:
        return
    n_trees = 150 if preset == "best" else 50
    seconds = 5e-8 * n_trees * dataset.X.size
    # The last is the extra trees, or under the quantile loss the forest of residuals.
    path = build_forest_paths(dataset, n_trees)[-1]
    yield Candidate("forest", path, "forest", seconds, 2, ("boosting",), 0.1)


def _configure_symmetric_trees(dataset: Dataset) -> BoostingConfig:
    n_rows = len(dataset.y)
    config = BoostingConfig(
        max_leaves=64 if dataset.loss.n_outputs <= 10 else 32,
        learning_rate=0.1,
        max_rounds=1_200,
        is_symmetric=True,
        gain_noise=0.5,
        feature_fraction=0.35,
        row_fraction=min(0.7, _MAX_ROWS_PER_TREE / n_rows),
        paired_feature_count=6,
        feature_focus=0.5,
    )
    if n_rows >= _SMALL_ROW_COUNT:
        return config
    return replace(
        config,
        learning_rate=0.08,
        gain_noise=0.9,
        l2_penalty=1.5,
        max_edges=126,
        paired_feature_count=4,
        feature_focus=0.25,
    )


def _configure_random_thresholds(dataset: Dataset) -> BoostingConfig:
    is_small = len(dataset.y) < _SMALL_ROW_COUNT
    return replace(
        _configure_symmetric_trees(dataset),
        max_leaves=8 if is_small else 40,
        learning_rate=0.1 if is_small else 0.07,
        is_symmetric=False,
        threshold_draw_count=1 if is_small else 2,
        gain_noise=0.0,
        feature_fraction=0.5,
        l2_penalty=5.0 if is_small else 2.0,
        min_samples_leaf=3.0,
        paired_feature_count=0 if is_small else 4,
    )


def _count_refits(dataset: Dataset, preset: str) -> int:
    """Return how many fits on all rows replace the mean of the fold models, if any.

    The last fifth of the rows matters most on short tables, where refits are also cheap.
    """
    if preset == "best":
        return 4 if len(dataset.y) < _MAX_BEST_REFIT_ROWS else 0
    return 2 if preset == "default" and len(dataset.y) < _MAX_DEFAULT_REFIT_ROWS else 0


def _list_boosters(dataset: Dataset, preset: str) -> Iterator[Candidate]:
    seconds = 0.02 + 1e-7 * dataset.X.size + 1e-6 * dataset.target.size

    def create_candidate(
        name: str, config: BoostingConfig, is_log_scale: bool = False
    ) -> Candidate:
        if preset == "best":
            rate, rounds = config.learning_rate / 2, 5 * config.max_rounds // 2
            config = replace(config, learning_rate=rate, max_rounds=rounds)
        name = f"boosting ({name})"
        path = BoostingPath(name, config, is_log_scale, refit_count=_count_refits(dataset, preset))
        return Candidate(name, path, "boosting", seconds, 2, ("boosting",), 0.1)

    symmetric = _configure_symmetric_trees(dataset)
    yield replace(create_candidate("symmetric", symmetric), stage=0, min_weight=0.0)
    if preset == "fast":
        return
    y, is_small = dataset.y, len(dataset.y) < _SMALL_ROW_COUNT
    is_multiplicative = (
        dataset.loss.is_least_squares
        and y.min() >= 0
        and y.std() > _MIN_LOG_SCALE_VARIATION * y.mean()
    )
    randomized = _configure_random_thresholds(dataset)
    if is_multiplicative and (preset == "best" or not is_small):
        yield create_candidate("log scale", randomized, is_log_scale=True)
    if preset == "best" or is_small or not is_multiplicative:
        yield create_candidate("random thresholds", randomized)
    if preset == "best" or is_small:
        unrotated = replace(symmetric, feature_fraction=0.5, l2_penalty=3.0, paired_feature_count=0)
        yield create_candidate("symmetric, no rotations", unrotated)


def _list_networks(dataset: Dataset, preset: str) -> Iterator[Candidate]:
    """A short run shows whether networks suit the table, and longer ones follow if they do."""
    is_small = len(dataset.y) < _SMALL_ROW_COUNT

    def create_candidate(name: str, config: NeuralConfig, stage: int, weight: float) -> Candidate:
        schedule = config.create_schedule(len(dataset.y))
        row_count = schedule.checkpoints[-1] * schedule.batch_size * len(dataset.folds)
        seconds = 2e-6 * row_count * (config.width / 64) ** 1.5 + 2e-7 * dataset.X.size
        path = NeuralPath(config, name, _count_refits(dataset, preset))
        return Candidate(name, path, "neural", seconds, stage, ("neural",), weight)

    short = NeuralConfig(48, 0.55)
    if dataset.loss.is_classification:  # labels are noisy, so early checkpoints tend to win
        short = NeuralConfig(48, 0.45, weight_decay=0.01)
    first = create_candidate("neural network", short, 0, 0.0)
    if is_small and preset == "default":  # here it would double the time of a linear table's fit
        first = replace(first, stage=1, evidence=("boosting", "kernel"), min_weight=0.5)
    yield first
    if preset == "fast":
        return
    long = NeuralConfig(64, 1.5, checkpoint_fractions=(0.25, 1.0), seed=1)
    if preset == "default":
        min_weight = 0.55 if is_small or dataset.loss.is_classification else 0.25
        yield create_candidate("neural network (long)", long, 2, min_weight)
        return
    yield create_candidate("neural network (long)", long, 2, 0.0 if is_small else 0.1)
    for seed in (2, 3, 4):  # averaging over seeds gains more than training for longer
        yield create_candidate(
            f"neural network (long, run {seed})", replace(long, seed=seed), 3, 0.2
        )
    if len(dataset.y) >= _MIN_WIDE_NETWORK_ROWS:
        wide = replace(long, width=128, step_multiplier=2.5, weight_decay=0.002, seed=5)
        yield create_candidate("neural network (wide)", wide, 4, 0.4)
