"""How an estimator given by the user becomes the paths of a stack, or the teacher of a tree."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import clone
from sklearn.utils import get_tags

from pathstack.data.dataset import Dataset
from pathstack.estimators.base import BaseStack
from pathstack.models.base import Model
from pathstack.paths.base import Path
from pathstack.paths.baseline import BaselinePath
from pathstack.paths.external import ExternalPath
from pathstack.paths.named import NamedPath
from pathstack.stacking.loop import fit_stack
from pathstack.utils.parallel import WorkerPool

# A member that leaves one of these at its default takes the value of the outer estimator.
_INHERITED_OPTIONS = ("loss", "power", "quantile", "monotonic_cst")
# These apply to a whole stack and not to its paths.
_STACK_OPTIONS = (*_INHERITED_OPTIONS, "cv", "constraint", "criterion", "bounds", "time_limit")


def check_member(role: str, estimator: Any, outer: BaseStack) -> None:
    """Raise ValueError unless `estimator` solves the same task as `outer`."""
    expected = get_tags(outer).estimator_type
    actual = get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None
    if actual is None and hasattr(estimator, "fit") and hasattr(estimator, "predict"):
        has_scores = hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
        actual = "classifier" if has_scores else "regressor"
    if actual != expected:
        raise ValueError(f"{role} must be a {expected}; got {estimator!r}.")


def build_member_paths(member: ExternalPath, outer: BaseStack, dataset: Dataset) -> list[Path]:
    """Return the paths of one of pathstack's estimators, or a single path for any other."""
    estimator = member.estimator
    if _can_share_paths(estimator, outer):
        paths = estimator._build_config(dataset).paths
        return [NamedPath(member.name, path) for path in paths if type(path) is not BaselinePath]
    if isinstance(estimator, BaseStack):
        estimator = _inherit_options(estimator, outer)
        is_monotonic = _is_equal(estimator.monotonic_cst, outer.monotonic_cst)
        member = replace(member, estimator=estimator, passthrough=True, is_monotonic=is_monotonic)
    if not member.supports(dataset):
        raise ValueError(
            f"monotonic_cst cannot be enforced for member {member.name!r}, a "
            f"{type(estimator).__name__}. Use only pathstack's estimators as members, without a "
            "monotonic_cst of their own."
        )
    return [member]


@dataclass(frozen=True)
class Teacher:
    """A picklable callable that fits `estimator` on a dataset and returns its model."""

    estimator: Any
    shares_paths: bool

    @staticmethod
    def from_estimator(estimator: Any, outer: BaseStack) -> Teacher:
        check_member("teacher, if not None or 'auto',", estimator, outer)
        shares_paths = _can_share_paths(estimator, outer)
        if isinstance(estimator, BaseStack):
            estimator = _inherit_options(estimator, outer)
        return Teacher(estimator, shares_paths)

    def __call__(self, dataset: Dataset) -> Model:
        if not self.shares_paths:
            return ExternalPath("teacher", self.estimator).fit_model(dataset)
        scheduler = self.estimator._build_scheduler(time.monotonic())
        config = replace(
            self.estimator._build_config(dataset), scheduler=scheduler, with_diagnostics=False
        )
        with WorkerPool() as workers:
            return fit_stack(config, dataset, workers).stack.model


def _is_equal(first: Any, second: Any) -> bool:
    return first is second or np.array_equal(np.array(first, object), np.array(second, object))


def _has_default(estimator: BaseStack, name: str) -> bool:
    return _is_equal(getattr(estimator, name, None), getattr(type(estimator), name, None))


def _can_share_paths(estimator: Any, outer: BaseStack) -> bool:
    """Whether it is one of pathstack's estimators, with no option that its paths would ignore."""
    return isinstance(estimator, BaseStack) and all(
        _has_default(estimator, name)
        or _is_equal(getattr(estimator, name), getattr(outer, name, "cv"))  # the outer criterion
        for name in _STACK_OPTIONS
    )


def _inherit_options(estimator: BaseStack, outer: BaseStack) -> Any:
    names = _INHERITED_OPTIONS if _has_default(estimator, "loss") else ("monotonic_cst",)
    inherited = {
        name: getattr(outer, name)
        for name in names
        if hasattr(outer, name) and _has_default(estimator, name)
    }
    return clone(estimator).set_params(progress=False, **inherited)
