"""Target encoding, which orders categories so that a tree can split them like numbers.

A category's score is its mean target minus the overall mean, shrunk by empirical Bayes. Ordering
rare categories by means that include the row itself overfits, so during growth such a row takes
its score from the other inner folds. A category that occurs once scores 0, like an unseen one.
So do all rare categories of a feature, unless their means differ significantly.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.data.splitters import assign_folds_by_hash
from pathstack.utils.arrays import FloatArray, IntArray, to_contiguous
from pathstack.utils.jit import compile_kernel

_INNER_FOLD_COUNT = 5
_MAX_PLAIN_CATEGORIES = 10  # a feature with at most this many categories is not cross-fitted
_COMMON_WEIGHT = 200  # nor is a category with this weight, or with 5% of the total
_SIGNIFICANT_Z = 1.64
_POWER_ITERATIONS = 8


class CategoryScores(NamedTuple):
    table: FloatArray  # for new rows, as in `TreeEnsemble.category_scores`
    row_scores: FloatArray  # for the training rows, of shape (n_categorical_features, n_rows)


@compile_kernel
def _score_feature(
    codes: IntArray,
    inner_folds: IntArray,
    y: FloatArray,
    weights: FloatArray,
    table: FloatArray,
    row_scores: FloatArray,
) -> None:
    """Fill one feature's `table` and `row_scores`. `y` has weighted mean 0."""
    weight_sums = np.zeros((len(table), _INNER_FOLD_COUNT + 1))  # per inner fold, then in total
    target_sums = np.zeros((len(table), _INNER_FOLD_COUNT + 1))
    squared_weights = np.zeros((len(table), 1))
    total_weight, total_squares, row_count = 0.0, 0.0, 0
    for row in range(len(y)):
        code, weight = codes[row], weights[row]
        total_weight += weight
        total_squares += weight * y[row] ** 2
        row_count += weight > 0
        if code >= 0:
            squared_weights[code, 0] += weight**2
            for fold in (inner_folds[row], _INNER_FOLD_COUNT):
                weight_sums[code, fold] += weight
                target_sums[code, fold] += weight * y[row]
    variance = max(total_squares / total_weight, 1e-300)
    common_weight = min(_COMMON_WEIGHT, total_weight / 20)
    between_squares, category_count, rare_chi_square, rare_count = 0.0, 0, 0.0, 0
    for code in range(len(table)):
        weight, total = weight_sums[code, -1], target_sums[code, -1]
        if weight > 0:
            between_squares += total**2 / weight
            category_count += 1
            if weight < common_weight:
                rare_chi_square += total**2 / (variance * squared_weights[code, 0] + 1e-300)
                rare_count += 1
    within_variance = max(total_squares - between_squares, 0.0)
    within_variance /= max(total_weight - category_count, 1.0)
    between_variance = (between_squares - (category_count - 1) * within_variance) / total_weight
    prior_weight = within_variance / max(between_variance, 0.01 * variance) + 1e-9
    null_deviation = np.sqrt(2 * rare_count * (1 - rare_count / row_count))
    is_rare_noise = rare_chi_square <= rare_count + _SIGNIFICANT_Z * null_deviation

    for code in range(len(table)):
        weight, total = weight_sums[code, -1], target_sums[code, -1]
        is_rare = category_count > _MAX_PLAIN_CATEGORIES and weight < common_weight
        # Rounding keeps equal means tied in any unit of y.
        scale = 0.0 if is_rare and is_rare_noise else 2.0**20 / np.sqrt(variance)
        table[code] = np.rint(scale * total / (weight + prior_weight))
        for fold in range(_INNER_FOLD_COUNT):  # overwrite each sum with that fold's score
            mean = total - target_sums[code, fold]
            mean /= weight - weight_sums[code, fold] + prior_weight
            target_sums[code, fold] = np.rint(scale * mean) if is_rare else table[code]
    for row in range(len(y)):
        row_scores[row] = target_sums[codes[row], inner_folds[row]] if codes[row] >= 0 else np.nan


