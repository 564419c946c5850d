"""The fields of boosted trees."""

from pathstack.models.binned_features import BinnedFeature
from pathstack.models.boosted_trees import BoostedTrees, ExponentiatedTrees
from pathstack.persistence.serialization import (
    ARRAY,
    INTEGER,
    NUMBER,
    Field,
    ListOf,
    Nullable,
    Record,
)

BINNED_FEATURE = Record(
    BinnedFeature,
    Field("feature", INTEGER),
    Field("edges", ARRAY),
    Field("missing_bin", INTEGER),
    Field("partner", INTEGER),
    Field("partner_coef", NUMBER),
    Field("category_scores", Nullable(ARRAY)),
)
BOOSTED_TREES = Record(
    BoostedTrees,
    Field("intercept", ARRAY),
    Field("features", ListOf(BINNED_FEATURE)),
    Field("splits", ARRAY),
    Field("split_offsets", ARRAY),
    Field("leaf_values", ARRAY),
    Field("tree_weights", ARRAY),
    Field("effect_sizes", ARRAY),
)
EXPONENTIATED_TREES = Record(
    ExponentiatedTrees,
    Field("intercept", ARRAY),
    Field("multiplier", NUMBER),
    Field("trees", BOOSTED_TREES),
)
