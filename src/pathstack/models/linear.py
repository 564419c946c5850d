"""`LinearModel`: an intercept and coefficients, in the user's units."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.models.base import Model, check_array_field, check_consistent
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.messages import format_count

_ADDITIVE_FIELDS = (
    "intercept", "coefficients", "missing_effects", "category_effects", "effect_sizes",
)  # fmt: skip


def compute_category_offsets(schema: Schema) -> tuple[IntArray, int]:
    """Return the index of each feature's first category effect, and the number of effects."""
    sizes = np.where(schema.category_counts > 0, schema.category_counts + 1, 0)
    return np.where(sizes > 0, np.cumsum(sizes) - sizes, -1), int(sizes.sum())


@dataclass(frozen=True)
class Term:
    """The coefficient of a feature's value, of one of its categories, or of its being missing."""

    name: str
    column: int
    coefficient: float
    category: str | None = None
    is_missing_indicator: bool = False


@dataclass(frozen=True)
class LinearModel(Model):
    """A linear model of the encoded table.

    Attributes
    ----------
    coefficients : ndarray of shape (n_features, n_outputs)
        Of numeric features; 0 for the others.
    fill_values : ndarray of shape (n_features,)
        What a missing numeric value counts as.
    missing_effects : ndarray of shape (n_features, n_outputs)
        Added where a value of any type is missing.
    category_offsets : ndarray of shape (n_features,)
        The index of the feature's first row in `category_effects`; -1 without categories.
    category_effects : ndarray of shape (n_effects, n_outputs)
        Each feature has a row per category, and then a row of zeros for unseen categories.
    effect_sizes : ndarray of shape (n_features,)
        The standard deviation of each feature's effect over the training rows.
    shrinkage : ndarray of shape (n_features,) or None
        The multiplier by which the stack shrinks each feature's effect; None if it is unknown.
    """

    intercept: FloatArray
    coefficients: FloatArray
    fill_values: FloatArray
    missing_effects: FloatArray
    category_offsets: IntArray
    category_effects: FloatArray
    effect_sizes: FloatArray
    shrinkage: FloatArray | None = None

    @property
    def prediction_cost(self) -> float:
        return 0.0

    @property
    def merge_key(self) -> Hashable:
        return LinearModel, self.fill_values.tobytes()

    @classmethod
    def merge_models(cls, models: Sequence[Self]) -> Self:
        sums: dict[str, Any] = {
            name: sum(getattr(model, name) for model in models) for name in _ADDITIVE_FIELDS
        }
        multipliers = [model.shrinkage for model in models if model.shrinkage is not None]
        shrinkage = np.sum(multipliers, axis=0) if len(multipliers) == len(models) else None
        return replace(models[0], shrinkage=shrinkage, **sums)

    def scale_output(self, factor: float) -> Self:
        scaled: dict[str, Any] = {name: factor * getattr(self, name) for name in _ADDITIVE_FIELDS}
        scaled["effect_sizes"] = np.abs(scaled["effect_sizes"])
        shrinkage = None if self.shrinkage is None else factor * self.shrinkage
        return replace(self, shrinkage=shrinkage, **scaled)

    @cached_property
    def _categorical_features(self) -> list[int]:
        return np.flatnonzero(self.category_offsets >= 0).tolist()

    def predict(self, X: FloatArray) -> FloatArray:
        raw = X @ self.coefficients
        if math.isnan(np.add.reduce(raw, axis=None)):
            is_missing = np.isnan(X)
            raw = np.where(is_missing, self.fill_values, X) @ self.coefficients
            raw += is_missing @ self.missing_effects
        for feature in self._categorical_features:
            # A missing value reads the row before the offset, which is a row of zeros.
            codes = np.fmax(X[:, feature], -1).astype(np.int64)
            raw += self.category_effects.take(codes + self.category_offsets[feature], axis=0)
        raw += self.intercept
        return raw

    def list_terms(self, schema: Schema, output: int = 0) -> list[Term]:
        """Return the terms of one output: features in order, and then missing-value indicators."""
        terms = []
        for index, column in enumerate(schema.columns):
            if column.categories:
                effects = self.category_effects[self.category_offsets[index] :, output]
                terms += [
                    Term(f"{column.name}[{category}]", index, float(effect), category)
                    for category, effect in zip(column.categories, effects)
                ]
            else:
                terms.append(Term(column.name, index, float(self.coefficients[index, output])))
        missing_effects = self.missing_effects[:, output].tolist()
        return terms + [
            Term(f"{column.name} is missing", index, missing_effects[index], None, True)
            for index, column in enumerate(schema.columns)
            if column.missing_count
        ]

    def describe_size(self) -> str:
        used_count = int(np.count_nonzero(self.effect_sizes))
        return f"a linear model in {format_count(used_count, 'feature')}"

    def count_components(self) -> tuple[int, str]:
        return 1, "linear model"

    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        return self.effect_sizes

    def validate_fields(self, schema: Schema) -> None:
        offsets, n_effects = compute_category_offsets(schema)
        for array in (self.fill_values, self.effect_sizes):
            check_array_field(array, np.float64, offsets.shape, "coefficients")
        if self.shrinkage is not None:
            check_array_field(self.shrinkage, np.float64, offsets.shape, "shrinkage")
        for array in (self.coefficients, self.missing_effects):
            check_array_field(array, np.float64, (len(offsets), self.n_outputs), "coefficients")
        check_array_field(self.category_offsets, np.int64, offsets.shape, "categories")
        check_array_field(
            self.category_effects, np.float64, (n_effects, self.n_outputs), "categories"
        )
        check_consistent(self.category_offsets == offsets, "categories")
