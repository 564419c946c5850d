"""A fitted model as one SQL `SELECT`.

Inner subqueries read each column as `predict` would. The next one computes the raw scores, and
the outer ones apply the inverse link, the exposure and the bounds.
"""

from collections.abc import Sequence
from typing import Any

from pathstack.export.dialects import DIALECTS, quote_name, write_sum
from pathstack.export.outputs import list_output_names, write_outputs
from pathstack.export.subqueries import FeatureReader, write_subquery
from pathstack.export.terms import count_leaf_values, has_sql_form, write_terms
from pathstack.fitted_stack import FittedStack
from pathstack.losses.response_scale import get_canonical_loss
from pathstack.models.base import Model
from pathstack.utils.validation import check_choice

MAX_LEAF_VALUES = 250_000


def to_sql(
    model: Any,
    *,
    table: str,
    dialect: str,
    schema: str | None = None,
    keep: Sequence[str] = (),
    exposure: str | None = None,
) -> str:
    """Write a fitted model as one SQL `SELECT` that predicts each row of a table.

    Parameters
    ----------
    model : fitted estimator or blend, or its `best_`
        A tree, a linear model or a forest, for regression or classification.
    table : str
        The name of the table or view. It has the model's columns, under the same names.
    dialect : {"sqlite", "duckdb", "postgresql"}
    schema : str, optional
        The database schema that contains `table`.
    keep : sequence of str, default=()
        Columns to return before the prediction, such as an id.
    exposure : str, optional
        With a log link, the column to multiply the predicted rate by, as `exposure` in `predict`.

    Returns
    -------
    str
        A query with one row for each row of `table`. Its columns are those in `keep`,
        `prediction`, and for a classifier one `probability_<class>` for each class.

    Raises
    ------
    ValueError
        If the model has no SQL form, as the default stack has none, or has more than 250,000 leaf
        values. The message says how to fit one that has.

    Examples
    --------
    >>> import sqlite3
    >>> import pandas as pd
    >>> import pathstack as ps
    >>> X = pd.DataFrame({"area": range(20)})
    >>> model = ps.StackedLinearRegressor().fit(X, 2.0 * X["area"])
    >>> database = sqlite3.connect(":memory:")
    >>> _ = database.execute("CREATE TABLE houses AS SELECT 4 AS area")
    >>> query = ps.to_sql(model, table="houses", dialect="sqlite")
    >>> round(database.execute(query).fetchone()[0], 2)
    8.0
    """
    if not hasattr(model, "_get_stack_and_model"):
        raise TypeError(f"to_sql takes a pathstack estimator or blend; got {type(model).__name__}.")
    stack, collapsed = model._get_stack_and_model()
    return build_query(stack, collapsed, table, dialect, schema, keep, exposure)


def build_query(
    stack: FittedStack,
    model: Model | None,
    table: str,
    dialect: str,
    schema: str | None = None,
    keep: Sequence[str] = (),
    exposure: str | None = None,
) -> str:
    """As `to_sql`, for one of a stack's models; None stands for `stack.model`."""
    dialect = "postgresql" if dialect == "postgres" else dialect
    check_choice("dialect", dialect, list(DIALECTS))
    sql, model = DIALECTS[dialect], stack.model if model is None else model
    kept_names = [keep] if isinstance(keep, str) else list(keep)
    output_names = list_output_names(stack)
    _check_exportable(stack, model)
    if collisions := [name for name in kept_names if name in output_names]:
        raise ValueError(
            f"keep cannot copy {collisions[0]!r}: the output has a column of that name."
        )
    if exposure is not None and get_canonical_loss(stack.loss).link != "log":
        raise ValueError("exposure needs a model with the poisson, gamma or tweedie loss.")

    reader = FeatureReader(stack.schema, sql)
    totals = [write_sum(write_terms(model, reader, k)) for k in range(model.n_outputs)]
    kept = [f"kept_{index}" for index in range(len(kept_names))]
    items = [f"{reader.copy_column(n, alias)} AS {alias}" for n, alias in zip(kept_names, kept)]
    if exposure is not None:
        items.append(
            f"{sql.to_number.format(reader.copy_column(exposure, 'exposure'))} AS exposure"
        )
    qualified_name = ".".join(quote_name(part) for part in (schema, table) if part is not None)
    source, is_readable = reader.write_source(qualified_name)

    scores = [f"score_{index}" for index in range(len(totals))]
    for total, score in zip(totals, scores):
        value = f"CAST(\n  {total}\n  AS {sql.double})"
        value = f"CASE WHEN {is_readable} THEN {value} END" if is_readable else value
        items.append(f"{value} AS {score}")
    source = write_subquery(sql, items, source, "scores")
    outputs, source = write_outputs(
        stack, sql, scores, "" if exposure is None else "exposure", source
    )
    columns = zip([*kept, *outputs], [*kept_names, *output_names])
    listed = ",\n  ".join(f"{expression} AS {quote_name(name)}" for expression, name in columns)
    return f"SELECT\n  {listed}\nFROM {source}"


def _check_exportable(stack: FittedStack, model: Model) -> None:
    task = "Regressor" if stack.classes is None else "Classifier"
    distillation = (
        f'StackedTree{task}(teacher="auto"), or --model tree --teacher auto, fits one tree that '
        "imitates the default stack and can be written in SQL."
    )
    unsupported = [
        f"member {part.name!r}" if hasattr(part, "name") else part.describe_size()
        for part in model.parts
        if not has_sql_form(part)
    ]
    if unsupported or stack.input_limits is not None:
        raise ValueError(
            f"This stack has {' and '.join(unsupported) or 'clipped inputs'}, which cannot be "
            f"written in SQL. {distillation} So can any tree, linear model or small forest."
        )
    value_count = sum(map(count_leaf_values, model.parts))
    if value_count > MAX_LEAF_VALUES:
        raise ValueError(
            f"This model has {value_count:,} leaf values, and the limit in SQL is "
            f"{MAX_LEAF_VALUES:,}. Fit it with a smaller max_leaf_nodes or n_estimators. "
            f"Alternatively, {distillation}"
        )
