"""A stack's members by path, and each path as steps from one member to the next."""

from dataclasses import dataclass

import numpy as np

from pathstack.fitted_stack import FittedStack
from pathstack.inspection.ranking import rank_nonzero
from pathstack.utils.arrays import FloatArray, IntArray


@dataclass(frozen=True)
class PathSteps:
    """The steps of one path.

    Attributes
    ----------
    multipliers : ndarray of shape (n_steps,)
        The total weight of the members that include each step.
    selected_count : int
        The number of steps in the path's best member.
    """

    path: str
    members: IntArray
    multipliers: FloatArray
    selected_count: int

    @property
    def used_count(self) -> int:
        """The number of steps that the stack or the best member uses."""
        return max(int(np.count_nonzero(self.multipliers)), self.selected_count)


def format_member_name(stack: FittedStack, member: int) -> str:
    path, label = stack.members.path[member], stack.members.label[member]
    return label if member == 0 or path == label else f"{path}: {label}"


def group_members_by_path(stack: FittedStack) -> dict[str, IntArray]:
    """Return the member indices of each path, without the baseline."""
    groups: dict[str, list[int]] = {}
    for member, path in enumerate(stack.members.path[1:], 1):
        groups.setdefault(path, []).append(member)
    return {path: np.array(members) for path, members in groups.items()}


def find_best_path_members(stack: FittedStack, min_size: int = 1) -> list[int]:
    """Return the best member of each path of at least `min_size` members, by increasing error."""
    paths = [each for each in group_members_by_path(stack).values() if len(each) >= min_size]
    best_members = [int(members[stack.errors[members].argmin()]) for members in paths]
    return sorted(best_members, key=stack.errors.item)


def sort_members_by_weight(stack: FittedStack) -> IntArray:
    """Return the members with nonzero weight, by decreasing magnitude."""
    return rank_nonzero(np.abs(stack.weights))


def list_path_steps(stack: FittedStack) -> list[PathSteps]:
    """Return each path's steps, by decreasing total weight."""
    paths = []
    for path, members in group_members_by_path(stack).items():
        multipliers = np.cumsum(stack.weights[members][::-1])[::-1]
        candidates = np.append(0, members)
        is_best = candidates == stack.best_member
        selected = np.argmax(is_best) if is_best.any() else np.argmin(stack.errors[candidates])
        paths.append(PathSteps(path, members, multipliers, int(selected)))
    return sorted(paths, key=lambda steps: -steps.multipliers[0])
