"""Draws a random sample of a job's pages, and estimates precision and recall from its judgements.

Relevant pages are often few, so a plain sample would hold hardly any. The pages are sampled in three strata.
"""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import accumulate
from typing import Any

from tucuxi_scrapy.job.database import Database
from tucuxi_scrapy.job.judgements import JudgementStore, SampledPage
from tucuxi_scrapy.utils.terminal import share_text

_SHARES = 0.4, 0.35, 0.25  # of a sample: the relevant pages, those that nearly were, and the rest
_LEAST_NEAR_SHARE = 0.1  # of the job's pages; or else as many as are relevant
_LEAST_ANSWERED = 0.7
_DRAWS = 20_000


@dataclass(frozen=True)
class EstimatedShare:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        interval = f"{share_text(self.low)} to {share_text(self.high)}" if self.low < self.high else "exact"
        return f"{share_text(self.value)} ({interval})"


@dataclass(frozen=True)
class SampleResult:
    """It describes the job as it was when the sample was drawn. Recall is among the job's own pages."""

    size: int
    answered: int
    pages: int
    relevant: int
    precision: EstimatedShare | None
    recall: EstimatedShare | None

    def __str__(self) -> str:
        figures = [f"{name} {each}" for name in ("precision", "recall") if (each := getattr(self, name))]
        return (
            f"{', '.join(figures) or 'no estimate yet'}; {self.answered:,} of {self.size:,} pages judged, "
            f"drawn when {self.relevant:,} of {self.pages:,} were relevant"
        )


def draw_sample(pages: Sequence[tuple[str, bool]], size: int) -> list[SampledPage]:
    """`pages` are URLs with their relevance, the best first. A larger sample holds the smaller one."""
    relevant, others = ([url for url, is_relevant in pages if is_relevant == side] for side in (True, False))
    near = max(len(relevant), round(_LEAST_NEAR_SHARE * len(pages)))
    strata = relevant, others[:near], others[near:]
    turns = sorted(
        (rank / share, SampledPage(url, number, len(stratum)))
        for number, (stratum, share) in enumerate(zip(strata, _SHARES, strict=True))
        for rank, url in enumerate(sorted(stratum, key=_lot)[:size])
    )
    # In an order that does not tell the judge what the job thinks.
    return sorted((page for _, page in turns[:size]), key=lambda page: _lot(f"order {page.url}"))


def sample_result(job: Database) -> SampleResult | None:
    store = JudgementStore(job)
    return estimate(sample, store.verdicts()) if (sample := store.sample()) else None


def answered_part(sample: Sequence[SampledPage], judged: Container[str]) -> Sequence[SampledPage]:
    """Its longest start that is mostly judged. Pages that were picked from further on are not random."""
    counts = enumerate(accumulate(page.url in judged for page in sample), 1)
    return sample[: max((size for size, count in counts if count >= _LEAST_ANSWERED * size), default=0)]


def estimate(sample: Sequence[SampledPage], verdicts: Mapping[str, bool | None]) -> SampleResult:
    """The intervals are Bayesian, for the pages that were not judged."""
    import numpy as np

    sizes, answers = {page.stratum: page.stratum_size for page in sample}, defaultdict(list)
    for page in answered_part(sample, {url for url, verdict in verdicts.items() if verdict is not None}):
        if (verdict := verdicts.get(page.url)) is not None:
            answers[page.stratum].append(verdict)
    random, likeliest, drawn = np.random.default_rng(0), {}, {}
    for stratum, given in sorted(answers.items()):
        hits, size = sum(given), sizes[stratum]
        likeliest[stratum] = size * hits / len(given)
        # Jeffreys's prior, but for the rest, which is far larger than its sample and known to be poorer.
        chances = random.beta(hits + (0.1 if stratum == 2 else 0.5), len(given) - hits + 0.5, _DRAWS)
        drawn[stratum] = hits + random.binomial(size - len(given), chances)

    def share(whole: float, drawn_whole: Any) -> EstimatedShare:
        value = likeliest.get(0, 0) / whole
        low, high = np.quantile(drawn.get(0, 0) / np.maximum(drawn_whole, 1), [0.025, 0.975]).tolist()
        return EstimatedShare(value, min(low, value), max(high, value))

    precision = share(sizes[0], sizes[0]) if 0 in answers else None
    has_recall = answers.keys() == sizes.keys() and any(likeliest.values())
    recall = share(sum(likeliest.values()), sum(drawn.values())) if has_recall else None
    answered = sum(map(len, answers.values()))
    return SampleResult(len(sample), answered, sum(sizes.values()), sizes.get(0, 0), precision, recall)


def _lot(text: str) -> bytes:
    return sha256(text.encode(errors="replace")).digest()
