"""Placement of the knots of each feature. It never reads the target."""

import numpy as np

from pathstack.data.dataset import Dataset, select_sample
from pathstack.models.knot_encoder import KnotEncoder
from pathstack.utils.arrays import FloatArray, IntArray

KNOT_COUNT = 64  # of a numeric feature
_RANK_FRACTION = 0.4  # 1 places the knots at quantiles, and 0 evenly in the compressed values
_COMPRESSION_LIMIT = 3.0  # the bound on compressed values, in units of the robust scale
_MIN_CATEGORY_ROWS = 3
_MAX_CATEGORIES = 1_000


def fit_encoder(dataset: Dataset) -> KnotEncoder:
    """Return an encoder of the features that vary, or of the first feature if none does."""
    X = dataset.X
    is_missing = np.isnan(X)
    is_varying = (np.fmin.reduce(X) < np.fmax.reduce(X)) | (is_missing.any(0) & ~is_missing.all(0))
    features = np.flatnonzero(is_varying) if is_varying.any() else np.zeros(1, np.int64)
    is_nominal = np.isin(features, dataset.schema.nominal_indices)
    sample = select_sample(np.arange(len(X)), dataset.seed)
    knots = [
        _select_categories(X[:, feature]) if nominal else _compute_knots(X[:, feature], sample)
        for feature, nominal in zip(features, is_nominal)
    ]
    return KnotEncoder.from_knots(features, is_nominal, knots)


def _select_categories(codes: FloatArray) -> FloatArray:
    """Return the sorted codes that get an embedding of their own: at least one."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64), minlength=1)
    kept_count = np.clip(np.count_nonzero(counts >= _MIN_CATEGORY_ROWS), 1, _MAX_CATEGORIES)
    return np.sort(np.argsort(-counts, kind="stable")[:kept_count]).astype(np.float64)


def _compute_knots(column: FloatArray, sample: IntArray) -> FloatArray:
    """Return knots that are evenly spaced in a mixture of the rank and the compressed value."""
    values: FloatArray = np.append(column[sample], [np.fmin.reduce(column), np.fmax.reduce(column)])
    values = np.sort(values[~np.isnan(values)])
    if not len(values) or values[0] == values[-1]:
        return np.full(KNOT_COUNT, values[0] if len(values) else 0.0)
    distinct, counts = np.unique(values, return_counts=True)
    ranks = _rescale_to_unit_range(np.cumsum(counts) - counts / 2)
    compressed = _rescale_to_unit_range(_compress_outliers(distinct, values))
    coordinates = _RANK_FRACTION * ranks + (1 - _RANK_FRACTION) * compressed
    return np.maximum.accumulate(np.interp(np.linspace(0, 1, KNOT_COUNT), coordinates, distinct))


def _compress_outliers(points: FloatArray, sorted_values: FloatArray) -> FloatArray:
    """Scale `points` robustly, and bound them smoothly, so that outliers attract few knots."""
    low, median, high = sorted_values[np.array([1, 5, 9]) * len(sorted_values) // 10]
    scale = (high - low) / 2 or np.abs(sorted_values - median).mean()
    return compress_deviations(points - median, scale)


def compress_deviations(deviations: FloatArray, scale: float) -> FloatArray:
    """Return `deviations / scale`, smoothly bounded by `_COMPRESSION_LIMIT`."""
    return np.asarray(deviations / np.hypot(scale, deviations / _COMPRESSION_LIMIT))


def _rescale_to_unit_range(increasing: FloatArray) -> FloatArray:
    return np.asarray((increasing - increasing[0]) / (increasing[-1] - increasing[0]))
