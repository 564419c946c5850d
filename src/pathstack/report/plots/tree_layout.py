"""Positions for the nodes of a tree, as close together as their labels allow.

Lengths are in points, and y grows downward. From the top, a node is its branch label, its box, and
the name of its split's column. Each pair of subtrees is pushed together until two of their
rectangles would touch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pathstack.utils.arrays import FloatArray, IntArray

_HORIZONTAL_MARGIN = 6.0
_VERTICAL_MARGIN = 4.0


@dataclass(frozen=True)
class TreeLayout:
    """Each array has one entry per node, in preorder.

    Attributes
    ----------
    parents : ndarray of int
        -1 for the root.
    branch_y : ndarray
        Of the horizontal line that joins a node to its sibling.
    label_y, box_y, name_y : ndarray
        The vertical centres of the three texts.
    """

    parents: IntArray
    x: FloatArray
    branch_y: FloatArray
    label_y: FloatArray
    box_y: FloatArray
    name_y: FloatArray
    width: float
    height: float


def compute_layout(depths: Sequence[int], sizes: FloatArray, *, stagger: bool) -> TreeLayout:
    """Lay out a binary tree.

    Parameters
    ----------
    depths : sequence of int
        The depth of each node, in preorder.
    sizes : ndarray of shape (n_nodes, 3, 2)
        The width and height of each node's label, box and name.
    stagger : bool
        Whether the right one of two sibling leaves is lowered, so that they take less width.
    """
    parents = _find_parents(depths)
    children = [np.flatnonzero(parents == node).tolist() for node in range(len(parents))]
    level_heights = np.zeros((max(depths) + 1, 3))
    np.maximum.at(level_heights, np.array(depths), sizes[:, :, 1])
    level_heights += _VERTICAL_MARGIN * np.array([2.5, 0.5, 1.0])
    level_heights[0, 0] = 0.0
    bottoms = np.cumsum(level_heights).reshape(-1, 3)[np.array(depths)]
    tops = bottoms - level_heights[np.array(depths)]
    centers = (tops + bottoms) / 2
    centers[:, 1] = tops[:, 1] + sizes[:, 1, 1] / 2
    centers[:, 2] = tops[:, 1] + sizes[:, 1, 1] + (_VERTICAL_MARGIN + sizes[:, 2, 1]) / 2
    for left, right in filter(None, children) if stagger else ():
        if not (children[left] or children[right]):
            centers[right] += centers[left, 2] - tops[left, 0]

    offsets = np.zeros(len(parents))  # from the parent's x
    contours: dict[int, FloatArray] = {}  # rows of left, right, top and bottom, from the node's x
    for node in reversed(range(len(parents))):
        half_widths, half_heights = sizes[node].T / 2
        y = centers[node]
        texts = np.column_stack([-half_widths, half_widths, y - half_heights, y + half_heights])
        parts = [texts[half_widths > 0], np.array([[0, 0, tops[node, 0], y[1]]])]
        if children[node]:
            left, right = children[node]
            half = _compute_separation(contours[left], contours[right]) / 2
            offsets[left], offsets[right] = -half, half
            parts += [contours.pop(k) + offsets[k] * np.array([1, 1, 0, 0]) for k in (left, right)]
            parts.append(np.array([[-half, half, tops[left, 0] - 1, tops[left, 0] + 1]]))
        contours[node] = np.concatenate(parts)

    x = np.full(len(parents), -contours[0][:, 0].min())
    for node in range(1, len(parents)):
        x[node] = x[parents[node]] + offsets[node]
    width, height = float(x[0] + contours[0][:, 1].max()), float(contours[0][:, 3].max())
    label_y, box_y, name_y = centers.T
    return TreeLayout(parents, x, tops[:, 0], label_y, box_y, name_y, width, height)


def _find_parents(depths: Sequence[int]) -> IntArray:
    parents, last_at_depth = [], {-1: -1}
    for node, depth in enumerate(depths):
        parents.append(last_at_depth[depth - 1])
        last_at_depth[depth] = node
    return np.array(parents)


def _compute_separation(left: FloatArray, right: FloatArray) -> float:
    """Return the minimum distance between two subtrees' roots at which no rectangles touch."""
    overlaps_vertically = (left[:, None, 2] <= right[:, 3]) & (right[:, 2] <= left[:, None, 3])
    return float((left[:, None, 1] - right[:, 0])[overlaps_vertically].max()) + _HORIZONTAL_MARGIN
