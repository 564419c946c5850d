"""The records that describe a fit: its members, its estimated errors and their diagnostics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pathstack.utils.arrays import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class Members:
    """`size` counts leaves, dimensions or rounds. `rss` is in-sample, for steps of nested paths.

    Either is NaN where it has no meaning.
    """

    path: tuple[str, ...]
    label: tuple[str, ...]
    size: FloatArray
    rss: FloatArray
    is_nested: BoolArray

    def __len__(self) -> int:
        return len(self.label)

    @classmethod
    def from_labels(
        cls, path: str, labels: Sequence[str], size: Any = np.nan, rss: Any = None
    ) -> Self:
        """Return the members of one path, which is nested if `rss` is given."""
        zeros = np.zeros(len(labels))
        return cls(
            (path,) * len(labels),
            tuple(labels),
            zeros + size,
            zeros + (np.nan if rss is None else rss),
            np.full(len(labels), rss is not None),
        )

    @classmethod
    def from_parts(cls, parts: Sequence[Members]) -> Self:
        """Return the members of all `parts`, in order."""
        return cls(
            tuple(path for part in parts for path in part.path),
            tuple(label for part in parts for label in part.label),
            np.concatenate([part.size for part in parts]),
            np.concatenate([part.rss for part in parts]),
            np.concatenate([part.is_nested for part in parts]),
        )


@dataclass(frozen=True)
class Scores:
    """Mean losses, and half-widths of 95% intervals for their differences (NaN without folds)."""

    stack: float
    best: float
    base: float
    stack_vs_best: float
    stack_vs_base: float
    method: str

    @classmethod
    def from_arrays(cls, errors: Any, margins: Any, method: str) -> Self:
        stack, best, base, stack_vs_best, stack_vs_base = map(float, (*errors, *margins))
        return cls(stack, best, base, stack_vs_best, stack_vs_base, method)


@dataclass(frozen=True)
class Reference:
    """The member that the user would otherwise have picked, such as the best pruned tree.

    `margin` is the half-width of a 95% interval for the stack's mean loss minus `error`.
    """

    member: int
    error: float
    margin: float


@dataclass(frozen=True)
class Validation:
    """Which folds the scores come from, and why.

    Attributes
    ----------
    scheme : {"shuffled", "grouped", "time", "custom"}
    shuffled_error : float
        With dependent rows, the mean loss for new rows of known groups or dates. Otherwise NaN.
    grouped_error : float
        With both dates and groups, the mean loss for new groups at known dates. Otherwise NaN.
    """

    scheme: str
    reason: str
    shuffled_error: float = np.nan
    grouped_error: float = np.nan


@dataclass(frozen=True)
class Theory:
    """The assumptions of a fit without folds.

    Attributes
    ----------
    unmet_assumption : str
        Why the guarantee does not apply; empty if it does.
    bound : float
        The guaranteed gain in mean squared error; NaN unless the guarantee applies.
    """

    criterion: float
    noise_variance: float
    noise_source: str
    unmet_assumption: str
    bound: float


@dataclass(frozen=True)
class PredictionHistogram:
    """Row counts on a grid of actual (first axis) against predicted values."""

    edges: FloatArray
    counts: IntArray


@dataclass(frozen=True)
class ClassificationDiagnostics:
    """Summaries of the out-of-fold probabilities.

    Attributes
    ----------
    confusion : ndarray of shape (n_classes, n_classes)
        The weight of rows by actual (first axis) and predicted class.
    calibration : ndarray of shape (n_bins, 3)
        The mean probability, the observed frequency and the weight in each bin. The probability is
        the second class's if there are two, and otherwise the predicted class's.
    """

    confusion: FloatArray
    calibration: FloatArray
