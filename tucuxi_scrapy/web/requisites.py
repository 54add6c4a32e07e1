"""What a page needs in order to look right."""

import re
from collections.abc import Iterable, Iterator

from tucuxi_scrapy.web.formats.code import css_references
from tucuxi_scrapy.web.html import HtmlPage
from tucuxi_scrapy.web.urls import respell, with_encoded_query

MAX_REQUISITES = 1000  # of one page or stylesheet

_ELEMENTS = (
    "img, source, video, audio, track, embed, object, script[src], input[src], link[href], image, use,"
    " style, [style], [background]"
)
_ATTRIBUTES = ("src", "data-src", "poster", "data", "background")
_LISTS = ("srcset", "data-srcset", "imagesrcset")
_RELATIONS = frozenset({"stylesheet", "icon", "apple-touch-icon", "preload", "modulepreload", "manifest"})
# A candidate's URL may have commas in it, but not at its end.
_candidates = re.compile(r"([^\s,]\S*+)(?:(?<=,)|[^,]*+)").findall


def requisites_of(page: HtmlPage) -> list[str]:
    return _resolved(_references(page), page.base, page.encoding)


def stylesheet_requisites(text: str, url: str) -> list[str]:
    return _resolved(css_references(text), url, None)


def _references(page: HtmlPage) -> Iterator[str]:
    for node in page.tree.css(_ELEMENTS):
        attributes = node.attrs
        if style := node.text() if node.tag == "style" else attributes.sget("style"):
            yield from css_references(style)
        if node.tag in ("iframe", "frame"):  # which are pages
            continue
        yield from map(attributes.sget, _ATTRIBUTES)
        for name in _LISTS:
            yield from (url.rstrip(",") for url in _candidates(attributes.sget(name)))
        if node.tag in ("image", "use"):
            yield from (value or "" for name, value in node.attributes.items() if name.endswith("href"))
        elif node.tag == "link" and _RELATIONS.intersection(attributes.sget("rel").lower().split()):
            yield attributes.sget("href")


def _resolved(references: Iterable[str], base: str, encoding: str | None) -> list[str]:
    """Spelt as a browser asks for them, session ids and all, or a replay would not find them."""
    urls: dict[str, None] = {}
    for reference in filter(None, map(str.strip, references)):
        if reference[0] != "#" and (url := respell(with_encoded_query(reference, encoding), base)):
            urls[url] = None
            if len(urls) == MAX_REQUISITES:
                break
    return list(urls)
