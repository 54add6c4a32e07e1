"""The passwords and headers that users give a crawl. They stay in memory, and no message quotes them."""

import re
from base64 import b64encode
from pathlib import Path
from urllib.parse import unquote_to_bytes

from ada_url import URL

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.urls.hosts import is_internal_host
from tucuxi_scrapy.web.urls.normalising import host_of, normalise, origin_of

HIDDEN = "***@"
HIDDEN_VALUE = "=***"

_hide_logins = re.compile(
    r"""(?<=://)[^/\s]*@
      | (?<=://)[^/\s:\[(]*:(?!\d+(?:[/?\#\s,;"]|$))(?:.*@|\S*)  # a password with a / or a space in it
      | (?<!\S)[^\s/:@]+:[^\s/]+@  # without a scheme
    """,
    re.VERBOSE,
).sub

_hide_valid_logins = re.compile(r'(?<=://)[^/\s"<>]*@').sub
# A short value of ?key= or ?code= is more likely to name a page than to open it. Escapes are of a nested URL.
_hide_parameters = re.compile(
    r"""(?:(?<=[?&;\#])|(?<=%3F|%26))
    (?!(?:citekey|compass|bypass|(?:product|bar|post|zip)_?code)=)
    ([\w.-]{0,40}(?:
        token|secret|pass(?:word|wd)?|pwd|signature|credential|api[_-]?key|jwt
      | (?:key|sig|auth|code|sid|sess(?:ion)?[_-]?(?:id)?)(?=[^\s&;\#"<>]{13})
    ))(?:=|%3D)[^\s&;\#"<>\\]+""",
    re.VERBOSE | re.IGNORECASE,
).sub

_plain_spaces = re.compile(r"[^\S\r\n]").sub  # text copied from a web page has no-break spaces
_host_line = re.compile(r"\[\s*(https?://)?([^\s/*@]+)/?\s*\]", re.IGNORECASE).fullmatch
_header_line = re.compile(r"([\w!#$%&'*+.^`|~-]+)\s*:\s*([^\x00-\x1f\x7f]*)", re.ASCII).fullmatch


def without_logins(text: str) -> str:
    """Typed text as it may be shown or stored, even where its URLs are not valid."""
    return _hide_logins(HIDDEN, text)


def without_secrets(text: str) -> str:
    """Text, JSON or HTML whose URLs have no logins, and no parameters that look like keys."""
    return _hide_parameters(rf"\1{HIDDEN_VALUE}", _hide_valid_logins(HIDDEN, text))


class Credentials:
    """Secret headers, by the origin that may see them."""

    def __init__(self) -> None:
        self._headers: dict[str, dict[str, dict[str, str]]] = {}  # by origin, and then by folder

    def add_login(self, typed: str, url: str) -> None:
        """Takes the user name and password, if any, from a URL as it was typed. `url` is its normal form."""
        parts = URL(typed) if URL.can_parse(typed) else None
        if parts and (parts.username or parts.password):
            login = unquote_to_bytes(f"{parts.username}:{parts.password}")
            self.add(url, {"Authorization": f"Basic {b64encode(login).decode()}"})

    def add(self, url: str, headers: dict[str, str]) -> None:
        """The first headers of an origin serve all of it. Others serve the folder of their URL."""
        origin = origin_of(url)
        folders = self._headers.setdefault(origin, {"/": headers})
        if folders["/"] != headers:
            folders[url.removeprefix(origin).partition("?")[0].rpartition("/")[0] + "/"] = headers

    def update(self, other: "Credentials") -> None:
        self._headers |= other._headers

    def headers_for(self, url: str) -> dict[str, str]:
        """What was given for a site's http goes to its https too, where both are on their usual ports."""
        origin = origin_of(url)
        folders = self._headers.get(origin)
        if not folders and not origin.rpartition(":")[2].isdigit():
            folders = self._headers.get(origin.replace("https:", "http:", 1))
        if not folders:
            return {}
        return folders[max(filter(url.removeprefix(origin).startswith, folders), key=len)]

    def __bool__(self) -> bool:
        return bool(self._headers)


def read_headers(path: Path) -> Credentials:
    by_origin: dict[str, dict[str, str]] = {}
    origins: list[str] = []
    for number, line in enumerate(map(str.strip, _plain_spaces(" ", read_text(path)).splitlines()), 1):
        if not line or line.startswith("#"):
            continue
        if (host := _host_line(line)) and (origins := _origins(*host.groups())):
            continue
        if not (origins and (header := _header_line(line))):
            raise InputError(
                f"Line {number} of {path} cannot be read; "
                "write a host as [example.org], and below it each header as Name: value."
            )
        for origin in origins:
            by_origin.setdefault(origin, {})[header[1].title()] = header[2]
    if not by_origin:
        raise InputError(f"{path} has no headers; write [example.org], and below it Name: value.")
    credentials = Credentials()
    for origin, headers in by_origin.items():
        credentials.add(f"{origin}/", headers)
    return credentials


def _origins(scheme: str | None, host: str) -> list[str]:
    """Unless the user asks for it, no secret crosses the internet unencrypted."""
    if not (url := normalise(f"{scheme or 'https://'}{host}/")):
        return []
    plain = normalise(f"http://{host}/") if not scheme and is_internal_host(host_of(url)) else None
    return [origin_of(each) for each in (url, plain) if each]
