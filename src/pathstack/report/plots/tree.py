"""The plot of a single tree: the root on top, and each branch labelled with its condition."""

import math
import textwrap
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from pathstack.fitted_stack import FittedStack
from pathstack.inspection.constraints import format_split_predicate, is_written_as_complement
from pathstack.inspection.nodes import (
    Node,
    compute_threshold_digits,
    get_single_tree,
    list_nodes,
    predict_nodes,
)
from pathstack.report.plots.labels import describe_prediction, shorten_text
from pathstack.report.plots.style import GRAY, LIGHT_GRAY
from pathstack.report.plots.tree_layout import TreeLayout, compute_layout
from pathstack.utils.arrays import FloatArray
from pathstack.utils.messages import escape_control_characters
from pathstack.utils.number_format import format_distinct_numbers

_MAX_UNTRUNCATED_LEAF_COUNT = 16
_DEFAULT_DEPTH = 3
_MAX_LEAF_COUNT = 128

# Lengths are in points.
_FONT_SIZE, _CAPTION_FONT_SIZE, _TITLE_FONT_SIZE = 8.0, 7.5, 10.0
_LINE_SPACING = 1.25
_WIDTH_ALLOWANCE = 1.04  # hinting widens glyphs at low resolutions
_BOX_PADDING = 0.3  # relative to the font size
_PAGE_WIDTH, _MIN_WIDTH = 468.0, 340.0
_MAX_SCALE = 1.25
_TITLE_HEIGHT, _MARGIN = 24.0, 6.0
_POINTS_PER_INCH = 72
_BINARY_COLORS = LinearSegmentedColormap.from_list("", ["#f2b183", "#ffffff", "#86b7de"])


@dataclass(frozen=True)
class _Diagram:
    """`texts` has each node's branch label, box text and split column."""

    nodes: list[Node]
    texts: list[tuple[str, str, str]]
    colors: FloatArray
    layout: TreeLayout
    title: str
    caption: str
    width: float
    height: float


def configure_figure(stack: FittedStack, depth: int | str | None = "auto") -> dict[str, Any]:
    diagram = _build_diagram(stack, depth)
    scale = min(max(_PAGE_WIDTH / diagram.width, 1.0), _MAX_SCALE)
    size = np.array([diagram.width, diagram.height]) * scale + (0, _TITLE_HEIGHT)
    return {"figsize": tuple(size / _POINTS_PER_INCH), "layout": "none"}


def plot_tree(stack: FittedStack, ax: Any, depth: int | str | None = "auto") -> None:
    """Draw the tree down to `depth`. "auto" is all of it up to 16 leaves, and otherwise 3."""
    diagram = _build_diagram(stack, depth)
    layout, figure = diagram.layout, ax.get_figure(root=True)
    ax.set_axis_off()
    if len(figure.axes) == 1:
        ax.set_position([0, 0, 1, 1 - _TITLE_HEIGHT / _POINTS_PER_INCH / figure.get_figheight()])
    available = ax.get_window_extent().size / figure.dpi * _POINTS_PER_INCH
    scale = min(available[0] / diagram.width, available[1] / diagram.height, _MAX_SCALE)
    style = {
        "ha": "center",
        "va": "center",
        "fontsize": scale * _FONT_SIZE,
        "linespacing": _LINE_SPACING,
    }
    text_background = {"fc": "white", "lw": 0, "pad": 0.5}
    for k, (node, (label, content, name)) in enumerate(zip(diagram.nodes, diagram.texts)):
        x, parent = layout.x[k], layout.parents[k]
        if parent >= 0:
            ys = [layout.box_y[parent], layout.branch_y[k], layout.branch_y[k], layout.box_y[k]]
            ax.plot([layout.x[parent], layout.x[parent], x, x], ys, color=GRAY, lw=0.8 * scale)
            ax.text(x, layout.label_y[k], label, bbox=text_background, **style)
        box = {
            "boxstyle": f"round,pad={_BOX_PADDING}",
            "fc": diagram.colors[k],
            "ec": LIGHT_GRAY if name else "black",
            "lw": 0.6 * scale,
            "ls": "--" if node.hidden_leaf_count else "-",
        }
        ax.text(x, layout.box_y[k], content, bbox=box, **style)
        if name:
            ax.text(x, layout.name_y[k], name, bbox=text_background, weight="bold", **style)
    caption_style = style | {
        "va": "top",
        "fontsize": scale * _CAPTION_FONT_SIZE,
        "color": "#444c55",
    }
    ax.text(layout.width / 2, layout.height + 2 * _MARGIN, diagram.caption, **caption_style)
    ax.set_title(diagram.title, fontsize=min(scale, 1.0) * _TITLE_FONT_SIZE)
    ax.set_xlim((layout.width - diagram.width) / 2, (layout.width + diagram.width) / 2)
    ax.set_ylim(diagram.height - _MARGIN, -_MARGIN)


