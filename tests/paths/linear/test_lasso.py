import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso

from pathstack.paths.linear.lasso import fit_lasso_path


@pytest.mark.parametrize("shape", [(50, 7), (20, 25)])
def test_lasso_equals_scikit_learn(make_regression, create_plan, shape):
    X, y = make_regression(*shape)
    scaled = (X - X.mean(0)) / X.std(0)
    max_penalty = np.abs(scaled.T @ y).max() / len(y)
    result = fit_lasso_path(create_plan(X, y, "lasso").build_problem(None), tolerance=1e-18)
    for step in (1, 5, 10):
        expected = Lasso(max_penalty * 10 ** (-step / 10), tol=1e-12, max_iter=10**5).fit(scaled, y)
        np.testing.assert_allclose(result.coefficients[:, step - 1], expected.coef_, atol=1e-6)


def test_categorical_feature_enters_as_one_group(make_regression, create_plan):
    X, y = make_regression(200)
    category = np.random.default_rng(1).choice(list("abcd"), len(y))
    plan = create_plan(
        pd.DataFrame(X).add_prefix("x").assign(kind=category), y + (category == "b"), "lasso"
    )
    is_nonzero = plan.run_task(None).coefficients[0][-4:] != 0
    np.testing.assert_array_equal(is_nonzero.all(axis=0), is_nonzero.any(axis=0))
    assert 0 < is_nonzero.all(axis=0).mean() < 1
