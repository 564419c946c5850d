import numpy as np
import pytest
from sklearn.linear_model import Ridge

from pathstack.paths.linear.ridge import fit_ridge_path


@pytest.mark.parametrize("shape", [(50, 7), (20, 45), (6000, 420)], ids=["tall", "wide", "krylov"])
def test_ridge_equals_scikit_learn(make_regression, create_plan, shape):
    X, y = make_regression(*shape)
    penalties = np.array([3.0, 0.05])
    problem = create_plan(X, y, "ridge").build_problem(None)
    result = fit_ridge_path(problem, penalties, with_dof=False)
    for penalty, actual in zip(penalties, result.coefficients.T):
        expected = Ridge(penalty * len(y)).fit(X / X.std(0), y).coef_
        np.testing.assert_allclose(actual, expected, atol=1e-8)
