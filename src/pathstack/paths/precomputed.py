"""`PrecomputedPath`: members that are the table's own columns, each one model's predictions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Never

import numpy as np

from pathstack.data.dataset import Dataset, select_sample
from pathstack.data.schema import Schema
from pathstack.models.blend import BlendModel, transform_predictions
from pathstack.paths.base import ALL_LOSSES, OutOfFold, Path, Plan
from pathstack.paths.baseline import describe_mean_member
from pathstack.paths.least_squares import InSampleFit
from pathstack.paths.linear.design import Design
from pathstack.paths.linear.fold_factors import DesignFactors, compute_fold_factors
from pathstack.paths.linear.members import LinearMembers, build_gram_out_of_fold
from pathstack.paths.linear.r_factor import RFactor
from pathstack.paths.taskless import TasklessPlan
from pathstack.results import Members
from pathstack.solvers.active_set import compute_member_rss
from pathstack.utils.arrays import FloatArray
from pathstack.utils.messages import format_count
from pathstack.utils.parallel import WorkerPool

MAX_MEMBERS = 5_000
_MIN_RELATIVE_MEAN = 1e-3  # what a predicted mean of 0 counts as, relative to the mean target


@dataclass(frozen=True)
class PrecomputedPath(Path):
    """With `dof` the predictions are in-sample fits. `design_factors` is as in `LinearPath`."""

    supported_losses = ALL_LOSSES

    dof: FloatArray | None = None
    noise_variance: float | None = None
    design_factors: DesignFactors | None = None

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        _check_columns(dataset.schema)
        if dataset.loss.link != "identity":
            return _LinkPlan(dataset)
        if self.design_factors:
            return _LeastSquaresPlan(dataset, self, self.design_factors)
        design = Design.from_schema(dataset.schema, np.zeros(len(dataset.schema.columns)))
        factors = compute_fold_factors(dataset, design, workers, is_exact=False)
        if not dataset.loss.is_least_squares:
            return _QuantilePlan(dataset, DesignFactors(design, factors))
        return _LeastSquaresPlan(dataset, self, DesignFactors(design, factors))


def _check_columns(schema: Schema) -> None:
    if len(schema.columns) > MAX_MEMBERS:
        raise ValueError(f"blend takes at most {MAX_MEMBERS:,} columns. Drop the worst.")
    for column in schema.columns:
        if column.missing_count:
            reason = f"has {format_count(column.missing_count, 'missing value')}"
        elif column.kind not in ("numeric", "boolean"):
            reason = "is not numeric"
        else:
            continue
        raise ValueError(
            f"Column {column.name!r} {reason}, and each column must be one model's "
            "prediction for every row. Drop the column, or those rows."
        )


def _describe_members(names: tuple[str, ...], dof: FloatArray | None = None) -> Members:
    """The columns have no order, so each is a path of its own."""
    columns = replace(Members.from_labels("", names, np.nan if dof is None else dof), path=names)
    return Members.from_parts([describe_mean_member(), columns])


def _build_members(design: Design, baseline: float, r_factor: RFactor) -> LinearMembers:
    """Return the constant `baseline`, followed by one member that equals each column."""
    center = np.full(design.width + 1, baseline)
    coefficients = np.eye(design.width, design.width + 1, 1)
    return LinearMembers.from_least_squares(design, center, coefficients, r_factor)


class _LeastSquaresPlan(TasklessPlan):
    def __init__(self, dataset: Dataset, path: PrecomputedPath, factors: DesignFactors) -> None:
        super().__init__(dataset)
        design, self.factors = factors
        self.noise_variance = path.noise_variance
        self.members = _describe_members(dataset.schema.names, path.dof)
        self.fitted = _build_members(design, self.factors.full.mean[-1], self.factors.full)

    def collect_out_of_fold(self, results: Iterator[Never]) -> OutOfFold:
        fold_fits = [self.fitted] * len(self.factors.tests)
        return build_gram_out_of_fold(self.members, fold_fits, self.fitted, self.factors)

    def fit_in_sample(self) -> InSampleFit:
        dof, n_rows = self.members.size, self.dataset.n_rows
        gram = self.fitted.compute_gram(self.factors.full)
        rss, noise_variance, source = compute_member_rss(gram), self.noise_variance, "given"
        if noise_variance is None:
            largest = int(np.argmax(np.where(dof <= 0.75 * n_rows, dof, 0)))
            noise_variance = float(rss[largest] / (n_rows - dof[largest]))
            source = f"estimated from {self.members.label[largest]}"
        return InSampleFit(
            members=self.members,
            fitted=self.fitted,
            rss=rss,
            dof=dof,
            noise_variance=noise_variance,
            noise_source=source,
            is_target_dependent=False,
            gram=gram,
        )


class _QuantilePlan(TasklessPlan):
    def __init__(self, dataset: Dataset, factors: DesignFactors) -> None:
        super().__init__(dataset)
        self.design, self.r_factor = factors.design, factors.folds.full

    def collect_out_of_fold(self, results: Iterator[Never]) -> OutOfFold:
        fitted = _build_members(self.design, self.dataset.fit_intercept_only()[0], self.r_factor)
        members = _describe_members(self.dataset.schema.names)
        return OutOfFold(members, lambda fold, index, X: fitted.predict(X), fitted)


class _LinkPlan(TasklessPlan):
    """Each member has one column per output. The plan is its own fit, in every fold."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset)
        _check_domain(dataset)
        self.baseline, self.link = dataset.fit_intercept_only(), dataset.loss.link
        self.min_prediction = 0.1 / dataset.n_rows
        if not dataset.loss.is_classification:
            min_positive = np.min(dataset.X, where=dataset.X > 0, initial=np.inf)
            self.min_prediction = float(
                min(_MIN_RELATIVE_MEAN * np.exp(self.baseline[0]), min_positive / 10)
            )

    def collect_out_of_fold(self, results: Iterator[Never]) -> OutOfFold:
        names, n_outputs = self.dataset.schema.names, len(self.baseline)
        if n_outputs > 1:
            names = tuple(
                _find_common_name(names[start : start + n_outputs])
                for start in range(0, len(names), n_outputs)
            )
        return OutOfFold(_describe_members(names), lambda fold, index, X: self.predict(X), self)

    def predict(self, X: FloatArray) -> FloatArray:
        scores = transform_predictions(X, self.link, self.min_prediction)
        scores = scores.reshape(len(X), X.shape[1] // len(self.baseline), len(self.baseline))
        return np.hstack([np.tile(self.baseline, (len(X), 1, 1)), scores])

    def collapse(self, weights: FloatArray) -> BlendModel:
        rows = select_sample(np.arange(len(self.dataset.y)), self.dataset.seed)
        scores = transform_predictions(self.dataset.X[rows], self.link, self.min_prediction)
        return BlendModel(
            intercept=weights[0] * self.baseline,
            coefficients=np.vstack([weight * np.eye(len(self.baseline)) for weight in weights[1:]]),
            link=self.link,
            min_prediction=self.min_prediction,
            fill_values=scores.mean(axis=0),
            feature_scales=scores.std(axis=0),
        )


def _check_domain(dataset: Dataset) -> None:
    names, n_outputs = dataset.schema.names, dataset.loss.n_outputs
    if len(names) % n_outputs:
        raise ValueError(
            f"With {n_outputs} classes, each model needs {n_outputs} consecutive columns of "
            f"probabilities, in the order of the classes; got {len(names):,} columns."
        )
    is_probability = dataset.loss.is_classification
    is_invalid = (dataset.X < 0) | ((1 + 1e-6 if is_probability else np.inf) < dataset.X)
    if is_invalid.any():
        row, feature = np.argwhere(is_invalid)[0]
        expected = "probabilities between 0 and 1" if is_probability else "non-negative predictions"
        raise ValueError(
            f"Column {names[feature]!r} holds {dataset.X[row, feature]:.6g}, and "
            f"loss={dataset.loss.name!r} needs {expected}, not values on the link scale."
        )
    if n_outputs > 1:
        totals = dataset.X.reshape(len(dataset.X), -1, n_outputs).sum(axis=2)
        for row, model in np.argwhere(np.abs(totals - 1) > 0.05)[:1]:
            raise ValueError(
                f"The {n_outputs} columns from {names[model * n_outputs]!r} sum to "
                f"{totals[row, model]:.3g}, not to 1. Put each model's class probabilities in "
                "consecutive columns."
            )


def _find_common_name(names: Sequence[str]) -> str:
    """Return "forest" for "forest[a]" and "forest[b]"; without such a prefix, the range."""
    common = takewhile(lambda characters: len(set(characters)) == 1, zip(*names))
    prefix = re.match(r"(.+)[\W_]", names[0][: len(list(common))])
    return prefix[1] if prefix else f"{names[0]} to {names[-1]}"
