"""An order of the features that does not depend on their order in the table."""

import zlib

import numpy as np

from pathstack.utils.arrays import FloatArray, IntArray

_SAMPLE_ROW_COUNT = 1_000


def sort_features(X: FloatArray, features: IntArray) -> IntArray:
    """Return the indices `features`, sorted by a hash of each feature's ranks.

    A randomised path that visits features in this order gives the same model for any order and
    units of the columns. Features with equal ranks on a sample of the rows keep their order.
    """
    sample = X[:: len(X) // _SAMPLE_ROW_COUNT + 1, features]
    row_orders = np.argsort(sample.T, axis=1, kind="stable").astype("<i4")
    return features[
        np.argsort([zlib.crc32(order.tobytes()) for order in row_orders], kind="stable")
    ]
