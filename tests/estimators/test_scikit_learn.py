"""The estimators inside scikit-learn's tools and other libraries."""

import copy
import pickle

import joblib
import numpy as np
import pytest
from estimators.cases import compute_mse, make_counts
from sklearn import clone, config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import SelectFromModel
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import make_mixed_table, make_numeric_table

import pathstack as ps


@pytest.mark.filterwarnings("ignore::pathstack.utils.messages.PathstackWarning")
@parametrize_with_checks(
    [
        ps.StackedTreeRegressor(),
        ps.StackedTreeRegressor(criterion="bic"),
        ps.StackedLinearRegressor(),
        ps.StackedLinearRegressor(loss="poisson", path="ridge", cv=2),
        ps.StackedForestRegressor(n_estimators=10),
        ps.StackedRegressor(preset="fast", cv=2),
        ps.StackedRegressor([("ridge", Ridge())], cv=2),
        ps.StackedTreeClassifier(cv=3),
        ps.StackedLinearClassifier(cv=2),
        ps.StackedForestClassifier(n_estimators=10),
        ps.StackedClassifier(preset="fast", cv=2),
        ps.StackedClassifier([("logistic", LogisticRegression(max_iter=1000))], cv=2),
    ],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "weights are relative, not counts"
        for kind in ("dense", "sparse")
    },
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_pipeline_and_transformed_target(make_regressor):
    pipeline = make_pipeline(StandardScaler(), make_regressor())
    model = TransformedTargetRegressor(pipeline, transformer=StandardScaler()).fit(
        *make_numeric_table()
    )
    assert compute_mse(model, *make_numeric_table(seed=1)) < 2


def test_metadata_routing_passes_groups_through_a_search():
    model = ps.StackedTreeRegressor(cv=2, keep_held_out=True)
    search = GridSearchCV(model, {"max_depth": [1, 2]}, cv=GroupKFold(2), error_score="raise")
    groups = np.arange(80) % 8
    with config_context(enable_metadata_routing=True):
        search.fit(*make_numeric_table(80), groups=groups)
    for train, test in search.best_estimator_.folds_:
        assert not np.isin(groups[test], groups[train]).any()


def test_metadata_routing_passes_exposure_to_fit_and_score():
    X, y, exposure = make_counts()
    model = ps.StackedLinearRegressor(loss="poisson")
    train, test = np.arange(200), np.arange(200, 300)
    with config_context(enable_metadata_routing=True):
        scores = cross_validate(model, X, y, cv=[(train, test)], params={"exposure": exposure})
    model.fit(X[train], y[train], exposure=exposure[train])
    assert scores["test_score"] == [model.score(X[test], y[test], exposure=exposure[test])]


def test_inspection_pickle_and_clone(fitted_regressor):
    model, (X, y) = fitted_regressor, make_mixed_table(60, seed=1)
    importances = permutation_importance(model, X, y, n_repeats=2, random_state=0)
    assert importances.importances_mean.argmax() == 0
    curve = partial_dependence(model, X, ["size"], grid_resolution=4)["average"][0]
    assert curve[-1] > curve[0] + 2
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    assert clone(model).get_params() == model.get_params()


def test_pickle_contains_no_training_rows(make_regressor):
    X, y = make_numeric_table(120)
    content = pickle.dumps(make_regressor().fit(X, y))
    assert sum(all(value.tobytes() in content for value in row) for row in X) == 0


@pytest.mark.parametrize("estimator", [ps.StackedLinearRegressor(), ps.StackedTreeRegressor()])
def test_select_from_model_with_missing_values(estimator):
    X, y = make_numeric_table()
    X[::7, 0] = np.nan
    selector = SelectFromModel(estimator, max_features=1).fit(X, y)
    assert selector.get_support().tolist() == [True, False, False, False]


def test_feature_names_can_be_unset_as_shap_does():
    X, y = make_mixed_table()
    X = X[["size", "age"]]
    model = ps.StackedLinearRegressor().fit(X, y)
    unnamed = copy.deepcopy(model)
    unnamed.feature_names_in_ = None
    np.testing.assert_allclose(unnamed.predict(X.to_numpy()), model.predict(X))


def test_refit_on_an_array_removes_the_feature_names():
    model = ps.StackedLinearRegressor().fit(*make_mixed_table())
    assert model.n_features_in_ == len(model.feature_importances_) == 6
    assert not hasattr(model.fit(*make_numeric_table()), "feature_names_in_")


def test_parallel_search_gives_the_serial_result():
    serial, parallel = (
        GridSearchCV(ps.StackedTreeRegressor(n_jobs=n), {"max_depth": [2, 5]}, cv=2, n_jobs=n)
        .fit(*make_numeric_table())
        .cv_results_["mean_test_score"]
        for n in (1, 2)
    )
    np.testing.assert_array_equal(serial, parallel)


def test_multiprocessing_backend_gives_the_same_model():
    X, y = make_numeric_table()
    members = [("ridge", Ridge()), ("linear", ps.StackedLinearRegressor())]
    model = ps.StackedRegressor(members, cv=2, n_jobs=2)
    with joblib.parallel_config(backend="multiprocessing"):
        predictions = model.fit(X, y).predict(X)
    np.testing.assert_array_equal(predictions, model.fit(X, y).predict(X))
