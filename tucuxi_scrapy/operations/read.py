"""Reads pages and files as Markdown, with no job."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from typing import NamedTuple

from scrapy.http import Response
from scrapy.settings import Settings

from tucuxi_scrapy.crawling.download.responses import content_of, type_in
from tucuxi_scrapy.crawling.standalone.fetching import fetch_each
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.texts.confined import markdown_pool
from tucuxi_scrapy.web.formats.reading import File
from tucuxi_scrapy.web.http.mime import is_text, media_type


class MarkdownPage(NamedTuple):
    url: str  # after redirects
    markdown: str


def read_each(sources: Iterable[str], settings: Settings) -> Iterator[tuple[str, MarkdownPage | TucuxiError]]:
    """Each URL or file in order, with its main text or with why it has none."""
    fetched = fetch_each(sources, settings)
    with markdown_pool(settings.getint("TUCUXI_PROCESSES")) as pool:
        texts = pool.stream(_file_of(each) for each in fetched.values() if isinstance(each, Response))
        for source, result in fetched.items():
            yield source, _page(source, *next(texts)) if isinstance(result, Response) else result


def _file_of(response: Response) -> File:
    content = content_of(response)
    # A saved file passes for HTML until its bytes say otherwise.
    if not is_text(media_type(type_in(response.headers).essence, response.body)):
        content = content._replace(is_html=False)
    return File(response.url, content, content.media_type)


def _page(source: str, file: File, markdown: Future[str]) -> MarkdownPage | TucuxiError:
    is_saved = file.url.startswith("file:")
    kind, name = (InputError, source) if is_saved else (TucuxiError, file.url)
    if error := markdown.exception():
        return kind(f"Could not read {name} ({error}); check that it is whole, and has no password.")
    if not markdown.result().strip():
        return kind(f"{name} has no text that can be read; give HTML, PDF, Word or plain text.")
    return MarkdownPage(file.url, markdown.result())
