"""The default order: a logistic model of a link's relevance, which starts from a prior and learns.

Its weights are the prior plus the steps that have been summed in the frontier, so workers share them.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from operator import mul

from tucuxi_scrapy.frontier.base import Evidence, Link, queue_of
from tucuxi_scrapy.relevance.scorers import NO_MEANING
from tucuxi_scrapy.strategies.base import CRAWL_COUNTERS, TOPIC_COUNTERS, Parent
from tucuxi_scrapy.strategies.learning import Learner, page_number
from tucuxi_scrapy.strategies.link_features import (
    MOST_CHARACTERS,
    MOST_PARENTS,
    PRIOR,
    PRIOR_BIAS,
    LinkFeatures,
    path_words,
    word_buckets,
)

MENU_VOTE = 0.1
FADING = 0.7  # of a trail, with each irrelevant page
CONTEXT_CHARACTERS = 120
LEAST_NAMED = 0.3  # from which a link is read closely on a page that is plainly off the topic
SHARPNESS = 14  # how quickly a page counts as relevant, as its score passes the threshold
LEAST_EXPECTED = 0.05  # a word that never pays falls behind untried ones, even where nothing is expected

# How far one error moves each kind of weight.
FEATURE_RATE = 0.25
WORD_RATE = 1.2
WORD_HALF_LIFE = 3  # sightings, after which a word's rate has halved
PARENT_RATE = 0.4
HOST_RATE = 0.5

HOST_SHARE = 25  # pages that cost a host 1 of log-odds; four times as many cost 2
MISS_RATE = 0.1  # what a host's log-odds lose with each irrelevant page since its last relevant one


class ConceptsFirst(Learner):
    def gather(self, parent: Parent, earlier: dict[str, Evidence], siblings: list[float]) -> list[Evidence]:
        score, number = self._scaled(parent.score), page_number(parent.link.url)
        relevance, share = self._relevance(parent.score), 4 * score / math.sqrt(len(parent.anchors) + 4)
        trail = max(score, FADING * LinkFeatures(*parent.link.evidence or ()).trail)
        siblings_score = (sum(map(self._scaled, siblings)) + score) / (len(siblings) + 2)
        known = {url: self._read(parent, url, LinkFeatures(*evidence)) for url, evidence in earlier.items()}
        named = [each.named for url, each in known.items() if not parent.anchors[url].in_menu]
        hub = sum(named) / (len(named) + 3)
        gathered: list[Evidence] = []
        for url, old in known.items():
            in_menu = parent.anchors[url].in_menu
            vote = MENU_VOTE if in_menu and old.votes else 1.0
            parents = (
                [number, *old.parents]
                if vote * score >= old.best
                else [*old.parents[:1], number, *old.parents[1:]]
            )
            figures = (
                old.votes + vote,
                old.scores + vote * score,
                max(old.best, vote * score),
                old.relevant + vote * relevance,
                old.share + vote * share,
                max(old.trail, vote * trail),
                old.hubs + vote * hub,
                old.siblings_score + vote * siblings_score,
                old.named,
                old.context,
            )
            rounded = [int(1000 * figure + 0.5) / 1000 for figure in figures]
            rest = old.in_menu & in_menu, old.words, parents[:MOST_PARENTS], old.text, old.on_seed
            gathered.append([*rounded, *rest])
        return gathered

    def judge(self, evidence: Sequence[Evidence]) -> list[float]:
        links = [LinkFeatures(*each) for each in evidence]
        words = {word for link in links for word in link.words}
        learned = self.frontier.counters(TOPIC_COUNTERS, [*PRIOR, *map(str, words)])
        by_parent = self.frontier.counters(
            CRAWL_COUNTERS, map(str, {parent for link in links for parent in link.parents})
        )
        weights = [prior + learned.get(name, 0.0) for name, prior in PRIOR.items()]
        return [
            sum(map(mul, weights, features))
            + sum([learned.get(str(word), 0.0) for word in link.words])
            + sum([by_parent.get(str(parent), 0.0) for parent in link.parents])
            for link, features in zip(links, self._features(links), strict=True)
        ]

    def study(self, link: Link, score: float) -> None:
        host = queue_of(link.url)
        keys = [f"{figure} {host}" for figure in ("merit", "pages", "barren")]
        stored = self.frontier.counters(CRAWL_COUNTERS, keys)
        quality, pages, misses = (stored.get(key, 0.0) for key in keys)
        error = self._gradient_step(link.evidence, quality, self._relevance(score)) if link.evidence else 0.0
        steps = HOST_RATE * error, 1.0, -misses if score >= self.threshold else 1.0
        self.frontier.increment_counters(CRAWL_COUNTERS, dict(zip(keys, steps, strict=True)))
        quality, pages, misses = quality + steps[0], pages + steps[1], misses + steps[2]
        self.frontier.set_host_priority(
            host, min(quality, 1.0) - math.sqrt(pages / HOST_SHARE) - math.log1p(MISS_RATE * misses)
        )

    def restudy(self, changes: Mapping[str, tuple[float, float]]) -> None:
        """A link's evidence has its parents' old scores, so the differences are kept."""
        steps = {
            f"drift {page_number(url)}": self._scaled(new) - self._scaled(old)
            for url, (old, new) in changes.items()
        }
        self.frontier.increment_counters(CRAWL_COUNTERS, steps)

    def _features(self, links: list[LinkFeatures]) -> Iterator[tuple[float, ...]]:
        keys = {parent: f"drift {parent}" for link in links for parent in link.parents}
        drifts = self.frontier.counters(CRAWL_COUNTERS, keys.values()) if self.reader else {}
        meanings = (
            self.reader.read([link.text for link in links]) if self.reader else [NO_MEANING] * len(links)
        )
        for link, meaning in zip(links, meanings, strict=True):
            drift = sum([drifts.get(keys[parent], 0.0) for parent in link.parents]) / (len(link.parents) or 1)
            yield link.features(drift, meaning)

    def _gradient_step(self, evidence: Evidence, quality: float, relevance: float) -> float:
        """Takes one gradient step, and returns how much better the page was than expected."""
        known = LinkFeatures(*evidence)
        stored = self.frontier.counters(TOPIC_COUNTERS, ["bias", *(f"seen {word}" for word in known.words)])
        bias = PRIOR_BIAS + stored.get("bias", 0.0)
        expected = _logistic(self.judge([evidence])[0] + bias + quality)
        error = relevance - expected
        features = zip((*PRIOR, "bias"), (*next(self._features([known])), 1.0), strict=True)
        updates = {name: FEATURE_RATE * error * value for name, value in features}
        for word in known.words:
            # A word that is in every URL must settle, or links ranked at different times would not compare.
            rate = WORD_RATE / (1 + stored.get(f"seen {word}", 0.0) / WORD_HALF_LIFE)
            updates |= {str(word): rate * (relevance - max(expected, LEAST_EXPECTED)), f"seen {word}": 1.0}
        self.frontier.increment_counters(TOPIC_COUNTERS, updates)
        self.frontier.increment_counters(
            CRAWL_COUNTERS, dict.fromkeys(map(str, known.parents), PARENT_RATE * error)
        )
        return error

    def _read(self, parent: Parent, url: str, old: LinkFeatures) -> LinkFeatures:
        """Adds what the words of the link say."""
        text, context, in_menu = parent.anchors[url]
        if in_menu and old.votes:
            return old
        path = [] if old.votes else path_words(url)
        named = max(old.named, self.affinity(f"{text} . {' '.join(path)}", parent.language))
        cut = max(len(context) - CONTEXT_CHARACTERS, 0) // 2
        is_worth_reading = not parent.is_plainly_off or parent.link.depth <= 1 or named >= LEAST_NAMED
        has_context = is_worth_reading and not in_menu
        near = self.affinity(context[cut : len(context) - cut], parent.language) if has_context else 0.0
        new = old._replace(
            named=named, context=old.context + near, words=old.words or word_buckets(text, path)
        )
        if self.reader and is_worth_reading and not old.text:
            text = (text or " ".join(path_words(url)))[:MOST_CHARACTERS]
            new = new._replace(text=text, on_seed=int(parent.link.depth == 0))
        return new

    def _relevance(self, score: float) -> float:
        return _logistic(SHARPNESS * (self._scaled(score) - 0.5))

    def _scaled(self, score: float) -> float:
        """Moves the user's threshold to 0.5, for which the prior was fitted."""
        threshold = min(max(self.threshold, 0.1), 0.9)
        return score * (1 - threshold) / (score * (1 - threshold) + (1 - score) * threshold)


def _logistic(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2
