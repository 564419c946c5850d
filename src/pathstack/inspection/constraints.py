"""What the splits above a node require of one feature, and how that is written."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pathstack.data.schema import Column
from pathstack.inspection.branches import Condition
from pathstack.utils.number_format import format_threshold

_MAX_LISTED_CATEGORIES = 6
_SECONDS_PER_HALF_DAY = 43_200


@dataclass(frozen=True)
class Constraint:
    """The values of one feature that can reach a node.

    Attributes
    ----------
    low, high : float
        Numeric values are in the interval (low, high].
    condition : Condition
        The last split on the feature.
    includes_missing : bool
        Whether missing values reach the node. False if the training rows had none.
    """

    condition: Condition
    low: float
    high: float
    includes_missing: bool

    @property
    def column(self) -> Column:
        return self.condition.column

    @property
    def is_missing_only(self) -> bool:
        if self.column.categories:
            return self.includes_missing and not self.condition.categories
        return self.low == math.inf


def apply_condition(previous: Constraint | None, condition: Condition) -> Constraint:
    """Return the intersection of `condition` with the `previous` constraint on its feature."""
    if previous is None:
        previous = Constraint(condition, -math.inf, math.inf, condition.column.missing_count > 0)
    return Constraint(
        condition,
        previous.low if condition.is_left else max(previous.low, condition.threshold),
        min(previous.high, condition.threshold) if condition.is_left else previous.high,
        previous.includes_missing and condition.includes_missing,
    )


def format_constraint(constraint: Constraint, digits: int) -> str:
    """Write the whole constraint, as in "age > 20 and <= 40 (or missing)"."""
    complement = tuple(sorted({*constraint.column.categories} - {*constraint.condition.categories}))
    condition = replace(constraint.condition, excluded_categories=complement)
    predicate = _format_predicate(replace(constraint, condition=condition), digits)
    return _add_subject(constraint, predicate)


def format_split(constraint: Constraint, digits: int) -> str:
    """Write only the last split, as in "age <= 40 (or missing)"."""
    return _add_subject(constraint, format_split_predicate(constraint, digits))


def format_split_predicate(constraint: Constraint, digits: int) -> str:
    """Write the last split without the column's name, as in "<= 40 (or missing)"."""
    if _get_single_integer(constraint) is None:
        if constraint.condition.is_left:
            constraint = replace(constraint, low=-math.inf)
        else:
            constraint = replace(constraint, high=math.inf)
    return _format_predicate(constraint, digits)


def _add_subject(constraint: Constraint, predicate: str) -> str:
    is_comparison = not constraint.column.categories and predicate[0] in "<=>"
    return f"{constraint.column.name} {'' if is_comparison else 'is '}{predicate}"


def _format_predicate(constraint: Constraint, digits: int) -> str:
    if constraint.is_missing_only:
        return "missing"
    if constraint.column.categories:
        predicate = _format_categories(constraint.condition)
    else:
        predicate = _format_interval(constraint, digits)
    return f"{predicate} (or missing)" if constraint.includes_missing else predicate


def is_written_as_complement(condition: Condition) -> bool:
    """Return whether the condition's categories are many, and more than the excluded ones."""
    excluded_count = len(condition.excluded_categories)
    return len(condition.categories) > max(excluded_count, _MAX_LISTED_CATEGORIES)


def _format_categories(condition: Condition) -> str:
    if is_written_as_complement(condition):
        return f"not {', '.join(condition.excluded_categories) or 'missing'}"
    return ", ".join(condition.categories) or "an unseen category"


def _get_single_integer(constraint: Constraint) -> int | None:
    """Return the only integer that meets the constraint, if there is exactly one."""
    column = constraint.column
    low = max(constraint.low, -1.0) if column.is_nonnegative else constraint.low
    if not (column.is_integer and math.isfinite(low) and math.isfinite(constraint.high)):
        return None
    high = math.floor(constraint.high)
    return high if math.floor(low) + 1 == high else None


def _format_interval(constraint: Constraint, digits: int) -> str:
    column, low, high = constraint.column, constraint.low, constraint.high
    if math.isinf(low) and math.isinf(high):
        return "not missing"
    if column.kind == "boolean":
        return "true" if math.isfinite(low) else "false"
    is_integer = column.is_integer and column.kind != "date"
    if is_integer and (value := _get_single_integer(constraint)) is not None:
        return f"= {value}"

    def format_bound(bound: float) -> str:
        if column.kind == "date":
            return _format_date(bound)
        return str(math.floor(bound)) if is_integer else format_threshold(bound, digits)

    comparisons = []
    if math.isfinite(low):
        comparisons.append(
            f">= {format_bound(low + 1)}" if is_integer else f"> {format_bound(low)}"
        )
    if math.isfinite(high):
        comparisons.append(f"<= {format_bound(high)}")
    return " and ".join(comparisons)


def _format_date(seconds: float) -> str:
    """A threshold between two whole days falls at noon or midnight, and needs no time of day."""
    text = str(np.datetime64(math.floor(seconds), "s"))
    day, time = text.split("T")
    return day if math.floor(seconds) % _SECONDS_PER_HALF_DAY == 0 else f"{day} {time}"
