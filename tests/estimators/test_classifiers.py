"""Behaviour and difficult inputs that the four classifiers share."""

import numpy as np
import pandas as pd
import pytest
from estimators.cases import make_labels, make_mixed_labels
from scipy.special import expit, softmax
from sklearn.metrics import log_loss

import pathstack as ps


def test_multiclass_outputs_are_consistent(fitted_classifier):
    model, (X, y) = fitted_classifier, make_mixed_labels(100, seed=1)
    probabilities = model.predict_proba(X)
    assert model.classes_.tolist() == ["high", "low", "mid"]
    np.testing.assert_allclose(
        softmax(model.decision_function(X), axis=1), probabilities, atol=1e-9
    )
    np.testing.assert_array_equal(model.predict(X), model.classes_[probabilities.argmax(axis=1)])
    np.testing.assert_array_equal(model.predict_proba(X.iloc[:, ::-1]), probabilities)
    assert log_loss(y, probabilities) < 0.9 * np.log(3)
    assert model.score(X, y) == np.mean(model.predict(X) == y)
    assert np.mean(model.best_.predict(X) == y) > 0.5
    assert model.feature_names_in_[model.feature_importances_.argmax()] == "size"
    assert model.predict_proba(X[:0]).shape == (0, 3)


def test_saved_classifier_predicts_the_same(fitted_classifier, tmp_path):
    X = make_mixed_labels(30, seed=1)[0]
    ps.save(fitted_classifier, tmp_path / "model")
    loaded = ps.load(tmp_path / "model")
    assert loaded.get_params() == fitted_classifier.get_params()
    np.testing.assert_array_equal(loaded.predict_proba(X), fitted_classifier.predict_proba(X))
    np.testing.assert_array_equal(loaded.predict(X), fitted_classifier.predict(X))


def test_label_type_does_not_matter(make_classifier):
    X, y = make_labels(80)
    expected = make_classifier().fit(X, y)
    np.testing.assert_allclose(
        expit(expected.decision_function(X)), expected.predict_proba(X)[:, 1], atol=1e-9
    )
    for labels in (np.array([False, True]), np.array(["no", "yes"]), np.array([-5, 2**60])):
        model = make_classifier().fit(X, pd.Series(labels[y]))
        np.testing.assert_array_equal(model.predict_proba(X), expected.predict_proba(X))
        assert model.predict(X).tolist() == labels[expected.predict(X)].tolist()


def test_separable_classes_get_confident_finite_scores(make_classifier):
    X = make_labels(100)[0]
    X[:, 0] += np.sign(X[:, 0])
    y = X[:, 0] > 0
    model = make_classifier().fit(X, y)
    assert np.abs(model.decision_function(X)).max() < 1e3
    assert model.score(X, y) == 1
    assert log_loss(y, model.predict_proba(X)) < 0.15


def test_class_with_one_row_gets_a_small_probability(make_classifier):
    X, y = make_labels(100)
    y[0] = 2
    X_test, y_test = make_labels(300, seed=1)
    model = make_classifier().fit(X, y)
    assert 1e-4 < model.predict_proba(X_test)[:, 2].mean() < 0.05
    assert model.score(X_test, y_test) > 0.75


def test_pure_noise_gives_the_class_frequencies(make_classifier):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2200, 5)), rng.random(2200) < 0.3
    probabilities = make_classifier().fit(X[:200], y[:200]).predict_proba(X[200:])
    assert log_loss(y[200:], probabilities) < 1.05 * log_loss(y[200:], np.full(2000, 0.3))


def test_constant_columns_give_the_weighted_class_frequencies(make_classifier):
    y = np.arange(60) % 2
    model = make_classifier().fit(np.ones((60, 2)), y, np.where(y, 3.0, 1.0))
    np.testing.assert_allclose(model.predict_proba(np.ones((1, 2))), [[0.25, 0.75]], atol=0.02)


def test_more_columns_than_rows(make_classifier):
    X_test, y_test = make_labels(200, seed=1, column_count=100)
    model = make_classifier().fit(*make_labels(30, column_count=100))
    assert log_loss(y_test, model.predict_proba(X_test)) < 1.2 * np.log(2)


def test_folds_are_stratified_and_keep_groups_together(make_classifier):
    groups = np.arange(200) // 5
    X, y = make_labels(200)[0], groups % 8 == 0
    model = make_classifier(cv=5, keep_held_out=True).fit(X, y, groups=groups)
    for train, test in model.folds_:
        assert y[test].sum() == 5
        assert not np.isin(groups[test], groups[train]).any()
    np.testing.assert_allclose(model.oof_prediction_.sum(axis=1), np.ones(200))


def test_unseen_category_and_thread_count(make_classifier):
    X, y = make_mixed_labels(120)
    serial, threaded = (make_classifier(n_jobs=n_jobs).fit(X, y == "low") for n_jobs in (1, 3))
    np.testing.assert_array_equal(serial.predict_proba(X), threaded.predict_proba(X))
    with pytest.warns(UserWarning, match="'town'"):
        assert serial.score(X.assign(town="Fir"), y == "low") > 0.7


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.ones(300, dtype=int), "class"),
        (np.arange(300) % 101, "100"),
        (np.linspace(0, 1, 300), "continuous"),
        (["a", "b", None] * 100, "row 2"),
    ],
)
def test_invalid_labels_are_refused(make_classifier, y, message):
    with pytest.raises(ValueError, match=message):
        make_classifier().fit(make_labels(300)[0], y)
