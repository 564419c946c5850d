"""`LinearConfig`: what a linear plan fits, under any loss."""

from dataclasses import dataclass

from pathstack.data.dataset import Dataset
from pathstack.paths.linear.basis import Basis
from pathstack.paths.linear.constraints import SignConstraints
from pathstack.paths.linear.design import Design
from pathstack.paths.linear.terms import Terms
from pathstack.results import Members


@dataclass(frozen=True)
class LinearConfig:
    """The basis, the terms and the baseline of a linear plan.

    Attributes
    ----------
    has_base : bool
        False if another path supplies the baseline member.
    design : Design or None
        The basis, if it consists of the user's features. Models then record their shrinkage.
    """

    basis: Basis
    terms: Terms
    intercept: bool = True
    min_step: int = 1
    noise_variance: float | None = None
    has_base: bool = True
    design: Design | None = None
    constraints: SignConstraints | None = None
    notes: tuple[str, ...] = ()

    def describe_baseline(self, dof: int, rss: float | None = None) -> list[Members]:
        """Return the baseline's entry in the table of members, or nothing without `has_base`."""
        if not self.has_base:
            return []
        names = ("mean", *self.terms.forced_names) if self.intercept else self.terms.forced_names
        return [Members.from_labels("base", [" + ".join(names) or "zero"], dof, rss)]


def needs_iterative_solver(dataset: Dataset) -> bool:
    return not dataset.loss.is_least_squares or dataset.monotonic is not None
