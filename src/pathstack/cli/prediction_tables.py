"""The output columns of `predict` and of `fit --oof`."""

from typing import Any

import numpy as np
import pyarrow as pa

from pathstack.fitted_stack import FittedStack
from pathstack.utils.arrays import FloatArray, IntArray


def build_prediction_columns(stack: FittedStack, values: FloatArray) -> dict[str, Any]:
    """Name the columns of a result of `FittedStack.predict`."""
    if stack.classes is not None:
        columns = {f"probability_{label}": p for label, p in zip(stack.classes, values.T)}
        return {"prediction": pa.array(stack.classes).take(values.argmax(axis=1)), **columns}
    if values.ndim == 1:
        return {"prediction": values}
    return dict(zip(("prediction", "lower", "upper"), values.T))


def build_out_of_fold_table(estimator: Any, row_indices: IntArray, row_count: int) -> Any:
    """Return one row per input row, empty for a row that was excluded or never held out."""
    values = estimator.oof_prediction_
    is_predicted = ~np.isnan(values.reshape(len(values), -1)).any(axis=1)
    sources = np.full(row_count, -1)
    sources[row_indices[is_predicted]] = np.flatnonzero(is_predicted)
    table = pa.table(build_prediction_columns(estimator.stack_, values))
    table = table.take(pa.array(sources, mask=sources < 0))
    return table.add_column(0, "row", pa.array(np.arange(1, row_count + 1)))
