"""What the pages of one generator have in common: the shape of their URLs, and their words."""

import re
from functools import cache
from hashlib import blake2b
from itertools import filterfalse
from urllib.parse import unquote_plus
from zlib import crc32

from tucuxi_scrapy.web.html.page import HtmlPage
from tucuxi_scrapy.web.urls.normalising import host_of

_YEAR, _MONTH = r"(2[01]\d\d)", r"(?:0[1-9]|1[0-2])"
_date = re.compile(
    rf"(?<![\da-z]){_YEAR}(?:[/_.-](?:{_MONTH}|[1-9])|{_MONTH}[0-3]\d)(?!\d)"
    rf"|(?<!\d){_MONTH}[/_.-]{_YEAR}(?!\d)"
    rf"|[?&;/](?:y|yr|\w*year|anno|ano|annee|jahr)[=/]{_YEAR}(?!\d)",
    re.IGNORECASE,
).search

FACETS = 3  # parameters, from which a query is taken for a choice of filters
FIGURES = 4  # numbers of its own, from which a page is taken for a table of data
ID_LENGTH = 8  # from which a mix of letters and digits is an id, and no name such as "XK42"
SKETCH_BYTES = 32
SENTENCE_BYTES = 25  # what is shorter is often a label that all pages have

_words = re.compile(r"[^\W_]+").findall
_numbers = re.compile(r"(?<![\w:/.,-])\d{1,7}(?:[.,]\d{1,3})?(?![\w:/-]|[.,]\d)").findall
_is_day_or_year = re.compile(r"[0-2]?\d|3[01]|(?:19|2[01])\d\d").fullmatch
_digits = re.compile(r"\d+").sub
_ids = re.compile(r"(?<![a-z\d])(?:([a-z]{3,}+)\d++(?![a-z])|[a-z]*+\d[a-z\d]*+)", re.IGNORECASE).sub


def year_in(url: str) -> int:
    """The year of the first date in a URL's path or query, or 0."""
    found = _date(url, url.index("/", 8))
    return int(found[found.lastindex or 0]) if found else 0


def url_pattern(url: str) -> str:
    """The same for URLs that differ only in numbers, ids and the values of parameters."""
    path, _, query = url.partition("?")
    names = sorted(parameter.partition("=")[0] for parameter in query.split("&"))
    return _digest(_ids(r"\1#", f"{path}?{'&'.join(names) if len(names) < FACETS else '*'}"))


def text_fingerprint(page: HtmlPage, site: str) -> str:
    """The same for pages that differ only in a few numbers, dates, ids, order and echoes of their URL.

    One word, picture or link out of `site` that is a page's own gives it another fingerprint.
    """
    text = f"{page.title} {page.tree.body.text(separator=' ') if page.tree.body else ''}"
    tokens = set(text.lower().split())
    mixed = " ".join(filterfalse(str.isalpha, tokens))  # only these need a regular expression
    words = {*filter(str.isalpha, tokens), *_words(mixed)}
    address = unquote_plus(page.url).lower()
    words.difference_update(_words(host_of(page.url)))
    if has_filters := page.url.count("&") + 1 >= FACETS:
        words.difference_update(_words(address.partition("?")[2]))
    echoed = set(_words(address))
    marks = set(filter(str.isalpha, words))
    marks |= {_digits("", word) for word in words - marks - echoed if len(word) < ID_LENGTH}
    if not has_filters and len(figures := _figures(mixed, page)) >= FIGURES:
        marks |= figures
    pictures = [picture.attrs.sget("src") for picture in page.tree.tags("img")]
    exits = [link for link in page.links if not f".{host_of(link)}".endswith(f".{site}")]
    marks.update(url.partition("?")[0] for url in pictures + exits)
    return _digest(" ".join(sorted(marks - _date_words())))


@cache
def _date_words() -> set[str]:
    """Jobs store fingerprints, so a further language would part new pages from their old twins."""
    from babel import Locale

    calendars = (names for locale in map(Locale, ("en", "it")) for names in (locale.months, locale.days))
    names = [name.lower() for calendar in calendars for name in calendar["format"]["wide"].values()]
    return {*names, *(name[:3] for name in names), "", "st", "nd", "rd", "th"}


def _figures(text: str, page: HtmlPage) -> set[str]:
    """The numbers that are data: no days, years or times, and none that is in its URL or a link's."""
    numbers = {number for number in _numbers(text) if not _is_day_or_year(number)}
    return numbers and numbers - set(_words(" ".join([page.url, *page.links])))


def with_results(fingerprint: str, results: str) -> str:
    """Tells apart pages that look alike but gave different records or items."""
    return _digest(f"{fingerprint} {results}")


def sentence_sketch(page: HtmlPage) -> str:
    """A MinHash of the sentences outside menus, for `resemblance`. Empty if there are none.

    Runs of words would tell small edits apart better, but cost ten times as much.
    """
    blocks = page.blocks()[bool(page.title) :]
    sentences = ". ".join([block.text for block in blocks]).encode(errors="replace").split(b". ")
    hashes = sorted([crc32(each) for each in sentences if len(each) >= SENTENCE_BYTES], reverse=True)
    sketch = bytearray(SKETCH_BYTES)
    for value in hashes:  # the least of each bucket comes last
        sketch[value % SKETCH_BYTES] = value // SKETCH_BYTES % 255 + 1
    return sketch.hex() if hashes else ""


def resemblance(sketch: str, other: str) -> float:
    """About the share of their sentences that two pages both have."""
    pairs = [pair for pair in zip(bytes.fromhex(sketch), bytes.fromhex(other), strict=True) if any(pair)]
    return sum(one == two for one, two in pairs) / len(pairs)


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=5).hexdigest()
