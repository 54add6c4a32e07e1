"""Reads the tables that users save, as delimited text or JSON. Each caller says what the rows mean."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from tucuxi_scrapy.errors import InputError

SEPARATORS = "\t;,|"
TITLE_ROWS = 20  # among which a header is sought by its headings
SAMPLE_ROWS = 50  # that show a table's shape
SAMPLE_CHARACTERS = 100_000  # fewer than `csv` allows in a cell, so that it refuses no sample

Cells = list[str]

_skip_gap = re.compile(r"(?:[\s,\ufeff]|(?:#|//|```)[^\n]*)*").match


def split_rows(lines: Iterable[str], separator: str, name: str = "") -> Iterator[tuple[int, Cells]]:
    """Each row's first line, and its cells as they are written. `name` is what messages call the table."""
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise line_error(name, line, f"it cannot be read ({error}); close every quotation mark") from None


def line_error(name: str, line: int, problem: str) -> InputError:
    """Without a name, the sentence is left for the caller to complete."""
    return InputError(f"{name}, line {line}: {problem}." if name else f"in line {line}, {problem}")


def check_distinct_columns(headings: Collection[str], path: Path) -> None:
    if len(set(headings)) < len(headings):
        raise InputError(f"{path} has two columns of the same name; rename one.")


def without_comment(cells: Cells) -> Cells:
    return [] if cells and cells[0].startswith(("sep=", "# ", "```")) else cells


class Sheet(NamedTuple):
    text: str
    separator: str
    header: Sequence[str] = ()
    header_line: int = 0

    def rows(
        self, name: str = "", clean: Callable[[Cells], Cells] = without_comment
    ) -> Iterator[tuple[int, Cells]]:
        """The lines and cells below the header, as wide as it. A row that `clean` leaves empty is skipped."""
        width = len(self.header)
        for line, written in _trimmed_rows(self.text, self.separator, name):
            if line <= self.header_line or not any(cells := clean(written)):
                continue
            if width and any(cells[width:]):
                advice = f"put quotes round a value that holds {self.separator!r}"
                raise line_error(name, line, f"it has more cells than the header; {advice}")
            cells = cells[: width or None] + [""] * (width - len(cells))
            if cells != self.header and written != self.header:  # as where two files were joined
                yield line, cells


def sheet_by_headings(text: str, rate: Callable[[Cells], int]) -> Sheet | None:
    """The header is the first row that `rate` puts above 0, at the separator that gives the best such row."""
    found: list[Sheet] = []
    for separator in SEPARATORS:
        top = islice(_trimmed_rows(text[:SAMPLE_CHARACTERS], separator), TITLE_ROWS)
        found += islice((Sheet(text, separator, cells, line) for line, cells in top if rate(cells)), 1)
    return max(found, key=lambda sheet: rate(list(sheet.header)), default=None)


def sheet_by_shape(text: str) -> Sheet | None:
    """For headings of any name. The separator is the one that cuts most rows alike. None if it is empty."""
    samples = {
        separator: list(islice(Sheet(text[:SAMPLE_CHARACTERS], separator).rows(), SAMPLE_ROWS))
        for separator in SEPARATORS
    }
    separator = max(samples, key=lambda each: _shape(samples[each]))
    rows = samples[separator]
    filled = [sum(map(bool, cells)) for _, cells in rows]
    width = min(_shape(rows)[1], max(filled, default=0))
    # A title fills no more than half of its row, even when a spreadsheet pads it.
    headers = (row for row, count in zip(rows, filled, strict=True) if 2 * count > width)
    return next((Sheet(text, separator, cells, line) for line, cells in headers), None)


def sheet_without_header(text: str) -> Sheet:
    """Its rows may differ in width, so the separator is the one on most lines; a comma loses a tie."""
    lines = text.splitlines()
    return Sheet(text, max(SEPARATORS, key=lambda mark: (sum(mark in line for line in lines), mark != ",")))


def _shape(rows: list[tuple[int, Cells]]) -> tuple[int, int]:
    """How many rows are cut alike, and into how many cells."""
    widths = Counter(len(cells) for _, cells in rows)
    return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 1))


def _trimmed_rows(text: str, separator: str, name: str = "") -> Iterator[tuple[int, Cells]]:
    for line, cells in split_rows(io.StringIO(text, newline=None), separator, name):
        yield line, [cell.strip() for cell in cells]


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in (".jsonl", ".json", ".ndjson") or text.lstrip().startswith(("{", "["))


def json_rows(text: str, name: str, example: str) -> Iterator[tuple[int, Any]]:
    """One value after another, so that a row may run over several lines, or all be in one list."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)  # 1.50 stays as it is written
    position, line = 0, 1
    while (gap := _skip_gap(text, position)) and gap.end() < len(text):
        line += text.count("\n", position, gap.end())
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError) as error:
            problem, line = getattr(error, "msg", "too deep"), getattr(error, "lineno", line)
            raise line_error(name, line, f"this is not JSON ({problem}); write it as {example}") from None
        yield from ((line, row) for row in (value if isinstance(value, list) else [value]))
        line += text.count("\n", gap.end(), position)


def with_lower_keys(row: Any) -> dict[str, Any]:
    """Empty for a JSON value that is no object."""
    return {key.strip().lower(): value for key, value in row.items()} if isinstance(row, dict) else {}
