"""Colors, sizes and axis formats that the plots share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from pathstack.report.plots.labels import shorten_text
from pathstack.utils.arrays import IntArray

BLUE, ORANGE, GRAY, LIGHT_GRAY = "#1f6fb2", "#d1600b", "#666f7a", "#c9ced4"
BLUES = LinearSegmentedColormap.from_list("", ["#b5d2ea", BLUE, "#082a4a"])
FIGURE_SIZE = (5.4, 3.9)  # in inches; the text is still legible at the width of a phone
FONT_SIZE = 9
SLANTED_LABELS = frozendict(rotation=40, ha="right", rotation_mode="anchor")

# The smallest axis limit at which a suffix is used, its unit, and the suffix.
_SUFFIXES = ((1e9, 1e9, "bn"), (1e6, 1e6, "M"), (1e4, 1e3, "k"))


def use_suffix_labels(axis: Any, max_tick_count: int = 6) -> None:
    """Use tick labels such as 250k, which need no offset or exponent in a corner."""

    def format_tick(value: float, position: Any = None) -> str:
        low, high = axis.get_view_interval()
        if abs(value) <= 1e-12 * abs(high - low):
            return "0"
        for min_limit, unit, suffix in _SUFFIXES:
            if max(abs(low), abs(high)) >= min_limit:
                return f"{value / unit:.10g}{suffix}"
        return f"{value:.10g}"

    axis.get_major_locator().set_params(nbins=max_tick_count)
    axis.set_major_formatter(format_tick)


def add_legend(ax: Any) -> None:
    """Put the legend above the axes, where it covers no data."""
    ax.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False,
        fontsize=FONT_SIZE, borderaxespad=0.1, columnspacing=1.0, handletextpad=0.4,
    )  # fmt: skip


def label_rows(ax: Any, names: Sequence[str], max_length: int = 36) -> IntArray:
    """Label one row per name, from the top down, and return the rows' y coordinates."""
    positions = np.arange(len(names))
    ax.set_yticks(positions, [shorten_text(name, max_length) for name in names], fontsize=FONT_SIZE)
    ax.set_ylim(max(len(names), 1) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    use_suffix_labels(ax.xaxis, 4)
    return positions
