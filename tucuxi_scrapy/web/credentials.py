"""What users give a crawl to get into a site. It stays in memory, and goes to that site alone."""

import re
from base64 import b64encode
from urllib.parse import unquote_to_bytes

from ada_url import URL

from tucuxi_scrapy.web.urls import origin_of

HIDDEN = "***@"

_hide_logins = re.compile(
    r"""(?<=://)[^/\s]*@
      | (?<=://)[^/\s:\[(]*:(?!\d+(?:[/?\#\s,;"]|$))(?:.*@|\S*)  # a password with a / or a space in it
      | (?<!\S)[^\s/:@]+:[^\s/]+@  # without a scheme
    """,
    re.VERBOSE,
).sub


def without_logins(text: str) -> str:
    """Typed text as it may be shown or stored, even where its URLs are not valid."""
    return _hide_logins(HIDDEN, text)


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
