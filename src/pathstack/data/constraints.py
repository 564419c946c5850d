"""Reading the options that constrain predictions: `bounds` and `monotonic_cst`."""

import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.data.table import is_pandas
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.messages import suggest_names

UNBOUNDED = (-np.inf, np.inf)


class TargetRange(NamedTuple):
    low: float
    high: float
    is_binary: bool  # whether every target is 0 or 1

    @classmethod
    def from_values(cls, y: FloatArray) -> Self:
        low, high = float(y.min()), float(y.max())
        return cls(low, high, low >= 0 and high == 1 and bool(((y == 0) | (y == 1)).all()))


def resolve_bounds(bounds: Any, target_range: TargetRange) -> tuple[float, float]:
    """Return the lower and the upper limit that the option `bounds` stands for."""
    if bounds is None:
        return UNBOUNDED
    if isinstance(bounds, str) and bounds == "auto":
        low = 0.0 if target_range.low >= 0 else -np.inf
        return low, 1.0 if target_range.is_binary else np.inf
    is_pair = not isinstance(bounds, str) and np.shape(bounds) == (2,)
    if is_pair and all(end is None or isinstance(end, numbers.Real) for end in bounds):
        low, high = (limit if end is None else float(end) for end, limit in zip(bounds, UNBOUNDED))
        if low < high:
            return low, high
    raise ValueError(f"bounds must be 'auto', None or (low, high) with low < high; got {bounds!r}.")


def read_monotonic(monotonic_cst: Any, schema: Schema) -> IntArray | None:
    """Return -1, 0 or 1 for each encoded feature, or None if nothing is constrained."""
    if monotonic_cst is None:
        return None
    names = schema.input_names
    if is_pandas(monotonic_cst) and monotonic_cst.index.inferred_type == "string":
        monotonic_cst = monotonic_cst.to_dict()
    if isinstance(monotonic_cst, Mapping):
        for name in monotonic_cst:
            if str(name) not in names:
                raise ValueError(
                    f"monotonic_cst names {name!r}, which is not a column. "
                    f"{suggest_names(str(name), names)}"
                )
        by_name = {str(name): sign for name, sign in monotonic_cst.items()}
        signs = [by_name.get(name, 0) for name in names]
    elif np.shape(monotonic_cst) == (len(names),):
        signs = list(monotonic_cst)
    else:
        raise ValueError(
            f"monotonic_cst must be a dictionary by column name, or have one value for each of "
            f"the {len(names):,} columns; got {monotonic_cst!r}."
        )
    constraints = np.zeros(len(schema.columns), dtype=np.int8)
    for feature, (column, sign) in enumerate(zip(schema.input_columns, signs)):
        if not (isinstance(sign, numbers.Real) and sign in (-1, 0, 1)):
            raise ValueError(f"monotonic_cst must be -1, 0 or 1; got {sign!r} for {column.name!r}.")
        if sign and column.kind == "categorical":
            raise ValueError(
                f"monotonic_cst constrains {column.name!r}, whose categories have no order. Make "
                "it an ordered categorical, or remove the constraint."
            )
        constraints[feature] = float(sign)
    return constraints if constraints.any() else None
