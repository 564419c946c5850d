"""`FactorGroups`: the R factors of a table that is read in chunks, by fold or by group."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pathstack.data.schema import Schema
from pathstack.data.schema_merging import match_features
from pathstack.data.splitters import (
    MAX_BALANCED_GROUPS,
    assign_folds_by_hash,
    assign_folds_by_position,
    assign_group_folds,
)
from pathstack.paths.linear.chunk_rows import ChunkRows
from pathstack.paths.linear.design import Design
from pathstack.paths.linear.fold_factors import check_size, compute_factors
from pathstack.paths.linear.r_factor import RFactor
from pathstack.utils.arrays import FloatArray, IntArray, compute_column_means, safe_divide
from pathstack.utils.parallel import WorkerPool


class FoldRule(NamedTuple):
    """Assigns a row to a fold from its position or its group id alone."""

    n_folds: int
    seed: int
    has_groups: bool

    def assign_folds(self, rows: ChunkRows) -> IntArray:
        if self.has_groups:
            return assign_folds_by_hash(rows.group_ids, self.n_folds, self.seed)
        return assign_folds_by_position(rows.positions, self.n_folds, self.seed)


@dataclass(frozen=True)
class FactorGroups:
    """R factors of disjoint sets of rows.

    Attributes
    ----------
    factors : dict
        By fold; or by group id while groups are few, since those are assigned to folds by size.
    observed_weights : ndarray of shape (n_features,)
        The weight sum of the rows in which each feature is not missing.
    """

    factors: dict[int, RFactor]
    is_by_group: bool
    design: Design
    observed_weights: FloatArray

    @staticmethod
    def from_rows(rows: ChunkRows, schema: Schema, rule: FoldRule) -> FactorGroups:
        design = Design.from_schema(schema, compute_column_means(rows.X, rows.weights))
        check_size(design.width, design.width)
        is_by_group = rule.has_groups and len(np.unique(rows.group_ids)) <= MAX_BALANCED_GROUPS
        row_keys = rows.group_ids if is_by_group else rule.assign_folds(rows)
        keys = (np.unique(row_keys) if is_by_group else np.bincount(row_keys).nonzero()[0]).tolist()
        row_sets = [np.flatnonzero(row_keys == key) for key in keys]
        with WorkerPool() as workers:
            factors = compute_factors(row_sets, rows, design, workers)
        observed_weights = np.full(rows.X.shape[1], rows.weights.sum())
        incomplete = np.flatnonzero([column.missing_count for column in schema.columns])
        observed_weights[incomplete] = rows.weights @ ~np.isnan(rows.X[:, incomplete])
        return FactorGroups(dict(zip(keys, factors)), is_by_group, design, observed_weights)

    def merge_factors(self, other: FactorGroups, schema: Schema, rule: FoldRule) -> FactorGroups:
        """Return the factors of both sets of rows under `schema`, which covers both."""
        sides = [side.recode_features(schema) for side in (self, other)]
        observed_weights = sides[0].observed_weights + sides[1].observed_weights
        means = [
            safe_divide(side.observed_weights, observed_weights) * side.design.fill_values
            for side in sides
        ]
        design = Design.from_schema(schema, means[0] + means[1])
        check_size(design.width, design.width)
        has_few_keys = len(self.factors | other.factors) <= MAX_BALANCED_GROUPS
        is_by_group = self.is_by_group and other.is_by_group and has_few_keys
        items: list[tuple[int, RFactor]] = []
        for side in sides:
            keys = np.array(list(side.factors), np.uint64)
            if side.is_by_group and not is_by_group:
                keys = assign_folds_by_hash(keys, rule.n_folds, rule.seed)
            items += zip(keys.tolist(), side._transform_factors(design).values())
        return FactorGroups(_merge_by_key(items), is_by_group, design, observed_weights)

    def recode_features(self, schema: Schema) -> FactorGroups:
        """Return these factors under a schema that was merged or finalized from their own."""
        fill_values, observed_weights = np.zeros((2, len(schema.columns)))
        for feature, source in match_features(self.design.schema, schema).items():
            fill_values[feature] = self.design.fill_values[source]
            observed_weights[feature] = self.observed_weights[source]
        design = Design.from_schema(schema, fill_values)
        check_size(design.width, design.width)
        factors = self._transform_factors(design)
        return FactorGroups(factors, self.is_by_group, design, observed_weights)

    def _transform_factors(self, design: Design) -> dict[int, RFactor]:
        if self.design.is_identity and self.design.schema == design.schema:
            return self.factors
        transform = self.design.compute_transform_to(design)
        if np.array_equal(transform, np.eye(len(transform))):
            return self.factors
        return {key: factor.transform_columns(transform) for key, factor in self.factors.items()}

    def assign_folds(self, rows: ChunkRows, rule: FoldRule) -> tuple[dict[int, RFactor], IntArray]:
        """Return the factor of each fold, and the fold of each of `rows`."""
        if not self.is_by_group:
            return self.factors, rule.assign_folds(rows)
        group_ids = np.array(sorted(self.factors), dtype=np.uint64)
        factors = [self.factors[group_id] for group_id in group_ids.tolist()]
        sizes = np.array([factor.row_count for factor in factors])
        folds = assign_group_folds(group_ids, sizes, rule.n_folds, rule.seed)
        row_folds = folds[np.searchsorted(group_ids, rows.group_ids)]
        return _merge_by_key(zip(folds.tolist(), factors)), row_folds


def _merge_by_key(items: Iterable[tuple[int, RFactor]]) -> dict[int, RFactor]:
    groups: defaultdict[int, list[RFactor]] = defaultdict(list)
    for key, factor in items:
        groups[key].append(factor)
    return {key: RFactor.merge_factors(factors).compact_blocks() for key, factors in groups.items()}
