"""Warnings, and text formatting for error messages."""

import contextlib
import os
import warnings
from collections.abc import Iterable, Sequence
from typing import Any
lazy import difflib

_SKIPPED_FILE_PREFIXES = (
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
    os.path.splitext(contextlib.__file__)[0],  # it calls this package's context managers
)


class PathstackWarning(UserWarning):
    """A property of the data that the user should know about. The result is still usable."""


def emit_warning(message: str, category: type[Warning] = PathstackWarning) -> None:
    """Emit a warning that is attributed to the first stack frame outside this package."""
    warnings.warn(message, category, skip_file_prefixes=_SKIPPED_FILE_PREFIXES)


def escape_control_characters(text: str) -> str:
    """Replace control characters by escape sequences, so that a terminal prints them as text."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def format_count(count: int, noun: str) -> str:
    """Return text such as "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_names(names: Sequence[Any], max_count: int = 5) -> str:
    """Return the first `max_count` names, quoted, followed by the count of the others."""
    suffix = f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return ", ".join(map(repr, names[:max_count])) + suffix


def suggest_names(name: str, valid_names: Iterable[str]) -> str:
    """Return a sentence with the valid names that are closest to a misspelt `name`."""
    by_folded = {valid.casefold(): valid for valid in valid_names}
    matches = [by_folded[key] for key in difflib.get_close_matches(name.casefold(), by_folded)]
    if matches:
        return f"Did you mean {format_names(matches)}?"
    return f"The names are {format_names(list(by_folded.values()), 10)}."
