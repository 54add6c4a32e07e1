"""How pages and sites stand once the links among them are known."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tucuxi_scrapy.frontier.base import queue_of
from tucuxi_scrapy.graph.loading import LinkMatrix
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.lexicon.model import Floats, Ints

CONTENT_WEIGHT = 0.5  # in the global score; authority has the rest
ROUNDS = 100


def weighted_hits(sources: Ints, targets: Ints, hosts: Ints, relevance: Floats) -> tuple[Floats, Floats]:
    """Authority and hub scores, the highest of each 1, after Bharat and Henzinger.

    A page passes on its score times its relevance. The k links between a page and another host count as
    one together; those within its own host, which menus repeat, count as the root of k.
    """
    size = len(hosts)
    power = np.where(hosts[sources] == hosts[targets], -0.5, -1.0)

    def weights(pages: Ints, others: Ints) -> csr_array:
        pairs = pages.astype(np.int64) * size + hosts[others]
        _, group, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        return csr_array((counts[group] ** power * relevance[others], (pages, others)), shape=(size, size))

    inward, outward = weights(targets, sources), weights(sources, targets)
    authority: Floats = np.ones(size)
    hub = authority
    for _ in range(ROUNDS):
        before, authority = authority, _scaled(inward @ hub)
        hub = _scaled(outward @ authority)
        if np.allclose(before, authority, atol=1e-9):
            break
    return authority, hub


def ranks(jobs: Jobs) -> list[Row]:
    """Each page with its authority, hub and global scores, best first."""
    pages: list[Row] = [
        {name: page.get(name) for name in ("url", "title", "score", "relevant")} for page in jobs.pages()
    ]
    matrix = LinkMatrix(jobs)
    numbers = matrix.find([page["url"] for page in pages])
    sources, targets = matrix.links[numbers][:, numbers].nonzero()
    scores = np.array([page["score"] or 0.0 for page in pages])
    authority, hub = weighted_hits(sources, targets, matrix.hosts[1][numbers], scores)
    overall = CONTENT_WEIGHT * scores + (1 - CONTENT_WEIGHT) * authority
    for page, figures in zip(
        pages, np.column_stack([authority, hub, overall]).round(6).tolist(), strict=True
    ):
        page.update(zip(("authority", "hub", "global_score"), figures, strict=True))
    return sorted(pages, key=lambda page: -page["global_score"])


def sites(jobs: Jobs) -> list[Row]:
    """A site's score is the mean of its pages' global scores, those deep in its folders counting less."""
    by_site: dict[str, list[Row]] = defaultdict(list)
    for page in ranks(jobs):
        by_site[queue_of(page["url"])].append(page)
    rows: list[dict[str, Any]] = []
    for site, pages in by_site.items():
        weights = [1 / (1 + _depth(page["url"])) for page in pages]
        score = round(float(np.average([page["global_score"] for page in pages], weights=weights)), 6)
        relevant = sum(bool(page["relevant"]) for page in pages)
        rows.append(
            {"site": site, "score": score, "pages": len(pages), "relevant": relevant, "best": pages[0]["url"]}
        )
    return sorted(rows, key=lambda row: -row["score"])


def _depth(url: str) -> int:
    return len(
        [part for part in url.partition("?")[0].split("/")[3:] if part and not part.startswith("index.")]
    )


def _scaled(scores: Floats) -> Floats:
    return scores / (scores.max(initial=0) or 1)
