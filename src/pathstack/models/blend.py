"""`BlendModel`: a weighted sum, on the link scale, of predictions on the response scale."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.models.base import Model, check_array_field, check_consistent
from pathstack.utils.arrays import FloatArray, fill_missing
from pathstack.utils.messages import format_count

LINKS = ("log", "logit", "softmax")


def transform_predictions(X: FloatArray, link: str, min_prediction: float) -> FloatArray:
    """Apply the link to each value. Softmax scores are log probabilities."""
    if link == "logit":
        probability = np.clip(X, min_prediction, 1 - min_prediction)
        return np.log(probability / (1 - probability))
    return np.log(np.maximum(X, min_prediction))


@dataclass(frozen=True)
class BlendModel(Model):
    """A linear model of transformed features, each of which is another model's prediction.

    Attributes
    ----------
    coefficients : ndarray of shape (n_features, n_outputs)
    link : {"log", "logit", "softmax"}
    min_prediction : float
        Predictions are clipped this far from the ends of the link's domain.
    fill_values : ndarray of shape (n_features,)
        The transformed value that replaces a missing prediction.
    feature_scales : ndarray of shape (n_features,)
        The standard deviation of each transformed feature over the training rows.
    """

    intercept: FloatArray
    coefficients: FloatArray
    link: str
    min_prediction: float
    fill_values: FloatArray
    feature_scales: FloatArray

    @property
    def prediction_cost(self) -> float:
        return 0.0

    def scale_output(self, factor: float) -> Self:
        coefficients = factor * self.coefficients
        return replace(self, intercept=factor * self.intercept, coefficients=coefficients)

    def predict(self, X: FloatArray) -> FloatArray:
        scores = transform_predictions(X, self.link, self.min_prediction)
        return fill_missing(scores, self.fill_values) @ self.coefficients + self.intercept

    def describe_size(self) -> str:
        n_models = int(np.count_nonzero(self.coefficients.any(axis=1))) // self.n_outputs
        return f"a blend of {format_count(n_models, 'model')} on the {self.link} scale"

    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        return np.asarray(self.feature_scales * np.linalg.norm(self.coefficients, axis=1))

    def validate_fields(self, schema: Schema) -> None:
        n_features = len(schema.columns)
        check_consistent(self.link in LINKS and 0 < self.min_prediction < np.inf, "blend")
        check_array_field(self.coefficients, np.float64, (n_features, self.n_outputs), "blend")
        for array in (self.fill_values, self.feature_scales):
            check_array_field(array, np.float64, (n_features,), "blend")
