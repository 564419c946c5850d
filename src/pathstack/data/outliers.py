"""Isolated extreme values in the training rows: missing-value codes and typing errors.

Least squares lets one such value dominate a fit. The tests here demand a wide empty range between
the value and all others, so that they leave ordinary heavy tails alone.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pathstack.data.input_limits import compute_feature_range
from pathstack.data.schema import Schema
from pathstack.data.table import describe_row
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.messages import emit_warning, format_count

_MIN_ROWS = 20
_MIN_DISTINCT_VALUES = 10
_MIN_INPUT_CODE = 99
_MAX_TYPING_ERRORS = 3
_MIN_SEPARATION = 3.0  # the distance to the other values, over their range
_MIN_TYPO_SEPARATION = 10.0


def screen_target(
    y: FloatArray, weights: FloatArray, source: Any = None, bounds: Any = None
) -> FloatArray:
    """Refuse a missing-value code, and return `weights` with 0 for mistyped targets.

    Explicit `bounds` declare that every value between them is real.
    """
    rows = np.flatnonzero(weights)
    values = y if len(rows) == len(y) else y[rows]
    is_declared = isinstance(bounds, Sequence | np.ndarray) and not isinstance(bounds, str)
    if len(values) < _MIN_ROWS or is_declared:
        return weights
    for extreme in (values.min(), values.max()):
        refuse_missing_value_code(values, float(extreme), rows, source)
    outliers = rows[_find_isolated(values, _MIN_TYPO_SEPARATION)]
    if not len(outliers):
        warn_about_outlier(y, weights, source)
        return weights
    others = f", as are {len(outliers) - 1} more like it" if len(outliers) > 1 else ""
    emit_warning(
        f"The target in {describe_row(source, outliers[0])} is {y[outliers[0]]:.6g}, far from all "
        f"others, so the row is left out as a typing error{others}. Correct it, or keep it by "
        "passing bounds=(low, high) (--bounds LOW HIGH)."
    )
    weights = weights.copy()
    weights[outliers] = 0.0
    return weights


def refuse_missing_value_code(y: FloatArray, code: float, rows: IntArray, source: Any) -> None:
    if _is_missing_value_code(y, code):
        is_code = y == code
        others, n_codes = y[~is_code], int(is_code.sum())
        low, high = min(code, 0, others.min()), np.inf
        raise ValueError(
            f"The target is {code:.10g} in {format_count(n_codes, 'row')}, first in "
            f"{describe_row(source, rows[np.argmax(is_code)])}, and between {others.min():.6g} and "
            f"{others.max():.6g} in all others, so it looks like a code for missing values. Remove "
            f"those rows (--missing {code:.10g}), or keep the value by passing "
            f"bounds=({low:.10g}, np.inf) (--bounds {low:.10g} {high})."
        )


def refuse_mistyped_target(y: FloatArray, rows: IntArray, sum_of_squares: float) -> None:
    """For a table that is read in one pass, where it is too late to leave a row out.

    `y` holds a sample and the extremes of the target, and `sum_of_squares` is that of all rows.
    """
    outliers = _find_isolated(y, _MIN_TYPO_SEPARATION)
    if np.sum((y[outliers] - np.median(y)) ** 2) > 0.1 * sum_of_squares:
        raise ValueError(
            f"The target in row {rows[outliers[0]]} is {y[outliers[0]]:.6g}, far from all others. "
            "Correct or remove it, or keep it by passing bounds=(low, high) (--bounds LOW HIGH)."
        )


def _is_missing_value_code(values: FloatArray, code: float, min_count: int = 1) -> bool:
    """Whether an extreme value is all nines or a repeated negative integer, far from the rest."""
    is_nines = bool(re.fullmatch(r"-?9{2,}[89]?(\.9+)?", f"{code:.10g}"))
    if not (is_nines or (code < 0 and code.is_integer())):
        return False
    is_code = values == code
    if np.count_nonzero(is_code) < max(min_count, 1 if is_nines else 2):
        return False
    others = values[~is_code & (values == values)]
    if len(np.unique(others[:10_000])) < _MIN_DISTINCT_VALUES:
        return False
    is_separated = np.abs(others - code).min() > _MIN_SEPARATION * np.ptp(others)
    return bool(is_separated or (is_nines and code <= -999 and others.min() >= 0))


def find_input_codes(
    schema: Schema, X: FloatArray, feature_range: FloatArray
) -> list[tuple[int, float]]:
    """Return each numeric feature that repeats a code such as -9999, with that code."""
    extremes = np.argwhere(np.abs(feature_range) >= _MIN_INPUT_CODE).tolist()
    return [
        (feature, float(feature_range[side, feature]))
        for side, feature in extremes
        if schema.columns[feature].kind == "numeric"
        and _is_missing_value_code(X[:, feature], feature_range[side, feature], 2)
    ]


def mask_input_codes(
    schema: Schema, X: FloatArray, codes: list[tuple[int, float]]
) -> tuple[Schema, FloatArray]:
    """Read the codes as missing, and store them in the schema so that predictions do too.

    Nothing is lost if a code is a real value, because models learn the effect of being missing.
    """
    columns, X = list(schema.columns), X.copy("K")
    for feature, code in codes:
        column, is_code = columns[feature], X[:, feature] == code
        X[is_code, feature], n_codes = np.nan, int(is_code.sum())
        columns[feature] = replace(
            column,
            missing_count=column.missing_count + n_codes,
            missing_markers=(*column.missing_markers, f"{code:.10g}"),
        )
        emit_warning(
            f"Column {column.name!r} holds {code:.10g} in {format_count(n_codes, 'row')}, far from "
            "all its other values, so that value is read as missing."
        )
    return replace(schema, columns=tuple(columns)), X


def refuse_input_codes(schema: Schema, sample: FloatArray) -> None:
    """For a table that is read in one pass, where it is too late to mask a code."""
    for feature, code in find_input_codes(schema, sample, compute_feature_range(sample)):
        raise ValueError(
            f"Column {schema.columns[feature].name!r} often holds {code:.10g}, far from all its "
            f"other values, which looks like a code for missing values. Replace it by NaN "
            f"(--missing {code:.10g})."
        )


def _find_isolated(values: FloatArray, min_separation: float) -> IntArray:
    """Return the indices of the few values that lie far from the rest and dominate the variance."""
    max_count = min(_MAX_TYPING_ERRORS, len(values) // _MIN_ROWS)
    sample = values[:: len(values) // 1_000 + 1]
    distances = np.abs(values - np.median(sample))
    candidates = np.argpartition(distances, -max_count - 1)[-max_count - 1 :]
    candidates = candidates[np.argsort(-distances[candidates], kind="stable")]
    for count in range(max_count, 0, -1):
        if distances[candidates[count - 1]] <= min_separation * distances[candidates[count]]:
            continue
        outliers = candidates[:count]
        others = np.delete(values, outliers)
        separation = np.abs(
            values[outliers] - np.clip(values[outliers], others.min(), others.max())
        )
        is_continuous = len(np.unique(others[:10_000])) >= _MIN_DISTINCT_VALUES
        is_dominant = separation @ separation > 0.1 * len(others) * others.var()
        if is_continuous and is_dominant and separation.min() > min_separation * np.ptp(others):
            return outliers
    return candidates[:0]


def warn_about_outlier(
    y: FloatArray, weights: FloatArray, source: Any = None, whole: Any = None
) -> None:
    """Name a row that holds over half of the target's sum of squares.

    If these are a few rows of a longer table, `whole` has the mean and the sum of squares of all
    rows, and the positions of these.
    """
    mean, total, positions = whole or (np.average(y, weights=weights), None, range(len(y)))
    squares = weights * (y - mean) ** 2
    row = int(np.argmax(squares))
    is_dominant = squares[row] > 0.5 * (total or squares.sum())
    if is_dominant and (whole or len(y) >= _MIN_ROWS) and np.ptp(y) > 0:
        emit_warning(
            f"The target in {describe_row(source, positions[row])} is {y[row]:.6g}, which makes up "
            "over half of its sum of squares. Check that it is not a typing error; for a "
            "heavy-tailed target, consider loss='gamma' or loss='tweedie'."
        )


def clip_extreme_inputs(
    schema: Schema, X: FloatArray, y: FloatArray, feature_range: FloatArray, source: Any = None
) -> FloatArray:
    """Clip each isolated input whose target contradicts it. `X` is copied if it changes."""
    if len(X) < _MIN_ROWS or schema.is_opaque:
        return X
    step = max(len(X) // 64, 1)
    sample = np.sort(X[::step], axis=0)  # NaN sorts last
    n_present = np.count_nonzero(~np.isnan(sample), axis=0)
    n_trimmed, features = np.minimum(n_present // _MIN_ROWS, 3), np.arange(X.shape[1])
    spread = sample[n_present - 1 - n_trimmed, features] - sample[n_trimmed, features]
    is_suspect = np.ptp(feature_range, axis=0) > (1 + _MIN_SEPARATION) * spread
    clipped = X
    for feature in np.flatnonzero(is_suspect & (spread > 0) & (schema.category_counts == 0)):
        rows = np.flatnonzero(~np.isnan(X[:, feature]))
        if len(rows) < _MIN_ROWS:
            continue
        indices, replacements = _find_contradicted(X[rows, feature], y[rows])
        if len(indices):
            clipped = X.copy("K") if clipped is X else clipped
            clipped[rows[indices], feature] = replacements
            emit_warning(
                f"Column {schema.columns[feature].name!r} holds {X[rows[indices[0]], feature]:.6g} "
                f"in {describe_row(source, rows[indices[0]])}, far from all its other values, and "
                f"the target there is ordinary. The fit uses {replacements[0]:.6g} instead. "
                "Correct the value if it is a typing error."
            )
    return clipped


def _find_contradicted(x: FloatArray, y: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return the isolated values of `x` that are off the line through the others, and limits."""
    outliers = _find_isolated(x, _MIN_SEPARATION)
    if not len(outliers):
        return outliers, x[:0]
    other_x, other_y = np.delete(x, outliers), np.delete(y, outliers)
    limits = np.clip(x[outliers], other_x.min(), other_x.max())
    centered = other_x - other_x.mean()
    slope = centered @ other_y / (centered @ centered)
    if np.isin(y, (0, 1)).all():  # an extreme input can rightly make a class certain
        is_contradicted = (slope * (x[outliers] - limits) > 1) & (y[outliers] == 0)
        is_contradicted |= (slope * (x[outliers] - limits) < -1) & (y[outliers] == 1)
        return outliers[is_contradicted], limits[is_contradicted]
    errors, clipped_errors = (
        np.abs(y[outliers] - other_y.mean() - slope * (values - other_x.mean()))
        for values in (x[outliers], limits)
    )
    is_contradicted = (errors > 3 * other_y.std()) & (errors > 2 * clipped_errors)
    return outliers[is_contradicted], limits[is_contradicted]
