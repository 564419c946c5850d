"""Kernel centers that cover the training rows without being any of them."""

import numpy as np

from pathstack.utils.arrays import FloatArray, IntArray

MIN_CLUSTER_SIZE = 5
_WITHIN_CLUSTER_NOISE = 0.5  # in standard deviations
_OVERALL_NOISE = 0.05
_NOISE_ROW_COUNT = 512  # the noise is a random combination of this many rows' deviations


def assign_clusters(points: FloatArray, max_clusters: int) -> IntArray:
    """Return each point's cluster, from recursive median splits along the widest coordinate.

    Every cluster has at least `MIN_CLUSTER_SIZE` points, if there are that many in all.
    """
    cluster_count = int(np.clip(len(points) // MIN_CLUSTER_SIZE, 1, max_clusters))
    labels = np.empty(len(points), dtype=np.int64)
    pending = [(np.arange(len(points)), 0, cluster_count)]
    while pending:
        rows, first_label, count = pending.pop()
        if count == 1:
            labels[rows] = first_label
            continue
        values = points[rows]
        # Rounding makes ties, and so the clusters, independent of the features' units.
        widest = np.argmax(values.var(axis=0).round(6))
        rows = rows[np.argsort(values[:, widest].round(6), kind="stable")]
        left_count = count // 2
        split = len(rows) * left_count // count
        pending.append((rows[:split], first_label, left_count))
        pending.append((rows[split:], first_label + left_count, count - left_count))
    return labels


def draw_centers(
    X: FloatArray,
    labels: IntArray,
    nominal_indices: IntArray,
    center_count: int,
    rng: np.random.Generator,
) -> FloatArray:
    """Return cluster means plus Gaussian noise, cycling through the clusters.

    The noise lets one cluster yield several centers, and keeps the mean of identical rows from
    equalling them. Each nominal feature is drawn independently from the cluster's rows.
    """
    order, sizes = np.argsort(labels, kind="stable"), np.bincount(labels)
    starts = np.cumsum(sizes) - sizes
    means = np.add.reduceat(X[order], starts) / sizes[:, None]
    clusters = np.arange(center_count) % len(sizes)
    sample = X[:_NOISE_ROW_COUNT]
    deviations = _WITHIN_CLUSTER_NOISE * (sample - means[labels[:_NOISE_ROW_COUNT]])
    deviations += _OVERALL_NOISE * (sample - sample.mean(axis=0))
    mixtures = rng.standard_normal((center_count, len(sample))) / np.sqrt(len(sample))
    centers = means[clusters] + mixtures @ deviations
    offsets = rng.integers(sizes[clusters, None], size=(center_count, len(nominal_indices)))
    centers[:, nominal_indices] = X[order[starts[clusters, None] + offsets], nominal_indices]
    return centers
