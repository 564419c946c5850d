"""`SplinePath`: the ridge path on a linear spline of each numeric feature."""

from dataclasses import dataclass

import numpy as np

from pathstack.data.dataset import Dataset
from pathstack.models.additive import AdditiveModel, PiecewiseLinear
from pathstack.models.base import Model
from pathstack.models.sum import SumModel
from pathstack.paths.base import ALL_LOSSES, Path, Plan
from pathstack.paths.linear.basis_plan import create_ridge_plan
from pathstack.paths.linear.constraints import SignConstraints
from pathstack.paths.linear.design import Design
from pathstack.paths.linear.r_factor import RFactor
from pathstack.utils.arrays import FloatArray
from pathstack.utils.parallel import WorkerPool

_MAX_KNOTS = 24
_MAX_LOW_CARDINALITY = 10
_MAX_QUANTILE_ROWS = 50_000
_PENALTIES = 10.0 ** np.arange(1, -5.1, -0.5)


@dataclass(frozen=True)
class SplinePath(Path):
    """A linear model plus up to `n_basis_functions` nonlinear terms per numeric feature."""

    supported_losses = ALL_LOSSES
    supports_monotonic = True

    name: str
    n_basis_functions: int
    max_categories: int

    def create_plan(self, dataset: Dataset, workers: WorkerPool) -> Plan:
        design = Design.from_dataset(dataset, self.max_categories)
        constraints, splines = SignConstraints.from_design(design, dataset.monotonic), []
        for feature in np.flatnonzero(dataset.schema.category_counts == 0).tolist():
            knots = _compute_knots(dataset.X[:, feature])
            if len(knots) <= 2:
                continue
            n_functions = min(self.n_basis_functions, len(knots) - 1)
            sign = 0 if dataset.monotonic is None else dataset.monotonic[feature]
            if sign:
                values = _compute_ramps(len(knots), n_functions)
            else:
                values = _compute_cosines(len(knots), n_functions)
                if dataset.schema.columns[feature].kind == "date":
                    values = _remove_trend(knots, values)
            splines.append(_Spline(feature, knots, values))
            constraints = constraints and constraints.append_signs(np.full(n_functions, sign))
        basis = _SplineBasis(design, splines)
        # One penalty cannot both fit the splines and suppress many categories of pure noise.
        is_high_cardinality = dataset.schema.category_counts > _MAX_LOW_CARDINALITY
        omitted = np.flatnonzero(is_high_cardinality[design.feature_indices])
        subsets = {}
        if len(omitted) and splines:
            subsets[f"{self.name} without high-cardinality columns"] = np.delete(
                np.arange(basis.width), omitted
            )
        return create_ridge_plan(
            self.name, basis, _PENALTIES, dataset, workers, constraints=constraints, subsets=subsets
        )


def _compute_knots(x: FloatArray) -> FloatArray:
    x = x[:: len(x) // _MAX_QUANTILE_ROWS + 1]
    x = np.sort(x[~np.isnan(x)])
    return np.unique(x[np.linspace(0, len(x) - 1, min(_MAX_KNOTS, len(x))).astype(int)])


def _compute_cosines(n_knots: int, n_functions: int) -> FloatArray:
    """Amplitudes fall with the frequency, so that one ridge penalty favors smooth functions."""
    frequencies = np.arange(1, n_functions + 1)
    return np.cos(np.pi * np.outer(np.linspace(0, 1, n_knots), frequencies)) / frequencies


def _remove_trend(knots: FloatArray, values: FloatArray) -> FloatArray:
    """Leave the whole trend to the linear term, which alone continues beyond the knots."""
    centered = knots - knots.mean()
    return values - np.outer(centered, centered @ values / (centered @ centered))


def _compute_ramps(n_knots: int, n_functions: int) -> FloatArray:
    """Each function rises over one range of quantiles, so a non-negative sum is monotonic."""
    position = np.linspace(0, n_functions, n_knots)[:, None]
    return np.clip(position - np.arange(n_functions), 0, 1) - 0.5


@dataclass(frozen=True)
class _Spline:
    """Basis functions of one feature, interpolated linearly between its knots."""

    feature: int
    knots: FloatArray
    values: FloatArray  # (n_knots, n_functions)

    def expand_features(self, X: FloatArray) -> FloatArray:
        x = X[:, self.feature]
        position = np.interp(x, self.knots, np.arange(len(self.knots)))
        interval = np.fmin(position, len(self.knots) - 2).astype(np.int64)
        slopes = np.diff(self.values, axis=0)[interval]
        columns = self.values[interval] + (position - interval)[:, None] * slopes
        columns[np.isnan(x)] = 0.0
        return columns


@dataclass(frozen=True)
class _SplineBasis:
    design: Design
    splines: list[_Spline]

    @property
    def width(self) -> int:
        return self.design.width + sum(spline.values.shape[1] for spline in self.splines)

    def expand_features(self, X: FloatArray) -> FloatArray:
        return np.hstack(
            [
                self.design.expand_features(X),
                *(spline.expand_features(X) for spline in self.splines),
            ]
        )

    def compute_scales(self, standard_deviations: FloatArray) -> FloatArray:
        linear_scales = self.design.compute_scales(standard_deviations[: self.design.width])
        return np.append(linear_scales, np.ones(self.width - self.design.width))

    def build_model(
        self, intercept: FloatArray, coefficients: FloatArray, factor: RFactor
    ) -> Model:
        widths = [self.design.width, *(spline.values.shape[1] for spline in self.splines)]
        linear_block, *spline_blocks = np.split(coefficients, np.cumsum(widths)[:-1])
        functions = tuple(
            PiecewiseLinear(spline.feature, spline.knots, spline.values @ column, 0.0, output)
            for spline, block in zip(self.splines, spline_blocks)
            for output, column in enumerate(block.T)
        )
        linear = self.design.build_model(intercept, linear_block, factor)
        zeros = np.zeros(len(intercept))
        if not functions:
            return linear
        return SumModel(zeros, (linear, AdditiveModel(zeros, functions)))
