"""Each type of model as SQL terms, whose sum is one raw output."""

import math
from functools import singledispatch

import numpy as np

from pathstack.export.subqueries import FeatureReader
from pathstack.inspection.branches import Branch, Condition
from pathstack.models.base import Model
from pathstack.models.blend import BlendModel
from pathstack.models.linear import LinearModel
from pathstack.models.sum import SumModel
from pathstack.models.trees import TreeEnsemble


@singledispatch
def write_terms(model: Model, reader: FeatureReader, output: int) -> list[str]:
    """Return one or more expressions whose sum is raw output `output`."""
    raise TypeError(f"{type(model).__name__} has no SQL form.")


def has_sql_form(model: Model) -> bool:
    return write_terms.dispatch(type(model)) is not write_terms.dispatch(Model)


@singledispatch
def count_leaf_values(model: Model) -> int:
    """Return the number of leaf values that a model's SQL has."""
    return 0


@count_leaf_values.register
def _count_tree_values(model: TreeEnsemble) -> int:
    return model.n_leaves * model.value.shape[1]


@write_terms.register
def _write_sum(model: SumModel, reader: FeatureReader, output: int) -> list[str]:
    terms = [reader.sql.write_number(model.intercept[output])]
    return terms + [term for part in model.parts for term in write_terms(part, reader, output)]


@write_terms.register
def _write_linear(model: LinearModel, reader: FeatureReader, output: int) -> list[str]:
    number = reader.sql.write_number
    terms = [number(model.intercept[output])]
    for index, column in enumerate(reader.schema.columns):
        slope, missing_effect = (
            model.coefficients[index, output],
            model.missing_effects[index, output],
        )
        effects = model.category_effects[model.category_offsets[index] :, output]
        effects = effects[: len(column.categories)]
        if not (slope or missing_effect or effects.any()):
            continue
        feature = reader.get_feature(column)
        if_missing = f"CASE WHEN {feature} IS NULL THEN {number(missing_effect)} ELSE 0 END"
        if column.categories:
            branches = [
                f"WHEN {reader.sql.write_text(category)} THEN {number(effect)}"
                for category, effect in zip(column.categories, effects)
            ]
            # An unseen category adds nothing, but among ordered ones it counts as missing.
            separates_unseen = missing_effect and column.kind == "categorical"
            default = if_missing if separates_unseen else number(missing_effect)
            terms.append("\n      ".join([f"CASE {feature}", *branches, f"ELSE {default} END"]))
        else:
            terms.append(
                f"{number(slope)} * COALESCE({feature}, {number(model.fill_values[index])})"
            )
            if missing_effect:
                terms.append(if_missing)
    return terms


@write_terms.register
def _write_blend(model: BlendModel, reader: FeatureReader, output: int) -> list[str]:
    sql, is_logit = reader.sql, model.link == "logit"
    limits = model.min_prediction, 1 - model.min_prediction if is_logit else math.inf
    terms = [sql.write_number(model.intercept[output])]
    for index in np.flatnonzero(model.coefficients[:, output]).tolist():
        mean = sql.write_clip(reader.get_feature(reader.schema.columns[index]), *limits)
        score = f"LN({mean} / (1 - {mean}))" if is_logit else f"LN({mean})"
        weight, fill_value = model.coefficients[index, output], model.fill_values[index]
        terms.append(
            f"{sql.write_number(weight)} * COALESCE({score}, {sql.write_number(fill_value)})"
        )
    return terms


@write_terms.register
def _write_trees(model: TreeEnsemble, reader: FeatureReader, output: int) -> list[str]:
    constant = model.intercept[output]
    depths = _compute_nesting_depths(model)
    value_indices = output - model.first_output
    trees = np.flatnonzero((value_indices >= 0) & (value_indices < model.value.shape[1])).tolist()
    leaf_offset = constant if len(trees) == 1 else 0.0  # a single tree shows its predictions

    def write_branch(branch: Branch, value_index: int, indent: str) -> str:
        """The child that needs less nesting goes inside, and the other continues this CASE."""
        lines = []
        while children := branch.get_children(model, reader.schema):
            inner, branch = sorted(children, key=lambda child: depths[child.node])
            assert inner.condition is not None
            condition = _write_condition(inner.condition, reader)
            result = write_branch(inner, value_index, indent + "  ")
            lines.append(f"\n{indent}  WHEN {condition} THEN {result}")
        value = reader.sql.write_number(model.value[branch.node, value_index] + leaf_offset)
        return f"CASE{''.join(lines)}\n{indent}  ELSE {value} END" if lines else value

    terms = [write_branch(Branch(int(model.roots[t])), value_indices[t], "  ") for t in trees]
    return terms if len(trees) == 1 else [reader.sql.write_number(constant), *terms]


def _write_condition(condition: Condition, reader: FeatureReader) -> str:
    """Return an expression that is true for the rows that meet it, and false or NULL otherwise."""
    feature, sql = reader.get_feature(condition.column), reader.sql
    tests = []
    if condition.includes_unseen and condition.excluded_categories:
        tests.append(f"{feature} NOT IN {sql.write_list(condition.excluded_categories)}")
    elif condition.includes_unseen:
        tests.append(f"{feature} IS NOT NULL")
    elif condition.column.categories:
        if condition.categories:
            tests.append(f"{feature} IN {sql.write_list(condition.categories)}")
    elif math.isfinite(condition.threshold):
        operator = "<=" if condition.is_left else ">"
        tests.append(f"{feature} {operator} {sql.write_number(condition.threshold)}")
    elif condition.is_left:
        tests.append(f"{feature} IS NOT NULL")
    if condition.includes_missing:
        tests.append(f"{feature} IS NULL")
    return " OR ".join(tests) or "1 = 0"


def _compute_nesting_depths(model: TreeEnsemble) -> list[int]:
    """Return each node's Strahler number: how deep its CASE nests, at most log2 of its leaves."""
    depths, left = [0] * len(model.left), model.left.tolist()
    for node in np.flatnonzero(model.left)[::-1].tolist():
        first, second = depths[left[node]], depths[left[node] + 1]
        depths[node] = first + 1 if first == second else max(first, second)
    return depths
