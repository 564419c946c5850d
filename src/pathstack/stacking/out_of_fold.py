"""One pass over the out-of-fold predictions, in blocks, which keeps only what weighing needs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pathstack.data.dataset import SAMPLE_ROWS, Dataset, compute_sample_keys
from pathstack.data.input_limits import compute_feature_range, compute_input_limits
from pathstack.paths.base import RowIndex
from pathstack.paths.least_squares import GramOutOfFold
from pathstack.solvers.weights import compute_gram
from pathstack.stacking.scheduling import FittedFolds
from pathstack.utils.arrays import BoolArray, FloatArray, IntArray, iter_slices
from pathstack.utils.parallel import WorkerPool

_BLOCK_VALUES = 2**23
_MAX_SAMPLE_VALUES = 2**24  # rows times members times outputs, for losses without a Gram matrix
_MIN_SAMPLE_ROWS, _MAX_SAMPLE_ROWS = 2_000, 200_000


class MemberPredictions(NamedTuple):
    """Raw `values` of shape (n, n_members, n_outputs), with each one's row and fold."""

    rows: IntArray
    folds: IntArray
    values: FloatArray

    def select_rows(self, mask: BoolArray) -> MemberPredictions:
        return self if mask.all() else MemberPredictions(*(array[mask] for array in self))


@dataclass(frozen=True)
class OutOfFoldSummary:
    """`grams` has each fold's Gram matrix under squared error. `complete` is kept on request."""

    sample: MemberPredictions
    weight_sums: FloatArray
    grams: FloatArray | None
    complete: MemberPredictions | None


def summarize_out_of_fold(
    fitted: FittedFolds,
    workers: WorkerPool,
    *,
    clip_inputs: bool,
    keep_all: bool,
    with_scores: bool,
) -> OutOfFoldSummary:
    dataset, paths, tests = fitted.dataset, fitted.out_of_fold, fitted.dataset.folds.tests
    n_members = sum(len(path.members) for path in paths)
    row_size = n_members * dataset.loss.n_outputs
    shortcut = paths[0] if len(paths) == 1 and isinstance(paths[0], GramOutOfFold) else None
    needs_grams = dataset.loss.is_least_squares and shortcut is None
    is_sampled = _choose_sample(dataset, row_size, with_scores)
    is_kept = is_sampled | keep_all
    limits = [_compute_fold_limits(dataset, k) for k in range(len(tests))] if clip_inputs else None
    tasks: list[tuple[int, RowIndex]] = []
    for fold, test in enumerate(tests):
        indices = np.flatnonzero(is_kept[test] | needs_grams)
        blocks = iter_slices(len(indices), _BLOCK_VALUES // (row_size + dataset.X.shape[1]))
        tasks += [
            (fold, block if len(indices) == len(test) else indices[block]) for block in blocks
        ]

    def predict_block(task: tuple[int, RowIndex]) -> tuple[MemberPredictions, FloatArray | float]:
        fold, index = task
        rows = tests[fold][index]
        X = dataset.X[rows] if limits is None else np.clip(dataset.X[rows], *limits[fold])
        values = np.concatenate([path.predict(fold, index, X) for path in paths], 1, dtype=float)
        gram = compute_gram(values, dataset.y[rows], dataset.weights[rows]) if needs_grams else 0.0
        return MemberPredictions(rows, np.full(len(rows), fold), values).select_rows(
            is_kept[rows]
        ), gram

    grams = np.zeros((len(tests), n_members + 1, n_members + 1)) if needs_grams else None
    kept_blocks = []
    for index, (block, gram) in enumerate(workers.map_threads(predict_block, tasks)):
        workers.progress.update("Weighing the members", index + 1, len(tasks))
        kept_blocks.append(block)
        if grams is not None:
            grams[tasks[index][0]] += gram
    kept = MemberPredictions(*map(np.concatenate, zip(*kept_blocks)))
    weight_sums = np.array([dataset.weights[test].sum() for test in tests])
    if shortcut:
        grams = np.array([shortcut.compute_gram(fold) for fold in range(len(tests))])
        weight_sums = shortcut.weight_sums
    sample = kept.select_rows(is_sampled[kept.rows])
    return OutOfFoldSummary(sample, weight_sums, grams, kept if keep_all else None)


def _choose_sample(dataset: Dataset, row_size: int, with_scores: bool) -> BoolArray:
    """Return which rows are in the sample. It has at least one row of each fold."""
    size, tests = SAMPLE_ROWS if with_scores else 0, dataset.folds.tests
    if not dataset.loss.is_least_squares:
        size = int(np.clip(_MAX_SAMPLE_VALUES // row_size, _MIN_SAMPLE_ROWS, _MAX_SAMPLE_ROWS))
    is_sampled = np.zeros(len(dataset.y), dtype=bool)
    for test in tests:
        is_sampled[test] = True
    rows = np.flatnonzero(is_sampled)
    if len(rows) > size:
        is_sampled[rows[np.argpartition(compute_sample_keys(rows, dataset.seed), size)[size:]]] = 0
        for test in tests:
            if not is_sampled[test].any():
                is_sampled[test[:1]] = True
    return is_sampled


def _compute_fold_limits(dataset: Dataset, fold: int) -> FloatArray:
    """Return the input limits that a fold's training rows give. A long table's hardly vary."""
    if len(dataset.y) > SAMPLE_ROWS:
        return compute_input_limits(dataset.schema, dataset.feature_range)
    train = dataset.X[dataset.folds.get_train_rows(fold)]
    return compute_input_limits(dataset.schema, compute_feature_range(train))
