"""Tables as grids, in which a cell stands in every row and column that it spans."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Cell = TypeVar("Cell")

MAX_COLUMNS = 1_000  # that spans may fill, as in HTML
MAX_SPANNED = 200_000  # places; past it, a cell takes one


def as_grid(
    rows: Iterable[Iterable[Cell]], attribute: Callable[[Cell, str], str | None]
) -> list[list[Cell | None]]:
    """`rows` are those of one thead, tbody or tfoot, past which no cell spans. None is an empty place."""
    grid: list[list[Cell | None]] = []
    from_above: dict[int, tuple[Cell, int]] = {}  # by column, with the last row that it fills
    spanned = 0
    for number, cells in enumerate(rows):
        from_above = {column: held for column, held in from_above.items() if held[1] >= number}
        spanned += len(from_above)
        if spanned > MAX_SPANNED:
            from_above = {}
        row, column = {column: cell for column, (cell, _) in from_above.items()}, 0
        for cell in cells:
            while column in row:
                column += 1
            room = MAX_COLUMNS - column if spanned < MAX_SPANNED else 1
            width = max(min(_number(attribute(cell, "colspan")), room), 1)
            height = _number(attribute(cell, "rowspan")) or MAX_SPANNED  # 0 is "to the end"
            spanned += width - 1
            for place in range(column, column + width):
                row[place] = cell
                if height > 1:
                    from_above[place] = cell, number + height - 1
        grid.append([row.get(column) for column in range(max(row, default=-1) + 1)])
    return grid


def _number(text: str | None) -> int:
    digits = (text or "").strip()[:6]
    return int(digits) if digits.isdecimal() else 1
