"""Sufficient statistics of a table that is read in chunks, locally or on a Dask cluster.

Partitions are counted first, so that each row knows its index in the whole table. Their
statistics are merged in a fixed tree, so the result does not depend on the task schedule.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
lazy import dask

from pathstack.data.splitters import check_fold_count
from pathstack.data.targets import read_weights
from pathstack.estimators.partitions import get_known_lengths, split_partitions
from pathstack.utils.blas import limit_blas_threads
from pathstack.utils.parallel import WorkerPool
from pathstack.utils.validation import check_integer
lazy from pathstack.paths.linear.statistics import SufficientStatistics, merge_statistics

type ChunkReader = Callable[[], Iterable[Chunk]]

DEFAULT_FOLD_COUNT = 5
_MERGE_BATCH_SIZE = 16
_MERGE_TREE_DEGREE = 4


class Chunk(NamedTuple):
    """Consecutive rows of a training table. `location` prefixes error messages."""

    X: Any
    y: Any
    sample_weight: Any = None
    groups: Any = None
    location: str = ""
    exposure: Any = None

    def count_weighted_rows(self) -> int:
        """Return the number of rows with a positive weight."""
        if self.sample_weight is None:
            return len(self.y)
        return int(np.count_nonzero(read_weights(self.sample_weight, len(self.y))))

    def compute_statistics(
        self, start: int, cv: Any, seed: int, total: int = 0
    ) -> SufficientStatistics | None:
        """Return the statistics of this chunk, which follows `start` of `total` weighted rows."""
        n_folds = DEFAULT_FOLD_COUNT if cv is None or (isinstance(cv, str) and cv == "auto") else cv
        check_integer("For a table in chunks, cv", n_folds, 2)
        check_fold_count(n_folds)
        if self.exposure is not None:
            raise ValueError("exposure requires loss='poisson', 'gamma' or 'tweedie'.")
        with prefix_errors(self.location):
            return SufficientStatistics.from_chunk(
                *self[:4], start=start, n_folds=n_folds, seed=seed, total=total
            )


@contextmanager
def prefix_errors(location: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if not location:
            raise
        raise ValueError(f"{location}: {error}") from None


def summarize_stream(
    chunks: Iterable[Chunk], cv: Any, seed: int, workers: WorkerPool, start: int = 0, total: int = 0
) -> SufficientStatistics | None:
    """Summarise the chunks on threads while the next ones are read."""

    def add_offsets() -> Iterator[tuple[Chunk, int]]:
        offset = start
        for chunk in chunks:
            yield chunk, offset
            offset += chunk.count_weighted_rows()

    def summarize_chunk(task: tuple[Chunk, int]) -> tuple[str, SufficientStatistics | None]:
        chunk, offset = task
        return chunk.location, chunk.compute_statistics(offset, cv, seed, total)

    # A merge copies the row sample, so the chunks are first merged in small batches.
    merged = batch = None
    results = workers.map_threads(summarize_chunk, add_offsets(), prefetch=2)
    for chunk_count, (location, statistics) in enumerate(results, 1):
        with prefix_errors(location):
            batch = merge_statistics(batch, statistics)
            if chunk_count % _MERGE_BATCH_SIZE == 0:
                merged, batch = merge_statistics(merged, batch), None
        row_count = sum(each.n_rows for each in (merged, batch) if each)
        workers.progress.update(f"Read {row_count:,} rows", 0, None)
    return merge_statistics(merged, batch)


def summarize_partitions(
    readers: Sequence[ChunkReader], row_counts: Sequence[int], cv: Any, seed: int
) -> SufficientStatistics | None:
    """Summarise partitions on Dask. `row_counts` counts the rows with a positive weight.

    Readers and counts may be delayed.
    """
    offsets = np.cumsum([0, *dask.compute(*row_counts)]).tolist()
    tasks = [
        dask.delayed(_summarize_partition)(reader, offset, offsets[-1], cv, seed)
        for reader, offset in zip(readers, offsets)
    ]
    while len(tasks) > 1:
        tasks = [
            dask.delayed(_merge_all)(*group)
            for group in batched(tasks, _MERGE_TREE_DEGREE, strict=False)
        ]
    statistics: SufficientStatistics | None = tasks[0].compute()
    return statistics


def _summarize_partition(
    reader: ChunkReader, start: int, total: int, cv: Any, seed: int
) -> SufficientStatistics | None:
    with WorkerPool() as workers:
        return summarize_stream(reader(), cv, seed, workers, start, total)


def _merge_all(*statistics: SufficientStatistics | None) -> SufficientStatistics | None:
    with limit_blas_threads():
        return reduce(merge_statistics, statistics)


def build_chunk_readers(table: Chunk) -> tuple[list[ChunkReader], list[int]]:
    """Return the delayed reader and row count of each partition of a table on Dask."""
    X, y, sample_weight, groups, _, exposure = table
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    readers = [
        dask.delayed(_build_reader)(partition, f"Partition {index}")
        for index, partition in enumerate(split_partitions(X, y, sample_weight, groups, exposure))
    ]
    if sample_weight is None and (lengths := get_known_lengths(X)):
        return readers, lengths  # counting could read the table twice
    return readers, [dask.delayed(_count_weighted_rows)(reader) for reader in readers]


def _build_reader(partition: tuple[Any, ...], location: str) -> ChunkReader:
    X, y, sample_weight, groups, exposure = partition
    return partial(list, [Chunk(X, y, sample_weight, groups, location, exposure)])


def _count_weighted_rows(reader: ChunkReader) -> int:
    return sum(chunk.count_weighted_rows() for chunk in reader())


def summarize_collection(table: Chunk, cv: Any, seed: int) -> SufficientStatistics | None:
    """Summarise a Dask array or data frame. The vectors are Dask collections or in memory."""
    return summarize_partitions(*build_chunk_readers(table), cv, seed)
