import numpy as np

from pathstack.data.feature_order import sort_features


def test_the_order_depends_on_neither_column_order_nor_units():
    random = np.random.default_rng(0)
    X, permutation = random.normal(size=(2_500, 6)), random.permutation(6)
    X[random.random(X.shape) < 0.1] = np.nan
    order = sort_features(1e-9 * X[:, permutation], np.arange(6))
    np.testing.assert_array_equal(permutation[order], sort_features(X, np.arange(6)))
