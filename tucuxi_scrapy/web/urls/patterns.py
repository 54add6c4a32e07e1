"""The arguments `include` and `exclude`: patterns with `*`, matched against URLs as people read them."""

import re
import unicodedata
from urllib.parse import unquote

from ada_url import idna_to_unicode

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.web.auth.credentials import without_logins

NOT_INCLUDED = "it matches no include pattern"

# An escaped "%", "/", "?" or the like means something other than the character, so it stays escaped.
_escapes = re.compile(r"(%(?:2[356bf]|3[df]))|(?:%(?!2[356bf]|3[df])[0-9a-f]{2})++|%", re.IGNORECASE).sub
_origin = re.compile(r"(?:http[s*]*+|\*)://[^/*]*+", re.IGNORECASE).match
_has_valid_start = re.compile(r"[/*]|https?(?:://|\*)", re.IGNORECASE).match
_is_list_with_commas = re.compile(r"[,;](?:/|\*[^*]|https?:|$)").search


class UrlPattern:
    def __init__(self, text: str) -> None:
        self.text = text
        if origin := _origin(text):
            text = origin[0].lower() + (text[origin.end() :] or "/")
        self._is_path = text.startswith("/")
        self._pieces = [_readable(piece) for piece in text.split("*")]

    def matches(self, origins: list[str], path: str) -> bool:
        if self._is_path:
            return self._matches(path)
        return any(self._matches(origin + path) for origin in origins)

    def _matches(self, text: str) -> bool:
        """The first place of each piece is as good as any later one, so the text is read once."""
        if len(self._pieces) == 1:
            return text == self._pieces[0]
        first, *middle, last = self._pieces
        position, end = len(first), len(text) - len(last)
        if position > end or not (text.startswith(first) and text.endswith(last)):
            return False
        for piece in middle:
            if (position := text.find(piece, position, end)) < 0:
                return False
            position += len(piece)
        return True


class UrlPatterns:
    def __init__(self, include: str | None = None, exclude: str | None = None) -> None:
        self._include = [_checked(word, "include") for word in (include or "").split()]
        self._exclude = [_checked(word, "exclude") for word in (exclude or "").split()]

    def __bool__(self) -> bool:
        return bool(self._include or self._exclude)

    def exclusion(self, url: str) -> str | None:
        """Why `exclude` forbids a normalised URL, if it does."""
        pattern = _first_match(self._exclude, url)
        return pattern and f"it matches the exclude pattern {pattern}"

    def refusal(self, url: str) -> str | None:
        """Why `exclude` or `include` forbids a normalised URL, if one does."""
        if reason := self.exclusion(url):
            return reason
        return NOT_INCLUDED if self._include and not _first_match(self._include, url) else None


def _first_match(patterns: list[UrlPattern], url: str) -> str | None:
    if not patterns:
        return None
    scheme, _, host, path = url.split("/", 3)
    hosts = [host]
    if "xn--" in host:
        name, colon, port = host.partition(":")
        hosts.append(idna_to_unicode(name) + colon + port)
    origins, path = [f"{scheme}//{each}" for each in hosts], _readable(f"/{path}")
    return next((pattern.text for pattern in patterns if pattern.matches(origins, path)), None)


def _readable(text: str) -> str:
    """The same for "é", "%C3%A9", "%c3%a9" and an "e" with a combining accent."""
    return unicodedata.normalize("NFC", _escapes(_unescaped, text))


def _unescaped(found: re.Match[str]) -> str:
    if found[0] == "%":
        return "%25"
    return found[1].upper() if found[1] else unquote(found[0], errors="surrogateescape")


def _checked(word: str, argument: str) -> UrlPattern:
    """A pattern that can match nothing would go unnoticed, while the crawl fetched what it was to leave."""
    if _is_list_with_commas(word):
        problem = "looks like a list; separate patterns by spaces, and write a comma in one as %2C"
    elif not _has_valid_start(word) or "\\" in word:
        problem = "can match no URL; begin it with /, * or https://, and use * for any characters"
    elif without_logins(word) != word:
        problem = "has a password, which URLs are matched without; leave that out"
    else:
        return UrlPattern(word)
    raise InputError(f"The {argument} pattern {without_logins(word)[:200]!r} {problem}.")
