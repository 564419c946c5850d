"""Features that boosted trees split on: functions of an encoded row, cut into bins."""

from dataclasses import dataclass

import numpy as np

from pathstack.data.schema import Schema
from pathstack.models.base import check_array_field, check_consistent
from pathstack.utils.arrays import ByteArray, FloatArray, to_contiguous
lazy from pathstack.models.boosted_traversal import search_bins

MAX_EDGE_COUNT = 253  # with a bin for missing values at either end, a bin index fits in a byte


@dataclass(frozen=True, eq=False)
class BinnedFeature:
    """A numeric feature, a linear combination of two, or a score of a feature's categories.

    Attributes
    ----------
    feature : int
        The index of the encoded feature.
    edges : ndarray of shape (n_edges,)
        A value's bin is 1 plus the number of edges below it.
    missing_bin : int
        The bin of a missing value.
    partner, partner_coef : int, float
        Unless `partner` is -1, the value is `X[feature] + partner_coef * X[partner]`.
    category_scores : ndarray of shape (n_categories + 1,) or None
        The value of each category, and last that of unseen categories.
    """

    feature: int
    edges: FloatArray
    missing_bin: int = 0
    partner: int = -1
    partner_coef: float = 0.0
    category_scores: FloatArray | None = None

    def compute_values(self, X: FloatArray) -> FloatArray:
        values = X[:, self.feature]
        if self.partner >= 0:
            return values + self.partner_coef * X[:, self.partner]
        if self.category_scores is not None:
            return np.append(self.category_scores, np.nan)[np.fmax(values, -1).astype(np.intp)]
        return values

    def assign_bins(self, values: FloatArray) -> ByteArray:
        edges, bins = np.full(256, np.inf), np.empty(len(values), dtype=np.uint8)
        edges[: len(self.edges)] = self.edges
        search_bins(to_contiguous(values), edges, self.missing_bin, bins)
        return bins

    def validate_fields(self, schema: Schema) -> None:
        n_features = len(schema.columns)
        check_consistent(
            0 <= self.feature < n_features and -1 <= self.partner < n_features, "bin features"
        )
        check_consistent(
            self.edges.size <= MAX_EDGE_COUNT and 0 <= self.missing_bin < 256, "bin edges"
        )
        check_array_field(self.edges, np.float64, (self.edges.size,), "bin edges")
        check_consistent(np.isfinite(self.partner_coef), "bin features")
        if self.category_scores is not None:
            shape = (schema.category_counts[self.feature] + 1,)
            check_consistent(shape[0] > 1, "category scores")
            check_array_field(self.category_scores, np.float64, shape, "category scores")
