"""Pages of real sites with their true records, and seeded changes to them, for silent_errors.py."""

import random
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urljoin

from lxml import html
from lxml.html import HtmlElement

Record = dict[str, str | None]
Site = dict[str, Any]  # a table of silent_errors.toml

_NEW_TAGS = {"article": "section", "section": "div", "header": "div", "footer": "div", "time": "span"}
_IN_LINE = ("a", "span", "time", "img", "b", "em")


class Page(NamedTuple):
    url: str
    html: str
    records: list[Record]
    change: str
    before: list[Record]  # a removed value may still stand elsewhere, and is right if it is read there


class _Block(NamedTuple):
    """A record's element, and those of its fields."""

    element: HtmlElement
    fields: dict[str, HtmlElement]


def changed_page(file: Path, url: str, site: Site | None, change: str, rng: random.Random) -> Page:
    """Without `site`, it is a page of another kind."""
    root = html.document_fromstring(file.read_bytes(), html.HTMLParser(encoding="utf-8"))
    blocks = [_block(element, site["fields"]) for element in root.cssselect(site["record"])] if site else []
    blocks = [block for block in blocks if block.fields]
    before = [_record(block, site["fields"], url) for block in blocks] if site else []
    if change == "redesigned":
        _redesign(root)
    elif change in EDITS:
        for block in rng.sample(blocks, min(len(blocks), 2)):
            EDITS[change](block, rng.choice([*block.fields.values()]))
    records = [_record(block, site["fields"], url) for block in blocks] if site else []
    text = html.tostring(root, encoding="unicode", doctype="<!DOCTYPE html>")
    return Page(url, text, records, change if site else "other kind", before)


def _block(element: HtmlElement, fields: dict[str, str]) -> _Block:
    found = {name: element.cssselect(selector.partition(" @")[0]) for name, selector in fields.items()}
    return _Block(element, {name: each[0] for name, each in found.items() if each})


def _record(block: _Block, fields: dict[str, str], url: str) -> Record:
    record: Record = dict.fromkeys(fields)
    for name, element in block.fields.items():
        if block.element not in element.iterancestors():
            continue
        if attribute := fields[name].partition(" @")[2]:
            record[name] = urljoin(url, address) if (address := element.get(attribute)) else None
        else:
            record[name] = " ".join(element.text_content().split()) or None
    return record


def _outermost(block: _Block, field: HtmlElement) -> HtmlElement:
    """The field with the elements that hold nothing else, or with its row of a table."""
    while (parent := field.getparent()) is not block.element and (
        field.tag == "td" or (len(parent) == 1 and not f"{parent.text or ''}{field.tail or ''}".strip())
    ):
        field = parent
    return field


def _remove(block: _Block, field: HtmlElement) -> None:
    _outermost(block, field).drop_tree()


def _swap(block: _Block, field: HtmlElement) -> None:
    field = _outermost(block, field)
    for neighbour in [*field.itersiblings("*"), *field.itersiblings("*", preceding=True)][:1]:
        parent, tails = field.getparent(), (neighbour.tail, field.tail)
        children = list(parent)
        children[parent.index(field)], children[parent.index(neighbour)] = neighbour, field
        parent[:] = children
        field.tail, neighbour.tail = tails


def _wrap(block: _Block, field: HtmlElement) -> None:
    if field.tag == "td":
        wrapper = html.Element("span", {"class": "marked"})
        wrapper.text, wrapper[:], field.text = field.text, list(field), None
        field.append(wrapper)
        return
    wrapper = html.Element("span" if field.tag in _IN_LINE else "div", {"class": "marked"})
    wrapper.tail, field.tail = field.tail, None
    field.addprevious(wrapper)
    wrapper.append(field)


def _feature(block: _Block, field: HtmlElement) -> None:
    block.element.set("class", "featured")


def _redesign(root: HtmlElement) -> None:
    """Every class and id gets another name, some tags change, and each heading gets an element round it."""
    for element in list(root.body.iter("*")):
        for name in {"class", "id"} & set(element.attrib):
            element.set(name, re.sub(r"[^\s\d]+", _scrambled, element.get(name)))
        element.tag = _NEW_TAGS.get(element.tag, element.tag)
        if element.tag in ("h1", "h2"):
            _wrap(_Block(element, {}), element)


def _scrambled(word: re.Match[str]) -> str:
    return "".join(random.Random(zlib.crc32(word[0].encode())).choices("bcdfghklmnprstvz", k=6))


EDITS: dict[str, Callable[[_Block, HtmlElement], None]] = {
    "removed": _remove,
    "swapped": _swap,
    "wrapped": _wrap,
    "featured": _feature,
}
