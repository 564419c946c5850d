"""Partial dependence plots, one panel per column."""

import math
import textwrap
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from pathstack.data.schema import Column
from pathstack.fitted_stack import FittedStack
from pathstack.inspection.partial_dependence import PartialDependence, compute_partial_dependence
from pathstack.inspection.ranking import rank_nonzero
from pathstack.report.plots.labels import describe_prediction, format_value, shorten_text
from pathstack.report.plots.options import find_class_index, get_rows_to_explain
from pathstack.report.plots.style import (
    BLUE,
    FIGURE_SIZE,
    FONT_SIZE,
    GRAY,
    SLANTED_LABELS,
    use_suffix_labels,
)
from pathstack.utils.arrays import FloatArray
from pathstack.utils.messages import suggest_names

_DEFAULT_FEATURE_COUNT = 6
MAX_CLASS_COUNT = 10  # the length of matplotlib's color cycle
_PANEL_SIZE = (3.1, 2.7)


def configure_figure(stack: FittedStack, features: Any = None, **options: Any) -> dict[str, Any]:
    row_count, column_count = _get_grid_shape(len(_resolve_features(stack, features)))
    size = (_PANEL_SIZE[0] * column_count + 0.4, _PANEL_SIZE[1] * row_count + 0.2)
    return {"figsize": FIGURE_SIZE if column_count == 1 else size, "layout": "constrained"}


def plot_partial_dependence(
    stack: FittedStack, ax: Any, X: Any = None, features: Any = None, target_class: Any = None
) -> None:
    """Plot the mean prediction for the rows of `X` against each of `features`, on one scale.

    `features` is a column's name or index, or a list of them; by default the six most important.
    A calendar feature, such as "date (weekday)", can be named like a column.
    With more than two classes, each has a curve unless `target_class` selects one.
    """
    indices, rows = _resolve_features(stack, features), get_rows_to_explain(stack, X)
    class_index = find_class_index(stack, target_class)
    row_count, column_count = _get_grid_shape(len(indices))
    panels = [ax]
    if len(indices) > 1:
        grid = ax.get_subplotspec().subgridspec(row_count, column_count)
        ax.set_subplotspec(grid[0])
        panels += [ax.figure.add_subplot(grid[k], sharey=ax) for k in range(1, len(indices))]
    y_label = textwrap.fill(
        f"Mean {describe_prediction(stack, class_index)}", 45 if len(indices) == 1 else 26
    )
    for position, (panel, feature) in enumerate(zip(panels, indices)):
        if features is None and np.isnan(rows[:, feature]).all():
            _draw_empty_panel(panel, stack.schema.columns[feature])
        else:
            curve = compute_partial_dependence(stack, rows, feature)
            _draw_curves(panel, curve, _select_series(stack, curve, class_index))
        if position % column_count == 0:
            panel.set_ylabel(y_label, fontsize=FONT_SIZE)
        panel.tick_params(labelsize=FONT_SIZE, labelleft=position % column_count == 0)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="y", color="#e6e9ed", lw=0.6)
    use_suffix_labels(ax.yaxis, 5)
    lines = max((panel.lines for panel in panels), key=len)
    if len(lines) > 1:
        low, high = ax.get_ylim()
        ax.set_ylim(low, high + 0.12 * (high - low) * len(lines[:5]))  # room for the legend
        labels = [line.get_label() for line in lines]
        ax.legend(lines, labels, fontsize=8, loc="upper left", ncols=(len(labels) + 4) // 5)


def _get_grid_shape(panel_count: int) -> tuple[int, int]:
    column_count = 2 if panel_count == 4 else min(panel_count, 3)
    return math.ceil(panel_count / column_count), column_count


def _resolve_features(stack: FittedStack, features: Any) -> list[int]:
    if features is None:
        sizes = stack.model.compute_effect_sizes(len(stack.schema.columns))
        return rank_nonzero(sizes)[:_DEFAULT_FEATURE_COUNT].tolist() or [0]
    names, indices = stack.schema.names, []
    for feature in [features] if isinstance(features, str | Integral) else features:
        if isinstance(feature, Integral) and 0 <= int(feature) < len(names):
            indices.append(int(feature))
        elif feature in names:
            indices.append(names.index(feature))
        else:
            hint = suggest_names(str(feature), names)
            raise ValueError(f"features has {feature!r}, which is not a column. {hint}")
    if not indices:
        raise ValueError("features must name at least one column.")
    return indices


def _select_series(
    stack: FittedStack, curve: PartialDependence, class_index: int | None
) -> list[tuple[str, FloatArray]]:
    """Return the label and the values of each line to draw."""
    if stack.classes is None:
        return [("", curve.means)]
    if class_index is None and len(stack.classes) > MAX_CLASS_COUNT:
        raise ValueError(f"With more than {MAX_CLASS_COUNT} classes, pass one as target_class.")
    indices = range(len(stack.classes)) if class_index is None else [class_index]
    return [(shorten_text(str(stack.classes[k]), 18), curve.means[:, k]) for k in indices]


def _draw_empty_panel(ax: Any, column: Column) -> None:
    ax.text(0.5, 0.5, "Missing in every row", transform=ax.transAxes, ha="center", color=GRAY)
    ax.set(xlabel=shorten_text(column.name), xticks=[])


def _draw_curves(ax: Any, curve: PartialDependence, series: list[tuple[str, FloatArray]]) -> None:
    column, x, deciles = curve.column, curve.grid, curve.deciles
    style: dict[str, Any] = {"marker": "o" if len(x) <= 12 else "", "ms": 4}
    if column.categories or column.kind == "boolean":
        labels = [shorten_text(format_value(column, code), 16) for code in x]
        x, style = np.arange(len(x), dtype=float), {"marker": "o", "ls": ""}
        is_crowded = len(labels) * max(map(len, labels)) > 32
        ax.set_xticks(x, labels, **(SLANTED_LABELS if is_crowded else {}))
        ax.set_xlim(-0.5, len(x) - 0.5)
    elif column.kind == "date":
        x, deciles = x.astype("datetime64[s]"), deciles.astype("datetime64[s]")
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=6))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        ax.xaxis.get_major_locator().set_params(integer=column.is_integer)
        use_suffix_labels(ax.xaxis, 5)
    for index, (label, means) in enumerate(series):
        ax.plot(x, means, color=BLUE if len(series) == 1 else f"C{index}", label=label, **style)
    if len(deciles):
        ax.vlines(deciles, 0, 0.03, transform=ax.get_xaxis_transform(), color=GRAY, lw=0.8)
    ax.set_xlabel(shorten_text(column.name))
