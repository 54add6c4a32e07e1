"""Extra headers, under the hosts that get them. No message quotes the file's text, which is secret."""

import re
from pathlib import Path

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.addresses import is_internal_host
from tucuxi_scrapy.web.credentials import Credentials
from tucuxi_scrapy.web.urls import host_of, normalise, origin_of

_host_line = re.compile(r"\[\s*(https?://)?([^\s/*@]+)/?\s*\]", re.IGNORECASE).fullmatch
_header_line = re.compile(r"([\w!#$%&'*+.^`|~-]+)\s*:\s*([^\x00-\x1f\x7f]*)", re.ASCII).fullmatch


def read_headers(path: Path) -> Credentials:
    by_origin: dict[str, dict[str, str]] = {}
    origins: list[str] = []
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), 1):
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
