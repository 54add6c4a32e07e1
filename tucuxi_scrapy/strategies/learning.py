"""What the strategies that learn have in common."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from zlib import crc32

from tucuxi_scrapy.frontier.base import Evidence, Link, queue_of
from tucuxi_scrapy.strategies.base import CRAWL_COUNTERS, Parent, Strategy

WORD_BUCKETS = 2**16  # words share this many learned, however long the crawl
REVIEW_EVERY = 4  # pages
REVIEW_LINKS = 48
LEAST_CHANGE = 0.02  # of a score or a priority, that is worth storing
RECONSIDERED_HOSTS = 50
LEAST_RECONSIDERED, RECONSIDERED_BY_CHANGE = 300, 5  # links
RECONSIDERED_LINKS = 5000  # at once; later reviews reach the others


def bucket(word: str) -> int:
    return crc32(word.encode()) % WORD_BUCKETS


def page_number(url: str) -> int:
    """Stands for a page in evidence. A rare clash only blurs a hint."""
    return crc32(url.encode())


class Learner(Strategy):
    """Keeps evidence on each link, and ranks a few waiting links anew as it learns what evidence is worth."""

    _unreviewed = 0

    @abstractmethod
    def gather(self, parent: Parent, earlier: dict[str, Evidence], siblings: list[float]) -> list[Evidence]:
        """Adds what the page says to each link's earlier evidence, which is empty for a new link.

        `siblings` are the scores of the pages that it links to and that have been fetched.
        """

    @abstractmethod
    def judge(self, evidence: Sequence[Evidence]) -> list[float]:
        """The priority of each link, by what has been learned so far."""

    @abstractmethod
    def study(self, link: Link, score: float) -> None:
        """Learns from a visited link. A seed has no evidence."""

    def rank(self, parent: Parent, urls: list[str]) -> list[Link]:
        known = self.frontier.evidence(urls)
        earlier = {url: evidence for url in urls if (evidence := known.get(url, [])) is not None}
        scores = self.frontier.counters(
            CRAWL_COUNTERS, [_score_key(url) for url in urls if url not in earlier]
        )
        gathered = self.gather(parent, earlier, list(scores.values()))
        return list(map(parent.child, earlier, self.judge(gathered), gathered))

    def learn(self, link: Link, score: float) -> None:
        self.frontier.increment_counters(CRAWL_COUNTERS, {_score_key(link.url): score})
        self.study(link, score)
        self._unreviewed = (self._unreviewed + 1) % REVIEW_EVERY
        if not self._unreviewed:
            self._review(queue_of(link.url), REVIEW_LINKS)

    def reconsider(self, scores: Mapping[str, float]) -> None:
        known = self.frontier.counters(CRAWL_COUNTERS, map(_score_key, scores))
        steps, changes = dict[str, float](), dict[str, tuple[float, float]]()
        for url, new in scores.items():
            if (old := known.get(key := _score_key(url))) is None:  # `rescore` ranked its links
                steps[key] = new
            elif abs(new - old) > LEAST_CHANGE:
                steps[key], changes[url] = new - old, (old, new)
        self.frontier.increment_counters(CRAWL_COUNTERS, steps)
        self.restudy(changes)
        hosts = Counter(map(queue_of, changes)).most_common(RECONSIDERED_HOSTS)
        count = min(LEAST_RECONSIDERED + RECONSIDERED_BY_CHANGE * len(changes), RECONSIDERED_LINKS)
        for host, _ in hosts:
            self._review(host, count // len(hosts))

    def restudy(self, changes: Mapping[str, tuple[float, float]]) -> None:
        """Learns from pages whose score has changed: the old one and the new one, by URL."""

    def _review(self, host: str, count: int) -> None:
        links = self.frontier.review(host, count)
        judged = zip(links, self.judge([link.evidence or [] for link in links]), strict=True)
        self.frontier.add(
            [link._replace(priority=new) for link, new in judged if abs(new - link.priority) > LEAST_CHANGE]
        )


def _score_key(url: str) -> str:
    return f"score {page_number(url)}"
