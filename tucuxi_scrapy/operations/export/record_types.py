"""Reads a field of records as numbers, prices or dates, as the pages of its site and language write them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import date
from typing import Any, NamedTuple

from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.mediator.values import MAX_EXAMINED_LENGTH, Notation, read_value
from tucuxi_scrapy.web.urls.normalising import host_of

FIELD_TYPES: dict[str, Any] = {"integer": int, "number": float, "price": float, "date": date}

# A language whose countries differ, as Spanish in numbers and English in dates, needs its region.
_DECIMAL_MARKS = {
    ".": "en ja zh ko he th hi ms ga cy mt de-ch de-li it-ch es-mx es-us es-pr es-do es-gt",
    ",": "de fr it pt nl pl cs sk sl hr sr bg ro hu ru uk el tr sv da nb nn no fi et lv lt is ca id vi "
    "en-za es-es es-ar es-cl es-co es-uy",
}
_DATE_ORDERS = {
    "mdy": "en-us en-ph es-us es-pr",
    "dmy": "de fr it es pt nl pl cs sk sl hr sr bg ro ru uk el tr sv da nb nn no fi et lv is ca id vi he hi "
    "en-gb en-ie en-au en-nz en-in",
}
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
    return Notation(
        _decided({proof.decimal for proof in proofs}, _DECIMAL_MARKS, language),
        _decided({proof.dates for proof in proofs}, _DATE_ORDERS, language),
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


def _decided(proofs: set[str | None], usual: dict[str, str], language: str) -> str | None:
    if proved := proofs - {None}:
        return proved.pop() if len(proved) == 1 else None
    parts = re.split("[-_]", language.lower())
    tags = (f"{parts[0]}-{parts[-1]}", parts[0])
    return next((way for tag in tags for way, users in usual.items() if tag in users.split()), None)


def _currency(text: str) -> str | None:
    """A sign that many currencies share, such as $, stays a sign."""
    found = CURRENCY.findall(text) or [sign for sign in text if unicodedata.category(sign) == "Sc"]
    return _SIGNS.get(found[0], found[0]) if found else None
