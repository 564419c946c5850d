"""From the arguments of `fit` to a `Dataset`: validation, encoding and folds."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
lazy from sklearn import utils as sklearn_utils

from pathstack.data.column import Column
from pathstack.data.constraints import read_monotonic
from pathstack.data.dataset import SAMPLE_ROWS, Dataset, compute_exposure_weights, count_rows
from pathstack.data.dependence import Dependence, find_dependence
from pathstack.data.dependent_folds import follow_dependence
from pathstack.data.duplicates import find_duplicates
from pathstack.data.folds import Folds
from pathstack.data.input_limits import compute_feature_range
from pathstack.data.outliers import (
    clip_extreme_inputs,
    find_input_codes,
    mask_input_codes,
    screen_target,
)
from pathstack.data.schema import Schema, infer_schema
from pathstack.data.schema_merging import remove_calendar_features
from pathstack.data.splitters import (
    is_integer,
    make_custom_folds,
    make_shuffled_folds,
)
from pathstack.data.table import get_column_names, take_rows
from pathstack.data.targets import (
    get_vector_name,
    read_classes,
    read_exposure,
    read_groups,
    read_target,
    read_weights,
)
from pathstack.losses.base import Loss
from pathstack.losses.log_loss import LogLoss
from pathstack.losses.squared_error import SquaredError
from pathstack.utils.arrays import FloatArray, IntArray
from pathstack.utils.messages import emit_warning

_MIN_RIGID_ASPECT = 100  # rows per feature, above which a linear model cannot memorise rows


class TrainingRows(NamedTuple):
    """The validated rows with positive weight. `source_rows` are their positions in the input."""

    X: Any
    y: FloatArray
    weights: FloatArray
    group_ids: IntArray | None
    source_rows: IntArray
    loss: Loss
    classes: np.ndarray | None = None
    exposure: FloatArray | None = None


def resolve_seed(random_state: Any) -> int:
    if is_integer(random_state) and 0 <= random_state < 2**32:
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(sklearn_utils.check_random_state(random_state).randint(2**31 - 1))


def read_training_rows(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    *,
    loss: Loss | str | None = None,
    exposure: Any = None,
    is_whole_table: bool = False,
    bounds: Any = None,
) -> TrainingRows:
    """Validate the vectors, and drop the rows of weight 0. Only a whole table reveals outliers."""
    n_rows, classes = count_rows(X), None
    weights = read_weights(sample_weight, n_rows)
    if isinstance(loss, str):
        classes, target = read_classes(y, weights)
        loss = LogLoss(len(classes))
    else:
        loss = loss or SquaredError()
        target = read_target(y, n_rows, loss)
    if exposure is not None:
        exposure = read_exposure(exposure, n_rows, loss, target)
        weights = weights * (exposure > 0)
    if is_whole_table and loss.is_least_squares:
        weights = screen_target(target, weights, y, bounds)
    group_ids = None if groups is None else read_groups(groups, n_rows)
    rows = np.flatnonzero(weights)
    if len(rows) < n_rows:
        X, target, weights = take_rows(X, rows), target[rows], weights[rows]
        group_ids, exposure = (None if v is None else v[rows] for v in (group_ids, exposure))
    return TrainingRows(X, target, weights, group_ids, rows, loss, classes, exposure)


def prepare_dataset(
    X: Any,
    y: Any,
    sample_weight: Any = None,
    groups: Any = None,
    *,
    cv: Any = 5,
    default_folds: int = 5,
    seed: int = 0,
    loss: Loss | str | None = None,
    exposure: Any = None,
    monotonic_cst: Any = None,
    bounds: Any = None,
    encode: bool = True,
    infer: Callable[[Any], tuple[Schema, FloatArray]] = infer_schema,
    rigid: bool = False,
) -> Dataset:
    """Validate the user's input and turn it into a `Dataset`.

    Parameters
    ----------
    cv : "auto", int, splitter or index pairs
        "auto" and None use `default_folds`.
    loss : Loss, "log_loss" or None
        None is squared error. For "log_loss" the classes are read from `y`.
    bounds : "auto", None or a pair
        A pair turns the screening of extreme targets off.
    encode : bool
        If false, a table without an encoding, such as a sparse matrix, is left to external members.
    infer : callable
        Returns the schema and the matrix of a table. The shards of one table share a schema.
    rigid : bool
        Whether the model is linear, so that it cannot memorise the rows of a tall table.
    """
    rows = read_training_rows(
        X, y, sample_weight, groups,
        loss=loss, exposure=exposure, is_whole_table=True, bounds=bounds,
    )  # fmt: skip
    n_source_rows = count_rows(X)
    if n_source_rows and not len(rows.y):
        raise ValueError("Every sample weight is zero. At least 2 rows need a positive weight.")
    check_enough_rows(len(rows.y))
    if rows.loss.name in ("poisson", "tweedie") and not rows.y.any():
        raise ValueError(f"y is 0 in every row, and loss={rows.loss.name!r} needs a positive mean.")
    if not (cv is None or is_integer(cv) or (isinstance(cv, str) and cv == "auto")):
        target = np.zeros(n_source_rows)
        target[rows.source_rows] = rows.y
        labels = None if groups is None else np.asarray(groups)
        cv = make_custom_folds(cv, X, target, labels, rows.source_rows)
    schema, matrix = infer(rows.X) if encode else _infer_schema_if_possible(rows.X)
    refuse_target_as_input(schema, matrix, rows.y, get_vector_name(y, ""))
    target, weights = rows.y, rows.weights
    if rows.exposure is not None:
        target, weights = (
            target / rows.exposure,
            weights * compute_exposure_weights(rows.exposure, rows.loss),
        )
    dataset = assemble_dataset(
        schema, matrix, target, weights, rows.group_ids, cv, seed,
        default_folds=default_folds, loss=rows.loss, rigid=rigid, source=rows.X,
        is_schema_shared=infer is not infer_schema,
    )  # fmt: skip
    dataset = replace(
        dataset,
        target_name=get_vector_name(y, "y"),
        table=rows.X,
        source_rows=rows.source_rows,
        n_source_rows=n_source_rows,
        classes=rows.classes,
        exposure=rows.exposure,
    )
    return constrain_dataset(dataset, monotonic_cst)


def check_enough_rows(n_rows: int) -> None:
    if n_rows < 2:
        raise ValueError(f"A stack needs at least 2 rows; got {n_rows} sample(s).")


def assemble_dataset(
    schema: Schema,
    X: FloatArray,
    y: FloatArray,
    weights: FloatArray,
    groups: IntArray | None,
    cv: Folds | int | str | None,
    seed: int,
    *,
    default_folds: int = 5,
    loss: Loss | None = None,
    rigid: bool = False,
    is_schema_shared: bool = False,
    source: Any = None,
) -> Dataset:
    """Build a `Dataset` from validated arrays with positive weights. Messages cite `source`."""
    loss, feature_range = loss or SquaredError(), compute_feature_range(X)
    response = _summarize_classes(y) if loss.is_classification else y
    if not is_schema_shared and (codes := find_input_codes(schema, X, feature_range)):
        schema, X = mask_input_codes(schema, X, codes)
        feature_range = compute_feature_range(X)
    clipped = clip_extreme_inputs(schema, X, response, feature_range, source)
    cache = {"feature range": feature_range} if clipped is X else {}
    X, is_tall = clipped, rigid and len(y) > _MIN_RIGID_ASPECT * X.shape[1]
    can_leak = groups is None and X.shape[1] > 0 and not (is_tall and len(y) > SAMPLE_ROWS)
    duplicate_ids = find_duplicates(X, y) if can_leak else None
    dependence, is_tested = None, isinstance(cv, str) and groups is None
    if isinstance(cv, Folds):
        _warn_about_split_groups(cv, groups, duplicate_ids)
        folds = cv
    else:
        n_folds = default_folds if cv is None or isinstance(cv, str) else cv
        classes = y.astype(np.int64) if loss.is_classification else None
        folds = make_shuffled_folds(len(y), n_folds, seed, groups, duplicate_ids, classes)
        if is_tested:
            dependence = _find_dependence_of_distinct_rows(
                schema, X, response, duplicate_ids, rigid
            )
        if dependence:
            folds = follow_dependence(folds, dependence, schema, X, classes, seed)
    largest = weights.max()
    weight_scale = (weights / largest).mean()
    return Dataset(
        schema, X, y, weights / largest / weight_scale, folds, seed, len(y),
        group_ids=duplicate_ids if groups is None else groups,
        has_duplicates=duplicate_ids is not None,
        loss=loss,
        weight_scale=float(largest * weight_scale),
        dependence=dependence,
        is_dependence_tested=is_tested,
        cache=cache,
    )  # fmt: skip


def constrain_dataset(dataset: Dataset, monotonic_cst: Any) -> Dataset:
    """Record the constraints. A constrained date loses its calendar features, which are cyclic."""
    monotonic = read_monotonic(monotonic_cst, dataset.schema)
    if monotonic is None:
        return dataset
    if dataset.loss.n_outputs > 1:
        raise ValueError("monotonic_cst has no meaning with more than two classes. Remove it.")
    schema, X = remove_calendar_features(
        dataset.schema, dataset.X, np.flatnonzero(monotonic).tolist()
    )
    if len(schema.columns) < len(monotonic):
        dataset = replace(dataset, schema=schema, X=X, cache={})
    return replace(dataset, monotonic=monotonic[: len(schema.columns)])


def _summarize_classes(y: FloatArray) -> FloatArray:
    """Return the indicator of the most frequent class, as a numeric stand-in for the target."""
    return 1.0 * (y == np.bincount(y.astype(np.int64)).argmax())


def _find_dependence_of_distinct_rows(
    schema: Schema, X: FloatArray, y: FloatArray, duplicate_ids: IntArray | None, rigid: bool
) -> Dependence | None:
    near_duplicates = not rigid or len(y) < 20 * X.shape[1]  # else they hardly affect a linear fit
    if duplicate_ids is None:
        return find_dependence(schema, X, y, near_duplicates=near_duplicates)
    rows = np.unique(duplicate_ids, return_index=True)[1]
    dependence = find_dependence(schema, X[rows], y[rows], near_duplicates=near_duplicates)
    if dependence and dependence.group_ids is not None:
        return replace(dependence, group_ids=dependence.group_ids[duplicate_ids])
    return dependence


def _infer_schema_if_possible(X: Any) -> tuple[Schema, FloatArray]:
    try:
        return infer_schema(X)
    except TypeError, ValueError:
        names = get_column_names(X)
        n_columns = X.shape[1] if len(getattr(X, "shape", ())) == 2 else 0
        columns = tuple(Column(name) for name in names or (f"x{j}" for j in range(n_columns)))
        return Schema(columns, names is not None, is_opaque=True), np.empty((count_rows(X), 0))


def refuse_target_as_input(schema: Schema, X: FloatArray, y: FloatArray, name: str) -> None:
    if schema.is_opaque or not schema.has_names or name not in schema.input_names:
        return
    feature = schema.input_names.index(name)
    if schema.columns[feature].categories or np.array_equal(X[:, feature], y):
        raise ValueError(
            f"X still has the column {name!r}, which is the target. Remove it, with "
            f"X.drop(columns={name!r})."
        )


def _warn_about_split_groups(
    folds: Folds, groups: IntArray | None, duplicate_ids: IntArray | None
) -> None:
    """The user's folds are obeyed, but a leak through them is reported."""
    ids = duplicate_ids if groups is None else groups
    if ids is None:
        return
    train, test = folds.get_train_rows(0), folds.tests[0]
    is_time_ordered = train.max() < test.min()
    if (
        np.isin(ids[test], ids[train]).mean() > (0.1 if groups is None else 0)
        and not is_time_ordered
    ):
        subject = "duplicate rows" if groups is None else "rows of a group"
        emit_warning(
            f"cv puts {subject} on both sides of a fold, so the estimated errors are too small. "
            "Pass a count as cv to keep them together."
        )
