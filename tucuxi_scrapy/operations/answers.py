"""Reads a file of judgements: JSON, or a table as a spreadsheet saves it."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.tables.cells import as_text
from tucuxi_scrapy.tables.delimited import SEPARATORS, numbered_rows
from tucuxi_scrapy.utils.files import read_text

Answers = dict[str, bool | None]
"""By URL. None withdraws a judgement."""

# With the words for true and false that spreadsheets write in other languages.
WORDS: dict[str, bool | None] = {
    **dict.fromkeys(
        ("yes", "y", "true", "1", "x", "✓", "wahr", "vrai", "vero", "verdadero", "verdadeiro"), True
    ),
    **dict.fromkeys(("no", "n", "false", "0", "falsch", "faux", "falso"), False),
    "withdraw": None,
}
_TITLE_ROWS = 20
_EXAMPLE = '{"url": "…", "relevant": true}'
_skip_separators = re.compile(r"(?:[\s,\ufeff]|(?:#|//|```)[^\n]*)*").match


def read_answers(path: Path) -> Answers:
    """A row with a blank `relevant` is left out."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers", ".parquet", ".xml"):
        raise InputError(f"Judgements cannot be read from {path}; save it as CSV.")
    text = read_text(path)
    is_json = path.suffix.lower() in (".jsonl", ".json", ".ndjson") or text.lstrip().startswith(("{", "["))
    answers: Answers = {}
    for line, url, answer in _json_rows(text, path) if is_json else _sheet_rows(text, path):
        if not (word := re.sub(r"(?<=^[01])[.,]0+$", "", answer.strip().casefold())):
            continue
        place, url = f"{path}, line {line}", url.strip()
        if word not in WORDS:
            raise InputError(
                f"{place}: {answer[:50]!r} is no judgement; write yes, no or withdraw, or nothing."
            )
        if not url:
            raise InputError(f"{place}: the judgement has no url; add it.")
        if answers.setdefault(url, WORDS[word]) != WORDS[word]:
            raise InputError(f"{place}: {url[:200]} is judged otherwise further up; keep one of the two.")
    return answers


def _json_rows(text: str, path: Path) -> Iterator[tuple[int, str, str]]:
    """One value after another, so that a row may run over several lines, or all be in one list."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    while (gap := _skip_separators(text, position)) and gap.end() < len(text):
        line += text.count("\n", position, gap.end())
        try:
            value, position = decoder.raw_decode(text, gap.end())
        except (ValueError, RecursionError):
            raise InputError(f"{path}, line {line}: this is not JSON; write it as {_EXAMPLE}.") from None
        for entry in value if isinstance(value, list) else [value]:
            row = _lowered(entry)
            if not {"url", "relevant"} <= row.keys():
                raise InputError(f"{path}, line {line}: it lacks url or relevant; write it as {_EXAMPLE}.")
            yield line, as_text(row["url"]), as_text(row["relevant"])
        line += text.count("\n", gap.end(), position)


def _lowered(entry: Any) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in entry.items()} if isinstance(entry, dict) else {}


def _sheet_rows(text: str, path: Path) -> Iterator[tuple[int, str, str]]:
    try:
        separator, start, headings = _find_header(text, path)
        for line, cells in islice(numbered_rows(text, separator), start, None):
            if any(cells[len(headings) :]):
                raise InputError(
                    f"{path}, line {line}: it has more cells than the header; "
                    f"put quotes round a value that holds {separator!r}."
                )
            row = dict(zip(headings, cells, strict=False))
            if row.get("url", "").lower() != "url" and not "".join(cells).startswith("#"):
                yield line, row.get("url", ""), row.get("relevant", "")
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table ({error}); close every quotation mark.") from None


def _find_header(text: str, path: Path) -> tuple[str, int, list[str]]:
    for separator in SEPARATORS:
        for number, (_, cells) in enumerate(islice(numbered_rows(text, separator), _TITLE_ROWS), 1):
            headings = [cell.lower() for cell in cells]
            if headings.count("url") == headings.count("relevant") == 1:
                return separator, number, headings
    raise InputError(f"{path} has no header row; name one column `url` and one `relevant`.")
