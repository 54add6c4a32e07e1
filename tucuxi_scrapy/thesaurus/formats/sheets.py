"""Reads a thesaurus that was saved from a spreadsheet."""

import re
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.tables.cells import truth_of
from tucuxi_scrapy.tables.reading import Cells, Sheet, line_error, sheet_by_headings, sheet_without_header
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
from tucuxi_scrapy.thesaurus.languages import codes_by_name, language_code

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
_is_comment = re.compile(r"#.|sep=|```").match
_BLANK = {"", "-", "n/a", "#n/a", "null"}
_LONE_HEADING_LINES = 5  # among which it is sought


class _Column(NamedTuple):
    role: str
    language: str | None = None


def parse_sheet(text: str, *, is_sheet: bool) -> list[Entry]:
    """Reads a table if the text has a header row or `is_sheet` and has columns, and otherwise a list."""
    if sheet := _with_header(text):
        return _entries(sheet, list(map(_column, sheet.header)))
    lines = text.splitlines()
    if start := _after_lone_heading(lines):
        return parse_list("\n" * start + "\n".join(lines[start:]))  # blank lines keep the line numbers
    if is_sheet:
        sheet = sheet_without_header(text)
        rows = [row for _, row in sheet.rows(clean=_cleaned)]
        if len(rows) > 1 and any(sum(map(bool, row)) > 1 for row in rows):
            return _entries(sheet, _guess_columns(rows))
    return parse_list(text)


def has_header(text: str) -> bool:
    return bool(_with_header(text) or _after_lone_heading(text.splitlines()))


def _after_lone_heading(lines: list[str]) -> int:
    """The number of lines up to and including a heading such as "Terms" over a single column, or 0."""
    for number, line in enumerate(lines[:-1][:_LONE_HEADING_LINES]):
        above = lines[number - 1] if number else ""
        if _LONE_HEADING.fullmatch(line) and (not cells(above) or above.startswith("#")):
            return number + 1
    return 0


def _cleaned(row: Cells) -> Cells:
    """Comments and placeholders such as "n/a" are made empty."""
    return [] if row and _is_comment(row[0]) else ["" if cell.lower() in _BLANK else cell for cell in row]


def _with_header(text: str) -> Sheet | None:
    is_one_line = len(re.findall(r"(?m)^(?![ \t]*#)[^\w\n]*\w", text)) == 1

    def known_headings(row: Cells) -> int:
        row = _cleaned(row)
        roles = [column.role for column in map(_column, row) if column.role]
        plain = any(map(_LONE_HEADING.fullmatch, row)) and sum(map(bool, row)) > 1
        # "language, vowel, word, speaker" is a list, though two of its terms could head columns.
        is_list = len(roles) < 2 or (is_one_line and 2 * len(roles) <= len(row))
        return len(roles) if "term" in roles and (plain or not is_list) else 0

    return sheet_by_headings(text, known_headings)


def _column(heading: str) -> _Column:
    """Understands "Broader terms", "skos:altLabel@it" and "Italian"."""
    words = [word for word in re.findall(r"[^\W\d_]+", heading.lower()) if word != "skos"]
    codes = codes_by_name()
    language = next((codes[word] for word in words if word in codes), None)
    words = [word for word in words if word not in codes]
    if not words:
        return _Column("term" if language else "", language)
    for name in ("".join(words), re.sub(r"(term|label|concept)s?$", "", "".join(words))):
        if role := _ROLES.get(name) or _ROLES.get(name.removesuffix("s")):
            return _Column(role, language)
    return _Column("")


def _guess_columns(rows: list[Cells]) -> list[_Column]:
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


def _entries(sheet: Sheet, columns: list[_Column]) -> list[Entry]:
    entries: list[Entry] = []
    by_id: dict[str, Entry] = {}
    for line, row in sheet.rows(clean=_cleaned):
        filled = [(column, cell) for column, cell in zip(columns, row, strict=False) if cell]
        try:
            found = _row_entries(filled)
        except InputError as error:
            raise line_error("", line, str(error)) from None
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
        if column.role == "exclude" and _excludes(cell) is None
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


def _excludes(cell: str) -> bool | None:
    """None if the cell lists other terms."""
    return cell.lower() in ("exclude", "excluded") or truth_of(cell)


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
                entry.excluded |= bool(_excludes(cell))
            case "broader" | "narrower" | "related":
                getattr(entry, column.role).extend(cells(cell))
