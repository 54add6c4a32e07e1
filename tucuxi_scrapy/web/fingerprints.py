"""What the pages of one generator have in common: the shape of their URLs, and their words."""

import re
from hashlib import blake2b
from urllib.parse import unquote_plus

from tucuxi_scrapy.web.calendars import DATE_WORDS
from tucuxi_scrapy.web.html import HtmlPage
from tucuxi_scrapy.web.urls import host_of

FACETS = 3  # parameters, from which a query is taken for a choice of filters
ID_LENGTH = 8  # from which a mix of letters and digits is an id, and no name such as "XK42"

_words = re.compile(r"[^\W_]+").findall
_digits = re.compile(r"\d+").sub
_ids = re.compile(r"(?<![a-z\d])(?:([a-z]{3,}+)\d++(?![a-z])|[a-z]*+\d[a-z\d]*+)", re.IGNORECASE).sub


def url_pattern(url: str) -> str:
    """The same for URLs that differ only in numbers, ids and the values of parameters."""
    path, _, query = url.partition("?")
    names = sorted(parameter.partition("=")[0] for parameter in query.split("&"))
    return _digest(_ids(r"\1#", f"{path}?{'&'.join(names) if len(names) < FACETS else '*'}"))


def text_fingerprint(page: HtmlPage, site: str) -> str:
    """The same for pages that differ only in numbers, dates, ids, order and the filters that they echo.

    One word, picture or link out of `site` that is a page's own gives it another fingerprint.
    """
    text = f"{page.title} {page.tree.body.text(separator=' ') if page.tree.body else ''}"
    words = set(_words(" ".join(set(text.lower().split()))))
    address = unquote_plus(page.url).lower()
    if page.url.count("&") + 1 >= FACETS:
        words.difference_update(_words(address.partition("?")[2]))
    echoed = set(_words(address))
    marks = {
        word if word.isalpha() else _digits("", word)
        for word in words
        if word.isalpha() or (len(word) < ID_LENGTH and word not in echoed)
    }
    pictures = [picture.attrs.sget("src") for picture in page.tree.tags("img")]
    exits = [link for link in page.links if not f".{host_of(link)}".endswith(f".{site}")]
    marks.update(url.partition("?")[0] for url in pictures + exits)
    return _digest(" ".join(sorted(marks - DATE_WORDS - {"", "st", "nd", "rd", "th"})))


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=5).hexdigest()
