"""Reads a field of records as numbers, prices or dates, as the pages of its site and language write them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.mediator.values import MAX_EXAMINED_LENGTH, Notation, read_value
from tucuxi_scrapy.web.urls.normalising import host_of

FIELD_TYPES: dict[str, Any] = {"integer": int, "number": float, "price": float, "date": date}

# Where pages vary more than Babel's data says, or differ from it.
_NOTATIONS = dict.fromkeys(["en", "en_CA"], Notation(".", None))
_NOTATIONS |= dict.fromkeys(["es", "es_419"], Notation(None, "dmy")) | {"es_US": Notation(".", "mdy")}
# Not all of Babel's, among which are words that stand beside prices, such as ALL, TOP and PEN.
_CODES = """USD EUR GBP CHF JPY CNY INR CAD AUD NZD BRL MXN ARS CLP COP SEK NOK DKK ISK PLN CZK HUF RON BGN
RUB UAH TRY ILS AED SAR ZAR NGN KRW HKD SGD TWD THB IDR MYR PHP VND zł Kč kr Ft lei Fr Rs Rp 円 元"""
_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR", "US$": "USD", "R$": "BRL", "zł": "PLN", "Kč": "CZK"}
CURRENCY = re.compile(rf"(?<![^\W\d])(?:{'|'.join(_CODES.split())}|[A-Z]{{1,2}}\$)(?![^\W\d])")
_NOTE = re.compile(r"\([^()]*\)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+|[\s'\u2019]\d{3}(?!\d))*(?:[eE][-+]?\d+|\s?[a-z]{1,2}[23]\b)?")
_YEAR = re.compile(r"(?<![\d+])(?:1[5-9]|20)\d\d(?!\d)")


class Price(NamedTuple):
    amount: Any
    currency: str | None

    def __str__(self) -> str:
        return f"{self.amount} {self.currency or ''}".strip()


class UnreadText(NamedTuple):
    """Stands in a row until records are merged, so that it can contradict another page's value."""

    text: str
    reason: str

    def __str__(self) -> str:
        return self.text


def convert_field(rows: Iterable[Row], field: str, kind: str, language_of: Callable[[str], str]) -> None:
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if row.get(field):
            groups[host_of(row["_url"]), language_of(row["_url"])].append(row)
    for (_, language), group in groups.items():
        texts = {row[field] for row in group}
        notation = notation_of(texts, kind, language)
        values = {text: typed_value(text, kind, notation) for text in texts}
        for row in group:
            row[field] = values[row[field]]


def notation_of(texts: Iterable[str], kind: str, language: str) -> Notation:
    """What the texts prove, or else what is usual in the language; nothing if they prove both ways."""
    proofs = {Notation().inferred_from([(_read_as(kind), text)]) for text in texts}
    usual = _usual_notation(language)
    return Notation(
        _decided({proof.decimal for proof in proofs}, usual.decimal),
        _decided({proof.dates for proof in proofs}, usual.dates),
    )


def typed_value(text: str, kind: str, notation: Notation) -> object:
    examined = text[:MAX_EXAMINED_LENGTH]
    if len((_YEAR if kind == "date" else _NUMBER).findall(_NOTE.sub(" ", examined))) > 1:
        return UnreadText(text, f"holds several {'dates' if kind == 'date' else 'numbers'}")
    try:
        value = read_value(text, _read_as(kind), notation)
    except ValueError as error:
        return UnreadText(text, str(error).partition(";")[0])  # the rest is advice about a model's tables
    return Price(value, _currency(_NOTE.sub(" ", examined))) if kind == "price" else value


def _read_as(kind: str) -> str:
    return "number" if kind == "price" else kind


def _decided(proofs: set[str | None], usual: str | None) -> str | None:
    proved = proofs - {None} or {usual}
    return proved.pop() if len(proved) == 1 else None


@lru_cache
def _usual_notation(language: str) -> Notation:
    """That of the language in its region, or else of the language."""
    from babel import Locale, localedata

    code, *rest = re.split("[-_]", language.lower())
    name = f"{code}_{rest[-1].upper()}" if rest else code
    general = _usual_notation(code) if rest else Notation()
    if name in _NOTATIONS or name not in localedata.locale_identifiers():
        return _NOTATIONS.get(name, general)
    locale = Locale.parse(name)
    # Where the year comes first, as in Swedish, a day and a month without it may still show the order.
    starts = locale.date_formats["short"].pattern[0] + locale.datetime_skeletons["Md"].pattern[0]
    order = "mdy" if starts[0] == "M" else "dmy" if "d" in starts else general.dates
    mark = locale.number_symbols["latn"]["decimal"]
    return Notation(mark if mark in ".," else None, order)


def _currency(text: str) -> str | None:
    """A sign that many currencies share, such as $, stays a sign."""
    found = CURRENCY.findall(text) or [sign for sign in text if unicodedata.category(sign) == "Sc"]
    return _SIGNS.get(found[0], found[0]) if found else None
