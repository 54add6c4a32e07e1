"""Reads the pages that a topic gives as examples."""

import mimetypes
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.thesaurus.model import ExamplePage
from tucuxi_scrapy.utils.files import read_bytes
from tucuxi_scrapy.web.auth.credentials import without_logins
from tucuxi_scrapy.web.formats.document import Document
from tucuxi_scrapy.web.html.blocks import Region
from tucuxi_scrapy.web.http.content import Content
from tucuxi_scrapy.web.http.inputs import is_address

MAX_EXAMPLES = 100
TEXT_CHARACTERS = 2000
_LEAST_PARAGRAPH = 60  # bytes; shorter blocks are mostly captions, dates and buttons


@dataclass(frozen=True)
class ExampleReader:
    folders: tuple[Path, ...] = (Path(),)  # in which a file is sought, in turn
    known: tuple[ExamplePage, ...] = ()  # these are not read again
    check_file: Callable[[str], object] | None = None  # may refuse a path
    is_foreign: bool = False  # a public host named the pages, so they must be public too
    check_url: Callable[[str], object] | None = None  # may refuse a download

    def read_all(self, examples: Iterable[ExamplePage]) -> tuple[ExamplePage, ...]:
        distinct: dict[str, ExamplePage] = {}
        for example in examples:
            if distinct.setdefault(example.source, example).is_wanted != example.is_wanted:
                raise InputError(f"{without_logins(example.source)} is both liked and unliked; remove one")
        if len(distinct) > MAX_EXAMPLES:
            raise InputError(f"there are more than {MAX_EXAMPLES} example pages; keep the most typical")
        return tuple(
            ExamplePage(without_logins(source), text or self.known_text(source) or self._text(source), wanted)
            for source, text, wanted in distinct.values()
        )

    def known_text(self, source: str) -> str:
        return next((page.text for page in self.known if page.source == without_logins(source)), "")

    def has(self, source: str) -> bool:
        return bool(is_address(source) or self.known_text(source) or self._find(source))

    def _find(self, source: str) -> Path | None:
        # Unlike Path's, these functions do not fail on text that is no file name.
        paths = [folder / os.path.expanduser(source) for folder in self.folders]  # noqa: PTH111
        found = next(filter(os.path.isfile, paths), None)
        if self.check_file and paths:
            self.check_file(str(found or paths[-1]))
        return found

    def _text(self, source: str) -> str:
        if is_address(source):
            from tucuxi_scrapy.web.http.download import download

            if self.check_url:
                self.check_url(source)
            page = download(source.removeprefix("@"), is_public=self.is_foreign)
            return example_text(source, page.body, page.content_type)
        if not self.folders:
            raise InputError(f"{source[:200]!r} is not a URL, and a thesaurus from the web may name no file")
        if not (path := self._find(source)):
            raise InputError(f"the example {source[:200]!r} is neither a file nor an http(s) URL; correct it")
        return example_text(source, read_bytes(path), mimetypes.guess_type(path)[0] or "")


def example_text(source: str, body: bytes, content_type: str) -> str:
    """The page's title, and on a second line the start of its prose."""
    page = _read(without_logins(source), body, content_type)
    blocks = [block for block in page.blocks if block.text != page.title]
    prose = [text for region, text in blocks if region == Region.BODY and _is_paragraph(text)]
    start = " ".join((prose or [block.text for block in blocks])[:TEXT_CHARACTERS])[:TEXT_CHARACTERS]
    if not (text := "\n".join(" ".join(part.split()) for part in (page.title, start)).strip()):
        raise InputError(f"{without_logins(source)} has no text; name an HTML, PDF or Word file that has.")
    return text


def _is_paragraph(text: str) -> bool:
    return len(text.encode(errors="replace")) >= _LEAST_PARAGRAPH


def _read(source: str, body: bytes, content_type: str) -> Document:
    from tucuxi_scrapy.web.formats.reading import (
        READING_ERRORS,
        File,
        is_mislabelled,
        read_document,
        reading_pool,
    )
    from tucuxi_scrapy.web.http.encodings import encoding_of
    from tucuxi_scrapy.web.http.mime import HTML_TYPES, declared_type, is_text, media_type

    declared = declared_type(content_type.encode(errors="replace"))
    kind, url = media_type(declared.essence, body), source if is_address(source) else "file:///"
    encoding = encoding_of(body, kind, declared.charset, url) if is_text(kind) else None
    is_html = kind in HTML_TYPES and not is_mislabelled(body)
    file = File(url, Content(f"Content-Type: {kind}".encode(), encoding, body, is_html), kind)
    try:
        if is_html:
            return read_document(file)
        with reading_pool(1) as pool:
            return pool.submit(file).result()
    except READING_ERRORS as error:
        raise InputError(f"{source} cannot be read ({error}); name another page.") from None
