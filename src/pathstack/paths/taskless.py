"""`TasklessPlan`: the base class of plans with no work to send to workers."""

from collections.abc import Sequence
from typing import Never

from pathstack.paths.base import Plan


class TasklessPlan(Plan[Never, Never]):
    """A plan that does all of its work in `collect_out_of_fold`."""

    def list_tasks(self) -> Sequence[Never]:
        return []

    def run_task(self, task: Never) -> Never:
        raise TypeError(f"{type(self).__name__} has no tasks.")
