"""The fields of linear, blend and additive models."""

from pathstack.models.additive import AdditiveModel, PiecewiseLinear
from pathstack.models.blend import BlendModel
from pathstack.models.linear import LinearModel
from pathstack.persistence.serialization import (
    ARRAY,
    INTEGER,
    NUMBER,
    STRING,
    Field,
    ListOf,
    Nullable,
    Record,
)

LINEAR = Record(
    LinearModel,
    Field("intercept", ARRAY),
    Field("coefficients", ARRAY),
    Field("fill_values", ARRAY),
    Field("missing_effects", ARRAY),
    Field("category_offsets", ARRAY),
    Field("category_effects", ARRAY),
    Field("effect_sizes", ARRAY),
    Field("shrinkage", Nullable(ARRAY), is_optional=True),
)
BLEND = Record(
    BlendModel,
    Field("intercept", ARRAY),
    Field("coefficients", ARRAY),
    Field("link", STRING),
    Field("min_prediction", NUMBER),
    Field("fill_values", ARRAY),
    Field("feature_scales", ARRAY),
)
FUNCTION = Record(
    PiecewiseLinear,
    Field("feature", INTEGER),
    Field("knots", ARRAY),
    Field("values", ARRAY),
    Field("missing_value", NUMBER),
    Field("output", INTEGER),
)
ADDITIVE = Record(
    AdditiveModel,
    Field("intercept", ARRAY),
    Field("functions", ListOf(FUNCTION)),
)
