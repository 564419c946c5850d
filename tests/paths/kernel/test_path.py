import numpy as np
import pandas as pd
from sklearn.gaussian_process.kernels import Matern

from pathstack.data.preparation import prepare_dataset
from pathstack.paths.kernel.path import KernelPath


def test_the_kernel_is_a_matern_on_standardized_features():
    random = np.random.default_rng(0)
    X, categories = random.normal(size=(60, 4)), pd.Categorical(np.arange(60) % 3)
    table = (
        pd.DataFrame(X)
        .add_prefix("x")
        .assign(c=categories, noise=random.permutation(categories).astype(str))
    )
    dataset = prepare_dataset(table, X[:, 0] + 2 * categories.codes)
    kernel = KernelPath("kernel", 2.0, 0.0, 60).build_kernel(dataset)

    def embed_rows(rows):
        indicators = np.eye(3)[rows[:, 4].astype(int)]
        return np.column_stack([rows[:, :4] / X.std(axis=0), indicators * 1.5 / 2**0.5])

    expected = Matern(2.0 * np.sqrt(10), nu=2.5)(embed_rows(dataset.X), embed_rows(kernel.centers))
    np.testing.assert_allclose(kernel.compute_kernel_matrix(dataset.X), expected, atol=1e-12)
    assert not np.isin(kernel.centers[:, :4], X).any()


def test_a_table_without_a_varying_numeric_feature_is_not_supported():
    X = pd.DataFrame({"constant": 1.0, "category": pd.Categorical(np.arange(60) % 3)})
    y, path = np.random.default_rng(0).normal(size=60), KernelPath("kernel", 2.0, 0.0, 60)
    assert not path.supports(prepare_dataset(X, y))
    assert path.supports(prepare_dataset(X.assign(number=y**2), y))


def test_the_kernel_is_constant_in_a_date_far_beyond_the_training_range():
    dates = pd.date_range("2020-01-01", periods=81)
    dataset = prepare_dataset(pd.DataFrame({"date": dates}), np.sin(np.arange(81) / 20))
    kernel = KernelPath("kernel", 2.0, 0.0, 10).build_kernel(dataset)
    X = np.repeat(dataset.X[-1:], 3, axis=0)
    X[:, 0] += np.array([5, 10, 400]) * 86_400
    near, at_limit, far = kernel.compute_kernel_matrix(X)
    np.testing.assert_allclose(far, at_limit, atol=1e-12)
    assert not np.allclose(near, at_limit)
