"""`SumModel`: the sum of models of different types. Without parts it is a constant."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from pathstack.data.schema import Schema
from pathstack.models.base import Model, check_consistent, validate_model
from pathstack.utils.arrays import FloatArray
from pathstack.utils.messages import format_count


@dataclass(frozen=True)
class SumModel(Model):
    intercept: FloatArray
    summands: tuple[Model, ...] = ()

    @property
    def parts(self) -> tuple[Model, ...]:
        return self.summands

    @property
    def prediction_cost(self) -> float:
        return sum(part.prediction_cost for part in self.parts)

    @property
    def needs_table(self) -> bool:
        return any(part.needs_table for part in self.parts)

    def scale_output(self, factor: float) -> Self:
        summands = tuple(part.scale_output(factor) for part in self.parts)
        return replace(self, intercept=factor * self.intercept, summands=summands)

    def predict(self, X: FloatArray) -> FloatArray:
        return self.predict_table(X, None)

    def predict_table(self, X: FloatArray, table: Any) -> FloatArray:
        raw = np.full((len(X), self.n_outputs), self.intercept)
        for part in self.parts:
            raw += part.predict_table(X, table)
        return raw

    def describe_size(self) -> str:
        groups: defaultdict[Hashable, list[Model]] = defaultdict(list)
        for part in self.parts:
            groups[type(part) if part.count_components() else id(part)].append(part)
        return " + ".join(map(_describe_group, groups.values())) or "a constant"

    def compute_effect_sizes(self, n_features: int) -> FloatArray:
        sizes = (part.compute_effect_sizes(n_features) for part in self.parts)
        return sum(sizes, np.zeros(n_features))

    def validate_fields(self, schema: Schema) -> None:
        for part in self.parts:
            check_consistent(not isinstance(part, SumModel), "sum of models")
            validate_model(part, schema, self.n_outputs)


def _describe_group(models: list[Model]) -> str:
    if len(models) == 1:
        return models[0].describe_size()
    counts, nouns = zip(*filter(None, (model.count_components() for model in models)))
    return format_count(sum(counts), nouns[0])


def add_models(models: Iterable[Model]) -> Model:
    """Return the simplest model that equals the sum of one or more `models`."""
    models = list(models)
    intercept = np.zeros(models[0].n_outputs)
    mergeable: defaultdict[Hashable, list[Any]] = defaultdict(list)
    for model in models:
        if isinstance(model, SumModel):
            intercept += model.intercept
        for part in model.parts:
            mergeable[part.merge_key].append(part)
    parts = [
        group[0].merge_models(group) if len(group) > 1 else group[0] for group in mergeable.values()
    ]
    if len(parts) == 1 and not parts[0].needs_table:
        single: Model = replace(parts[0], intercept=parts[0].intercept + intercept)
        return single
    return SumModel(intercept, tuple(parts))
