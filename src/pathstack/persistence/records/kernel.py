"""The fields of kernel models."""

from pathstack.models.kernel import KernelModel
from pathstack.persistence.serialization import (
    ARRAY,
    NUMBER,
    Field,
    Nullable,
    Record,
)

KERNEL = Record(
    KernelModel,
    Field("intercept", ARRAY),
    Field("centers", ARRAY),
    Field("feature_means", ARRAY),
    Field("projection", ARRAY),
    Field("nominal_indices", ARRAY),
    Field("mismatch_penalty", NUMBER),
    Field("dual_coef", ARRAY),
    Field("feature_limits", Nullable(ARRAY)),
)
