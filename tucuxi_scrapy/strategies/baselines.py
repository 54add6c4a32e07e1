"""The orders to compare with: one that knows nothing, and Shark-Search (Hersovici et al. 1998)."""

from hashlib import blake2b

from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.strategies.base import Parent, Strategy

DEPTH = 3  # irrelevant pages in a row whose links are still followed
DECAY = 0.5  # delta
ANCHOR_SHARE = 0.8  # beta
INHERITED_SHARE = 0.5  # gamma


class RandomOrder(Strategy):
    def rank(self, parent: Parent, urls: list[str]) -> list[Link]:
        return [parent.child(url, self._draw(url)) for url in urls]

    def _draw(self, url: str) -> float:
        """A hash has no state to resume or to share."""
        digest = blake2b(f"{self.options.random_seed} {url}".encode(), digest_size=6).digest()
        return int.from_bytes(digest) / 2**48


class SharkSearch(Strategy):
    """A link's evidence is its potential score, its inherited score and the depth that it has left."""

    def rank(self, parent: Parent, urls: list[str]) -> list[Link]:
        _, inherited, depth = parent.link.evidence or (0.0, 0.0, DEPTH)
        depth = DEPTH if parent.score >= self.threshold else depth - 1
        if depth < 0:
            return []
        inherited = DECAY * (parent.score or inherited)
        known, links = self.frontier.evidence(urls), []
        for url in urls:
            if (earlier := known.get(url, [0.0, 0.0, 0])) is not None:
                potential = INHERITED_SHARE * inherited + (1 - INHERITED_SHARE) * self._near(parent, url)
                evidence = [
                    round(max(pair), 4) for pair in zip(earlier, (potential, inherited, depth), strict=True)
                ]
                links.append(parent.child(url, evidence[0], evidence))
        return links

    def _near(self, parent: Parent, url: str) -> float:
        anchor = parent.anchors[url]
        named = self.affinity(anchor.text, parent.language)
        context = 1.0 if named else self.affinity(anchor.context, parent.language)
        return ANCHOR_SHARE * named + (1 - ANCHOR_SHARE) * context
