import numpy as np
import pandas as pd
import pytest

from pathstack.data.preparation import prepare_dataset
from pathstack.paths.linear.design import Design
from pathstack.paths.linear.r_factor import RFactor


@pytest.fixture
def dataset():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": np.where(rng.random(200) < 0.2, np.nan, rng.normal(size=200)),
            "kind": np.repeat(np.array(["a", "b", "c", "d", None]), [80, 50, 30, 20, 20]),
        }
    )
    return prepare_dataset(X, rng.normal(size=200), cv=5)


@pytest.mark.parametrize("max_categories", [2, 10])
def test_model_equals_the_design_matrix_times_the_coefficients(dataset, max_categories):
    design = Design.from_dataset(dataset, max_categories)
    matrix = design.expand_features(dataset.X)
    coefficients = np.random.default_rng(1).normal(size=(design.width, 3))
    factor = RFactor.from_rows(matrix, dataset.y, dataset.weights)
    model = design.build_model(np.arange(3.0), coefficients, factor)
    np.testing.assert_allclose(model.predict(dataset.X), np.arange(3) + matrix @ coefficients)
    effects = matrix[:, :2] @ coefficients[:2]
    assert model.effect_sizes[0] == pytest.approx(np.sqrt(effects.var(axis=0).sum()))


def test_rarest_categories_are_pooled(dataset):
    design = Design.from_dataset(dataset, max_categories=2)
    assert design.codes[design.get_indicator_columns(1)].tolist() == [0, 1]
    assert design.pooled_features.tolist() == [1]
