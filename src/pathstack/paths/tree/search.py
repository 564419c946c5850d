"""The split search of one tree: on histograms in large nodes, and exact in small ones."""

from functools import cached_property

import numpy as np

from pathstack.paths.tree.binning import BinnedFeatures, bin_features
from pathstack.paths.tree.histogram import HistogramWorkspace, split_large_nodes
from pathstack.paths.tree.nodes import NODE_DTYPE, SplitParameters
from pathstack.paths.tree.ranks import distribute_entries, sort_scores
from pathstack.paths.tree.splitting import Workspace, grow_subtrees
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.parallel import get_cancellation_flag

MIN_HISTOGRAM_ROWS = 8_192  # a tree on fewer rows is exact throughout
MAX_EXACT_ROWS = 512  # in a node of a larger tree
_MAX_LARGE_NODES = 500  # approximately; each reads a fixed fraction of all rows to refine


class SplitSearch:
    """Finds the nodes of trees on `features`, given the sorted `entries` of all features.

    `is_categorical` and `directions` have one element for each of `features`.
    """

    def __init__(
        self,
        entries: IntArray,
        features: IntArray,
        is_categorical: np.ndarray,
        directions: FloatArray,
        n_outputs: int,
    ) -> None:
        self._entries, self._directions, self._n_outputs = entries, directions, n_outputs
        self._features = features
        self._numeric_slots = np.flatnonzero(~is_categorical)
        self.categorical_slots = np.flatnonzero(is_categorical)

    @cached_property
    def _binned(self) -> BinnedFeatures:
        """The bins of all features. Those of categorical features are replaced for each tree."""
        return bin_features(self._entries, self._features)

    def find_nodes(
        self,
        y: FloatArray,
        weights: FloatArray,
        row_scores: FloatArray,
        parameters: SplitParameters,
        seed: int,
    ) -> tuple[np.ndarray, IntArray]:
        """Return records of `NODE_DTYPE`, and the leaf of each row with positive weight."""
        rows, n_features = np.flatnonzero(weights), len(self._features)
        score_entries = sort_scores(row_scores) if len(row_scores) else self._entries[:0]
        samples, random_state = np.empty((len(y), 2)), np.array([seed])
        samples[:, 0], samples[:, 1] = weights, y
        row_samples = samples.take(rows, axis=0)
        nodes = np.zeros(2 * (len(rows) // parameters.min_samples_leaf), dtype=NODE_DTYPE)
        nodes["stop"][0], count = len(rows), 1
        roots = starts = np.zeros(1, dtype=np.int64)  # the nodes where exact search begins
        gains = np.zeros(n_features)
        if len(rows) >= MIN_HISTOGRAM_ROWS and self._n_outputs == 1:
            count = self._split_large_nodes(
                nodes, rows, row_samples, samples, score_entries, parameters, random_state
            )
            roots = np.flatnonzero(nodes["left"][:count] == 0)
            roots = roots[np.argsort(nodes["start"][roots])]
            starts = nodes["start"][roots].astype(np.int64)
            gains = np.bincount(nodes["feature"][:count], nodes["gain"][:count], n_features)
        workspace = Workspace(
            entries=self._select_entries(rows, starts, score_entries),
            original_rows=rows,
            samples=row_samples,
            directions=self._directions,
            leaves=np.zeros(len(y), dtype=np.int32),
            residuals=np.empty((len(rows), 2)),
            goes_left=np.empty(len(rows), dtype=np.uint8),
            right_entries=np.empty(len(rows) + 1, dtype=np.int64),
            feature_order=(-gains).argsort(kind="stable"),
            feature_gains=gains,
            random_state=random_state,
        )
        stack = np.empty(len(rows) + 1, dtype=np.int32)
        stack[: len(roots)] = roots[::-1]
        class_sums = np.empty((2, self._n_outputs)) if self._n_outputs > 1 else None
        is_cancelled = get_cancellation_flag()
        count = grow_subtrees(
            nodes, count, stack, len(roots), workspace, parameters, class_sums, is_cancelled
        )
        if is_cancelled[0]:
            raise InterruptedError
        return nodes[:count], workspace.leaves

    def _split_large_nodes(
        self,
        nodes: np.ndarray,
        rows: IntArray,
        row_samples: FloatArray,
        samples: FloatArray,
        score_entries: IntArray,
        parameters: SplitParameters,
        random_state: IntArray,
    ) -> int:
        """Fill the first `nodes`, reorder `rows` and `row_samples` by node, and count the nodes."""
        binned, slots = self._binned, self.categorical_slots
        entry_indices = np.column_stack([np.zeros_like(self._features), self._features])
        if len(slots):
            binned = BinnedFeatures(*(array.copy() for array in binned))
            scored = bin_features(score_entries, np.arange(len(slots)))
            binned.bins[:, slots], binned.columns[slots] = scored.bins, scored.columns
            binned.starts[slots], binned.counts[slots] = scored.starts, scored.counts
            entry_indices[slots, 0], entry_indices[slots, 1] = 1, np.arange(len(slots))
        bin_offsets, stack_size = np.append(0, np.cumsum(binned.counts)), len(rows).bit_length() + 1
        workspace = HistogramWorkspace(
            binned=binned,
            bin_offsets=bin_offsets,
            entries=(self._entries, score_entries),
            entry_indices=entry_indices,
            samples=samples.view(np.complex128)[:, 0],
            directions=self._directions,
            rows=rows,
            row_samples=row_samples.view(np.complex128)[:, 0],
            right_rows=np.empty_like(rows),
            right_samples=np.empty(len(rows), dtype=np.complex128),
            node_bits=np.zeros(len(samples) // 64 + 1, dtype=np.int64),
            histograms=np.empty((stack_size, bin_offsets[-1]), dtype=np.complex128),
            feature_order=np.arange(len(entry_indices)),
            random_state=random_state,
            empty_weight=1e-12 * float(samples[:, 0].sum()),
        )
        max_exact_rows = max(MAX_EXACT_ROWS, len(samples) // _MAX_LARGE_NODES)
        stack = np.empty(stack_size, dtype=np.int32)
        return split_large_nodes(
            nodes, stack, max_exact_rows, workspace, parameters, get_cancellation_flag()
        )

    def _select_entries(
        self, rows: IntArray, starts: IntArray, score_entries: IntArray
    ) -> IntArray:
        """Return the entries of `rows`, sorted within the segments that begin at `starts`."""
        entries = np.empty((len(self._features), len(rows) + 1), dtype=np.int64)
        slots = self._numeric_slots
        distribute_entries(self._entries, self._features[slots], rows, starts, entries, slots)
        if len(slots := self.categorical_slots):
            distribute_entries(score_entries, np.arange(len(slots)), rows, starts, entries, slots)
        return entries
