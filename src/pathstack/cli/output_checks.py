"""Checking that a command's outputs are writable, and replace nothing that they should not."""

import os
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO
lazy import zipfile

from pathstack.cli.outputs import STANDARD_STREAM
from pathstack.io.directory import is_table_name, list_files
from pathstack.io.formats import TABLE_SUFFIXES
from pathstack.utils.atomic_write import is_special_file

_SUFFIX_BY_KIND = frozendict(model=".pathstack", report=".html", table=".csv", query=".sql")
_KIND_BY_SUFFIX = frozendict(
    dict.fromkeys(TABLE_SUFFIXES, "table")
    | {suffix: kind for kind, suffix in _SUFFIX_BY_KIND.items()}
)


def _get_file_id(file: str | Path, stream: TextIO) -> tuple[int, int] | None:
    """Return the device and inode of an existing regular file. `stream` stands in for "-"."""
    with suppress(OSError, ValueError):
        target = stream.fileno() if file == STANDARD_STREAM else file
        if os.path.isfile(target):
            status = os.stat(target)
            return status.st_dev, status.st_ino
    return None


def check_outputs(outputs: Mapping[str, str | None], inputs: Sequence[str]) -> None:
    """Raise ValueError, before any long work, unless each output is writable and safe to write.

    An output must not be an input or another output, under any link, and must not become an input
    when the command is run again. `outputs` maps a kind ("model", "report", "table" or "query")
    to a name, or to None if that output was not requested.
    """
    listings = [list_files(path) for path in inputs]
    used_ids = {_get_file_id(file, sys.stdin) for listing in listings for file in listing.files}
    input_directories = [directory for listing in listings for directory in listing.directories]
    used_paths: set[str] = set()
    for kind, name in outputs.items():
        if name is None:
            continue
        if not name:
            raise ValueError(f"The file name for the {kind} is empty. Pass a name.")
        label = "standard output" if name == STANDARD_STREAM else name
        file_id = _get_file_id(name, sys.stdout)
        path = name if name == STANDARD_STREAM else os.path.normcase(os.path.realpath(name))
        if file_id is not None and file_id in used_ids:
            raise ValueError(f"Writing {label} would overwrite a file that this command uses.")
        if path in used_paths:
            raise ValueError(f"Two outputs would both be written to {label}. Rename one.")
        used_ids.add(file_id)
        used_paths.add(path)
        _check_kind(kind, name)
        if name != STANDARD_STREAM:
            _check_writable(name)
            _check_outside_inputs(name, input_directories)


def _check_kind(kind: str, name: str) -> None:
    """Refuse the name of another kind of file, which a mistyped command would replace."""
    if name == STANDARD_STREAM:
        if kind == "model" and sys.stdout.isatty():
            raise ValueError("A model file is binary. Name a file, or redirect standard output.")
        return
    implied_kind = _KIND_BY_SUFFIX.get(Path(name).suffix.lower(), kind)
    if implied_kind != kind:
        raise ValueError(
            f"This output is a {kind}, but {name} is named like a {implied_kind}. Use a name "
            f"that ends in {_SUFFIX_BY_KIND[kind]}."
        )
    if kind != "model" and _is_model_file(name):
        raise ValueError(f"Writing a {kind} to {name} would replace a saved model. Rename it.")


def _is_model_file(name: str) -> bool:
    if os.path.isfile(name):
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(name) as archive:
            return "model.json" in archive.namelist()
    return False


def _check_writable(name: str) -> None:
    path = Path(name).resolve()
    if path.is_dir() or not path.parent.is_dir() or name.endswith(("/", os.sep)):
        raise ValueError(f"Cannot write {name}: name a file in a directory that exists.")
    if is_special_file(name):
        return
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
        if path.exists():  # it may be read-only or, on Windows, open in another program
            path.open("r+b").close()
    except OSError as error:
        raise ValueError(f"Cannot write {name}: {error.strerror}.") from None


def _check_outside_inputs(name: str, input_directories: Sequence[str]) -> None:
    path = Path(name).resolve()
    if is_table_name(path.name) and any(map(path.parent.samefile, input_directories)):
        raise ValueError(
            f"{name} is inside the input directory, so the next run would read it as data. "
            "Write it to another directory."
        )
