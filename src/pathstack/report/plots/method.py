"""Plots of how the stack was made: the errors and weights of its members."""

from typing import Any

import numpy as np

from pathstack.fitted_stack import FittedStack
from pathstack.report.measures import capitalize_first, get_loss_name
from pathstack.report.members import (
    PathSteps,
    find_best_path_members,
    format_member_name,
    group_members_by_path,
    list_path_steps,
    sort_members_by_weight,
)
from pathstack.report.plots.labels import shorten_text
from pathstack.report.plots.style import (
    BLUE,
    FONT_SIZE,
    GRAY,
    LIGHT_GRAY,
    ORANGE,
    SLANTED_LABELS,
    add_legend,
    label_rows,
    use_suffix_labels,
)
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.validation import check_choice

_MAX_TICK_LABELS = 20
_MAX_ERROR_RATIO = 1.4  # to the minimum error, for members without much weight to be in view


def _scale_errors(stack: FittedStack, errors: Any) -> Any:
    return np.sqrt(errors) if stack.loss.is_least_squares else errors


def _get_error_label(stack: FittedStack) -> str:
    if stack.loss.is_least_squares:
        return "Root mean squared error"
    return capitalize_first(get_loss_name(stack.loss))


def plot_path(stack: FittedStack, ax: Any) -> None:
    """Plot each member's error, with a marker whose area is its weight."""
    paths, sizes = group_members_by_path(stack), stack.members.size
    errors = _scale_errors(stack, stack.errors)
    stack_error = _scale_errors(stack, stack.scores.stack)
    if len(paths) == 1 and (np.diff(sizes) > 0).all():
        x, paths = sizes, {"": np.arange(len(sizes))}
        _format_size_axis(ax, sizes)
    else:
        x = _arrange_paths(stack, ax, paths)
    for members in paths.values():
        ax.plot(x[members], errors[members], ".-", color=GRAY, lw=0.8, ms=2.5)

    used, best = np.flatnonzero(stack.weights), stack.best_member
    areas = 10 + 400 * np.minimum(np.abs(stack.weights[used]), 1.5)
    marker_style = {"c": BLUE, "alpha": 0.45, "lw": 0, "zorder": 3}
    ax.scatter(x[used], errors[used], areas, **marker_style)
    ax.scatter([], [], 60, label="weight (area)", **marker_style)
    ax.plot(x[best], errors[best], "*", color=ORANGE, ms=11, zorder=4, label="best single")
    ax.axhline(stack_error, color=BLUE, ls="--", lw=1.2, label="stack")

    low = min(errors.min(), stack_error)
    high = min(errors.max(), _MAX_ERROR_RATIO * errors.min())
    high = max(errors[stack.weights > 0.05].max(initial=high), stack_error)
    if high > low:
        ax.set_ylim(low - 0.08 * (high - low), high + 0.08 * (high - low))
    if errors[0] > high:  # the baseline is above the axis limit
        ax.plot(x[0], high, "^", color=GRAY, ms=5)
    ax.set_ylabel(_get_error_label(stack))
    use_suffix_labels(ax.yaxis)
    add_legend(ax)


def _format_size_axis(ax: Any, sizes: FloatArray) -> None:
    if sizes[-1] > 100 and sizes[0] > 0:
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.tick_params(axis="x", which="minor", labelbottom=False)
    else:
        ax.xaxis.get_major_locator().set_params(integer=True)
    ax.set_xlabel("Member size (df, leaves or iterations)")