@compile_kernel
def _project_classes(
    codes: IntArray,
    n_categories: int,
    labels: IntArray,
    weights: FloatArray,
    proportions: FloatArray,
    projections: FloatArray,
) -> None:
    """Project one-hot labels on the first principal component of the categories' class means."""
    n_classes = len(proportions)
    sums = np.zeros((n_categories + 1, n_classes + 1))  # class residuals, then the weight
    for row in range(len(labels)):
        sums[codes[row], labels[row]] += weights[row]  # code -1 uses the spare last row
        sums[codes[row], n_classes] += weights[row]
    directions = np.zeros((_POWER_ITERATIONS + 1, n_classes))
    for k in range(n_classes):
        directions[0, k] = np.sqrt(k + 1.0)
        for code in range(n_categories):
            sums[code, k] -= sums[code, n_classes] * proportions[k]
    for step in range(_POWER_ITERATIONS):
        norm = 1e-300
        for k in range(n_classes):
            norm += abs(directions[step, k])
        for code in range(n_categories):
            score = 0.0
            for k in range(n_classes):
                score += sums[code, k] * directions[step, k] / norm
            for k in range(n_classes):
                directions[step + 1, k] += score * sums[code, k] / (sums[code, n_classes] + 1.0)
    mean = 0.0
    for k in range(n_classes):
        mean += directions[-1, k] * proportions[k]
    for row in range(len(labels)):
        projections[row] = directions[-1, labels[row]] - mean


@dataclass(frozen=True)
class CategoryEncoder:
    """The unordered categorical features of a dataset.

    Attributes
    ----------
    features : ndarray of shape (n_categorical_features,)
    offsets : ndarray of shape (n_categorical_features + 1,)
        Where each feature's scores start in the table.
    codes : ndarray of shape (n_categorical_features, n_rows)
        Category codes, with -1 for a missing value.
    inner_folds : ndarray of shape (n_rows,)
    is_multiclass : bool
        Whether the target holds the codes of more than two classes.
    """

    features: IntArray
    offsets: IntArray
    codes: IntArray
    inner_folds: IntArray
    is_multiclass: bool

    @classmethod
    def from_dataset(cls, dataset: Dataset, candidates: IntArray) -> CategoryEncoder:
        features = candidates[np.isin(candidates, dataset.schema.nominal_indices)]
        return cls(
            features,
            np.append(0, np.cumsum(dataset.schema.category_counts[features] + 1)),
            to_contiguous(np.fmax(dataset.X[:, features].T, -1), np.int32),
            assign_folds_by_hash(dataset.group_indices, _INNER_FOLD_COUNT, 0),
            dataset.loss.n_outputs > 1,
        )

    def compute_scores(self, y: FloatArray, weights: FloatArray) -> CategoryScores:
        """Score the categories by `y`, of shape (n_rows,), on the rows with positive weight."""
        scores = CategoryScores(np.zeros(self.offsets[-1]), np.empty(self.codes.shape))
        if not len(self.features):
            return scores
        target = y - y @ weights / weights.sum()
        if self.is_multiclass:
            labels = y.astype(np.int64)
            proportions = np.bincount(labels, weights) / weights.sum()
        tables = (scores.table[start:stop] for start, stop in pairwise(self.offsets.tolist()))
        for codes, table, row_scores in zip(self.codes, tables, scores.row_scores):
            if self.is_multiclass:
                _project_classes(codes, len(table) - 1, labels, weights, proportions, target)
            _score_feature(codes, self.inner_folds, target, weights, table, row_scores)
        return scores

    def get_feature_offsets(self, n_features: int) -> IntArray:
        """Return the offset of each feature's scores, or -1 if the feature has none."""
        offsets = np.full(n_features, -1, dtype=np.int32)
        offsets[self.features] = self.offsets[:-1]
        return offsets
