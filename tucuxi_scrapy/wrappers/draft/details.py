"""Proposes the fields of pages that each describe one thing."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from tucuxi_scrapy.lexicon.detection import detect_language
from tucuxi_scrapy.lexicon.stop_words import stop_words
from tucuxi_scrapy.web.html.declared import declared_things, flattened
from tucuxi_scrapy.wrappers.draft.pages import (
    MAX_LABEL_LENGTH,
    MAX_NAME_WORDS,
    MAX_VALUE_LENGTH,
    field_name,
    is_price,
    name_from_markup,
    unused_name,
)
from tucuxi_scrapy.wrappers.examples import Record, Value
from tucuxi_scrapy.wrappers.labels import label_key
from tucuxi_scrapy.wrappers.linked_data import is_embedded, properties
from tucuxi_scrapy.wrappers.page import INLINE, TAG, PageMarkup, Span, TextNode

MAX_FIELDS = 30
# Sources, the most trusted first. Of two fields with the same values, the better source gives the name.
LINKED, MICRODATA, HEADING, LABEL, BYLINE, PRICE, IMAGE, CAPTION, OPEN_GRAPH, EMBEDDED, MARKUP = range(11)

_OF_THE_SITE = re.compile(
    r"BreadcrumbList|WebSite|WebPage|CollectionPage|ItemList|^Blog$|SiteNavigation|None"
)
_LABELLED = re.compile(rf"([^\W\d][^:]{{1,{MAX_LABEL_LENGTH}}}):\s+(.+)")
_ATTRIBUTE = re.compile(r' (itemprop|class|id)="([^"]*)"')
_IMAGE = re.compile(r'<img [^<>]*?(?<= )src="(?!data:)([^"]+)"')
_TITLE_TAG = re.compile(r"<(?:h[1-6]|a)[ >]")
_HEADING = re.compile(r"<(h[1-6])[ >].{0,1000}?</\1>")
_READING_TIME = re.compile(r"(?i)\d+\W*min\w*\W+(?:to )?read")
_INLINE = frozenset(INLINE.split())
_MAX_JOINED_TEXTS = 12  # of one value
_BYLINE_TEXTS = 3  # on each side of its date
_MAX_OPENING_WORD = 3  # letters of a word such as "The" or "In", that has a capital as it opens a sentence
_NAMING_DEPTH = 3  # elements round a text that may name it


class _Source(NamedTuple):
    rank: int
    name: str
    place: str = ""  # tells apart those of one name


def detail_records(pages: list[PageMarkup], contents: list[PageMarkup]) -> list[Record]:
    """A record for each page. `contents` are the pages without their menus."""
    counts = Counter(text for page in contents for text in {node.text for node in page.nodes})
    fixed = {text for text, count in counts.items() if count == len(pages) > 1}
    found: dict[_Source, dict[int, Value]] = {}
    for number, (page, content) in enumerate(zip(pages, contents, strict=True)):
        for source, value in (*_linked(page), *_declared(page), *_embedded(page), *_shown(content, fixed)):
            if len(value) <= MAX_VALUE_LENGTH and re.search(r"\w", "".join(value)):
                found.setdefault(source, {}).setdefault(number, value)
    for number, image in enumerate(_own_images(contents)):
        if image:
            found.setdefault(_Source(IMAGE, "image"), {})[number] = image
    fields: dict[str, dict[int, Value]] = {}
    for source, values in sorted(found.items(), key=lambda entry: entry[0].rank):
        varies = len({str(value) for value in values.values()}) > 1
        is_wanted = varies or source.rank in (LINKED, MICRODATA, LABEL, BYLINE) or len(pages) == 1
        is_new = not any(values.items() <= known.items() for known in fields.values())
        if source.name and 2 * len(values) > len(pages) and is_wanted and is_new:
            fields[unused_name(source.name, fields)] = values
    # What is the same on every page is the first to go.
    ranked = sorted(fields, key=lambda name: len(set(map(str, fields[name].values()))) == 1)[:MAX_FIELDS]
    records: list[Record] = [{} for _ in pages]
    for name in ranked:
        many = any(isinstance(value, list) for value in fields[name].values())
        for number, record in enumerate(records):
            own = fields[name].get(number)
            record[name] = [own] if many and isinstance(own, str) else own
    return records


def describes_one_thing(page: PageMarkup) -> bool:
    """Whether its JSON-LD names a single item, other than the site and its owner."""
    names = [values for path, values in _own_properties(page) if path[1:] in (("name",), ("headline",))]
    return bool(names) and all(len(set(values)) == 1 for values in names)


def _own_images(pages: list[PageMarkup]) -> list[str | None]:
    """Each page's first image that no other has. A lone page does not show which are the site's."""
    images = [[page.value(Span(*found.span(1))) for found in _IMAGE.finditer(page.markup)] for page in pages]
    uses = Counter(image for of_page in images for image in set(of_page))
    return [next((image for image in of_page if uses[image] == 1 < len(pages)), None) for of_page in images]


def _own_properties(page: PageMarkup) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    for path, values in properties(page).items():
        is_keyword = any(key.startswith("@") for key in path) or is_embedded(path)
        if len(path) > 1 and not (_OF_THE_SITE.search(path[0]) or path[0] == "Organization" or is_keyword):
            yield path, values


def _linked(page: PageMarkup) -> Iterator[tuple[_Source, str | list[str]]]:
    for path, values in _own_properties(page):
        keys = path[1:-1] if len(path) > 2 and path[-1] in ("name", "url") else path[1:]
        distinct = list(dict.fromkeys(values))
        if len(keys) <= 2 and keys[0] != "review" and max(map(len, distinct)) <= MAX_VALUE_LENGTH:
            source = _Source(LINKED, field_name(keys[-1]), "/".join(path))
            yield source, distinct if len(distinct) > 1 else distinct[0]


def _embedded(page: PageMarkup) -> Iterator[tuple[_Source, str | list[str]]]:
    """Several values under a singular key, as in `related.name`, are those of other things."""
    for path, values in properties(page).items():
        if not is_embedded(path) or any(key.startswith(("_", "@")) for key in path):
            continue
        is_framework = path[0] == "#__NEXT_DATA__" and path[1:2] != ("props",)
        if not is_framework and (len(values) == 1 or path[-1].endswith("s")):
            yield _Source(EMBEDDED, field_name(path[-1]), "/".join(path)), values if values[1:] else values[0]


def _declared(page: PageMarkup) -> Iterator[tuple[_Source, str]]:
    """Microdata and OpenGraph, whose values are often in attributes alone."""
    with suppress(ValueError):
        things = declared_things(page.url, page.markup)
        kinds = Counter((thing.format, thing.type) for thing in things)
        for thing in things:
            rank = {"microdata": MICRODATA, "opengraph": OPEN_GRAPH}.get(thing.format)
            is_own = kinds[thing.format, thing.type] == 1 and not _OF_THE_SITE.search(thing.type or "")
            if rank is None or not is_own:
                continue
            for path, values in flattened(thing.data).items():
                if len(values) == 1 and "@" not in path:
                    name = field_name(re.split(r"[.:]", path, maxsplit=1)[-1])
                    yield _Source(rank, name, path), " ".join(str(values[0]).split())


def _shown(page: PageMarkup, fixed: set[str]) -> Iterator[tuple[_Source, str]]:
    title = next((node.text for node in page.nodes if node.path[-1:] == ("<title>",)), "")
    nodes = [node for node in page.nodes if not any(tag.startswith("<head>") for tag in node.path[:2])]
    repeated = (node for node in nodes if node.text not in fixed and node.text.casefold() in title.casefold())
    in_title = max(repeated, key=lambda node: len(node.text), default=None)
    byline = _byline(nodes)
    anchors = {_letters(page.text(Span(*heading.span()))) for heading in _HEADING.finditer(page.markup)}
    places = [_place(node, anchors) for node in nodes]
    uses = Counter(places)
    language = detect_language(node.text for node in nodes if not _is_code(node))
    for index, node in enumerate(nodes):
        text, is_fixed = node.text, node.text in fixed
        if _is_code(node):
            continue
        if index in byline:
            yield _Source(BYLINE, byline[index]), text
        elif _is_label(node) or (is_fixed and len(text) <= MAX_LABEL_LENGTH):
            rank = LABEL if _is_label(node) or _colon_follows(nodes, index) else CAPTION
            value = _value_after(page, nodes, index, fixed if rank == CAPTION else set())
            if value and _may_name_a_field(node, rank, language):
                yield _Source(rank, field_name(text)), value
            continue
        # A colon in a heading or a link parts a title.
        if (labelled := _LABELLED.fullmatch(text)) and not any(map(_TITLE_TAG.match, node.path[-2:])):
            yield _Source(LABEL, field_name(labelled[1])), labelled[2]
        if item := re.search(r' itemprop="([^"]+)"', "".join(node.path[-1:])):
            yield _Source(MICRODATA, field_name(item[1])), text
        if is_fixed:
            continue
        if any(tag.startswith("<h1") for tag in node.path):
            yield _Source(HEADING, "title"), text
        elif node is in_title:
            yield _Source(HEADING, "title", "as in the window's"), text
        if is_price(text):
            yield _Source(PRICE, "price"), text
        if uses[places[index]] == 1:
            yield _Source(MARKUP, _name_of(node, anchors), places[index]), text
    if title:
        yield _Source(MARKUP, "page_title"), title


def _byline(nodes: list[TextNode]) -> dict[int, str]:
    """Names for the first <time>, and for the author and the reading time if they stand beside it."""
    at = next((n for n, node in enumerate(nodes) if "".join(node.path[-1:]).startswith("<time")), None)
    if at is None or any(map(_is_label, nodes[max(at - 1, 0) : at])):
        return {}
    found, holder = {"date": at}, nodes[at].path[:-1]
    for index in range(max(at - _BYLINE_TEXTS, 0), min(at + _BYLINE_TEXTS + 1, len(nodes))):
        node = nodes[index]
        if node.path[: len(holder)] != holder or _is_label(node) or (index and _is_label(nodes[index - 1])):
            continue
        tags = node.path[len(holder) :]
        if _READING_TIME.fullmatch(node.text):
            found.setdefault("reading_time", index)
        elif _is_name(node.text) and ("author" in "".join(tags) or not any(map(_TITLE_TAG.match, tags))):
            found.setdefault("author", index)
    return {index: name for name, index in found.items()}


def _is_name(text: str) -> bool:
    words = text.split()
    are_capitalised = all(word[0].isupper() for word in words) and not text.isupper()
    has_parts = sum(map(str.isupper, text)) > 1 and len(words) <= MAX_NAME_WORDS
    return are_capitalised and has_parts and not re.search(r"[\d:]", text)


def _is_code(node: TextNode) -> bool:
    return any(tag.startswith(("<pre>", "<pre ")) for tag in node.path)


def _is_label(node: TextNode) -> bool:
    is_heading = any(re.match(r"<(?:th|dt)[ >]", tag) for tag in node.path[-2:])
    return 1 < len(node.text) <= MAX_LABEL_LENGTH and (is_heading or node.text.endswith((":", "\uff1a")))


def _may_name_a_field(node: TextNode, rank: int, language: str) -> bool:
    """Not a number or the label of a form's control, nor without a colon a link or a function word."""
    if rank == CAPTION and _are_function_words(node.text, language):
        return False
    others = ("<label", "<a ") if rank == CAPTION else ("<label",)
    return node.text[0].isalpha() and not any(tag.startswith(others) for tag in node.path[-2:])


