"""Turning the merged statistics of all chunks into the input of the stacking loop."""

from dataclasses import replace
from typing import Any

import numpy as np

from pathstack.data.constraints import TargetRange
from pathstack.data.dataset import Dataset
from pathstack.data.dependence import find_dependence
from pathstack.data.dependent_folds import follow_dependence
from pathstack.data.folds import Folds
from pathstack.data.outliers import (
    refuse_input_codes,
    refuse_missing_value_code,
    refuse_mistyped_target,
    screen_target,
    warn_about_outlier,
)
from pathstack.data.preparation import (
    assemble_dataset,
    check_enough_rows,
    constrain_dataset,
    refuse_target_as_input,
)
from pathstack.data.schema_merging import finalize_schema
from pathstack.paths.linear.factor_groups import FactorGroups
from pathstack.paths.linear.fold_factors import DesignFactors, FoldFactors, compute_fold_factors
from pathstack.paths.linear.r_factor import RFactor
from pathstack.paths.linear.statistics import SufficientStatistics
from pathstack.utils.parallel import WorkerPool


def finalize_statistics(
    statistics: SufficientStatistics | None,
    *,
    cv: int | str | None = None,
    monotonic_cst: Any = None,
    bounds: Any = None,
) -> tuple[Dataset, DesignFactors | None]:
    """Return the sample as a dataset, and the factors of all rows unless the sample has them.

    The options are as in `prepare_dataset`. The number of folds is that of `statistics`, so `cv`
    only states whether it is "auto".
    """
    check_enough_rows(0 if statistics is None else statistics.n_rows)
    assert statistics is not None
    schema = finalize_schema(statistics.schema, statistics.sample.X)
    sample = statistics.sample.recode_features(statistics.schema, schema)
    refuse_target_as_input(schema, sample.X, sample.y, statistics.target_name)
    statistics = replace(statistics, schema=schema, sample=sample)
    if statistics.factors is None:
        dataset = _build_complete_dataset(statistics, cv, bounds)
        dataset = replace(dataset, target_name=statistics.target_name)
        return constrain_dataset(dataset, monotonic_cst), None
    dataset, factors = _build_sampled_dataset(statistics, statistics.factors, monotonic_cst, bounds)
    refuse_input_codes(dataset.schema, dataset.X)
    if cv == "auto" and dataset.group_ids is None:
        return _validate_on_dependent_sample(dataset, factors)
    return dataset, factors


def _build_complete_dataset(
    statistics: SufficientStatistics, cv: int | str | None, bounds: Any
) -> Dataset:
    rows, rule = statistics.sample, statistics.fold_rule
    rows = rows.take_rows(np.flatnonzero(screen_target(rows.y, rows.weights, bounds=bounds)))
    return assemble_dataset(
        statistics.schema,
        rows.X,
        rows.y,
        rows.weights,
        rows.group_ids if rule.has_groups else None,
        "auto" if cv == "auto" else rule.n_folds,
        rule.seed,
        default_folds=rule.n_folds,
        rigid=True,
    )


def _build_sampled_dataset(
    statistics: SufficientStatistics, groups: FactorGroups, monotonic_cst: Any, bounds: Any
) -> tuple[Dataset, DesignFactors]:
    rows, rule, extremes = statistics.sample, statistics.fold_rule, statistics.extremes
    sample_folds = Folds(len(rows.y), ())
    sample = Dataset(
        statistics.schema, rows.X, rows.y, rows.weights, sample_folds, rule.seed, statistics.n_rows
    )
    sample = constrain_dataset(sample, monotonic_cst)  # which may remove calendar features
    groups = groups.recode_features(sample.schema)
    factors, row_folds = groups.assign_folds(rows, rule)
    multiplier = statistics.n_rows / sum(factor.weight_sum for factor in factors.values())
    tests = [factors[fold].scale_weights(multiplier) for fold in sorted(factors)]
    full = RFactor.merge_factors(tests)
    positions, first = np.unique(np.append(rows.positions, extremes.positions), return_index=True)
    if np.ndim(bounds) == 0:  # explicit bounds declare that every value is real
        y = np.append(rows.y, extremes.y)[first]
        for code in extremes.y.tolist():
            refuse_missing_value_code(y, code, positions, None)
        refuse_mistyped_target(y, positions, full.compute_sums_of_squares()[-1])
    moments = full.mean[-1], full.compute_sums_of_squares()[-1], extremes.positions
    warn_about_outlier(extremes.y, extremes.weights * multiplier, whole=moments)
    low, high = extremes.y.tolist()
    dataset = replace(
        sample,
        target_name=statistics.target_name,
        weights=rows.weights * multiplier,
        folds=Folds(len(rows.y), tuple(np.flatnonzero(row_folds == k) for k in sorted(factors))),
        group_ids=rows.group_ids if rule.has_groups else None,
        weight_scale=1 / multiplier,
        target_range=TargetRange(low, high, statistics.is_binary and high == 1),
    )
    return dataset, DesignFactors(groups.design, FoldFactors(tests, full))


def _validate_on_dependent_sample(
    dataset: Dataset, factors: DesignFactors
) -> tuple[Dataset, DesignFactors]:
    """If the sample's rows are dependent, fit the folds on the sample alone.

    One pass cannot form folds for a structure that is found only at its end. The members of the
    final model are still fitted on all rows.
    """
    dependence = find_dependence(dataset.schema, dataset.X, dataset.y, near_duplicates=False)
    dataset = replace(dataset, dependence=dependence, is_dependence_tested=True)
    if not dependence:
        return dataset, factors
    folds = follow_dependence(
        dataset.folds, dependence, dataset.schema, dataset.X, None, dataset.seed
    )
    dataset = replace(dataset, folds=folds)
    sample_factors = compute_fold_factors(dataset, factors.design, WorkerPool(), is_exact=True)
    return dataset, factors._replace(folds=replace(sample_factors, full=factors.folds.full))
