"""Reads the file in which a user marks pages: JSON Lines, or a spreadsheet saved as text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.tables.cells import LIST_SEPARATOR
from tucuxi_scrapy.tables.reading import (
    Cells,
    check_distinct_columns,
    is_json,
    json_rows,
    sheet_by_headings,
    with_lower_keys,
)
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.urls.normalising import normalise
from tucuxi_scrapy.wrappers.examples import PlacedText, Record, Value, texts_of

MAX_NESTING = 4  # of lists within lists

MAX_PAGES = 50
PAGE_HEADINGS = ("_url", "page", "file", "url")  # a field may be called url too, so that comes last
_EXAMPLE = '{"url": "…", "records": [{"field": "value"}]}'


def checked_records(records: list[Any], place: str) -> list[Record]:
    """A record that holds a list of records gives a row for each, with its own values repeated."""
    return [row for record in records for row in _rows(record, {}, place, MAX_NESTING)]


def checked_value(value: Any, name: str, place: str) -> Value:
    members = [_text(member, name, place) for member in (value if isinstance(value, list) else [value or ""])]
    if not (texts := list(filter(None, members))):
        return None
    return texts if isinstance(value, list) else texts[0]


def as_json(value: Value) -> Any:
    if isinstance(value, list):
        return list(map(as_json, value))
    return {"text": str(value), "occurrence": value.occurrence} if isinstance(value, PlacedText) else value


def _rows(record: Any, outer: Record, place: str, room: int) -> Iterator[Record]:
    if not isinstance(record, dict):
        raise InputError(f'{place}: a record is not an object; write it as {{"field": "value"}}.')
    row, inner = dict(outer), [value for value in record.values() if _holds_records(value)]
    for name, value in record.items():
        if not name.strip() or name.startswith("_"):
            raise InputError(f"{place}: a field cannot be called {name!r}; give it a name with no leading _.")
        if name.strip() in outer:
            raise InputError(f"{place}: a record and one within it both have {name}; rename one of them.")
        if not _holds_records(value):
            row[name.strip()] = checked_value(value, name, place)
    if len(inner) > 1 or (inner and not room):
        raise InputError(
            f"{place}: a record can hold one list of records, {MAX_NESTING} deep; leave out the rest."
        )
    if not inner:
        yield row
    for each in inner[0] if inner else ():
        yield from _rows(each, row, place, room - 1)


def _holds_records(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(each, dict) and "occurrence" not in each for each in value
    )


def _text(member: Any, name: str, place: str) -> str:
    match member:
        case str():
            return member.strip()
        case {"text": str(text), "occurrence": number} if str(number).isdecimal() and 0 < float(number) < 1e9:
            return PlacedText.at(text.strip(), int(number))
    raise InputError(
        f"{place}: {name} is not text; give it as the page shows it, a list of such, null, "
        'or {"text": "3", "occurrence": 2}.'
    )


class PageMarks(NamedTuple):
    source: str  # the URL to fetch, or the saved file to read
    url: str | None  # the address of a saved page
    records: list[Record]
    place: str
    without: list[str]  # the headings of blocks that hold no records


def read_marks(path: Path) -> list[PageMarks]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is a workbook; save its sheet as CSV.")
    text = read_text(path)
    entries = json_rows(text, str(path), _EXAMPLE) if is_json(path, text) else _sheet_entries(text, path)
    return merged(
        (checked_mark(entry, path.parent, f"{path}, line {line}") for line, entry in entries), str(path)
    )


def merged(entries: Iterable[PageMarks], name: str) -> list[PageMarks]:
    """One for each page. `name` is what messages call them all."""
    marks: dict[str, PageMarks] = {}
    for mark in entries:
        if (earlier := marks.setdefault(mark.source, mark)) is not mark:
            earlier.records.extend(mark.records)
            earlier.without.extend(mark.without)
    if not any(value for mark in marks.values() for record in mark.records for value in record.values()):
        raise InputError(f"{name} marks no value; write one page a line, as {_EXAMPLE}.")
    if len(marks) > MAX_PAGES:
        raise InputError(f"{name} marks more than {MAX_PAGES} pages; three to ten are enough.")
    return list(marks.values())


def _sheet_entries(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each row is a record. A row that names no page belongs to the page of the row above."""
    if not (sheet := sheet_by_headings(text, _is_header)):
        raise InputError(
            f"{path} has no header row; name a column `page` for the URLs, and one for each field."
        )
    url_column, file_column, fields = _columns(sheet.header, path)
    page: dict[str, str] = {}
    for line, row in sheet.rows(str(path)):
        if row[url_column] or row[file_column]:
            page = {"url": row[url_column], "file": row[file_column] if file_column != url_column else ""}
        record = {name: _cell(row[column]) for column, name in fields.items() if row[column]}
        yield line, page | {"records": [record]}


def _is_header(cells: Cells) -> bool:
    return sum(map(bool, cells)) > 1 and any(cell.lower() in PAGE_HEADINGS for cell in cells)


def _columns(headings: Sequence[str], path: Path) -> tuple[int, int, dict[int, str]]:
    """The column of the page's URL, that of its saved file (they may be one), and those of the fields."""
    lowered = [heading.lower() for heading in headings]
    url_column = next(lowered.index(name) for name in PAGE_HEADINGS if name in lowered)
    file_column = lowered.index("file") if "file" in lowered else url_column
    fields = {
        column: name
        for column, name in enumerate(headings)
        if name and column not in (url_column, file_column) and name != "_doubts"
    }
    check_distinct_columns(fields.values(), path)
    return url_column, file_column, fields


def _cell(text: str) -> Value:
    if text.lower() == "null":
        return None
    text = re.sub(r"^'(?=[=+\-@])", "", text)  # exports add this apostrophe to prevent a formula
    return text.split(LIST_SEPARATOR) if LIST_SEPARATOR in text else text


def checked_mark(entry: Any, folder: Path, place: str) -> PageMarks:
    """A saved page is looked for in `folder`."""
    entry = with_lower_keys(entry)
    url, file, records = entry.get("url"), entry.get("file"), entry.get("records", entry.get("record"))
    records = [records] if isinstance(records, dict) else records
    if not isinstance(source := file or url, str) or not isinstance(records, list):
        raise InputError(f"{place}: it names no page, or no records; write it as {_EXAMPLE}.")
    if not normalise(source := source.strip()):
        source = str(folder / Path(source).expanduser())
    address = url if file and isinstance(url, str) else None
    without = texts_of(checked_value(entry.get("without"), "without", place))
    return PageMarks(source, address, checked_records(records, place), place, without)
