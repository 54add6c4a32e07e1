"""How a wrapper sees a page before its rules read it: images loaded, tables as grids, blocks left out."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from pydantic import BaseModel, ConfigDict

from tucuxi_scrapy.web.html.grids import as_grid
from tucuxi_scrapy.wrappers.elements import ancestors, content_end, whole_of
from tucuxi_scrapy.wrappers.formats import SinceFormat3
from tucuxi_scrapy.wrappers.images import Attributes, real_addresses
from tucuxi_scrapy.wrappers.labels import label_key
from tucuxi_scrapy.wrappers.page import ATTRIBUTE, Edit, PageMarkup, Span

MAX_REPEATED = 2_000  # characters of markup in a cell that is repeated down its rows
_MAX_WRAPPERS = 4  # elements round a heading that hold nothing else

_INNERMOST_SECTION = re.compile(r"<(tbody|thead|tfoot)\b[^<>]*+>(?:[^<]++|<(?!table\b|/\1>))*+</\1>")
_ROW = re.compile(r"<tr\b[^<>]*+>.*?</tr>")
_CELL = re.compile(r"<(t[dh])\b([^<>]*+)>.*?</\1>")
_OF_IMAGES = re.compile(r"<(img|source|/?picture)(?: [^<>]*+)?>")
_HEADING = re.compile(r"<h([1-6])\b")


class PageView(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    grids: bool = (
        False  # a cell that spans rows stands in each, and one that spans columns has blanks after it
    )
    without: tuple[str, ...] = ()  # the headings of blocks that hold no records
    images: SinceFormat3[bool] = False  # a lazy image has its real address as its `src`

    def __bool__(self) -> bool:
        return self.grids or self.images or bool(self.without)

    def of(self, page: PageMarkup) -> PageMarkup:
        if self not in page.views:
            loaded = page.edited(image_edits(page.markup) if self.images else ())
            edits = chain(_filled_spans(loaded.markup) if self.grids else (), self._removals(loaded))
            seen = page.views[self] = loaded.edited(edits)
            seen.views[self] = seen
        return page.views[self]

    def _removals(self, page: PageMarkup) -> Iterator[Edit]:
        return (Edit(block, "") for heading in self.without for block in blocks_under(page, heading))


def blocks_under(page: PageMarkup, heading: str) -> list[Span]:
    """Each text that reads so, with what follows it in its element, up to a heading of its own rank."""
    wanted, blocks = label_key(heading), []
    for node in (node for node in page.nodes if label_key(node.text) == wanted):
        start, end, rank = node.span.start, node.span.end, 0
        for opener in islice(ancestors(page, start), _MAX_WRAPPERS):
            if label_key(page.text(whole := whole_of(page, opener))) != wanted:
                break
            start, end = whole
            rank = int(level[1]) if (level := _HEADING.match(opener[0])) else rank
        stop = content_end(page, end)
        peers = (tag for tag in _HEADING.finditer(page.markup, end, stop) if int(tag[1]) <= rank)
        # A heading inside a later element, such as a card, belongs to the block.
        siblings = (tag.start() for tag in peers if content_end(page, tag.start()) == stop)
        if not any(opener[2] in ("a", "title") for opener in islice(ancestors(page, node.span.start), 1)):
            blocks.append(Span(start, next(siblings, stop)))
    return blocks


def image_edits(markup: str) -> Iterator[Edit]:
    for span, address in placeholders(markup):
        yield Edit(span, address if markup[span.end] == '"' else f' src="{address}"')


def placeholders(markup: str) -> Iterator[tuple[Span, str]]:
    """Each `src` that is a placeholder, or the end of a tag that lacks one, with the real address."""
    tags, images = list[re.Match[str]](), list[tuple[Attributes, Attributes]]()
    source: Attributes | None = None  # outside a picture, and after its image
    for tag in _OF_IMAGES.finditer(markup):
        if tag[1] == "img":
            tags.append(tag)
            images.append((dict(ATTRIBUTE.findall(tag[0])), source or {}))
        if tag[1] != "source":
            source = {} if tag[1] == "picture" else None
        elif source == {}:
            source = dict(ATTRIBUTE.findall(tag[0]))
    for number, address in real_addresses(images):
        start, end = tags[number].span()
        if shown := next((each for each in ATTRIBUTE.finditer(markup, start, end) if each[1] == "src"), None):
            yield Span(*shown.span(2)), address
        else:
            yield Span(end - 1, end - 1), address


def _filled_spans(markup: str) -> Iterator[Edit]:
    if 'span="' not in markup:
        return
    for section in _INNERMOST_SECTION.finditer(markup):
        if 'rowspan="' in section[0] or 'colspan="' in section[0]:
            rows = list(_ROW.finditer(markup, *section.span()))
            grid = as_grid((_CELL.finditer(markup, *row.span()) for row in rows), _attribute)
            for row, cells in zip(rows, grid, strict=True):
                yield from _filled_row(row, cells)


def _filled_row(row: re.Match[str], cells: list[re.Match[str] | None]) -> Iterator[Edit]:
    """A row of one cell is a heading or a note, and is left as it is."""
    position = row.start() + row[0].index(">") + 1
    for before, cell in zip([None, *cells], cells if len(set(cells)) > 1 else (), strict=False):
        if cell and cell is not before and cell.start() > row.start():
            position = cell.end()
        else:
            repeated = cell[0] if cell and cell is not before and len(cell[0]) <= MAX_REPEATED else ""
            name = cell[1] if cell else "td"
            yield Edit(Span(position, position), repeated or f"<{name}></{name}>")


def _attribute(cell: re.Match[str], name: str) -> str:
    return cell[2].partition(f' {name}="')[2].partition('"')[0]
