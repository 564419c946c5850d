"""Exact path-dependent Shapley values of trees, by Gauss-Legendre quadrature.

For one leaf and one player j, let z_j be the fraction of the training weight that passes the
path's splits on j, and s_j be 1 if the row passes them and 0 otherwise. With
a_j(t) = z_j (1 - t) + s_j t, the leaf adds to the Shapley value of player i

    value * integral from 0 to 1 of (s_i - z_i) / a_i(t) * prod_j a_j(t) dt.

The integrand is a polynomial of degree below the number of players on the path, so half as many
quadrature points are exact. Products are accumulated on the way down and summed over leaves on
the way up, and each edge adds the change in its player's factor (s - z) / a. The cost per row is
O(nodes * depth), and all rows of a block visit the nodes in the same order.
"""

import numpy as np

from pathstack.models.trees import TreeEnsemble
from pathstack.utils.arrays import BoolArray, FloatArray, IntArray, safe_divide, to_contiguous
from pathstack.utils.jit import compile_kernel

BLOCK_ROW_COUNT = 128


class TreeShap:
    """The row-independent tables of an ensemble.

    Parameters
    ----------
    players : ndarray of shape (n_features,)
        The player, from 0, that each feature belongs to.

    Attributes
    ----------
    expected_value : ndarray of shape (n_outputs,)
        The mean raw prediction under the training weights of the nodes.
    """

    def __init__(self, trees: TreeEnsemble, players: IntArray) -> None:
        self.trees, self.player_count = trees, int(players.max()) + 1
        self.node_players = to_contiguous(players[trees.feature], np.int32)
        splits = np.flatnonzero(trees.left)
        left = trees.left[splits]
        weights = trees.node_weight.astype(np.float64)
        self.fractions = np.ones(len(weights))
        self.fractions[left] = safe_divide(weights[left], weights[left] + weights[left + 1])
        self.fractions[left + 1] = 1 - self.fractions[left]

        depths, probabilities = np.zeros(len(weights), dtype=np.int64), self.fractions.copy()
        frontier = trees.roots[:-1]
        while len(frontier := frontier[trees.left[frontier] > 0]):
            parents = np.tile(frontier, 2)
            frontier = np.concatenate([trees.left[frontier], trees.left[frontier] + 1])
            depths[frontier] = depths[parents] + 1
            probabilities[frontier] *= probabilities[parents]
        self.tree_depths = np.maximum.reduceat(depths, trees.roots[:-1])

        probabilities[splits] = 0.0
        tree_means = np.add.reduceat(probabilities[:, None] * trees.value, trees.roots[:-1])
        outputs = trees.first_output[:, None] + np.arange(trees.value.shape[1])
        self.expected_value = trees.intercept + np.bincount(
            outputs.ravel(), tree_means.ravel(), trees.n_outputs
        )
        orders = (np.minimum(self.tree_depths, self.player_count) + 1) // 2
        self.quadratures = [
            (np.flatnonzero(orders == order), *np.polynomial.legendre.leggauss(order))
            for order in np.unique(orders[orders > 0]).tolist()
        ]

    def explain_rows(self, X: FloatArray) -> FloatArray:
        """Return Shapley values of shape (n_rows, n_players, n_outputs) for a block of rows."""
        trees, columns = self.trees, to_contiguous(X.T)
        values = np.zeros((trees.n_outputs, self.player_count, len(X)))
        for selected, points, weights in self.quadratures:
            for value_index in range(trees.value.shape[1]):
                _accumulate_shapley_values(
                    columns, trees.roots[selected], trees.first_output[selected] + value_index,
                    trees.left, trees.feature, trees.threshold, trees.missing_go_to_left,
                    trees.category_offset, trees.category_scores, trees.value, value_index,
                    self.node_players, self.fractions, int(self.tree_depths[selected].max()),
                    (points + 1) / 2, weights / 2, values,
                )  # fmt: skip
        return values.transpose(2, 1, 0)


