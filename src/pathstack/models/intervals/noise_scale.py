"""The scale of the noise, as a product of functions of single features or of the prediction.

A function enters only if the size of the residuals clearly varies along its feature, so
homoscedastic noise gets a constant scale.
"""

from collections.abc import Sequence

import numpy as np
lazy from scipy import special

from pathstack.models.additive import PiecewiseLinear
from pathstack.utils.arrays import (
    FloatArray,
    IntArray,
    compute_column_means,
    fill_missing,
    safe_divide,
)

_N_CANDIDATES = 6  # features that pass the screening
_MAX_FUNCTIONS = 4
_MAX_BINS = 12
_PRIOR_ROWS = 8.0  # each bin's multiplier is shrunk towards 1 by this many rows
_SIGNIFICANCE = 0.002


def compute_log_scale(
    functions: Sequence[PiecewiseLinear], X: FloatArray, predictions: FloatArray
) -> FloatArray:
    log_scale = np.zeros(len(X))
    for function in functions:
        log_scale += function.compute_values(_get_feature(X, predictions, function.feature))
    return log_scale


def fit_scale_functions(
    X: FloatArray, predictions: FloatArray, sizes: FloatArray, weights: FloatArray
) -> tuple[PiecewiseLinear, ...]:
    """Add functions greedily, by a chi-squared test on bins of the absolute residuals `sizes`."""
    n_bins = int(min(np.sqrt(len(sizes)) / 3, _MAX_BINS))
    if n_bins < 2 or sizes.max() == 0:
        return ()
    sizes = np.minimum(sizes / np.average(sizes, weights=weights), 8.0)
    features = [X.shape[1], *_screen_features(X, sizes).tolist()]
    bins = {j: _assign_bins(_get_feature(X, predictions, j), n_bins) for j in features}
    bin_weights = {j: np.bincount(bins[j], weights, n_bins + 1) for j in features}
    dof = np.array([max(np.count_nonzero(bin_weights[j]) - 1, 1) for j in features])
    design_effect = np.mean(weights**2)  # unequal weights leave fewer effective rows
    functions = []
    for _ in range(_MAX_FUNCTIONS):
        sizes = sizes / np.average(sizes, weights=weights)
        excess = weights * (sizes - 1)
        variance = np.mean(excess * (sizes - 1)) * design_effect + 1e-12
        totals = np.array([np.bincount(bins[j], excess, n_bins + 1) for j in features])
        statistics = safe_divide(totals**2, list(bin_weights.values())).sum(axis=1) / variance
        p_values = special.chdtrc(dof, statistics) - 1e-200 * statistics  # orders underflows
        index = int(np.argmin(p_values))
        if p_values[index] >= _SIGNIFICANCE / np.sqrt(X.shape[1] + 1):
            break
        feature = features[index]
        x = _get_feature(X, predictions, feature)
        values = np.log1p(totals[index] / (bin_weights[feature] + _PRIOR_ROWS))
        row_counts = np.bincount(bins[feature], minlength=n_bins + 1)[:-1]
        sums = np.bincount(bins[feature], np.nan_to_num(x), n_bins + 1)[:-1]
        is_used = row_counts > 0
        knots = sums[is_used] / row_counts[is_used]
        functions.append(PiecewiseLinear(feature, knots, values[:-1][is_used], float(values[-1])))
        sizes = sizes / np.exp(functions[-1].compute_values(x))
    return tuple(functions)


def _get_feature(X: FloatArray, predictions: FloatArray, feature: int) -> FloatArray:
    return predictions if feature == X.shape[1] else X[:, feature]


def _screen_features(X: FloatArray, sizes: FloatArray) -> IntArray:
    """Return the features whose value or absolute deviation correlates most with `sizes`."""
    if X.shape[1] <= _N_CANDIDATES:
        return np.arange(X.shape[1])
    step = X.size // 500_000 + 1
    X, sizes = X[::step], sizes[::step] - sizes[::step].mean()
    means = compute_column_means(X, np.ones(len(X)))
    deviations = fill_missing(X, means) - means
    squares = np.einsum("ij,ij->j", deviations, deviations)
    scores = safe_divide((sizes @ deviations) ** 2, squares)
    np.abs(deviations, out=deviations)
    centered_squares = squares * 1.001 - deviations.sum(axis=0) ** 2 / len(X)
    scores += safe_divide((sizes @ deviations) ** 2, centered_squares)
    return np.argsort(-scores, kind="stable")[:_N_CANDIDATES]


def _assign_bins(x: FloatArray, n_bins: int) -> IntArray:
    """Return bins of about equal size that keep ties together. Missing values get `n_bins`."""
    order = np.argsort(x)[: len(x) - np.count_nonzero(np.isnan(x))]
    bins = np.full(len(x), n_bins)
    if len(order):
        ordered = x[order]
        edges = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True])
        run_bins = (edges[:-1] + edges[1:] - 1) * n_bins // (2 * len(order))
        bins[order] = np.repeat(run_bins, np.diff(edges))
    return bins
