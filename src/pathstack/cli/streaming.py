"""Fitting without loading all rows, in this process or on a cluster."""

import copy
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from pathstack.cli.console import print_notes
from pathstack.cli.description import describe_input
from pathstack.cli.loading import split_roles
from pathstack.cli.training import Batch, TrainingReader
from pathstack.data.schema import infer_schema
from pathstack.estimators.streaming import (
    Chunk,
    ChunkReader,
    summarize_partitions,
    summarize_stream,
)
from pathstack.io.source import Partition
from pathstack.utils.parallel import WorkerPool
lazy from pathstack.paths.linear.statistics import SufficientStatistics

MIN_STREAMING_CELLS = 8_000_000  # a smaller table is fitted in memory, even if it could stream


class _PartitionScan(NamedTuple):
    weighted_row_count: int
    row_counts: Counter[str]
    invalid_counts: Counter[str]
    notes: list[str]


def peek_is_large(batches: Iterator[Batch]) -> tuple[bool, Iterator[Batch]]:
    """Return whether the batches exceed `MIN_STREAMING_CELLS`, and an iterator over them all."""
    buffered, cell_count = [], 0
    while cell_count <= MIN_STREAMING_CELLS and (batch := next(batches, None)):
        buffered.append(batch)
        cell_count += batch.table.num_rows * batch.table.num_columns
    released = (buffered.pop(0) for _ in range(len(buffered)))
    return cell_count > MIN_STREAMING_CELLS, chain(released, batches)


def summarize_batches(
    reader: TrainingReader,
    batches: Iterable[Batch],
    client: Any,
    *,
    cv: int | str,
    seed: int,
    n_jobs: int | None,
) -> tuple[SufficientStatistics, list[str]]:
    """Return the statistics, and the notes that it prints.

    With a Dask `client` the workers read the files again, and `batches` is not used.
    """
    if client is None:
        with WorkerPool(n_jobs, "auto") as workers:
            statistics = summarize_stream(_iter_chunks(reader, batches), cv, seed, workers)
    else:
        statistics = summarize_partitions(*_scan_partitions(reader, client), cv, seed)
    if statistics is None:
        raise reader.make_no_rows_error()
    notes = describe_input(reader, statistics.schema, statistics.n_rows)
    print_notes(notes)
    return statistics, notes


def fit_partitions(estimator: Any, reader: TrainingReader, first: Batch, client: Any) -> list[str]:
    """Fit the default stack shard by shard, and return the notes that it prints.

    `first` is the first batch, whose conversion has settled the column types for all partitions.
    """
    chunk_readers, row_counts = _scan_partitions(reader, client)
    schema = infer_schema(split_roles(reader, first).X)[0]
    notes = describe_input(reader, schema, sum(row_counts))
    notes.append(f"The column counts above are for the first {first.table.num_rows:,} rows.")
    print_notes(notes)
    estimator.fit_partitions(chunk_readers, row_counts)
    return notes


def _scan_partitions(reader: TrainingReader, client: Any) -> tuple[list[ChunkReader], list[int]]:
    """Return each partition's reader and count of weighted rows, and complete `reader`'s notes."""
    partitions, scan = reader.source.list_partitions(), partial(_scan_partition, reader)
    if client is None:
        with WorkerPool(-1) as workers:
            scans = list(workers.map_threads(scan, partitions))
    else:
        scans = client.gather(client.map(scan, partitions, pure=False))
    reader.row_counts = sum((scan.row_counts for scan in scans), Counter())
    reader.inference.invalid_counts = sum((scan.invalid_counts for scan in scans), Counter())
    reader.source.notes = [note for scan in scans for note in scan.notes]
    chunk_readers: list[ChunkReader] = [partial(_read_partition, reader, p) for p in partitions]
    return chunk_readers, [scan.weighted_row_count for scan in scans]


def _iter_chunks(reader: TrainingReader, batches: Iterable[Batch]) -> Iterator[Chunk]:
    for batch in batches:
        table = split_roles(reader, batch)
        yield Chunk(table.X, table.y, location=batch.file, **table.get_fit_arguments())


def _read_partition(reader: TrainingReader, partition: Partition) -> Iterator[Chunk]:
    reader = copy.deepcopy(reader)  # so that partitions do not affect each other
    return _iter_chunks(reader, reader.iter_batches(partition))


def _scan_partition(reader: TrainingReader, partition: Partition) -> _PartitionScan:
    reader = copy.deepcopy(reader)
    reader.row_counts.clear()
    reader.inference.invalid_counts.clear()
    chunks = _iter_chunks(reader, reader.iter_batches(partition))
    return _PartitionScan(
        sum(chunk.count_weighted_rows() for chunk in chunks),
        reader.row_counts,
        reader.inference.invalid_counts,
        reader.source.notes,
    )