@compile_kernel
def _accumulate_shapley_values(
    columns: FloatArray,
    roots: IntArray,
    outputs: IntArray,
    left: IntArray,
    feature: IntArray,
    threshold: FloatArray,
    missing_go_to_left: BoolArray,
    category_offset: IntArray,
    category_scores: FloatArray,
    value: FloatArray,
    value_index: int,
    node_players: IntArray,
    fractions: FloatArray,
    max_depth: int,
    points: FloatArray,
    weights: FloatArray,
    out: FloatArray,
) -> None:
    """Add to `out[output, player, row]`, by a depth-first traversal with one frame per depth.

    Frame d holds, for the edge into the node at depth d, its player's z and s, and the frame of
    the previous edge of that player. Frame 0, the root's, has z = s = 1.
    """
    row_count, point_count = columns.shape[1], len(points)
    products = np.ones((max_depth + 1, point_count, row_count))
    leaf_sums = np.empty((max_depth + 1, point_count, row_count))
    passes = np.ones((max_depth + 1, row_count))
    goes_right = np.empty((max_depth + 1, row_count))
    z = np.ones(max_depth + 1)
    nodes = np.empty(max_depth + 1, dtype=np.int64)
    visited_children = np.empty(max_depth + 1, dtype=np.int64)
    previous_frames = np.empty(max_depth + 1, dtype=np.int64)
    player_frames = np.zeros(out.shape[1], dtype=np.int64)
    for tree in range(len(roots)):
        depth, nodes[0], visited_children[0] = 0, roots[tree], 0
        while depth > 0 or visited_children[0] < 2:
            node, side = nodes[depth], visited_children[depth]
            if left[node] > 0 and side < 2:  # descend
                if side == 0:
                    leaf_sums[depth] = 0.0
                    offset = category_offset[node]
                    for row in range(row_count):
                        x = columns[feature[node], row]
                        if offset >= 0 and x == x:
                            x = category_scores[offset + int(x)]
                        goes_right[depth, row] = (x > threshold[node]) | (
                            (x != x) & (not missing_go_to_left[node])
                        )
                visited_children[depth] += 1
                depth, child, previous = (
                    depth + 1,
                    left[node] + side,
                    player_frames[node_players[node]],
                )
                nodes[depth], visited_children[depth], previous_frames[depth] = child, 0, previous
                player_frames[node_players[node]] = depth
                fraction = fractions[child]
                z[depth] = z[previous] * fraction
                for row in range(row_count):
                    passes[depth, row] = passes[previous, row] * (
                        goes_right[depth - 1, row] == side
                    )
                for k in range(point_count):
                    t = points[k]
                    inverse = 1 / (z[previous] * (1 - t) + t)
                    if_failed = z[depth] * (1 - t) * inverse
                    for row in range(row_count):
                        ratio = if_failed + passes[depth, row] * (t * inverse)
                        ratio = ratio if passes[previous, row] > 0 else fraction
                        products[depth, k, row] = products[depth - 1, k, row] * ratio
                continue
            player, previous = node_players[nodes[depth - 1]], previous_frames[depth]  # ascend
            sums, scale = (
                (leaf_sums, 1.0) if left[node] > 0 else (products, value[node, value_index])
            )
            target = out[outputs[tree], player]
            for k in range(point_count):
                t = points[k]
                before = (1 - z[previous]) / (z[previous] * (1 - t) + t)
                if_passed = weights[k] * ((1 - z[depth]) / (z[depth] * (1 - t) + t) - before)
                if_failed = weights[k] * (-1 / (1 - t) - before)
                for row in range(row_count):
                    total = scale * sums[depth, k, row]
                    leaf_sums[depth - 1, k, row] += total
                    change = if_passed if passes[depth, row] > 0 else if_failed
                    target[row] += total * change * passes[previous, row]
            player_frames[player] = previous
            depth -= 1
