"""Where a crawl starts, kept so that millions of seeds take little room."""

import re

from tucuxi_scrapy.utils.compact import HashSet, PackedLines
from tucuxi_scrapy.web.auth.credentials import Credentials
from tucuxi_scrapy.web.urls.normalising import host_of, route_of
from tucuxi_scrapy.web.urls.prefixes import FolderSet, Prefix, typed_url

_SUFFIXES = "txt|text|csv|tsv|lst|list|seeds|urls|dat|jsonl?|xlsx?|xml|gz"
_LABEL = r"[^\W_](?:[\w-]|[^\0-\x7f\s])*+"  # combining marks are no \w
# Without a scheme, only a dot or a port tells a host from any other word, and from a number or a file.
_looks_like_url = re.compile(
    rf"""https?://
      | (?: (?:{_LABEL}\.)++(?!(?:{_SUFFIXES})$|\d){_LABEL}
          | (?:{_LABEL}\.){{2,}}+ | \d+(?:\.\d+){{3}} | \[[\da-f:.]+\] | localhost | (?!\d){_LABEL}(?=:\d)
        )(?::\d+)?(?:[/?\#]|$)""",
    re.IGNORECASE | re.VERBOSE,
).match
_is_usual = re.compile(r"(?:https?://)?+(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++/?").fullmatch


class Seeds:
    def __init__(self) -> None:
        self.urls = PackedLines()  # in the order given, and not always distinct
        self.folders = FolderSet()
        self.trusted_hosts = HashSet()  # the user answers for these, so they may be private
        self.accept: list[Prefix] = []
        self.reject: list[Prefix] = []
        self.credentials = Credentials()
        self.is_foreign = False  # the list came from a public host
        self.file_version: object = None  # of the file that was read
        self._known = HashSet()

    def add(self, urls: list[str], *, trusted: bool = True) -> None:
        self.urls.extend(urls)
        self._known.update(urls)
        self.folders.update(urls)
        if trusted:
            self.trusted_hosts.update(map(host_of, urls))

    def rules(self) -> dict[str, object]:
        """As a job stores them."""
        return {"accept": self.accept, "reject": self.reject, "is_foreign": self.is_foreign}

    def __contains__(self, url: str) -> bool:
        return url in self._known


def seed_url(word: str) -> str | None:
    if not _looks_like_url(word):
        return None
    if _is_usual(word):  # a site's name, as in most long lists, needs no parser
        return ("" if ":" in word else "http://") + word.removesuffix("/") + "/"
    return (url := typed_url(word)) and url + route_of(word)
