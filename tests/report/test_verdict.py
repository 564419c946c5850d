import math

import pytest

from pathstack.losses.log_loss import LogLoss
from pathstack.losses.squared_error import SquaredError
from pathstack.report.evaluation import Evaluation
from pathstack.report.verdict import format_verdict
from pathstack.results import Reference, Scores


@pytest.mark.parametrize(
    ("stack", "best", "margin", "expected"),
    [
        (0.9, 1.0, 0.05, "Stacking helps: the stack's MSE is 10.0% below that of the best single"),
        (1.1, 1.0, 0.05, "Stacking does not help here: the stack's MSE is 10.0% above"),
        (1.001, 1.0, 0.002, "MSE ties with that of the best single member (+0.10%)"),
        (0.98, 1.0, 0.05, "The data cannot tell whether stacking helps"),
        (1.9, 1.0, 0.2, "not clearly better than predicting the mean"),
        (0.1, 1.0, 0.3, "(95% interval -100.0% to -60.0%)"),
        (1e-30, 1e-12, 2e-13, "ties with the best single member, as both fit almost exactly"),
        (0.1, 0.0, 0.0, "does not help here: the best single member fits exactly"),
        (0.9, 1.0, math.nan, "Without folds"),
        (0.9, 1.0, math.inf, "too few independent rows for an interval"),
    ],
)
def test_verdict(stack, best, margin, expected):
    scores = Scores(stack, best, 2.0, margin, margin, "")
    assert expected in format_verdict(Evaluation(SquaredError(), scores))


def test_the_reference_model_takes_precedence_over_the_best_single_member():
    scores, reference = Scores(0.5, 0.4, 2.0, 0.01, 0.1, ""), Reference(0, 1.0, 0.1)
    assert format_verdict(Evaluation(LogLoss(2), scores, {}, reference, "the pruned tree")) == (
        "Stacking helps: the stack's log loss is 50.0% below that of the pruned tree "
        "(95% interval -60.0% to -40.0%)."
    )
