"""What the fit found in the data: notes, and the columns as they were read."""

from pathstack.data.schema import Column, Schema
from pathstack.fitted_stack import FittedStack
from pathstack.report.blocks import Heading, Paragraph, Table, TextBlock
from pathstack.report.sections import MAX_LISTED_ROWS, build_omission_note
from pathstack.utils.messages import format_names

_MAX_COLUMN_COUNT = 500
_MAX_CATEGORY_COUNT = 6
_MAX_CATEGORY_LENGTH = 30
_MAX_NAMED_COLUMNS = 20
_EXCLUSION_REASONS = frozendict(
    empty="all values are missing",
    identifier="the values are distinct in nearly every row, like an identifier",
)


def list_notes(stack: FittedStack) -> list[str]:
    """Return one note per reason for which columns were left out, then the fit's own notes."""
    notes = []
    for kind, reason in _EXCLUSION_REASONS.items():
        names = [column.name for column in stack.schema.input_columns if column.kind == kind]
        if names:
            subject = "Column {} was" if len(names) == 1 else "Columns {} were"
            notes.append(
                f"{subject.format(format_names(names, _MAX_NAMED_COLUMNS))} left out: {reason}."
            )
    return [*notes, *stack.notes]


def build_notes(stack: FittedStack) -> list[TextBlock]:
    notes = list_notes(stack)
    if not notes:
        return []
    omitted = build_omission_note(len(notes) - MAX_LISTED_ROWS, "to_dict()")
    return [Heading("Notes"), *map(Paragraph, notes[:MAX_LISTED_ROWS]), *omitted]


def build_column_table(schema: Schema) -> list[TextBlock]:
    rows = [
        [
            column.name,
            column.kind if column.is_used else f"{column.kind} (left out)",
            f"{column.missing_count:,}",
            _format_categories(column),
        ]
        for column in schema.input_columns[:_MAX_COLUMN_COUNT]
    ]
    return [
        Table(["Column", "Type", "Missing", "Categories"], rows, "<<><"),
        *build_omission_note(len(schema.input_columns) - len(rows), "to_dict()"),
    ]


def _format_categories(column: Column) -> str:
    names = [name[:_MAX_CATEGORY_LENGTH] for name in column.categories[:_MAX_CATEGORY_COUNT]]
    if len(column.categories) > len(names):
        names.append(f"... ({len(column.categories):,} in all)")
    return ", ".join(names)