def _are_function_words(text: str, language: str) -> bool:
    """Stop words include nouns such as "name", which as captions have a capital."""
    words = label_key(text).split()
    is_in_sentence = text.islower() or len(text) <= _MAX_OPENING_WORD
    return is_in_sentence and stop_words(language).issuperset(words)


def _colon_follows(nodes: list[TextNode], index: int) -> bool:
    return any(node.text.startswith(":") for node in nodes[index + 1 : index + 2])


def _value_after(page: PageMarkup, nodes: list[TextNode], index: int, fixed: set[str]) -> str:
    """The texts that follow a label, up to the end of their line or the next label."""
    taken: list[TextNode] = []
    for at, node in enumerate(nodes[index + 1 : index + 1 + _MAX_JOINED_TEXTS], index + 1):
        between = TAG.findall(page.markup, taken[-1].span.end, node.span.start) if taken else []
        if _is_label(node) or _colon_follows(nodes, at) or any(tag not in _INLINE for _, tag in between):
            break
        if node.text in fixed or _is_code(node) or (node.text == "|" and taken):
            break
        if taken or node.text != ":":
            taken.append(node)
    return page.text(Span(taken[0].span.start, taken[-1].span.end)).strip(":|, ") if taken else ""


def _place(node: TextNode, anchors: set[str]) -> str:
    tags = node.path[-_NAMING_DEPTH:]
    return re.sub(r"\d+", "", " ".join(f"{tag.split()[0]}{_names(tag, anchors)}" for tag in tags))


def _name_of(node: TextNode, anchors: set[str]) -> str:
    tags = reversed(node.path[-_NAMING_DEPTH:])
    return name_from_markup(" ".join(names for tag in tags for _, names in _names(tag, anchors)))


def _names(tag: str, anchors: set[str]) -> list[tuple[str, str]]:
    """An id that spells a heading is the anchor of a section, and names no field."""
    found = _ATTRIBUTE.findall(tag)
    return [(kind, names) for kind, names in found if kind != "id" or _letters(names) not in anchors]


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.casefold()))
