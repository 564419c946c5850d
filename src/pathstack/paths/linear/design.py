"""`Design`: the design matrix of a linear model in the user's own features.

A numeric feature contributes its value, with missing values imputed by the mean. A categorical
feature contributes one indicator per category. A feature with missing values also contributes a
missing-value indicator.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.data.identifiers import map_category_codes
from pathstack.data.schema import Schema
from pathstack.data.schema_merging import match_features
from pathstack.models.linear import LinearModel, compute_category_offsets
from pathstack.paths.linear.r_factor import RFactor
from pathstack.utils.arrays import FloatArray, IntArray, compute_column_means, fill_missing

MAX_CATEGORIES = 2_000  # summed over all categorical features
NUMERIC_CODE, MISSING_CODE = -1, -2
_INDICATOR_SCALE = 0.5


@dataclass(frozen=True)
class Design:
    """The columns of a design matrix.

    Attributes
    ----------
    feature_indices : ndarray of shape (width,)
        The encoded feature that each column is derived from, in ascending order.
    codes : ndarray of shape (width,)
        The category code of an indicator, or `NUMERIC_CODE`, or `MISSING_CODE`.
    fill_values : ndarray of shape (n_features,)
        The imputed value of each numeric feature.
    """

    schema: Schema
    feature_indices: IntArray
    codes: IntArray
    fill_values: FloatArray

    @staticmethod
    def from_schema(schema: Schema, fill_values: FloatArray) -> Design:
        has_missing = np.array([column.missing_count > 0 for column in schema.columns])
        widths = np.maximum(schema.category_counts, 1) + has_missing
        ends = np.cumsum(widths)
        feature_indices = np.repeat(np.arange(len(widths)), widths)
        codes = np.arange(len(feature_indices)) - (ends - widths)[feature_indices]
        codes[schema.category_counts[feature_indices] == 0] = NUMERIC_CODE
        codes[ends[has_missing] - 1] = MISSING_CODE
        fill_values = np.where(schema.category_counts > 0, 0.0, fill_values)
        return Design(schema, feature_indices, codes, fill_values)

    @staticmethod
    def from_dataset(dataset: Dataset, max_categories: int = MAX_CATEGORIES) -> Design:
        """Beyond `max_categories`, the rarest categories get no indicator and share one effect."""
        category_counts = dataset.schema.category_counts
        means = compute_column_means(dataset.X, dataset.weights)
        design = Design.from_schema(dataset.schema, means)
        if category_counts.sum() <= max_categories:
            return design
        row_counts = np.full(design.width, np.inf)
        for feature in np.flatnonzero(category_counts).tolist():
            shifted_codes = np.fmax(dataset.X[:, feature], -1).astype(np.int64) + 1
            counts = np.bincount(shifted_codes, minlength=category_counts[feature] + 1)[1:]
            row_counts[design.get_indicator_columns(feature)] = counts
        is_kept = row_counts > np.sort(row_counts[design.codes >= 0])[-max_categories - 1]
        if dataset.monotonic is not None:  # a shared effect would violate the category order
            is_kept |= dataset.monotonic[design.feature_indices] != 0
        return replace(
            design, feature_indices=design.feature_indices[is_kept], codes=design.codes[is_kept]
        )

    @property
    def width(self) -> int:
        return len(self.feature_indices)

    @cached_property
    def pooled_features(self) -> IntArray:
        """The indices of the features that have categories without an indicator."""
        indicator_counts = np.bincount(
            self.feature_indices[self.codes >= 0], minlength=len(self.fill_values)
        )
        return np.flatnonzero(indicator_counts < self.schema.category_counts)

    def get_indicator_columns(self, feature: int) -> IntArray:
        return np.flatnonzero((self.feature_indices == feature) & (self.codes >= 0))

    @cached_property
    def is_identity(self) -> bool:
        """Whether the columns are the features themselves."""
        return self.width == len(self.fill_values) and bool((self.codes == NUMERIC_CODE).all())

    @cached_property
    def _category_lookup(self) -> tuple[IntArray, IntArray]:
        """Each feature's offset into a lookup table, and that table of indicator columns."""
        offsets, size = compute_category_offsets(self.schema)
        indicators = np.flatnonzero(self.codes >= 0)
        lookup = np.full(size, self.width)
        lookup[offsets[self.feature_indices[indicators]] + self.codes[indicators]] = indicators
        return offsets, lookup

    def expand_features(self, X: FloatArray) -> FloatArray:
        if self.is_identity:
            return fill_missing(X, self.fill_values) if np.isnan(np.einsum("ij->", X)) else X
        # The extra last column receives missing values and categories without an indicator.
        matrix = np.zeros((len(X), self.width + 1))
        numeric = np.flatnonzero(self.codes == NUMERIC_CODE)
        features = self.feature_indices[numeric]
        matrix[:, numeric] = fill_missing(X[:, features], self.fill_values[features])
        missing = np.flatnonzero(self.codes == MISSING_CODE)
        matrix[:, missing] = np.isnan(X[:, self.feature_indices[missing]])
        offsets, lookup = self._category_lookup
        categorical = np.flatnonzero(offsets >= 0)
        keys = np.fmax(X[:, categorical], -1).astype(np.int64) + offsets[categorical]
        matrix[np.arange(len(X))[:, None], lookup[keys]] = 1.0
        return matrix[:, :-1]

    def compute_scales(self, standard_deviations: FloatArray) -> FloatArray:
        """Indicators share one scale, so that a rare category is shrunk more than a common one."""
        return np.where(self.codes == NUMERIC_CODE, standard_deviations, _INDICATOR_SCALE)

    def sum_by_feature(self, values: FloatArray) -> FloatArray:
        """Sum an array of shape (width, ...) into one of shape (n_features, ...)."""
        sums = np.zeros((len(self.fill_values), *values.shape[1:]))
        np.add.at(sums, self.feature_indices, values)
        return sums

    def build_model(
        self, intercept: FloatArray, coefficients: FloatArray, factor: RFactor
    ) -> LinearModel:
        effect_sizes = np.sqrt(self.compute_effect_covariances(coefficients, coefficients, factor))
        if intercept.any():  # center category effects, so that an unseen category is average
            means = self.sum_by_feature(coefficients * factor.mean[: self.width, None])
            means[self.schema.category_counts == 0] = 0.0
            means[self.pooled_features] = 0.0
            coefficients = coefficients - means[self.feature_indices]
            intercept = intercept + means.sum(axis=0)
        offsets, lookup = self._category_lookup
        return LinearModel(
            intercept=intercept,
            coefficients=self.sum_by_feature(coefficients * (self.codes == NUMERIC_CODE)[:, None]),
            fill_values=self.fill_values,
            missing_effects=self.sum_by_feature(
                coefficients * (self.codes == MISSING_CODE)[:, None]
            ),
            category_offsets=offsets,
            category_effects=np.vstack([coefficients, np.zeros(len(intercept))])[lookup],
            effect_sizes=effect_sizes,
        )

    def compute_effect_covariances(
        self, first: FloatArray, second: FloatArray, factor: RFactor
    ) -> FloatArray:
        """Return the covariance of each feature's two effects, summed over the outputs.

        `first` and `second` are coefficients of shape (width, n_outputs).
        """
        products = np.zeros(len(self.fill_values))
        if self.width:
            starts = np.flatnonzero(np.diff(self.feature_indices, prepend=-1))
            columns = np.vstack([block[:, : self.width] for block in factor.blocks])
            for pair in zip(first.T, second.T):
                left, right = (np.add.reduceat(columns * each, starts, axis=1) for each in pair)
                products[self.feature_indices[starts]] += np.einsum("ij,ij->j", left, right)
        return products / factor.weight_sum

    def compute_transform_to(self, other: Design) -> FloatArray:
        """Return the matrix that maps [columns, y] to those of a merged or finalized schema."""
        keys = zip(other.feature_indices.tolist(), other.codes.tolist())
        other_indices = {key: index for index, key in enumerate(keys)}
        transform = np.zeros((self.width + 1, other.width + 1))
        transform[-1, -1] = 1.0
        for feature, source in match_features(self.schema, other.schema).items():
            codes = map_category_codes(self.schema.columns[source], other.schema.columns[feature])
            for index in np.flatnonzero(self.feature_indices == source).tolist():
                code = int(self.codes[index])
                if (key := (feature, codes[code] if code >= 0 else code)) in other_indices:
                    transform[index, other_indices[key]] = 1.0
                if code == MISSING_CODE and (feature, NUMERIC_CODE) in other_indices:
                    shift = other.fill_values[feature] - self.fill_values[source]
                    transform[index, other_indices[feature, NUMERIC_CODE]] = shift
        return transform
