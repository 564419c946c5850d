from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from pathstack.data.preparation import prepare_dataset
from pathstack.models.binned_features import BinnedFeature
from pathstack.models.boosted_trees import BoostedTrees, ExponentiatedTrees
from pathstack.persistence.records.models import MODEL


@pytest.fixture(scope="module")
def dataset():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(5_000, 2)), columns=["a", "b"])
    X["c"] = pd.Categorical(random.integers(3, size=len(X)))
    return prepare_dataset(X.mask(random.random(X.shape) < 0.1), random.normal(size=len(X)))


@pytest.fixture(scope="module")
def model():
    """A random tree, one without splits, and a symmetric one, with two outputs."""
    random, edges = np.random.default_rng(1), np.linspace(-2, 2, 200)
    features = (
        BinnedFeature(0, edges, 202),
        BinnedFeature(0, edges, 0, partner=1, partner_coef=-0.5),
        BinnedFeature(2, edges, 90, category_scores=np.array([1.0, -1.0, 0.3, 0.0])),
    )
    leaves = [random.integers(split + 1) for count in (255, 0, 6) for split in range(count)]
    splits = np.column_stack([leaves, random.integers(3, size=261), random.integers(202, size=261)])
    splits[255:] = [[0, 0, 90], [0, 1, 99], [1, 1, 99], [0, 2, 95], [2, 2, 95], [3, 2, 95]]
    return BoostedTrees(
        intercept=np.array([1.0, 2.0]),
        features=features,
        splits=splits.astype(np.int32),
        split_offsets=np.array([0, 255, 255, 261], dtype=np.int32),
        leaf_values=random.normal(size=(2, 264)).astype(np.float32),
        tree_weights=np.array([0.5, 2.0, 1.0]),
        effect_sizes=np.ones(3),
    )


def test_predictions_equal_a_naive_evaluation(dataset, model):
    a, b, c = dataset.X.T
    values = [a, a - 0.5 * b, pd.Series(c).map({0: 1.0, 1: -1.0, 2: 0.3}).to_numpy()]
    bins = [
        np.where(np.isnan(x), feature.missing_bin, 1 + (x[:, None] > feature.edges).sum(axis=1))
        for x, feature in zip(values, model.features)
    ]
    expected = np.tile(model.intercept, (len(a), 1))
    for tree, splits in enumerate(np.split(model.splits, model.split_offsets[1:-1])):
        leaves = np.zeros(len(a), dtype=int)
        for index, (leaf, feature, threshold) in enumerate(splits):
            leaves[(leaves == leaf) & (bins[feature] > threshold)] = index + 1
        leaf_values = model.leaf_values[:, model.split_offsets[tree] + tree + leaves]
        expected += model.tree_weights[tree] * leaf_values.T
    np.testing.assert_allclose(model.predict(dataset.X), expected, atol=1e-12)


def test_serialization_preserves_predictions(dataset, model):
    loaded = MODEL.deserialize_value(
        MODEL.serialize_value(ExponentiatedTrees(np.ones(2), 0.5, model))
    )
    loaded.validate_fields(dataset.schema)
    expected = 1 + 0.5 * np.exp(model.predict(dataset.X))
    np.testing.assert_array_equal(loaded.predict(dataset.X), expected)


@pytest.mark.parametrize(
    "changes",
    [
        {"features": (BinnedFeature(0, np.zeros(1)),)},
        {"features": (BinnedFeature(3, np.zeros(1)),) * 3},
        {"features": (BinnedFeature(2, np.zeros(1), category_scores=np.zeros(2)),) * 3},
        {"split_offsets": np.array([0, 256, 256, 261], dtype=np.int32)},
        {"split_offsets": np.array([0, 255, 250, 261], dtype=np.int32)},
        {"leaf_values": np.zeros((2, 263), dtype=np.float32)},
    ],
)
def test_inconsistent_arrays_are_refused(dataset, model, changes):
    with pytest.raises(ValueError, match="inconsistent"):
        replace(model, **changes).validate_fields(dataset.schema)
