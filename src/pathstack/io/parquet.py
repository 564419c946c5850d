"""Reading Parquet files."""

import json
import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
lazy import pandas as pd
lazy import pyarrow.parquet as pq

from pathstack.io.chunks import MAX_CHUNK_CELLS, RawChunk
from pathstack.io.names import clean_name


def count_row_group_rows(file: str) -> list[int]:
    """Return the number of rows in each row group."""
    try:
        with open(file, "rb") as stream:
            metadata = pq.read_metadata(stream)
    except pa.ArrowException as error:
        raise ValueError(f"{file} is not a valid Parquet file ({error}). Copy it again.") from None
    return [metadata.row_group(index).num_rows for index in range(metadata.num_row_groups)]


def read_parquet(file: str, row_groups: range | None = None) -> Iterator[RawChunk]:
    """Yield the rows of `row_groups`, or of the whole file, with their declared types."""
    row_counts = count_row_group_rows(file)
    row_groups = range(len(row_counts)) if row_groups is None else row_groups
    row_offset = sum(row_counts[: row_groups.start])
    try:
        with pa.OSFile(file) as stream:
            reader = pq.ParquetFile(stream, buffer_size=2**18, pre_buffer=False)
            schema = reader.schema_arrow
            index_names, range_indexes = _parse_pandas_index(schema)
            names = tuple(map(clean_name, [*schema.names, *range_indexes]))
            batch_size = MAX_CHUNK_CELLS // max(len(names), 16) + 1
            for batch in reader.iter_batches(batch_size, list(row_groups)):
                rows = row_offset + np.arange(len(batch))
                columns = list(map(_unwrap_column, batch.columns, schema, strict=True))
                columns += [pa.array(r.start + r.step * rows) for r in range_indexes.values()]
                yield RawChunk(
                    file,
                    names,
                    columns,
                    rows + 1,
                    "row",
                    expected_rows=sum(row_counts),
                    is_typed=True,
                    index_names=index_names,
                )
                row_offset += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise ValueError(
            f"{file} is corrupt after row {row_offset:,} ({error}). Copy it again."
        ) from None


def _parse_pandas_index(schema: Any) -> tuple[tuple[str, ...], dict[str, range]]:
    """Return the names of the index levels, and the levels that are stored only as a range."""
    names, range_indexes = [], {}
    for level in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(level, str):
            names.append(level)
        elif isinstance(name := level["name"], str) and name not in schema.names:
            names.append(name)
            range_indexes[name] = range(level["start"], level["stop"], level["step"])
    return tuple(filter(None, map(clean_name, names))), range_indexes


def _unwrap_column(column: Any, field: Any) -> Any:
    """Convert periods to timestamps, and UUIDs, JSON and UTF-8 bytes to strings."""
    metadata = field.metadata or {}
    extension_name = metadata.get(b"ARROW:extension:name", b"").decode()
    parameters = metadata.get(b"ARROW:extension:metadata", b"")
    if isinstance(column.type, pa.BaseExtensionType):
        extension_name = column.type.extension_name
        if extension_name == "pandas.period":
            parameters = column.type.__arrow_ext_serialize__()
        column = column.storage
    if extension_name == "pandas.period":
        ordinals = column.fill_null(pd.NaT.value).to_numpy()
        periods = pd.PeriodIndex.from_ordinals(ordinals, freq=json.loads(parameters)["freq"])
        return pa.array(periods.to_timestamp())
    if column.type == pa.binary(16):
        values = column.to_pylist()
        return pa.array([value and str(uuid.UUID(bytes=value)) for value in values], pa.string())
    if column.type in (pa.binary(), pa.large_binary()):
        with suppress(pa.ArrowInvalid):
            return column.cast(pa.string())
    return column
