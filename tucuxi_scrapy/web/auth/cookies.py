"""The user's cookies, as browsers export them and as their sites renew them. No message quotes one."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from email.message import Message
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from io import BytesIO
from pathlib import Path
from typing import Annotated
from urllib.request import Request
from urllib.response import addinfourl

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.urls.hosts import registered_domain
from tucuxi_scrapy.web.urls.normalising import host_of

logger = logging.getLogger(__name__)

HTTP_ONLY = "#HttpOnly_"
NETSCAPE_HEADING = "# Netscape HTTP Cookie File"
ADVICE = "export the cookies again, as cookies.txt or JSON"

_OneLine = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]*$")]
_NETSCAPE_FIELDS = "domain", "subdomains", "path", "secure", "expires", "name", "value"

# Or a cookie for one host would go to its subdomains too.
_POLICY = DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)


class BrowserCookie(BaseModel):
    """With the names that extensions, Playwright and Selenium give its fields."""

    model_config = ConfigDict(validate_by_name=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    name: _OneLine
    value: _OneLine = Field(repr=False)
    domain: str = Field(pattern=r"^[^\s/]+$")
    path: str = "/"
    secure: bool = False
    http_only: bool = Field(default=False, validation_alias="httpOnly")
    host_only: bool | None = Field(default=None, validation_alias="hostOnly")
    expires: float | None = Field(
        default=None, allow_inf_nan=False, validation_alias=AliasChoices("expirationDate", "expiry")
    )

    @property
    def host(self) -> str:
        return self.domain.lower().strip(".[]")

    @property
    def has_subdomains(self) -> bool:
        return self.domain.startswith(".") if self.host_only is None else not self.host_only

    @property
    def ends_at(self) -> int | None:
        """None for one that lasts as long as the browser is open, which files write as 0 or -1."""
        return int(self.expires) if self.expires and self.expires > 0 else None


def read_cookies(path: Path) -> list[BrowserCookie]:
    """A browser exports the cookies of all sites, so one that cannot be read does not spoil the rest."""
    text = read_text(path)
    entries = _from_json(text, path) if text.lstrip().startswith(("[", "{")) else _from_netscape(text)
    cookies, unread = [], []
    for place, entry in entries:
        try:
            cookies.append(BrowserCookie.model_validate(entry))
        except ValueError:
            unread.append(f"{place} of {path} is not a cookie with a domain, a name and a value")
    if not cookies:
        raise InputError(f"{unread[0] if unread else f'{path} has no cookies'}; sign in, and {ADVICE}.")
    if unread:
        logger.warning("%s. Left out: %d of %d.", unread[0], len(unread), len(unread) + len(cookies))
    return cookies


def as_netscape(cookies: Iterable[BrowserCookie]) -> str:
    lines = [NETSCAPE_HEADING]
    for cookie in cookies:
        domain = HTTP_ONLY * cookie.http_only + "." * cookie.has_subdomains + cookie.host
        subdomains, secure = str(cookie.has_subdomains).upper(), str(cookie.secure).upper()
        fields = domain, subdomains, cookie.path, secure, str(cookie.ends_at or 0), cookie.name, cookie.value
        lines.append("\t".join(fields))
    return "\n".join(lines) + "\n"


def _from_json(text: str, path: Path) -> Iterator[tuple[str, object]]:
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not valid JSON; {ADVICE}.") from None
    entries = entries.get("cookies") if isinstance(entries, dict) else entries
    if not isinstance(entries, list):
        raise InputError(f"{path} has no list of cookies; {ADVICE}.")
    for number, entry in enumerate(entries, 1):
        yield f"Entry {number}", entry


def _from_netscape(text: str) -> Iterator[tuple[str, object]]:
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        bare = line.removeprefix(HTTP_ONLY)
        if not bare or bare.startswith("#"):
            continue
        # An editor may have turned the tabs into spaces, and an empty value leaves no last field.
        fields = [field.strip() for field in bare.split("\t" if "\t" in bare else None, 6)]
        entry: dict[str, object] = dict(zip(_NETSCAPE_FIELDS, [*fields, ""], strict=False))
        entry["host_only"] = {"true": False, "false": True}.get(str(entry["subdomains"]).lower(), "invalid")
        entry |= {"expires": entry.get("expires") or None, "http_only": bare != line}
        yield f"Line {number}", entry


class SiteJars:
    """A jar for each registered domain, so that no site can set or get another's cookie."""

    def __init__(self, cookies: Iterable[BrowserCookie]) -> None:
        self._jars = defaultdict[str, CookieJar](lambda: CookieJar(_POLICY))
        for cookie in cookies:
            self._jars[registered_domain(cookie.host)].set_cookie(_for_jar(cookie))
        self.given_sites = frozenset(self._jars)

    def header_for(self, url: str) -> str:
        """The Cookie header, with a character for each byte."""
        self.jar_for(url).add_cookie_header(request := Request(url))
        return request.get_header("Cookie", "")

    def renew(self, url: str, set_cookies: Iterable[str]) -> None:
        """Takes a response's Set-Cookie headers."""
        jar, headers = self.jar_for(url), Message()
        for value in set_cookies:
            headers["Set-Cookie"] = value
        jar.extract_cookies(addinfourl(BytesIO(), headers, url), Request(url))  # type: ignore[arg-type]

    def jar_for(self, url: str) -> CookieJar:
        return self._jars[registered_domain(host_of(url))]


def _for_jar(cookie: BrowserCookie) -> Cookie:
    host = f"[{cookie.host}]" if ":" in cookie.host else cookie.host
    is_wide = cookie.has_subdomains and "." in host
    # The library's name for a host with no dot ends in .local.
    domain = f".{host}" if is_wide else host if "." in host else f"{host}.local"
    name, value = (text.encode().decode("latin-1") for text in (cookie.name, cookie.value))
    return Cookie(
        version=0,
        name=name or value,
        value=value if name else None,
        port=None,
        port_specified=False,
        domain=domain,
        domain_specified=is_wide,
        domain_initial_dot=is_wide,
        path=cookie.path or "/",
        path_specified=True,
        secure=cookie.secure,
        expires=cookie.ends_at,
        discard=False,
        comment=None,
        comment_url=None,
        rest={"HttpOnly": ""} if cookie.http_only else {},
    )
