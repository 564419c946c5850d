"""Validation of scalar parameters. Each error names the parameter and the received value."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

from pathstack.utils.messages import format_names


def check_integer(name: str, value: Any, minimum: int, *, optional: bool = False) -> None:
    """Raise ValueError unless `value` is an integer >= `minimum`, or None if `optional`."""
    if optional and value is None:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be an integer, at least {minimum}; got {value!r}.")


def check_number(name: str, value: Any) -> float:
    """Return `value` as a float. Raise ValueError unless it is finite and non-negative."""
    is_real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_real and 0 <= float(value) < math.inf):
        raise ValueError(f"{name} must be a finite, non-negative number; got {value!r}.")
    return float(value)


def check_choice(name: str, value: Any, choices: Sequence[Any]) -> None:
    """Raise ValueError unless `value` is one of `choices`, which are strings or booleans."""
    if not isinstance(value, str | int) or value not in choices:
        raise ValueError(f"{name} must be one of {format_names(choices, 10)}; got {value!r}.")
