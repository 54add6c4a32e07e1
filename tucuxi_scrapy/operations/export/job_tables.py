"""The tables that `export` writes of whole jobs."""

from collections.abc import Callable
from itertools import chain, repeat

from tucuxi_scrapy.job.judgements import JudgementStore
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.operations.export.selection import require_scores
from tucuxi_scrapy.tables.cells import ColumnBatches, Table

EDGES_AT_ONCE = 100_000


def failures(jobs: Jobs) -> Table:
    return Table({"url": str, "reason": str}, jobs.failures())


def edges(jobs: Jobs) -> Table:
    batches = (
        {"source": list(chain.from_iterable(map(repeat, sources, degrees))), "target": targets}
        for sources, degrees, targets in jobs.link_batches(EDGES_AT_ONCE)
    )
    return Table({"source": str, "target": str}, ColumnBatches(batches))


def judgements(jobs: Jobs) -> Table:
    """Those of the topic that the jobs have now."""
    made = {each.url: each for job in reversed(jobs.jobs) for each in JudgementStore(job).judgements()}
    titles = {url: found[1].title for url in made if (found := jobs.find_page(url))}
    rows = (each._asdict() | {"title": titles.get(url)} for url, each in made.items())
    return Table({"url": str, "relevant": bool, "title": str, "origin": str}, rows)


def ranks(jobs: Jobs) -> Table:
    from tucuxi_scrapy.graph import ranking

    figures = dict.fromkeys(("global_score", "score", "authority", "hub"), float)
    return Table({"url": str, "title": str} | figures, ranking.ranks(require_scores(jobs, instead="nodes")))


def sites(jobs: Jobs) -> Table:
    from tucuxi_scrapy.graph import ranking

    columns = {"site": str, "score": float, "pages": int, "relevant": int, "best": str}
    return Table(columns, ranking.sites(require_scores(jobs, instead="hosts")))


def nodes(jobs: Jobs) -> Table:
    from tucuxi_scrapy.graph import figures, loading

    return figures.Nodes(loading.load(jobs)).table()


def hosts(jobs: Jobs) -> Table:
    from tucuxi_scrapy.graph import figures, loading

    return figures.Nodes(loading.load(jobs, hosts=True)).table()


def degrees(jobs: Jobs) -> Table:
    from tucuxi_scrapy.graph import figures, loading

    return figures.degrees(loading.load(jobs))


def seeds(jobs: Jobs) -> Table:
    from tucuxi_scrapy.graph import figures

    return figures.seeds(jobs)


TABLES: dict[str, Callable[[Jobs], Table]] = {
    table.__name__: table
    for table in (
        failures,
        edges,
        judgements,
        ranks,
        sites,
        nodes,
        hosts,
        degrees,
        seeds,
    )
}
