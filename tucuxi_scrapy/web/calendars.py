"""Dates in URLs and in text."""

import re

_YEAR, _MONTH = r"(2[01]\d\d)", r"(?:0[1-9]|1[0-2])"
_date = re.compile(
    rf"(?<![\da-z]){_YEAR}(?:[/_.-](?:{_MONTH}|[1-9])|{_MONTH}[0-3]\d)(?!\d)"
    rf"|(?<!\d){_MONTH}[/_.-]{_YEAR}(?!\d)"
    rf"|[?&;/](?:y|yr|\w*year|anno|ano|annee|jahr)[=/]{_YEAR}(?!\d)",
    re.IGNORECASE,
).search

_NAMES = """
january february march april may june july august september october november december
monday tuesday wednesday thursday friday saturday sunday
gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre
lunedì martedì mercoledì giovedì venerdì sabato domenica
"""
DATE_WORDS = frozenset(word for name in _NAMES.split() for word in (name, name[:3]))


def year_in(url: str) -> int:
    """The year of the first date in a URL's path or query, or 0."""
    found = _date(url, url.index("/", 8))
    return int(found[found.lastindex or 0]) if found else 0
