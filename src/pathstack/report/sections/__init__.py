"""The sections that summaries and the HTML report are made of."""

from pathstack.report.blocks import Paragraph, TextBlock

MAX_LISTED_ROWS = 60


def build_omission_note(omitted_count: int, source: str) -> list[TextBlock]:
    """Return a note on the rows that a list leaves out, if there are any."""
    if omitted_count <= 0:
        return []
    return [Paragraph(f"And {omitted_count:,} more, in {source}.", "note")]
