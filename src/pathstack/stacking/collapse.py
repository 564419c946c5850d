"""Collapsing the weighted members to one model. Only the paths in use are fitted on all rows."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched
from typing import NamedTuple

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.models.base import Model
from pathstack.models.sum import add_models
from pathstack.paths.base import Collapsible, Plan
from pathstack.stacking.weighting import Weighting
from pathstack.utils.arrays import FloatArray, iter_slices
from pathstack.utils.parallel import WorkerPool

_BATCH_ROWS = 16_384


class CollapsedStack(NamedTuple):
    model: Model
    best: Model
    reference: Model
    path_models: list[Model | None]


def collapse_stack(
    plans: Sequence[Plan], weighting: Weighting, dataset: Dataset, workers: WorkerPool
) -> CollapsedStack:
    boundaries = np.cumsum([len(members) for members in weighting.members])[:-1]
    singles = list(dict.fromkeys([weighting.best, weighting.reference.member]))
    all_weights = np.vstack(
        [weighting.weights, np.arange(len(weighting.weights)) == np.c_[singles]]
    )
    path_weights = np.split(all_weights, boundaries, axis=1)
    used = [np.flatnonzero(weights.any(axis=0)) for weights in path_weights]
    fits = {index: fit for index, fit in enumerate(weighting.fitted) if fit is not None}
    tasks = [
        (k, int(members[-1])) for k, members in enumerate(used) if len(members) and k not in fits
    ]
    refits = list(workers.map_tasks("Fitting all rows", _refit_path, plans, tasks))
    fits |= {index: fit for (index, _), fit in zip(tasks, refits)}

    def collapse_path(task: tuple[int, FloatArray]) -> Model | None:
        index, weights = task
        return fits[index].collapse(weights) if weights.any() else None

    collapse_tasks = [
        (k, w[row]) for row in range(len(all_weights)) for k, w in enumerate(path_weights)
    ]
    path_models, *single_parts = batched(
        workers.map_threads(collapse_path, collapse_tasks), len(plans), strict=True
    )
    single_models = [add_models(filter(None, parts)) for parts in single_parts]
    model = _shift_intercept(add_models(filter(None, path_models)), weighting.intercept)
    if dataset.loss.link == "log":
        model = _shift_intercept(model, _compute_balance(model, dataset, workers))
    return CollapsedStack(model, single_models[0], single_models[-1], list(path_models))


def _refit_path(plans: Sequence[Plan], task: tuple[int, int]) -> Collapsible:
    index, last_member = task
    return plans[index].refit(last_member)


def _shift_intercept(model: Model, shift: FloatArray | float) -> Model:
    return replace(model, intercept=model.intercept + shift)  # type: ignore[type-var]


def _compute_balance(model: Model, dataset: Dataset, workers: WorkerPool) -> float:
    """Return the shift on the log scale that makes the predicted training total the actual one."""
    if model.needs_table:
        raw = model.predict_table(dataset.X, dataset.table)
    else:
        batches = [dataset.X[rows] for rows in iter_slices(len(dataset.y), _BATCH_ROWS)]
        raw = np.concatenate(list(workers.map_threads(model.predict, batches)))
    weights = dataset.sample_weights * (1.0 if dataset.exposure is None else dataset.exposure)
    return float(
        np.log(weights @ dataset.y / (weights @ dataset.loss.apply_inverse_link(raw)[:, 0]))
    )
