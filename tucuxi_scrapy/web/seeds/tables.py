"""Finds the column of URLs in a seed file that is a table, and tells a table from URLs with commas."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.tables.reading import SAMPLE_CHARACTERS, SEPARATORS, Cells, line_error, split_rows
from tucuxi_scrapy.web.seeds.model import seed_url

HEADINGS = "seed url uri link website homepage origin site domain host address".split()  # noqa: SIM905

_heading = re.compile(rf"(?:[\w ]*[ _-])?({'|'.join(HEADINGS)})s?(?:[ _-]?name)?", re.IGNORECASE).fullmatch
_is_note = re.compile(r"\s*(?:[#*%!+-]|//|$)").match
_is_spreadsheet_error = re.compile(r"#N/A|#[A-Z/0]+[!?]").fullmatch
_has_plain_end = re.compile(r"(?:https?://)?[^/]*(?:/(?:[^?]*/)?)?").fullmatch  # a host, or a folder
_ends_like_page = re.compile(r"(?:\.(?:s?html?|php|aspx?|jsp|pdf)|/)$", re.IGNORECASE).search
_may_be_one_url = re.compile(r"[?@]|[,;|](?:_|.*[/=])").search
_path = re.compile(r"(?:https?://)?[^/]*").sub


class SeedColumn(NamedTuple):
    separator: str
    place: int
    header_line: int = 0
    width: int = 0  # of the header

    def cells(self, lines: Iterable[str], name: str) -> Iterator[tuple[int, str]]:
        """Each row's line number, and the text that stands for it: as a rule, its cell in this column."""
        for line, row in split_rows(lines, self.separator, name):
            if "\n" in "".join(row) and self._hides_rows(row):
                raise line_error(name, line, "a quote is not closed; correct the row's quotes")
            if (text := self._text_of(row) if row else "") is None:
                problem = "it has more cells than the header, so its URL may go on after a separator"
                raise line_error(name, line, f"{problem}; correct the row's quotes")
            if line > self.header_line or text.startswith(("+", "-")):
                yield line, text

    def _text_of(self, row: Cells) -> str | None:
        """None if the separator may have cut the URL short."""
        cell, first = "".join(row[self.place : self.place + 1]).strip(), row[0].strip()
        if first.startswith("#") and not _is_spreadsheet_error(first):
            return ""
        if first.startswith(("+", "-")) and not (self.place and seed_url(cell)):
            is_cut_surt = "(" in first and self.separator in ", " and self.separator not in first
            return re.sub(",,+$", ",", self.separator.join(row)) if is_cut_surt else first
        if len(row) == 1:  # as a line that was appended by hand
            return first
        is_too_wide = 0 < self.width < len(row) and any(row[self.width :])
        return None if is_too_wide and not _has_plain_end(cell) else cell

    def _hides_rows(self, row: Cells) -> bool:
        inner = (line.split(self.separator) for cell in row for line in cell.splitlines()[1:])
        return any(len(cells) > max(self.place, 1) and _is_seed(cells[self.place].strip()) for cells in inner)


def is_heading(cell: str) -> bool:
    return bool(_heading(cell))


def find_column(sample: list[str], name: str, *, is_csv: bool) -> SeedColumn | None:
    """None for a plain list. `sample` has the file's first lines, and `is_csv` is what its name says."""
    lines = {
        number: line.partition(" #")[0].strip(" \r\n")
        for number, line in enumerate(sample, 1)
        if not _is_note(line) and (is_csv or not line.lstrip().startswith(";"))
    }
    tables = [_Split(lines, separator) for separator in f"{SEPARATORS} "]
    with_seeds = {number for table in tables for number, row in table.rows.items() if any(map(_is_seed, row))}
    for table in sorted(tables, key=lambda table: -len(table.records)):
        is_usual = 2 * len(table.records) >= len(with_seeds) or table.has_named_column()
        if table.records and is_usual and table.is_table(name, is_csv=is_csv):
            return table.column(name)
    return None


