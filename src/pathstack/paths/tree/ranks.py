"""Features in sorted order, shared by every fold and every tree.

An *entry* packs a row index and the rank of its value into one integer, `rank << 32 | row`.
Equal values share a rank, and missing values have `MISSING_RANK`, which exceeds all others.
"""

from dataclasses import dataclass

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.utils.arrays import FloatArray, IntArray, hash_keys, iter_slices, to_contiguous
from pathstack.utils.jit import compile_kernel, compile_without_allocation
from pathstack.utils.parallel import WorkerPool
from pathstack.utils.prefetch import prefetch_element

MISSING_RANK = 2**31 - 1
ROW_MASK = 2**32 - 1
_PREFETCH_DISTANCE = 48  # in entries


@compile_without_allocation
def _pack_entries(
    values: FloatArray, entries: IntArray, row_keys: IntArray, rank_hashes: IntArray
) -> None:
    """Convert `entries` from sorted row indices to entries, and hash each feature's ranks."""
    last = entries.shape[1] - 1
    for feature in range(len(entries)):
        rank, previous, rank_hash = -1, -np.inf, 0
        for i in range(entries.shape[1]):
            row, upcoming = entries[feature, i], entries[feature, min(i + _PREFETCH_DISTANCE, last)]
            prefetch_element(values[feature], upcoming)
            prefetch_element(row_keys, upcoming)
            rank += values[feature, row] != previous
            previous = values[feature, row]
            entries[feature, i] = (MISSING_RANK if previous == np.inf else rank) << 32 | row
            rank_hash ^= row_keys[row] * (rank + 1)
        rank_hashes[feature] = rank_hash


def _sort_features(values: FloatArray, row_keys: IntArray) -> tuple[IntArray, IntArray]:
    """Return the sorted entries of `values`, (n_features, n_rows), and a hash per feature."""
    values = to_contiguous(np.fmin(values, np.inf))  # NumPy's SIMD sort excludes NaN
    entries, rank_hashes = np.argsort(values, axis=1), np.empty(len(values), dtype=np.int64)
    _pack_entries(values, entries, row_keys, rank_hashes)
    return entries, rank_hashes


def sort_scores(scores: FloatArray) -> IntArray:
    """Return the sorted entries of integer `scores`, which serve as their own ranks."""
    ranks = np.fmin(np.clip(scores + 2**30, 0, MISSING_RANK - 1), MISSING_RANK).astype(np.int64)
    entries = ranks << 32 | np.arange(scores.shape[1])
    entries.sort(axis=1)
    return entries


@compile_kernel
def distribute_entries(
    source: IntArray,
    features: IntArray,
    rows: IntArray,
    starts: IntArray,
    destination: IntArray,
    slots: IntArray,
) -> None:
    """Stably distribute the entries of `rows` from `source[features]` to `destination[slots]`.

    A row is renumbered by its position in `rows`, which keeps each subtree's rows in the cache.
    It goes to the segment that contains that position; `starts` holds the segments' first ones.
    """
    targets, segment = np.zeros(source.shape[1], dtype=np.int64), 0
    for position in range(len(rows)):
        segment += segment < len(starts) and starts[segment] == position
        targets[rows[position]] = segment << 32 | position
    cursors = np.zeros(len(starts) + 1, dtype=np.int64)
    cursors[0] = len(rows)  # other rows overwrite one spare element, which avoids a branch
    for k in range(len(features)):
        for segment in range(len(starts)):
            cursors[segment + 1] = starts[segment]
        entries, sorted_entries = destination[slots[k]], source[features[k]]
        for position in range(len(sorted_entries)):
            upcoming = np.uint64(min(position + _PREFETCH_DISTANCE, len(sorted_entries) - 1))
            prefetch_element(targets, sorted_entries[upcoming] & ROW_MASK)
            entry = sorted_entries[np.uint64(position)]
            target = targets[entry & ROW_MASK]
            index = np.uint64(target >> 32)
            prefetch_element(entries, cursors[index] + 8)  # the segment's next cache line
            entries[np.uint64(cursors[index])] = entry & ~ROW_MASK | target & ROW_MASK
            cursors[index] += index != 0


@dataclass(frozen=True)
class SortedFeatures:
    """The sort order of a dataset.

    Attributes
    ----------
    entries : ndarray of shape (n_features, n_rows)
    varying_features : ndarray of shape (n_varying_features,)
        The non-constant features, ordered by the hash of their ranks. Ties between splits go to
        the earlier feature, so a tree does not depend on the order of the user's columns.
    """

    entries: IntArray
    varying_features: IntArray

    def count_thresholds(self) -> IntArray:
        """Return the number of candidate thresholds of each feature."""
        stops = np.array([np.searchsorted(each, MISSING_RANK << 32) for each in self.entries])
        return self.entries[np.arange(len(stops)), stops - 1] >> 32


def sort_dataset(dataset: Dataset, workers: WorkerPool) -> SortedFeatures:
    """Sort the features of `dataset`, or return the result from its cache."""
    if "sorted_features" not in dataset.cache:
        n_rows, n_features = dataset.X.shape
        row_keys = (hash_keys(np.arange(n_rows), 0) >> np.uint64(33)).astype(np.int32)
        entries = np.empty((n_features, n_rows), dtype=np.int64)
        rank_hashes = np.empty(n_features, dtype=np.int64)

        def sort_block(block: slice) -> None:
            entries[block], rank_hashes[block] = _sort_features(dataset.X[:, block].T, row_keys)

        # Adjacent columns of a row-major matrix share cache lines, so they are read together.
        block_size = max(2**18 // n_rows, min(n_features // (2 * workers.thread_count), 5))
        list(workers.map_threads(sort_block, list(iter_slices(n_features, block_size))))
        order = np.lexsort((np.array(dataset.schema.names), rank_hashes))
        is_varying = entries[order, 0] >> 32 != entries[order, -1] >> 32
        dataset.cache["sorted_features"] = SortedFeatures(entries, order[is_varying])
    sorted_features: SortedFeatures = dataset.cache["sorted_features"]
    return sorted_features
