import numpy as np
import pytest
import statsmodels.api as sm


def test_nested_shrinkage_is_the_weight_of_members_with_the_term(make_regression, run_path):
    fitted = run_path(*make_regression(n_features=4), "ordered").fitted
    model = fitted.collapse(np.array([0.1, 0.2, 0.0, 0.7, 0.0]))
    np.testing.assert_allclose(model.shrinkage, [0.9, 0.7, 0.7, 0.0], atol=1e-9)


@pytest.mark.parametrize("loss", [None, "log_loss"])
@pytest.mark.parametrize("search", ["ridge", "lasso"])
def test_penalized_shrinkage_is_the_ratio_to_the_full_fit(make_regression, run_path, search, loss):
    X, y = make_regression(300, 4)
    y, estimator = (1.0 * (y > 0), sm.Logit) if loss else (y, sm.OLS)
    out_of_fold = run_path(X, y, search, loss=loss)
    weights = np.random.default_rng(0).dirichlet(np.ones(len(out_of_fold.members)))
    model = out_of_fold.fitted.collapse(weights)
    expected = model.coefficients[:, 0] / estimator(y, sm.add_constant(X)).fit(disp=0).params[1:]
    np.testing.assert_allclose(model.shrinkage, expected, rtol=0.01)


def test_shrinkage_is_undefined_with_more_columns_than_rows(make_regression, run_path):
    out_of_fold = run_path(*make_regression(20, 30), "ridge")
    assert out_of_fold.fitted.collapse(np.ones(len(out_of_fold.members))).shrinkage is None
