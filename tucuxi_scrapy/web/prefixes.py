"""Parts of the web, as Heritrix's SURT prefixes name them. Scheme and letter case do not count."""

import re
from typing import NamedTuple

from tucuxi_scrapy.web.urls import host_of, normalise

_surt = re.compile(r"(?:https?://)?\(([^):]*)(:\d+)?,?(?:(\))(/.*)?)?", re.IGNORECASE).fullmatch
_has_scheme = re.compile(r"[a-zA-Z][a-zA-Z0-9+-]*:(?!\d+(?:[/?]|$))").match


class Prefix(NamedTuple):
    host: str  # with its port, if it has one; empty for the whole web
    path: str | None = None  # None takes in the subdomains, on any port

    def __str__(self) -> str:
        if self.path is not None:
            return self.host + self.path
        return f"{self.host} and its subdomains" if self.host else "the whole web"


def typed_url(text: str) -> str | None:
    """A URL as people type it, perhaps without a scheme."""
    return normalise(text if _has_scheme(text) else f"http://{text}")


def site_and_path(url: str) -> tuple[str, str]:
    _, _, site, path = url.lower().split("/", 3)
    return site.rstrip("."), f"/{path}"


def prefix_of_seed(url: str) -> Prefix:
    site, path = site_and_path(url.partition("?")[0])
    return Prefix(site, path[: path.rindex("/") + 1])


def parse_prefix(text: str) -> Prefix | None:
    """Reads a SURT prefix, a domain or the start of a URL."""
    if surt := _surt(text):
        labels, port, closed, path = surt.groups("")
        if not labels:
            return None if port or closed else Prefix("")
        text = ".".join(reversed(labels.rstrip(",").split(","))) + port + (path or "/" * len(closed))
    text = text.removeprefix("*").removeprefix(".")
    if not (url := typed_url(text)) or "" in host_of(url).rstrip(".").split("."):
        return None
    site, path = site_and_path(url)
    if path != "/" or text.endswith("/") or ":" in site:
        return Prefix(site, path + "?" * text.endswith("?"))
    return Prefix(site)


class PrefixSet:
    """Finds a prefix of a URL in a time that does not depend on the number of prefixes."""

    def __init__(self) -> None:
        self._domains: set[str] = set()
        self._paths: dict[str, dict[int, set[str]]] = {}  # by site and length

    def add(self, prefix: Prefix) -> None:
        if prefix.path is None:
            self._domains.add(prefix.host)
        else:
            self._paths.setdefault(prefix.host, {}).setdefault(len(prefix.path), set()).add(prefix.path)

    def find(self, site: str, path: str) -> tuple[str, str | None] | None:
        """The fields of a Prefix that covers the page. A plain tuple is quicker to make."""
        if site in self._paths:
            for length, paths in self._paths[site].items():
                if path[:length] in paths:
                    return site, path[:length]
        if domains := self._domains:
            domain = site.partition(":")[0].rstrip(".") if ":" in site else site
            while domain not in domains:
                if not domain:
                    return None
                domain = domain.partition(".")[2]
            return domain, None
        return None
