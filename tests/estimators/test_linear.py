import numpy as np
import pandas as pd
import pytest
from estimators.cases import make_labels
from support import make_mixed_table, make_numeric_table

from pathstack import StackedLinearClassifier, StackedLinearRegressor, nested_weights

PATHS = ["auto", "ordered", "pca", "forward", "backward", "ridge", "lasso", ["backward", "ridge"]]
# Longley (1967), in the units of R's `longley`: six inputs, then employment.
LONGLEY = np.array(
    [
        [83, 234.289, 235.6, 159, 107.608, 1947, 60.323],
        [88.5, 259.426, 232.5, 145.6, 108.632, 1948, 61.122],
        [88.2, 258.054, 368.2, 161.6, 109.773, 1949, 60.171],
        [89.5, 284.599, 335.1, 165, 110.929, 1950, 61.187],
        [96.2, 328.975, 209.9, 309.9, 112.075, 1951, 63.221],
        [98.1, 346.999, 193.2, 359.4, 113.27, 1952, 63.639],
        [99, 365.385, 187, 354.7, 115.094, 1953, 64.989],
        [100, 363.112, 357.8, 335, 116.219, 1954, 63.761],
        [101.2, 397.469, 290.4, 304.8, 117.388, 1955, 66.019],
        [104.6, 419.18, 282.2, 285.7, 118.734, 1956, 67.857],
        [108.4, 442.769, 293.6, 279.8, 120.445, 1957, 68.169],
        [110.8, 444.546, 468.1, 263.7, 121.95, 1958, 66.513],
        [112.6, 482.704, 381.3, 255.2, 123.366, 1959, 68.655],
        [114.2, 502.601, 393.1, 251.4, 125.368, 1960, 69.564],
        [115.7, 518.173, 480.6, 257.2, 127.852, 1961, 69.331],
        [116.9, 554.894, 400.7, 282.7, 130.081, 1962, 70.551],
    ]
)


def make_ill_conditioned_table(name):
    rng = np.random.default_rng(0)
    if name == "longley":
        return LONGLEY[:, :6], LONGLEY[:, 6]
    if name == "polynomial":
        x = np.linspace(1, 3, 200)
        return x[:, None] ** np.arange(1, 11), np.sin(4 * x) + 1e-3 * rng.normal(size=200)
    X = rng.normal(size=(215, 100)).cumsum(axis=1).cumsum(axis=1).cumsum(axis=1)
    return X, X[:, 40] - X[:, 41] + rng.normal(size=215)


@pytest.mark.parametrize("path", ["ordered", "pca", "forward", "backward"])
@pytest.mark.parametrize("name", ["longley", "polynomial", "spectra"])
def test_full_member_matches_qr(name, path):
    X, y = make_ill_conditioned_table(name)
    basis = np.linalg.qr(np.column_stack([np.ones(len(y)), (X - X.mean(0)) / X.std(0)]))[0]
    model = StackedLinearRegressor(path=path, criterion="aic", noise_variance=0).fit(X, y)
    np.testing.assert_allclose(model.predict(X), basis @ (basis.T @ y), atol=1e-6 * y.std())


@pytest.mark.parametrize("path", PATHS)
def test_collinear_and_constant_columns(path):
    x, dummies = np.linspace(0, 1, 40), np.eye(3)[np.arange(40) % 3]
    X = np.column_stack([np.ones(40), x, x, dummies])
    model = StackedLinearRegressor(path=path).fit(X, 2 * x + dummies[:, 0])
    assert np.abs(model.coef_).max() < 10
    np.testing.assert_allclose(
        model.predict(X), 2 * x + dummies[:, 0], atol=5e-3 if path == "lasso" else 1e-6
    )


@pytest.mark.parametrize("path", PATHS)
def test_coefficients_are_in_the_users_units(path):
    X, y = make_mixed_table()
    X["sold"] = (X["sold"] - pd.Timestamp(0)).dt.total_seconds()
    model = StackedLinearRegressor(path=path).fit(X, y)
    features = X[["size", "new", "sold"]].assign(age=X["age"].fillna(X["age"].mean()))
    for name in ("town", "grade"):
        features[[f"{name}[{category}]" for category in pd.get_dummies(X[name])]] = pd.get_dummies(
            X[name]
        )
    features[["age is missing", "town is missing"]] = X[["age", "town"]].isna()
    expected = features[model.coef_names_].to_numpy(float) @ model.coef_ + model.intercept_
    np.testing.assert_allclose(model.predict(X), expected, atol=1e-9)


