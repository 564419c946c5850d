"""Fitted stacks with fixed numbers, so that snapshots do not depend on the fitting algorithms."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pathstack.data.schema import Column, Schema
from pathstack.fitted_stack import FittedStack
from pathstack.losses.log_loss import LogLoss
from pathstack.losses.squared_error import SquaredError
from pathstack.models.linear import LinearModel, compute_category_offsets
from pathstack.models.trees import TreeEnsemble
from pathstack.results import (
    ClassificationDiagnostics,
    Members,
    PredictionHistogram,
    Reference,
    Scores,
    Validation,
)

SCHEMA = Schema(
    (
        Column("rooms", is_integer=True, is_nonnegative=True),
        Column("area", missing_count=10),
        Column("fuel", "categorical", ("gas", "oil", "wood")),
    ),
    has_names=True,
)
TABLE = pd.DataFrame(
    {
        "rooms": [0, 1, 2, 5],
        "area": [50.0, np.nan, 90.0, 70.0],
        "fuel": ["gas", "oil", "wood", "gas"],
    },
    index=[7, 5, 3, 1],
)


def make_tree(value_scale=1.0):
    """Splits on rooms at 0.5 and 2.5, on area at 80.25, and on fuel between gas and the others."""
    row_count = np.array([100, 20, 80, 50, 30, 20, 30, 10, 20])
    value = value_scale * np.array([[10.0], [4], [11.5], [9], [16], [7], [10.5], [12], [18]])
    return TreeEnsemble(
        intercept=np.zeros(1),
        roots=np.array([0, 9], dtype=np.int32),
        feature=np.array([0, 0, 0, 1, 2, 0, 0, 0, 0], dtype=np.int32),
        threshold=np.array([0.5, 0, 2.5, 80.25, 0.5, 0, 0, 0, 0]),
        left=np.array([1, 0, 3, 5, 7, 0, 0, 0, 0], dtype=np.int32),
        missing_go_to_left=np.zeros(9, dtype=bool),
        category_offset=np.array([-1, -1, -1, -1, 0, -1, -1, -1, -1], dtype=np.int32),
        category_scores=np.array([0.0, 1, 1, 1]),
        value=value,
        node_weight=row_count.astype(np.float32),
        redundancy=np.ones(1),
        first_output=np.zeros(1, dtype=np.int32),
        observed_mean=value + 0.25,
        row_count=row_count,
    )


def make_linear(output_scales=(1.0,)):
    scales = np.array(output_scales)
    return LinearModel(
        intercept=3 * scales,
        coefficients=np.outer([0.5, 0.02, 0], scales),
        fill_values=np.array([2.0, 70, 0]),
        missing_effects=np.outer([0, -0.25, 0], scales),
        category_offsets=compute_category_offsets(SCHEMA)[0],
        category_effects=np.outer([-0.5, 0.25, 1, 0], scales),
        effect_sizes=np.array([1.0, 0.4, 0.6]) * np.linalg.norm(scales),
        shrinkage=np.array([1.0, 0.5, 0.8]),
    )


def make_stack(model, **fields):
    members = [
        Members.from_labels("pruned", ["mean", "2 leaves", "5 leaves"], [1, 2, 5]),
        Members.from_labels("shrunk", ["strong", "weak"], 5),
    ]
    stack = FittedStack(
        title="Stack",
        target_name="price",
        n_rows=100,
        schema=SCHEMA,
        loss=SquaredError(),
        model=model,
        best=model,
        members=Members.from_parts(members),
        weights=np.array([0, 0.25, 0, 0.75, 0]),
        errors=np.array([16, 8, 5, 4.1, 4.5]),
        margins=np.full(5, 0.5),
        best_member=3,
        scores=Scores(4.0, 4.1, 16.0, 0.2, 3.0, "10-fold cross-validation"),
        theory=None,
        intervals=None,
        histogram=PredictionHistogram(np.arange(3.0), np.array([[40, 10], [0, 50]], np.int32)),
        input_limits=None,
        notes=(),
        reference=Reference(2, 5.0, 0.5),
        validation=Validation("shuffled", ""),
        metrics={"mae": 1.5},
        background=np.array([[0, 60, 0], [1, 85, 1], [3, np.nan, 2], [4, 65, 0]]),
        background_weights=np.array([0.1, 0.2, 0.3, 0.4]),
    )
    return replace(stack, **fields)


def make_classifier(model, classes=("no", "yes")):
    class_count = len(classes)
    return make_stack(
        model,
        target_name="sold",
        loss=LogLoss(class_count),
        classes=np.array(list(classes)),
        scores=Scores(0.4, 0.41, 0.64, 0.02, 0.1, "10-fold cross-validation"),
        reference=None,
        histogram=None,
        metrics={"accuracy": 0.8, "auc": 0.9},
        classification=ClassificationDiagnostics(
            10.0 + 30 * np.eye(class_count) + np.tri(class_count, k=-1),
            np.array([[0.2, 0.25, 50], [0.8, 0.75, 50]]),
        ),
    )
