import numpy as np
import pytest

from pathstack.paths.kernel.centers import assign_clusters, draw_centers


@pytest.mark.parametrize(
    ("n_rows", "max_clusters", "expected"), [(10, 9, 2), (103, 50, 20), (400, 7, 7)]
)
def test_clusters_have_at_least_five_rows(n_rows, max_clusters, expected):
    points = np.random.default_rng(0).normal(size=(n_rows, 3))
    sizes = np.bincount(assign_clusters(points, max_clusters))
    assert len(sizes) == expected
    assert sizes.min() >= 5


def test_clusters_follow_separated_groups():
    random = np.random.default_rng(0)
    groups = random.permutation(80) % 4
    points = 100.0 * np.column_stack([groups % 2, groups // 2]) + random.normal(size=(80, 2))
    assert len(set(zip(groups, assign_clusters(points, 4)))) == 4


def test_no_center_equals_a_row_even_if_rows_repeat():
    random = np.random.default_rng(0)
    X = np.tile([[0.0, 1.0, 0.0], [1.0, 5.0, 1.0], [3.0, 2.0, 2.0], [9.0, 9.0, 0.0]], (25, 1))
    centers = draw_centers(X, assign_clusters(X[:, :2], 60), np.array([2]), 60, random)
    distances = np.abs(centers[:, None, :2] - X[:, :2]).max(axis=2).min(axis=1)
    assert distances.min() > 1e-4
    assert distances.max() < 1
    assert set(centers[:, 2]) == {0, 1, 2}
