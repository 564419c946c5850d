"""`LinkedForest`: a forest that averages on the response scale, inside a link-scale stack."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.losses.base import Loss
from pathstack.models.base import Model, check_array_field, check_consistent, validate_model
from pathstack.models.trees import TreeEnsemble
from pathstack.utils.arrays import FloatArray


@dataclass(frozen=True)
class LinkedForest(Model):
    """`intercept + sum(weights[m] * link(member m))`, where the members share their trees.

    Attributes
    ----------
    trees : TreeEnsemble
        Its outputs are the response-scale predictions of each member in turn, of shape
        (n_rows, n_members * n_outputs).
    weights : ndarray of shape (n_members,)
    loss : Loss
        Supplies the link.
    """

    intercept: FloatArray
    trees: TreeEnsemble
    weights: FloatArray
    loss: Loss

    @property
    def prediction_cost(self) -> float:
        return self.trees.prediction_cost

    def _combine_members(self, means: FloatArray) -> FloatArray:
        raw = self.loss.apply_link(means.reshape(len(means), len(self.weights), self.n_outputs))
        return (raw * self.weights[:, None]).sum(axis=1)

    def predict(self, X: FloatArray) -> FloatArray:
        return self._combine_members(self.trees.predict(X)) + self.intercept

    def scale_output(self, factor: float) -> Self:
        return replace(self, intercept=factor * self.intercept, weights=factor * self.weights)

    def describe_size(self) -> str:
        return self.trees.describe_size()

    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        """Apply the link to each tree separately, which approximates the forest."""
        n_trees = self.trees.n_trees
        values = self._combine_members(self.trees.value * n_trees) / n_trees
        return replace(self.trees, value=values).compute_effect_sizes(n_features)

    def validate_fields(self, schema: Schema) -> None:
        check_array_field(self.weights, np.float64, (self.weights.size,), "forest weights")
        n_values = len(self.weights) * self.n_outputs
        validate_model(self.trees, schema, n_values)
        check_consistent(self.trees.value.shape[1] == n_values, "forest outputs")
        check_consistent(self.loss.n_outputs == self.n_outputs, "forest outputs")
