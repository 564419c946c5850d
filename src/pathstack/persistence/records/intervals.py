"""The fields of prediction intervals."""

from pathstack.models.intervals.model import Extrapolation, Intervals, NovelRows
from pathstack.models.intervals.pearson import PearsonQuantiles
from pathstack.models.intervals.residuals import ResidualQuantiles
from pathstack.persistence.records.linear import FUNCTION
from pathstack.persistence.serialization import (
    ARRAY,
    BOOLEAN,
    INTEGER,
    NUMBER,
    Field,
    ListOf,
    Nullable,
    Record,
    Tagged,
)

ERROR_DISTRIBUTIONS = frozendict(
    residuals=Record(
        ResidualQuantiles,
        Field("probabilities", ARRAY),
        Field("quantiles", ARRAY),
        Field("scale_functions", ListOf(FUNCTION)),
        Field("weight_exponent", NUMBER, is_optional=True),
        Field("reference_weight", NUMBER, is_optional=True),
    ),
    pearson=Record(
        PearsonQuantiles,
        Field("power", NUMBER),
        Field("log_means", ARRAY),
        Field("zero_fractions", ARRAY),
        Field("probabilities", ARRAY),
        Field("quantiles", ARRAY),
        Field("is_count", BOOLEAN),
    ),
)
ERROR_DISTRIBUTION = Tagged(lambda: ERROR_DISTRIBUTIONS)
NOVEL_ROWS = Record(
    NovelRows,
    Field("feature", INTEGER),
    Field("threshold", NUMBER),
    Field("horizon", NUMBER),
    Field("errors", ERROR_DISTRIBUTION),
)
EXTRAPOLATION = Record(
    Extrapolation,
    Field("features", ARRAY),
    Field("lower", ARRAY),
    Field("upper", ARRAY),
    Field("slopes", ARRAY),
)
INTERVALS = Record(
    Intervals,
    Field("errors", ERROR_DISTRIBUTION),
    Field("novel_rows", Nullable(NOVEL_ROWS), is_optional=True),
    Field("extrapolation", Nullable(EXTRAPOLATION), is_optional=True),
)
