"""Each input column's contribution to each row's raw prediction."""

from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Any

import numpy as np
lazy import pandas as pd

from pathstack.data.schema import Schema, UnseenCounts
from pathstack.fitted_stack import FittedStack
from pathstack.inspection.permutation_sampling import PermutationSampler
from pathstack.models.additive import AdditiveModel
from pathstack.models.base import Model
from pathstack.models.linear import LinearModel
from pathstack.models.neural import NeuralModel
from pathstack.models.sum import SumModel
from pathstack.models.trees import TreeEnsemble
from pathstack.utils.arrays import FloatArray, iter_slices
from pathstack.utils.parallel import WorkerPool
lazy from pathstack.inspection import tree_shap

_MAX_NETWORK_GROUPS = 3  # each group encodes the rows again


@dataclass(frozen=True)
class Contributions:
    """`values.sum(axis=1) + bias` equals the raw predictions.

    Attributes
    ----------
    values : ndarray of shape (n_rows, n_input_columns, n_outputs)
    bias : ndarray of shape (n_outputs,)
    """

    values: FloatArray
    bias: FloatArray

    def __add__(self, other: Contributions) -> Contributions:
        return Contributions(self.values + other.values, self.bias + other.bias)


@dataclass(frozen=True)
class _Context:
    """Each sampled part of a model draws its permutations from `rng` in turn."""

    stack: FittedStack
    workers: WorkerPool
    rng: np.random.Generator


def compute_contributions(
    stack: FittedStack,
    table: Any,
    model: Model | None = None,
    *,
    n_jobs: int | None = -1,
    owner: str = "the model",
    unseen_counts: UnseenCounts | None = None,
) -> pd.DataFrame:
    """Split each row's raw prediction into one contribution per input column, and a bias.

    Parameters
    ----------
    table : data frame or array of shape (n_rows, n_input_columns)
    model : Model, default=None
        The model to explain, such as `stack.best`. None means `stack.model`.
    n_jobs, owner, unseen_counts
        As in `FittedStack.predict`.

    Returns
    -------
    contributions : DataFrame of shape (n_rows, n_input_columns + 1)
        The last column is "bias". With more than two classes there is one such block per class,
        under a column index with the levels "class" and "column".

    Examples
    --------
    >>> contributions = compute_contributions(estimator.stack_, X)  # doctest: +SKIP
    >>> contributions.sum(axis=1)  # the raw predictions  # doctest: +SKIP
    """
    model = stack.model if model is None else model
    X = encode_explainable_table(stack, table, owner, unseen_counts)
    result = explain_rows(stack, X, model, n_jobs)
    if model.needs_table and len(X):
        _add_remainder(
            result, model.predict_table(X, stack.schema.select_inputs(table, owner)), stack.schema
        )
    values = np.concatenate([result.values, np.tile(result.bias, (len(X), 1, 1))], axis=1)
    names = stack.schema.input_names
    columns: Any = [*(_escape_bias_name(name, names) for name in names), "bias"]
    if model.n_outputs > 1:
        columns = pd.MultiIndex.from_product([stack.classes, columns], names=["class", "column"])
    index = table.index if isinstance(table, pd.DataFrame) else None
    return pd.DataFrame(values.transpose(0, 2, 1).reshape(-1, len(columns)), index, columns)


def encode_explainable_table(
    stack: FittedStack,
    table: Any,
    owner: str = "the model",
    unseen_counts: UnseenCounts | None = None,
) -> FloatArray:
    """Encode a table to explain, as `predict` does."""
    if stack.schema.is_opaque:
        raise ValueError(
            "Only a table of numbers, dates and categories can be explained, and this model was "
            "fitted on another type of input, such as a sparse matrix or a list of documents."
        )
    return stack.encode_table(table, owner=owner, unseen_counts=unseen_counts)


def explain_rows(
    stack: FittedStack, X: FloatArray, model: Model, n_jobs: int | None = -1, seed: int = 0
) -> Contributions:
    """Return the contributions for rows that are already encoded."""
    if not len(X):
        return _create_zeros(X, stack.schema, model.intercept)
    with WorkerPool(n_jobs) as workers:
        return _explain_model(model, X, _Context(stack, workers, np.random.default_rng(seed)))


def _add_remainder(result: Contributions, raw: FloatArray, schema: Schema) -> None:
    """Credit what an external member reads from the user's table and the encoding loses.

    That is free text in a column that was left out, and otherwise the names of rare categories.
    """
    unused = [k for k, column in enumerate(schema.input_columns) if not column.is_used]
    categorical = [k for k, column in enumerate(schema.input_columns) if column.categories]
    indices = unused or categorical or list(range(len(schema.input_columns)))
    remainder = raw - result.bias - result.values.sum(axis=1)
    result.values[:, indices] += remainder[:, None] / len(indices)


