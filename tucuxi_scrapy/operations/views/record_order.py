"""What a field of records is sorted by: its date or its number, where the text has one."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.mediator.values import Cell, Notation, read_value
from tucuxi_scrapy.operations.export.record_types import CURRENCY, notation_of
from tucuxi_scrapy.tables.browsing import SortValue
from tucuxi_scrapy.wrappers.records import record_columns

SAMPLE = 2000  # records, from which a field's kind and notation are told
MAX_LENGTH = 80  # characters; a longer text is prose

_BEFORE_DIGITS = re.compile(r"(\D*)\d")
_YEAR = re.compile(r"\d{4}")
_LETTERS = re.compile(r"[^\W\d]+")


def sort_values(jobs: Jobs) -> dict[str, SortValue]:
    """For each field, what gives a record's value in it."""

    @lru_cache(SAMPLE)
    def language_of(url: str) -> str:
        return (found[1].language or "") if (found := jobs.find_page(url)) else ""

    sample = list(islice(jobs.records(), SAMPLE))
    fields = (name for name in record_columns(jobs) if not name.startswith("_"))
    return {field: _FieldValues(field, sample, language_of) for field in fields}


class _FieldValues:
    """A text that begins with a date or a number has that value.

    After words, as in "from £5" or "Catch 22", it counts only in a field of dates or of numbers.
    """

    def __init__(self, field: str, sample: list[Row], language_of: Callable[[str], str]) -> None:
        self._field, self._language_of = field, language_of
        self._texts: dict[str, set[str]] = defaultdict(set)  # by language
        for row in sample:
            if text := self._text_of(row):
                self._texts[language_of(row["_url"])].add(text)
        self._kind = _kind_of({text for texts in self._texts.values() for text in texts})
        self._notation = lru_cache(None)(self._infer_notation)

    def __call__(self, row: Row) -> Cell:
        text = self._text_of(row)
        if (label := _label_of(text)) is None:
            return None
        for kind in ("date", "number"):
            if not label or kind == self._kind:
                value = _value_of(text, kind, self._notation(kind, self._language_of(row["_url"])))
                if value is not None:
                    return value
        return None

    def _text_of(self, row: Row) -> str:
        value = row.get(self._field) or ""
        return str(value[0] if isinstance(value, list) else value)

    def _infer_notation(self, kind: str, language: str) -> Notation:
        """Where nothing tells, one reading for the whole field still gives an order."""
        decimal, dates = notation_of(self._texts[language], kind, language)
        return Notation(decimal or ".", dates or "dmy")


def _label_of(text: str) -> str | None:
    """The words before the first digit, but for a currency. None if the text can have no value."""
    if (
        len(text) > MAX_LENGTH
        or "/" in text[:1]
        or "://" in text
        or not (found := _BEFORE_DIGITS.match(text))
    ):
        return None
    return " ".join(_LETTERS.findall(CURRENCY.sub("", found[1])))


def _kind_of(texts: set[str]) -> str | None:
    labels = {text: label for text in texts if (label := _label_of(text)) is not None}
    dates = sum(_value_of(text, "date", Notation(dates="dmy")) is not None for text in labels)
    if 2 * dates > len(texts):
        return "date"
    share_a_label = len(set(labels.values())) == 1 and len(labels) == len(texts)
    return "number" if share_a_label or 2 * [*labels.values()].count("") > len(texts) else None


@lru_cache(2**14)
def _value_of(text: str, kind: str, notation: Notation) -> Cell:
    if kind == "date" and not _YEAR.search(text):  # which is much quicker to tell
        return None
    for reading in (text, f"1 {text}") if kind == "date" else (text,):  # March 2021 counts from its first day
        with suppress(ValueError):
            return read_value(reading, kind, notation)
    return None
