"""The blocks of a document, and their rendering as plain text and as HTML.

Blocks hold the user's text as it is. Control characters are escaped on rendering, and Jinja2's
autoescaping handles HTML.
"""

import base64
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

lazy import jinja2

from pathstack.utils.messages import escape_control_characters

_LINE_WIDTH = 100
_MAX_COLUMN_WIDTH = 60


@dataclass(frozen=True)
class Heading:
    macro: ClassVar[str] = "heading"
    text: str
    level: int = 2

    def to_text(self) -> str:
        return escape_control_characters(self.text) + ("\n" if self.level == 1 else "")


@dataclass(frozen=True)
class Paragraph:
    macro: ClassVar[str] = "paragraph"
    text: str
    css_class: str = ""

    def to_text(self) -> str:
        text = escape_control_characters(self.text)
        return textwrap.fill(text, _LINE_WIDTH, break_on_hyphens=False) + "\n"


@dataclass(frozen=True)
class Preformatted:
    macro: ClassVar[str] = "preformatted"
    lines: Sequence[str]

    def to_text(self) -> str:
        return "".join(f"{escape_control_characters(line)}\n" for line in self.lines)


@dataclass(frozen=True)
class Table:
    """`alignments` has "<" or ">" for each column."""

    macro: ClassVar[str] = "table"
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    alignments: str

    def to_text(self) -> str:
        rows = [list(map(escape_control_characters, row)) for row in (self.header, *self.rows)]
        widths = [min(max(map(len, column)), _MAX_COLUMN_WIDTH) for column in zip(*rows)]
        formats = [f"{alignment}{width}" for alignment, width in zip(self.alignments, widths)]
        return "".join(
            f"  {'  '.join(map(format, row, formats, strict=True))}".rstrip() + "\n" for row in rows
        )


@dataclass(frozen=True)
class Image:
    """A wide image scrolls sideways on a small screen, where another would shrink."""

    svg: bytes
    caption: str
    is_wide: bool = False

    @property
    def data_uri(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Gallery:
    macro: ClassVar[str] = "gallery"
    images: Sequence[Image]


type TextBlock = Heading | Paragraph | Preformatted | Table
type Block = TextBlock | Gallery


def render_text(blocks: Sequence[TextBlock]) -> str:
    return "\n".join(block.to_text() for block in blocks).rstrip()


def render_html(template_name: str, blocks: Sequence[Block], **context: Any) -> str:
    return _get_environment().get_template(template_name).render(blocks=blocks, **context)


@cache
def _get_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pathstack.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["printable"] = escape_control_characters
    return environment