def test_given_order_uses_the_closed_form():
    X, y = make_numeric_table(80, 8)
    design = np.column_stack([np.ones(80), X])
    fits = np.array([design[:, :k] @ np.linalg.lstsq(design[:, :k], y)[0] for k in (1, 5, 9)])
    expected = nested_weights(((fits - y) ** 2).sum(axis=1), [1, 5, 9], 1.0, criterion=np.log(80))
    model = StackedLinearRegressor(
        path="ordered", criterion="bic", min_step=4, noise_variance=1
    ).fit(X, y)
    np.testing.assert_allclose(model.predict(X), expected.weights @ fits)
    np.testing.assert_allclose(model.best_.predict(X), fits[expected.best])


def test_three_categories_are_one_step_of_two_degrees_of_freedom():
    X, y = pd.DataFrame({"f": list("abc") * 4}), [0, 9, 0] * 4
    model = StackedLinearRegressor(path="ordered").fit(X, y)
    assert model.members_["size"].tolist() == [1, 3]
    np.testing.assert_allclose(model.predict(X), y, atol=1e-9)


def test_terms_enter_together():
    model = StackedLinearRegressor(path="forward", terms={"pair": ["size", "new"]}).fit(
        *make_mixed_table()
    )
    assert model.members_.loc[1, ["member", "size"]].tolist() == ["+ pair", 3]


@pytest.mark.parametrize("path", PATHS)
def test_forced_term_is_not_shrunk(path):
    X, y = make_numeric_table(60)
    model = StackedLinearRegressor(path=path, force=[3]).fit(X, y)
    residuals = y - model.predict(X)
    assert abs(residuals @ X[:, 3]) + abs(residuals.sum()) < 1e-8


def test_fit_without_an_intercept():
    X, y = make_numeric_table()
    model = StackedLinearRegressor(fit_intercept=False).fit(X, y + 5)
    assert model.intercept_ == 0
    np.testing.assert_allclose(model.predict(X), X @ model.coef_)


@pytest.mark.parametrize(("class_count", "output_count"), [(2, 1), (3, 3)])
def test_classifier_coefficients_give_the_decision_function(class_count, output_count):
    X, y = make_labels(class_count=class_count)
    model = StackedLinearClassifier().fit(X, y)
    assert model.coef_.shape == (output_count, 4)
    expected = X @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(model.decision_function(X), expected.squeeze())


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ({"path": "ordered", "min_step": 4}, "The guarantee covers this fit"),
        ({"path": "pca", "min_step": 4}, "lower bound on the gain"),
        ({"path": "ordered"}, "a step has fewer than 4 dimensions"),
        ({"path": "forward", "criterion": "aic", "min_step": 4}, "the path was chosen from y"),
        ({"path": "ridge", "criterion": "aic"}, "the members are not nested"),
        ({"path": "ordered", "noise_variance": 2}, "here that is 2 (given)"),
        ({"path": "ordered"}, "(estimated from the full model)"),
        ({}, "The guarantee does not cover this fit"),
    ],
)
def test_summary_states_the_guarantee(options, text):
    assert text in StackedLinearRegressor(**options).fit(*make_numeric_table(p=12)).summary()


@pytest.mark.parametrize(
    ("options", "shape", "message"),
    [
        ({"path": "ridge", "criterion": "bic"}, (50, 4), "BIC .* not nested"),
        ({"path": "backward"}, (10, 20), "more rows than"),
        ({"path": "stepwise"}, (50, 4), "path must be one of"),
        ({"force": ["x9"]}, (50, 4), "force names 'x9'"),
        ({"terms": [[0, 1], [1]]}, (50, 4), "no column may be in two"),
    ],
)
def test_invalid_options_are_refused_by_name(options, shape, message):
    with pytest.raises(ValueError, match=message):
        StackedLinearRegressor(**options).fit(*make_numeric_table(*shape))
