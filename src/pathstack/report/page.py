"""The HTML report: one page, with no scripts and no external resources."""

import io
import warnings
from collections.abc import Sequence
from functools import singledispatch
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from pathstack.fitted_stack import FittedStack
from pathstack.inspection.importance import compute_importances
from pathstack.inspection.nodes import is_single_tree
from pathstack.inspection.rules import format_rules
from pathstack.models.base import Model
from pathstack.models.linear import LinearModel
from pathstack.models.trees import TreeEnsemble
from pathstack.report.blocks import (
    Block,
    Gallery,
    Heading,
    Image,
    Paragraph,
    Preformatted,
    render_html,
)
from pathstack.report.plots import get_figure_options, plot_stack
from pathstack.report.plots.method import list_multistep_paths
from pathstack.report.plots.partial_dependence import MAX_CLASS_COUNT
from pathstack.report.sections.accuracy import build_overview
from pathstack.report.sections.data import build_column_table, build_notes
from pathstack.report.sections.method import build_method_sections
from pathstack.report.sections.model import build_model_section

_RULE_DEPTH = 4
_WIDE_KINDS = ("tree", "partial_dependence", "coefficients")
_CAPTIONS = frozendict(
    predictions="Actual against predicted values. Darker squares hold more rows.",
    calibration="Calibration: how often an outcome occurred, against its predicted probability.",
    confusion="Confusion matrix. Darker squares hold a larger share of their actual class.",
    tree="The tree. Follow the branches from the top to read a prediction.",
    coefficients=(
        "The largest effects, with the other columns held fixed. The increase in a numeric column "
        "is about one standard deviation."
    ),
    importance="How much each column moves the predictions. This does not show causation.",
    contributions="How much each column adds to a prediction. Each point is one row.",
    partial_dependence=(
        "Partial dependence: the mean prediction as one column varies and the others keep their "
        "values. Marks on the horizontal axis are deciles."
    ),
    path="Each member's error. A path runs from its simplest member to its most complex.",
    members="The leading members: errors (with 95% intervals, if cross-validated) and weights.",
    shrinkage="A single member includes a step whole or not at all. The stack shrinks each step.",
)


def render_page(stack: FittedStack, notes: Sequence[str], table: Any = None) -> str:
    """Return the report. `table` has the rows to explain, or is None for the summary rows."""
    accuracy_kinds = ["predictions"] if stack.classes is None else ["calibration", "confusion"]
    method_kinds = ["path", "members"]
    if list_multistep_paths(stack):
        method_kinds.append("shrinkage")
    blocks: list[Block] = [
        *build_overview(stack),
        _render_gallery(stack, accuracy_kinds),
        *build_notes(stack),
        *_build_model_blocks(stack.model, stack),
        *_build_explanations(stack, table),
        Heading("The data as read"),
        *map(Paragraph, notes),
        *build_column_table(stack.schema),
        *build_method_sections(stack),
        Heading("How the stack was made"),
        _render_gallery(stack, method_kinds),
    ]
    return render_html("page.jinja", blocks, title=f"{stack.title} for {stack.target_name}")


@singledispatch
def _build_model_blocks(model: Model, stack: FittedStack) -> list[Block]:
    return []


@_build_model_blocks.register
def _build_tree_blocks(model: TreeEnsemble, stack: FittedStack) -> list[Block]:
    if not is_single_tree(model):
        return []
    rules = Preformatted(format_rules(stack, _RULE_DEPTH).splitlines())
    return [Heading("Tree"), _render_gallery(stack, ["tree"]), rules]


@_build_model_blocks.register
def _build_linear_blocks(model: LinearModel, stack: FittedStack) -> list[Block]:
    blocks: list[Block] = [*build_model_section(model, stack)]
    if blocks and model.effect_sizes.any():
        blocks.append(_render_gallery(stack, ["coefficients"]))
    return blocks


def _build_explanations(stack: FittedStack, table: Any) -> list[Block]:
    if not compute_importances(stack).any():
        return []
    images = [_render_image(stack, "importance")]
    blocks: list[Block] = [Heading("How the columns act"), Gallery(images)]
    if stack.background is None or not len(stack.background):
        return blocks
    images.append(_render_image(stack, "contributions", X=table))
    if stack.classes is None or len(stack.classes) <= MAX_CLASS_COUNT:
        images.append(_render_image(stack, "partial_dependence", X=table))
    if table is None:
        text = (
            f"Contributions and partial dependence are for {len(stack.background)} summary rows, "
            "each of which represents a cluster of training rows."
        )
        blocks.append(Paragraph(text, "note"))
    return blocks


def _render_gallery(stack: FittedStack, kinds: Sequence[str]) -> Gallery:
    return Gallery([_render_image(stack, kind) for kind in kinds])


def _render_image(stack: FittedStack, kind: str, **options: Any) -> Image:
    figure, svg = Figure(**get_figure_options(stack, kind, **options)), io.BytesIO()
    # The browser draws the text, so glyphs that matplotlib's font lacks do not matter.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph ")
        plot_stack(stack, kind, figure.add_subplot(), **options)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return Image(svg.getvalue(), _CAPTIONS[kind], kind in _WIDE_KINDS)
