"""The effect sizes of an external estimator's input columns, by permutation."""

import numpy as np
lazy import pandas as pd

from pathstack.data.dataset import Dataset
from pathstack.data.table import take_rows
from pathstack.models.external import ExternalModel
from pathstack.models.external_input import to_pandas
from pathstack.utils.arrays import FloatArray

_PERMUTED_ROW_COUNT = 2_000  # predicted to measure effect sizes, for all columns together
_MAX_PERMUTED_COLUMNS = 1_000


def measure_effect_sizes(model: ExternalModel, dataset: Dataset) -> FloatArray | None:
    """Measure how much permuting each input column changes the predictions of a few rows."""
    schema, column_count = dataset.schema, len(dataset.schema.input_columns)
    if schema.is_opaque or column_count > _MAX_PERMUTED_COLUMNS:
        return None
    sample_size = min(max(_PERMUTED_ROW_COUNT // column_count, 4), 100, len(dataset.y))
    rows = np.random.default_rng(dataset.seed).choice(len(dataset.y), sample_size, replace=False)
    # Block 0 is the sample. In block j + 1, column j is shifted by one row.
    shifts = np.eye(column_count + 1, column_count, -1, dtype=np.int64)[:, None, :]
    indices = ((np.arange(sample_size)[:, None] + shifts) % sample_size).reshape(-1, column_count)
    X = np.take_along_axis(dataset.X[rows], indices[:, schema.source_indices], axis=0)
    table = None
    if model.encoder is None:
        sample = to_pandas(take_rows(dataset.table, rows))
        table = pd.DataFrame(
            {j: sample.iloc[:, j].array.take(indices[:, j]) for j in range(column_count)}
        )
    blocks = model.predict_table(X, table).reshape(column_count + 1, -1)
    effect_sizes = np.sqrt(np.mean((blocks[1:] - blocks[0]) ** 2, axis=1) / 2)
    return np.pad(effect_sizes, (0, len(schema.columns) - column_count))