def _escape_bias_name(name: str, names: tuple[str, ...]) -> str:
    """An input column that is itself called "bias" gets trailing underscores."""
    if name == "bias":
        while name in names:
            name += "_"
    return name


def _create_zeros(X: FloatArray, schema: Schema, bias: FloatArray) -> Contributions:
    return Contributions(np.zeros((len(X), len(schema.input_columns), len(bias))), bias.copy())


def _get_background(stack: FittedStack) -> tuple[FloatArray, FloatArray]:
    if stack.background is None or stack.background_weights is None or not len(stack.background):
        raise ValueError(
            "This model has no summary rows to compare with, because it was fitted on fewer than "
            "5 rows or saved in format 1. Fit it again to get contributions."
        )
    return stack.background, stack.background_weights


def _explain_by_sampling(model: Model, X: FloatArray, context: _Context) -> Contributions:
    sampler = PermutationSampler(
        model, context.stack.schema, *_get_background(context.stack), context.rng
    )
    blocks = [X[block] for block in iter_slices(len(X), sampler.block_row_count)]
    # An external estimator may not be thread-safe, and may start threads of its own.
    map_blocks = map if model.needs_table else context.workers.map_threads
    values = np.concatenate(list(map_blocks(sampler.explain_rows, blocks)))
    return Contributions(values, sampler.expected_value)


@singledispatch
def _explain_model(model: Model, X: FloatArray, context: _Context) -> Contributions:
    return _explain_by_sampling(model, X, context)


@_explain_model.register
def _explain_sum(model: SumModel, X: FloatArray, context: _Context) -> Contributions:
    total = _create_zeros(X, context.stack.schema, model.intercept)
    for part in model.parts:
        total += _explain_model(part, X, context)
    return total


@_explain_model.register
def _explain_networks(model: NeuralModel, X: FloatArray, context: _Context) -> Contributions:
    """Groups of networks get permutations of their own, so their sampling errors average out."""
    group_count, zeros = min(len(model.networks), _MAX_NETWORK_GROUPS), np.zeros(model.n_outputs)
    total = _create_zeros(X, context.stack.schema, model.intercept)
    for first in range(group_count):
        group = slice(first, None, group_count)
        part = replace(
            model, intercept=zeros, networks=model.networks[group], coef=model.coef[group]
        )
        total += _explain_by_sampling(part, X, context)
    return total


@_explain_model.register
def _explain_trees(model: TreeEnsemble, X: FloatArray, context: _Context) -> Contributions:
    explainer = tree_shap.TreeShap(model, context.stack.schema.source_indices)
    blocks = [X[block] for block in iter_slices(len(X), tree_shap.BLOCK_ROW_COUNT)]
    values = np.concatenate(list(context.workers.map_threads(explainer.explain_rows, blocks)))
    return Contributions(values, explainer.expected_value)


@_explain_model.register
def _explain_linear(model: LinearModel, X: FloatArray, context: _Context) -> Contributions:
    """Numeric terms are centred on the training means. Category effects are stored centred."""
    result = _create_zeros(
        X, context.stack.schema, model.intercept + model.fill_values @ model.coefficients
    )
    for feature, column in enumerate(context.stack.schema.columns):
        x = X[:, feature]
        is_missing = np.isnan(x)
        term = np.outer(is_missing, model.missing_effects[feature])
        if column.categories:
            codes = x[~is_missing].astype(np.int64)
            term[~is_missing] += model.category_effects[model.category_offsets[feature] + codes]
        else:
            deviations = np.where(is_missing, 0.0, x - model.fill_values[feature])
            mean = model.missing_effects[feature] * (column.missing_count / context.stack.n_rows)
            term += np.outer(deviations, model.coefficients[feature]) - mean
            result.bias[:] += mean
        result.values[:, context.stack.schema.source_indices[feature]] += term
    return result


@_explain_model.register
def _explain_additive(model: AdditiveModel, X: FloatArray, context: _Context) -> Contributions:
    """Each function is centred on its mean over the summary rows."""
    background, weights = _get_background(context.stack)
    result = _create_zeros(X, context.stack.schema, model.intercept)
    for function in model.functions:
        mean = np.average(function.compute_values(background[:, function.feature]), weights=weights)
        term = function.compute_values(X[:, function.feature]) - mean
        result.values[
            :, context.stack.schema.source_indices[function.feature], function.output
        ] += term
        result.bias[function.output] += mean
    return result
