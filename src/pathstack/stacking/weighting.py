"""`Weighting`: the result of weighing the members, with folds or without."""

from dataclasses import dataclass
from typing import NamedTuple

from pathstack.paths.base import Collapsible
from pathstack.results import Members, Reference, Scores, Theory
from pathstack.utils.arrays import FloatArray, IntArray


class Holdout(NamedTuple):
    """The stack's raw predictions for some `rows` of the dataset that it was not fitted on.

    In-sample predictions can stand in, if their residuals are multiplied by `residual_inflation`.
    """

    rows: IntArray
    raw: FloatArray
    residual_inflation: FloatArray | float = 1.0


@dataclass(frozen=True)
class Weighting:
    """The weights, and the evidence for them.

    Attributes
    ----------
    members, fitted : list
        One entry per path.
    holdout, secondary_holdout : Holdout
        A bounded sample from each validation scheme.
    secondary_error : float
        The stack's mean loss under the secondary scheme.
    full_holdout, member_predictions
        On request, for every row of the primary scheme. The second has shape
        (n_rows, n_members, n_outputs).
    """

    members: list[Members]
    fitted: list[Collapsible | None]
    weights: FloatArray
    intercept: FloatArray
    best: int
    errors: FloatArray
    margins: FloatArray
    scores: Scores
    reference: Reference
    holdout: Holdout
    secondary_holdout: Holdout | None = None
    secondary_error: float = float("nan")
    theory: Theory | None = None
    notes: tuple[str, ...] = ()
    full_holdout: Holdout | None = None
    member_predictions: FloatArray | None = None
