"""The tables that `export` writes."""

from collections.abc import Callable

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.columns import PAGE_COLUMNS, SCORE_COLUMNS, convert
from tucuxi_scrapy.job.judgements import JudgementStore
from tucuxi_scrapy.job.reader import Jobs
from tucuxi_scrapy.tables.table import Table


def pages(jobs: Jobs) -> Table:
    extra = jobs.extra_columns()
    rows = (
        row | {name: convert(row.get(name), kind) for name, kind in extra.items()} for row in jobs.pages()
    )
    return Table(PAGE_COLUMNS | (SCORE_COLUMNS if jobs.scored else {}) | extra, rows)


def failures(jobs: Jobs) -> Table:
    return Table({"url": str, "reason": str}, jobs.failures())


def edges(jobs: Jobs) -> Table:
    return Table({"source": str, "target": str}, jobs.edges())


def judgements(jobs: Jobs) -> Table:
    """Those of the topic that the jobs have now."""
    made = {each.url: each for job in reversed(jobs.jobs) for each in JudgementStore(job).judgements()}
    titles = {url: found[1].title for url in made if (found := jobs.find_page(url))}
    rows = (each._asdict() | {"title": titles.get(url)} for url, each in made.items())
    return Table({"url": str, "relevant": bool, "title": str, "origin": str}, rows)


def texts(jobs: Jobs) -> Table:
    from tucuxi_scrapy.texts import store

    return Table({"url": str, "title": str, "text": str}, store.texts(jobs))


def documents(jobs: Jobs) -> Table:
    from tucuxi_scrapy.documents import store

    columns = {"url": str, "title": str, "pages": list[str]} | ({"score": float} if jobs.scored else {})
    return Table(columns, store.documents(jobs))


def records(jobs: Jobs) -> Table:
    from tucuxi_scrapy.wrappers.records import record_columns

    return Table(record_columns(jobs), jobs.records())


def ranks(jobs: Jobs) -> Table:
    from tucuxi_scrapy.graph import ranking

    figures = dict.fromkeys(("global_score", "score", "authority", "hub"), float)
    return Table({"url": str, "title": str} | figures, ranking.ranks(_scored(jobs)))


def sites(jobs: Jobs) -> Table:
    from tucuxi_scrapy.graph import ranking

    columns = {"site": str, "score": float, "pages": int, "relevant": int, "best": str}
    return Table(columns, ranking.sites(_scored(jobs)))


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


def _scored(jobs: Jobs) -> Jobs:
    if not jobs.scored:
        raise InputError(
            f"{jobs.jobs[0].folder} has no scores; give it some with `tucuxi rescore JOB THESAURUS`."
        )
    return jobs


TABLES: dict[str, Callable[[Jobs], Table]] = {
    table.__name__: table
    for table in (
        pages,
        failures,
        edges,
        judgements,
        texts,
        records,
        documents,
        ranks,
        sites,
        nodes,
        hosts,
        degrees,
        seeds,
    )
}
