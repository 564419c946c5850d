"""Matching the column names that a user types, or a model expects, with those of a header."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from pathstack.io.chunks import RawChunk
from pathstack.utils.messages import format_names, suggest_names

_PLACEHOLDER_NAME = re.compile(r"[,;]*|Unnamed: \d+|__index_level_\d+__|__null_dask_index__")


def clean_name(name: str) -> str:
    """Strip outer spaces and a byte order mark. A placeholder for "unnamed" becomes ""."""
    name = name.strip().lstrip("\ufeff")
    return "" if _PLACEHOLDER_NAME.fullmatch(name) else name


def normalize_name(name: str) -> str:
    """Return a key that ignores case, spacing and Unicode normalization."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def make_names_unique(names: Sequence[str]) -> tuple[str, ...]:
    """Suffix the repeats of a name with .1, .2 and so on, as pandas does."""
    used_names, seen, unique_names = set(names), set[str](), list[str]()
    for name in names:
        if name and name in seen:
            name = next(f"{name}.{k}" for k in count(1) if f"{name}.{k}" not in used_names)
            used_names.add(name)
        seen.add(name)
        unique_names.append(name)
    return tuple(unique_names)


def find_repeated_names(names: Sequence[str]) -> list[str]:
    return [name for name, occurrences in Counter(names).items() if name and occurrences > 1]


def make_repeated_name_error(name: str, file: str) -> ValueError:
    return ValueError(f"More than one column of {file} is named {name!r}. Rename one.")


def find_column(name: str, header: Sequence[str], file: str) -> int:
    """Return the index of `name` in `header`. Case and spacing may differ if one column matches."""
    for get_key in (str.strip, normalize_name):
        key = get_key(name)
        indices = [index for index, candidate in enumerate(header) if get_key(candidate) == key]
        if len(indices) > 1:
            raise make_repeated_name_error(name, file)
        if indices:
            return indices[0]
    hint = suggest_names(name, filter(None, header))
    numeric_count = sum(bool(re.fullmatch(r"[-+]?[\d.,]+", field)) for field in header)
    if 3 * numeric_count > len(header):
        hint = f"Its first row is {format_names(header)}; if that is data, pass --no-header."
    raise ValueError(f"{file} has no column {name!r}. {hint}")


def split_names(arguments: Iterable[str] | None, header: Sequence[str]) -> list[str]:
    """Split each argument at commas, unless it is itself a name in `header`."""
    keys = set(map(normalize_name, header))
    return [
        name.strip()
        for argument in arguments or ()
        for name in ([argument] if normalize_name(argument) in keys else argument.split(","))
    ]


def select_columns(chunk: RawChunk, names: Sequence[str]) -> dict[str, Any]:
    """Return the columns of `chunk` that match `names`, keyed by those names."""
    exact_indices = {name: index for index, name in enumerate(chunk.names)}
    indices = {
        name: exact_indices[name]
        if name in exact_indices
        else find_column(name, chunk.names, chunk.file)
        for name in names
    }
    match_counts = Counter(indices.values())
    for name, index in indices.items():
        if match_counts[index] > 1 and name not in exact_indices:
            raise ValueError(f"{chunk.file} has no column {name!r}.")
    return {name: chunk.columns[index] for name, index in indices.items()}
