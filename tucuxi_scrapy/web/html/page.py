"""What a crawler needs of an HTML page. Links are read at once, and text only on demand."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from tucuxi_scrapy.web import AGENT
from tucuxi_scrapy.web.html.blocks import Block, Region
from tucuxi_scrapy.web.html.layout import Layout
from tucuxi_scrapy.web.html.main_area import MainArea
from tucuxi_scrapy.web.urls.normalising import normalise, route_of

RENDERED = "data-tucuxi-rendered"  # an attribute of the root of a page that a browser has built

MAX_LINKS = 50_000
MAX_LINK_ELEMENTS = 150_000  # counting repeats
MAX_LINK_CHARACTERS = 20_000_000  # in all: a long <base> is repeated in every link
MAX_ANCHOR_CHARACTERS = 500
# A sitemap of 50,000 pages may list each in a dozen languages.
MAX_FILE_LINKS = 1_000_000
MAX_FILE_LINK_CHARACTERS = 100_000_000

_NEIGHBOURS = frozenset({"next", "prev", "previous"})
_RESOURCES = _NEIGHBOURS | {"alternate", "canonical", "feed", "first", "last", "sitemap", "stylesheet", "up"}
_refresh_target = re.compile(
    r"""\s*+[\d.]++[\s;,]++(?:url\s*+=\s*+)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL
).match


class Anchor(NamedTuple):
    text: str
    context: str  # the text before and after the link
    in_menu: bool  # true if the link stands nowhere but in menus or hidden parts


NO_ANCHOR = Anchor("", "", False)


class HtmlPage:
    def __init__(self, url: str, tree: LexborHTMLParser, encoding: str | None = None) -> None:
        self.url = url
        self.tree = tree
        self.encoding = encoding
        root = tree.root
        self.language = (root and (root.attrs.sget("lang") or root.attrs.sget("xml:lang")).strip()) or None
        self.title = next(
            (" ".join(node.text().split()) for node in tree.tags("title") if _is_html(node)), ""
        )
        declared = next((node for node in tree.tags("base") if "href" in node.attrs), None)
        self.base = (declared and normalise(declared.attrs.sget("href"), url, encoding)) or url
        self.targets = list(islice(self._find_targets(), MAX_LINK_ELEMENTS))
        self.links = list(dict.fromkeys([link for _, link in self.targets]))

    def blocks(self) -> list[Block]:
        """The title and the visible text, without menus."""
        title = [Block(Region.TITLE, self.title)] if self.title else []
        return title + self.layout.blocks()

    def anchors(self) -> dict[str, Anchor]:
        """What the page says about each of its links."""
        anchors: dict[str, Anchor] = {}
        for node, link in self.targets:
            text, context, in_menu = self.layout.around(node)
            earlier = anchors.get(link)
            label = earlier.text if earlier else ""
            for part in (text, node.attrs.sget("alt"), node.attrs.sget("title")):
                part = " ".join(part[:MAX_ANCHOR_CHARACTERS].split())
                if part and f" {part} " not in f" {label} ":
                    label = f"{label} {part}".lstrip()[:MAX_ANCHOR_CHARACTERS]
            if earlier and (in_menu or not earlier.in_menu):
                context, in_menu = earlier.context, earlier.in_menu
            anchors[link] = Anchor(label, context, in_menu)
        return anchors

    def canonical_url(self) -> str | None:
        link = self.tree.css_first("link[rel~=canonical i][href]")
        return normalise(link.attrs.sget("href"), self.base, self.encoding) if link else None

    def robots_tags(self, agents: Sequence[str] = (AGENT,)) -> list[str]:
        """The contents of the meta tags that address all robots, or one of these."""
        tags = (meta.attrs for meta in self.tree.tags("meta"))
        return [
            tag.sget("content") for tag in tags if tag.sget("name").strip().lower() in ("robots", *agents)
        ]

    @cached_property
    def extras(self) -> list[LexborNode]:
        """The elements that may name a stylesheet, a script or the like."""
        # Not `style` attributes, as they name only images.
        return self.tree.css("link, script, style, embed, object, [onclick], a[href^='javascript:' i]")

    @cached_property
    def main_area(self) -> MainArea:
        return MainArea(self.tree)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.tree)

    @cached_property
    def elements_by_id(self) -> dict[str, LexborNode]:
        return {node.attrs.sget("id"): node for node in reversed(self.tree.css("[id]"))}

    def _route(self, reference: str) -> str:
        """Some applications link to a heading of the page as "#/owls?id=eggs"."""
        route = route_of(reference)
        path, _, heading = route.partition("?id=")
        return route_of(path) if heading and unquote(heading) in self._heading_ids else route

    @cached_property
    def _heading_ids(self) -> set[str]:
        return {node.attrs.sget("id") for node in self.tree.css("h1, h2, h3, h4, h5, h6")}

    def _find_targets(self) -> Iterator[tuple[LexborNode, str]]:
        base, own = self.base, normalise(self.url)
        resolved: dict[str, str | None] = {}
        characters = 0
        has_routes = self.tree.root is not None and RENDERED in self.tree.root.attrs
        own = (own or "") + route_of(self.url)
        for node in self.tree.css("a, area, frame, iframe, link, meta"):
            reference = _reference(node)
            if not reference or (reference[0] == "#" and not (has_routes and route_of(reference))):
                continue
            if reference not in resolved:
                characters += len(base) + len(reference)
                if len(resolved) == MAX_LINKS or characters > MAX_LINK_CHARACTERS:
                    return
                link = normalise(reference, base, self.encoding)
                resolved[reference] = link + self._route(reference) if link and has_routes else link
            if (link := resolved[reference]) and link != own:
                yield node, link


def build_tree(text: str) -> LexborHTMLParser:
    """Markup from the web can stall this: a crawl has had it through `parsing_pool` before anything else."""
    return LexborHTMLParser(text, options=LexborDocumentOptions.WO_EVENTS)


def parse_html(url: str, text: str, encoding: str | None = None) -> HtmlPage:
    return HtmlPage(url, build_tree(text), encoding)


def resolve(references: Iterable[str], base: str, encoding: str | None = None) -> list[str]:
    """The distinct URLs, other than the base, that the references lead to, within the limits of a file."""
    resolved: dict[str, str | None] = {}
    characters = 0
    for reference in references:
        if reference and reference not in resolved:
            url = resolved[reference] = normalise(reference, base, encoding)
            characters += max(len(url or reference), len(base))
            if len(resolved) == MAX_FILE_LINKS or characters > MAX_FILE_LINK_CHARACTERS:
                break
    return [url for url in dict.fromkeys(resolved.values()) if url and url != base]


def names_resource(relation: str) -> bool:
    """Whether a link with this `rel` leads to something to read, unlike an icon or a pingback."""
    return not _RESOURCES.isdisjoint(relation.lower().split())


def refresh_target(content: str) -> str | None:
    target = _refresh_target(content)
    return (target[1] or target[2] or target[3]) if target else None


def _is_html(title: LexborNode) -> bool:
    """Drawings have titles too."""
    parent = title.parent
    return parent is not None and parent.tag not in ("svg", "symbol", "g", "path")


def _reference(node: LexborNode) -> str | None:
    attributes = node.attrs
    match node.tag:
        case "a" | "area":
            return attributes.get("href")
        case "frame" | "iframe":
            return attributes.get("src")
        case "link" if not _NEIGHBOURS.isdisjoint(attributes.sget("rel").lower().split()):
            return attributes.get("href")
        case "meta" if attributes.sget("http-equiv").lower() == "refresh":
            return refresh_target(attributes.sget("content"))
    return None
