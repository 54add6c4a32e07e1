"""Reduces a page's content to the few elements that Markdown has."""

import re
from itertools import groupby, islice

from tucuxi_scrapy.texts.code import code_block, language_of
from tucuxi_scrapy.texts.element import HEADINGS, Element
from tucuxi_scrapy.texts.inline import InlineReader, tidy
from tucuxi_scrapy.texts.markup.tasks import TASK
from tucuxi_scrapy.web.html.grids import as_grid

_LONGEST_CELL = 1_500  # characters, in a table with no row of headings
_LONGEST_REPEATED = 200  # of a cell that spans rows, and is written in each
_MAX_PLACES_PER_CELL = 20  # of a ragged table, whose short rows would all have to be filled

_LISTS = frozenset({"ul", "ol", "menu", "dir"})
_MAX_NESTING = 12  # of lists and quotes, each of which lengthens every line inside it
_has_word = re.compile(r"\w").search


def data_rows(table: Element) -> list[list[Element | None]]:
    """Rows of one length, the first of which has the headings, if there are any. Empty for a layout."""
    groups = [group for group in table.elements() if group.tag in ("thead", "tbody", "tfoot")]
    groups.sort(key=lambda group: ("thead", "tbody", "tfoot").index(group.tag))
    grid = [row for group in groups for row in as_grid(map(Element.elements, group.elements()), Element.get)]
    texts = {cell: cell.text().strip() for row in grid for cell in row if cell}
    grid = [row for row in grid if any(cell and texts[cell] for cell in row)]
    if len(grid) < 2 or table.get("role") in ("presentation", "none"):
        return []
    is_headed = groups[0].tag == "thead" or all(c.tag == "th" for c in grid[0] if c and texts[c])
    rows = _without_repeats(grid, texts)
    columns = sorted({n for row in rows for n, cell in enumerate(row) if cell and _shows(cell, texts[cell])})
    if len(rows) * len(columns) > _MAX_PLACES_PER_CELL * len(texts):
        return []
    inner = {element.tag for element in table.descendants()}
    has_text = {n for row in rows for n, cell in enumerate(row) if cell and texts[cell]}
    is_plain = len(has_text) > 1 and inner.isdisjoint({"table", "pre", *HEADINGS})
    is_declared = groups[0].tag == "thead" or (is_headed and sum(map(bool, rows[0])) > 1)
    if not (is_declared or (is_plain and max(map(len, texts.values())) <= _LONGEST_CELL)):
        return []
    rows = rows if is_headed else [[], *rows]
    return [[row[n] if n < len(row) else None for n in columns] for row in rows]


def _without_repeats(
    grid: list[list[Element | None]], texts: dict[Element, str]
) -> list[list[Element | None]]:
    """A cell is written once in a row. A short one is repeated down its rows, so that each reads alone."""
    rows: list[list[Element | None]] = []
    seen: set[Element] = set()
    for row in grid:
        rows.append([])
        for before, cell in zip([None, *row], row, strict=False):
            is_left_out = cell is before or (cell in seen and len(texts[cell]) > _LONGEST_REPEATED)
            rows[-1].append(None if is_left_out else cell)
        seen.update(filter(None, row))
    return rows


def _shows(cell: Element, text: str) -> bool:
    return bool(text) or any(element.tag == "img" for element in cell.descendants())


