import numpy as np

from pathstack.paths.linear.r_factor import RFactor


def test_merged_factors_equal_the_factor_of_all_rows(make_regression):
    X, y = make_regression(90)
    X, weights = X + 1e6, np.linspace(0.1, 3, len(y))
    merged = RFactor.merge_factors(
        [
            RFactor.from_rows(X[rows], y[rows], weights[rows]).compact_blocks()
            for rows in np.split(np.arange(len(y)), [1, 40])
        ]
    )
    Z = np.column_stack([X, y])
    np.testing.assert_allclose(merged.mean, np.average(Z, axis=0, weights=weights))
    matrix = merged.compute_matrix()
    expected = np.cov(Z.T, aweights=weights, bias=True) * weights.sum()
    np.testing.assert_allclose(matrix.T @ matrix, expected, rtol=1e-7)
