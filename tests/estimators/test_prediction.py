"""The explanation methods of estimators and of their `best_`."""

import numpy as np
import pytest
from estimators.cases import make_counts, make_mixed_labels
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import make_mixed_table

import pathstack as ps


def test_contributions_sum_to_the_prediction(fitted_regressor):
    X = make_mixed_table(8, seed=1)[0]
    for model in (fitted_regressor, fitted_regressor.best_):
        contributions = model.predict_contributions(X)
        assert contributions.columns.tolist() == [*X.columns, "bias"]
        np.testing.assert_allclose(contributions.sum(axis=1), model.predict(X), atol=1e-9)


def test_multiclass_contributions_have_one_block_per_class(fitted_classifier):
    X = make_mixed_labels(8, seed=1)[0]
    contributions = fitted_classifier.predict_contributions(X)
    totals = [contributions[label].sum(axis=1) for label in fitted_classifier.classes_]
    is_forest = isinstance(fitted_classifier, ps.StackedForestClassifier)
    predict = fitted_classifier.predict_proba if is_forest else fitted_classifier.decision_function
    np.testing.assert_allclose(np.column_stack(totals), predict(X), atol=1e-9)


def test_contributions_are_on_the_link_scale():
    X, y, _ = make_counts()
    model = ps.StackedLinearRegressor(loss="poisson").fit(X, y)
    np.testing.assert_allclose(np.exp(model.predict_contributions(X).sum(axis=1)), model.predict(X))


def test_contributions_of_an_external_member():
    X, y = make_mixed_table()
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), ("passthrough", ["size"]))
    model = ps.StackedRegressor([("ridge", make_pipeline(encoder, Ridge()))]).fit(X, y)
    contributions = model.predict_contributions(X[:8])
    np.testing.assert_allclose(contributions.sum(axis=1), model.predict(X[:8]), atol=1e-9)
    assert contributions.columns[contributions.abs().max() > 1e-9].tolist() == [
        "size",
        "town",
        "bias",
    ]


def test_leaf_table_describes_the_model_that_it_is_called_on():
    X, y = make_mixed_table()
    tree = ps.StackedTreeRegressor(max_leaf_nodes=6).fit(X, y)
    for model in (tree, tree.best_):
        expected = np.unique(model.predict(X))
        np.testing.assert_allclose(np.unique(model.get_leaves()["prediction"]), expected)
    with pytest.raises(ValueError, match="linear"):
        tree.get_coefficients()


def test_coefficient_table_describes_the_model_that_it_is_called_on():
    X, y = make_mixed_table()
    linear = ps.StackedLinearRegressor(path="forward").fit(X, y)
    for model in (linear, linear.best_):
        elm, oak = (model.predict(X[:1].assign(town=town))[0] for town in ("Elm", "Oak"))
        coefficients = model.get_coefficients(reference={"town": "Oak"})["coefficient"]
        assert np.isclose(coefficients, elm - oak).sum() == 1
