"""Tables, and their values as spreadsheet cells: readable, and never a formula."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

LIST_SEPARATOR = " | "
# With the words that spreadsheets and sites write in other languages, which Babel lacks.
_TRUE = "yes y true 1 x ✓ ✔ ja wahr oui vrai si sì sí vero verdadero verdadeiro"
_FALSE = "no n false 0 ✗ ✘ nein falsch non faux falso"
_TRUTH = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)

# Spreadsheets may trim blanks and invisible characters first, and some read the full-width signs too.
_FORMULA = re.compile(r"[\t\r]|[\s\x00-\x1f\u200b\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?([0-9]+([.,][0-9]+)*|\.[0-9]+)([eE][+-]?[0-9]+)?%?")
# Where the list separator is not the file's own (a semicolon, in much of Europe), a spreadsheet
# ignores the quotes and starts a new cell in the middle of a value.
_INNER_FORMULA = re.compile(r'(?<=[;\t\r\n])(?=[ "]*(=|[+\-@]\S{0,200}[|(]))')


class Table(NamedTuple):
    columns: dict[str, Any]  # each name with its type
    rows: Iterable[dict[str, Any]]


class ColumnBatches:
    """Rows made a batch at a time, as a list for each column, which is quicker to write.

    Their values must be fit to store: no None, no NaN, and no lone surrogate.
    """

    def __init__(self, batches: Iterable[Mapping[str, list[Any]]]) -> None:
        self.batches = batches

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.batches:
            for values in zip(*batch.values(), strict=True):
                yield dict(zip(batch, values, strict=True))


def as_text(value: object) -> str:
    """A value as a person would write it in a table."""
    match value:
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case list() | tuple():
            return LIST_SEPARATOR.join(map(as_text, value))
        case Mapping():
            return json.dumps(dict(value), ensure_ascii=False, default=str)
    return str(value)


def truth_of(text: str) -> bool | None:
    """None if it says neither yes nor no."""
    return _TRUTH.get(re.sub(r"(?<=^[01])[.,]0+$", "", text.lower()))


def safe_cell(value: object) -> str:
    """The text of a value, with an apostrophe wherever a spreadsheet would begin a formula."""
    text = _INNER_FORMULA.sub("'", as_text(value))
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
