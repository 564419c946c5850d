"""The node records, parameters and random numbers that both split searches share."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pathstack.utils.arrays import IntArray
from pathstack.utils.jit import compile_stage

TIE_TOLERANCE = 1e-10  # a gain must exceed the best by this fraction of the node's RSS

NODE_DTYPE = np.dtype(
    [
        *((name, np.float64) for name in ("mean", "weight", "rss", "gain")),
        *((name, np.int32) for name in ("left", "feature", "missing_go_to_left", "depth")),
        # Rows with the values on either side of the threshold; -1 above, for missingness alone.
        *((name, np.int32) for name in ("row_below", "row_above")),
        # The node's segment, and a feature whose segment holds exactly the node's rows.
        *((name, np.int32) for name in ("start", "stop", "source_feature")),
    ],
    align=True,
)
type Node = Any  # one record of NODE_DTYPE

compile_inline_stage = partial(compile_stage, forceinline=True)


@compile_inline_stage
def draw_integer(random_state: IntArray, bound: int) -> int:
    """Advance a Park-Miller generator, and return an integer from 0 to `bound - 1`."""
    random_state[0] = random_state[0] * 48271 % (2**31 - 1)
    return random_state[0] * bound >> 31


class SplitParameters(NamedTuple):
    """The fields of `TreeConfig` without None."""

    min_samples_leaf: int
    max_depth: int
    max_features: int
    has_random_thresholds: bool
    l2_penalty: float
