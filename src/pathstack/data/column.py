"""`Column`: what a fit recorded about one input column or one calendar feature."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from pathstack.data.labels import format_label, is_exact_number, normalize_label

KINDS = ("numeric", "boolean", "date", "categorical", "ordered", "identifier", "empty")
POOLED_CATEGORY = "(rare)"
MIN_POOLED_ROWS = 5  # with fewer, the pooled category says too little about unseen categories


@dataclass(frozen=True)
class TextFormat:
    """How a column of numbers or dates was written, if it was read from text.

    Attributes
    ----------
    decimal : {".", ",", ""}
        The decimal mark; the other mark separates thousands. "" if the text did not show it.
    unit : str
        The unit, currency symbol or percent sign of the numbers, or "".
    date_format : str
        A strptime format, "ISO8601", or "" for numbers.
    first_year : int
        Two-digit years fall in the 100 years from this one. 0 if years have four digits.
    """

    decimal: str = ""
    unit: str = ""
    date_format: str = ""
    first_year: int = 0


@dataclass(frozen=True)
class Column:
    """One encoded feature.

    Attributes
    ----------
    name : str
    kind : str
        One of `KINDS`. An "identifier" or "empty" column is unused, and is encoded as zeros.
    categories : tuple of str
        The labels of a "categorical" or "ordered" column, in the order of their codes.
    missing_count : int
        The number of training rows with a missing value.
    is_integer : bool
        Whether the column is numeric and all its training values are integers.
    is_nonnegative : bool
        Whether `is_integer` holds and no training value is negative.
    is_duration : bool
        Whether the numbers are durations, in seconds.
    pooled_count : int
        The number of training rows whose rare categories share the last category, "(rare)".
    text_format : TextFormat or None
        None unless numbers or dates were read from text.
    missing_markers : tuple of str
        Further values that stand for a missing value, from the command line's --missing.
    calendar_field : {"", "weekday", "month", "day of year", "hour"}
        What a calendar feature holds; "" for an input column.
    source_index : int
        The index of the date column that a calendar feature comes from; -1 for an input column.
    category_row_counts : tuple of int
        The rows in each category. Only the schema of a chunk has them, and they are not saved.
    """

    name: str
    kind: str = "numeric"
    categories: tuple[str, ...] = ()
    missing_count: int = 0
    is_integer: bool = False
    is_nonnegative: bool = False
    is_duration: bool = False
    pooled_count: int = 0
    text_format: TextFormat | None = None
    missing_markers: tuple[str, ...] = ()
    calendar_field: str = ""
    source_index: int = -1
    category_row_counts: tuple[int, ...] = field(default=(), repr=False)

    @property
    def is_used(self) -> bool:
        return self.kind not in ("identifier", "empty")

    @property
    def is_percentage(self) -> bool:
        """Whether training read text such as 12%, as 0.12."""
        return self.text_format is not None and self.text_format.unit == "%"

    @property
    def pools_unseen(self) -> bool:
        """Whether an unseen category is encoded as the pooled one."""
        return self.pooled_count >= MIN_POOLED_ROWS

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The values of the `missing_markers` that are numbers, if the column is numeric."""
        markers = self.missing_markers if self.kind == "numeric" else ()
        return [float(marker) for marker in markers if is_exact_number(marker)]

    @cached_property
    def codes(self) -> dict[str, int]:
        """The code of each category."""
        return {category: code for code, category in enumerate(self.categories)}

    @cached_property
    def normalized_codes(self) -> dict[str, int]:
        """The code for each result of `normalize_label` that exactly one category has."""
        keys = list(map(normalize_label, self.categories))
        counts = Counter(keys)
        return {key: code for code, key in enumerate(keys) if counts[key] == 1}

    @cached_property
    def _nfc_codes(self) -> dict[str, int]:
        return {format_label(category): code for category, code in self.codes.items()}

    def get_code(self, label: str) -> int:
        """Return the code of the category that an NFC label matches, or else `len(categories)`."""
        code = self._nfc_codes.get(label, self._nfc_codes.get(label.strip()))
        if code is None:
            return self.normalized_codes.get(normalize_label(label), len(self.categories))
        return code
