"""`Dataset`: the training rows as every path sees them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np

from pathstack.data.constraints import TargetRange
from pathstack.data.dependence import Dependence
from pathstack.data.folds import Folds
from pathstack.data.input_limits import compute_feature_range
from pathstack.data.schema import Schema
from pathstack.data.table import Table, is_dask
from pathstack.losses.base import Loss
from pathstack.losses.response_scale import get_canonical_loss
from pathstack.losses.squared_error import SquaredError
from pathstack.losses.tweedie import TweedieLoss
from pathstack.utils.arrays import FloatArray, IntArray, hash_keys

SAMPLE_ROWS = 20_000  # intervals and standard errors come from at most this many rows


@dataclass(frozen=True)
class Dataset:
    """Encoded training rows, without those of weight 0.

    If the table was read in chunks, the arrays hold only a sample of its `n_rows` rows.

    Attributes
    ----------
    y : ndarray of shape (n_rows,)
        The target; class indices under log loss; the target over `exposure` if there is any.
    weights : ndarray of shape (n_rows,)
        With mean 1. They are the user's, times a power of `exposure`, over `weight_scale`.
    group_ids : ndarray of shape (n_rows,) or None
        Equal for the rows of one of the user's groups, or for duplicates.
    table, source_rows
        These rows as the user passed them, and their positions among the `n_source_rows` passed.
    monotonic : ndarray of shape (n_features,) or None
        The constraint on each feature: -1, 0 or 1.
    dependence : Dependence or None
        The structure that `cv="auto"` found, and that the folds follow.
    target_range : TargetRange or None
        Of all rows, if these are a sample.
    cache : dict
        Work that paths share, such as sorting.
    """

    schema: Schema
    X: FloatArray
    y: FloatArray
    weights: FloatArray
    folds: Folds
    seed: int
    n_rows: int
    group_ids: IntArray | None = None
    has_duplicates: bool = False
    target_name: str = "y"
    table: Any = None
    source_rows: IntArray | None = None
    n_source_rows: int = 0
    loss: Loss = field(default_factory=SquaredError)
    classes: np.ndarray | None = None
    exposure: FloatArray | None = None
    weight_scale: float = 1.0
    monotonic: IntArray | None = None
    dependence: Dependence | None = None
    is_dependence_tested: bool = False
    target_range: TargetRange | None = None
    cache: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def group_indices(self) -> IntArray:
        """Each row's group, numbered from 0. Without groups, each row is its own."""
        if self.group_ids is None:
            return np.arange(len(self.y))
        return np.unique(self.group_ids, return_inverse=True)[1]

    @cached_property
    def target(self) -> FloatArray:
        """`y` on the response scale, with shape (n_rows, n_outputs)."""
        return self.loss.encode_target(self.y)

    @property
    def distinct_fraction(self) -> float:
        """The fraction of rows that are not duplicates of an earlier one."""
        return (self.group_indices.max() + 1) / len(self.y) if self.has_duplicates else 1.0

    @property
    def feature_range(self) -> FloatArray:
        """The minimum and the maximum of each feature, with shape (2, n_features)."""
        if "feature range" not in self.cache:
            self.cache["feature range"] = compute_feature_range(self.X)
        return np.asarray(self.cache["feature range"])

    @cached_property
    def sample_weights(self) -> FloatArray:
        """The weights as the user gave them."""
        weights = self.weights * self.weight_scale
        return (
            weights
            if self.exposure is None
            else weights / compute_exposure_weights(self.exposure, self.loss)
        )

    @property
    def loss_scale(self) -> float:
        """The factor from the mean loss of rates to the mean loss of totals."""
        return 1.0 if self.exposure is None else self.weight_scale / self.sample_weights.mean()

    def merge_duplicates(self) -> Dataset:
        """Return one row for each set of duplicates, with their total weight, all in one fold."""
        rows = np.unique(self.group_indices, return_index=True)[1]
        weights = np.bincount(self.group_indices, self.weights)
        folds = Folds(len(rows), (np.arange(len(rows)),))
        X, y, weights = self.X[rows], self.y[rows], weights / weights.mean()
        return Dataset(
            self.schema, X, y, weights, folds, self.seed, len(rows), monotonic=self.monotonic
        )

    def fit_intercept_only(self, fold: int | None = None) -> FloatArray:
        """Return the best raw constant, of shape (n_outputs,), for a fold's training rows."""
        rows = self.folds.get_train_rows(fold)
        return self.loss.fit_intercept_only(self.target[rows], self.weights[rows])

    def get_fold_weights(self, fold: int | None) -> FloatArray:
        """Return the weights, with 0 outside the fold's training rows."""
        rows, weights = self.folds.get_train_rows(fold), np.zeros(len(self.y))
        weights[rows] = self.weights[rows]
        return weights


def compute_exposure_weights(exposure: FloatArray, loss: Loss) -> FloatArray:
    """Return the weights under which the deviance of rates equals that of totals with an offset."""
    return exposure ** (2 - cast(TweedieLoss, get_canonical_loss(loss)).power)


def select_sample(positions: IntArray, seed: int) -> IntArray:
    """Return the sorted indices of the positions that are in the bounded sample.

    The sample of a union is the sample of its parts' samples, so chunks agree with the whole table.
    """
    if len(positions) <= SAMPLE_ROWS:
        return np.arange(len(positions))
    return np.sort(np.argpartition(compute_sample_keys(positions, seed), SAMPLE_ROWS)[:SAMPLE_ROWS])


def compute_sample_keys(positions: IntArray, seed: int) -> IntArray:
    """The rows with the smallest keys are the sample."""
    return hash_keys(positions, seed + 1)


def count_rows(X: Any) -> int:
    shape = getattr(X, "shape", None)
    if shape and not is_dask(X):
        return int(shape[0])
    return len(X) if isinstance(X, list | tuple) else int(Table(X).n_rows)
