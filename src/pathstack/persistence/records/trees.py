"""The fields of tree models."""

from pathstack.models.linked_forest import LinkedForest
from pathstack.models.trees import TreeEnsemble
from pathstack.persistence.records.losses import LOSS
from pathstack.persistence.serialization import ARRAY, Field, Nullable, Record

TREES = Record(
    TreeEnsemble,
    Field("intercept", ARRAY),
    Field("roots", ARRAY),
    Field("feature", ARRAY),
    Field("threshold", ARRAY),
    Field("left", ARRAY),
    Field("missing_go_to_left", ARRAY),
    Field("category_offset", ARRAY),
    Field("category_scores", ARRAY),
    Field("value", ARRAY),
    Field("node_weight", ARRAY),
    Field("redundancy", ARRAY),
    Field("first_output", ARRAY),
    Field("observed_mean", Nullable(ARRAY), is_optional=True),
    Field("row_count", Nullable(ARRAY), is_optional=True),
)
LINKED_FOREST = Record(
    LinkedForest,
    Field("intercept", ARRAY),
    Field("trees", TREES),
    Field("weights", ARRAY),
    Field("loss", LOSS),
)
