"""Assigning rows to folds: shuffled, stratified, grouped, in time order, or by the user."""

import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from pathstack.data.folds import Folds
from pathstack.data.table import take_rows
from pathstack.utils.arrays import FloatArray, IntArray, hash_keys
from pathstack.utils.validation import check_integer

MAX_BALANCED_GROUPS = 50  # up to here, groups are assigned by size; above, a hash balances them
MAX_FOLDS = 1_000


def is_integer(value: Any) -> bool:
    return isinstance(value, numbers.Integral)


def check_fold_count(n_folds: int) -> None:
    if n_folds > MAX_FOLDS:
        raise ValueError(f"cv gives {n_folds:,} folds; the limit is {MAX_FOLDS:,}. Use fewer.")


@lru_cache(maxsize=8)
def _draw_permutations(n_folds: int, seed: int) -> IntArray:
    identities = np.tile(np.arange(n_folds, dtype=np.int32), (min(509, 2**20 // n_folds + 1), 1))
    return np.random.default_rng(seed).permuted(identities, axis=1)


def assign_folds_by_position(positions: IntArray, n_folds: int, seed: int) -> IntArray:
    """Assign each run of `n_folds` rows to the folds by its own permutation.

    A row's fold depends only on the seed and its position, so chunks agree with the whole table.
    """
    runs, offsets = np.divmod(positions, n_folds)
    permutations = _draw_permutations(n_folds, seed)
    return permutations[hash_keys(runs, seed) % np.uint64(len(permutations)), offsets]


def assign_folds_by_hash(keys: IntArray, n_folds: int, seed: int) -> IntArray:
    return (hash_keys(keys, seed) % np.uint64(n_folds)).astype(np.int64)


def assign_group_folds(keys: IntArray, sizes: IntArray, n_folds: int, seed: int) -> IntArray:
    """Return the fold of each distinct group, from its key and its number of rows."""
    _check_group_count(len(keys))
    if len(keys) > MAX_BALANCED_GROUPS:
        return assign_folds_by_hash(keys, n_folds, seed)
    folds, fold_sizes = np.zeros(len(keys), dtype=np.int64), np.zeros(min(n_folds, len(keys)))
    for group in np.lexsort((hash_keys(keys, seed), -sizes)):
        folds[group] = np.argmin(fold_sizes)
        fold_sizes[folds[group]] += sizes[group]
    return folds


def _check_group_count(n_groups: int) -> None:
    if n_groups < 2:
        raise ValueError("All rows are in one group, and folds need at least 2 groups.")


def _assign_stratified_folds(
    classes: IntArray, group_ids: IntArray, n_folds: int, seed: int
) -> IntArray:
    """Sort the groups by their rarest class and by size, and assign them to the folds in turn."""
    keys, groups, sizes = np.unique(group_ids, return_inverse=True, return_counts=True)
    _check_group_count(len(keys))
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
    strata = np.full(len(keys), len(rarity))
    np.minimum.at(strata, groups, rarity[classes])
    folds = np.empty(len(keys), dtype=np.int64)
    folds[np.lexsort((hash_keys(keys, seed), -sizes, strata))] = np.arange(len(keys)) % n_folds
    return folds[groups]


def make_shuffled_folds(
    n_rows: int,
    n_folds: int,
    seed: int,
    groups: IntArray | None = None,
    duplicate_ids: IntArray | None = None,
    classes: IntArray | None = None,
) -> Folds:
    """Return at most `n_folds` folds that keep groups and duplicates together."""
    check_integer("cv", n_folds, 2)
    check_fold_count(min(n_folds, n_rows))
    positions = np.arange(n_rows) if duplicate_ids is None else duplicate_ids
    if classes is not None:
        group_ids = positions if groups is None else groups
        labels = _assign_stratified_folds(classes, group_ids, n_folds, seed)
    elif groups is not None:
        keys, indices, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        labels = assign_group_folds(keys, sizes, n_folds, seed)[indices]
    else:
        n_folds = min(n_folds, int(positions.max()) + 1)
        labels = assign_folds_by_position(positions, n_folds, seed)
    return Folds.from_labels(labels, min(n_folds, n_rows))


def make_time_folds(times: FloatArray, n_folds: int, n_periods: int) -> Folds:
    """Cut the distinct times into periods, and test each of the last ones on the earlier rows.

    Rows without a time are in every training set.
    """
    has_time = times == times
    distinct, indices = np.unique(times[has_time], return_inverse=True)
    if len(distinct) < 2:
        raise ValueError("Time-ordered folds need at least 2 distinct times.")
    n_periods, periods = min(n_periods, len(distinct)), np.full(len(times), -1)
    periods[has_time] = indices * n_periods // len(distinct)
    tested = range(max(n_periods - n_folds, 1), n_periods)
    tests = tuple(np.flatnonzero(periods == period) for period in tested)
    trains = tuple(np.flatnonzero(periods < period) for period in tested)
    return Folds(len(times), tests, trains, is_custom=True)


@dataclass(frozen=True)
class TimeOrderedSplitter:
    """A splitter whose folds each train on the past and test the next period.

    `times` is a pandas series, looked up by the index of X. Equal times stay together.
    """

    times: Any
    n_folds: int

    def split(self, X: Any, y: Any = None, groups: Any = None) -> list[tuple[IntArray, IntArray]]:
        check_integer("cv", self.n_folds, 2)
        folds = make_time_folds(self.times.loc[X.index].to_numpy(), self.n_folds, self.n_folds + 1)
        return [(folds.get_train_rows(fold), test) for fold, test in enumerate(folds.tests)]


def make_custom_folds(cv: Any, X: Any, y: Any, groups: Any, source_rows: IntArray) -> Folds:
    """Return the folds of a splitter or of index pairs, as indices into `source_rows`."""
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            "cv must be a count, 'auto', a scikit-learn splitter or (train, test) index pairs; "
            f"got {cv!r}."
        )
    n_rows, new_indices = len(source_rows), np.full(len(y), -1)
    new_indices[source_rows] = np.arange(n_rows)
    pairs = _call_splitter(cv, X, y, groups, source_rows) if hasattr(cv, "split") else list(cv)
    check_fold_count(len(pairs))
    trains, tests = [], []
    for pair in pairs:
        train, test = (new_indices[_to_indices(side, len(y))] for side in pair)
        train, test = np.unique(train[train >= 0]), np.unique(test[test >= 0])
        if np.isin(test, train, assume_unique=True).any():
            raise ValueError("A fold of cv trains on rows that it holds out. Make them disjoint.")
        if len(train) and len(test):
            trains.append(train)
            tests.append(test)
    if not tests:
        raise ValueError("cv gave no fold with rows on both sides. Pass a list, not a generator.")
    is_partition = (np.bincount(np.concatenate(tests), minlength=n_rows) == 1).all()
    is_partition &= all(len(train) + len(test) == n_rows for train, test in zip(trains, tests))
    return Folds(n_rows, tuple(tests), None if is_partition else tuple(trains), is_custom=True)


def _call_splitter(cv: Any, X: Any, y: Any, groups: Any, rows: IntArray) -> list[Any]:
    """Split `rows` as if the others had been deleted, unless `cv` holds fixed row indices."""
    get_routing = getattr(cv, "get_metadata_routing", None)
    if get_routing is not None and not get_routing().consumes("split", ["groups"]):
        groups = None  # scikit-learn's splitters warn about groups that they ignore
    if hasattr(cv, "get_n_splits"):
        check_fold_count(cv.get_n_splits(X, y, groups))
    if len(rows) < len(y):
        row_groups = None if groups is None else groups[rows]
        pairs = list(cv.split(take_rows(X, rows), y[rows], row_groups))
        if all(np.max(side, initial=0) < len(rows) for pair in pairs for side in pair):
            return [(rows[train], rows[test]) for train, test in pairs]
    return list(cv.split(X, y, groups))


def _to_indices(selection: Any, n_rows: int) -> IntArray:
    rows = np.asarray(selection)
    if rows.dtype == bool and rows.shape == (n_rows,):
        return np.flatnonzero(rows)
    is_integer_vector = rows.ndim == 1 and rows.dtype.kind in "iu"
    if rows.size and not (is_integer_vector and rows.min() >= 0 and rows.max() < n_rows):
        raise ValueError(f"The folds of cv must hold row positions from 0 to {n_rows - 1}.")
    return rows.astype(np.int64)
