"""Plots of out-of-fold predictions against the actual targets."""

from typing import Any

import numpy as np
from matplotlib.colors import LogNorm

from pathstack.fitted_stack import FittedStack
from pathstack.report.plots.labels import describe_prediction, shorten_text
from pathstack.report.plots.style import (
    BLUE,
    BLUES,
    FONT_SIZE,
    ORANGE,
    SLANTED_LABELS,
    add_legend,
    use_suffix_labels,
)
from pathstack.results import ClassificationDiagnostics
from pathstack.utils.arrays import safe_divide

_MAX_ANNOTATED_CLASSES = 12
_MAX_LABELLED_CLASSES = 25


def plot_predictions(stack: FittedStack, ax: Any) -> None:
    """Plot the histogram of actual against predicted values; for a classifier, the confusion."""
    if stack.histogram is None:
        plot_confusion(stack, ax)
        return
    edges, counts = stack.histogram.edges, stack.histogram.counts
    norm = LogNorm(1, max(counts.max(), 2))
    ax.pcolor(edges, edges, np.ma.masked_less(counts, 1), cmap=BLUES, norm=norm)
    ax.plot(edges[[0, -1]], edges[[0, -1]], color=ORANGE, lw=1, label="actual = predicted")
    source = "out-of-fold" if stack.theory is None else "in-sample"
    ax.set(xlabel=f"Predicted ({source})", ylabel=f"Actual {shorten_text(stack.target_name)}")
    use_suffix_labels(ax.xaxis)
    use_suffix_labels(ax.yaxis)
    add_legend(ax)


def _get_diagnostics(stack: FittedStack) -> tuple[list[str], ClassificationDiagnostics]:
    if stack.classes is None or stack.classification is None:
        raise ValueError("Only a classifier has this plot. Use plot('predictions').")
    return [shorten_text(str(label), 18) for label in stack.classes], stack.classification


def plot_calibration(stack: FittedStack, ax: Any) -> None:
    """Plot the observed frequency against the mean predicted probability, in bins."""
    labels, diagnostics = _get_diagnostics(stack)
    predicted, observed, counts = diagnostics.calibration[diagnostics.calibration[:, 2] > 0].T
    limit = min(1.1 * max(predicted.max(), observed.max()), 1.0)
    ax.plot([0, limit], [0, limit], color=ORANGE, lw=1, label="perfect calibration")
    # Wilson's 95% interval, which stays within 0 and 1 in a bin of few rows.
    z_squared = 1.96**2
    center = (observed * counts + z_squared / 2) / (counts + z_squared)
    variance = counts * observed * (1 - observed) + z_squared / 4
    margin = np.sqrt(z_squared * variance) / (counts + z_squared)
    ax.vlines(predicted, center - margin, center + margin, color=BLUE, lw=0.8, alpha=0.6)
    ax.plot(predicted, observed, "o-", color=BLUE, ms=5, label="out-of-fold, with 95% intervals")
    quantity = (
        describe_prediction(stack, 1) if len(labels) == 2 else "probability of the chosen class"
    )
    ax.set(xlabel=f"Predicted {quantity}", ylabel="Observed frequency")
    add_legend(ax)


def plot_confusion(stack: FittedStack, ax: Any) -> None:
    """Plot the confusion matrix, shaded by the fraction of each actual class."""
    labels, diagnostics = _get_diagnostics(stack)
    confusion = diagnostics.confusion
    fractions = safe_divide(confusion, confusion.sum(axis=1, keepdims=True))
    edges = np.arange(len(labels) + 1) - 0.5
    ax.pcolormesh(edges, edges, fractions, cmap="Blues", vmin=0, vmax=1)
    if len(labels) <= _MAX_ANNOTATED_CLASSES:
        for (actual, predicted), count in np.ndenumerate(confusion):
            color = "white" if fractions[actual, predicted] > 0.6 else "black"
            ax.text(
                predicted,
                actual,
                f"{count:,.0f}",
                ha="center",
                va="center",
                color=color,
                fontsize=FONT_SIZE,
            )
    ticks = range(0, len(labels), len(labels) // _MAX_LABELLED_CLASSES + 1)
    tick_labels = [labels[index] for index in ticks]
    style = SLANTED_LABELS if len(ticks) * max(map(len, tick_labels)) > 45 else {}
    ax.set_xticks(ticks, tick_labels, fontsize=FONT_SIZE, **style)
    ax.set_yticks(ticks, tick_labels, fontsize=FONT_SIZE)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_ylim(edges[-1], edges[0])
    ax.set(xlabel="Predicted (out-of-fold)", ylabel=f"Actual {shorten_text(stack.target_name)}")
