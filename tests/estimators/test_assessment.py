import numpy as np
import pytest
from estimators.cases import make_counts, make_labels
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss, mean_pinball_loss, mean_poisson_deviance
from sklearn.model_selection import KFold, cross_val_predict
from support import make_numeric_table

import pathstack as ps


@pytest.mark.parametrize("bounds", [None, (-1, 1)])
def test_error_equals_scikit_learns_outer_loop(bounds):
    (X, y), model = make_numeric_table(), ps.StackedLinearRegressor(bounds=bounds)
    assessment = ps.assess(model, X, y, cv=KFold(3))
    expected = np.mean((cross_val_predict(model, X, y, cv=3) - y) ** 2)
    assert assessment.scores.stack == pytest.approx(expected)
    assert assessment.to_dict()["errors"]["base"] > 1.5 * assessment.scores.best
    assert not hasattr(model, "stack_")


@pytest.mark.parametrize("class_count", [2, 3])
@pytest.mark.parametrize("model", [ps.StackedTreeClassifier(), ps.StackedForestClassifier()])
def test_classifier_is_scored_by_log_loss(model, class_count):
    X, y = make_labels(90, class_count)
    assessment = ps.assess(model, X, np.array(["a", "b", "c"])[y], cv=KFold(3))
    probabilities = cross_val_predict(model, X, y, cv=KFold(3), method="predict_proba")
    assert assessment.scores.stack == pytest.approx(log_loss(y, probabilities))
    assert assessment.metrics["accuracy"] == pytest.approx(np.mean(probabilities.argmax(1) == y))


def test_class_missing_from_an_outer_fold_costs_a_bounded_loss():
    X, y = make_labels(90)
    scores = [
        ps.assess(ps.StackedTreeClassifier(), X, labels, cv=KFold(3)).scores.stack
        for labels in (y, np.r_[2, y[1:]])
    ]
    assert scores[1] == pytest.approx(scores[0], abs=0.15)


def test_poisson_deviance_is_of_totals():
    (X, y, exposure), model = make_counts(), ps.StackedTreeRegressor(loss="poisson")
    predictions = np.empty(300)
    for train, test in KFold(3).split(X):
        model.fit(X[train], y[train], exposure=exposure[train])
        predictions[test] = model.predict(X[test], exposure=exposure[test])
    scores = ps.assess(model, X, y, exposure=exposure, cv=KFold(3)).scores
    assert scores.stack == pytest.approx(mean_poisson_deviance(y, predictions))


def test_quantile_is_scored_by_pinball_loss():
    (X, y), model = make_numeric_table(), ps.StackedTreeRegressor(loss="quantile", quantile=0.8)
    expected = mean_pinball_loss(y, cross_val_predict(model, X, y, cv=3), alpha=0.8)
    assert ps.assess(model, X, y, cv=KFold(3)).scores.stack == pytest.approx(expected)


def test_tree_is_compared_with_the_pruned_tree():
    assessment = ps.assess(ps.StackedTreeRegressor(), *make_numeric_table())
    assert assessment.reference.error != assessment.scores.best
    assert assessment.scores.stack < assessment.reference.error < assessment.scores.base


def test_groups_widen_the_confidence_intervals():
    X, y = make_numeric_table(20)
    groups = np.repeat(np.arange(20), 15)
    y = y[groups] + 0.01 * np.random.default_rng(0).normal(size=300)
    grouped, detected, shuffled = (
        ps.assess(ps.StackedLinearRegressor(), X[groups], y, **options).scores.stack_vs_base
        for options in ({"groups": groups}, {}, {"cv": 5})
    )
    assert min(grouped, detected) > 3 * shuffled


def test_external_estimator_is_refused():
    with pytest.raises(TypeError, match="inside StackedRegressor"):
        ps.assess(Ridge(), *make_numeric_table())
