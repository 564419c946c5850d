"""Stacks of the user's own estimators, and the options of the default library."""

import pickle
import time

import numpy as np
import pytest
from estimators.cases import make_labels
from sklearn import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from support import make_mixed_table, make_numeric_table

import pathstack as ps
from pathstack import StackedClassifier, StackedRegressor
from pathstack.estimators import stack


def test_arguments_of_stacking_regressor_are_accepted():
    X, y = make_numeric_table()
    members = [("ridge", Ridge()), ("forest", RandomForestRegressor(5)), ("off", "drop")]
    model = StackedRegressor(members, cv=None, n_jobs=None, keep_held_out=True).fit(X, y)
    out_of_fold = cross_val_predict(Ridge(), X, y, cv=model.folds_)
    np.testing.assert_allclose(model.held_out_[:, 1], out_of_fold[model.held_out_rows_])
    expected = model.weights_[0] * y.mean()
    for weight, name in zip(model.weights_[1:], ("ridge", "forest")):
        expected += weight * model.named_estimators_[name].predict(X) if weight else 0
    np.testing.assert_allclose(model.predict(X), expected)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(model)).predict(X), expected)
    np.testing.assert_array_equal(clone(model).fit(X, y).predict(X), model.predict(X))


def test_nested_parameters_can_be_read_and_set():
    model = StackedRegressor([("a", Ridge()), ("b", ps.StackedTreeRegressor())])
    params = clone(model.set_params(a__alpha=3, b=Ridge(5), cv=3)).get_params()
    assert (params["a__alpha"], params["b__alpha"], params["cv"]) == (3, 5, 3)


def test_only_members_with_weight_are_refitted():
    model = StackedRegressor([("ridge", Ridge()), ("constant", DummyRegressor())]).fit(
        *make_numeric_table()
    )
    assert model.named_estimators_["constant"] == "drop"
    assert model.estimators_ == [model.named_estimators_.ridge]


def test_own_estimators_contribute_their_paths(tmp_path):
    X, y = make_mixed_table()
    members = [("t", ps.StackedTreeRegressor()), ("l", ps.StackedLinearRegressor(cv=3))]
    model = StackedRegressor(members, cv=3, bounds=None).fit(X, y)
    assert {"t: pruned", "l: ridge"} <= set(model.members_["path"])
    expected = sum(share.predict(X) for share in model.estimators_) + model.weights_[0] * y.mean()
    ps.save(model, tmp_path / "model")
    np.testing.assert_allclose(ps.load(tmp_path / "model").predict(X), expected)


@pytest.mark.parametrize("options", [{"cv": 3}, {"constraint": "ridge"}, {"criterion": "aic"}])
def test_stack_options_of_an_own_member_are_honoured(options, tmp_path):
    (X, y), member = make_mixed_table(), ps.StackedLinearRegressor(**options)
    model = StackedRegressor([("linear", member)], cv=2).fit(X, y)
    np.testing.assert_allclose(model.estimators_[0].predict(X), clone(member).fit(X, y).predict(X))
    with pytest.raises(ValueError, match="nested estimator"):
        ps.save(model, tmp_path / "model")


def test_own_and_external_classifiers_can_be_mixed():
    members = [("forest", ps.StackedForestClassifier()), ("logistic", LogisticRegression())]
    model = StackedClassifier(members).fit(*make_labels(class_count=3))
    assert model.score(*make_labels(500, 3, seed=1)) > 0.65


def test_duplicate_members_change_nothing():
    X, y = make_numeric_table(20)
    many, one = (
        StackedRegressor([(f"r{k}", Ridge()) for k in range(count)]).fit(X, y) for count in (25, 1)
    )
    np.testing.assert_allclose(many.predict(X), one.predict(X))


def test_without_a_useful_member_the_stack_is_the_mean():
    (X, y), zero = make_numeric_table(), DummyRegressor(strategy="constant", constant=0)
    model = StackedRegressor([("zero", zero)]).fit(X, y + 50)
    np.testing.assert_allclose(model.predict(X), y.mean() + 50)
    assert "No member helps" in model.summary()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (StackedRegressor([]), "pairs"),
        (StackedRegressor([Ridge()]), "pairs"),
        (StackedRegressor([("a", Ridge()), ("a", Ridge())]), "distinct names"),
        (StackedRegressor([("a__b", Ridge())]), "Rename"),
        (StackedRegressor([("a", LogisticRegression())]), "must be a regressor"),
        (StackedClassifier([("a", Ridge())]), "must be a classifier"),
        (StackedRegressor([("a", "drop")]), "All estimators are dropped"),
    ],
)
def test_invalid_member_lists_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*make_labels())


def test_time_limit_starts_when_fit_is_called(monkeypatch):
    deadlines, scheduler_class = [], stack.AdaptiveScheduler
    monkeypatch.setattr(
        stack,
        "AdaptiveScheduler",
        lambda deadline: deadlines.append(deadline) or scheduler_class(None),
    )

    class RecordingSplitter:  # called while the data are prepared
        def split(self, X, y, groups):
            self.call_time = time.monotonic()
            return [(np.arange(20), np.arange(20, 40))]

    splitter, start_time = RecordingSplitter(), time.monotonic()
    StackedRegressor(preset="fast", time_limit=100, cv=splitter).fit(*make_numeric_table(40))
    assert start_time <= deadlines[0] - 100 <= splitter.call_time
