"""Resolving the options `X` and `target_class`, which several plots take."""

from typing import Any

from pathstack.fitted_stack import FittedStack
from pathstack.inspection.contributions import encode_explainable_table
from pathstack.utils.arrays import FloatArray
from pathstack.utils.messages import format_names


def get_rows_to_explain(stack: FittedStack, table: Any) -> FloatArray:
    """Return the user's `table`, encoded; or the model's summary rows if `table` is None."""
    X = stack.background if table is None else encode_explainable_table(stack, table)
    if X is None or not len(X):
        raise ValueError("This plot needs at least one row. Pass a table as X.")
    return X


def find_class_index(stack: FittedStack, target_class: Any) -> int | None:
    """Return the index of `target_class`. None means the second of two classes, or no class."""
    if stack.classes is None:
        if target_class is not None:
            raise ValueError("target_class applies to classifiers only.")
        return None
    labels = stack.classes.tolist()
    if target_class is None:
        return 1 if len(labels) == 2 else None
    if target_class not in labels:
        raise ValueError(
            f"target_class must be one of {format_names(labels)}; got {target_class!r}."
        )
    return int(labels.index(target_class))