def _build_diagram(stack: FittedStack, depth: Any) -> _Diagram:
    tree = get_single_tree(stack.model)
    if depth == "auto":
        depth = None if tree.n_leaves <= _MAX_UNTRUNCATED_LEAF_COUNT else _DEFAULT_DEPTH
    nodes = list_nodes(tree, stack.schema, depth)
    if (leaf_count := (len(nodes) + 1) // 2) > _MAX_LEAF_COUNT:
        raise ValueError(
            f"depth={depth} would draw {leaf_count:,} leaves, and the limit is {_MAX_LEAF_COUNT}. "
            "Use a smaller depth, or rules()."
        )
    predictions, colors = _format_predictions(stack, predict_nodes(stack, tree, nodes))
    texts = _format_texts(nodes, predictions)
    depths, sizes = [node.depth for node in nodes], _measure_nodes(texts)
    layout = compute_layout(depths, sizes, stagger=False)
    if layout.width > _PAGE_WIDTH:
        staggered = compute_layout(depths, sizes, stagger=True)
        layout = staggered if staggered.width < 0.95 * layout.width else layout

    title = f"Predicting {shorten_text(stack.target_name)}: {tree.describe_size()}"
    if any(node.hidden_leaf_count for node in nodes):
        title += f", drawn to depth {depth}"
    width = max(layout.width, _MIN_WIDTH, _measure_text(title, _TITLE_FONT_SIZE)[0]) + 2 * _MARGIN
    caption = textwrap.fill(_format_caption(stack), int(width / (0.56 * _CAPTION_FONT_SIZE)))
    height = layout.height + _measure_text(caption, _CAPTION_FONT_SIZE)[1] + 4 * _MARGIN
    return _Diagram(nodes, texts, colors, layout, title, caption, width, height)


def _format_caption(stack: FittedStack) -> str:
    if stack.classes is None:
        content = f"the {describe_prediction(stack)}"
    elif len(stack.classes) == 2:
        content = f"the predicted class, the {describe_prediction(stack, 1)}"
    else:
        content = "the predicted class, its probability"
    return (
        f"Each box shows {content} and the number of training rows, n. Values are shrunk toward "
        "those of the nodes above, so they differ from the observed ones."
    )


def _format_predictions(
    stack: FittedStack, predictions: FloatArray
) -> tuple[list[str], FloatArray]:
    """Return each node's prediction as text, and its fill color."""
    if stack.classes is None:
        fractions = (predictions - predictions.min()) / (np.ptp(predictions) or 1.0)
        return format_distinct_numbers(predictions), colormaps["Blues"](0.03 + 0.5 * fractions)
    class_indices = predictions.argmax(axis=1)
    if len(stack.classes) == 2:
        probabilities, colors = predictions[:, 1], _BINARY_COLORS(predictions[:, 1])
    else:
        probabilities = predictions.max(axis=1)
        hues = colormaps["tab10"](np.unique(class_indices, return_inverse=True)[1] % 10)
        colors = 1 - (1 - hues) * 0.6 * probabilities[:, None] ** 1.5
    labels = [shorten_text(str(label), 16) for label in stack.classes[class_indices]]
    decimals = 2 if np.ptp(probabilities) > 0.2 else 3
    return [f"{label}\n{p:.{decimals}f}" for label, p in zip(labels, probabilities)], colors


def _format_texts(nodes: list[Node], predictions: list[str]) -> list[tuple[str, str, str]]:
    digits, texts = compute_threshold_digits(nodes), []
    for node, next_node, prediction in zip(nodes, [*nodes[1:], nodes[0]], predictions):
        content, name = f"{prediction}\nn={node.row_count:,}", ""
        if node.hidden_leaf_count:
            content += f"\n{node.hidden_leaf_count:,} leaves"
        if next_node.constraint is not None and next_node.depth > node.depth:
            name = textwrap.fill(escape_control_characters(next_node.constraint.column.name), 18)
        texts.append((_format_branch_label(node, digits), content, name))
    return texts


def _format_branch_label(node: Node, digits: dict[str, int]) -> str:
    if node.constraint is None:
        return ""
    constraint, condition = node.constraint, node.constraint.condition
    if constraint.is_missing_only:
        return "missing"
    if is_written_as_complement(condition):
        label = "all others"  # the sibling lists its categories
    elif condition.categories:
        label = _wrap_categories(condition.categories)
    else:
        present = replace(constraint, includes_missing=False)
        label = format_split_predicate(present, digits[condition.column.name])
        label = label.replace("<=", "\N{LESS-THAN OR EQUAL TO}")
        label = label.replace(">=", "\N{GREATER-THAN OR EQUAL TO}")
    return f"{label}\nor missing" if constraint.includes_missing else label


def _wrap_categories(categories: tuple[str, ...]) -> str:
    """Return a block about twice as wide as it is high, with line breaks between categories."""
    first, *others = map(escape_control_characters, categories)
    line_length = max(2 * math.sqrt(len(", ".join(categories))), 14)
    lines = [first]
    for category in others:
        if len(lines[-1]) + len(", ") + len(category) <= line_length:
            lines[-1] += f", {category}"
        else:
            lines.append(category)
    return ",\n".join(lines)


def _measure_nodes(texts: list[tuple[str, str, str]]) -> FloatArray:
    weights = ("normal", "normal", "bold")
    sizes = np.array(
        [
            [_measure_text(text, _FONT_SIZE, weight) for text, weight in zip(node, weights)]
            for node in texts
        ]
    )
    sizes[:, 1] += 2 * _BOX_PADDING * _FONT_SIZE
    return sizes


def _measure_text(text: str, font_size: float, weight: str = "normal") -> tuple[float, float]:
    """Return the width and the height in points."""
    font, lines = FontProperties(size=font_size, weight=weight), text.splitlines()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph ")  # drawing reports these, if they matter
        widths = [
            text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines
        ]
    return _WIDTH_ALLOWANCE * max(widths, default=0.0), len(lines) * font_size * _LINE_SPACING
