from dataclasses import replace

import numpy as np
import pytest

from pathstack.data.schema import Column, Schema
from pathstack.losses.log_loss import LogLoss
from pathstack.models.linked_forest import LinkedForest
from pathstack.models.trees import TreeEnsemble
from pathstack.persistence.records.models import MODEL

SCHEMA = Schema((Column("x"), Column("unused")), True)
X = np.array([[-1.0, 0.0], [1.0, 0.0]])
STUMP = TreeEnsemble(
    intercept=np.zeros(2),
    roots=np.array([0, 3], dtype=np.int32),
    feature=np.zeros(3, dtype=np.int32),
    threshold=np.zeros(3),
    left=np.array([1, 0, 0], dtype=np.int32),
    missing_go_to_left=np.zeros(3, dtype=bool),
    category_offset=np.full(3, -1, dtype=np.int32),
    category_scores=np.zeros(0),
    value=np.array([[0.5, 0.5], [0.2, 0.1], [0.8, 0.9]]),
    node_weight=np.array([2, 1, 1], dtype=np.float32),
    redundancy=np.ones(1),
    first_output=np.zeros(1, dtype=np.int32),
)
FOREST = LinkedForest(np.ones(1), STUMP, np.array([0.5, 2.0]), LogLoss(2))
EFFECT = 0.5 * np.log(4) + 2 * np.log(9)


def test_prediction_is_the_weighted_sum_of_logits():
    np.testing.assert_allclose(FOREST.predict(X)[:, 0], [1 - EFFECT, 1 + EFFECT])
    np.testing.assert_allclose(FOREST.scale_output(0.3).predict(X), 0.3 * FOREST.predict(X))
    np.testing.assert_allclose(FOREST.compute_effect_sizes(2), [EFFECT, 0])


def test_record_restores_the_model():
    restored = MODEL.deserialize_value(MODEL.serialize_value(FOREST))
    restored.validate_fields(SCHEMA)
    np.testing.assert_array_equal(restored.predict(X), FOREST.predict(X))


@pytest.mark.parametrize("changes", [{"weights": np.ones(3)}, {"loss": LogLoss(3)}])
def test_mismatched_outputs_are_rejected(changes):
    with pytest.raises(ValueError, match="inconsistent"):
        replace(FOREST, **changes).validate_fields(SCHEMA)
