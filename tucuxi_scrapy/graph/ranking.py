"""How pages and sites stand once the links among them are known."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from tucuxi_scrapy.graph.links import Links, sources_of
from tucuxi_scrapy.graph.loading import LinkMatrix
from tucuxi_scrapy.graph.numbering import batches
from tucuxi_scrapy.graph.products import Tiles
from tucuxi_scrapy.job.columns import Row
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.lexicon.model import Floats, Ints

CONTENT_WEIGHT = 0.5  # in the global score; authority has the rest
ROUNDS = 100


def weighted_hits(links: Links, hosts: Ints, relevance: Floats) -> tuple[Floats, Floats]:
    """Authority and hub scores, the highest of each 1, after Bharat and Henzinger.

    A page passes on its score times its relevance. The k links between a page and another host count as
    one together; those within its own host, which menus repeat, count as the root of k.
    """
    size = links.size

    def weighted(rows: Links) -> Iterator[csr_array]:
        for nodes, block in rows.blocks():
            pages, others = sources_of(nodes, block), block.indices
            pairs = pages.astype(np.int64) * size + hosts[others]
            _, group, counts = np.unique(pairs, return_inverse=True, return_counts=True)
            shares = 1 / np.where(hosts[pages] == hosts[others], np.sqrt(counts)[group], counts[group])
            yield csr_array((shares * relevance[others], others, block.indptr), shape=block.shape)

    inward, outward = (
        Tiles(Links(links.folder, size, weighted(rows), float)) for rows in (links.reversed(), links)
    )
    authority: Floats = np.ones(size)
    hub = authority
    for _ in range(ROUNDS):
        before, authority = authority, _scaled(inward.sum_over_targets(hub))
        hub = _scaled(outward.sum_over_targets(authority))
        if np.allclose(before, authority, atol=1e-9):
            break
    return authority, hub


class _Ranking:
    """Figures of pages by their numbers. The scores have six decimals."""

    def __init__(self, jobs: Jobs) -> None:
        self.matrix = matrix = LinkMatrix(jobs)
        self.hosts = matrix.hosts[1][: matrix.pages]
        self.relevant, scores = np.zeros(matrix.pages, bool), np.zeros(matrix.pages)
        by_score: list[Ints] = [np.empty(0, np.int32)]
        for pages in batches(
            (page["url"], page.get("score") or 0, page.get("relevant")) for page in jobs.pages()
        ):
            urls, own_scores, verdicts = map(list, zip(*pages, strict=True))
            by_score.append(numbers := matrix.find(urls))
            scores[numbers], self.relevant[numbers] = own_scores, verdicts
        self.by_score = np.concatenate(by_score)  # the order of `Jobs.pages`
        is_page = np.arange(matrix.links.size) < matrix.pages
        self.is_ranked = np.ones(matrix.pages, bool)
        self.is_ranked[matrix.unlinked_files(is_page)] = False
        links = matrix.links.among(is_page)
        authority, hub = weighted_hits(links, self.hosts, scores)
        overall = CONTENT_WEIGHT * scores + (1 - CONTENT_WEIGHT) * authority
        self.authority, self.hub, self.overall = authority.round(6), hub.round(6), overall.round(6)


def ranks(jobs: Jobs) -> list[Row]:
    """Each page with its authority, hub and global scores, best first."""
    ranking = _Ranking(jobs)
    authority, hub, overall = ranking.authority.data, ranking.hub.data, ranking.overall.data
    pages = (
        {name: page.get(name) for name in ("url", "title", "score", "relevant")}
        | {"authority": authority[number], "hub": hub[number], "global_score": overall[number]}
        for page, number in zip(jobs.pages(), ranking.by_score.data, strict=True)
        if ranking.is_ranked[number]
    )
    return sorted(pages, key=lambda page: -page["global_score"])


def sites(jobs: Jobs) -> list[Row]:
    """A site's score is the mean of its pages' global scores, those deep in its folders counting less."""
    ranking = _Ranking(jobs)
    hosts, urls, names = ranking.hosts, ranking.matrix.urls, ranking.matrix.hosts[0]
    weights = ranking.is_ranked / (1 + np.fromiter(map(_depth, urls), float, len(hosts)))
    score_sums, weight_sums = np.bincount(hosts, weights * ranking.overall), np.bincount(hosts, weights)
    pages = np.bincount(hosts, ranking.is_ranked)
    relevant = np.bincount(hosts, ranking.is_ranked & ranking.relevant)
    by_score = ranking.by_score[ranking.is_ranked[ranking.by_score]]
    ranked = by_score[np.argsort(-ranking.overall[by_score], kind="stable")]
    best = ranked[np.sort(np.unique(hosts[ranked], return_index=True)[1])]
    rows: list[Row] = [
        {
            "site": names[host],
            "score": round(float(score_sums[host] / weight_sums[host]), 6),
            "pages": int(pages[host]),
            "relevant": int(relevant[host]),
            "best": urls[page],
        }
        for page, host in zip(best.tolist(), hosts[best].tolist(), strict=True)
    ]
    return sorted(rows, key=lambda row: -row["score"])


def _depth(url: str) -> int:
    return len(
        [part for part in url.partition("?")[0].split("/")[3:] if part and not part.startswith("index.")]
    )


def _scaled(scores: Floats) -> Floats:
    return scores / (scores.max(initial=0) or 1)
