"""One pass over rows in memory that yields the R factor of each fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.paths.linear.basis import Basis
from pathstack.paths.linear.design import Design
from pathstack.paths.linear.r_factor import RFactor
from pathstack.utils.arrays import FloatArray, IntArray, iter_slices, take_matrix_rows
from pathstack.utils.parallel import WorkerPool

MAX_RANK = 10_000  # the smaller of the row count and the basis width
_BLOCK_VALUES = 2**18
_BLOCKS_PER_TASK = 8


class WeightedRows(Protocol):
    @property
    def X(self) -> FloatArray: ...

    @property
    def y(self) -> FloatArray: ...

    @property
    def weights(self) -> FloatArray: ...


@dataclass(frozen=True)
class FoldFactors:
    """`trains` is None if each fold trains on the test rows of all other folds."""

    tests: list[RFactor]
    full: RFactor
    trains: list[RFactor] | None = None

    def get_train_factor(self, fold: int | None) -> RFactor:
        if fold is None:
            return self.full
        if self.trains is not None:
            return self.trains[fold]
        return RFactor.merge_factors(self.tests[:fold] + self.tests[fold + 1 :])


class DesignFactors(NamedTuple):
    """A design with its fold factors: the result of reading a table in chunks."""

    design: Design
    folds: FoldFactors


def check_size(n_rows: int, width: int) -> None:
    if min(n_rows, width) > MAX_RANK:
        raise ValueError(
            f"{width:,} features is past the limit of a linear stack: either the features or the "
            f"rows must be at most {MAX_RANK:,}. Drop columns, or use a tree or a forest."
        )


def get_block_size(width: int) -> int:
    """Return the number of rows to expand at a time."""
    return max(_BLOCK_VALUES // (width + 1), 3 * width)


def compute_factors(
    row_sets: Sequence[IntArray],
    data: WeightedRows,
    basis: Basis,
    workers: WorkerPool,
    *,
    is_exact: bool = True,
    is_tall: bool = True,
) -> list[RFactor]:
    """Return the factor of `[basis.expand_features(X), y]` for each non-empty row set."""
    block_size = get_block_size(basis.width)

    def compute_block_factor(rows: IntArray) -> RFactor:
        columns = basis.expand_features(take_matrix_rows(data.X, rows))
        factor = RFactor.from_rows(columns, data.y[rows], data.weights[rows], is_tall=is_tall)
        return factor.compact_blocks(is_exact=is_exact)

    def run_task(task: tuple[int, IntArray]) -> RFactor:
        blocks = np.array_split(task[1], max(len(task[1]) // block_size, 1))
        merged = RFactor.merge_factors([compute_block_factor(rows) for rows in blocks])
        return merged.compact_blocks(is_exact=is_exact)

    tasks = [
        (set_index, rows[span])
        for set_index, rows in enumerate(row_sets)
        for span in iter_slices(len(rows), block_size * _BLOCKS_PER_TASK)
    ]
    totals: dict[int, RFactor] = {}
    for task_index, factor in enumerate(workers.map_threads(run_task, tasks)):
        workers.progress.update("Reading the rows", task_index + 1, len(tasks))
        set_index = tasks[task_index][0]
        if set_index in totals:
            factor = RFactor.merge_factors([totals[set_index], factor]).compact_blocks(
                is_exact=is_exact
            )
        totals[set_index] = factor
    return list(totals.values())


def compute_fold_factors(
    dataset: Dataset, basis: Basis, workers: WorkerPool, *, is_exact: bool
) -> FoldFactors:
    folds, n_rows = dataset.folds, len(dataset.y)
    check_size(n_rows, basis.width)
    train_sets = [] if folds.trains is None else [*folds.trains, np.arange(n_rows)]
    factors = compute_factors(
        [*folds.tests, *train_sets],
        dataset,
        basis,
        workers,
        is_exact=is_exact,
        is_tall=n_rows > basis.width,
    )
    if folds.trains is None:
        return FoldFactors(factors, RFactor.merge_factors(factors))
    return FoldFactors(factors[: len(folds)], factors[-1], factors[len(folds) : -1])
