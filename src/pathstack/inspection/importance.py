"""How much each input column moves the predictions."""

import numpy as np

from pathstack.fitted_stack import FittedStack
from pathstack.utils.arrays import FloatArray


def compute_importances(stack: FittedStack) -> FloatArray:
    """Return each input column's approximate share of the variance of the raw predictions.

    Returns
    -------
    importances : ndarray of shape (n_input_columns,)
        They sum to 1, or are all 0 for a constant model.
    """
    schema = stack.schema
    variances = stack.model.compute_effect_sizes(len(schema.columns)) ** 2
    variances = np.bincount(schema.source_indices, variances, len(schema.input_columns))
    return variances / (variances.sum() or 1.0)
