"""Validation of the options that several estimators and `blend` share."""

import math
from typing import Any

from pathstack.losses.base import Loss
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.squared_error import SquaredError
from pathstack.losses.tweedie import TweedieLoss
from pathstack.utils.validation import check_choice, check_number

REGRESSION_LOSSES = ("squared_error", "poisson", "gamma", "tweedie", "quantile")
DEFAULT_POWER, DEFAULT_QUANTILE = 1.5, 0.5


def check_loss_parameters(name: str, power: Any, quantile: Any) -> None:
    """Refuse a `power` or `quantile` that the loss would ignore."""
    if name != "tweedie" and power != DEFAULT_POWER:
        raise ValueError(f"power={power!r} requires loss='tweedie'; got loss={name!r}.")
    if name != "quantile" and quantile != DEFAULT_QUANTILE:
        raise ValueError(f"quantile={quantile!r} requires loss='quantile'; got loss={name!r}.")


def build_regression_loss(name: str, power: Any, quantile: Any) -> Loss:
    check_choice("loss", name, REGRESSION_LOSSES)
    check_loss_parameters(name, power, quantile)
    if name == "squared_error":
        return SquaredError()
    if name == "quantile":
        if not 0 < check_number("quantile", quantile) < 1:
            raise ValueError(f"quantile must be strictly between 0 and 1; got {quantile!r}.")
        return QuantileLoss(float(quantile))
    power = {"poisson": 1, "gamma": 2}.get(name, power)
    if not 1 <= check_number("power", power) <= 2:
        raise ValueError(f"power must be between 1 (Poisson) and 2 (gamma); got {power!r}.")
    return TweedieLoss(float(power))


def resolve_criterion(criterion: Any, n_rows: int) -> float | None:
    """Return the penalty per degree of freedom that `criterion` names; None for "cv"."""
    if not isinstance(criterion, str):
        return check_number("criterion", criterion)
    check_choice("criterion (if not a number)", criterion, ("cv", "aic", "bic"))
    return {"cv": None, "aic": 2.0, "bic": math.log(n_rows)}[criterion]
