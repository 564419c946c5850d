"""Conversion of typed Arrow tables to data frames."""

from typing import Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd

from pathstack.utils.arrays import IntArray


def convert_to_frame(table: Any, lines: IntArray | None, unit: str) -> pd.DataFrame:
    """Convert an Arrow table to a data frame whose index lets messages name a row's line."""
    if set(table.schema.types) == {pa.float64()}:  # one block, without `to_pandas`'s overhead
        block = np.array([column.to_numpy() for column in table.columns])
        frame = pd.DataFrame(block.T, columns=table.column_names, copy=False)
    else:
        frame = table.to_pandas(ignore_metadata=True, use_threads=False)
    if lines is not None:
        frame.index = pd.Index(lines, name="line" if unit == "line" else "file row")
    return frame
