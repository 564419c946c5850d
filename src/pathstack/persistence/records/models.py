"""The types of model that a file can hold."""

from pathstack.models.sum import SumModel
from pathstack.persistence.records.boosted_trees import BOOSTED_TREES, EXPONENTIATED_TREES
from pathstack.persistence.records.kernel import KERNEL
from pathstack.persistence.records.linear import ADDITIVE, BLEND, LINEAR
from pathstack.persistence.records.neural import NEURAL
from pathstack.persistence.records.trees import LINKED_FOREST, TREES
from pathstack.persistence.serialization import (
    ARRAY,
    Field,
    ListOf,
    Record,
    Tagged,
)

MODEL = Tagged(lambda: MODELS)
SUM = Record(
    SumModel,
    Field("intercept", ARRAY),
    Field("parts", ListOf(MODEL), attribute="summands"),
)
MODELS: frozendict[str, Record] = frozendict(
    additive=ADDITIVE,
    blend=BLEND,
    boosted_trees=BOOSTED_TREES,
    exponentiated_trees=EXPONENTIATED_TREES,
    kernel=KERNEL,
    linear=LINEAR,
    linked_forest=LINKED_FOREST,
    neural=NEURAL,
    sum=SUM,
    trees=TREES,
)
