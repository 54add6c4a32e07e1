"""What an HTML page names besides its hyperlinks, and which of that it needs in order to look right."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from tucuxi_scrapy.web.formats.references import css_references, module_specifiers, script_references
from tucuxi_scrapy.web.html.page import HtmlPage, names_resource, resolve
from tucuxi_scrapy.web.http.content import Content
from tucuxi_scrapy.web.urls.normalising import respell, with_encoded_query

_SCRIPT_TYPES = ("javascript", "ecmascript", "module")

MAX_REQUISITES = 1000  # of one page or stylesheet

_ELEMENTS = (
    "img, source, video, audio, track, embed, object, script, input[src], link[href], image, use,"
    " style, [style], [background], [data-bg], [data-background-image]"
)
_ATTRIBUTES = frozenset({"src", "poster", "data", "background"})
# Where the common libraries for lazy loading keep an address until it is needed.
_is_lazy = re.compile(r"data-(?:(?:lazy-?)?src|lazy|original|poster|bg|background-image)").fullmatch
_is_address = re.compile(r"(?!url\(|#)[^\s(./]*+[./]").match
_is_url_specifier = re.compile(r"\.{0,2}/|https?://").match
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
    if content.media_type == "text/css":
        return _resolved(css_references(content.text), url, None)
    return _resolved(_imported(content.text, {}), url, None) if names_files(content.media_type) else []


def _embedded(page: HtmlPage) -> Iterator[str]:
    prefixes: dict[str, str] = {}  # of the import maps so far
    for node in page.tree.css(_ELEMENTS):
        tag, attributes = node.tag, node.attrs
        if style := node.text() if tag == "style" else attributes.sget("style"):
            yield from css_references(style)
        if tag in ("iframe", "frame"):  # which are pages
            continue
        for name, value in node.attributes.items():
            if not value:
                continue
            if name.endswith("srcset"):
                yield from (url.rstrip(",") for url in _candidates(value))
            elif name in _ATTRIBUTES or (tag in ("image", "use") and name.endswith("href")):
                yield value
            elif _is_lazy(name):
                yield from [value] if _is_address(value) else css_references(value)
        if tag == "link" and _RELATIONS.intersection(attributes.sget("rel").lower().split()):
            yield attributes.sget("href")
        elif tag == "script" and (kind := attributes.sget("type").lower().strip()) == "importmap":
            mapped = _import_map(node.text())
            prefixes |= {name: url for name, url in mapped if name.endswith("/")}
            yield from (url for name, url in mapped if not name.endswith("/"))
        elif tag == "script" and (kind or "module").endswith(_SCRIPT_TYPES):
            yield from _imported(node.text(), prefixes)


def _import_map(text: str) -> list[tuple[str, str]]:
    """Each specifier with its address, in any scope. A browser ignores a map that is malformed."""
    try:
        whole = json.loads(text)
        maps = [*whole.get("scopes", {}).values(), whole.get("imports", {})]
        pairs = [(name, url) for each in maps for name, url in each.items() if isinstance(url, str)]
    except (ValueError, AttributeError, RecursionError):
        return []
    return [(name, url) for name, url in pairs[:MAX_REQUISITES] if _is_url_specifier(url)]


def _imported(script: str, prefixes: dict[str, str]) -> Iterator[str]:
    """A bare name, such as "react", is no address."""
    for specifier in islice(module_specifiers(script), MAX_REQUISITES):
        if prefix := max(filter(specifier.startswith, prefixes), key=len, default=None):
            yield prefixes[prefix] + specifier.removeprefix(prefix)
        elif _is_url_specifier(specifier):
            yield specifier


def _resolved(references: Iterable[str], base: str, encoding: str | None) -> list[str]:
    """Spelt as a browser asks for them, session ids and all, or a replay would not find them."""
    urls: dict[str, None] = {}
    for reference in filter(None, map(str.strip, references)):
        if reference[0] != "#" and (url := respell(with_encoded_query(reference, encoding), base)):
            urls[url] = None
            if len(urls) == MAX_REQUISITES:
                break
    return list(urls)
