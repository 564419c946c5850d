import numpy as np
import pytest

from pathstack.losses.quantile import QuantileLoss
from pathstack.losses.tweedie import TweedieLoss

LOSSES = {
    "binary": "log_loss",
    "multiclass": "log_loss",
    "poisson": TweedieLoss(1.0),
    "tweedie": TweedieLoss(1.5),
    "gamma": TweedieLoss(2.0),
    "quantile": QuantileLoss(0.8),
}


@pytest.fixture
def make_glm():
    """Returns standardized features, a target of the named family, and its loss."""

    def generate_table(family, n_rows=300, n_features=5):
        rng = np.random.default_rng(0)
        X = rng.normal(size=(n_rows, n_features)) + 0.5 * rng.normal(size=(n_rows, 1))
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        raw = 0.3 + X[:, :3] @ [0.3, -0.9, 0.5]
        targets = {
            "binary": raw + rng.logistic(size=n_rows) > 0,
            "multiclass": (1.5 * X[:, :4] + rng.gumbel(size=(n_rows, 4))).argmax(axis=1),
            "poisson": rng.poisson(np.exp(raw)),
            "tweedie": rng.gamma(rng.poisson(np.exp(raw))),
            "gamma": rng.gamma(3.0, np.exp(raw)),
            "quantile": raw + 0.3 * rng.normal(size=n_rows),
        }
        return X, targets[family], LOSSES[family]

    return generate_table
