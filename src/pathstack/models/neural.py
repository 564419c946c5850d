"""`NeuralModel`: a weighted sum of networks that share one encoder."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.models.base import Model, check_array_field, check_consistent
from pathstack.models.knot_encoder import KnotEncoder
from pathstack.models.network import Network
from pathstack.utils.arrays import FloatArray, iter_slices
from pathstack.utils.messages import format_count

_BLOCK_ROWS = 8192
_WEIGHTS_PER_TRAVERSAL = 500  # multiply-adds that take as long as one tree traversal


@dataclass(frozen=True)
class NeuralModel(Model):
    """`intercept + sum(coef[k] * networks[k](encoder(X)))`.

    Attributes
    ----------
    encoder : KnotEncoder
    networks : tuple of Network
        One for each fold and checkpoint with weight.
    coef : ndarray of shape (n_networks,)
        The weight of each network, times the scale of the target.
    effect_sizes : ndarray of shape (n_encoded,)
        The standard deviation of the effect of each of the encoder's features, measured on
        training rows by ablation.
    """

    intercept: FloatArray
    encoder: KnotEncoder
    networks: tuple[Network, ...]
    coef: FloatArray
    effect_sizes: FloatArray

    @property
    def prediction_cost(self) -> float:
        weight_count = sum(matrix.size for network in self.networks for matrix in network.weights)
        return weight_count / _WEIGHTS_PER_TRAVERSAL

    def predict(self, X: FloatArray) -> FloatArray:
        raw = np.full((len(X), self.n_outputs), self.intercept)
        for block in iter_slices(len(X), _BLOCK_ROWS):
            positions = self.encoder.transform(X[block])
            rows = np.arange(len(positions))
            for coefficient, network in zip(self.coef, self.networks):
                raw[block] += coefficient * network.predict(positions, rows, self.encoder)
        return raw

    def scale_output(self, factor: float) -> Self:
        return replace(
            self,
            intercept=self.intercept * factor,
            coef=self.coef * factor,
            effect_sizes=self.effect_sizes * abs(factor),
        )

    def describe_size(self) -> str:
        return format_count(*self.count_components())

    def count_components(self) -> tuple[int, str]:
        return len(self.networks), "neural network"

    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        return np.bincount(self.encoder.features, self.effect_sizes, n_features).astype(np.float64)

    def validate_fields(self, schema: Schema) -> None:
        self.encoder.validate_fields(schema)
        check_array_field(self.coef, np.float64, (len(self.networks),), "network coefficients")
        check_array_field(
            self.effect_sizes, np.float64, self.encoder.features.shape, "effect sizes"
        )
        check_consistent(self.effect_sizes >= 0, "effect sizes")
        for network in self.networks:
            network.validate_fields(self.encoder, self.n_outputs)
