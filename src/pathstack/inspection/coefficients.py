"""A linear model's coefficients as contrasts against reference categories."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
lazy import pandas as pd

from pathstack.data.calendar_features import SECONDS_PER_YEAR
from pathstack.data.schema import Column, Schema
from pathstack.fitted_stack import FittedStack
from pathstack.models.base import Model
from pathstack.models.linear import LinearModel
from pathstack.utils.messages import suggest_names

RATIO_NAMES = frozendict(logit="odds_ratio", softmax="odds_ratio", log="rate_ratio")
MISSING_CATEGORY = "(missing)"


@dataclass(frozen=True)
class Contrast:
    """One row of the table. `column` is None for the intercept, and `category` for a slope."""

    term: str
    column: str | None
    category: str | None
    is_reference: bool
    coefficient: float
    shrinkage: float


def get_linear_model(model: Model) -> LinearModel:
    """Return `model`, or raise ValueError unless it is linear."""
    if isinstance(model, LinearModel):
        return model
    raise ValueError(
        f"Only a linear model has coefficients, and this model is {model.describe_size()}. "
        "Fit a StackedLinearRegressor or a StackedLinearClassifier."
    )


def get_coefficients(
    stack: FittedStack, model: Model | None = None, reference: Mapping[Any, Any] | None = None
) -> pd.DataFrame:
    """Return a linear model's terms, with each category contrasted against a reference.

    Parameters
    ----------
    model : Model, default=None
        The linear model, such as `stack.best`. None means `stack.model`.
    reference : mapping, default=None
        The reference category by column name; by default each column's first. With more than two
        classes, the target's name selects the reference class; by default the first.

    Returns
    -------
    coefficients : DataFrame of shape (n_terms, n_columns)
        Indexed by term, the intercept first; with more than two classes, by class and term.
        The columns are `column`, `category`, `is_reference`, `coefficient` (on the link scale)
        and `shrinkage`, the multiplier on the unpenalised term (NaN where it is not known).
        With a logit or log link, `odds_ratio` or `rate_ratio` is `exp(coefficient)`.

    Examples
    --------
    >>> get_coefficients(estimator.stack_, reference={"fuel": "gas"})  # doctest: +SKIP
    """
    linear = get_linear_model(stack.model if model is None else model)
    tables = {
        label: pd.DataFrame(map(asdict, contrasts)).set_index("term")
        for label, contrasts in compute_contrasts(stack, linear, reference).items()
    }
    table = tables[None] if None in tables else pd.concat(tables, names=["class", "term"])
    if ratio_name := RATIO_NAMES.get(stack.loss.link):
        table[ratio_name] = compute_ratio(table["coefficient"])
    return table


def compute_ratio(coefficient: Any) -> Any:
    """Return `exp(coefficient)`, which is infinite on overflow."""
    with np.errstate(over="ignore"):
        return np.exp(coefficient)


def compute_contrasts(
    stack: FittedStack, model: LinearModel, reference: Mapping[Any, Any] | None = None
) -> dict[Any, list[Contrast]]:
    """Return the intercept and terms of each class but the reference; of None for one output."""
    if not isinstance(reference, Mapping | None):
        raise TypeError(f"reference must map column names to categories; got {reference!r}.")
    categories = {str(name): str(label) for name, label in (reference or {}).items()}
    if stack.classes is None or model.n_outputs == 1:
        codes = _find_reference_codes(stack.schema, categories)
        return {None: _list_contrasts(model, stack.schema, 0, codes)}
    target = Column(stack.target_name, "categorical", tuple(map(str, stack.classes)))
    base = _find_code(target, categories.pop(target.name, target.categories[0]))
    codes = _find_reference_codes(stack.schema, categories)
    outputs = [_list_contrasts(model, stack.schema, k, codes) for k in range(model.n_outputs)]
    return {
        label: [
            replace(contrast, coefficient=contrast.coefficient - subtracted.coefficient)
            for contrast, subtracted in zip(outputs[output], outputs[base])
        ]
        for output, label in enumerate(stack.classes.tolist())
        if output != base
    }


def _list_contrasts(
    model: LinearModel, schema: Schema, output: int, reference_codes: Mapping[int, int]
) -> list[Contrast]:
    baselines = np.zeros(len(schema.columns))
    for feature in np.flatnonzero(schema.category_counts).tolist():
        index = model.category_offsets[feature] + reference_codes.get(feature, 0)
        baselines[feature] = model.category_effects[index, output]
    intercept = float(model.intercept[output] + baselines.sum())
    contrasts = [Contrast("(intercept)", None, None, False, intercept, np.nan)]
    for term in sorted(model.list_terms(schema, output), key=lambda term: term.column):
        column = schema.columns[term.column]
        if not column.is_used:
            continue
        is_reference = term.category is not None and (
            term.category == column.categories[reference_codes.get(term.column, 0)]
        )
        shrinkage = np.nan if model.shrinkage is None else float(model.shrinkage[term.column])
        coefficient = term.coefficient - float(baselines[term.column])
        name, category = term.name, MISSING_CATEGORY if term.is_missing_indicator else term.category
        if column.kind == "date" and category is None:
            name, coefficient = f"{name} (years since 1970)", coefficient * SECONDS_PER_YEAR
        contrasts.append(
            Contrast(name, column.name, category, is_reference, coefficient, shrinkage)
        )
    return contrasts


def _find_reference_codes(schema: Schema, categories: Mapping[str, str]) -> dict[int, int]:
    features = {column.name: k for k, column in enumerate(schema.columns) if column.categories}
    codes = {}
    for name, label in categories.items():
        if name not in features:
            hint = suggest_names(name, features) if features else "The model has none."
            raise ValueError(f"reference names {name!r}, which is not a categorical column. {hint}")
        codes[features[name]] = _find_code(schema.columns[features[name]], label)
    return codes


def _find_code(column: Column, label: str) -> int:
    code = column.get_code(label)
    if code >= len(column.categories):
        hint = suggest_names(label, column.categories)
        raise ValueError(f"Column {column.name!r} has no category {label!r}. {hint}")
    return code
