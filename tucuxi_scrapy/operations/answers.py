"""Reads a file of judgements: JSON, or a table as a spreadsheet saves it."""

from collections.abc import Iterator
from pathlib import Path

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.tables.cells import as_text, truth_of
from tucuxi_scrapy.tables.reading import is_json, json_rows, line_error, sheet_by_headings, with_lower_keys
from tucuxi_scrapy.utils.files import read_text

Answers = dict[str, bool | None]
"""By URL. None withdraws a judgement."""

_EXAMPLE = '{"url": "…", "relevant": true}'


def read_answers(path: Path) -> Answers:
    """A row with a blank `relevant` is left out."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers", ".parquet", ".xml"):
        raise InputError(f"Judgements cannot be read from {path}; save it as CSV.")
    text, name = read_text(path), str(path)
    answers: Answers = {}
    for line, url, answer in _json_rows(text, name) if is_json(path, text) else _sheet_rows(text, name):
        if not answer:
            continue
        if (relevant := truth_of(answer)) is None and answer.lower() != "withdraw":
            raise line_error(
                name, line, f"{answer[:50]!r} is no judgement; write yes, no or withdraw, or nothing"
            )
        if not url:
            raise line_error(name, line, "the judgement has no url; add it")
        if answers.setdefault(url, relevant) != relevant:
            raise line_error(name, line, f"{url[:200]} is judged otherwise further up; keep one of the two")
    return answers


def _json_rows(text: str, name: str) -> Iterator[tuple[int, str, str]]:
    for line, value in json_rows(text, name, _EXAMPLE):
        if not {"url", "relevant"} <= (row := with_lower_keys(value)).keys():
            raise line_error(name, line, f"it lacks url or relevant; write it as {_EXAMPLE}")
        yield line, as_text(row["url"]).strip(), as_text(row["relevant"]).strip()


def _sheet_rows(text: str, name: str) -> Iterator[tuple[int, str, str]]:
    if not (sheet := sheet_by_headings(text, _is_header)):
        raise InputError(f"{name} has no header row; name one column `url` and one `relevant`.")
    url, relevant = map([heading.lower() for heading in sheet.header].index, ("url", "relevant"))
    for line, cells in sheet.rows(name):
        if cells[url].lower() != "url" and not "".join(cells).startswith("#"):
            yield line, cells[url], cells[relevant]


def _is_header(cells: list[str]) -> bool:
    headings = [cell.lower() for cell in cells]
    return headings.count("url") == headings.count("relevant") == 1
