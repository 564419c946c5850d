"""The options that control how a file is read."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. An option that is None is inferred from the file.

    Attributes
    ----------
    delimiter : str, optional
        The field delimiter: one character, "tab" or "space".
    decimal, thousands : str, optional
        The decimal mark and the thousands separator.
    encoding : str
        The encoding of delimited text.
    date_format : str, optional
        A `strptime` format.
    sheet : str, optional
        The sheet of a workbook.
    missing : sequence of str, optional
        Additional markers of a missing value.
    categorical : sequence of str, optional
        Columns to read as categories. An item may be a comma-separated list.
    no_header : bool
        Whether the first row is data. The columns are then named x0, x1, ...
    invalid_as_missing : bool
        Whether a value that does not parse as its column's type is missing rather than an error.
    """

    delimiter: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    encoding: str = "utf-8"
    date_format: str | None = None
    sheet: str | None = None
    missing: Sequence[str] | None = None
    categorical: Sequence[str] | None = None
    no_header: bool = False
    invalid_as_missing: bool = False
