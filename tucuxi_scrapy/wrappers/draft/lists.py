"""Proposes the records of a page's main table or repeated block."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tucuxi_scrapy.web.html.grids import as_grid
from tucuxi_scrapy.wrappers.draft.pages import (
    MAX_LABEL_LENGTH,
    MAX_VALUE_LENGTH,
    field_name,
    is_price,
    name_from_markup,
    text_of,
    unused_name,
)
from tucuxi_scrapy.wrappers.examples import Record
from tucuxi_scrapy.wrappers.page import INLINE

MIN_RECORDS = 3
MAX_COLUMNS = 20

_MAX_DEPTH = 8  # of a value within its record
_MAX_RECORD_LENGTH = 1000  # characters, on average; longer blocks are the sections of a text
_PROSE_LENGTH = 150  # characters that a paragraph has outside its elements
_MAX_RUN = 12  # siblings that make one record
_MAX_ARTICLE_VALUES = 12  # what follows is its text
_HEADINGS = "h1, h2, h3, h4"
_EMPHASIS = frozenset({"b", "i", "em", "strong", "mark", "sub", "sup", "code", "u", "tt", "wbr"})
_INLINE = frozenset(INLINE.split())
_ADDRESSES = {"a": ("href", "link"), "img": ("src", "image")}


class _Slot(NamedTuple):
    """Where a value stands in its record."""

    path: str
    name: str
    is_address: bool = False
    number: int = 0  # among those alike


_Row = dict[_Slot, str]


class RepeatedBlock(NamedTuple):
    rows: list[_Row]
    slots: list[_Slot]  # that most rows fill, and not all alike
    has_header: bool = False
    article_length: int = 0  # of all their text, if the rows are titled <article> elements

    def texts(self) -> list[str]:
        return [row[slot] for row in self.rows for slot in self.slots if slot in row and not slot.is_address]


def repeated_blocks(tree: LexborHTMLParser) -> dict[str, RepeatedBlock]:
    """By a key that the same block has on other pages. Of those with one key, it is the largest."""
    blocks: dict[str, RepeatedBlock] = {}
    for parent in tree.body.traverse() if tree.body else ():
        for key, block in _blocks_in(parent):
            size = len("".join(block.texts()))
            if size and (key not in blocks or size > len("".join(blocks[key].texts()))):
                blocks[key] = block
    return blocks


def list_records(blocks: list[RepeatedBlock | None]) -> list[list[Record]]:
    """Each page's records, with the same names on all."""
    names: dict[_Slot, str] = {}
    for slot in _block([row for block in blocks if block for row in block.rows]).slots[:MAX_COLUMNS]:
        names[slot] = unused_name(slot.name or "text", names.values())
    return [
        [{name: row.get(slot) for slot, name in names.items()} for row in block.rows] if block else []
        for block in blocks
    ]


def _blocks_in(parent: LexborNode) -> Iterator[tuple[str, RepeatedBlock]]:
    for key, rows in _table(parent) if parent.tag == "table" else _runs(parent):
        yield key, _block(rows)._replace(has_header=parent.tag == "table")
    # An article stands by itself, so it is a record however long it is.
    articles = [child for child in parent.iter() if child.tag == "article" and child.css_first(_HEADINGS)]
    if len(articles) >= MIN_RECORDS:
        block = _block([_row([article], _MAX_ARTICLE_VALUES) for article in articles])
        yield "articles", block._replace(article_length=sum(len(text_of(article)) for article in articles))


def _block(rows: list[_Row]) -> RepeatedBlock:
    counts = Counter(slot for row in rows for slot in row)
    usual = [slot for slot, count in counts.items() if 2 * count > len(rows)]
    columns: dict[tuple[str | None, ...], _Slot] = {}
    for slot in usual:
        column = tuple(row.get(slot) for row in rows)
        if len(set(column) - {None}) > 1:
            columns.setdefault(column, slot)
    slots = list(columns.values())
    kept = [row for row in rows if 2 * sum(slot in row for slot in slots) > len(slots)]
    labels = sum(next(iter(row.values()), "").endswith(":") for row in kept)
    is_list = len(kept) >= MIN_RECORDS and len(slots) > 1 and 2 * labels < len(kept)
    return RepeatedBlock(kept, slots if is_list else [])


def _table(table: LexborNode) -> Iterator[tuple[str, list[_Row]]]:
    """A table with a header, whose columns name the fields."""
    grid = [
        row
        for part in table.iter()
        if part.tag in ("thead", "tbody")
        for row in as_grid(map(_cells, part.iter()), lambda cell, name: cell.attributes.get(name))
        if len({cell.mem_id for cell in row if cell}) > 1
    ]
    headers = next((number for number, row in enumerate(grid) if not _is_header(row)), 0)
    if not headers:
        return
    names = [
        field_name(" ".join(dict.fromkeys(text_of(cell) for cell in column if cell)))
        for column in zip(*grid[:headers], strict=False)
    ]
    rows = []
    for cells in grid[headers:]:
        row: _Row = {}
        for column, (name, cell) in enumerate(zip(names, cells, strict=False)):
            if cell and (text := _spaced_text(cell)) and len(text) <= MAX_VALUE_LENGTH:
                row[_Slot("", name, number=column)] = text
                if len(links := cell.css("a[href]")) == 1 and text_of(links[0]) == text:
                    row[_Slot("", f"{name or 'text'}_link", True, column)] = links[0].attrs.sget("href")
        rows += [] if _is_header(cells) else [row]
    yield f"table {names}", rows


