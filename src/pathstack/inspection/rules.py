"""A single tree as indented text."""

from collections.abc import Sequence

from pathstack.fitted_stack import FittedStack
from pathstack.inspection.constraints import format_split
from pathstack.inspection.nodes import (
    Node,
    compute_threshold_digits,
    get_single_tree,
    list_nodes,
    predict_nodes,
)
from pathstack.utils.arrays import FloatArray
from pathstack.utils.messages import escape_control_characters, format_count
from pathstack.utils.number_format import format_distinct_numbers

_MAX_INDENT = 100


def format_rules(stack: FittedStack, depth: int | None) -> str:
    """Return one line per node: its condition, its prediction and its training rows.

    Parameters
    ----------
    depth : int or None
        The greatest depth to show. None shows the whole tree.

    Returns
    -------
    rules : str
        A classifier's nodes show the most probable class and its probability.

    Examples
    --------
    >>> print(format_rules(estimator.stack_, depth=1))  # doctest: +SKIP
    all rows: 56.7 [60 rows]
    |  fuel is oil, wood: 6.7 [30 rows]
    |  fuel is gas: 106.7 [30 rows]
    """
    tree = get_single_tree(stack.model)
    nodes = list_nodes(tree, stack.schema, depth)
    digits = compute_threshold_digits(nodes)
    predictions = _format_predictions(stack, predict_nodes(stack, tree, nodes))
    lines = [_format_node(node, text, digits) for node, text in zip(nodes, predictions)]
    if any(node.hidden_leaf_count for node in nodes):
        lines.append(f"Shown to depth {depth}.")
    return "\n".join(map(escape_control_characters, lines))


def _format_predictions(stack: FittedStack, predictions: FloatArray) -> Sequence[str]:
    if stack.classes is None:
        return format_distinct_numbers(predictions)
    return [f"{stack.classes[row.argmax()]} (p = {row.max():.3f})" for row in predictions]


def _format_node(node: Node, prediction: str, digits: dict[str, int]) -> str:
    condition, size = "all rows", format_count(node.row_count, "row")
    if node.constraint is not None:
        condition = format_split(node.constraint, digits[node.constraint.column.name])
    if node.hidden_leaf_count:
        size += f", {node.hidden_leaf_count:,} leaves below"
    return f"{'|  ' * min(node.depth, _MAX_INDENT)}{condition}: {prediction} [{size}]"
