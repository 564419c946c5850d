"""Describing what was read, so that the user sees a misread column at once."""

from collections import defaultdict

from pathstack.cli.training import TrainingReader
from pathstack.data.schema import Schema
from pathstack.utils.messages import format_count

_MAX_LISTED_COLUMNS = 30
_LABEL_BY_KIND = frozendict(identifier="left out (like an id)", empty="left out (empty)")


def describe_input(reader: TrainingReader, schema: Schema, row_count: int) -> list[str]:
    """Return a sentence on the rows, one line per kind of column, and the reader's notes."""
    entries_by_label = defaultdict[str, list[str]](list)
    for column in schema.input_columns:
        size = f" ({len(column.categories):,} categories)" if column.categories else ""
        entries_by_label[_LABEL_BY_KIND.get(column.kind, column.kind)].append(column.name + size)
    for column in schema.input_columns:
        if column.missing_count:
            entry = f"{column.name} ({column.missing_count:,})"
            entries_by_label["with missing values"].append(entry)
    lines = [f"Read {format_count(row_count, 'row')}. The target is {reader.target!r}."]
    for label, entries in entries_by_label.items():
        line = f"{len(entries):,} {label}: {', '.join(entries[:_MAX_LISTED_COLUMNS])}"
        if len(entries) > _MAX_LISTED_COLUMNS:
            line += f" and {len(entries) - _MAX_LISTED_COLUMNS:,} more"
        lines.append(line)
    return [*lines, *reader.get_notes()]
