"""Weighing members by their out-of-fold predictions (Breiman, 1996).

The loss that the weights were fitted on is optimistic. So each fold is scored with the weights,
the best single member and the reference member that the other folds choose.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.results import Members, Reference, Scores
from pathstack.solvers.base import WeightConstraint, WeightSolution
from pathstack.solvers.least_squares import find_first_minimum
from pathstack.solvers.weights import FoldObjective, GramObjective, RowObjective, combine_members
from pathstack.stacking.out_of_fold import MemberPredictions, OutOfFoldSummary
from pathstack.stacking.scheduling import FittedFolds
from pathstack.stacking.standard_errors import compute_margins, find_clusters
from pathstack.stacking.weighting import Holdout, Weighting
from pathstack.utils.arrays import FloatArray, IntArray

_MAX_SCHEME_RATIO = 4.0  # of the two schemes' errors, when they are put on one scale


class _Selection(NamedTuple):
    """The member that all folds choose, the one for scoring each fold, and their mean losses."""

    member: int
    fold_members: IntArray
    error: float
    apparent_error: float


def cross_validate(
    fitted: FittedFolds,
    summary: OutOfFoldSummary,
    constraint: WeightConstraint,
    reference_path: str | None,
    *,
    with_scores: bool,
) -> Weighting:
    """Without `with_scores`, the stack's error and the margins are NaN, and no holdout has rows."""
    dataset, n_primary = fitted.dataset, fitted.dataset.folds.n_primary
    members = [path.members for path in fitted.out_of_fold]
    objective = _build_objective(dataset, summary, constraint)
    fold_scales, row_counts = _weigh_folds(dataset, objective)
    solution = objective.fit(fold_scales, row_counts.sum())

    member_losses = objective.member_losses[:n_primary] / objective.weight_sums[:n_primary].sum()
    candidates = np.arange(constraint.first_member, member_losses.shape[1])
    candidates = np.setdiff1d(candidates, objective.constraint.excluded_members)
    best = reference = _select_member(member_losses, candidates)
    if reference_path is not None:
        paths = np.array(Members.from_parts(members).path)
        candidates = np.union1d(0, np.flatnonzero(paths == reference_path))
        reference = _select_member(member_losses, candidates)

    scale, errors = dataset.loss_scale, member_losses.sum(axis=0) * dataset.loss_scale
    notes = [*(note for path in fitted.out_of_fold for note in path.notes), *fitted.notes]
    if len(dataset.folds) == 1:
        notes.append("With one fold, the weights are scored on the rows that they were fitted on.")
    method = "out-of-fold predictions" + (f", {n_primary} folds" if n_primary > 1 else "")
    weighting = Weighting(
        members=members,
        fitted=[path.fitted for path in fitted.out_of_fold],
        weights=solution.weights,
        intercept=solution.intercept,
        best=best.member,
        errors=errors,
        margins=np.full(len(errors), np.nan),
        scores=Scores.from_arrays((np.nan, best.error * scale, errors[0]), [np.nan] * 2, method),
        reference=Reference(reference.member, reference.error * scale, np.nan),
        holdout=Holdout(np.arange(0), np.empty((0, dataset.loss.n_outputs))),
        notes=tuple(notes),
    )
    if not with_scores:
        return weighting
    fold_solutions = _fit_fold_solutions(objective, solution, fold_scales, row_counts)
    return _add_scores(
        weighting, dataset, summary, objective, solution, fold_solutions, (best, reference)
    )


def _add_scores(
    weighting: Weighting,
    dataset: Dataset,
    summary: OutOfFoldSummary,
    objective: FoldObjective,
    solution: WeightSolution,
    fold_solutions: list[WeightSolution],
    selections: tuple[_Selection, _Selection],
) -> Weighting:
    """`selections` are the best single member and the reference member."""
    n_primary, scale = dataset.folds.n_primary, dataset.loss_scale
    fold_losses = np.array([objective.compute_loss(*pair) for pair in enumerate(fold_solutions)])
    weight_sum = objective.weight_sums[:n_primary].sum()
    error = fold_losses[:n_primary].sum() / weight_sum
    apparent_error = sum(objective.compute_loss(k, solution) for k in range(n_primary)) / weight_sum

    sample = summary.sample.select_rows(summary.sample.folds < n_primary)
    holdout = _predict_holdout(sample, fold_solutions)
    margins = _compute_loss_margins(dataset, sample, holdout, selections, weight_sum)
    for index, selection in enumerate(selections):
        # Weights fitted on the other folds are biased against each fold, whose rows those folds'
        # members saw. The stack counts as worse only if it is so without that bias too.
        if error > selection.error:
            bias = error - selection.error - (apparent_error - selection.apparent_error)
            margins[index] += max(bias, 0.0)
    margins *= scale
    over_best, over_reference, over_baseline = margins[:3].tolist()

    secondary, secondary_error = None, np.nan
    if dataset.folds.n_secondary:
        is_secondary = summary.sample.folds >= n_primary
        secondary = _predict_holdout(summary.sample.select_rows(is_secondary), fold_solutions)
        secondary_error = fold_losses[n_primary:].sum() / objective.weight_sums[n_primary:].sum()
        secondary_error *= _compute_subset_correction(dataset, holdout, secondary)
    complete = summary.complete and summary.complete.select_rows(summary.complete.folds < n_primary)
    return replace(
        weighting,
        margins=margins[3:],
        scores=replace(
            weighting.scores,
            stack=float(error * scale),
            stack_vs_best=over_best,
            stack_vs_base=over_baseline,
        ),
        reference=replace(weighting.reference, margin=over_reference),
        holdout=holdout,
        secondary_holdout=secondary,
        secondary_error=float(secondary_error * scale),
        full_holdout=_predict_holdout(complete, fold_solutions) if complete else None,
        member_predictions=complete.values if complete else None,
    )


