"""A page's main text, in paragraphs."""

from typing import Literal, NamedTuple

Kind = Literal["text", "heading", "item", "row", "code", "quote"]


class Paragraph(NamedTuple):
    text: str
    kind: Kind = "text"
    level: int = 0  # of a heading
    linked: float = 0.0  # the share of its characters that are in links


class PageText(NamedTuple):
    page: int  # its id in its job
    url: str
    title: str | None
    language: str | None  # as the crawl stored it: declared, or detected if the page was scored
    paragraphs: list[Paragraph]

    @property
    def text(self) -> str:
        return "\n\n".join(paragraph.text for paragraph in self.paragraphs)
