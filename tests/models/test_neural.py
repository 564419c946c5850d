from dataclasses import replace

import numpy as np
import pytest

from pathstack.data.schema import Column, Schema
from pathstack.models.base import validate_model
from pathstack.models.knot_encoder import KnotEncoder
from pathstack.models.network import Network, list_layer_shapes
from pathstack.models.neural import NeuralModel
from pathstack.models.neural_kernels import RESOLUTION
from pathstack.persistence.records.neural import NEURAL

SCHEMA = Schema(tuple(Column(name) for name in "abc"), has_names=True)
KNOTS = np.linspace(-2, 2, 5)


@pytest.fixture(scope="module")
def model():
    generator = np.random.default_rng(0)
    encoder = KnotEncoder(
        np.array([2, 0]), np.zeros(2, bool), np.array([0, 5, 10]), np.tile(KNOTS, 2)
    )

    def create_network():
        shapes = list_layer_shapes(3, 16, 2)
        weights = tuple(generator.standard_normal(shape, np.float32) / 2 for shape in shapes)
        return Network(np.array([1, 0, 1]), generator.standard_normal((22, 4), np.float32), weights)

    networks = (create_network(), create_network())
    return NeuralModel(
        np.array([1.0, -1.0]), encoder, networks, np.array([0.3, 2.0]), np.r_[1.0, 2]
    )


def predict_naively(model, X):
    raw = model.intercept
    for coefficient, network in zip(model.coef, model.networks):
        tables = network.embeddings[:-1].reshape(3, 7, 4)
        values = np.column_stack(
            [
                np.where(np.isnan(column), channel[6], np.interp(column, KNOTS, channel[:5]))
                for column, table in zip(X[:, [0, 2, 0]].T, tables)
                for channel in table.T
            ]
        )
        for matrix in network.weights[:-1]:
            values = values @ matrix
            ramp = np.clip((values + 3) / 6, 0, 1)
            values *= 3 * ramp**2 - 2 * ramp**3
            values[:, 0] = 1
        raw = raw + coefficient * values @ network.weights[-1]
    return raw


def test_prediction_matches_a_naive_implementation(model):
    X = np.random.default_rng(1).integers(-400, 400, (9000, 3)) / RESOLUTION
    X[::7, 0] = np.nan
    np.testing.assert_allclose(model.predict(X), predict_naively(model, X), atol=2e-4)


def test_a_row_has_the_same_prediction_in_any_batch(model):
    X = np.random.default_rng(2).normal(size=(75, 3))
    expected = model.predict(X)
    np.testing.assert_array_equal(np.vstack([model.predict(row[None]) for row in X]), expected)
    np.testing.assert_array_equal(model.predict(np.asfortranarray(X[::-1]))[::-1], expected)
    assert model.predict(X[:0]).shape == (0, 2)


def test_effect_sizes_are_indexed_by_feature(model):
    assert model.compute_effect_sizes(3).tolist() == [2, 0, 1]


def test_scaling_multiplies_the_predictions(model):
    scaled = model.scale_output(-2.0)
    np.testing.assert_allclose(scaled.predict(np.eye(3)), -2 * model.predict(np.eye(3)))
    assert scaled.compute_effect_sizes(3).tolist() == [4, 0, 2]


def test_serialization_keeps_the_predictions(model):
    restored = NEURAL.deserialize_value(NEURAL.serialize_value(model))
    validate_model(restored, SCHEMA, 2)
    np.testing.assert_array_equal(restored.predict(np.eye(3)), model.predict(np.eye(3)))


@pytest.mark.parametrize(
    "changes",
    [
        {"features": np.array([3, 0])},
        {"features": np.array([-1, 0])},
        {"offsets": np.array([0, 0, 10])},
        {"offsets": np.array([0, 5, 11])},
        {"knots": np.tile(KNOTS[::-1], 2)},
        {"knots": np.full(10, np.nan)},
        {"is_nominal": np.zeros(1, bool)},
    ],
)
def test_an_inconsistent_encoder_is_refused(model, changes):
    with pytest.raises(ValueError, match="inconsistent"):
        replace(model, encoder=replace(model.encoder, **changes)).validate_fields(SCHEMA)


def test_an_inconsistent_network_is_refused(model):
    network = model.networks[0]
    first, second, third, last = network.weights
    for changes in (
        {"inputs": np.array([1, 0, 2])},
        {"embeddings": network.embeddings[:-1]},
        {"weights": (first, second, last)},
        {"weights": (first[:-1], second, third, last)},
        {"weights": (first, second, third, last[:, :1])},
        {"weights": (first[:, :8], second[:8, :8], third[:8, :8], last[:8])},
    ):
        with pytest.raises(ValueError, match="inconsistent"):
            replace(model, networks=(replace(network, **changes), network)).validate_fields(SCHEMA)
