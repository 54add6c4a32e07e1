"""Cookies as browsers export them. No message quotes a file's text, which is secret."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.files import read_text

HTTP_ONLY = "#HttpOnly_"
NETSCAPE_HEADING = "# Netscape HTTP Cookie File"
ADVICE = "export the cookies again, as cookies.txt or JSON"

_OneLine = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]*$")]
_NETSCAPE_FIELDS = "domain", "subdomains", "path", "secure", "expires", "name", "value"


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
    text = read_text(path)
    read = _from_json if text.lstrip().startswith(("[", "{")) else _from_netscape
    cookies = list(read(text, path))
    if not cookies:
        raise InputError(f"{path} has no cookies; sign in, and {ADVICE}.")
    return cookies


def as_netscape(cookies: Iterable[BrowserCookie]) -> str:
    lines = [NETSCAPE_HEADING]
    for cookie in cookies:
        domain = HTTP_ONLY * cookie.http_only + "." * cookie.has_subdomains + cookie.host
        subdomains, secure = str(cookie.has_subdomains).upper(), str(cookie.secure).upper()
        fields = domain, subdomains, cookie.path, secure, str(cookie.ends_at or 0), cookie.name, cookie.value
        lines.append("\t".join(fields))
    return "\n".join(lines) + "\n"


def _from_json(text: str, path: Path) -> Iterator[BrowserCookie]:
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{path} is not valid JSON; {ADVICE}.") from None
    entries = entries.get("cookies") if isinstance(entries, dict) else entries
    if not isinstance(entries, list):
        raise InputError(f"{path} has no list of cookies; {ADVICE}.")
    for number, entry in enumerate(entries, 1):
        yield _checked(entry, f"Entry {number} of {path}")


def _from_netscape(text: str, path: Path) -> Iterator[BrowserCookie]:
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        bare = line.removeprefix(HTTP_ONLY)
        if not bare or bare.startswith("#"):
            continue
        # An editor may have turned the tabs into spaces, and an empty value leaves no last field.
        fields = [field.strip() for field in bare.split("\t" if "\t" in bare else None, 6)]
        entry: dict[str, object] = dict(zip(_NETSCAPE_FIELDS, [*fields, ""], strict=False))
        entry["host_only"] = {"true": False, "false": True}.get(str(entry["subdomains"]).lower(), "invalid")
        entry |= {"expires": entry.get("expires") or None, "http_only": bare != line}
        yield _checked(entry, f"Line {number} of {path}")


def _checked(entry: object, place: str) -> BrowserCookie:
    try:
        return BrowserCookie.model_validate(entry)
    except ValueError:
        raise InputError(f"{place} is not a cookie with a domain, a name and a value; {ADVICE}.") from None
