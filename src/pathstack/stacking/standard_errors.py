"""Confidence intervals for a mean of per-row losses, with dependent rows clustered."""

import numpy as np
lazy from scipy import special

from pathstack.data.dataset import Dataset
from pathstack.utils.arrays import FloatArray, IntArray


def compute_margins(
    losses: FloatArray, weights: FloatArray, group_ids: IntArray | None
) -> FloatArray:
    """Return the half-width of a 95% interval for the weighted mean of each column of `losses`.

    Rows with the same group id count as one observation.
    """
    fractions = weights / weights.sum()
    terms = losses - fractions @ losses
    terms *= fractions[:, None]
    if group_ids is not None:
        order = np.argsort(group_ids, kind="stable")
        starts = np.flatnonzero(np.append(True, group_ids[order][1:] != group_ids[order][:-1]))
        terms = np.add.reduceat(terms[order], starts, axis=0)
    n_observations = len(terms)
    if n_observations < 2:
        return np.full(losses.shape[1], np.inf)
    variances = np.einsum("ij,ij->j", terms, terms) * n_observations / (n_observations - 1)
    return special.stdtrit(n_observations - 1, 0.975) * np.sqrt(variances)


def find_clusters(dataset: Dataset, rows: IntArray) -> IntArray | None:
    """Return an id that is equal for those of `rows` whose losses are correlated."""
    dependence = dataset.dependence
    if dependence and dependence.time_feature is not None:
        times = np.unique(dataset.X[rows, dependence.time_feature], return_inverse=True)[1]
        return times * 2 * dataset.folds.n_primary // (times.max() + 1)
    group_ids = dependence.group_ids if dependence else dataset.group_ids
    if group_ids is not None:
        return group_ids[rows]
    return rows if np.bincount(rows).max() > 1 else None
