"""Values that a redesign writes in another way: dates, quantities and addresses."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

_YEAR, _DAY, _MONTH = r"[12]\d{3}", r"[0-3]?\d", r"[^\W\d]{3,10}\.?"
_SUFFIX, _OF = r"(?:st|nd|rd|th|er|\.|º)?", r"(?: (?:de|of))?"
_TIME = r"(?:[T ]\d\d:\d\d[\d:.]*(?:Z| ?[+-][\d:]{4,5})*(?: [A-Z]{3,4})?)?"
DATE = re.compile(
    rf"(?<!\w)(?:{_YEAR}[-/.\u5e74]\d\d?[-/.\u6708]{_DAY}\u65e5?{_TIME}|{_DAY}[-/.]{_DAY}[-/.]{_YEAR}"
    rf"|{_DAY}{_SUFFIX}{_OF}[ -]{_MONTH},?{_OF}[ -]{_YEAR}|{_MONTH} {_DAY}{_SUFFIX},? {_YEAR})(?!\d)"
)
_WEEKDAY = re.compile(r"(?:(?:[^\W\d]+\.?,|[^\W\d]{2,3}\.?|[A-Z][a-z]+day) )?")
_QUANTITY = re.compile(r"(\d[\d.,]*)[ -]?([^\W\d]{3})[^\W\d]*(?: [^\W\d]+)?")  # "8 min", "8-Minute Read"
_IMAGE = re.compile(r"\.(?:avif|gif|jpe?g|png|svg|webp)(?:$|\?)", re.IGNORECASE)
_NAME_LENGTH = 16  # characters of a file's name that are compared, as generators add sizes and digests
_MIN_NAME_LENGTH = 6
_COMMON_SHARE = 0.8


@lru_cache(maxsize=4096)
def form_of(text: str) -> str:
    """What kind of thing the text is, whatever its spelling. Empty for most texts."""
    if "://" in text[:8]:
        return "image" if _IMAGE.search(text) else "link"
    if (date := DATE.search(text)) and date.end() == len(text) and _WEEKDAY.fullmatch(text, 0, date.start()):
        return "date"
    return f"number of {quantity[2].casefold()}" if (quantity := _QUANTITY.fullmatch(text)) else ""


def common_form(values: Sequence[str]) -> str:
    counts = Counter(map(form_of, values))
    return next((form for form, count in counts.items() if count >= _COMMON_SHARE * len(values)), "")


@lru_cache(maxsize=4096)
def keys_of(text: str) -> frozenset[str]:
    """Two texts that share a key say the same.

    A date is its year and day: that is evidence enough, and needs no names of months.
    """
    form, keys = form_of(text), {text.casefold()}
    if form == "date":
        numbers = [int(number) for number in re.findall(r"\d+", text)[:3]]
        days = numbers[2:] if numbers[0] > 31 else numbers[:-1]
        keys.update(f"date {max(numbers)} {day}" for day in days)
    elif form in ("image", "link"):
        name = re.sub(r"(/index)?\.\w{2,5}$|/$", "", unquote(text)).rpartition("/")[2]
        name = re.sub(r"^\d{4}-\d\d-\d\d-", "", name.casefold())
        if len(name) >= _MIN_NAME_LENGTH:
            keys.add(f"{form} {name[:_NAME_LENGTH] if form == 'image' else name}")
    elif quantity := _QUANTITY.fullmatch(text):
        keys.add(f"{form} {quantity[1]}")
    return frozenset(keys)


def overlap(known: set[str], found: set[str]) -> float:
    """The share of all these values that both sets have, in whatever spelling."""
    keys = {key for text in found for key in keys_of(text)}
    shared = min(sum(not keys.isdisjoint(keys_of(text)) for text in known), len(found))
    return shared / (len(known) + len(found) - shared)
