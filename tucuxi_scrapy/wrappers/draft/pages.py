"""Prepares a page for a draft of marks, and names the fields that are found on it."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice, takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tucuxi_scrapy.web.html.menus import signs_of_menu, words_of_names
from tucuxi_scrapy.web.html.page import build_tree
from tucuxi_scrapy.wrappers.images import load_images

MAX_VALUE_LENGTH = 500  # characters; a longer text is prose
MAX_LABEL_LENGTH = 40
MAX_NAME_WORDS = 4
MIN_RECORDS = 3
HEADINGS = "h1, h2, h3, h4"

_UNSEEN = ["style", "template", "select", "button", "textarea", "svg", "iframe"]
_ARTICLES = "article, .hentry, .h-entry, .post"
_COMPARED_ANCESTORS = 3
_READ_ALOUD = ".screen-reader-text, .sr-only, .visually-hidden"
_OTHER_ITEMS = re.compile(r"related|recommend|similar|upsell|cross-?sell|also-|recently")
_OTHER_ITEMS_HEADING = re.compile(
    r"(?i)\balso (?:like|bought|viewed|enjoy)|^(?:related|similar|recommended|recently viewed|see also)\b"
)
_LAYOUT_WORD = re.compile(
    r"col|row|xs|sm|md|lg|xl|left|right|center|bold|small|large|big|odd|even|first|last|clear|clearfix|text"
    r"|txt|item|inner|wrap|wrapper|container|content|block|box|field|value|data|js|css|color|span|div|.{1,2}"
    r"|margin|padding|vert|horiz|top|bottom|flex|grid|muted|inline|style|icon|entry|post|article|card|meta|header|footer"
)
_PRICE = re.compile(r"[$€£¥₹] ?\d[\d.,]*|\d[\d., ]*[$€£¥₹]")


def main_content(html: str) -> LexborHTMLParser:
    """The page without its menus, and without the blocks that offer other items."""
    tree = build_tree(html)
    tree.strip_tags([*_UNSEEN, "script"])
    load_images(tree)
    whole = len(text_of(tree.body)) if tree.body else 0
    pending = list(tree.body.iter()) if tree.body else []
    articles = {article.mem_id for article in articles_in(tree)}
    unwanted: list[LexborNode] = []
    while pending:
        node = pending.pop()
        if _is_aside(node, whole):
            unwanted.append(node)
        elif node.mem_id in articles:  # its footer has its date or its author
            unwanted += (label for label in node.css(_READ_ALOUD) if not any(label.iter()))
        else:
            pending += node.iter()
    for node in unwanted:
        node.decompose()
    return tree


def articles_in(tree: LexborHTMLParser) -> list[LexborNode]:
    """The titled articles that stand in like places and hold no others, if there are enough for a list."""
    titled = {node.mem_id: node for node in tree.css(_ARTICLES) if node.css_first(HEADINGS)}
    holders: set[int] = set()
    for node in titled.values():
        holders.update([*takewhile(lambda key: key not in holders, (up.mem_id for up in _ancestors(node)))])
    alike = defaultdict(list)
    for key, node in titled.items():
        if key not in holders:
            alike[tuple(map(_look, islice(_ancestors(node), _COMPARED_ANCESTORS)))].append(node)
    articles = max(alike.values(), key=len, default=[])
    return articles if len(articles) >= MIN_RECORDS else []


def text_of(node: LexborNode) -> str:
    return " ".join(node.text().split())


def field_name(label: str, max_words: int | None = MAX_NAME_WORDS) -> str:
    """As in `list_price` for "List Price:" or "listPrice"."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label.replace("(s)", "s")).lower())
    return "_".join(words[:max_words])


def name_from_markup(names: str) -> str:
    """The first class or id that says what an element holds rather than how it looks, or nothing."""
    for name in words_of_names(names):
        if words := [word for word in re.findall(r"[^\W\d_]+", name) if not _LAYOUT_WORD.fullmatch(word)]:
            return "_".join(words[-2:])
    return ""


def is_price(text: str) -> bool:
    return bool(_PRICE.fullmatch(text))


def unused_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 2))
    return next(each for each in (name, *numbered) if each not in taken)


def _ancestors(node: LexborNode) -> Iterator[LexborNode]:
    outer = node.parent
    while outer:
        yield outer
        outer = outer.parent


def _look(node: LexborNode) -> tuple[str | None, str]:
    return node.tag, name_from_markup(node.attrs.sget("class")) if node.is_element_node else ""


def _is_aside(node: LexborNode, whole: int) -> bool:
    if not node.is_element_node:
        return False
    attributes = node.attributes
    is_menu = any(signs_of_menu(node.tag or "", attributes, in_article=True) or ())
    names = " ".join(words_of_names(f"{attributes.get('id') or ''} {attributes.get('class') or ''}"))
    if _OTHER_ITEMS.search(names) or _follows_offer(node):
        return not node.css_first("h1")
    # A misnamed wrapper holds the content itself.
    return is_menu and not node.css_first("h1") and (node.tag == "nav" or 2 * len(text_of(node)) < whole)


def _follows_offer(node: LexborNode) -> bool:
    before = node.prev
    while before and not before.is_element_node:
        before = before.prev
    return bool(before and before.tag in ("h2", "h3", "h4") and _OTHER_ITEMS_HEADING.search(text_of(before)))
