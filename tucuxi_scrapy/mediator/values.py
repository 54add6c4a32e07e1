"""Reads numbers, dates and truth values as sites write them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from tucuxi_scrapy.tables.cells import truth_of

Cell = str | int | float | None

TYPES: dict[str, type] = {"text": str, "integer": int, "number": float, "date": str, "boolean": bool}
MAX_EXAMINED_LENGTH = 1000  # characters of a value
MAX_WORDS_BEFORE_NUMBER = 3  # with more, the value is prose
# Babel lacks "bn" and "mn", and its German and French "billion" is the English trillion.
SCALES = {
    word: 10**power
    for power, words in {
        3: "k thousand mila tausend",
        6: "million millions millionen mio mln mn milione milioni millón millones",
        9: "billion billions bn mrd mld milliard milliards milliarde milliarden miliardo miliardi",
        12: "trillion trillions tn",
    }.items()
    for word in words.split()
}
MONTH_LANGUAGES = ("en", "de", "fr", "it", "es")

_NUMBER = re.compile(
    r"(?P<before>\D*?)(?P<digits>(?:\d{1,3}(?:[ '\u2019]\d{3}(?!\d))+|\d+|(?<![\w.])(?=[.,]\d))(?:[.,]\d+)*)"
    r"(?P<exponent>[eE][-+]?\d{1,2}(?!\d))?(?P<after>.*)",
    re.DOTALL,
)
_SIGNS = str.maketrans("\u2212\uff0d\uff0e\uff0c", "--.,")
_CONTINUATION = re.compile(r"\s*(?:[-\u2013/:]|to)?\s*\d")  # a range, a date or a time
_SHORT_DATE = re.compile(r"(?<!\d)(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4})(?!\d)")


class Column(NamedTuple):
    type: str = "text"
    many: bool = False

    def __str__(self) -> str:
        return f"a list of {self.type}" if self.many else self.type


class Notation(NamedTuple):
    decimal: str | None = None
    dates: str | None = None

    def inferred_from(self, values: Iterable[tuple[str, str]]) -> "Notation":
        """Fills in what the model left unstated, if these (type, text) pairs agree on it."""
        marks, orders = set[str](), set[str]()
        for kind, text in values:
            if kind in ("integer", "number") and not text.isdecimal() and (match := _match_number(text)):
                if len(numbers := _numbers(match, kind)) == 1:
                    marks |= numbers.keys()
            elif kind == "date" and len(dates := _dates(text[:MAX_EXAMINED_LENGTH])) == 1:
                orders |= dates.keys()
        return Notation(
            self.decimal or (marks.pop() if len(marks) == 1 else None),
            self.dates or (orders.pop() if len(orders) == 1 else None),
        )


def read_value(text: str, kind: str, notation: Notation) -> Cell:
    """The text as a value of this type, or a ValueError that says why it is none."""
    match kind:
        case "text":
            return text
        case "boolean":
            return _read_boolean(text)
        case "date":
            return _read_date(text, notation)
    return _read_number(text, kind, notation)


def _read_boolean(text: str) -> int:
    if (value := truth_of(text.partition("(")[0].strip(" ."))) is None:
        raise ValueError("is neither yes nor no")
    return int(value)


def _read_date(text: str, notation: Notation) -> str:
    dates = _dates(text[:MAX_EXAMINED_LENGTH])
    if len(set(dates.values())) > 1 and not notation.dates:
        raise ValueError('is ambiguous; give the table dates = "dmy" or "mdy"')
    if not dates:
        raise ValueError("is no date")
    return dates.get(notation.dates or "", min(dates.values())).isoformat()


def _read_number(text: str, kind: str, notation: Notation) -> int | float:
    numbers = _numbers(match, kind) if (match := _match_number(text)) else {}
    if len(set(numbers.values())) > 1 and not notation.decimal:
        raise ValueError('is ambiguous; give the table decimal = "." or ","')
    if not numbers:
        raise ValueError(f"is no {kind}")
    number = numbers.get(notation.decimal or "", min(numbers.values()))
    return int(number) if kind == "integer" else float(number)


def _match_number(text: str) -> re.Match[str] | None:
    text = re.sub(r"\s", " ", text[:MAX_EXAMINED_LENGTH]).translate(_SIGNS)
    match = _NUMBER.match(re.sub(r"(?<=\w) *[(\[][^()\[\]]*[)\]]", " ;", text))  # drops notes
    if not match or _CONTINUATION.match(match["after"]):
        return None
    is_prose = len(match["before"].split()) > MAX_WORDS_BEFORE_NUMBER
    return None if is_prose or match["before"].endswith("/") else match  # as in #DIV/0!


def _numbers(match: re.Match[str], kind: str) -> dict[str, Decimal]:
    """The number under each decimal mark that makes sense of it."""
    if (scale := _scale(match["before"], match["after"])) is None:
        return {}
    numbers = {}
    for mark, group in (".,", ",."):
        whole, _, fraction = match["digits"].partition(mark)
        grouped = rf"\d*|[1-9]\d{{0,2}}(?:(?:[{group} '\u2019]\d{{2,3}})*[{group} '\u2019]\d{{3}})"
        if re.fullmatch(grouped, whole) and re.fullmatch(r"\d*", fraction):
            digits = re.sub(r"\D", "", whole)
            number = Decimal(f"0{digits}.{fraction}{match['exponent'] or ''}") * scale
            # Nobody writes the integer 1 as 1.000.
            is_whole = number == int(number) and (len(fraction) != 3 or abs(scale) > 1 or len(digits) > 3)
            if abs(number) < 2**63 and is_whole if kind == "integer" else abs(number) < 10**300:
                numbers[mark] = number
    return numbers


def _scale(before: str, after: str) -> int | None:
    """The signed multiplier that the text round a number gives it, or None if that is ambiguous."""
    word = re.match(r" ?([^\W\d_]*)", after)
    unit = word[1] if word else ""
    scale: int = SCALES.get(unit.lower(), 1)
    if any(unicodedata.category(sign) == "Sc" for sign in before):  # a currency
        scale = {"m": 10**6, "b": 10**9}.get(unit.lower(), scale)
    elif after[:1] in ("M", "B") and len(unit) == 1:
        return None  # millions and billions, or a unit
    elif after.startswith(" K") and len(unit) == 1:
        scale = 1  # kelvins
    has_minus = re.search(r"(?<!\w)[-\u2013][^\w ]? ?$", before)
    return -scale if has_minus or ("(" in before and after.strip() == ")") else scale


def _dates(text: str) -> dict[str, date]:
    """The date under each order of day and month that makes sense of it."""
    text = text.partition("(")[0].lower()
    parts: dict[str, tuple[str, str | int, str]] = {}
    if match := re.search(r"(?<!\d)(\d{4})[./-](\d\d?)[./-](\d\d?)(?!\d)", text):
        parts = dict.fromkeys(["dmy", "mdy"], (match[1], match[2], match[3]))
    elif match := _SHORT_DATE.search(text):
        parts = {"dmy": (match[3], match[2], match[1]), "mdy": (match[3], match[1], match[2])}
    else:
        words = re.findall(
            r"[^\W\d_]{3,}", re.sub(r"^mar\w*[.,]+ (?=\d+ \D)", "", text)
        )  # "mardi", not March
        months = {month for name, month in _months().items() for word in words if name.startswith(word)}
        numbers = sorted(re.findall(r"\d+", re.sub(r"\d+:\d.*", "", text)), key=len)
        if len(months) == 1 and len(numbers) == 2 and len(numbers[1]) == 4:
            parts = dict.fromkeys(["dmy", "mdy"], (numbers[1], months.pop(), numbers[0]))
    dates = {}
    for order, (year, month, day) in parts.items():
        with suppress(ValueError):
            dates[order] = date(int(year), int(month), int(day))
    return dates


@cache
def _months() -> dict[str, int]:
    from babel import Locale

    calendars = (Locale(language).months["format"]["wide"] for language in MONTH_LANGUAGES)
    return {name.lower(): month for calendar in calendars for month, name in calendar.items()}
