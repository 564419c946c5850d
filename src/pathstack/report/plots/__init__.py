"""The plots of a fitted stack, drawn with matplotlib."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any

from matplotlib.text import Text
lazy from matplotlib import pyplot

from pathstack.fitted_stack import FittedStack
from pathstack.report.plots import accuracy, contributions, effects, method, tree
from pathstack.report.plots import partial_dependence as dependence
from pathstack.report.plots.style import FIGURE_SIZE
from pathstack.utils.messages import format_names
from pathstack.utils.validation import check_choice, check_integer


def _configure_default_figure(stack: FittedStack, **options: Any) -> dict[str, Any]:
    return {"figsize": FIGURE_SIZE, "layout": "constrained"}


@dataclass(frozen=True)
class _Plot:
    """`draw(stack, ax, **options)`, and the keywords of `Figure` for a new figure."""

    draw: Callable[..., None]
    configure_figure: Callable[..., dict[str, Any]] = _configure_default_figure


_PLOTS = frozendict(
    path=_Plot(method.plot_path),
    shrinkage=_Plot(method.plot_shrinkage),
    members=_Plot(method.plot_members),
    predictions=_Plot(accuracy.plot_predictions),
    calibration=_Plot(accuracy.plot_calibration),
    confusion=_Plot(accuracy.plot_confusion),
    coefficients=_Plot(effects.plot_coefficients, effects.configure_coefficient_figure),
    importance=_Plot(effects.plot_importance),
    contributions=_Plot(contributions.plot_contributions),
    partial_dependence=_Plot(dependence.plot_partial_dependence, dependence.configure_figure),
    tree=_Plot(tree.plot_tree, tree.configure_figure),
)


def plot_stack(stack: FittedStack, kind: str, ax: Any = None, **options: Any) -> Any:
    """Draw one plot of `stack`.

    Parameters
    ----------
    kind : str
        "path", "shrinkage", "members", "predictions", "calibration", "confusion", "coefficients",
        "importance", "contributions", "partial_dependence" or "tree".
    ax : matplotlib Axes, default=None
        None creates a figure of a suitable size.
    **options
        The options of that kind: `most`, `path`, `depth`, `reference`, `X`, `features` or
        `target_class`.

    Returns
    -------
    ax : matplotlib Axes
        Partial dependence on several features divides `ax` into panels; `ax` is the first.

    Examples
    --------
    >>> ax = plot_stack(estimator.stack_, "tree", depth=2)  # doctest: +SKIP
    """
    check_choice("kind", kind, list(_PLOTS))
    draw = _PLOTS[kind].draw
    accepted = list(signature(draw).parameters)[2:]
    if unknown := [name for name in options if name not in accepted]:
        raise TypeError(
            f"plot({kind!r}) has no option {unknown[0]!r}. Its options are: "
            f"{format_names(accepted) or 'none'}."
        )
    check_integer("most", options.get("most"), 1, optional=True)
    if ax is None:
        ax = pyplot.subplots(**get_figure_options(stack, kind, **options))[1]
    other_axes = set(ax.figure.axes) - {ax}
    ax.spines[["top", "right"]].set_visible(False)
    draw(stack, ax, **options)
    for panel in set(ax.figure.axes) - other_axes:
        for text in panel.findobj(Text):  # a name such as $x$ is not mathtext
            text.set_parse_math(False)
    return ax


def get_figure_options(stack: FittedStack, kind: str, **options: Any) -> dict[str, Any]:
    """Return the size and layout of a new figure for a plot, as keywords of `Figure`."""
    return _PLOTS[kind].configure_figure(stack, **options)
