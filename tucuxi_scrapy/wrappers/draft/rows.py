"""Finds the values in one record of a list, and gives them plain names."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from tucuxi_scrapy.wrappers.draft.pages import (
    HEADINGS,
    MAX_LABEL_LENGTH,
    MAX_VALUE_LENGTH,
    field_name,
    is_price,
    name_from_markup,
    text_of,
)
from tucuxi_scrapy.wrappers.images import image_spans

LISTED = {"tag": "tags", "category": "categories", "author": "authors"}  # a record may have several

_MAX_DEPTH = 10  # of a value within its record
_PROSE_LENGTH = 150  # characters that a paragraph has outside its elements
_MIN_SUMMARY = 100  # characters, for a text that nothing names
_EMPHASIS = frozenset({"b", "i", "em", "strong", "mark", "sub", "sup", "code", "u", "tt", "wbr"})
# The usual fields, by the words of an element's classes, itemprop and rel.
_ROLES = {
    "summary": r"summary|excerpt|teaser|subtitle|standfirst|description|abstract",
    "title": r"title|headline",
    "author": r"authors?|byline",
    "category": r"category|categories|cat",
    "tag": r"tags?",
    "updated": r"updated|modified",
    "reading_time": r"reading",
    "date": r"date|published",
}
_ROLE_PATTERNS = {role: re.compile(rf"(?<![a-z])(?:{words})(?![a-z])") for role, words in _ROLES.items()}
_ROLE_OF_ADDRESS = re.compile(
    r"(?:^|/)(?:(?P<tag>tags?)|(?P<category>categor(?:y|ies))|(?P<author>authors?))/."
)
_UNWANTED = "-"  # names what is about the author, and not the record
_OF_ARTICLES = frozenset({*_ROLES, "link", "image"})
_DATE = re.compile(
    r"(?:\w+,? )?(?:\d\d?(?:st|nd|rd|th|\.)? (?:de )?[^\W\d]{3,}\.?,? (?:de )?\d{4}"
    r"|[^\W\d]{3,}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})|\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{4}"
    r"|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* \d\d?"
)
_COMMENTS = re.compile(r"(?i)(?:\d+|no|one) comments?\W*")
_READING_TIME = re.compile(r"(?:\w+ )min(?:ute)?s? read")
_SEPARATOR = re.compile(r"(?:^| )[|·•](?: |$)")
_BY = re.compile(r"(?i)(?:^| )by:?$")


class ValueSlot(NamedTuple):
    """Where a value stands in its record."""

    path: str
    name: str
    is_address: bool = False
    number: int = 0  # among those alike


SlotValues = dict[ValueSlot, str]
_Values = Iterator[tuple[ValueSlot, str]]


def row_of(nodes: list[LexborNode]) -> SlotValues:
    return _numbered(_values(nodes, "", "", 0, None))


def article_row(article: LexborNode) -> SlotValues:
    """Of its own text, only the first paragraph and the first image count, wherever they stand."""
    heading = article.css_first(HEADINGS)
    links = (
        [*heading.css("a[href]"), *article.css("a[rel~=bookmark], a:has(h1, h2, h3, h4)")] if heading else []
    )
    own = [(ValueSlot("", "link", True), link.attrs.sget("href")) for link in links[:1]]
    found = [*_values([article], "", "", 0, heading)]
    found = [*(each for each in found if each[0].name == "title"), *own, *found]
    row = _numbered(
        (slot._replace(path="") if slot.name in _OF_ARTICLES else slot, value) for slot, value in found
    )
    return {slot: value for slot, value in row.items() if slot.path or not slot.number or slot.name in LISTED}


def _numbered(values: _Values) -> SlotValues:
    row: SlotValues = {}
    seen: Counter[ValueSlot] = Counter()
    for slot, value in values:
        row[slot._replace(number=seen[slot])] = value
        seen[slot] += 1
    return row


def _values(nodes: list[LexborNode], path: str, name: str, depth: int, heading: LexborNode | None) -> _Values:
    """`heading` is the title, if the record is an article."""
    places: Counter[str] = Counter()
    for node in nodes if depth < _MAX_DEPTH else []:
        if node.is_text_node:
            yield from _text_values(text_of(node), path, name)
        if not node.is_element_node:
            continue
        places[tag := node.tag or ""] += 1
        inner = path if tag == "picture" else f"{path}/{tag}{places[tag] if tag == 'td' else ''}"
        own = _name_of(node, name, heading) if depth or not node.attrs.get("class") or tag == "a" else ""
        if own == _UNWANTED:
            continue
        yield from _addresses(node, inner, own)
        children = list(node.iter(include_text=True))
        is_sentence = _loose_text(node) and all(c.is_text_node or c.tag in _EMPHASIS for c in children)
        if heading and _is_body(node, own, heading):
            yield from _opening(node)
        elif is_price(text := text_of(node)) and not node.css_first("a, img"):  # its sign may stand apart
            yield ValueSlot("", "old_price" if tag in ("del", "s") else _price_name(own)), text
        elif is_sentence or _is_paragraph(node):
            yield from _text_values(text_of(node), inner, own)
        else:
            yield from _values(children, inner, own, depth + 1, heading)


def _name_of(node: LexborNode, outer: str, heading: LexborNode | None) -> str:
    tag, get = node.tag or "", node.attrs.sget
    if node.mem_id == heading.mem_id if heading else re.fullmatch(r"h\d", tag):
        return "title"
    if tag == "a" and outer != "title" and (place := _ROLE_OF_ADDRESS.search(get("href"))):
        return place.lastgroup or ""
    if tag == "a" and node.prev and node.prev.is_text_node and _BY.search(text_of(node.prev)):
        return "author"
    words = " ".join(
        field_name(word, None) for word in f"{get('itemprop')} {get('rel')} {get('class')}".split()
    )
    role = next((role for role, pattern in _ROLE_PATTERNS.items() if pattern.search(words)), "")
    if heading and outer == "title":
        return outer
    if outer == "author" and tag != "time" and role not in ("date", "category", "tag"):
        return _UNWANTED if role in ("title", "summary") else outer
    if tag == "time" or (role and not (heading and (role == "title" or node.css_first(HEADINGS)))):
        return role or "date"
    item = field_name(get("itemprop"))
    if item in ("url", "name") and outer in _ROLES:
        return outer
    named = item or name_from_markup(get("class"))
    named = "" if heading and named == "title" else named
    return named or ("title" if tag == "a" and not outer and not heading else outer)


def _addresses(node: LexborNode, path: str, name: str) -> _Values:
    get = node.attrs.sget
    style = get("style")
    background = next((style[start:end] for start, end in image_spans("style", style)), "")
    image = get("src") if node.tag == "img" else background
    if image and not image.startswith("data:") and name != "author" and "avatar" not in get("class"):
        yield ValueSlot(path, "image", True), image
    link = get("href") if node.tag == "a" and (name not in _ROLES or name == "title") else ""
    if link and not link.startswith(("#", "javascript:", "data:")):
        yield ValueSlot(path, "link", True), link


def _loose_text(node: LexborNode) -> str:
    return "".join(text_of(child) for child in node.iter(include_text=True) if child.is_text_node)


def _is_paragraph(node: LexborNode) -> bool:
    return node.tag == "p" and len(_loose_text(node)) > _PROSE_LENGTH


def _is_body(node: LexborNode, name: str, heading: LexborNode) -> bool:
    if any(each.mem_id == heading.mem_id for each in node.css(HEADINGS)):
        return False
    is_named = name == "summary" or re.search(
        r"(?:entry|post|article).?(?:content|body)", node.attrs.sget("class")
    )
    return bool(is_named) or len(_loose_text(node)) > _PROSE_LENGTH or any(map(_is_paragraph, node.css("p")))


def _opening(body: LexborNode) -> _Values:
    summary = next(filter(None, map(text_of, body.css("p") or [body])), "")
    if summary:
        yield ValueSlot("", "summary"), summary
    if image := body.css_first("img"):
        yield from _addresses(image, "", "")


def _text_values(text: str, path: str, name: str) -> _Values:
    """A line such as "Date: 4 July | 5 min read" has several."""
    is_whole = name in ("title", "summary") or len(text) > _PROSE_LENGTH
    parts = [text] if is_whole else [part for part in _SEPARATOR.split(text) if part]
    for part in parts:
        label, _, value = part.partition(": ")
        is_label = label.isalpha() and not name if len(parts) == 1 else label[:1].isalpha()
        if value and is_label and len(label) <= MAX_LABEL_LENGTH:
            yield ValueSlot(path, "reading_time" if "reading" in label.lower() else field_name(label)), value
        elif re.search(r"\w", part) and len(part) <= MAX_VALUE_LENGTH and not _is_lead_in(part, name):
            value = re.sub(r"^[Bb]y:? ", "", part) if name == "author" else part
            yield ValueSlot(path, _name_by_shape(part, name)), value


def _is_lead_in(text: str, name: str) -> bool:
    return name in LISTED and (text.endswith(":") or text.lower() in ("by", "and", "in"))


def _price_name(name: str) -> str:
    return name if name.endswith("_price") else "price"


def _name_by_shape(text: str, name: str) -> str:
    if is_price(text):
        return _price_name(name)
    if name not in ("title", "updated") and "date" not in name and _DATE.fullmatch(text):
        return "date"
    if _COMMENTS.fullmatch(text):
        return "comments"
    if _READING_TIME.fullmatch(text) or (not name and re.fullmatch(r"\d+ mins?", text)):
        return "reading_time"
    return name or ("summary" if len(text) > _MIN_SUMMARY else "")