class StructureReader:
    """Gives headings, p, pre, formula, lists, blockquote and table. Headings stand at the top level only."""

    def __init__(self, inline: InlineReader) -> None:
        self._inline = inline
        self._anchor = ""  # the last id that was passed since any text
        self._nesting = 0
        self._language = ""  # of code, as an element round it names it

    def blocks(self, element: Element) -> list[Element]:
        found: list[Element] = []
        for is_block, run in groupby(element.children, lambda c: not isinstance(c, str) and c.is_block):
            if is_block:
                found += [block for child in run if isinstance(child, Element) for block in self._read(child)]
            else:
                found += self._paragraph(Element("p", list(run)))
        return found

    def _read(self, element: Element) -> list[Element]:
        tag = element.tag
        if tag == "pre":  # whose own id is often a number that a script gave it, for a button that copies it
            return self._anchored(code_block(element, self._language))
        self._anchor = _id_of(element) or self._anchor
        if tag in HEADINGS:
            return self._titled(element, tag)
        if tag in ("dt", "summary") and not any(inner.tag in HEADINGS for inner in element.descendants()):
            return self._titled(element, "dt")
        if tag == "table" and (rows := data_rows(element)):
            return self._table(element, rows)
        if tag == "tr" and _is_one_line(element):
            words = [part for cell in element.elements() for part in (*cell.children, " ")]
            return self._paragraph(Element("p", words))
        if tag in _LISTS or tag == "blockquote":
            return self._nested(element)
        outer_language = self._language
        self._language = (_holds_one_block(element) and language_of(element)) or outer_language
        found = self.blocks(element)
        self._language = outer_language
        if tag == "a" and found and found[0].tag in (*HEADINGS, "p"):
            found[0].children = self._inline.linked(element, found[0].children)
        return found

    def _paragraph(self, run: Element) -> list[Element]:
        children = tidy(self._inline.read(run))
        self._anchor = _leading_id(run) or self._anchor
        found: list[Element] = []
        for stands_apart, parts in groupby(children, _stands_apart):
            if stands_apart:
                found += [Element("formula", [part], is_block=True) for part in parts if part != "\n\n"]
            elif line := tidy(list(parts)):
                found.append(Element("p", line, is_block=True))
        return self._anchored(found)

    def _anchored(self, blocks: list[Element]) -> list[Element]:
        if blocks:
            blocks[0].attributes["id"], self._anchor = self._anchor, ""
        return blocks

    def _titled(self, element: Element, tag: str) -> list[Element]:
        inner = list(element.descendants())
        permalinks = (
            each.get("href")[1:]
            for each in inner
            if each.get("href").startswith("#") and not _has_word(each.text())
        )
        anchor = next(filter(None, (*permalinks, *map(_id_of, (element, *inner)), self._anchor)), "")
        children = tidy(self._inline.read(element), breaks=" ")
        self._anchor = "" if children else anchor
        return [Element(tag, children, {"id": anchor}, is_block=True)] if children else []

    def _nested(self, element: Element) -> list[Element]:
        """One that holds headings lays out sections, as a list of products does."""
        if self._nesting == _MAX_NESTING or any(inner.tag in HEADINGS for inner in element.descendants()):
            return self.blocks(element)
        self._nesting += 1
        parts = self.blocks(element) if element.tag == "blockquote" else self._items(element)
        self._nesting -= 1
        tag = element.tag if element.tag in ("ol", "blockquote") else "ul"
        start = element.get("start")[:9]
        numbering = {"start": start} if start.isdecimal() else {}
        return [Element(tag, [*parts], {"id": parts[0].get("id"), **numbering}, True)] if parts else []

    def _items(self, element: Element) -> list[Element]:
        items: list[Element] = []
        for child in element.children:
            blocks = self.blocks(Element("li", [child]))
            if blocks and items and not isinstance(child, str) and child.tag in _LISTS:
                items[-1].children += blocks  # a sublist that stands beside its item
            elif blocks:
                box = child.get(TASK) if isinstance(child, Element) and blocks[0].tag == "p" else ""
                items.append(Element("li", [*blocks], {"id": blocks[0].get("id"), TASK: box}, is_block=True))
        return items

    def _table(self, table: Element, rows: list[list[Element | None]]) -> list[Element]:
        captions = [
            block for child in table.elements() if child.tag == "caption" for block in self._read(child)
        ]
        contents = {cell: tidy(self._inline.read(cell), breaks="\n") for row in rows for cell in row if cell}
        anchors = {  # a cell that spans rows has that of its first
            cell: anchor
            for row in (row for group in table.elements() for row in group.elements())
            if (anchor := next(filter(None, map(_id_of, (row, *row.descendants()))), ""))
            for cell in row.elements()
        }
        found = Element("table", is_block=True)
        for number, row in enumerate(rows):
            cells = [Element("td" if number else "th", contents[cell] if cell else []) for cell in row]
            own = [anchors.pop(cell) for cell in row if cell in anchors]
            found.children.append(Element("tr", [*cells], {"id": own[0]} if own else {}))
        return [*captions, *self._anchored([found])]


def _stands_apart(part: Element | str) -> bool:
    return part == "\n\n" if isinstance(part, str) else part.get("display") == "block"


def _is_one_line(row: Element) -> bool:
    """Of a table that only aligns a few words, such as a function's name and its parameters."""
    inner = (element for cell in row.elements() for element in cell.descendants())
    return not any(element.is_block or element.tag == "br" for element in inner)


def _holds_one_block(element: Element) -> bool:
    """On a larger element, "lang-en" names no language of code."""
    return (
        element.tag == "div"
        and sum(child.is_block for child in element.elements()) <= 2
        and "pre" in (inner.tag for inner in islice(element.descendants(), 8))
    )


def _leading_id(element: Element) -> str:
    """The first that comes before any text. A later one, such as a footnote's mark, names no paragraph."""
    for child in element.children:
        if not isinstance(child, str) and (anchor := _id_of(child) or _leading_id(child)):
            return anchor
        if child.strip() if isinstance(child, str) else child.has_text():
            break
    return ""


def _id_of(element: Element) -> str:
    return element.get("id") or (element.get("name") if element.tag == "a" else "")
