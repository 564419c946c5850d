from collections import Counter

import numpy as np
import pytest

from pathstack.data.preparation import prepare_dataset


@pytest.fixture
def table():
    rng = np.random.default_rng(3)
    X = rng.uniform(1, 5, size=(200, 2))
    return X, 20 + 2 * X[:, 0] + rng.normal(size=200)


@pytest.mark.parametrize(("code", "n_rows"), [(-9999, 1), (-200, 40), (9999, 2)])
def test_a_missing_value_code_is_refused_unless_bounds_admit_it(table, code, n_rows):
    X, y = table
    y[5 : 5 + n_rows] = code
    with pytest.raises(ValueError, match=rf"{code} in {n_rows} row.*row 5.*--missing.*bounds"):
        prepare_dataset(X, y)
    assert prepare_dataset(X, y, bounds=(-9999, np.inf)).n_rows == 200


def test_a_mistyped_target_is_left_out(table):
    X, y = table
    y[9] *= 1_000
    with pytest.warns(UserWarning, match="target in row 9 .* left out"):
        dataset = prepare_dataset(X, y)
    assert np.setdiff1d(np.arange(200), dataset.source_rows).tolist() == [9]


def test_zeros_and_heavy_tails_are_left_alone(table):
    X, y = table
    assert prepare_dataset(X, np.where(X[:, 1] < 2, 0, 1_000 + y)).n_rows == 200
    assert prepare_dataset(X, np.exp(np.linspace(0, 12, 200))).n_rows == 200


def test_an_extreme_input_is_clipped_only_if_the_target_contradicts_it(table):
    X, y = table
    X[7, 0] = 60
    with pytest.warns(UserWarning, match="'x0' holds 60 in row 7"):
        assert prepare_dataset(X, y).X[7, 0] < 5
    assert X[7, 0] == 60
    y[7] = 140
    assert prepare_dataset(X, y, bounds=(0, np.inf)).X[7, 0] == 60


def test_a_repeated_code_in_an_input_is_missing_at_fit_and_at_prediction(table):
    X, y = table
    X[:30, 0] = -9999
    with pytest.warns(UserWarning, match="'x0' holds -9999 in 30 rows"):
        dataset = prepare_dataset(X, y, cv="auto")
    assert dataset.dependence is None
    assert np.isnan(dataset.X[:, 0]).sum() == 30
    np.testing.assert_array_equal(dataset.schema.encode_table(X, Counter()), dataset.X)
