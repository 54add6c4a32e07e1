"""The order that knows nothing, for comparison."""

from hashlib import blake2b

from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.strategies.base import Parent, Strategy


class RandomOrder(Strategy):
    def rank(self, parent: Parent, urls: list[str]) -> list[Link]:
        return [parent.child(url, self._draw(url)) for url in urls]

    def _draw(self, url: str) -> float:
        """A hash has no state to resume or to share."""
        digest = blake2b(f"{self.options.random_seed} {url}".encode(), digest_size=6).digest()
        return int.from_bytes(digest) / 2**48
