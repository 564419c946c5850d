import numba
import numpy as np
import pytest

from pathstack.utils.simd import distribute_to_rows, interpolate_rows, multiply, multiply_transposed


@numba.njit
def compute_both_products(left, transposed_left, right, out, transposed_out):
    multiply(left, right, out)
    multiply_transposed(transposed_left, right, transposed_out)


@pytest.mark.parametrize("shape", [(4, 1, 16), (8, 7, 48), (36, 300, 32), (64, 128, 64)])
def test_products_match_numpy(shape):
    row_count, term_count, column_count = shape
    generator = np.random.default_rng(0)
    left = generator.standard_normal((row_count, term_count), np.float32)
    right = generator.standard_normal((term_count, column_count), np.float32)
    out = np.full((2, row_count + 1, column_count), np.nan, np.float32)
    compute_both_products(left, left.T.copy(), right, out[0, :-1], out[1, :-1])
    np.testing.assert_allclose(out[0, :-1], left.astype(float) @ right, atol=1e-4)
    np.testing.assert_array_equal(out[0], out[1])
    assert np.isnan(out[:, -1]).all()


def test_interpolation_and_its_adjoint():
    @numba.njit
    def interpolate_and_distribute(table, out, gradient):
        interpolate_rows(table, 1, np.float32(0.25), out, 3)
        distribute_to_rows(gradient, 0, np.float32(0.25), out, 3)

    table = np.arange(12, dtype=np.float32).reshape(3, 4)
    out, gradient = np.zeros((2, 8), np.float32), np.ones((3, 4), np.float32)
    interpolate_and_distribute(table, out, gradient)
    assert out.ravel().tolist() == [0] * 12 + [5, 6, 7, 8]
    np.testing.assert_array_equal(gradient, 1 + np.outer([0.75, 0.25, 0], [5, 6, 7, 8]))
