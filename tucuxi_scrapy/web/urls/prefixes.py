"""Parts of the web, as Heritrix's SURT prefixes name them. Scheme and letter case do not count."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tucuxi_scrapy.utils.compact import HashSet
from tucuxi_scrapy.web.urls.normalising import host_of, normalise

_surt = re.compile(r"(?:https?://)?\(([^):]*)(:\d+)?,?(?:(\))(/.*)?)?", re.IGNORECASE).fullmatch
_has_scheme = re.compile(r"[a-zA-Z][a-zA-Z0-9+-]*:(?!\d+(?:[/?]|$))").match


class Prefix(NamedTuple):
    host: str  # with any port; empty for the whole web. A * stands for the rest of its first label
    path: str | None = None  # None takes in the subdomains, on any port

    def __str__(self) -> str:
        if self.path is not None:
            return self.host + self.path
        return f"{self.host} and its subdomains" if self.host else "the whole web"


def typed_url(text: str) -> str | None:
    """A URL as people type it, perhaps without a scheme."""
    return normalise(text if _has_scheme(text) else f"http://{text}")


def site_and_path(url: str) -> tuple[str, str]:
    _, _, site, path = url.partition("#")[0].lower().split("/", 3)
    return site.rstrip("."), f"/{path}"


def parse_prefix(text: str) -> Prefix | None:
    """Reads a SURT prefix, a domain, or a URL, which stands for its folder."""
    if not (surt := _surt(text)):
        prefix = _literal_prefix(text)
        return prefix and prefix._replace(path=prefix.path and _folder(prefix.path))
    labels, port, closed, path = surt.groups("")
    if not labels:
        return None if port or closed else Prefix("")
    host = ".".join(reversed(labels.rstrip(",").split(",")))
    if not (prefix := _literal_prefix(host + port + (path or "/" * len(closed)))):
        return None
    if prefix.path is None and not labels.endswith(","):  # its last label may go on
        start, dot, domain = prefix.host.partition(".")
        return Prefix(f"{start}*{dot}{domain}")
    return prefix


def _literal_prefix(text: str) -> Prefix | None:
    text = text.removeprefix("*").removeprefix(".")
    if not (url := typed_url(text)) or "" in host_of(url).rstrip(".").split("."):
        return None
    site, path = site_and_path(url)
    if path != "/" or text.endswith("/") or ":" in site:
        return Prefix(site, path + "?" * text.endswith("?"))
    return Prefix(site)


def _folder(path: str) -> str:
    return path.partition("?")[0].rpartition("/")[0] + "/"


class PrefixSet:
    """Finds a prefix of a URL in a time that does not depend on the number of prefixes."""

    def __init__(self, prefixes: Iterable[Prefix]) -> None:
        self._domains: set[str] = set()
        self._label_starts: dict[str, list[str]] = {}  # by the domain above them
        self._paths: dict[str, dict[int, set[str]]] = {}  # by site and length
        for host, path in prefixes:
            if path is not None:
                self._paths.setdefault(host, {}).setdefault(len(path), set()).add(path)
            elif "*" in host:
                start, _, domain = host.partition("*")
                self._label_starts.setdefault(domain.removeprefix("."), []).append(start)
            else:
                self._domains.add(host)

    def has_paths_on(self, site: str) -> bool:
        return site in self._paths

    def find(self, site: str, path: str) -> tuple[str, str | None] | None:
        """The fields of a Prefix that covers the page. A plain tuple is quicker to make."""
        if site in self._paths:
            for length, paths in self._paths[site].items():
                if path[:length] in paths:
                    return site, path[:length]
        domains, label_starts = self._domains, self._label_starts
        if domains or label_starts:
            domain = site.partition(":")[0].rstrip(".") if ":" in site else site
            while domain not in domains:
                if not domain:
                    return None
                label, dot, domain = domain.partition(".")
                if domain in label_starts and (
                    start := next(filter(label.startswith, label_starts[domain]), "")
                ):
                    return f"{start}*{dot}{domain}", None
            return domain, None
        return None


class FolderSet:
    """The folders of URLs. Unlike a PrefixSet, it has room for millions."""

    def __init__(self) -> None:
        self._folders = HashSet()
        self._deepest = 0

    def update(self, urls: Iterable[str]) -> None:
        folders = {site + _folder(path) for site, path in map(site_and_path, urls)}
        self._folders.update(folders)
        self._deepest = max([self._deepest, *(folder.count("/") for folder in folders)])

    def find(self, site: str, path: str) -> tuple[str, str] | None:
        """As `PrefixSet.find`."""
        end = 0
        for _ in range(self._deepest):
            if not (end := path.find("/", end) + 1):
                break
            if site + path[:end] in self._folders:
                return site, path[:end]
        return None
