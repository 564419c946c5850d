import numpy as np

from pathstack.paths.neural.optimizer import Optimizer


def test_an_ill_conditioned_least_squares_problem_is_solved():
    generator = np.random.default_rng(0)
    rotation = np.linalg.qr(generator.normal(size=(16, 16)))[0]
    hessian = rotation * np.logspace(0, -3, 16) @ rotation.T
    expected_matrix, expected_vector = generator.normal(size=(16, 32)), np.array([1.0, -2, 3])
    optimizer = Optimizer([(16, 32), (3,)], matrix_count=1)
    for rate in optimizer.rates:
        rate[:] = 0.1
    for step in range(400):
        optimizer.gradients[0][:] = hessian @ (optimizer.values[0] - expected_matrix)
        optimizer.gradients[1][:] = optimizer.values[1] - expected_vector
        optimizer.update_parameters(1 - step / 400)
    np.testing.assert_allclose(optimizer.averages[0], expected_matrix, atol=0.02)
    np.testing.assert_allclose(optimizer.averages[1], expected_vector, atol=0.02)