def _arrange_paths(stack: FittedStack, ax: Any, paths: dict[str, IntArray]) -> FloatArray:
    """Give each path a labelled band of the x axis, and return the members' coordinates."""
    x, labels = np.zeros(len(stack.weights)), {0: stack.members.label[0]}
    for band, (name, members) in enumerate(paths.items(), 1):
        x[members] = band + (np.linspace(-0.4, 0.4, len(members)) if len(members) > 1 else 0)
        if band % 2:
            ax.axvspan(band - 0.5, band + 0.5, color="#f1f3f5", lw=0, zorder=0)
        if len(paths) <= _MAX_TICK_LABELS or stack.weights[members].any():
            labels[band] = name
    is_crowded = len(paths) * max(map(len, labels.values())) > 45
    style = SLANTED_LABELS if is_crowded else {}
    ax.set_xticks(
        list(labels), list(map(shorten_text, labels.values())), fontsize=FONT_SIZE, **style
    )
    ax.set_xlim(-0.5, len(paths) + 0.5)
    return x


def list_multistep_paths(stack: FittedStack) -> dict[str, PathSteps]:
    return {steps.path: steps for steps in list_path_steps(stack) if len(steps.members) > 1}


def plot_shrinkage(stack: FittedStack, ax: Any, path: str | None = None) -> None:
    """Plot the multiplier of each step of `path`; by default the path with the most weight."""
    paths = list_multistep_paths(stack)
    if not paths:
        raise ValueError("No path of this stack has more than one step. Use plot('members').")
    path = path or next(iter(paths))
    check_choice("path", path, list(paths))
    steps = paths[path]
    multipliers = steps.multipliers[: max(round(1.3 * steps.used_count) + 1, 10)]
    edges = np.arange(len(multipliers) + 1) + 0.5
    is_selected = np.arange(len(multipliers)) < steps.selected_count
    ax.stairs(multipliers, edges, fill=True, color=BLUE, alpha=0.55, label="stack")
    ax.stairs(
        is_selected.astype(float),
        edges,
        baseline=None,
        color=ORANGE,
        lw=2,
        label="best member of the path",
    )
    if len(multipliers) <= _MAX_TICK_LABELS:
        labels = [
            shorten_text(stack.members.label[k], 22) for k in steps.members[: len(multipliers)]
        ]
        ax.set_xticks(edges[1:] - 0.5, labels, fontsize=FONT_SIZE, **SLANTED_LABELS)
    ax.set(xlabel=f"Step of the {shorten_text(path)} path", ylabel="Multiplier of the step")
    ax.set_ylim(min(multipliers.min(), 0) - 0.03, max(multipliers.max(), 1) + 0.05)
    add_legend(ax)


def plot_members(stack: FittedStack, ax: Any, most: int | None = 12) -> None:
    """Plot the errors of the members with the most weight and of each path's best member."""
    errors, weights = stack.errors, stack.weights
    candidates = [*sort_members_by_weight(stack).tolist(), *find_best_path_members(stack)]
    candidates = [member for member in candidates if member > 0 or weights[0] > 0.5]
    shown = sorted(list(dict.fromkeys([stack.best_member, *candidates]))[:most], key=errors.item)
    positions = label_rows(ax, [format_member_name(stack, member) for member in shown])
    for position, member in zip(positions, shown):
        margin = np.nan_to_num(stack.margins[member], posinf=0)
        interval = _scale_errors(stack, [max(errors[member] - margin, 0), errors[member] + margin])
        ax.plot(interval, [position, position], c=LIGHT_GRAY, lw=2)
        error = _scale_errors(stack, errors[member])
        if member == stack.best_member:
            ax.plot(error, position, "*", c=ORANGE, ms=11, label="best single")
        else:
            ax.plot(error, position, "o", c=GRAY)
    ax.axvline(_scale_errors(stack, stack.scores.stack), color=BLUE, ls="--", lw=1.2, label="stack")
    weight_axis = ax.secondary_yaxis("right")
    weight_axis.set_yticks(positions, [f"{weights[k]:.2f}" for k in shown], fontsize=FONT_SIZE)
    weight_axis.tick_params(length=0)
    weight_axis.spines[:].set_visible(False)
    weight_axis.set_ylabel("Weight")
    ax.set_xlabel(_get_error_label(stack))
    add_legend(ax)
