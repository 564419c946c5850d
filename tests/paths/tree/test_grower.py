import numpy as np
import pandas as pd
import pytest

from pathstack.losses.tweedie import TweedieLoss


@pytest.mark.parametrize("options", [{}, {"max_features": 2}, {"has_random_thresholds": True}])
def test_leaves_hold_the_means_of_their_rows(make_mixed_table, make_dataset, grow_tree, options):
    dataset = make_dataset(*make_mixed_table(200))
    tree = grow_tree(dataset, seed=5, min_samples_leaf=2, **options).tree
    groups = pd.Series(dataset.y).groupby(tree.find_leaves(dataset.X))
    np.testing.assert_allclose(tree.predict(dataset.X)[:, 0], groups.transform("mean"))
    assert groups.size().min() == 2


@pytest.mark.parametrize(
    ("x", "y"),
    [
        ([0, 1e-7], [0, 1]),
        ([1.7e9, 1.7e9 + 1], [0, 1]),
        ([1.0, np.nextafter(1.0, 2)], [0, 1]),
        (["a", "b", "c"] * 2, [0, 9, 0] * 2),
        ([np.nan, np.nan, 1, 2], [5, 5, 0, 0]),
    ],
)
def test_one_split_fits_exactly(make_dataset, grow_tree, x, y):
    dataset = make_dataset(pd.DataFrame({"x": x}), y)
    tree = grow_tree(dataset).tree
    assert tree.n_leaves == 2
    np.testing.assert_allclose(tree.predict(dataset.X)[:, 0], y, atol=1e-12)


def test_tree_does_not_depend_on_the_column_order(make_mixed_table, make_dataset, grow_tree):
    (X, y), X_test = make_mixed_table(150), make_mixed_table(150, seed=1)[0]
    predictions = []
    for names in (list(X), list(X)[::-1]):
        dataset = make_dataset(X[names], y)
        encoded_test = make_dataset(X_test[names], y).X
        predictions.append(grow_tree(dataset, seed=3, max_features=2).tree.predict(encoded_test))
    np.testing.assert_allclose(*predictions)


def test_critical_value_is_the_reduction_in_deviance(make_numeric_table, make_dataset, grow_tree):
    X, y = make_numeric_table(100)
    loss = TweedieLoss(1.0)
    dataset = make_dataset(X, np.random.default_rng(0).poisson(np.exp(y / 3)), loss=loss)
    grown = grow_tree(dataset, max_depth=1)
    before, after = (
        loss.compute_loss(dataset.target, raw).sum()
        for raw in (dataset.fit_intercept_only(), np.log(grown.tree.predict(X)))
    )
    assert grown.critical_values[0] == pytest.approx(before - after)
