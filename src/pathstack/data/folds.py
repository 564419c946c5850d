"""`Folds`: the test rows and the training rows of each fold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from pathstack.utils.arrays import IntArray


@dataclass(frozen=True)
class Folds:
    """The folds of one validation scheme, or of two one after the other.

    Attributes
    ----------
    trains : tuple of arrays or None
        None if the tests are a partition of the rows and each fold trains on all other rows.
    is_custom : bool
        Whether the folds encode a structure, so that out-of-bag rows may not replace them.
    n_secondary : int
        The number of folds at the end that belong to a second, easier scheme. They influence the
        weights, but not the scores.
    """

    n_rows: int
    tests: tuple[IntArray, ...]
    trains: tuple[IntArray, ...] | None = None
    is_custom: bool = False
    n_secondary: int = 0

    def __len__(self) -> int:
        return len(self.tests)

    @classmethod
    def from_labels(cls, labels: IntArray, n_folds: int) -> Self:
        """Build a partition from each row's fold index. Empty folds are dropped."""
        tests = (np.flatnonzero(labels == fold) for fold in range(n_folds))
        return cls(len(labels), tuple(test for test in tests if len(test)))

    @property
    def n_primary(self) -> int:
        return len(self) - self.n_secondary

    @property
    def shares_training_rows(self) -> bool:
        """Whether one fit serves all folds, as after `divide_first_fold`."""
        return self.trains is not None and all(train is self.trains[0] for train in self.trains)

    @property
    def averaging_folds(self) -> tuple[int, ...]:
        """Folds whose models may be averaged in place of a refit; empty if there are none.

        They belong to one scheme, have disjoint tests, and each train on all other rows.
        """
        if self.trains is None:
            return tuple(range(len(self)))
        for scheme in (range(self.n_primary), range(self.n_primary, len(self))):
            sizes = {len(self.tests[fold]) + len(self.trains[fold]) for fold in scheme}
            if sizes == {self.n_rows}:
                tested = np.concatenate([self.tests[fold] for fold in scheme])
                if np.bincount(tested).max() == 1:
                    return tuple(scheme)
        return ()

    def get_train_rows(self, fold: int | None) -> IntArray:
        """Return the training rows of a fold; all rows for None."""
        if fold is None:
            return np.arange(self.n_rows)
        if self.trains is not None:
            return self.trains[fold]
        is_train = np.ones(self.n_rows, dtype=bool)
        is_train[self.tests[fold]] = False
        return np.flatnonzero(is_train)

    def select_folds(self, folds: Sequence[int]) -> Folds:
        """Return these folds, given in increasing order. One must be of the primary scheme."""
        if len(folds) == len(self):
            return self
        return replace(
            self,
            tests=tuple(self.tests[fold] for fold in folds),
            trains=tuple(self.get_train_rows(fold) for fold in folds),
            n_secondary=sum(fold >= self.n_primary for fold in folds),
        )

    def divide_first_fold(self, labels: IntArray) -> Folds:
        """Return folds that share the first one's training rows, and divide its test rows."""
        test = self.tests[0]
        tests = tuple(test[labels[test] == label] for label in np.unique(labels[test]))
        return Folds(self.n_rows, tests, (self.get_train_rows(0),) * len(tests))

    def append_secondary(self, secondary: Folds) -> Folds:
        trains = [each.get_train_rows(k) for each in (self, secondary) for k in range(len(each))]
        tests = self.tests + secondary.tests
        return Folds(self.n_rows, tests, tuple(trains), True, len(secondary))
