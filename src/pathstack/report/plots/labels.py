"""The text that plots show for names, values and predictions."""

import numpy as np

from pathstack.data.schema import Column
from pathstack.fitted_stack import FittedStack
from pathstack.utils.messages import escape_control_characters
from pathstack.utils.number_format import format_number


def shorten_text(text: str, max_length: int = 32) -> str:
    """Escape control characters, and replace the middle of a long text with an ellipsis."""
    text = escape_control_characters(text)
    if len(text) <= max_length:
        return text
    half = (max_length - 1) // 2
    return f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[-half:]}"


def format_value(column: Column, value: float) -> str:
    """Return an encoded value as the user would write it."""
    if np.isnan(value):
        return "missing"
    if column.categories:
        return (*column.categories, "unseen")[int(value)]
    if column.kind == "date":
        return str(np.datetime64(int(value), "s").astype("datetime64[D]"))
    if column.kind == "boolean":
        return "true" if value else "false"
    return f"{value:.0f}" if column.is_integer and value % 1 == 0 else format_number(value)


def describe_prediction(stack: FittedStack, class_index: int | None = None) -> str:
    """Return a noun phrase for what `predict` returns, or for the probability of one class."""
    target = shorten_text(stack.target_name)
    if stack.classes is not None:
        if class_index is None:
            return f"probability of each {target}"
        return f"probability of {target} = {shorten_text(str(stack.classes[class_index]), 20)}"
    if stack.loss.name == "quantile":
        return f"predicted quantile of {target}"
    return (
        f"predicted {target} per unit of exposure" if stack.uses_exposure else f"predicted {target}"
    )
