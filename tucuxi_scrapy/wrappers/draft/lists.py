"""Proposes the records of a page's main table or repeated block."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tucuxi_scrapy.web.html.grids import as_grid
from tucuxi_scrapy.wrappers.draft.pages import (
    MAX_VALUE_LENGTH,
    MIN_RECORDS,
    articles_in,
    field_name,
    name_from_markup,
    text_of,
    unused_name,
)
from tucuxi_scrapy.wrappers.draft.rows import LISTED, SlotValues, ValueSlot, article_row, row_of
from tucuxi_scrapy.wrappers.examples import Record, Value
from tucuxi_scrapy.wrappers.page import INLINE

MAX_COLUMNS = 20

_MAX_RECORD_LENGTH = 1000  # characters, on average; longer blocks are the sections of a text
_MAX_RUN = 12  # siblings that make one record
_INLINE = frozenset(INLINE.split())


class RepeatedBlock(NamedTuple):
    rows: list[SlotValues]
    slots: list[ValueSlot]  # that most rows fill, and not all alike
    has_header: bool = False
    article_length: int = 0  # of all their text, if the rows are articles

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
    # An article stands by itself, so it is a record however long it is.
    if (articles := articles_in(tree)) and (block := _block(_article_rows(articles))).slots:
        blocks["articles"] = block._replace(article_length=sum(len(text_of(each)) for each in articles))
    return blocks


def list_records(blocks: list[RepeatedBlock | None]) -> list[list[Record]]:
    """Each page's records, with the same names on all."""
    rows = [row for block in blocks if block for row in block.rows]
    listed = {slot.name for row in rows for slot in row if slot.name in LISTED and slot.number}
    names: dict[ValueSlot, str] = {}
    for slot in _block(rows).slots[:MAX_COLUMNS]:
        if slot.name not in listed:
            names[slot] = unused_name(slot.name or "text", names.values())
        elif LISTED[slot.name] not in names.values():
            names[slot] = LISTED[slot.name]

    def value(row: SlotValues, slot: ValueSlot) -> Value:
        if slot.name in listed:
            return list(dict.fromkeys(row[each] for each in row if each.name == slot.name)) or None
        return row.get(slot)

    return [
        [{name: value(row, slot) for slot, name in names.items()} for row in block.rows] if block else []
        for block in blocks
    ]


def _blocks_in(parent: LexborNode) -> Iterator[tuple[str, RepeatedBlock]]:
    for key, rows in _table(parent) if parent.tag == "table" else _runs(parent):
        yield key, _block(rows)._replace(has_header=parent.tag == "table")


def _article_rows(articles: list[LexborNode]) -> list[SlotValues]:
    """A welcome has a class of its own, and lacks a field that all the others have."""
    rows, kinds = list(map(article_row, articles)), list(map(_kind, articles))
    fields, uses = Counter(slot for row in rows for slot in row), Counter(kinds)
    usual = {slot for slot, count in fields.items() if count == len(rows) - 1 and slot.name != "image"}
    return [row for row, kind in zip(rows, kinds, strict=True) if uses[kind] > 1 or usual <= row.keys()]


def _block(rows: list[SlotValues]) -> RepeatedBlock:
    counts = Counter(slot for row in rows for slot in row)
    usual = [slot for slot, count in counts.items() if 2 * count > len(rows)]
    slots: list[ValueSlot] = []
    for slot in usual:
        varies = len({row[slot] for row in rows if slot in row}) > 1
        if varies and not any(_repeats(slot, other, rows) for other in slots):
            slots.append(slot)
    kept = [row for row in rows if 2 * sum(slot in row for slot in slots) > len(slots)]
    labels = sum(next(iter(row.values()), "").endswith(":") for row in kept)
    is_list = len(kept) >= MIN_RECORDS and len(slots) > 1 and 2 * labels < len(kept)
    return RepeatedBlock(kept, slots if is_list else [])


def _repeats(slot: ValueSlot, other: ValueSlot, rows: list[SlotValues]) -> bool:
    return all(row[slot] == row[other] for row in rows if slot in row and other in row)


def _table(table: LexborNode) -> Iterator[tuple[str, list[SlotValues]]]:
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
        row: SlotValues = {}
        for column, (name, cell) in enumerate(zip(names, cells, strict=False)):
            if cell and (text := _spaced_text(cell)) and len(text) <= MAX_VALUE_LENGTH:
                row[ValueSlot("", name, number=column)] = text
                if len(links := cell.css("a[href]")) == 1 and text_of(links[0]) == text:
                    row[ValueSlot("", f"{name or 'text'}_link", True, column)] = links[0].attrs.sget("href")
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


def _runs(parent: LexborNode) -> Iterator[tuple[str, list[SlotValues]]]:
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
                yield f"{_kind(parent)} {kind}", list(map(row_of, runs))


def _kind(node: LexborNode) -> str:
    name = name_from_markup(node.attributes.get("class") or "")
    return f"{node.tag}.{name}" if name else node.tag or ""
