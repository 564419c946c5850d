"""`Evaluation`: the accuracy figures that summaries and assessments share."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from pathstack.fitted_stack import FittedStack
from pathstack.losses.base import Loss
from pathstack.report.measures import get_constant_name, get_loss_key
from pathstack.results import Reference, Scores, Validation


@dataclass(frozen=True)
class Evaluation:
    """What a summary and an assessment both say about accuracy.

    Attributes
    ----------
    metrics : mapping
        Measures other than the mean loss, as in `FittedStack.metrics`.
    reference_name : str
        A noun phrase for the reference model, such as "the pruned tree".
    baseline_name : str
        The name of member 0.
    has_constant_baseline : bool
        False if the baseline has forced columns or no intercept, so that R2 is not the usual one.
    is_baseline : bool
        Whether the baseline has all the weight.
    """

    loss: Loss
    scores: Scores
    metrics: Mapping[str, float] = field(default_factory=dict)
    reference: Reference | None = None
    reference_name: str = ""
    validation: Validation | None = None
    baseline_name: str = "mean"
    has_constant_baseline: bool = True
    is_baseline: bool = False

    @property
    def score_name(self) -> str:
        """The name of the fraction of the baseline's loss that a model removes."""
        name = "R2" if self.loss.is_least_squares else "D2"
        return name if self.has_constant_baseline else f"{name} over baseline"

    def compute_score(self, error: float) -> float:
        return 1 - error / self.scores.base if self.scores.base else math.nan

    def compute_measures(self) -> dict[str, float]:
        """Return all the stack's measures, by their keys in `to_dict`."""
        error = self.scores.stack
        measures = {get_loss_key(self.loss): error, **self.metrics}
        if self.loss.is_least_squares:
            return {"rmse": math.sqrt(error), **measures, "r2": self.compute_score(error)}
        return measures | {"d2": self.compute_score(error)}


def evaluate_stack(stack: FittedStack) -> Evaluation:
    label, reference_name = stack.members.label[0], _get_reference_name(stack)
    is_constant = stack.members.size[0] == 1 and label not in ("zero", *stack.schema.input_names)
    is_constant |= label == "mean"
    return Evaluation(
        stack.loss,
        stack.scores,
        stack.metrics,
        stack.reference if reference_name else None,
        reference_name,
        stack.validation,
        get_constant_name(stack.loss) if is_constant else label,
        bool(is_constant),
        not stack.weights[1:].any(),
    )


def _get_reference_name(stack: FittedStack) -> str:
    """Name the model that the user would otherwise have picked; "" if it is the best single."""
    if stack.reference is None:
        return ""
    path = stack.members.path[stack.reference.member]
    if path == "pruned":
        return "the pruned tree"
    return "" if stack.reference.member == stack.best_member else f"the best {path} member"
