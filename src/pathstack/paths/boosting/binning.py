"""The binned features that a booster may split on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.data.feature_order import sort_features
from pathstack.models.binned_features import BinnedFeature
from pathstack.paths.tree.category_encoding import CategoryEncoder
from pathstack.paths.tree.grower import compute_thresholds
from pathstack.utils.arrays import ByteArray, FloatArray, IntArray

_EDGE_ROW_COUNT = 100_000  # edges come from at most this many rows
_MAX_INDICATOR_COUNT = 8  # a feature with more categories gets no indicators
_NO_EDGES = np.zeros(0)


@dataclass(frozen=True)
class BinnedColumn:
    """A feature with the bin of every row. `prior` is its relative chance of being drawn."""

    feature: BinnedFeature
    bins: ByteArray
    prior: float = 1.0


def compute_edges(values: FloatArray, max_edges: int) -> FloatArray:
    """Return edges between all distinct values, or else between bins of about equal size."""
    values = values[:: len(values) // _EDGE_ROW_COUNT + 1]
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    below = np.arange(len(distinct) - 1)
    if len(below) > max_edges:
        # The cap keeps a frequent value from using up the edges of many bins.
        cumulative = np.cumsum(np.minimum(counts, counts.sum() // max_edges))
        quantiles = np.linspace(0, cumulative[-1], max_edges + 2)[1:-1]
        below = np.unique(np.searchsorted(cumulative[:-2], quantiles))
    return compute_thresholds(distinct[below], distinct[below + 1])


def bin_values(
    feature: BinnedFeature, values: FloatArray, max_edges: int, prior: float = 1.0
) -> list[BinnedColumn]:
    """Fit the edges of `feature`. A constant yields no column.

    With missing values there are two columns, with these below and above all other values, so
    that a split can send them either way. Without any, they later take the median's bin.
    """
    feature = replace(feature, edges=compute_edges(values, max_edges))
    bins, is_missing = feature.assign_bins(values), np.isnan(values)
    if not is_missing.any():
        median_bin = int(np.searchsorted(np.cumsum(np.bincount(bins)), len(bins) / 2))
        column = BinnedColumn(replace(feature, missing_bin=median_bin), bins, prior)
        return [column] if len(feature.edges) else []
    if is_missing.all():
        return []
    top_bin = len(feature.edges) + 2
    high_bins = np.where(is_missing, np.uint8(top_bin), bins)
    return [
        BinnedColumn(feature, bins, prior / 2),
        BinnedColumn(replace(feature, missing_bin=top_bin), high_bins, prior / 2),
    ]


def _bin_features(
    features: Iterable[BinnedFeature], X: FloatArray, max_edges: int, prior: float = 1.0
) -> Iterator[BinnedColumn]:
    for feature in features:
        yield from bin_values(feature, feature.compute_values(X), max_edges, prior)


def bin_unsupervised_features(dataset: Dataset, max_edges: int) -> list[BinnedColumn]:
    """Return the columns that all folds share: ordered features, and category indicators."""
    nominal = dataset.schema.nominal_indices
    ordered = sort_features(
        dataset.X, np.setdiff1d(np.arange(dataset.X.shape[1]), nominal)
    ).tolist()
    features = (BinnedFeature(index, _NO_EDGES) for index in ordered)
    columns = list(_bin_features(features, dataset.X, max_edges))
    for index in sort_features(dataset.X, nominal).tolist():
        count = int(dataset.schema.category_counts[index])
        if count <= _MAX_INDICATOR_COUNT:
            indicators = np.eye(count if count > 2 else 1, count + 1)
            features = (BinnedFeature(index, _NO_EDGES, category_scores=row) for row in indicators)
            columns += _bin_features(features, dataset.X, max_edges, 1 / len(indicators))
    return columns


def bin_category_scores(dataset: Dataset, fold: int | None, max_edges: int) -> list[BinnedColumn]:
    """Return columns that order categories by their mean target on the fold's training rows."""
    candidates = sort_features(dataset.X, np.flatnonzero(dataset.schema.category_counts > 2))
    encoder, weights = (
        CategoryEncoder.from_dataset(dataset, candidates),
        dataset.get_fold_weights(fold),
    )
    table, row_scores = encoder.compute_scores(dataset.y, weights)
    tables, columns = np.split(table, encoder.offsets[1:-1]), []
    for index, scores, cross_fitted in zip(encoder.features.tolist(), tables, row_scores):
        feature = BinnedFeature(index, _NO_EDGES, category_scores=scores)
        values = np.where(weights > 0, cross_fitted, feature.compute_values(dataset.X))
        columns += bin_values(feature, values, max_edges)
    return columns


def bin_feature_pairs(
    X: FloatArray, indices: IntArray, max_edges: int, prior: float
) -> list[BinnedColumn]:
    """Return the sum and the difference of each pair of features, scaled to equal spread."""
    spreads = {
        int(index): float(np.nanstd(X[:, index] - np.nanmax(X[:, index]))) for index in indices
    }
    features = (
        BinnedFeature(first, _NO_EDGES, 0, second, sign * spreads[first] / spreads[second])
        for first, second in combinations(sort_features(X, indices).tolist(), 2)
        for sign in (1, -1)
    )
    return list(_bin_features(features, X, max_edges, prior))
