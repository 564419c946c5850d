"""The default stack on a table that is larger than memory, or that a Dask cluster holds.

Each shard is fitted by the usual stacking loop. The shards' stacks are then the members of one
more run of that loop, on validation rows that no shard contains.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sklearn import clone
lazy import dask
lazy import distributed
lazy import joblib

from pathstack.data.dataset import Dataset
from pathstack.data.preparation import resolve_seed
from pathstack.data.table import is_dask
from pathstack.estimators.shard_fitting import (
    ShardFitter,
    ShardResult,
    combine_shards,
    prepare_validation,
)
from pathstack.estimators.shuffling import (
    Shuffler,
    concatenate_pieces,
    count_shards,
)
from pathstack.estimators.streaming import Chunk, ChunkReader
from pathstack.utils.arrays import iter_slices
from pathstack.utils.atomic_write import exit_on_termination
from pathstack.utils.parallel import WorkerPool
from pathstack.utils.validation import check_integer

if TYPE_CHECKING:
    from pathstack.estimators.stack import BaseGeneralStack

_SHARD_TIME_FRACTION = 0.95  # of time_limit; the rest is for the final weights
_MIN_ROUND_FRACTION = 0.6  # of the previous round's time, which must remain to start another


def fit_in_shards(
    estimator: BaseGeneralStack, readers: Sequence[ChunkReader], row_counts: Sequence[int]
) -> None:
    """Fit `estimator` in place. A table of one shard is fitted exactly as in memory."""
    start_time, client = time.monotonic(), _get_client()
    uses_dask = client is not None or is_dask(readers[0])
    if uses_dask:
        column_count, *row_counts = dask.compute(
            dask.delayed(_count_columns)(readers[0]), *row_counts
        )
    else:
        column_count = _count_columns(readers[0])
    shard_count = count_shards(sum(row_counts), column_count)
    if shard_count == 1:
        rows = concatenate_pieces(_map_partitions(_read_chunks, readers, uses_dask))
        with joblib.parallel_config(backend="dask") if client else nullcontext():
            estimator._fit_in_memory(rows, start_time)
        return
    _check_options(estimator)
    seed = resolve_seed(estimator.random_state)
    shuffler = Shuffler(shard_count, sum(row_counts), seed, estimator._build_loss())
    with estimator._create_workers() as workers:
        fit_shards = _fit_on_cluster if client else _fit_locally
        validation, shards = fit_shards(estimator, shuffler, readers, client or workers, start_time)
        estimator._set_result(combine_shards(estimator, validation, shards, shard_count, workers))


def _get_client() -> Any:
    try:
        return distributed.get_client() if "distributed" in sys.modules else None
    except ValueError:
        return None


def _count_columns(reader: ChunkReader) -> int:
    return next((int(chunk.X.shape[1]) for chunk in reader()), 1)


def _read_chunks(reader: ChunkReader, index: int) -> list[Chunk]:
    return list(reader())


def _map_partitions[Result](
    function: Callable[[ChunkReader, int], Result], readers: Sequence[ChunkReader], uses_dask: bool
) -> list[Result]:
    """Dask is an optional dependency, and local files do not need it."""
    tasks = [(reader, index) for index, reader in enumerate(readers)]
    if not uses_dask:
        return list(starmap(function, tasks))
    # Dask's shared pool keeps running tasks after one raises. This pool joins them on exit, so
    # no task writes to a temporary directory while the caller removes it.
    with ThreadPoolExecutor(dask.config.get("num_workers", None) or joblib.cpu_count()) as pool:
        return list(dask.compute(*starmap(dask.delayed(function), tasks), pool=pool))


def _check_options(estimator: BaseGeneralStack) -> None:
    for name, default in (("estimators", None), ("keep_held_out", False)):
        if getattr(estimator, name) not in (default,):
            raise ValueError(
                f"{name} must be {default} for a table that is fitted in shards. Load the table "
                "into memory, or fit a sample of it."
            )
    if estimator.cv not in ("auto", None):
        check_integer("For a table that is fitted in shards, cv", estimator.cv, 2)


def _iter_rounds(
    estimator: BaseGeneralStack, start_time: float, shard_count: int, round_size: int
) -> Iterator[tuple[range, float | None]]:
    """Yield the shards to fit together, and the seconds that they may take.

    Each round may use all the remaining time, because a few complete shards predict better than
    many that are cut short. Machines have no common clock for a deadline.
    """
    if estimator.time_limit is None:
        yield range(shard_count), None
        return
    stop_time, last_seconds = start_time + _SHARD_TIME_FRACTION * estimator.time_limit, 0.0
    for shards in iter_slices(shard_count, round_size):
        round_start = time.monotonic()
        if shards.start and stop_time - round_start < _MIN_ROUND_FRACTION * last_seconds:
            return
        yield range(shard_count)[shards], max(stop_time - round_start, 1e-3)
        last_seconds = time.monotonic() - round_start


def _fit_locally(
    estimator: BaseGeneralStack,
    shuffler: Shuffler,
    readers: Sequence[ChunkReader],
    workers: WorkerPool,
    start_time: float,
) -> tuple[Dataset, list[ShardResult]]:
    """Shuffle through temporary files, and fit one shard at a time on all threads."""
    with exit_on_termination(), tempfile.TemporaryDirectory(prefix="pathstack-") as directory:
        workers.progress.update("Shuffling the rows", 0, None)
        split = replace(shuffler, directory=Path(directory)).split_partition
        pieces, summaries = zip(*_map_partitions(split, readers, is_dask(readers[0])))
        *shards, validation_pieces = zip(*pieces)
        validation = prepare_validation(estimator, shuffler, validation_pieces, summaries)
        results = []
        for indices, time_limit in _iter_rounds(estimator, start_time, len(shards), 1):
            fitter = ShardFitter(clone(estimator), validation, time_limit)
            for index in indices:
                workers.progress.update("Fitting the shards", index, len(shards))
                results.append(fitter.fit_shard(shards[index], index, estimator.n_jobs))
    return validation, results


def _fit_on_cluster(
    estimator: BaseGeneralStack,
    shuffler: Shuffler,
    readers: Sequence[ChunkReader],
    client: Any,
    start_time: float,
) -> tuple[Dataset, list[ShardResult]]:
    """Shuffle between the workers, and fit each shard on one worker thread.

    Nothing is scattered, so Dask can recompute whatever a lost worker held.
    """
    splits = [
        dask.delayed(shuffler.split_partition)(*pair) for pair in zip(readers, range(len(readers)))
    ]
    pieces = [[split[0][shard] for split in splits] for shard in range(shuffler.shard_count + 1)]
    (*shards, validation_pieces), summaries = dask.persist(pieces, [split[1] for split in splits])
    prepare = partial(prepare_validation, clone(estimator), shuffler)
    validation = prepare(*dask.compute(validation_pieces, summaries))
    # A worker prepares the validation rows again, which keeps them out of the task graph.
    remote_validation = dask.delayed(prepare)(validation_pieces, summaries)
    thread_count, results = sum(client.nthreads().values()), []
    for indices, time_limit in _iter_rounds(estimator, start_time, len(shards), thread_count):
        create_fitter = dask.delayed(partial(ShardFitter, clone(estimator), time_limit=time_limit))
        fitter = create_fitter(remote_validation)
        results += dask.compute(*(fitter.fit_shard(shards[index], index, 1) for index in indices))
    return validation, results
