"""The names of the measures that suit each loss."""

import math
from dataclasses import dataclass

from pathstack.inspection.coefficients import RATIO_NAMES
from pathstack.losses.base import Loss
from pathstack.utils.number_format import format_number


@dataclass(frozen=True)
class LossNames:
    """The name of a mean loss, its key in `to_dict`, and the name of its best constant."""

    name: str
    key: str
    constant: str = "mean"


_LOSS_NAMES = frozendict(
    squared_error=LossNames("MSE", "mse"),
    log_loss=LossNames("log loss", "log_loss", "class frequencies"),
    poisson=LossNames("Poisson deviance", "deviance"),
    gamma=LossNames("gamma deviance", "deviance"),
    tweedie=LossNames("Tweedie deviance", "deviance"),
    quantile=LossNames("pinball loss", "pinball_loss", "overall quantile"),
)


def get_loss_name(loss: Loss) -> str:
    return _LOSS_NAMES[loss.name].name


def get_loss_key(loss: Loss) -> str:
    return _LOSS_NAMES[loss.name].key


def get_constant_name(loss: Loss) -> str:
    return _LOSS_NAMES[loss.name].constant


def get_ratio_label(loss: Loss) -> str:
    """Return "Odds ratio" or "Rate ratio", for a loss whose link is not the identity."""
    return RATIO_NAMES[loss.link].replace("_", " ").capitalize()


def capitalize_first(text: str) -> str:
    """Unlike `str.capitalize`, keep the case of all but the first letter."""
    return text[:1].upper() + text[1:]


def format_error(loss: Loss, error: float) -> str:
    """Name and format a mean loss; squared error as its root, which is in the target's units."""
    if loss.is_least_squares:
        return f"RMSE {format_number(math.sqrt(error))}"
    return f"{get_loss_name(loss)} {format_number(error)}"
