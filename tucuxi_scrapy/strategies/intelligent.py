"""TUCUXI's own strategies: Aggarwal, Al-Garawi and Yu's interest ratios (2001), with one for synsets."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tucuxi_scrapy.frontier.base import Evidence, Link
from tucuxi_scrapy.strategies.base import TOPIC_COUNTERS, Parent
from tucuxi_scrapy.strategies.learning import Learner, bucket

FACTORS = ("content", "synset", "link", "sibling")
MOST_TERMS = 12  # of each kind, in a link's evidence
SIGNIFICANT = 2.0  # standard deviations from chance, below which a term is ignored
RECENT_PAGES = 50  # over which the adaptive strategy watches the harvest


class Inlinks(NamedTuple):
    """A link's evidence: what the pages that point to it were like."""

    words: Sequence[int] = ()
    synsets: Sequence[int] = ()
    relevant: int = 0
    irrelevant: int = 0
    siblings: int = 0  # fetched pages that they also point to
    relevant_siblings: int = 0

    def terms(self) -> tuple[list[str], list[str]]:
        return [f"word {word}" for word in self.words], [f"synset {synset}" for synset in self.synsets]


class Odds:
    """How often each event came before a page, and before a relevant one."""

    def __init__(self, counts: Mapping[str, float]) -> None:
        self._counts = counts
        self.chance = (counts.get("+page", 0) + 1) / (counts.get("page", 0) + 2)

    def interest(self, event: str, significance: float = 0.0) -> float:
        """The log of P(relevant | event) / P(relevant). One imagined average page keeps it finite."""
        seen, hits, chance = self._counts.get(event, 0), self._counts.get(f"+{event}", 0), self.chance
        if abs(hits - seen * chance) < significance * math.sqrt(seen * chance * (1 - chance)):
            return 0.0
        return _log_ratio(hits, seen, chance)


def _log_ratio(hits: float, seen: float, chance: float) -> float:
    return math.log((hits + chance) / (seen + 1) / chance)


class Intelligent(Learner):
    def gather(self, parent: Parent, earlier: dict[str, Evidence], siblings: list[float]) -> list[Evidence]:
        words = [bucket(f"{parent.language} {noun}") for noun in parent.nouns[:MOST_TERMS]]
        synsets = [bucket(term) for term in parent.concepts[:MOST_TERMS]]
        relevant = parent.score >= self.threshold
        hits = sum(score >= self.threshold for score in siblings)
        return [
            [
                _merged(old.words, words),
                _merged(old.synsets, synsets),
                old.relevant + relevant,
                old.irrelevant + (not relevant),
                old.siblings + len(siblings),
                old.relevant_siblings + hits,
            ]
            for old in (Inlinks(*evidence) for evidence in earlier.values())
        ]

    def judge(self, evidence: Sequence[Evidence]) -> list[float]:
        weights = self.weights()
        return [sum(w * x for w, x in zip(weights, row, strict=True)) for row in self.interests(evidence)]

    def study(self, link: Link, score: float) -> None:
        inlinks = Inlinks(*link.evidence or ())
        words, synsets = inlinks.terms()
        events = dict.fromkeys(["page", *words, *synsets], 1)
        events |= {"relevant parent": inlinks.relevant, "irrelevant parent": inlinks.irrelevant}
        if score >= self.threshold:
            events |= {f"+{event}": times for event, times in events.items()}
        self.frontier.increment_counters(TOPIC_COUNTERS, events)

    def weights(self) -> Sequence[float]:
        return self.options.weights

    def interests(self, evidence: Sequence[Evidence]) -> list[list[float]]:
        """For each link, the logs of its four interest ratios."""
        links = [Inlinks(*each) for each in evidence]
        kinds = [link.terms() for link in links]
        terms = {term for words, synsets in kinds for term in words + synsets}
        events = [*terms, "page", "relevant parent", "irrelevant parent"]
        odds = Odds(self.frontier.counters(TOPIC_COUNTERS, events + [f"+{event}" for event in events]))
        of_term = {term: odds.interest(term, SIGNIFICANT) for term in terms}
        p, q = odds.interest("relevant parent"), odds.interest("irrelevant parent")
        return [
            [
                sum(of_term[word] for word in words),
                sum(of_term[synset] for synset in synsets),
                link.relevant * p + link.irrelevant * q,
                _log_ratio(link.relevant_siblings, link.siblings, odds.chance),
            ]
            for link, (words, synsets) in zip(links, kinds, strict=True)
        ]


class Adaptive(Intelligent):
    """Weighs each factor by how well it has foretold relevance."""

    def weights(self) -> Sequence[float]:
        keys = [f"weight {factor}" for factor in FACTORS]
        stored = self.frontier.counters(TOPIC_COUNTERS, keys)
        return [stored[key] for key in keys] if stored else self.options.weights

    def study(self, link: Link, score: float) -> None:
        relevant = float(score >= self.threshold)
        state = defaultdict(float, self.frontier.counters(TOPIC_COUNTERS, ["page", "harvest"]))
        pages = int(state["page"]) + 1
        drift = (relevant - state["harvest"]) / min(pages, RECENT_PAGES)
        updates = {"harvest": drift}
        for factor, x in zip(FACTORS, self.interests([link.evidence or []])[0], strict=True):
            updates |= {f"x {factor}": x, f"xx {factor}": x * x, f"xy {factor}": x * relevant}
        self.frontier.increment_counters(TOPIC_COUNTERS, updates)
        super().study(link, score)
        every = self.options.adapt_every
        if pages % every == 0 if every else state["harvest"] + drift < self.options.adapt_below:
            self._estimate()

    def _estimate(self) -> None:
        """A weight is the slope of relevance on its factor, or 0 if that is negative."""
        keys = [f"{moment} {factor}" for moment in ("x", "xx", "xy", "weight") for factor in FACTORS]
        sums = defaultdict(float, self.frontier.counters(TOPIC_COUNTERS, [*keys, "page", "+page"]))
        slopes = {}
        for factor in FACTORS:
            mean = sums[f"x {factor}"] / sums["page"]
            covariance = sums[f"xy {factor}"] - mean * sums["+page"]
            variance = sums[f"xx {factor}"] - mean * sums[f"x {factor}"]
            slopes[f"weight {factor}"] = max(covariance, 0) / (variance + 1)
        if (total := sum(slopes.values())) > 1e-9:
            scale = sum(self.options.weights) / total
            self.frontier.increment_counters(
                TOPIC_COUNTERS, {key: scale * slope - sums[key] for key, slope in slopes.items()}
            )


def _merged(old: Sequence[int], new: Sequence[int]) -> list[int]:
    """The terms that parents share are kept first, and then the newest."""
    return list(dict.fromkeys([*(term for term in new if term in old), *new, *old]))[:MOST_TERMS]
