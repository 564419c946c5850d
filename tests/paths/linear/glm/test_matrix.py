import numpy as np
from scipy import sparse

from pathstack.paths.linear.glm.matrix import ModelMatrix


def test_operations_equal_those_of_the_dense_array():
    rng = np.random.default_rng(0)
    array = rng.normal(size=(40, 7)) * (rng.random((40, 7)) < 0.5)
    dense, compressed = np.array([0, 3, 4]), np.array([1, 2, 5, 6])
    matrix = ModelMatrix(array.T[dense], dense, sparse.csr_array(array.T[compressed]), compressed)
    rows, columns = np.arange(0, 40, 2), np.array([0, 6, 4, 1, 3])
    matrix, array = matrix.take_rows(rows).take_columns(columns), array[rows][:, columns]
    coefficients, weights = rng.normal(size=(5, 3)), rng.random((20, 3))
    np.testing.assert_array_equal(matrix.to_array(), array)
    np.testing.assert_allclose(matrix.multiply_coefficients(coefficients), array @ coefficients)
    np.testing.assert_allclose(matrix.multiply_transposed(weights), array.T @ weights)
    np.testing.assert_allclose(matrix.compute_gram(weights[:, 0]), array.T * weights[:, 0] @ array)
    np.testing.assert_allclose(matrix.compute_gram_diagonals(weights), array.T**2 @ weights)
