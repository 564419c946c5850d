import numpy as np
import pytest


def fit_least_squares(X, y, features, weights):
    design = np.column_stack([np.ones(len(y)), X[:, list(features)]])
    root_weights = np.sqrt(weights)
    fitted = design @ np.linalg.lstsq(design * root_weights[:, None], y * root_weights)[0]
    return fitted, weights @ (y - fitted) ** 2


def select_by_refitting(search, X, y, weights):
    order, remaining = [], list(range(X.shape[1]))

    def compute_rss(feature):
        features = [*order, feature] if search == "forward" else set(remaining) - {feature}
        return fit_least_squares(X, y, features, weights)[1]

    while remaining:
        feature = remaining[0] if search == "ordered" else min(remaining, key=compute_rss)
        remaining.remove(feature)
        order.append(feature)
    return order[::-1] if search == "backward" else order


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("search", ["ordered", "forward", "backward"])
def test_orders_and_fits_equal_naive_refitting(make_regression, create_plan, search, seed):
    X, y = make_regression(seed=seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(y))
    order = select_by_refitting(search, X, y, weights)
    result = create_plan(X, y, search, weights).fit_in_sample()
    assert result.members.label[1:] == tuple(f"+ x{feature}" for feature in order)
    for step, actual in enumerate(result.fitted.predict(X)[:, :, 0].T):
        expected, rss = fit_least_squares(X, y, order[:step], weights)
        np.testing.assert_allclose(actual, expected, atol=1e-9)
        assert result.rss[step] == pytest.approx(rss / weights.mean())


def test_pca_equals_regression_on_the_scores(make_regression, create_plan):
    X, y = make_regression()
    scores = np.linalg.svd((X - X.mean(0)) / X.std(0), full_matrices=False)[0]
    predictions = create_plan(X, y, "pca").fit_in_sample().fitted.predict(X)[:, :, 0]
    for step, actual in enumerate(predictions.T):
        expected = fit_least_squares(scores, y, range(step), np.ones(len(y)))[0]
        np.testing.assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize("search", ["ordered", "forward"])
def test_rounding_after_a_small_pivot_is_not_a_dimension(create_plan, search):
    rng = np.random.default_rng(0)
    x, difference = rng.normal(size=(2, 60))
    X = np.column_stack([x, x + 1e-6 * difference, difference])
    y = x + 1e-7 * difference + 1e-9 * rng.normal(size=60)
    assert create_plan(X, y, search).fit_in_sample().dof.max() == 3