def _cells(row: LexborNode) -> list[LexborNode]:
    return [cell for cell in row.iter() if cell.tag in ("td", "th")]


def _is_header(row: list[LexborNode | None]) -> bool:
    def is_heading(cell: LexborNode) -> bool:
        bold = cell.css_first("b, strong")
        return cell.tag == "th" or text_of(cell) == (text_of(bold) if bold else "")

    return all(is_heading(cell) for cell in row if cell)


def _spaced_text(cell: LexborNode) -> str:
    nodes = cell.traverse(include_text=True)
    parts = (node.text() if node.is_text_node else "" if node.tag in _INLINE else " " for node in nodes)
    return " ".join("".join(parts).split())


def _runs(parent: LexborNode) -> Iterator[tuple[str, list[_Row]]]:
    """A record is a child with the siblings up to the next one like it, as a <dt> with its <dd>."""
    if parent.tag == "tr" or (parent.tag == "tbody" and parent.parent and any(_table(parent.parent))):
        return
    children = [child for child in parent.iter(include_text=True) if child.is_element_node or text_of(child)]
    starts = defaultdict(list)
    for index, child in enumerate(children):
        if child.is_element_node:
            starts[child.tag or ""].append(index)
            if (kind := _kind(child)) != child.tag:
                starts[kind].append(index)
    for kind, indexes in starts.items():
        if len(indexes) >= MIN_RECORDS:
            gaps = Counter(later - earlier for earlier, later in pairwise(indexes))
            length = min(gaps.most_common(1)[0][0], _MAX_RUN)
            runs = [children[a : min(b, a + length)] for a, b in pairwise([*indexes, len(children)])]
            if sum(len(text_of(node)) for run in runs for node in run) <= _MAX_RECORD_LENGTH * len(runs):
                yield f"{_kind(parent)} {kind}", list(map(_row, runs))


def _kind(node: LexborNode) -> str:
    name = name_from_markup(node.attributes.get("class") or "")
    return f"{node.tag}.{name}" if name else node.tag or ""


def _row(nodes: list[LexborNode], limit: int | None = None) -> _Row:
    row: _Row = {}
    seen: Counter[_Slot] = Counter()
    for slot, value in islice(_values(nodes, "", "", 0), limit):
        row[slot._replace(number=seen[slot])] = value
        seen[slot] += 1
    return row


def _values(nodes: list[LexborNode], path: str, name: str, depth: int) -> Iterator[tuple[_Slot, str]]:
    places: Counter[str | None] = Counter()
    for node in nodes if depth < _MAX_DEPTH else []:
        if node.is_text_node:
            yield from _text_value(text_of(node), path, name)
        elif node.is_element_node:
            attributes, tag = node.attributes, node.tag or ""
            places[tag] += 1
            own = field_name(attributes.get("itemprop") or "")
            own = own or ("title" if path.startswith("/article") and tag in ("h1", "h2") else "")
            own = own or (name_from_markup(attributes.get("class") or "") if depth else "")
            own = own or ("title" if re.fullmatch(r"h\d", tag) or (tag == "a" and not name) else name)
            inner = f"{path}/{tag}{places[tag] if tag == 'td' else ''}"
            address = attributes.get(_ADDRESSES[tag][0]) if tag in _ADDRESSES else None
            if address and not address.startswith(("#", "javascript:", "data:")):
                yield _Slot(inner, _ADDRESSES[tag][1], True), address
            children = list(node.iter(include_text=True))
            texts = [text_of(child) for child in children if child.is_text_node]
            is_sentence = any(texts) and all(c.is_text_node or c.tag in _EMPHASIS for c in children)
            if is_sentence or (tag == "p" and len("".join(texts)) > _PROSE_LENGTH):
                yield from _text_value(text_of(node), inner, own)
            else:
                yield from _values(children, inner, own, depth + 1)


def _text_value(text: str, path: str, name: str) -> Iterator[tuple[_Slot, str]]:
    if re.search(r"\w", text) and len(text) <= MAX_VALUE_LENGTH:
        label, _, value = text.partition(": ")
        if value and len(label) <= MAX_LABEL_LENGTH and label.isalpha() and not name:
            yield _Slot(path, field_name(label)), value
        else:
            yield _Slot(path, "price" if is_price(text) and "price" not in name else name), text
