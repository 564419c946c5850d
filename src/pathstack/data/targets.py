"""Reading the vectors that accompany a table: the target, sample weights, exposure and groups."""

import warnings
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from sklearn import exceptions
lazy from sklearn.utils import multiclass

from pathstack.data.matrix_scans import MAX_MAGNITUDE
from pathstack.data.table import describe_row, is_pandas
from pathstack.data.values import CategoricalValues, NumericValues, read_column, to_categorical
from pathstack.losses.base import Loss
from pathstack.losses.log_loss import MAX_CLASSES
from pathstack.losses.response_scale import get_canonical_loss
from pathstack.utils.arrays import BoolArray, FloatArray, IntArray, to_contiguous


def get_vector_name(vector: Any, default: str) -> str:
    name = getattr(vector, "name", None)
    return name if isinstance(name, str) and name else default


def _to_vector(vector: Any, parameter: str, n_rows: int) -> Any:
    """Return a pandas series or a one-dimensional array."""
    if not (is_pandas(vector) and vector.ndim == 1):
        vector = np.asanyarray(vector)
    if vector.shape != (n_rows,):
        raise ValueError(
            f"{parameter} must have one value for each of the {n_rows:,} rows of X, "
            f"but has shape {vector.shape}."
        )
    return vector


def _refuse_invalid(
    is_invalid: BoolArray, values: Any, vector: Any, parameter: str, requirement: str
) -> None:
    """Raise an error that names the first invalid row, if there is one."""
    if not is_invalid.any():
        return
    row, name = int(np.argmax(is_invalid)), get_vector_name(vector, parameter)
    subject = parameter if name == parameter else f"{parameter} (column {name!r})"
    value = "NaN" if pd.isna(values[row]) else values[row]
    raise ValueError(
        f"{subject} holds {value} in {describe_row(vector, row)}. It must be {requirement}; "
        "correct or remove such rows."
    )


def _read_numbers(vector: Any, parameter: str, n_rows: int) -> FloatArray:
    column: NumericValues | CategoricalValues = read_column(_to_vector(vector, parameter, n_rows))
    if isinstance(column, NumericValues):
        values = column.values
    elif len(column.labels):
        advice = " To predict classes, use a classifier." if parameter == "y" else ""
        raise ValueError(
            f"{get_vector_name(vector, parameter)} must be numeric, but holds text or categories "
            f"such as {column.labels[0]!r}. Convert it to numbers.{advice}"
        )
    else:
        values = np.full(n_rows, np.nan)
    requirement = f"finite, and at most {MAX_MAGNITUDE:g} in size"
    _refuse_invalid(~(np.abs(values) <= MAX_MAGNITUDE), values, vector, parameter, requirement)
    return to_contiguous(values)


def _flatten_target(y: Any) -> Any:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    shape = getattr(y, "shape", None) or np.asarray(y).shape
    if len(shape) != 2:
        return y
    if shape[1] > 1:
        raise ValueError(f"y has {shape[1]} columns. Fit one model for each target.")
    message = "A column-vector y was passed when a 1d array was expected. Use y.ravel()."
    warnings.warn(message, exceptions.DataConversionWarning, stacklevel=2)
    return y.iloc[:, 0] if is_pandas(y) else np.asanyarray(y)[:, 0]


def read_target(y: Any, n_rows: int, loss: Loss | None = None) -> FloatArray:
    """Return a numeric target, which must lie in the domain of `loss` if that is given."""
    y = _flatten_target(y)
    values = _read_numbers(y, "y", n_rows)
    if loss is not None:
        is_invalid, domain = loss.find_invalid_targets(values)
        _refuse_invalid(is_invalid, values, y, "y", f"{domain} under loss={loss.name!r}")
    return values


def read_classes(y: Any, weights: FloatArray) -> tuple[np.ndarray, FloatArray]:
    """Return the sorted labels of the rows with weight, and each such row's index among them."""
    y = _flatten_target(y)
    y = _to_vector(y, "y", len(weights))
    labels = np.asarray(y)
    is_invalid = ~np.isfinite(labels) if labels.dtype.kind == "f" else pd.isna(labels)
    is_invalid |= np.ma.getmaskarray(y) if isinstance(y, np.ma.MaskedArray) else False
    _refuse_invalid(is_invalid, labels, y, "y", "a class label")
    codes, classes = pd.factorize(labels[weights > 0])
    if classes.dtype == object and not all(isinstance(label, str) for label in classes):
        if any(isinstance(label, str) for label in classes):
            raise ValueError("y mixes text and numbers. Convert all labels to one type.")
        classes = np.array(classes.tolist())
    if len(classes):
        multiclass.check_classification_targets(classes[:2].repeat(4))
        if classes.dtype.kind == "f" and (classes != np.rint(classes)).any():
            raise ValueError("Unknown label type: y is continuous. Use a regressor.")
    if len(classes) == 1:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}, and a classifier needs at least 2. "
            "Add rows of another class."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES}. Merge rare classes, "
            "or use a regressor if y is a quantity."
        )
    order, indices = np.argsort(classes), np.zeros(len(weights))
    indices[weights > 0] = np.argsort(order)[codes]
    return classes[order], indices


def read_weights(sample_weight: Any, n_rows: int) -> FloatArray:
    if sample_weight is None:
        return np.ones(n_rows)
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = _read_numbers(sample_weight, "sample_weight", n_rows)
    _refuse_invalid(weights < 0, weights, sample_weight, "sample_weight", "zero or positive")
    return weights


def read_exposure(
    exposure: Any, n_rows: int, loss: Loss, y: FloatArray | None = None
) -> FloatArray:
    """Return the exposure, which may be 0 only where the training target `y` is 0."""
    if get_canonical_loss(loss).link != "log":
        raise ValueError(
            f"exposure needs a log link, which loss={loss.name!r} lacks. Use loss='poisson', "
            "'gamma' or 'tweedie'."
        )
    if np.isscalar(exposure):
        exposure = np.full(n_rows, exposure)
    values = _read_numbers(exposure, "exposure", n_rows)
    _refuse_invalid(values < 0, values, exposure, "exposure", "zero or positive")
    if y is not None:
        _refuse_invalid(
            (values == 0) & (y > 0), values, exposure, "exposure", "positive where y is"
        )
    return values


def read_groups(groups: Any, n_rows: int) -> IntArray:
    """Return a key per row that depends only on the group's label, so that chunks agree."""
    column = to_categorical(read_column(_to_vector(groups, "groups", n_rows)))
    if (column.codes < 0).any():
        row = describe_row(groups, int(np.argmax(column.codes < 0)))
        name = get_vector_name(groups, "groups")
        raise ValueError(f"{name} has a missing value in {row}. Give every row a group.")
    keys = pd.util.hash_array(np.array(column.labels, dtype=object), categorize=False)
    return np.asarray(keys)[column.codes]
