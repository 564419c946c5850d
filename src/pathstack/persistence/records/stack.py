"""The fields of a fitted stack."""

from pathstack.fitted_stack import FittedStack
from pathstack.persistence.records.intervals import INTERVALS
from pathstack.persistence.records.losses import LOSS
from pathstack.persistence.records.models import MODEL
from pathstack.persistence.records.schema import SCHEMA
from pathstack.persistence.serialization import (
    ARRAY,
    BOOLEAN,
    INTEGER,
    LABELS,
    NUMBER,
    STRING,
    Field,
    ListOf,
    MappingOf,
    Nullable,
    Record,
)
from pathstack.results import (
    ClassificationDiagnostics,
    Members,
    PredictionHistogram,
    Reference,
    Scores,
    Theory,
    Validation,
)

MEMBERS = Record(
    Members,
    Field("path", ListOf(STRING)),
    Field("label", ListOf(STRING)),
    Field("size", ARRAY),
    Field("rss", ARRAY),
    Field("is_nested", ARRAY),
)
SCORES = Record(
    Scores,
    Field("stack", NUMBER),
    Field("best", NUMBER),
    Field("base", NUMBER),
    Field("stack_vs_best", NUMBER),
    Field("stack_vs_base", NUMBER),
    Field("method", STRING),
)
THEORY = Record(
    Theory,
    Field("criterion", NUMBER),
    Field("noise_variance", NUMBER),
    Field("noise_source", STRING),
    Field("unmet_assumption", STRING),
    Field("bound", NUMBER),
)
REFERENCE = Record(
    Reference,
    Field("member", INTEGER),
    Field("error", NUMBER),
    Field("margin", NUMBER),
)
VALIDATION = Record(
    Validation,
    Field("scheme", STRING),
    Field("reason", STRING),
    Field("shuffled_error", NUMBER),
    Field("grouped_error", NUMBER),
)
CLASSIFICATION = Record(
    ClassificationDiagnostics,
    Field("confusion", ARRAY),
    Field("calibration", ARRAY),
)
HISTOGRAM = Record(
    PredictionHistogram,
    Field("edges", ARRAY),
    Field("counts", ARRAY),
)
STACK = Record(
    FittedStack,
    Field("title", STRING),
    Field("target_name", STRING),
    Field("n_rows", INTEGER),
    Field("schema", SCHEMA),
    Field("loss", LOSS),
    Field("model", MODEL),
    Field("best", MODEL),
    Field("members", MEMBERS),
    Field("weights", ARRAY),
    Field("errors", ARRAY),
    Field("margins", ARRAY),
    Field("best_member", INTEGER),
    Field("scores", SCORES),
    Field("theory", Nullable(THEORY)),
    Field("intervals", Nullable(INTERVALS)),
    Field("histogram", Nullable(HISTOGRAM)),
    Field("input_limits", Nullable(ARRAY)),
    Field("notes", ListOf(STRING)),
    Field("classes", Nullable(LABELS), is_optional=True),
    Field("bounds", ListOf(NUMBER), is_optional=True),
    Field("interval_bounds", ListOf(NUMBER), is_optional=True),
    Field("uses_exposure", BOOLEAN, is_optional=True),
    Field("reference", Nullable(REFERENCE), is_optional=True),
    Field("validation", Nullable(VALIDATION), is_optional=True),
    Field("metrics", MappingOf(NUMBER), is_optional=True),
    Field("classification", Nullable(CLASSIFICATION), is_optional=True),
    Field("background", Nullable(ARRAY), is_optional=True),
    Field("background_weights", Nullable(ARRAY), is_optional=True),
)
