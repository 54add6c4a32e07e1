"""Follows first the links whose words name the topic, and whose parents are about it."""

from urllib.parse import unquote

from tucuxi_scrapy.frontier.base import Frontier, Link
from tucuxi_scrapy.relevance.cohesion import Scorer
from tucuxi_scrapy.strategies.base import Parent, Strategy


class ConceptsFirst(Strategy):
    def __init__(self, scorer: Scorer) -> None:
        self._affinity = scorer.affinity

    def rank(self, parent: Parent, urls: list[str], frontier: Frontier) -> list[Link]:
        known, anchors, links = frontier.evidence(urls), parent.page.anchors(), []
        for url in urls:
            if (earlier := known.get(url, [0, 0.0, 0.0])) is None:
                continue
            words = f"{anchors[url].text} . {unquote(url.split('/', 3)[3]).replace('_', ' ')}"
            parents, total = earlier[0] + 1, earlier[1] + parent.score
            named = max(earlier[2], self._affinity(words))
            # The mean of the parents, as a hub links to everything.
            priority = total / (parents + 0.5) + 0.5 * named
            links.append(Link(url, priority, parent.link.depth + 1, parent.link.url, [parents, total, named]))
        return links
