from functools import reduce

import numpy as np
import pandas as pd
import pytest

import pathstack as ps
from pathstack.data.dataset import SAMPLE_ROWS

pytestmark = pytest.mark.filterwarnings("ignore:.*rare or unseen category")


def make_dated_table(n_rows, drift):
    rng = np.random.default_rng(0)
    days = np.sort(rng.integers(0, 900, n_rows))
    X = pd.DataFrame(
        {
            "date": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "x": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows)),
            "shop": [f"s{k}" if k % 97 == 0 and k < 900 else "ab"[k % 2] for k in range(n_rows)],
        }
    )
    y = 50 + X["x"].fillna(1) + 2 * (X["date"].dt.day_of_week >= 5) + rng.normal(size=n_rows)
    return X, y + drift * np.cumsum(rng.normal(size=900))[days]


def fit_in_chunks(X, y, **options):
    chunks = np.array_split(np.arange(len(y)), 4)
    model = ps.StackedLinearRegressor(**options)
    return reduce(lambda model, rows: model.partial_fit(X.iloc[rows], y[rows]), chunks, model)


@pytest.mark.parametrize(
    ("n_rows", "drift", "options"),
    [
        (1_000, 0.3, {}),
        (SAMPLE_ROWS + 2_000, 0.0, {}),
        (SAMPLE_ROWS + 2_000, 0.3, {"cv": 4, "force": "date"}),
        (SAMPLE_ROWS + 2_000, 0.0, {"cv": 4, "monotonic_cst": {"date": 1, "x": -1}}),
    ],
)
def test_chunks_give_the_model_of_the_whole_table(n_rows, drift, options):
    X, y = make_dated_table(n_rows, drift)
    expected = ps.StackedLinearRegressor(**options).fit(X, y)
    actual = fit_in_chunks(X, y, **options)
    np.testing.assert_allclose(actual.predict(X), expected.predict(X), atol=1e-6)
    np.testing.assert_array_equal(actual.coef_names_, expected.coef_names_)
    assert actual.stack_.validation.scheme == expected.stack_.validation.scheme
    assert actual.stack_.interval_bounds == expected.stack_.interval_bounds == (0, np.inf)


def test_dependence_beyond_the_sample_is_validated_on_the_sample():
    X, y = make_dated_table(2 * SAMPLE_ROWS, drift=0.3)
    expected, actual = ps.StackedLinearRegressor().fit(X, y), fit_in_chunks(X, y)
    assert np.std(actual.predict(X) - expected.predict(X)) < 0.05 * y.std()
    assert actual.stack_.validation.scheme == "time"
    assert actual.stack_.scores.stack == pytest.approx(expected.stack_.scores.stack, rel=0.05)


def test_binary_target_bounds_the_intervals():
    X, y = make_dated_table(SAMPLE_ROWS + 2_000, drift=0.0)
    model = fit_in_chunks(X, 1.0 * (y > 51), cv=5)
    assert model.predict_interval(X).min() == 0
    assert model.predict_interval(X).max() == 1


@pytest.mark.parametrize("n_rows", [1_000, 2 * SAMPLE_ROWS])
def test_missing_value_code_in_the_target_is_refused(n_rows):
    X, y = make_dated_table(n_rows, drift=0.0)
    y[700] = -9999
    with pytest.raises(ValueError, match="-9999 in 1 row, first in row 700"):
        fit_in_chunks(X, y).predict(X)


def test_extreme_values_do_not_ruin_a_table_longer_than_the_sample():
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (24_000, 2))
    y = 3 * X[:, 0] + rng.normal(size=24_000)

    def fit_in_chunks():
        model = ps.StackedLinearRegressor()
        for rows in np.split(np.arange(24_000), 3):
            model.partial_fit(X[rows], y[rows])
        return model.coef_

    X[9, 0] = 50_000
    with pytest.warns(UserWarning, match="holds 50000 in row 9"):
        assert fit_in_chunks()[0] == pytest.approx(3, abs=0.02)
    X[9, 0], y[9] = 5, 150_000
    with pytest.raises(ValueError, match="target in row 9 is 150000"):
        fit_in_chunks()
    y[9], X[::10, 1] = 15, -9999
    with pytest.raises(ValueError, match="'x1' often holds -9999"):
        fit_in_chunks()
