"""A page's main text, in paragraphs."""

from typing import Literal, NamedTuple, Self

from tucuxi_scrapy.web.blocks import Block, Region

Kind = Literal["text", "heading", "item", "row", "code", "quote"]
_KINDS: dict[Region, Kind] = {Region.BODY: "text", Region.LIST: "item", Region.TITLE: "heading"}


class Paragraph(NamedTuple):
    text: str
    kind: Kind = "text"
    level: int = 0  # of a heading
    linked: float = 0.0  # the share of its characters that are in links

    @classmethod
    def of(cls, block: Block) -> Self:
        kind = _KINDS[block.region]
        return cls(block.text, kind, 2 if kind == "heading" else 0)


class PageText(NamedTuple):
    page: int  # its id in its job
    url: str
    title: str | None
    language: str | None  # as the crawl stored it: declared, or detected if the page was scored
    paragraphs: list[Paragraph]

    @property
    def text(self) -> str:
        return "\n\n".join(paragraph.text for paragraph in self.paragraphs)
