"""Bar charts of the columns' importances and of a linear model's effects."""

from typing import Any

import numpy as np
from matplotlib.ticker import Locator, LogLocator, MaxNLocator

from pathstack.data.calendar_features import SECONDS_PER_DAY, SECONDS_PER_YEAR
from pathstack.data.schema import Column
from pathstack.fitted_stack import FittedStack
from pathstack.inspection.coefficients import (
    RATIO_NAMES,
    compute_contrasts,
    compute_ratio,
    get_linear_model,
)
from pathstack.inspection.importance import compute_importances
from pathstack.inspection.ranking import rank_nonzero
from pathstack.models.linear import LinearModel
from pathstack.report.measures import get_ratio_label
from pathstack.report.plots.labels import describe_prediction, shorten_text
from pathstack.report.plots.style import BLUE, FIGURE_SIZE, FONT_SIZE, GRAY, ORANGE, label_rows
from pathstack.utils.arrays import safe_divide
from pathstack.utils.number_format import format_number

_MAX_LOG_RATIO = 300.0


def plot_importance(stack: FittedStack, ax: Any, most: int | None = 14) -> None:
    """Plot each column's share of the variance of the predictions."""
    importances = compute_importances(stack)
    shown = rank_nonzero(importances)[:most]
    positions = label_rows(ax, [stack.schema.input_names[index] for index in shown])
    bars = ax.barh(positions, importances[shown], color=BLUE)
    labels = [f"{share:.1%}" for share in importances[shown]]
    ax.bar_label(bars, labels, padding=3, fontsize=FONT_SIZE)
    ax.xaxis.set_major_formatter("{x:.0%}")
    ax.set(xlabel="Share of the prediction variance", xlim=(0, 1.2 * importances.max() or 1))


def configure_coefficient_figure(stack: FittedStack, **options: Any) -> dict[str, Any]:
    """The labels of the effects are long, so the figure is wider than the others."""
    return {"figsize": (6.5, FIGURE_SIZE[1]), "layout": "constrained"}


def plot_coefficients(
    stack: FittedStack, ax: Any, most: int | None = 14, reference: Any = None
) -> None:
    """Plot the effect of each category against its reference, and of a step in each number."""
    effects = _list_effects(stack, get_linear_model(stack.model), reference)
    shown = sorted(effects, key=lambda effect: -abs(effect[1]))[:most]
    values = np.array([value for _, value in shown])
    positions = label_rows(ax, [name for name, _ in shown], max_length=48)
    bars = ax.barh(positions, values, color=[BLUE if value > 0 else ORANGE for value in values])
    ax.axvline(0, color=GRAY, lw=0.8)
    low, high = values.min(initial=0), values.max(initial=0)
    padding = 0.25 * (high - low) or 1.0
    ax.set_xlim(low - padding if low < 0 else 0, high + padding)
    if stack.loss.link in RATIO_NAMES:
        values = compute_ratio(values)
        _label_ratio_axis(ax)
        outcome = _describe_outcome(stack, reference)
        quantity = f"{get_ratio_label(stack.loss)} for {outcome} (log scale)"
    else:
        quantity = f"Change in {describe_prediction(stack)}"
    ax.bar_label(bars, [format_number(value, 3) for value in values], padding=3, fontsize=FONT_SIZE)
    ax.set_xlabel(quantity)


def _describe_outcome(stack: FittedStack, reference: Any) -> str:
    if stack.classes is None:
        return shorten_text(stack.target_name)
    if len(stack.classes) == 2:
        return f"{shorten_text(stack.target_name, 20)} = {shorten_text(str(stack.classes[1]), 20)}"
    reference_class = (reference or {}).get(stack.target_name, stack.classes[0])
    return f"[class] vs {shorten_text(str(reference_class), 20)}"


def _label_ratio_axis(ax: Any) -> None:
    """Label an axis of log ratios with round ratios."""
    low, high = np.exp(np.clip(ax.get_xlim(), -_MAX_LOG_RATIO, _MAX_LOG_RATIO))
    if high / low < 5:
        locator: Locator = MaxNLocator(5, steps=[1, 2, 5, 10])
    else:
        locator = LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,), numticks=7)
    ratios = {ratio for ratio in (1.0, *locator.tick_values(low, high)) if low <= ratio <= high}
    ax.set_xticks(np.log(sorted(ratios)), [f"{ratio:g}" for ratio in sorted(ratios)])


def _list_effects(
    stack: FittedStack, model: LinearModel, reference: Any
) -> list[tuple[str, float]]:
    """Return a label and a change in the raw prediction for each nonzero term."""
    features = {name: index for index, name in enumerate(stack.schema.names)}
    slope_norms = np.linalg.norm(model.coefficients, axis=1)
    deviations = safe_divide(model.effect_sizes, slope_norms)
    effects = []
    for class_label, contrasts in compute_contrasts(stack, model, reference).items():
        prefix = "" if class_label is None else f"[{shorten_text(str(class_label), 12)}] "
        references = {each.column: str(each.category) for each in contrasts if each.is_reference}
        for contrast in contrasts:
            if contrast.column is None or not contrast.coefficient:
                continue
            if contrast.category is None:
                feature = features[contrast.column]
                step, change = _round_step(stack.schema.columns[feature], deviations[feature])
            else:
                baseline = references.get(contrast.column, "mean")
                step, change = (
                    1.0,
                    f"{shorten_text(contrast.category, 16)} vs {shorten_text(baseline, 16)}",
                )
            label = f"{prefix}{shorten_text(contrast.column, 20)}: {change}"
            effects.append((label, step * contrast.coefficient))
    return effects


def _round_step(column: Column, deviation: float) -> tuple[float, str]:
    """Return an increase of about one standard deviation, in the contrast's unit, and its text."""
    if column.kind == "boolean":
        return 1.0, "true vs false"
    if column.kind == "date":
        days = float(f"{deviation / SECONDS_PER_DAY:.2g}")
        return days * SECONDS_PER_DAY / SECONDS_PER_YEAR, f"+{format_number(days)} days"
    step = float(f"{deviation:.2g}")
    step = max(round(step), 1) if column.is_integer else step
    return step, f"+{format_number(step)}"
