"""Printing: results go to standard output, and everything else to standard error."""

import json
import sys
from collections.abc import Sequence
from typing import Any

from pathstack.utils.messages import escape_control_characters


def print_message(message: str) -> None:
    print(escape_control_characters(message), file=sys.stderr)


def print_notes(notes: Sequence[str]) -> None:
    """Print the first note, and the others indented below it."""
    for index, note in enumerate(notes):
        print_message(f"  {note}" if index else note)


def format_document(document: Any, as_json: bool) -> str:
    """Return a summary or an assessment as text or as JSON."""
    return json.dumps(document.to_dict(), indent=2) if as_json else str(document)
