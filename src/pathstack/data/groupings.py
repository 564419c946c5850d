"""Proposing groups of rows, and measuring how correlated the residuals are within them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse, spatial

from pathstack.data.residual_sample import MIN_GROUPS, ResidualSample
from pathstack.data.schema import Schema
from pathstack.utils.arrays import (
    FloatArray,
    IntArray,
    hash_keys,
)

_MIN_CORRELATION = 0.2  # the share of the residual variance that shuffled folds would leak
_MIN_ROUGHNESS = 0.4  # the variance between neighboring values, over that between any two
_MIN_Z_SCORE = 4.0
_MAX_KEY_COLUMNS = 12
_NEIGHBOR_RADIUS = 0.03  # the root mean square difference of near-duplicates, in deviations
_CHAIN_RADIUS_FACTOR = 1.5  # times the median distance to the nearest neighbor
_MAX_CHAIN_RADIUS = 0.3
_MIN_CHAIN_ROWS = 4
_MAX_CHAIN_TABLE_ROWS = 5_000
_CALENDAR_NAME = re.compile(r"hour|hr|day|week|month|mnth", re.IGNORECASE)  # their values recur


class Grouping(NamedTuple):
    """`features` define the groups; without any, groups are rows linked within `radius`."""

    correlation: float
    features: tuple[int, ...]
    radius: float = 0.0


def separate_rare_categories(
    schema: Schema, values: FloatArray, features: tuple[int, ...]
) -> FloatArray:
    """Give each row of a pooled category its own code, in place, since they are not one group."""
    for codes, column in zip(values.T, (schema.columns[feature] for feature in features)):
        if column.pooled_count:
            rows = np.flatnonzero(codes == len(column.categories) - 1)
            codes[rows] += rows
    return values


def find_column_groupings(sample: ResidualSample, time_feature: int | None) -> Iterator[Grouping]:
    """Test each column with many repeated values, and then ever more of them together."""
    n_rows, counts = len(sample.y), sample.distinct_counts
    min_repeats = max(0.12 * n_rows * sample.fraction, MIN_GROUPS)
    is_candidate = (counts >= MIN_GROUPS) & (n_rows - counts >= min_repeats)
    is_candidate[len(sample.schema.input_columns) :] = False
    is_candidate &= [not _CALENDAR_NAME.fullmatch(column.name) for column in sample.schema.columns]
    if time_feature is not None:
        is_candidate[time_feature] = False
    candidates = np.flatnonzero(is_candidate)
    candidates = candidates[np.argsort(-counts[candidates], kind="stable")][:_MAX_KEY_COLUMNS]
    nominal = [j for j in sample.schema.nominal_indices if is_candidate[j] and j not in candidates]
    joint_features: tuple[int, ...] = ()
    joint_keys, n_joint_groups, chance = np.zeros(n_rows, dtype=np.uint64), 0, 1.0
    for feature in (*candidates.tolist(), *map(int, nominal[:_MAX_KEY_COLUMNS])):
        keys = hash_keys(
            (
                separate_rare_categories(sample.schema, sample.X[:, [feature]], (feature,))[:, 0]
                + 0.0
            ).view(np.uint64),
            feature,
        )
        groups = np.unique(keys, return_inverse=True)[1]
        if correlation := _measure_grouping(sample, groups, (feature,)):
            yield Grouping(correlation, (feature,))
        match_probability = _compute_match_probability(groups)
        if joint_features:
            groups = np.unique(joint_keys ^ keys, return_inverse=True)[1]
        n_groups = int(groups.max()) + 1
        if n_groups > n_joint_groups and n_rows - n_groups >= min_repeats:
            joint_features, joint_keys = (*joint_features, feature), joint_keys ^ keys
            n_joint_groups, chance = n_groups, chance * match_probability
            # Independent columns also agree now and then, but a subject's do so far more often.
            if _compute_match_probability(groups) > 2 * chance and (
                correlation := _measure_grouping(sample, groups, joint_features)
            ):
                yield Grouping(correlation, joint_features)


def _compute_match_probability(groups: IntArray) -> float:
    """Return the probability that two different rows are in the same group."""
    sizes = np.bincount(groups)
    return float(sizes @ (sizes - 1)) / (len(groups) * (len(groups) - 1))


def find_row_clusters(sample: ResidualSample) -> Iterator[Grouping]:
    """Test near-duplicates, and then chains of close rows, such as one subject's over time.

    At the radius that links such chains, independent rows form either tiny clusters or one giant
    cluster, and both are rejected.
    """
    points = sample.project_rows(sample.X)
    if points.shape[1] < 2:
        return
    tree = spatial.KDTree(points, balanced_tree=False, compact_nodes=False)
    distances = tree.query(points[:200], [2], eps=0.1)[0]
    radii = []
    if np.mean(distances < _NEIGHBOR_RADIUS) >= _MIN_CORRELATION * sample.fraction:
        radii.append(_NEIGHBOR_RADIUS)
    chain_radius = _CHAIN_RADIUS_FACTOR * float(np.median(distances))
    is_small = sample.fraction == 1 and len(points) <= _MAX_CHAIN_TABLE_ROWS
    if is_small and _NEIGHBOR_RADIUS < chain_radius < _MAX_CHAIN_RADIUS:
        radii.append(chain_radius)
    for radius in radii:
        clusters = cluster_rows(points, radius)
        is_chained = len(points) >= _MIN_CHAIN_ROWS * (clusters.max() + 1)
        if radius == _NEIGHBOR_RADIUS or is_chained:
            features = tuple(np.flatnonzero(sample.units).tolist())
            if correlation := _measure_grouping(sample, clusters, features):
                yield Grouping(correlation, (), radius)


def cluster_rows(points: FloatArray, radius: float) -> IntArray:
    """Return the connected components of the graph that links rows within `radius`."""
    distinct, indices = np.unique(points, axis=0, return_inverse=True)
    neighbors = spatial.KDTree(distinct).query(distinct, 6, distance_upper_bound=radius)[1]
    rows, ranks = np.nonzero(neighbors < len(distinct))
    edges = (np.ones(len(rows)), (rows, neighbors[rows, ranks]))
    graph = sparse.coo_array(edges, shape=(len(distinct),) * 2)
    return sparse.csgraph.connected_components(graph, directed=False)[1][indices]


def _measure_grouping(sample: ResidualSample, groups: IntArray, features: tuple[int, ...]) -> float:
    """Return the share of the residual variance that a row's group reveals; 0 if it is small.

    A smooth nonlinear effect also correlates a group's residuals, but new groups share it. So the
    variance between groups is measured between neighboring ones.
    """
    sizes = np.bincount(groups)
    n_rows, n_groups = len(groups), len(sizes)
    residuals = sample.compute_residuals()
    n_repeated = np.count_nonzero(sizes > 1)
    if n_repeated < MIN_GROUPS or sizes.max() > n_rows / 4 or not residuals.any():
        return 0.0
    means = np.bincount(groups, residuals) / sizes
    total = float(residuals @ residuals) / n_rows
    within = float(np.sum((residuals - means[groups]) ** 2)) / (n_rows - n_groups)
    repeated_share = min(sizes[sizes > 1].sum() / n_rows / sample.fraction, 1.0)
    null_deviation = np.sqrt(3 * (n_groups - 1) / (n_rows - n_groups) / n_rows)
    threshold = max(_MIN_CORRELATION / repeated_share, min(_MIN_Z_SCORE * null_deviation, 0.8))
    if 1 - within / total < threshold:
        return 0.0

    between = total - within
    ordered = [feature for feature in features if feature not in sample.schema.nominal_indices]
    if ordered:
        points = np.empty((n_groups, len(ordered[:_MAX_KEY_COLUMNS])))
        points[groups] = sample.standardized[:, ordered[:_MAX_KEY_COLUMNS]]
        # Single rows are the closest neighbors, but their noise may be unlike that within groups.
        roughness = min(
            _measure_roughness(points[mask], means[mask], sizes[mask], within)
            for mask in (sizes > 0, sizes > 1)
        )
        if len(features) == 1 and roughness < _MIN_ROUGHNESS * between:
            return 0.0
        between = min(between, roughness)
    correlation = float(between / max(max(between, 0.0) + within, 0.25 * total))
    return correlation * float(repeated_share) if correlation >= threshold else 0.0


def _measure_roughness(
    points: FloatArray, means: FloatArray, sizes: IntArray, within: float
) -> float:
    """Return the variance between neighboring groups' means, less that due to their rows' noise."""
    tested = np.flatnonzero(sizes > 1)
    tested = tested[:: len(tested) // 1_000 + 1]
    neighbors = spatial.KDTree(points).query(points[tested], 2, eps=0.5)[1]
    neighbors = np.where(neighbors[:, 0] == tested, neighbors[:, 1], neighbors[:, 0])
    noise = within * (1 / sizes[tested] + 1 / sizes[neighbors])
    excess = ((means[tested] - means[neighbors]) ** 2 - noise) / 2
    return float(np.average(excess, weights=sizes[tested]))
