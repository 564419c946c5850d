import numpy as np

from pathstack.models.knot_encoder import KnotEncoder
from pathstack.models.neural_kernels import RESOLUTION


def create_encoder(knots, is_nominal):
    offsets = np.array([0, len(knots)])
    return KnotEncoder(np.array([1]), np.array([is_nominal]), offsets, np.array(knots, float))


def transform_values(encoder, values):
    return encoder.transform(np.column_stack([np.zeros(len(values)), values]))[:, 0]


def test_numeric_positions_match_linear_interpolation():
    generator = np.random.default_rng(0)
    for knot_count in (1, 2, 7, 64):
        knots = np.sort(generator.normal(size=knot_count))
        values = np.r_[generator.normal(0, 2, 200), knots, -np.inf, np.inf]
        positions = transform_values(create_encoder(knots, False), values)
        expected = np.interp(values, knots, np.arange(knot_count))
        np.testing.assert_allclose(positions, expected, atol=0.52 / RESOLUTION)


def test_repeated_knots_and_missing_values():
    positions = transform_values(create_encoder([0, 1, 1, 3], False), [1, 2, np.nan])
    assert positions.tolist() == [2, 2.5, 5]


def test_categories_without_a_knot_share_one_position():
    positions = transform_values(create_encoder([1, 4], True), [0, 1, 2, 4, 9, np.nan])
    assert positions.tolist() == [2, 0, 2, 1, 2, 3]
