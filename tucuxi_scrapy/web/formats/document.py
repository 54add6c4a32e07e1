"""What is read from a file, whatever its format."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import BufferedIOBase
from typing import IO

from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.web.html.blocks import Block, Region
from tucuxi_scrapy.web.html.page import NO_ANCHOR, Anchor, resolve
from tucuxi_scrapy.web.html.page_kinds import PageKind

MAX_SECONDS = 90  # to read a file
MAX_MEMORY_BYTES = 2**30
MAX_TEXT_BYTES = 64 * 2**20  # of markup or text, also once unzipped; the sitemap protocol allows 50 MB
MAX_CHARACTERS = 10_000_000
MAX_TITLE_CHARACTERS = 500
CONTEXT_CHARACTERS = 150

_CLOSERS = {")": "(", "]": "["}
_written = re.compile(r"""(?:https?://|(?<![\w@./-])www\.)[^\s<>"“”«»\x00-\x1f]++""", re.IGNORECASE).finditer
_paragraphs = re.compile(r"\n[^\S\n]*+\n").split


class UnreadableFileError(TucuxiError):
    """A file that is damaged, locked or beyond the limits."""


class TooLargeUnzippedError(UnreadableFileError):
    """A higher limit would let it be read."""


@dataclass
class Document:
    title: str = ""
    blocks: list[Block] = field(default_factory=list)  # the title comes first, as in an HTML page
    language: str | None = None
    kind: PageKind = "content"
    links: list[str] = field(default_factory=list)  # hyperlinks, which are edges
    leads: list[str] = field(default_factory=list)  # other URLs, which are only followed
    sitemaps: list[str] = field(default_factory=list)
    known_anchors: dict[str, Anchor] = field(default_factory=dict)  # of the links with words round them
    # Of a PDF. Each block after the title has a place: its page, and its level if it is a heading.
    places: list[tuple[int, int]] = field(default_factory=list)
    author: str | None = None
    date: str | None = None

    def anchors(self) -> dict[str, Anchor]:
        return dict.fromkeys(self.links + self.leads, NO_ANCHOR) | self.known_anchors


def prose(url: str, paragraphs: Iterable[str], title: str = "", hyperlinks: Iterable[str] = ()) -> Document:
    """The document that these paragraphs make. Those beyond MAX_CHARACTERS are not asked for."""
    title = " ".join(title.split())[:MAX_TITLE_CHARACTERS]
    document = Document(title, [Block(Region.TITLE, title)] if title else [])
    room = MAX_CHARACTERS
    for paragraph in paragraphs:
        if text := " ".join(paragraph[:room].split()):
            document.blocks.append(Block(Region.BODY, text))
        if (room := room - len(text)) <= 0:
            break
    for block in document.blocks:
        for written, context in written_urls(block.text):
            for lead in resolve([written], url):
                document.known_anchors.setdefault(lead, Anchor("", context, False))
    document.leads = list(document.known_anchors)
    document.links = resolve(hyperlinks, url)
    return document


def read_plain_text(url: str, text: str, title: str = "") -> Document:
    return prose(url, _paragraphs(text), title)


def written_urls(text: str) -> Iterator[tuple[str, str]]:
    """Each URL that is spelt out, without its sentence's punctuation, and the words round it."""
    for found in _written(text):
        url = found[0].rstrip(".,;:!?'*")
        if (opener := _CLOSERS.get(url[-1])) and url.count(opener) < url.count(url[-1]):
            url = url[:-1].rstrip(".,;:!?")
        start, end = found.span()
        context = text[max(start - CONTEXT_CHARACTERS, 0) : start] + text[end : end + CONTEXT_CHARACTERS]
        yield (f"http://{url}" if url[0] in "wW" else url), context


def read_unzipped(file: IO[bytes] | BufferedIOBase, most_bytes: int) -> bytes:
    data = bytearray()
    while chunk := file.read(2**20):
        data += chunk
        if len(data) > most_bytes:
            raise TooLargeUnzippedError(f"it is larger than {most_bytes >> 20} MB once unzipped")
    return bytes(data)
