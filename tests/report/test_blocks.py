import pytest

from pathstack.report.blocks import (
    Heading,
    Paragraph,
    Preformatted,
    Table,
    render_html,
    render_text,
)

TEXT = "<b>\x1b"


@pytest.mark.parametrize(
    "block",
    [Heading(TEXT), Paragraph(TEXT), Preformatted([TEXT]), Table([TEXT], [[TEXT]], "<")],
)
def test_markup_and_control_characters_are_escaped(block):
    assert render_text([block]).endswith("<b>\\x1b")
    html = render_html("fragment.jinja", [block])
    assert "&lt;b&gt;\\x1b" in html
    assert "<b>" not in html


def test_table_columns_are_aligned():
    table = Table(["Name", "N"], [["a", "100"]], "<>")
    assert render_text([Heading("Title"), table]) == "Title\n  Name    N\n  a     100"
