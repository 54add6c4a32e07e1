"""What an HTML page names besides its hyperlinks, and which of that it needs in order to look right."""

import re
from collections.abc import Iterable, Iterator

from tucuxi_scrapy.web.formats.references import css_references, script_references
from tucuxi_scrapy.web.html.page import HtmlPage, names_resource, resolve
from tucuxi_scrapy.web.http.content import Content
from tucuxi_scrapy.web.urls.normalising import respell, with_encoded_query

_SCRIPT_TYPES = ("javascript", "ecmascript", "module")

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


def resources_of(page: HtmlPage) -> list[str]:
    return resolve(_references(page), page.base, page.encoding) if page.extras else []


def _references(page: HtmlPage) -> Iterator[str]:
    for node in page.extras:
        attributes = node.attrs
        match node.tag:
            case "link":
                if names_resource(attributes.sget("rel")):
                    yield attributes.sget("href")
            case "script":
                if source := attributes.sget("src"):
                    yield source
                elif (attributes.sget("type").lower() or "module").endswith(_SCRIPT_TYPES):
                    yield from script_references(node.text())
            case "style":
                yield from css_references(node.text())
            case "embed" | "object":
                yield attributes.sget("src") or attributes.sget("data")
            case _:
                yield from script_references(attributes.sget("onclick"))
                if (reference := attributes.sget("href"))[:11].lower() == "javascript:":
                    yield from script_references(reference)


def requisites_of(page: HtmlPage) -> list[str]:
    return _resolved(_embedded(page), page.base, page.encoding)


def names_files(media_type: str | None) -> bool:
    return media_type == "text/css" or (media_type or "").endswith(_SCRIPT_TYPES)


def file_requisites(content: Content, url: str) -> list[str]:
    """What a stylesheet or a script needs in turn."""
    return _resolved(css_references(content.text), url, None) if content.media_type == "text/css" else []


def _embedded(page: HtmlPage) -> Iterator[str]:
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
