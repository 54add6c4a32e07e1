"""The order of a wrapper crawl: likely record pages first, and then the next pages of an index."""

import re
from collections.abc import Iterable

from tucuxi_scrapy.frontier.base import Frontier, Link
from tucuxi_scrapy.strategies.base import CRAWL_COUNTERS

_is_paged = re.compile(r"(?<![a-z])(page|pagina|seite|p|pg|start|offset)[-_=/]?\d", re.IGNORECASE).search


class RecordsFirst:
    """Ranks a link by how often URLs of its kind have given records. The marked pages count as having."""

    def __init__(self, frontier: Frontier, example_urls: Iterable[str]) -> None:
        self._frontier = frontier
        self._example_kinds = {_kind(url) for url in example_urls if url.startswith("http")}

    def rank(self, parent: Link, urls: list[str]) -> list[Link]:
        kinds = {url: _kind(url) for url in urls}
        counts = self._frontier.counters(
            CRAWL_COUNTERS, [f"{n} {kind}" for kind in set(kinds.values()) for n in ("seen", "gave")]
        )
        links, depth = [], parent.depth + 1
        for url, kind in kinds.items():
            prior = 0.9 if kind in self._example_kinds else 0.3
            odds = (counts.get(f"gave {kind}", 0) + prior) / (counts.get(f"seen {kind}", 0) + 1)
            links.append(Link(url, max(odds, 0.4 if _is_paged(url) else 0) - depth / 1e6, depth, parent.url))
        return links

    def learn(self, url: str, *, gave_records: bool) -> None:
        self._frontier.increment_counters(
            CRAWL_COUNTERS, {f"seen {_kind(url)}": 1, f"gave {_kind(url)}": gave_records}
        )


def _kind(url: str) -> str:
    """The same for URLs that one template might make, whatever names and numbers they hold."""
    path, _, query = url.split("/", 3)[3].partition("?")
    *folders, name = path.split("/")
    first = re.sub(r".*\d.*", "*", folders[0]) if folders else ""
    names = sorted({parameter.partition("=")[0] for parameter in query.split("&")})
    return (
        f"{first} {len(folders)} {bool(name)} {name.partition('.')[2][-5:]} {bool(_is_paged(url))} {names}"[
            :200
        ]
    )
