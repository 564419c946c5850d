"""A sample of the rows with the residuals of a quick linear fit, for tests of dependence."""

import numpy as np

from pathstack.data.schema import Schema
from pathstack.utils.arrays import (
    FloatArray,
    compute_column_means,
    fill_missing,
    safe_divide,
)

_MAX_FEATURES = 100  # in the linear fit
MIN_GROUPS = 10


class ResidualSample:
    """Sampled rows in random order, with the linear fits that the tests share."""

    def __init__(self, schema: Schema, X: FloatArray, y: FloatArray, fraction: float) -> None:
        self.schema, self.X, self.fraction = schema, X, fraction
        ordered = np.sort(X.T, axis=1)
        self.distinct_counts = 1 + np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1)
        self.means = compute_column_means(X, np.ones(len(X)))
        centered = fill_missing(X, self.means) - self.means
        self.units = safe_divide(self.distinct_counts > 1, centered.std(axis=0))
        self.standardized = centered * self.units
        self.y = np.clip(y - y.mean(), -4 * y.std(), 4 * y.std())
        self._gram: FloatArray | None = None

    def _build_design(self) -> None:
        """Numbers, and indicators of columns with few categories; the most correlated of them."""
        is_nominal = np.isin(np.arange(self.X.shape[1]), self.schema.nominal_indices)
        blocks, sources = [self.standardized[:, ~is_nominal]], np.flatnonzero(~is_nominal).tolist()
        for feature in np.flatnonzero(is_nominal & (self.distinct_counts < MIN_GROUPS)):
            indicators = self.X[:, feature, None] == np.unique(self.X[:, feature])[1:]
            blocks.append(2.0 * (indicators - indicators.mean(axis=0)))
            sources += [int(feature)] * indicators.shape[1]
        design = np.hstack(blocks)
        kept = np.argsort(-np.abs(self.y @ design))[: min(_MAX_FEATURES, len(self.y) // 4)]
        self._design, self._sources = design[:, kept], np.array(sources, dtype=int)[kept]
        self._gram = self._design.T @ self._design + np.eye(len(kept))
        self._moments = self.y @ self._design
        self._residuals: dict[int | None, FloatArray] = {}

    def compute_residuals(self, excluded_feature: int | None = None) -> FloatArray:
        if self._gram is None:
            self._build_design()
        assert self._gram is not None
        if excluded_feature not in self._residuals:
            used = np.flatnonzero(self._sources != excluded_feature)
            coefficients = np.zeros(len(self._sources))
            coefficients[used] = np.linalg.solve(
                self._gram[np.ix_(used, used)], self._moments[used]
            )
            residuals = self.y - self._design @ coefficients
            residuals -= residuals.mean()
            limit = 3 * residuals.std()  # a few outliers must not decide a test
            is_exact = limit < 1e-2 * self.y.std()
            self._residuals[excluded_feature] = np.clip(residuals, -limit, limit) * (not is_exact)
        return self._residuals[excluded_feature]

    def project_rows(self, X: FloatArray) -> FloatArray:
        """Map rows to at most 8 dimensions, keeping the root mean square distance."""
        is_id = (self.distinct_counts == len(self.X)) & (np.rint(self.X) == self.X).all(axis=0)
        units = np.where(is_id, 0.0, self.units)
        projection = np.diag(units)[:, units > 0] if len(units) <= 8 else None
        if projection is None:
            signs = np.random.default_rng(0).choice([-1.0, 1.0], (len(units), 8))
            projection = units[:, None] * signs / np.sqrt(8)
        scale = np.sqrt(np.count_nonzero(units) or 1)
        return (fill_missing(X, self.means) - self.means) @ (projection / scale)
