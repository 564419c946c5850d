"""Numerically difficult inputs, on every regressor."""

import numpy as np
import pandas as pd
import pytest
from estimators.cases import REGRESSORS, compute_mse
from support import make_mixed_table, make_numeric_table


def test_predictions_are_equivariant_in_y(make_regressor):
    (X, y), X_test = make_numeric_table(), make_numeric_table(seed=1)[0]
    expected = make_regressor(bounds=None).fit(X, y).predict(X_test)
    for scale, shift in [(1e-9, 0), (1e9, 0), (1, 1e9)]:
        predictions = make_regressor(bounds=None).fit(X, y * scale + shift).predict(X_test)
        np.testing.assert_allclose((predictions - shift) / scale, expected, atol=1e-4)


def test_predictions_are_invariant_to_column_units(make_regressor):
    X, y = make_numeric_table(250)
    X[:, 1] = (X[:, 1] * 30).round()
    rescaled, expected = (
        make_regressor().fit(table[:150], y[:150]).predict(table[150:])
        for table in (X * [1e-9, 1, 1e9, 1] + [0, 1.7e9, 0, 0], X)
    )
    np.testing.assert_allclose(rescaled, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0], [0], [1], [1]], [0.1, 0.2, 0.2, 0.1]),
        (make_numeric_table(30)[0], np.full(30, 0.1)),
        (np.full((30, 2), 0.1), np.arange(30.0)),
        (np.full((30, 2), np.nan), np.arange(30.0)),
    ],
)
def test_without_signal_the_stack_is_the_mean(make_regressor, X, y):
    model = make_regressor().fit(X, y)
    np.testing.assert_allclose(model.predict(X), np.mean(y))
    lower, upper = model.predict_interval(X).T
    assert np.mean((lower - 1e-12 <= y) & (y <= upper + 1e-12)) >= 0.8
    assert np.all(upper - lower <= 10 * np.ptp(y) + 1e-12)
    assert "No member helps" in model.summary()


def test_perfect_fit_is_reproduced(make_regressor):
    X = (np.arange(200) % 2)[:, None] * 1.0
    y = 3 + 2 * X[:, 0]
    np.testing.assert_allclose(make_regressor().fit(X, y).predict(X), y, atol=1e-6)


@pytest.mark.filterwarnings("ignore:.*outside the training range")
@pytest.mark.parametrize("shape", [(10, 20), (100, 5000)])
def test_more_columns_than_rows(make_regressor, shape):
    (X, y), (X_test, y_test) = make_numeric_table(*shape), make_numeric_table(200, shape[1], seed=1)
    model = make_regressor().fit(X, y)
    assert compute_mse(model, X_test, y_test) < 1.5 * np.mean((y_test - y.mean()) ** 2)
    lower, upper = model.predict_interval(X_test).T
    assert np.mean((lower <= y_test) & (y_test <= upper)) > (0.8 if len(y) > 10 else 0.5)
    assert model.stack_.theory is None or model.stack_.theory.noise_variance > 0


@pytest.mark.parametrize("row_count", [60, 200])
def test_error_on_pure_noise_is_near_that_of_the_mean(make_regressor, row_count):
    ratios = []
    for seed in range(6):
        table = np.random.default_rng(seed).normal(size=(row_count + 1000, 6))
        train, test = table[:row_count], table[row_count:]
        model = make_regressor().fit(train[:, 1:], train[:, 0])
        baseline_mse = np.mean((test[:, 0] - train[:, 0].mean()) ** 2)
        ratios.append(compute_mse(model, test[:, 1:], test[:, 0]) / baseline_mse)
    assert np.mean(ratios) < 1.04


def test_mistyped_target_is_named(make_regressor):
    X, y = make_numeric_table()
    y[17] = 3000
    with pytest.warns(UserWarning, match="row 17"):
        make_regressor().fit(X, y)


def test_default_stack_clips_an_extreme_input():
    X, y = make_numeric_table()
    model = REGRESSORS["stack"]().fit(X, y)
    with pytest.warns(UserWarning, match="'x0'.* outside"):
        assert model.predict([[1000.0, 0, 0, 0]])[0] < y.max() + np.ptp(y)


@pytest.mark.parametrize("row_count", [2, 3, 4])
def test_fewer_rows_than_folds(make_regressor, row_count):
    X, y = make_numeric_table(row_count)
    model = make_regressor().fit(X, y)
    assert compute_mse(model, X, y) <= 1.001 * y.var()
    lower, upper = model.predict_interval(X).T
    assert np.all((lower <= model.predict(X)) & (model.predict(X) <= upper) & (upper < 1e3))


def test_one_row_is_refused(make_regressor):
    with pytest.raises(ValueError, match="at least 2 rows"):
        make_regressor().fit(*make_numeric_table(1))


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("price", np.nan, "'price'.* NaN in row 7"),
        ("price", np.inf, "'price'.* inf in row 7"),
        ("w", np.nan, "'w'.* NaN in row 7"),
        ("w", np.inf, "'w'.* inf in row 7"),
        ("w", -1, "'w'.* -1.0 in row 7"),
        ("size", -np.inf, "'size'.* -inf in row 7"),
    ],
)
def test_invalid_value_is_named_by_column_and_row(make_regressor, column, value, message):
    X, y = make_mixed_table()
    table = pd.concat([X, y], axis=1).assign(w=1.0)
    table.loc[[7, 9], column] = value
    with pytest.raises(ValueError, match=message):
        make_regressor().fit(table[X.columns], table["price"], table["w"])


def test_shape_and_type_of_y_are_checked(make_regressor):
    X, y = make_numeric_table(30)
    with pytest.warns(UserWarning, match="column-vector y"):
        make_regressor().fit(X, y[:, None])
    with pytest.raises(ValueError, match="y has 2 columns"):
        make_regressor().fit(X, X[:, :2])
    with pytest.raises(ValueError, match="must be numeric"):
        make_regressor().fit(X, ["a", "b"] * 15)


@pytest.mark.parametrize("kind", ["tree", "forest", "stack"])
def test_exponential_target_grows_a_very_deep_tree(kind):
    X = np.arange(300.0)[:, None]
    y = 1.3 ** X[:, 0]
    assert REGRESSORS[kind]().fit(X, y).score(X, y) > 0.5


@pytest.mark.filterwarnings("ignore:.*outside the training range")
@pytest.mark.parametrize("bounds", ["auto", (0.2, 0.7)])
def test_bounds_limit_predictions_and_intervals(make_regressor, bounds):
    (X, y), X_test = make_numeric_table(noise=0.3), make_numeric_table(500, seed=1)[0]
    model = make_regressor(bounds=bounds).fit(X, y > 0)
    low, high = (0, 1) if bounds == "auto" else bounds
    intervals = model.predict_interval(X_test)
    assert (intervals.min(), intervals.max()) == (low, high)
    if bounds == "auto" and hasattr(model, "coef_"):
        np.testing.assert_allclose(model.predict(X_test), X_test @ model.coef_ + model.intercept_)
    else:
        assert low <= model.predict(X_test).min() < model.predict(X_test).max() <= high
