"""A tree's splits as conditions on the user's columns, for rules, plots and SQL."""

from dataclasses import dataclass, field, replace

import numpy as np

from pathstack.data.schema import Column, Schema
from pathstack.models.trees import TreeEnsemble
from pathstack.utils.arrays import BoolArray


@dataclass(frozen=True)
class Condition:
    """The rows that take one side of a split.

    Attributes
    ----------
    threshold : float
        For a column without categories, the left side has the values up to `threshold` inclusive.
    categories, excluded_categories : tuple of str
        The categories of this side and of the other side, among those that can reach the split.
    includes_unseen : bool
        Whether categories that were not seen in training take this side.
    """

    column: Column
    includes_missing: bool
    is_left: bool
    threshold: float
    categories: tuple[str, ...] = ()
    excluded_categories: tuple[str, ...] = ()
    includes_unseen: bool = False


@dataclass(frozen=True)
class Branch:
    """A node, the condition that leads to it, and per feature the codes that can reach it."""

    node: int
    depth: int = 0
    condition: Condition | None = None
    reachable_codes: dict[int, BoolArray] = field(default_factory=dict)

    def get_children(self, trees: TreeEnsemble, schema: Schema) -> list[Branch]:
        """Return the left and the right child, or an empty list for a leaf."""
        if not trees.left[self.node]:
            return []
        return [self._get_child(trees, schema, is_left) for is_left in (True, False)]

    def _get_child(self, trees: TreeEnsemble, schema: Schema, is_left: bool) -> Branch:
        feature = int(trees.feature[self.node])
        column, reachable_codes = schema.columns[feature], self.reachable_codes
        includes_missing = bool(trees.missing_go_to_left[self.node]) == is_left
        condition = Condition(column, includes_missing, is_left, float(trees.threshold[self.node]))
        if column.categories:
            is_included = trees.get_left_categories(self.node, len(column.categories)) == is_left
            is_reachable = reachable_codes.get(feature, np.ones_like(is_included))
            condition = replace(
                condition,
                categories=_select_categories(column, is_reachable & is_included),
                excluded_categories=_select_categories(column, is_reachable & ~is_included),
                includes_unseen=bool(is_reachable[-1] & is_included[-1]),
            )
            reachable_codes = reachable_codes | {feature: is_reachable & is_included}
        child = int(trees.left[self.node]) + (0 if is_left else 1)
        return Branch(child, self.depth + 1, condition, reachable_codes)


def _select_categories(column: Column, mask: BoolArray) -> tuple[str, ...]:
    """The last entry of `mask` is for unseen categories."""
    return tuple(column.categories[code] for code in np.flatnonzero(mask[:-1]).tolist())
