"""Cuts results to a size that a model can take in, and says where the rest begins."""

import json
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from tucuxi_scrapy.errors import InputError

MAX_CHARACTERS = 20_000  # of one result's text or rows
MAX_ROWS = 200
MAX_LINE = 500  # characters of a note, a title or a reason
MAX_LINES = 10

Result = dict[str, Any]


def part_of_text(text: str, offset: int) -> Result:
    """It ends with a whole line, if that leaves it at least half of its size."""
    if offset >= len(text):
        raise InputError(f"The text has only {len(text):,} characters; give a smaller offset.")
    end = offset + MAX_CHARACTERS
    if end < len(text):
        end = text.rfind("\n", offset + MAX_CHARACTERS // 2, end) + 1 or end
    return {
        "markdown": text[offset:end],
        "characters": len(text),
        "next_offset": end if end < len(text) else None,
    }


def part_of_rows(rows: Iterable[Mapping[str, Any]], offset: int, limit: int) -> Result:
    """As many as fit. Only a row that would not fit alone is cut."""
    taken: list[Mapping[str, Any]] = []
    room = MAX_CHARACTERS
    for row in islice(rows, offset, None):
        room -= len(as_json(row)) + len(", ")
        if len(taken) == limit or (taken and room < 0):
            return {"rows": taken, "next_offset": offset + len(taken)}
        taken.append(_cut_row(row))
    return {"rows": taken, "next_offset": None}


def brief_lines(lines: Iterable[str]) -> list[str]:
    return [shortened(line, MAX_LINE) for line in islice(lines, MAX_LINES)]


def shortened(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[:size]}… [{len(text) - size:,} more characters]"


def as_json(value: object) -> str:
    """Half of a surrogate pair, which a page may hold, cannot be sent."""
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace").decode()


def _cut_row(row: Mapping[str, Any]) -> Mapping[str, Any]:
    cut, size = row, MAX_CHARACTERS
    while len(as_json(cut)) > MAX_CHARACTERS:
        if not (size := size * 3 // 4):
            raise InputError("A row has too many columns to be shown; name those that you need.")
        cut = {name: _cut_value(value, size) for name, value in row.items()}
    return cut


def _cut_value(value: object, size: int) -> object:
    text = value if isinstance(value, str) else as_json(value)
    return value if len(text) <= size else shortened(text, size)
