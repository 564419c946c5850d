"""Listing the tables in a directory."""

import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from pathstack.io.formats import TABLE_SUFFIXES

_HIDDEN_PREFIXES = (".", "_", "~$")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Listing(NamedTuple):
    """The files to read, the entries that are skipped, and the directories that were searched."""

    files: list[str]
    skipped: list[str]
    directories: list[str]


def is_table_name(name: str) -> bool:
    """Return whether a file of this name is read when its directory is the input."""
    return name.lower().endswith(TABLE_SUFFIXES) and not name.startswith(_HIDDEN_PREFIXES)


def list_files(path: str) -> Listing:
    """List `path` itself or, for a directory, its tables at any depth, with part 2 before part 10.

    Symbolic links are followed. A file or directory with several links is read once.
    """
    if path == "-" or not os.path.isdir(path):
        return Listing([path], [], [])
    listing, visited = Listing([], [], []), {os.path.realpath(path)}

    def search_directory(directory: Path) -> None:
        listing.directories.append(str(directory))
        for entry in sorted(directory.iterdir(), key=_get_natural_key):
            target = os.path.realpath(entry)
            if target in visited or entry.name.startswith(_HIDDEN_PREFIXES):
                listing.skipped.append(str(entry))
            elif entry.is_dir():
                visited.add(target)
                search_directory(entry)
            elif entry.is_file() and is_table_name(entry.name):
                visited.add(target)
                listing.files.append(str(entry))
            else:
                listing.skipped.append(str(entry))

    search_directory(Path(path))
    return listing


def _get_natural_key(entry: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), entry.name)


def parse_partition_keys(file: str, root: str) -> dict[str, str | None]:
    """Return the columns that directories named `column=value` supply to `file`."""
    directories = Path(file).relative_to(root).parts[:-1] if file != root else ()
    pairs = (map(unquote, name.split("=", 1)) for name in directories if "=" in name)
    return {key: None if value == _HIVE_NULL else value for key, value in pairs}
