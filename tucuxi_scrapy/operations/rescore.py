"""Scores a stored job against another thesaurus, with no fetching."""

from collections.abc import Iterator
from functools import partial

from tucuxi_scrapy.crawling.arguments import ScoringArguments
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.relevance.analysis import Analyst, Source, score_columns
from tucuxi_scrapy.strategies import learned
from tucuxi_scrapy.strategies.options import LinkOptions, Settings
from tucuxi_scrapy.utils.processes import Pool
from tucuxi_scrapy.utils.terminal import counted
from tucuxi_scrapy.web.formats.document import Document
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool


def rescore(job: JobWriter, arguments: ScoringArguments, settings: Settings) -> Iterator[None]:
    """Yields after each page, and commits after the last, so that the job has old scores or new ones.

    The waiting links of a focused crawl are ranked again, so that it can go on with the new thesaurus.
    """
    if missing := job.count_pages_without_content():
        raise InputError(
            f"{job.folder} lacks the content of {counted(missing, 'page')}; crawl again with -a content=true."
        )
    frontier = SqliteFrontier(job.frontier_connection)
    unranked = {link.url: link for link in frontier.withdraw()}
    stored = job.fact("arguments", {})
    options = LinkOptions(**{name: stored[name] for name in LinkOptions.model_fields.keys() & stored})
    scorer, waiting = arguments.scorer, set(unranked)
    strategy = options.strategy_class(settings)(frontier, options, scorer.affinity, arguments.least_score)
    pages = list(job.stored_pages())

    def sources() -> Iterator[Source]:
        for stored_page in pages:
            url, content_type = stored_page.url, stored_page.content_type
            content = job.content(stored_page.id)
            assert content is not None
            try:
                page: str | Document = (
                    content.text
                    if content.is_html
                    else files.submit(File(url, content, content_type)).result()
                )
            except READING_ERRORS as error:
                raise TucuxiError(f"{url} could not be read again ({error}); no score was changed.") from None
            yield Source(url, page, bool(waiting))

    with reading_pool(1) as files, Pool(partial(Analyst, arguments.topic, arguments.scoring)) as pool:
        for page, analysis in zip(pages, pool.map(sources()), strict=True):
            relevance = scorer.score(analysis.reading)
            job.set_score(page.id, score_columns(analysis.reading, relevance))
            urls = [link for link in analysis.anchors if link in waiting]
            links = strategy.rank(analysis.as_parent(Link(page.url, depth=page.depth), relevance), urls)
            frontier.add(links)
            for link in links:
                unranked.pop(link.url, None)
            yield
    frontier.add([link._replace(priority=0.0) for link in unranked.values()])
    for name, value in arguments.scoring_facts().items():
        job.set_fact(name, value)
    job.set_fact("threshold", arguments.least_score)
    if not job.fact("shared"):  # a worker's links and lessons are in Redis
        job.set_fact(learned.FACT, learned.copy_learned(frontier, options.strategy))
    job.commit()
