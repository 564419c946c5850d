"""The outer steps of a query: from raw scores to predictions and probabilities."""

import math
from typing import Any

from pathstack.export.dialects import Dialect, write_case, write_sum
from pathstack.export.subqueries import write_subquery
from pathstack.fitted_stack import FittedStack
from pathstack.losses.response_scale import ResponseScaleLoss

# PostgreSQL raises an error where EXP underflows or overflows.
_EXPONENT_RANGE = (-600.0, 240.0)


def list_output_names(stack: FittedStack) -> list[str]:
    labels = [] if stack.classes is None else stack.classes.tolist()
    return ["prediction", *(f"probability_{label}" for label in labels)]


def write_outputs(
    stack: FittedStack, sql: Dialect, scores: list[str], exposure: str, source: str
) -> tuple[list[str], str]:
    """Return an expression for each of `list_output_names`, and the source to select them from.

    `scores` are the raw outputs and `exposure` is the exposure, or "", as columns of `source`.
    """

    def add_step(expressions: list[str], name: str) -> list[str]:
        nonlocal source
        names = [f"{name}_{index}" for index in range(len(expressions))]
        items = [f"{expression} AS {alias}" for expression, alias in zip(expressions, names)]
        source = write_subquery(sql, ["*", *items], source, f"with_{name}")
        return names

    def write_exp(exponent: str) -> str:
        return f"EXP({sql.write_clip(exponent, *_EXPONENT_RANGE)})"

    link, means = stack.loss.link, scores
    if link == "softmax":
        (largest,) = add_step([f"{sql.greatest}({', '.join(scores)})"], "largest")
        odds = add_step([write_exp(f"{score} - {largest}") for score in scores], "odds")
        (total,) = add_step([write_sum(odds)], "total")
        means = [f"{name} / {total}" for name in odds]
    elif link == "logit":
        means = [f"1 / (1 + {write_exp(f'-{scores[0]}')})"]
    elif link == "log":
        means = [write_exp(scores[0])]
    elif isinstance(stack.loss, ResponseScaleLoss):
        upper = math.inf if stack.classes is None else 1.0
        means = [sql.write_clip(score, 0.0, upper) for score in scores]

    if stack.classes is None:
        prediction = f"{means[0]} * {exposure}" if exposure else means[0]
        return [sql.write_clip(prediction, *stack.bounds)], source
    probabilities = add_step([f"1 - {means[0]}", *means] if len(means) == 1 else means, "mean")
    labels = [_write_label(sql, label) for label in stack.classes.tolist()]
    largest = f"{sql.greatest}({', '.join(probabilities)})"
    return [write_case(largest, zip(probabilities, labels)), *probabilities], source


def _write_label(sql: Dialect, label: Any) -> str:
    match label:
        case bool():
            return "TRUE" if label else "FALSE"
        case int():
            return str(label)
        case float():
            return sql.write_number(label)
    return sql.write_text(str(label))
