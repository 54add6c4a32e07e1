"""Reads a thesaurus that was saved from a spreadsheet."""

import csv
import re
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.tables.delimited import numbered_rows
from tucuxi_scrapy.thesaurus.entries import (
    NUMBER,
    Entry,
    cells,
    check_count,
    parse_labels,
    parse_term,
    tidy_pin,
)
from tucuxi_scrapy.thesaurus.formats.lists import parse_list
from tucuxi_scrapy.thesaurus.languages import CODES, language_code

_HEADINGS = {
    "term": "term keyword word concept label preflabel preferred descriptor name termine termini término",
    "synonyms": "synonym syn uf usedfor altlabel alternative alias aliases variant sinonimi sinónimo",
    "weight": "weight importance boost score peso",
    "sense": "sense meaning synset qualifier senso sentido",
    "broader": "broader bt parent",
    "narrower": "narrower nt child children",
    "related": "related rt seealso",
    "exclude": "exclude excluded exclusion negative escludi excluir",
    "language": "language lang lingua idioma",
    "id": "id uri code",
}
_ROLES = {name: role for role, names in _HEADINGS.items() for name in names.split()}
_LONE_HEADING = re.compile(r"\W*(term|keyword|termin[ei]|término)s?\W*", re.IGNORECASE)
_YES = {"yes", "y", "true", "1", "1.0", "x", "si", "sì", "sí", "vero", "verdadero", "exclude", "excluded"}
_NO = {"no", "n", "false", "0", "0.0", "falso"}
_BLANK = {"", "-", "n/a", "#n/a", "null"}
_SEPARATORS = "\t;|,"
# How far into the text a header is sought.
_TITLE_ROWS = 20
_HEADER_CHARACTERS = 50_000
_LONE_HEADING_LINES = 5


class _Column(NamedTuple):
    role: str
    language: str | None = None


def parse_sheet(text: str, *, is_sheet: bool) -> list[Entry]:
    """Reads a table if the text has a header row or `is_sheet` and has columns, and otherwise a list."""
    try:
        if header := _find_header(text):
            separator, start, columns = header
            return _entries(_rows(text, separator), start, columns)
        lines = text.splitlines()
        if start := _after_lone_heading(lines):
            return parse_list("\n" * start + "\n".join(lines[start:]))  # blank lines keep the line numbers
        if is_sheet and (rows := _headerless_rows(text, lines)):
            return _entries(rows, 0, _guess_columns([row for row in rows if any(row)]))
        return parse_list(text)
    except csv.Error as error:
        raise InputError(f"the table cannot be read ({error}); close every quotation mark") from None


def has_header(text: str) -> bool:
    with suppress(csv.Error):
        return bool(_find_header(text) or _after_lone_heading(text.splitlines()))
    return False


def _after_lone_heading(lines: list[str]) -> int:
    """The number of lines up to and including a heading such as "Terms" over a single column, or 0."""
    for number, line in enumerate(lines[:-1][:_LONE_HEADING_LINES]):
        above = lines[number - 1] if number else ""
        if _LONE_HEADING.fullmatch(line) and (not cells(above) or above.startswith("#")):
            return number + 1
    return 0


def _headerless_rows(text: str, lines: list[str]) -> list[list[str]]:
    """The rows, or none unless the text has several rows and several columns."""
    separator = max(_SEPARATORS, key=lambda mark: sum(mark in line for line in lines))
    rows = _rows(text, separator)
    filled = [row for row in rows if any(row)]
    return rows if len(filled) > 1 and any(sum(map(bool, row)) > 1 for row in filled) else []


def _rows(text: str, separator: str, limit: int | None = None) -> list[list[str]]:
    """The rows, with comments and placeholders such as "n/a" made empty."""
    return [
        [] if re.match(r"#.|sep=", "".join(row[:1])) else ["" if c.lower() in _BLANK else c for c in row]
        for _, row in islice(numbered_rows(text, separator), limit)
    ]


def _find_header(text: str) -> tuple[str, int, list[_Column]] | None:
    """The separator, the number of rows up to the header, and the columns."""
    found = []
    for separator in _SEPARATORS:
        rows = _rows(text[:_HEADER_CHARACTERS], separator, _TITLE_ROWS)
        for number, row in enumerate(rows, 1):
            columns = list(map(_column, row))
            known = sum(bool(column.role) for column in columns)
            plain = any(map(_LONE_HEADING.fullmatch, row)) and sum(map(bool, row)) > 1
            # "language, vowel, word, speaker" is a list, though two of its terms could head columns.
            is_list = 2 * known <= len(row) and not plain and sum(map(any, rows)) == 1
            if any(column.role == "term" for column in columns) and (known > 1 or plain) and not is_list:
                found.append((known, (separator, number, columns)))
                break
    return max(found, key=lambda candidate: candidate[0])[1] if found else None


