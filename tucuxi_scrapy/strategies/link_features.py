"""What the default strategy notes about a waiting link."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from tucuxi_scrapy.relevance.scorers import AnchorMeaning
from tucuxi_scrapy.strategies.learning import bucket

MOST_WORDS = 6
MOST_PARENTS = 3
MOST_CHARACTERS = 80  # of a link's text
_LONGEST_PATH = 200
_LEAST_GENERAL = 0.45
_find_words = re.compile(r"[^\W\d_]{2,}").findall


class LinkFeatures(NamedTuple):
    """A link's evidence. A score of 0.5 is one at the threshold."""

    votes: float = 0.0  # its parents; a menu that repeats it counts for little
    scores: float = 0.0  # the sum of their scores, by vote
    best: float = 0.0  # the highest of those
    relevant: float = 0.0  # the votes of the relevant ones
    share: float = 0.0  # as `scores`, but less from a page with many links
    trail: float = 0.0  # the best score on the way here, fading with each step
    hubs: float = 0.0  # the sum, by vote, of how far the parents' anchors name the topic
    siblings_score: float = 0.0  # the sum, by vote, of the mean score of the parents' fetched links
    named: float = 0.0  # how surely an anchor or the URL names the topic
    context: float = 0.0  # the sum, by vote, of the same for the text round the anchors
    in_menu: int = 1  # 0 once it has been seen outside one
    words: Sequence[int] = ()  # of its first anchor and its URL
    parents: Sequence[int] = ()  # the best, and the latest
    text: str = ""  # for the embedding model; empty while the link has not seemed worth its time
    on_seed: int = 0

    def features(self, drift: float, meaning: AnchorMeaning) -> tuple[float, ...]:
        """In the order of `PRIOR`. Means work better than maxima, as a hub links to everything.

        `drift` is how far its parents' scores have moved since they were fetched.
        """
        votes = self.votes + 0.5
        mean = min(max((self.scores + drift * self.votes) / votes, 0.0), 1.0)
        return (
            mean,
            self.relevant / votes,
            self.share / votes,
            self.trail,
            self.hubs / votes,
            self.siblings_score / votes,
            self.named,
            math.sqrt(self.named),
            self.named * mean,
            self.context / votes,
            min(math.log(votes + 0.5), 3) / 2,
            min(math.log1p(self.scores + self.relevant), 3) / 2,
            self.in_menu,
            meaning.topic,
            meaning.relevant_pages,
            self.on_seed * max(meaning.contents - _LEAST_GENERAL, 0),  # worth a fetch for what it reveals
        )


PRIOR = {
    "parents": 5.0,
    "relevant parents": 1.0,
    "choosy parents": 1.3,
    "trail": 0.3,
    "hubs": 0.3,
    "company": 1.0,
    "named": 1.0,
    "faintly named": 2.0,
    "named by good parents": 1.0,
    "context": 1.5,
    "popularity": -1.5,
    "support": 1.2,
    "menu": -0.5,
    "near the topic": 10.0,
    "near relevant pages": 10.0,
    "contents": 40.0,
}
"""What each feature adds to the log-odds of relevance, before a crawl has learned anything."""
PRIOR_BIAS = -6.5


def path_words(url: str) -> list[str]:
    """The words of a URL after its host."""
    return _find_words(unquote(url.split("/", 3)[3][-_LONGEST_PATH:]))


def word_buckets(anchor: str, path: list[str]) -> list[int]:
    """A path's first words tell the kind of page, and an anchor's its subject or its role ("next")."""
    words = [*path[: MOST_WORDS // 2], *_find_words(anchor), *path]
    return [bucket(word) for word in list(dict.fromkeys(map(str.lower, words)))[:MOST_WORDS]]
