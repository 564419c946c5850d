from pathstack.losses.log_loss import LogLoss
from pathstack.report.assessment import Assessment
from pathstack.results import Scores

SNAPSHOT = """\
Stack for sold, on 1,000 rows

Log loss 0.3, AUC 0.910, accuracy 85.0%, D2 0.500.

Validation: nested cross-validation.

Stacking helps: the stack's log loss is 25.0% below that of the best single member (95% interval
-37.5% to -12.5%).

               Log loss     D2
  Stack             0.3  0.500
  Best single       0.4  0.333
  Baseline          0.6  0.000"""


def test_snapshot():
    scores = Scores(0.3, 0.4, 0.6, 0.05, 0.1, "nested cross-validation")
    metrics = {"accuracy": 0.85, "auc": 0.91}
    assessment = Assessment("Stack", "sold", 1000, scores, LogLoss(2), metrics)
    assert str(assessment) == SNAPSHOT
    assert assessment.to_dict()["metrics"] == {"log_loss": 0.3, **metrics, "d2": 0.5}
    assert assessment.to_dict()["margins"] == {"best_single": 0.05, "base": 0.1}
