"""The nodes of a single tree in preorder, with the constraints that lead to each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pathstack.data.schema import Schema
from pathstack.fitted_stack import FittedStack
from pathstack.inspection.branches import Branch
from pathstack.inspection.constraints import Constraint, apply_condition
from pathstack.models.base import Model
from pathstack.models.trees import TreeEnsemble
from pathstack.utils.arrays import FloatArray, IntArray, safe_divide
from pathstack.utils.number_format import format_threshold
from pathstack.utils.validation import check_integer

_MIN_DIGITS, _MAX_DIGITS = 4, 17


@dataclass(frozen=True)
class Node:
    """A node of a single tree.

    Attributes
    ----------
    index : int
        The node's index in the tree's arrays.
    constraints : dict
        By feature name, what all the splits above the node require.
    constraint : Constraint or None
        The entry of `constraints` for the feature of the parent's split; None for the root.
    hidden_leaf_count : int
        The number of leaves below the node that the depth limit leaves out.
    """

    index: int
    depth: int
    constraints: dict[str, Constraint]
    constraint: Constraint | None
    row_count: int
    hidden_leaf_count: int


def is_single_tree(model: Model) -> bool:
    """Return whether `model` has rules, a table of leaves and a tree plot."""
    return isinstance(model, TreeEnsemble) and model.n_trees == 1


def get_single_tree(model: Model) -> TreeEnsemble:
    """Return `model`, or raise ValueError unless it is one tree."""
    if isinstance(model, TreeEnsemble) and is_single_tree(model):
        return model
    raise ValueError(
        f"Only a single tree has rules and leaves, and this model is {model.describe_size()}. "
        "Fit a StackedTreeRegressor or a StackedTreeClassifier."
    )


def list_nodes(tree: TreeEnsemble, schema: Schema, depth: int | None = None) -> list[Node]:
    """Return the nodes down to `depth`, each before its children and left before right."""
    check_integer("depth", depth, 0, optional=True)
    row_counts = tree.node_weight if tree.row_count is None else tree.row_count
    nodes = []
    pending: list[tuple[Branch, dict[str, Constraint]]] = [(Branch(0), {})]
    while pending:
        branch, constraints = pending.pop()
        constraint = None
        if branch.condition is not None:
            name = branch.condition.column.name
            constraint = apply_condition(constraints.get(name), branch.condition)
            constraints = constraints | {name: constraint}
        is_truncated = branch.depth == depth and tree.left[branch.node] > 0
        hidden_count = _count_leaves(tree, branch.node) if is_truncated else 0
        row_count = round(float(row_counts[branch.node]))
        nodes.append(
            Node(branch.node, branch.depth, constraints, constraint, row_count, hidden_count)
        )
        if not is_truncated:
            children = branch.get_children(tree, schema)
            pending += [(child, constraints) for child in reversed(children)]
    return nodes


def predict_nodes(stack: FittedStack, tree: TreeEnsemble, nodes: Sequence[Node]) -> FloatArray:
    """Return each node's prediction: shape (n_nodes,), or (n_nodes, n_classes) probabilities.

    Under a nonlinear link only the leaves' values are calibrated, so an inner node gets the
    weighted mean of its leaves' predictions.
    """
    predictions = stack.to_response(tree.value + tree.intercept)
    if stack.loss.link != "identity":
        for level in reversed(list(_iter_levels(tree, 0))):
            splits = level[tree.left[level] > 0]
            left = tree.left[splits]
            left_weights, right_weights = tree.node_weight[[left, left + 1]].astype(np.float64)
            fractions = safe_divide(right_weights, left_weights + right_weights)
            differences = predictions[left + 1] - predictions[left]
            predictions[splits] = predictions[left] + (fractions * differences.T).T
    return predictions[[node.index for node in nodes]]


def compute_threshold_digits(nodes: Sequence[Node]) -> dict[str, int]:
    """Return, by feature name, the significant digits that keep its thresholds distinct."""
    thresholds = defaultdict(set)
    for node in nodes:
        if node.constraint is not None:
            thresholds[node.constraint.column.name].add(node.constraint.condition.threshold)
    return {name: _count_required_digits(values) for name, values in thresholds.items()}


def _count_required_digits(thresholds: set[float]) -> int:
    for digits in range(_MIN_DIGITS, _MAX_DIGITS):
        if len({format_threshold(value, digits) for value in thresholds}) == len(thresholds):
            return digits
    return _MAX_DIGITS


def _count_leaves(tree: TreeEnsemble, node: int) -> int:
    return sum(int(np.count_nonzero(tree.left[level] == 0)) for level in _iter_levels(tree, node))


def _iter_levels(tree: TreeEnsemble, root: int) -> Iterator[IntArray]:
    """Yield the nodes at each depth of the subtree of `root`."""
    level = np.array([root])
    while len(level):
        yield level
        left = tree.left[level]
        level = np.concatenate([left[left > 0], left[left > 0] + 1])
