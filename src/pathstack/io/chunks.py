"""The unit in which every reader returns a file: a run of rows, before type inference."""

from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from pathstack.utils.arrays import BoolArray, IntArray

MAX_CHUNK_CELLS = 2**22

# A workbook column whose cells differ in type. At most one field of a row is not null.
MIXED_TYPE = pa.struct(
    {"number": pa.float64(), "date": pa.timestamp("us"), "boolean": pa.bool_(), "text": pa.string()}
)


@dataclass(frozen=True)
class RawChunk:
    """Consecutive rows of one file.

    Attributes
    ----------
    file : str
        The file's name, for messages.
    names : tuple of str
        The column names. An unnamed column, such as an index, has "".
    columns : list of pyarrow.Array
        One array of length n_rows per name. Delimited text gives strings only. A workbook gives
        strings for text cells, the cells' own type if all have the same, or else `MIXED_TYPE`.
    lines : ndarray of shape (n_rows,)
        Each row's position in the file, from 1.
    unit : {"line", "row"}
        What `lines` counts.
    delimiter : str
        The field delimiter of delimited text.
    expected_rows : int
        An estimate of the file's row count, or 0 if there is none.
    is_typed : bool
        Whether the file declares its column types and marks missing values as null (Parquet).
    index_names : tuple of str
        The named columns that the file declares to be its index.
    partition_names : tuple of str
        The columns that come from directory names. They are untyped text in any file.
    """

    file: str
    names: tuple[str, ...]
    columns: list[Any]
    lines: IntArray
    unit: str = "line"
    delimiter: str = ","
    expected_rows: int = 0
    is_typed: bool = False
    index_names: tuple[str, ...] = ()
    partition_names: tuple[str, ...] = ()

    @property
    def row_count(self) -> int:
        return len(self.lines)

    def format_location(self, row: int) -> str:
        """Return the file and line of the row at index `row`, for a message."""
        return f"{self.file}, {self.unit} {self.lines[row]}"

    def slice_rows(self, rows: slice) -> RawChunk:
        columns = [column[rows] for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows])

    def filter_rows(self, mask: BoolArray) -> RawChunk:
        if mask.all():
            return self
        columns = [column.filter(mask) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[mask])


def format_as_text(column: Any) -> Any:
    """Return a column of any scalar type, or of `MIXED_TYPE`, as strings."""
    if column.type == MIXED_TYPE:
        return pc.coalesce(*(field.cast(pa.string()) for field in column.flatten()))
    return column.cast(pa.string())
