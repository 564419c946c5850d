import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, TweedieRegressor

from pathstack.paths.linear.glm import newton
from pathstack.paths.linear.glm.baseline import fit_baseline
from pathstack.paths.linear.glm.penalized import fit_lasso_path, fit_ridge_path


@pytest.fixture
def build_problem(make_glm, create_plan, monkeypatch):
    monkeypatch.setattr(newton, "TOLERANCE", 1e-13)

    def build_problem(family, *shape):
        X, y, loss = make_glm(family, *shape)
        plan = create_plan(X, y, "ridge", loss=loss)
        return X, y, plan.training_sets.build_training_set(None).problem

    return build_problem


@pytest.mark.parametrize("shape", [(300, 5), (40, 90)], ids=["tall", "wide"])
@pytest.mark.parametrize("family", ["binary", "multiclass", "poisson", "gamma"])
def test_ridge_equals_scikit_learn(build_problem, family, shape):
    X, y, problem = build_problem(family, *shape)
    penalties = np.array([1.0, 0.1, 0.01])
    members = fit_ridge_path(problem, fit_baseline(problem), penalties)
    for precision, actual in zip(penalties * problem.curvature, members.coefficients):
        options = {"tol": 1e-12, "solver": "newton-cholesky"}
        if problem.loss.is_classification:
            expected = LogisticRegression(alpha=precision, **options)
        else:
            expected = TweedieRegressor(
                power=problem.loss.power, alpha=precision / len(y), **options
            )
        np.testing.assert_allclose(
            actual[1:].T.squeeze(), expected.fit(X, y).coef_.squeeze(), atol=2e-5
        )


@pytest.mark.parametrize(
    ("family", "shape"),
    [("binary", (300, 8)), ("multiclass", (300, 8)), ("tweedie", (300, 8)), ("binary", (40, 600))],
)
def test_lasso_meets_the_optimality_conditions(build_problem, family, shape):
    X, _, problem = build_problem(family, *shape)
    null = problem.evaluate_loss(
        np.vstack([problem.null_intercept, np.zeros((shape[1], problem.n_outputs))])
    )
    norms = np.sqrt(null.row_hessians.mean(axis=1) @ X**2)[:, None]
    max_penalty = np.abs(null.gradient[1:] / norms).max()
    members = fit_lasso_path(problem, fit_baseline(problem))
    for step in (3, 4, 6) if shape[0] > shape[1] else (3,):
        penalty = max_penalty * 10 ** (-step / 4)
        if problem.loss.is_classification:
            penalty = 10 ** (1.2 - 0.3 * step)
        coefficients = members.coefficients[step - 1]
        gradient = problem.evaluate_loss(coefficients).gradient
        scores = -gradient[1:] / norms / penalty
        is_active = coefficients[1:] != 0
        assert is_active.any()
        np.testing.assert_allclose(gradient[0], 0, atol=1e-3)
        np.testing.assert_allclose(
            scores[is_active], np.sign(coefficients[1:])[is_active], atol=1e-3
        )
        assert np.abs(scores[~is_active]).max(initial=0) <= 1.001
