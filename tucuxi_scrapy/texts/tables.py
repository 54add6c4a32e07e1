"""Tells a table of data from one that lays out a page."""

from tucuxi_scrapy.texts.tree import HEADINGS, Element
from tucuxi_scrapy.web.grids import as_grid

_LONGEST_CELL = 1_500  # characters, in a table with no row of headings
_LONGEST_REPEATED = 200  # of a cell that spans rows, and is written in each
_MAX_PLACES_PER_CELL = 20  # of a ragged table, whose short rows would all have to be filled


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
