"""Numbers as text, for tables, rules and plots."""

import math

import numpy as np

from pathstack.utils.arrays import FloatArray

_MAX_FIXED_POINT = 1e15


def format_number(value: float, digits: int = 4) -> str:
    """Round to `digits` significant digits, or to an integer if larger. NaN gives ""."""
    if math.isnan(value):
        return ""
    if 10 ** (digits - 1) <= abs(value) < _MAX_FIXED_POINT:
        return f"{value:,.0f}"
    return f"{value + 0.0:,.{digits}g}"


def format_distinct_numbers(values: FloatArray) -> list[str]:
    """Format `values` with one number of decimals, which resolves 1% of their range."""
    magnitude = float(np.abs(values).max())
    scale = float(np.ptp(values)) or magnitude or 100.0
    decimals = max(2 - math.floor(math.log10(scale)), 0)
    if decimals > 6 or magnitude >= _MAX_FIXED_POINT:
        digits = 3 + max(math.ceil(math.log10(magnitude / scale)), 0)
        return [f"{value:.{min(digits, 6)}g}" for value in values.tolist()]
    return [f"{value:z,.{decimals}f}" for value in values.tolist()]


def format_threshold(value: float, digits: int) -> str:
    """Keep at least one decimal, so that a threshold between two integers stays between them."""
    if 10 ** (digits - 1) <= abs(value) < _MAX_FIXED_POINT:
        return f"{value:.1f}".removesuffix(".0")
    return f"{value:.{digits}g}"
