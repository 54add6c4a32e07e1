"""How much of the web a seed brings into the scope when it redirects, or lists other pages.

A whole site that has moved is crawled whole. One page of a host that many share, such as a club's page on a
social network, brings in only itself and what lies below it.
"""

import re
from typing import NamedTuple

from tucuxi_scrapy.web.urls.hosts import registered_domain
from tucuxi_scrapy.web.urls.normalising import host_of, origin_of

_LANGUAGE = r"[a-z]{2}(?:[-_][a-z]{2,4})?"
_INDEX = r"(?:index|default|home|homepage|main|start|welcome|main_page)(?:[._-][a-z]{2})?(?:\.\w{2,5})?"
_is_home = re.compile(
    rf"(?:/{_LANGUAGE}){{0,2}}(?:/{_LANGUAGE}\.html?|/{_INDEX}|/wiki/main_page)*/?"
).fullmatch
_is_index = re.compile(rf"(?:{_INDEX})?").fullmatch
_names_member = re.compile(r"(?:^|&)(?:u|id|[ugp]id|(?:user|profile|member|group|account|blog)\w*)=").search

PAGE = "page "  # marks a `Reach` in a log


class Reach(NamedTuple):
    url: str
    is_page: bool = False  # with what lies below it; or else all of the URL's folder

    def __str__(self) -> str:
        return PAGE * self.is_page + self.url

    @classmethod
    def parse(cls, entry: str) -> "Reach":
        return cls(entry.removeprefix(PAGE), entry.startswith(PAGE))


def reach_of_redirects(chain: list[str]) -> Reach:
    """`chain` runs from a seed to the latest target. Where it first came to the target's site decides."""
    seed, target = chain[0], chain[-1]
    arrival = next(url for url in chain if site_of(url) == site_of(target))
    folder = _folder(seed) if _keeps_owner(seed, arrival) else _folder_on_arrival(seed, arrival)
    if folder == "/" or (folder and _is_at_home(arrival) and _is_at_home(target)):
        return Reach(f"{origin_of(target)}/")
    if folder and (_folder(target).startswith(folder) or _is_own_folder(target, folder)):
        return Reach(target)
    return Reach(
        target, is_page=not (_is_own_folder(target, "") and _path(target).startswith(_path(arrival)))
    )


def reaches_of_sitemap(listing: str, urls: list[str]) -> list[Reach]:
    """The pages that a sitemap or feed lists on its own domain count as seeds.

    One that lists none there is kept for another site, as by a feed service, and stands for just its pages.
    """
    domains = {url: registered_domain(host_of(url)) for url in urls}
    home = registered_domain(host_of(listing))
    if home not in domains.values():
        return [Reach(url, is_page=True) for url in urls]
    return [Reach(url) for url in urls if domains[url] == home and _port(url) in ("", _port(listing))]


def site_of(url: str) -> str:
    return host_of(url).removeprefix("www.")


def _keeps_owner(seed: str, url: str) -> bool:
    """As from example.org to portal.example.org or example.com, but not from club.example.org."""
    old, new = site_of(seed), site_of(url)
    if f".{new}".endswith(f".{old}"):
        return True
    return old.split(".")[0] == new.split(".")[0] and all(
        registered_domain(site) == site for site in (old, new)
    )


def _folder_on_arrival(seed: str, url: str) -> str | None:
    """The folder that has taken the place of the seed's; None if only a page has."""
    if _is_at_home(url):
        return "/"
    return _folder(url) if _path(url) == _path(seed) != "/" or _is_own_folder(url, "") else None


def _is_own_folder(url: str, old_folder: str) -> bool:
    """Whether the URL stands for its folder, and that is no parent of the old one, with others in it."""
    folder, query = _folder(url), url.partition("?")[2]
    if folder == "/" or _names_member(query.lower()) or old_folder.startswith(folder):
        return False
    return bool(old_folder) or folder.startswith("/~") or bool(_is_index(_path(url).removeprefix(folder)))


def _is_at_home(url: str) -> bool:
    return bool(_is_home(_path(url))) and not _names_member(url.partition("?")[2].lower())


def _path(url: str) -> str:
    return url.removeprefix(origin_of(url)).partition("?")[0].lower()


def _folder(url: str) -> str:
    return _path(url).rpartition("/")[0] + "/"


def _port(url: str) -> str:
    return origin_of(url).rpartition(host_of(url))[2].lstrip("]")
