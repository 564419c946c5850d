"""A single tree's leaves as a table."""

from typing import Any

import numpy as np
lazy import pandas as pd

from pathstack.fitted_stack import FittedStack
from pathstack.inspection.constraints import format_constraint
from pathstack.inspection.nodes import (
    Node,
    compute_threshold_digits,
    get_single_tree,
    list_nodes,
    predict_nodes,
)
from pathstack.models.base import Model

_MIN_THRESHOLD_DIGITS = 6


def get_leaves(stack: FittedStack, model: Model | None = None) -> pd.DataFrame:
    """Return one row per leaf of a single tree, from left to right.

    Parameters
    ----------
    model : Model, default=None
        The tree, such as `stack.best`. None means `stack.model`.

    Returns
    -------
    leaves : DataFrame of shape (n_leaves, n_columns)
        `rule`, `row_count`, `observed_mean` (of the training target; NaN for a file of format 1)
        and `prediction`. For a classifier, `prediction` is the most probable class, and
        `probability_<class>` follows for each class. With two classes `observed_mean` is the
        frequency of the second; with more, there is an `observed_mean_<class>` for each.

    Examples
    --------
    >>> get_leaves(estimator.stack_).sort_values("prediction")  # doctest: +SKIP
    """
    tree = get_single_tree(stack.model if model is None else model)
    nodes = list_nodes(tree, stack.schema)
    digits = compute_threshold_digits(nodes)
    leaves = [node for node in nodes if not tree.left[node.index]]
    predictions = predict_nodes(stack, tree, leaves)
    observed = np.full((len(leaves), tree.n_outputs), np.nan)
    if tree.observed_mean is not None:
        observed = tree.observed_mean[[leaf.index for leaf in leaves]]

    columns: dict[str, Any] = {
        "rule": [_format_rule(leaf, digits) for leaf in leaves],
        "row_count": [leaf.row_count for leaf in leaves],
    }
    if stack.classes is None or tree.n_outputs == 1:
        columns["observed_mean"] = observed[:, 0]
    else:
        columns |= {
            f"observed_mean_{label}": mean for label, mean in zip(stack.classes, observed.T)
        }
    if stack.classes is None:
        columns["prediction"] = predictions
    else:
        columns["prediction"] = stack.classes[predictions.argmax(axis=1)]
        columns |= {f"probability_{label}": p for label, p in zip(stack.classes, predictions.T)}
    return pd.DataFrame(columns).rename_axis("leaf")


def _format_rule(leaf: Node, digits: dict[str, int]) -> str:
    conditions = [
        format_constraint(constraint, max(digits[name], _MIN_THRESHOLD_DIGITS))
        for name, constraint in leaf.constraints.items()
    ]
    return " & ".join(conditions) or "all rows"
