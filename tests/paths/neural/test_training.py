import numpy as np
import pandas as pd
import pytest

from pathstack.data.preparation import prepare_dataset
from pathstack.losses.log_loss import LogLoss
from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.squared_error import SquaredError
from pathstack.losses.tweedie import TweedieLoss
from pathstack.paths.neural.knots import fit_encoder
from pathstack.paths.neural.objective import Objective
from pathstack.paths.neural.tables import EmbeddingTables
from pathstack.paths.neural.training import Schedule, Trainer, sample_rows

ROW_COUNT = 96


@pytest.mark.parametrize(
    ("loss", "gradient_multiplier"),
    [
        (SquaredError(), 2),
        (LogLoss(2), 1),
        (LogLoss(19), 1),
        (TweedieLoss(1.0), 2),
        (TweedieLoss(1.5), 2),
        (TweedieLoss(2.0), 2),
        (QuantileLoss(0.8), 1),
    ],
    ids=str,
)
def test_gradients_match_finite_differences(loss, gradient_multiplier):
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.normal(size=(ROW_COUNT, 2)), columns=["a", "b"])
    X["c"] = generator.choice(list("uvw"), ROW_COUNT)
    X.loc[::5, "a"] = np.nan
    y = generator.gamma(2.0, size=ROW_COUNT)
    dataset = prepare_dataset(X, y, cv=2)
    if loss.name == "log_loss":
        y = np.arange(ROW_COUNT, dtype=float) % loss.n_classes
    objective = Objective.from_rows(loss, loss.encode_target(y), dataset.weights)
    encoder = fit_encoder(dataset)
    positions, rows = encoder.transform(dataset.X), generator.permutation(ROW_COUNT)
    tables = EmbeddingTables(encoder, np.array([0, 2, 1, 0]), positions, ROW_COUNT)
    schedule = Schedule([1], ROW_COUNT, 0.0, 0.0)
    trainer = Trainer(positions, tables, 32, loss.n_outputs, schedule, generator)
    for value in trainer.optimizer.values:
        value += generator.normal(0, 0.1, value.shape)

    def compute_loss_at(value, new_value):
        value[:] = new_value
        raw = trainer.compute_outputs(rows) + objective.normalized_intercept
        return loss.compute_loss(objective.target[rows], raw).sum()

    trainer.compute_gradients(rows, objective.compute_gradient(rows, trainer.compute_outputs(rows)))
    for value, gradient in zip(trainer.optimizer.values, trainer.optimizer.gradients):
        original, norm = value.copy(), np.linalg.norm(gradient)
        for direction in (gradient / norm, generator.normal(size=value.shape) / value.size**0.5):
            step = 2e-3 * direction
            change = compute_loss_at(value, original + step) - compute_loss_at(
                value, original - step
            )
            expected = gradient_multiplier * np.vdot(gradient, direction)
            assert change / 4e-3 == pytest.approx(expected, abs=5e-3 * float(norm))
        value[:] = original


def test_rows_are_sampled_in_proportion_to_their_weights():
    generator = np.random.default_rng(0)
    assert np.bincount(sample_rows(np.array([0, 1, 0, 3, 0.0]), 40, generator)).tolist() == [
        0,
        10,
        0,
        30,
    ]
    assert sorted(sample_rows(np.ones(50), 50, generator)) == list(range(50))
