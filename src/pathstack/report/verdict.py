"""Whether stacking helped, as sentences."""

import math

from pathstack.report.evaluation import Evaluation
from pathstack.report.measures import get_loss_name

BEST_SINGLE_NAME = "the best single member"
_TIE_TOLERANCE = 0.005  # relative to the other model's error
_EXACT_FIT_TOLERANCE = 1e-6  # relative to the baseline's error


def format_verdict(evaluation: Evaluation) -> str:
    """Compare the stack with the reference model, or without one with the best single member."""
    scores, reference = evaluation.scores, evaluation.reference
    if evaluation.is_baseline:
        return f"No member helps, so the stack is the baseline: the {evaluation.baseline_name}."
    if reference is None:
        name, error, margin = BEST_SINGLE_NAME, scores.best, scores.stack_vs_best
    else:
        name, error, margin = evaluation.reference_name, reference.error, reference.margin
    conclusion, evidence = compare_errors(evaluation, name, error, margin)
    verdict = f"{conclusion}: {evidence}."
    if scores.base and scores.stack + scores.stack_vs_base >= scores.base:
        verdict += (
            f" The stack is not clearly better than predicting the {evaluation.baseline_name}."
        )
    return verdict


def compare_errors(
    evaluation: Evaluation, name: str, error: float, margin: float
) -> tuple[str, str]:
    """Return a conclusion and its evidence, on the stack against the model called `name`.

    `margin` is the half-width of the 95% interval for the difference of the two errors.
    """
    scores, measure = evaluation.scores, get_loss_name(evaluation.loss)
    tie = "Stacking makes no difference here"
    if max(scores.stack, error) <= _EXACT_FIT_TOLERANCE * scores.base:
        return tie, f"the stack ties with {name}, as both fit almost exactly"
    if error <= _EXACT_FIT_TOLERANCE**2 * scores.base:
        return "Stacking does not help here", f"{name} fits exactly"
    if math.isnan(margin):
        return (
            "Without folds the data cannot tell how much stacking helps",
            f"the {measure} of {name} is underestimated, because it was selected for being the "
            "lowest. Use assess to measure the difference",
        )
    change, margin = scores.stack / error - 1, margin / error
    if abs(change) + margin < _TIE_TOLERANCE:
        return tie, f"the stack's {measure} ties with that of {name} ({change:+z.2%})"
    interval = "too few independent rows for an interval"
    if math.isfinite(margin):
        interval = f"95% interval {max(change - margin, -1):+z.1%} to {change + margin:+z.1%}"
    direction = "below" if change < 0 else "above"
    evidence = f"the stack's {measure} is {abs(change):.1%} {direction} that of {name} ({interval})"
    if change + margin < 0:
        return "Stacking helps", evidence
    if change - margin > 0:
        return "Stacking does not help here", evidence
    return "The data cannot tell whether stacking helps", evidence