def _column(heading: str) -> _Column:
    """Understands "Broader terms", "skos:altLabel@it" and "Italian"."""
    words = [word for word in re.findall(r"[^\W\d_]+", heading.lower()) if word != "skos"]
    language = next((CODES[word] for word in words if word in CODES), None)
    words = [word for word in words if word not in CODES]
    if not words:
        return _Column("term" if language else "", language)
    for name in ("".join(words), re.sub(r"(term|label|concept)s?$", "", "".join(words))):
        if role := _ROLES.get(name) or _ROLES.get(name.removesuffix("s")):
            return _Column(role, language)
    return _Column("")


def _guess_columns(rows: list[list[str]]) -> list[_Column]:
    """With no header, the first column of words has the terms. Weights and synonyms may follow."""
    roles: list[str] = []
    for position in range(max(map(len, rows))):
        values = [row[position] for row in rows if position < len(row) and row[position]]
        numbers = sum(bool(NUMBER.fullmatch(value)) for value in values)
        if numbers == len(values):
            roles.append("weight" if values and "term" in roles else "")
        elif "term" not in roles:
            roles.append("term")
        elif not numbers and len(set(values)) == len(values):
            roles.append("synonyms")
        else:
            roles.append("unclear")
        if roles[-1] == "unclear" or roles.count("weight") > 1:
            raise InputError(
                f"it is unclear what column {position + 1} holds; add a header such as term,synonyms,weight"
            )
    return [_Column(role) for role in roles]


def _entries(rows: list[list[str]], start: int, columns: list[_Column]) -> list[Entry]:
    entries: list[Entry] = []
    by_id: dict[str, Entry] = {}
    for number, row in enumerate(rows[start:], start + 1):
        if row == rows[start - 1] and start:
            continue
        try:
            if any(row[len(columns) :]):
                raise InputError(
                    "there are more cells than headings; quote any cell that holds the separator"
                )
            filled = [(column, cell) for column, cell in zip(columns, row, strict=False) if cell]
            found = _row_entries(filled)
        except InputError as error:
            raise InputError(f"in row {number}, {error}") from None
        by_id |= {cell: found[0] for column, cell in filled if column.role == "id" and found}
        entries += found
        check_count(len(entries))
    if entries and entries[-1].term in ("total", "totale") and entries[-1].weight:
        entries.pop()  # the sum of the weights
    for entry in entries:
        for names in (entry.broader, entry.narrower, entry.related):
            names[:] = [by_id[name].full_name if name in by_id else name for name in names]
    return entries


def _row_entries(row: list[tuple[_Column, str]]) -> list[Entry]:
    """The row's entry, then any terms that its `exclude` cell lists."""
    language = next((language_code(cell) for column, cell in row if column.role == "language"), None)
    names = sorted(
        ((column, cell) for column, cell in row if column.role == "term"),
        key=lambda name: (name[0].language is not None, name[0].language != "en", name[0].language or ""),
    )
    unwanted = [
        parse_term(f"-{term.lstrip('-')}")
        for column, cell in row
        if column.role == "exclude" and cell.lower() not in _YES | _NO
        for term in cells(cell)
    ]
    if not names:
        return unwanted
    if "\n" in names[0][1]:
        raise InputError("a term runs over several lines; close its quotation mark, or join the lines")
    entry = parse_term(names[0][1])
    entry.language = entry.language or names[0][0].language or language
    _apply_cells(entry, [pair for pair in row if pair != names[0]], language)
    return [entry, *unwanted]


def _apply_cells(entry: Entry, row: list[tuple[_Column, str]], language: str | None) -> None:
    for column, cell in row:
        match column.role:
            case "term" | "synonyms":
                entry.labels += parse_labels(cell, column.language or language)
            case "weight":
                entry.set_weight(cell)
            case "sense":
                entry.sense = tidy_pin(cell)
            case "exclude":
                entry.excluded |= cell.lower() in _YES
            case "broader" | "narrower" | "related":
                getattr(entry, column.role).extend(cells(cell))
