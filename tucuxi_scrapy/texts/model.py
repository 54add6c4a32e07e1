"""A page's main text, in paragraphs."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

Kind = Literal["text", "heading", "term", "list", "table", "code", "formula", "quote", "page"]


class Paragraph(NamedTuple):
    """One block of Markdown. The text of a list or a table starts a line for each item or row."""

    text: str  # empty for an image, and for the start of a PDF's page
    kind: Kind = "text"
    level: int = 0  # of a heading
    linked: float = 0.0  # the share of its characters that are in links
    anchor: str = ""  # the fragment of a URL that leads to it, for a heading, a term or anything in a PDF
    markdown: str = ""
    line_anchors: Sequence[str] = ()  # for each line of the Markdown, if any has one, as a row or an item may
    entries: Sequence[tuple[int, str]] = ()  # each row or item: where it starts in the text, and its anchor


class MainText(NamedTuple):
    """The author, the date and the language are those that the page states."""

    paragraphs: list[Paragraph]
    author: str | None = None
    date: str | None = None
    language: str | None = None

    @property
    def text(self) -> str:
        return "\n\n".join(paragraph.text for paragraph in self.paragraphs if paragraph.text)

    @property
    def markdown(self) -> str:
        return "\n\n".join(paragraph.markdown for paragraph in self.paragraphs)


class PageText(NamedTuple):
    page: int  # its id in its job
    url: str
    title: str | None
    language: str | None  # as the crawl stored it: declared, or detected if the page was scored
    paragraphs: list[Paragraph]
    author: str | None = None
    date: str | None = None

    @property
    def text(self) -> str:
        return MainText(self.paragraphs).text

    @property
    def markdown(self) -> str:
        return MainText(self.paragraphs).markdown
