"""Scores a stored job against another thesaurus, with no fetching."""

from collections import deque
from collections.abc import Iterator
from functools import partial

from tucuxi_scrapy.crawling.arguments import ScoringArguments
from tucuxi_scrapy.crawling.link_orders import as_parent
from tucuxi_scrapy.errors import InputError, TucuxiError
from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.frontier.sqlite import SqliteFrontier
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.job.database import StoredPage
from tucuxi_scrapy.job.judgements import APPLIED_FACT, JudgementStore
from tucuxi_scrapy.job.writer import JobWriter
from tucuxi_scrapy.relevance.analysis import chains_analyzer
from tucuxi_scrapy.relevance.hybrid import HybridScorer
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.relevance.stored_scores import FINAL_FACT, store_final_scores
from tucuxi_scrapy.strategies import learned
from tucuxi_scrapy.strategies.options import LinkOptions
from tucuxi_scrapy.utils.registry import HasSettings
from tucuxi_scrapy.utils.terminal import counted, tracked
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool
from tucuxi_scrapy.web.parsing import AnalysisTask, parsing_pool


def rescore(job: JobWriter, arguments: ScoringArguments, settings: HasSettings | None) -> Iterator[None]:
    """Yields after each page, and commits after the last, so that the job has old scores or new ones.

    The waiting links of a focused crawl are ranked again, so that it can go on with the new thesaurus.
    Judgements count if they were made for this thesaurus; the others are kept for theirs.
    """
    if missing := job.count_pages_without_content():
        raise InputError(
            f"{job.folder} lacks the content of {counted(missing, 'page')}; "
            "refresh it with -a content=true -a refresh=all."
        )
    frontier = SqliteFrontier(job.frontier_connection)
    unranked = {link.url: link for link in frontier.withdraw()}
    stored = job.fact("arguments", {})
    options = LinkOptions(**{name: stored[name] for name in LinkOptions.model_fields.keys() & stored})
    scorer, waiting = arguments.page_scorer, set(unranked)
    strategy = options.make_strategy(frontier, scorer, arguments.least_score, settings)
    for name, value in arguments.scoring_facts().items():
        job.set_fact(name, value)
    if isinstance(scorer, HybridScorer):
        JudgementStore(job).add_new(scorer.examples)
    stored_pages = list(job.stored_pages())
    pages = _with_chains(_read_again(job, stored_pages, with_anchors=bool(waiting)), arguments)
    for stored_page, page in zip(stored_pages, pages, strict=True):
        if isinstance(scorer, HybridScorer) and page.chains:
            page.embedding = scorer.read(page.blocks, page.chains)
            if (kept := job.features(page.url)) and len(kept.vector):
                page.embedding.whole.embedding.known_vector = kept.vector
        page.set_relevance(scorer.score(page))
        job.set_score(stored_page.id, page)
        job.set_features(stored_page.id, page.features)
        urls = [url for url in page.anchors if url in waiting]
        links = strategy.rank(as_parent(Link(page.url, depth=page.depth), page, urls), urls)
        frontier.add(links)
        for link in links:
            unranked.pop(link.url, None)
        yield
    frontier.add([link._replace(priority=0.0) for link in unranked.values()])
    job.set_fact(APPLIED_FACT, 0)
    job.set_fact(FINAL_FACT, None)
    if isinstance(scorer, HybridScorer):
        store_final_scores(job)
        if waiting:
            strategy.reconsider(job.scores())
    job.set_fact("threshold", arguments.least_score)
    if not job.fact("shared"):  # a worker's links, and what it learned, are in Redis
        job.set_fact(learned.FACT, learned.copy_learned(frontier, options.strategy))
    job.commit()


def rescore_with_own_topic(job: JobWriter) -> None:
    options = ScoringOptions.model_validate(job.fact("scoring")).model_dump(exclude_none=True)
    given = ScoringArguments.check(options | {"thesaurus": str(job.folder), "threshold": job.threshold})
    arguments = given.continuing(job.fact("thesaurus"), job.fact("scoring"))
    arguments.keep_stored_topic()
    for _ in tracked(rescore(job, arguments, None), "Scoring again", job.count_pages()):
        pass


def _read_again(job: JobWriter, pages: list[StoredPage], *, with_anchors: bool) -> Iterator[PageItem]:
    files = (
        File(page.url, content, page.content_type, with_anchors=with_anchors)
        for page in pages
        if (content := job.content(page.id))
    )
    with reading_pool() as pool:
        for stored, (_, future) in zip(pages, pool.stream(files), strict=True):
            try:
                document = future.result()
            except READING_ERRORS as error:
                raise TucuxiError(
                    f"{stored.url} could not be read again ({error}); no score was changed."
                ) from None
            page = PageItem(stored.url, stored.status, language=document.language, depth=stored.depth)
            page.set_document(document)
            yield page


def _with_chains(pages: Iterator[PageItem], arguments: ScoringArguments) -> Iterator[PageItem]:
    sent = deque[PageItem]()

    def tasks() -> Iterator[AnalysisTask]:
        for page in pages:
            sent.append(page)
            yield AnalysisTask("chains", page.blocks, page.language)

    with parsing_pool(0, {"chains": partial(chains_analyzer, arguments.topic, arguments.scoring)}) as pool:
        for chains in pool.map(tasks()):
            page = sent.popleft()
            page.chains, page.language = chains, chains.language
            yield page
