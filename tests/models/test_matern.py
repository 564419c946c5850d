import numpy as np
from scipy.optimize import approx_fprime

from pathstack.models.matern import (
    compute_matern,
    compute_matern_gradients,
    compute_squared_distances,
)


def test_gradients_equal_finite_differences():
    random = np.random.default_rng(0)
    point, centers, dual_coef = (
        random.normal(size=3),
        random.normal(size=(7, 3)),
        random.normal(size=7),
    )

    def evaluate_expansion(x):
        return (compute_matern(compute_squared_distances(x[None], centers)) @ dual_coef)[0]

    squared_distances = compute_squared_distances(point[None], centers)
    gradients = compute_matern_gradients(point[None], centers, squared_distances, dual_coef)
    np.testing.assert_allclose(gradients[0], approx_fprime(point, evaluate_expansion), atol=1e-6)
