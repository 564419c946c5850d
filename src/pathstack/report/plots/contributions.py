"""Plots of contributions: a beeswarm for many rows, and a waterfall for one."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap

from pathstack.data.schema import Column
from pathstack.fitted_stack import FittedStack
from pathstack.inspection.contributions import Contributions, explain_rows
from pathstack.inspection.partial_dependence import sample_rows
from pathstack.inspection.ranking import rank_nonzero
from pathstack.report.measures import capitalize_first
from pathstack.report.plots.labels import describe_prediction, format_value, shorten_text
from pathstack.report.plots.options import find_class_index, get_rows_to_explain
from pathstack.report.plots.style import BLUE, FONT_SIZE, GRAY, LIGHT_GRAY, ORANGE, label_rows
from pathstack.utils.arrays import FloatArray
from pathstack.utils.number_format import format_number

_ROW_COUNT_RANGE = (20, 200)
_MAX_VALUE_COUNT = 5_000  # a wide table is costly to explain, so fewer of its rows are plotted
_SWARM_BIN_COUNT = 60
_VALUE_COLORS = LinearSegmentedColormap.from_list("", [BLUE, "#b9a9c0", ORANGE]).with_extremes(
    bad="#3d444c"
)


def plot_contributions(
    stack: FittedStack, ax: Any, X: Any = None, most: int | None = 12, target_class: Any = None
) -> None:
    """Plot the contributions of up to 200 rows of `X`, for the `most` columns with the largest.

    With more than two classes, `target_class` defaults to the predicted class for one row, and
    otherwise to the class with the largest contributions.
    """
    row_count = np.clip(_MAX_VALUE_COUNT // len(stack.schema.columns), *_ROW_COUNT_RANGE)
    rows = sample_rows(get_rows_to_explain(stack, X), int(row_count))
    class_index = find_class_index(stack, target_class)
    contributions = explain_rows(stack, rows, stack.model)
    if stack.classes is not None and class_index is None:
        class_index = _choose_class(contributions)
    output = class_index if class_index is not None and stack.loss.n_outputs > 1 else 0
    values, bias = contributions.values[:, :, output], float(contributions.bias[output])
    if class_index == 0 and stack.loss.n_outputs == 1:  # the first of two classes
        values, bias = -values, -bias if stack.loss.link == "logit" else 1 - bias
    shown = rank_nonzero(np.abs(values).mean(axis=0))[:most].tolist()
    quantity = _describe_raw_prediction(stack, class_index)
    if len(rows) == 1:
        _draw_waterfall(stack, ax, rows[0], values[0], bias, shown)
        ax.set_xlabel(capitalize_first(quantity))
    else:
        _draw_beeswarm(stack, ax, rows, values, shown)
        ax.set_xlabel(f"Contribution to {quantity}")


def _choose_class(contributions: Contributions) -> int:
    if len(contributions.values) == 1:
        return int(np.argmax(contributions.values[0].sum(axis=0) + contributions.bias))
    return int(np.abs(contributions.values).sum(axis=(0, 1)).argmax())


def _describe_raw_prediction(stack: FittedStack, class_index: int | None) -> str:
    prediction = describe_prediction(stack, class_index)
    match stack.loss.link:
        case "log":
            return f"log of {prediction}"
        case "logit":
            return prediction.replace("probability", "log odds", 1)
        case "softmax":
            return prediction.replace("probability", "score", 1)
    return prediction


def _draw_waterfall(
    stack: FittedStack, ax: Any, row: FloatArray, values: FloatArray, bias: float, shown: list[int]
) -> None:
    columns = stack.schema.input_columns
    names = [
        f"{shorten_text(columns[k].name, 20)} = {format_value(columns[k], row[k])}" for k in shown
    ]
    changes = values[shown]
    if other_count := np.count_nonzero(values) - len(shown):
        names.append(f"{other_count:,} more")
        changes = np.append(changes, values.sum() - changes.sum())
    totals = bias + np.cumsum([0, *changes])
    positions = label_rows(ax, ["bias", *names, "prediction"])
    colors = [BLUE if change > 0 else ORANGE for change in changes]
    ax.barh(positions[1:-1], changes, left=totals[:-1], height=0.7, color=colors)
    ax.vlines(totals, positions[:-1], positions[1:], color=GRAY, lw=0.7)
    ax.plot(totals[[0, -1]], positions[[0, -1]], "o", color="black", ms=5)
    signed = [f"{'+' if change > 0 else ''}{format_number(change, 3)}" for change in changes]
    labels = [format_number(totals[0]), *signed, format_number(totals[-1])]
    anchors = [totals[0], *np.maximum(totals[:-1], totals[1:]), totals[-1]]
    for label, x, y in zip(labels, anchors, positions):
        ax.annotate(
            label, (x, y), (5, 0), textcoords="offset points", va="center", fontsize=FONT_SIZE
        )
    span = np.ptp(totals) or 1.0
    ax.set_xlim(totals.min() - 0.05 * span, totals.max() + 0.25 * span)


def _draw_beeswarm(
    stack: FittedStack, ax: Any, rows: FloatArray, values: FloatArray, shown: list[int]
) -> None:
    columns = stack.schema.input_columns
    positions = label_rows(ax, [columns[index].name for index in shown])
    ax.axvline(0, color=LIGHT_GRAY, lw=0.8, zorder=0)
    for position, index in zip(positions, shown):
        offsets = _compute_swarm_offsets(values[:, index], float(np.ptp(values)) or 1.0)
        colors = _VALUE_COLORS(_compute_percentiles(columns[index], rows[:, index]))
        ax.scatter(values[:, index], position + offsets, 11, colors, lw=0, alpha=0.85)
    colorbar = ax.figure.colorbar(ScalarMappable(cmap=_VALUE_COLORS), ax=ax, aspect=35, pad=0.02)
    colorbar.set_ticks([0, 1], labels=["low", "high"], fontsize=FONT_SIZE)
    colorbar.set_label(
        "Column value (black: category or missing)", fontsize=FONT_SIZE, labelpad=-14
    )
    colorbar.outline.set_visible(False)


def _compute_swarm_offsets(values: FloatArray, axis_span: float) -> FloatArray:
    """Return vertical offsets that spread the points of each bin evenly around 0."""
    bins = np.floor((values - values.min()) / axis_span * _SWARM_BIN_COUNT).astype(np.int64)
    counts, order = np.bincount(bins), np.argsort(bins, kind="stable")
    offsets = np.empty(len(values))
    offsets[order] = np.arange(len(values)) - (np.cumsum(counts) - (counts + 1) / 2)[bins[order]]
    return offsets * min(0.7 / counts.max(), 0.12)


def _compute_percentiles(column: Column, values: FloatArray) -> FloatArray:
    """Return the values' midranks scaled to [0, 1]; NaN where a value has no order."""
    present = np.sort(values[~np.isnan(values)])
    if column.kind == "categorical" or not len(present):
        return np.full(len(values), np.nan)
    ranks = np.searchsorted(present, values) + np.searchsorted(present, values, side="right")
    ranks = np.where(np.isnan(values), np.nan, ranks - ranks.min())
    return ranks / (np.nanmax(ranks) or 1.0)
