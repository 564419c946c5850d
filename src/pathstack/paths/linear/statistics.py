"""`SufficientStatistics`: what a linear stack needs of some rows, in bounded memory.

The statistics are an R factor per fold and a sample of the rows, and they merge exactly. Folds and
the sample depend only on the seed and each row's position, so any chunking gives the same model.
While the sample holds every row there are no factors, and the rows are fitted as a table in memory.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pathstack.data.dataset import (
    SAMPLE_ROWS,
    compute_sample_keys,
    select_sample,
)
from pathstack.data.input_limits import compute_feature_range
from pathstack.data.outliers import clip_extreme_inputs
from pathstack.data.preparation import read_training_rows
from pathstack.data.schema import Schema, infer_schema
from pathstack.data.schema_merging import drop_identifiers, merge_schemas
from pathstack.data.targets import get_vector_name
from pathstack.paths.linear.chunk_rows import ChunkRows
from pathstack.paths.linear.design import MAX_CATEGORIES
from pathstack.paths.linear.factor_groups import FactorGroups, FoldRule

_MIN_SCREENED_ROWS = 500  # a shorter chunk cannot show that a value is extreme
_SAMPLE_MARGIN = 1.25  # 30 standard deviations above the expected sampling rate


@dataclass(frozen=True)
class SufficientStatistics:
    """The statistics of `n_rows` rows.

    Attributes
    ----------
    extremes : ChunkRows
        The rows with the minimum and the maximum target, without their features.
    is_binary : bool
        Whether every target is 0 or 1.
    factors : FactorGroups or None
        None while `sample` holds every row.
    """

    schema: Schema
    n_rows: int
    sample: ChunkRows
    extremes: ChunkRows
    is_binary: bool
    factors: FactorGroups | None
    fold_rule: FoldRule
    target_name: str

    @property
    def n_folds(self) -> int:
        return self.fold_rule.n_folds

    @property
    def seed(self) -> int:
        return self.fold_rule.seed

    @staticmethod
    def from_chunk(
        X: Any,
        y: Any,
        sample_weight: Any,
        groups: Any,
        *,
        start: int,
        n_folds: int,
        seed: int,
        total: int = 0,
    ) -> SufficientStatistics | None:
        """Summarize a chunk that follows `start` rows of positive weight; None if it has none.

        `total`, a lower bound on the table's row count, avoids copying rows that the final
        sample cannot contain.
        """
        chunk = read_training_rows(X, y, sample_weight, groups)
        n_rows = len(chunk.y)
        if not n_rows:
            return None
        schema, matrix = infer_schema(chunk.X, is_chunk=True)
        if n_rows >= _MIN_SCREENED_ROWS:
            feature_range = compute_feature_range(matrix)
            matrix = clip_extreme_inputs(schema, matrix, chunk.y, feature_range, chunk.X)
        group_ids = np.zeros(n_rows, np.uint64) if chunk.group_ids is None else chunk.group_ids
        rows = ChunkRows(start + np.arange(n_rows), matrix, chunk.y, chunk.weights, group_ids)
        max_key = _SAMPLE_MARGIN * SAMPLE_ROWS / max(total, start + n_rows) * 2.0**64
        candidates = np.flatnonzero(compute_sample_keys(rows.positions, seed) <= max_key)
        statistics = SufficientStatistics(
            schema=schema,
            n_rows=n_rows,
            sample=rows.take_rows(candidates[select_sample(rows.positions[candidates], seed)]),
            extremes=rows.take_target_extremes(),
            is_binary=bool(((rows.y == 0) | (rows.y == 1)).all()),
            factors=None,
            fold_rule=FoldRule(n_folds, seed, groups is not None),
            target_name=get_vector_name(y, "y"),
        )
        if len(statistics.sample.y) == n_rows:
            return statistics
        limited = _limit_categories(schema, n_rows)
        return replace(
            statistics,
            schema=limited,
            sample=statistics.sample.recode_features(schema, limited),
            factors=FactorGroups.from_rows(
                rows.recode_features(schema, limited), limited, statistics.fold_rule
            ),
        )


def merge_statistics(
    first: SufficientStatistics | None, second: SufficientStatistics | None
) -> SufficientStatistics | None:
    """Return the statistics of the rows of `first` followed by those of `second`."""
    if first is None or second is None:
        return first or second
    rule, n_rows = first.fold_rule, first.n_rows + second.n_rows
    if rule.has_groups != second.fold_rule.has_groups:
        raise ValueError("Pass groups with every chunk, or with none.")
    schema = merge_schemas(first.schema, second.schema, (first.n_rows, second.n_rows))
    needs_factors = n_rows > SAMPLE_ROWS or first.factors or second.factors
    if needs_factors:
        schema = _limit_categories(schema, n_rows)
    samples = [side.sample.recode_features(side.schema, schema) for side in (first, second)]
    factors = None
    if needs_factors:
        first_factors, second_factors = (
            side.factors or FactorGroups.from_rows(sample, schema, rule)
            for side, sample in zip((first, second), samples)
        )
        factors = first_factors.merge_factors(second_factors, schema, rule)
    sample = samples[0].append_rows(samples[1])
    return replace(
        first,
        schema=schema,
        n_rows=n_rows,
        sample=sample.take_rows(select_sample(sample.positions, rule.seed)),
        extremes=first.extremes.append_rows(second.extremes).take_target_extremes(),
        is_binary=first.is_binary and second.is_binary,
        factors=factors,
    )


def _limit_categories(schema: Schema, n_rows: int) -> Schema:
    """One pass cannot know which categories will be rare, so it cannot pool them."""
    if schema.category_counts.sum() > MAX_CATEGORIES:
        schema = drop_identifiers(schema, n_rows, MAX_CATEGORIES // 2)
    if schema.category_counts.sum() > MAX_CATEGORIES:
        name = schema.names[int(schema.category_counts.argmax())]
        raise ValueError(
            f"Column {name!r} takes the table past {MAX_CATEGORIES:,} categories, the limit for a "
            "table that is read in chunks. Drop the column, or merge its rare categories."
        )
    return schema
