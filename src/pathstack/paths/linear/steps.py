"""Merging the steps of a nested path into members, and labeling them."""

from collections.abc import Sequence

import numpy as np

from pathstack.utils.arrays import FloatArray, IntArray

_MAX_SINGLE_STEPS = 60
_MAX_LABEL_NAMES = 4


def merge_steps(dof: FloatArray, min_step: int, *, thin: bool) -> IntArray:
    """Return each member's number of steps, such that each adds `min_step` dimensions or more.

    With `thin`, members beyond the first `_MAX_SINGLE_STEPS` grow geometrically.
    """
    step_counts: list[int] = []
    previous_dof = 0.0
    for step_count, step_dof in enumerate(dof.tolist(), 1):
        stride = previous_dof / 12 if thin and len(step_counts) >= _MAX_SINGLE_STEPS else 0
        if step_dof - previous_dof >= max(min_step, stride):
            step_counts.append(step_count)
            previous_dof = step_dof
    if len(dof) and dof[-1] > previous_dof:  # the remainder joins the last member
        step_counts[-1:] = [len(dof)]
    return np.array(step_counts, dtype=np.int64)


def format_step_labels(names: Sequence[str], dof: FloatArray, step_counts: IntArray) -> list[str]:
    """Label each member with the terms that it adds. Terms that add no dimension are omitted."""
    adds_rank, labels = np.diff(dof, prepend=0) > 0, []
    for start, stop in zip([0, *step_counts], step_counts):
        added = [names[step] for step in range(start, stop) if adds_rank[step]]
        if len(added) > _MAX_LABEL_NAMES:
            added = [added[0], "...", added[-1]]
        labels.append("+ " + ", ".join(added))
    return labels