def _build_objective(
    dataset: Dataset, summary: OutOfFoldSummary, constraint: WeightConstraint
) -> FoldObjective:
    if summary.grams is not None:
        return GramObjective(summary.grams, summary.weight_sums, constraint)
    rows, folds, values = summary.sample
    target, weights = dataset.target[rows], dataset.weights[rows]
    return RowObjective(values, target, weights, folds, dataset.loss, constraint)


def _weigh_folds(dataset: Dataset, objective: FoldObjective) -> tuple[FloatArray, FloatArray]:
    """Return the multiplier of each fold's loss, and its count of independent rows."""
    n_folds, n_primary = len(dataset.folds), dataset.folds.n_primary
    n_repeats = max(sum(map(len, dataset.folds.tests)) / len(dataset.y), 1.0)
    row_counts = objective.weight_sums * dataset.distinct_fraction / n_repeats
    scales = np.ones(n_folds)
    if dataset.folds.n_secondary:  # each scheme counts by its loss relative to its best member's
        schemes = [slice(n_primary), slice(n_primary, None)]
        sums = np.array([objective.weight_sums[scheme].sum() for scheme in schemes])
        errors = [objective.member_losses[scheme].sum(axis=0).min() for scheme in schemes] / sums
        relative_errors = np.maximum(errors / (errors.max() or 1.0), 1 / _MAX_SCHEME_RATIO)
        scales = np.repeat(1 / (sums * relative_errors), [n_primary, n_folds - n_primary])
    return scales, row_counts


def _fit_fold_solutions(
    objective: FoldObjective, solution: WeightSolution, scales: FloatArray, row_counts: FloatArray
) -> list[WeightSolution]:
    """Return, for each fold, the weights that are fitted without it."""
    n_folds = len(scales)
    if n_folds == 1 or not solution.weights[1:].any():
        return [solution] * n_folds
    return [
        objective.fit(scales * (np.arange(n_folds) != fold), row_counts.sum() - count, solution)
        for fold, count in enumerate(row_counts)
    ]


def _select_member(member_losses: FloatArray, candidates: IntArray) -> _Selection:
    """`member_losses` has one row per fold, and its columns sum to mean losses."""
    totals = member_losses.sum(axis=0)

    def find_best(losses: FloatArray) -> int:
        return int(candidates[find_first_minimum(losses[candidates], losses[0])])

    member, fold_members = find_best(totals), np.array([find_best(totals)])
    if len(member_losses) > 1:
        fold_members = np.array([find_best(totals - losses) for losses in member_losses])
    error = member_losses[np.arange(len(member_losses)), fold_members].sum()
    return _Selection(member, fold_members, float(error), float(totals[member]))


def _compute_subset_correction(dataset: Dataset, primary: Holdout, secondary: Holdout) -> float:
    """Return how much harder all rows are than those that the secondary folds happen to test."""
    losses = dataset.loss.compute_loss(dataset.target[primary.rows], primary.raw)
    weights, is_shared = dataset.weights[primary.rows], np.isin(primary.rows, secondary.rows)
    if is_shared.mean() < 0.3 or not losses[is_shared].any():
        return 1.0
    subset_loss = np.average(losses[is_shared], weights=weights[is_shared])
    return float(np.average(losses, weights=weights) / subset_loss)


def _predict_holdout(predictions: MemberPredictions, solutions: list[WeightSolution]) -> Holdout:
    raw = np.empty_like(predictions.values[:, 0])
    edges = np.searchsorted(predictions.folds, np.arange(len(solutions) + 1))
    for solution, start, stop in zip(solutions, edges, edges[1:]):
        raw[start:stop] = combine_members(predictions.values[start:stop], solution)
    return Holdout(predictions.rows, raw)


def _compute_loss_margins(
    dataset: Dataset,
    sample: MemberPredictions,
    holdout: Holdout,
    selections: tuple[_Selection, ...],
    weight_sum: float,
) -> FloatArray:
    """Return margins: the stack minus each selection and the baseline, and then each member."""
    target, weights = dataset.target[sample.rows], dataset.weights[sample.rows]
    stack_losses = dataset.loss.compute_loss(target, holdout.raw)
    member_losses = dataset.loss.compute_loss(target[:, None], sample.values)
    rivals = [
        member_losses[np.arange(len(target)), s.fold_members[sample.folds]] for s in selections
    ]
    differences = stack_losses[:, None] - np.column_stack([*rivals, member_losses[:, 0]])
    clusters = find_clusters(dataset, sample.rows)
    margins = compute_margins(np.hstack([differences, member_losses]), weights, clusters)
    if clusters is None:  # for independent rows, the sample's standard errors scale to all rows
        margins *= np.sqrt(min(weights.sum() / weight_sum, 1.0))
    return margins
