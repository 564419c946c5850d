"""`AdditiveModel`: a sum of piecewise-linear functions of single features."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.models.base import Model, check_array_field, check_consistent
from pathstack.utils.arrays import FloatArray
from pathstack.utils.messages import format_count


@dataclass(frozen=True)
class PiecewiseLinear:
    """A function of one feature that adds to one output. It is constant beyond its knots."""

    feature: int
    knots: FloatArray
    values: FloatArray
    missing_value: float
    output: int = 0

    def compute_values(self, x: FloatArray) -> FloatArray:
        return np.where(np.isnan(x), self.missing_value, np.interp(x, self.knots, self.values))

    def validate_fields(self, n_features: int, n_outputs: int = 1) -> None:
        check_consistent(0 <= self.feature < n_features and 0 <= self.output < n_outputs, "splines")
        check_consistent(self.knots.size > 0, "splines")
        for array in (self.knots, self.values):
            check_array_field(array, np.float64, (self.knots.size,), "splines")


@dataclass(frozen=True)
class AdditiveModel(Model):
    intercept: FloatArray
    functions: tuple[PiecewiseLinear, ...]

    @property
    def merge_key(self) -> Hashable:
        return AdditiveModel

    @classmethod
    def merge_models(cls, models: Sequence[Self]) -> Self:
        merged: dict[Hashable, PiecewiseLinear] = {}
        for function in (function for model in models for function in model.functions):
            key = (function.feature, function.output, function.knots.tobytes())
            if previous := merged.get(key):
                function = replace(
                    function,
                    values=function.values + previous.values,
                    missing_value=function.missing_value + previous.missing_value,
                )
            merged[key] = function
        return cls(np.sum([model.intercept for model in models], axis=0), tuple(merged.values()))

    def scale_output(self, factor: float) -> Self:
        functions = tuple(
            replace(f, values=factor * f.values, missing_value=factor * f.missing_value)
            for f in self.functions
        )
        return replace(self, intercept=factor * self.intercept, functions=functions)

    def predict(self, X: FloatArray) -> FloatArray:
        raw = np.full((len(X), self.n_outputs), self.intercept)
        for function in self.functions:
            raw[:, function.output] += function.compute_values(X[:, function.feature])
        return raw

    def describe_size(self) -> str:
        return format_count(len(self.functions), "spline")

    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        sizes = np.zeros(n_features)
        for function in self.functions:  # the knots are quantiles of the feature
            sizes[function.feature] += function.values.std()
        return sizes

    def validate_fields(self, schema: Schema) -> None:
        for function in self.functions:
            function.validate_fields(len(schema.columns), self.n_outputs)
