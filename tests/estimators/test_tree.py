import pytest
from estimators.cases import compute_mse, make_labels
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import make_mixed_table

import pathstack as ps

ENCODER = make_column_transformer((OneHotEncoder(), ["town", "grade"]), ("passthrough", ["size"]))


@pytest.mark.parametrize(
    "teacher", [ps.StackedLinearRegressor(), Ridge(), make_pipeline(ENCODER, Ridge())]
)
def test_teacher_lowers_the_error_of_one_tree(teacher, tmp_path):
    train, test = make_mixed_table(120), make_mixed_table(1000, seed=1)
    ordinary, distilled = (
        ps.StackedTreeRegressor(teacher=each, cv=3).fit(*train) for each in (None, teacher)
    )
    ps.save(distilled, tmp_path / "tree")
    assert compute_mse(ps.load(tmp_path / "tree"), *test) < 0.95 * compute_mse(ordinary, *test)
    assert distilled.get_leaves()["prediction"].size == distilled.model_.n_leaves


@pytest.mark.parametrize("teacher", ["auto", LogisticRegression()])
def test_classifier_takes_a_teacher(teacher):
    train, (X, y) = make_labels(100), make_labels(1000, seed=1)
    ordinary, distilled = (
        log_loss(y, ps.StackedTreeClassifier(teacher=each, cv=2).fit(*train).predict_proba(X))
        for each in (None, teacher)
    )
    assert distilled < 1.02 * ordinary


def test_reference_model_is_the_pruned_tree():
    model = ps.StackedTreeRegressor().fit(*make_mixed_table())
    assert model.members_["path"][model.stack_.reference.member] == "pruned"
