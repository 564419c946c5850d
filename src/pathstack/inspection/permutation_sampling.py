"""Shapley values of any model, by antithetic permutation sampling against summary rows.

A permutation turns a summary row into the explained row one column at a time, and each column is
credited with the change in the prediction. The changes sum exactly to the total difference. Each
permutation is paired with its reverse, which makes interactions of two columns exact. Each summary
row has its own permutations, so the errors of higher-order interactions average out over the rows.
"""

import numpy as np

from pathstack.data.schema import Schema
from pathstack.models.base import Model
from pathstack.utils.arrays import FloatArray, are_equal, iter_slices

_PAIR_COUNT = 64
_MAX_STEP_COUNT = 2**13  # pairs times columns: a wide table gets fewer pairs
_MAX_BLOCK_VALUES = 2**20


class PermutationSampler:
    """Seeded permutations that all rows share, so a row's result does not depend on its batch.

    Parameters
    ----------
    background : ndarray of shape (n_summary_rows, n_features)
    background_weights : ndarray of shape (n_summary_rows,)

    Attributes
    ----------
    expected_value : ndarray of shape (n_outputs,)
        The mean raw prediction of the summary rows.
    """

    def __init__(
        self,
        model: Model,
        schema: Schema,
        background: FloatArray,
        background_weights: FloatArray,
        rng: np.random.Generator,
    ) -> None:
        self.model, self.column_count = model, len(schema.input_columns)
        is_used = np.array([column.is_used for column in schema.input_columns])
        self.players = np.flatnonzero(is_used)
        pair_count = min(_PAIR_COUNT, _MAX_STEP_COUNT // self.column_count)
        repeat_count = max(round(pair_count / len(background)), 1) if len(self.players) > 2 else 1
        self.background = np.repeat(background, repeat_count, axis=0)
        self.weights = np.repeat(background_weights, repeat_count)
        self.weights /= self.weights.sum()
        self.background_predictions = model.predict(self.background)
        self.expected_value = self.weights @ self.background_predictions
        # steps[pair, player] is the step at which the player takes the explained row's value.
        self.steps = rng.permuted(
            np.tile(np.arange(len(self.players)), (len(self.background), 1)), axis=1
        )
        self.feature_players = np.maximum(np.cumsum(is_used) - 1, 0)[schema.source_indices]

    @property
    def block_row_count(self) -> int:
        """The number of rows whose altered copies, for all the pairs, fill one block."""
        return max(_MAX_BLOCK_VALUES // (2 * self.steps.size * self.background.shape[1] or 1), 1)

    def explain_rows(self, X: FloatArray) -> FloatArray:
        """Return Shapley values of shape (n_rows, n_input_columns, n_outputs)."""
        predictions = self.model.predict(X)
        values = np.zeros((len(X), self.column_count, predictions.shape[1]))
        if not len(self.players):
            return values
        pairs_per_block = _MAX_BLOCK_VALUES // (2 * len(self.players) * X.size)
        for pairs in iter_slices(len(self.background), pairs_per_block):
            changes = self._compute_changes(X, predictions, pairs)
            values[:, self.players] += np.einsum("rpjo,p->rjo", changes, self.weights[pairs])
        return values

    def _compute_changes(self, X: FloatArray, predictions: FloatArray, pairs: slice) -> FloatArray:
        """Return the mean change of each pair, with shape (rows, pairs, players, outputs)."""
        steps, background = self.steps[pairs], self.background[pairs]
        feature_steps = steps[:, self.feature_players]
        # A step that replaces a value by an equal one needs no prediction, and neither does the
        # last step that changes anything, because it arrives at the explained row.
        is_different = ~are_equal(X[:, None, self.players], background[:, self.players])
        is_change = np.take_along_axis(is_different, steps.argsort(axis=1)[None], axis=2)
        change_counts = np.cumsum(is_change, axis=2)
        is_complete = change_counts == change_counts[:, :, -1:]
        row, pair, step = np.nonzero(is_change & ~is_complete)

        # After a number of changes, this is the prediction with those players from the explained
        # row, minus the one with the others from it, which the reverse permutation visits.
        total = predictions[:, None] - self.background_predictions[pairs]
        differences = np.repeat(total[:, :, None], steps.shape[1] + 1, axis=2)
        differences[:, :, 0] = -total
        if len(row):
            is_member, own, other = feature_steps[pair] <= step[:, None], X[row], background[pair]
            forward = self.model.predict(np.where(is_member, own, other))
            backward = self.model.predict(np.where(is_member, other, own))
            differences[row, pair, change_counts[row, pair, step]] = forward - backward
        changes = np.take_along_axis(
            np.diff(differences, axis=2), (change_counts - 1)[..., None], 2
        )
        changes = np.where(is_change[..., None], changes / 2, 0.0)
        return np.take_along_axis(changes, steps[None, :, :, None], axis=2)