class _Split:
    """The sample, cut at one separator."""

    def __init__(self, lines: dict[int, str], separator: str) -> None:
        self._lines, self._separator = lines, separator
        self.rows = {number: _cut(line, separator) for number, line in lines.items()}
        self.records = {n: row for n, row in self.rows.items() if len(row) > 1 and any(map(_is_seed, row))}
        self._header_line = self._find_header()
        self.records = {n: row for n, row in self.records.items() if n > self._header_line}

    def has_named_column(self) -> bool:
        return self._separator != " " and any(map(is_heading, self.rows.get(self._header_line, ())))

    def is_table(self, name: str, *, is_csv: bool) -> bool:
        """Or else the separator is a part of the URLs."""
        if self._separator == " ":  # a URL and its name, or a rank and a URL; but not a sentence
            return all(
                _has_plain_end(first) if _is_seed(first) else first.rstrip(".").isdigit()
                for first, *_ in self.records.values()
            )
        if self._header_line or self._separator == "\t":
            return True
        whole = [self._lines[number] for number in self.records]
        if any(re.search(r'[\s"]|[,;|](?:https?://|$)', line) or not _is_seed(line) for line in whole):
            return True
        if not is_csv or all(map(_ends_like_page, whole)):
            return False
        if all(_may_be_one_url(_path("", line, 1)) for line in whole):
            raise InputError(
                f"{name}, line {min(self.records)}: the {self._separator!r} may end the URL or belong to it; "
                "put quotes round the URLs, or add a header that names their column url."
            )
        return True

    def column(self, name: str) -> SeedColumn | None:
        header, rows = self.rows.get(self._header_line, []), self.records.values()
        counts = Counter(index for row in rows for index, cell in enumerate(row) if _is_seed(cell))
        named = {
            index: found[1].lower() for index in counts if (found := _heading("".join(header[index:][:1])))
        }
        if named:
            indexes = [min(named, key=lambda n: (len(header[n].split()), HEADINGS.index(named[n]), n))]
        else:
            with_scheme = Counter(
                n for row in rows for n, cell in enumerate(row) if "://" in cell and n in counts
            )
            counts = with_scheme if 2 * with_scheme.total() > len(rows) else counts
            indexes = sorted(index for index, count in counts.items() if 2 * count > max(counts.values()))
        if not header and all(len(row) > 1 and all(map(_is_seed, row)) for row in rows):
            return None  # several seeds on each line
        if len(indexes) > 1:
            raise InputError(
                f"{name} has URLs in columns {indexes[0] + 1} and {indexes[1] + 1}; "
                "name the one to crawl url, in a header."
            )
        return SeedColumn(self._separator, indexes[0], self._header_line, len(header))

    def _find_header(self) -> int:
        """The line that names a column of URLs; or else the one above the first record, if it is as wide."""
        others = {n: row for n, row in self.rows.items() if len(row) > 1 and not any(map(_is_seed, row))}
        if not self.records or self._separator == " ":
            return 0
        first = min(self.records)
        for number, row in reversed(others.items()):
            # A title above the header may give the list's source, but a list does not begin above it.
            if (
                any(map(is_heading, row))
                and sum(n < number for n in self.records) < 2
                and number < max(self.records)
            ):
                return number
        above = max((number for number in self.rows if number < first), default=0)
        row = others.get(above, [])
        return above if len(row) == len(self.records[first]) and all(row) and "." not in "".join(row) else 0


def _cut(line: str, separator: str) -> Cells:
    return [cell.strip() for _, row in split_rows([line[:SAMPLE_CHARACTERS]], separator) for cell in row]


def _is_seed(cell: str) -> bool:
    """No real URL has a separator right after its host or after a slash."""
    return not re.search(r"\s|/[,|]|/;(?!.*=)|^https?://[^/@]*[,;|][^@]*$", cell) and bool(seed_url(cell))
