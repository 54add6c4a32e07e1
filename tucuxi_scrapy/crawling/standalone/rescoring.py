"""Reads a job's stored pages again, and scores each of them alone."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from tucuxi_scrapy.crawling.startup.arguments import ScoringArguments
from tucuxi_scrapy.errors import TucuxiError
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.job.database import Database, StoredPage
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.job.writer import JobBusyError, JobWriter
from tucuxi_scrapy.relevance.job_scores.stored import EARLIER_FACT, FINAL_FACT
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.utils.terminal import tracked
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool
from tucuxi_scrapy.web.html.parsing import AnalysisTask, parsing_pool


def scored_again(
    job: Database, stored: list[StoredPage], arguments: ScoringArguments, *, with_anchors: bool = False
) -> Iterator[tuple[StoredPage, PageItem]]:
    from tucuxi_scrapy.relevance.hybrid.scorer import HybridScorer

    scorer = arguments.page_scorer
    pages = _with_chains(_read_again(job, stored, with_anchors=with_anchors), arguments)
    for stored_page, page in zip(stored, pages, strict=True):
        if isinstance(scorer, HybridScorer) and page.chains:
            page.embedding = scorer.read(page.blocks, page.chains)
            if (kept := job.features(page.url)) and len(kept.vector):
                page.embedding.whole.embedding.known_vector = kept.vector
        page.set_relevance(scorer.score(page))
        yield stored_page, page


def add_missing_features(job: JobWriter) -> None:
    """Without them, a page that an earlier release scored teaches nothing. It keeps its score."""
    if not (pages := _without_features(job)):
        return
    options = ScoringOptions.model_validate(job.fact("scoring")).model_dump(exclude_none=True)
    given = ScoringArguments.check(options | {"thesaurus": str(job.folder)})
    arguments = given.continuing(job.fact("thesaurus"), job.fact("scoring"))
    arguments.keep_stored_topic()
    for stored, page in tracked(scored_again(job, pages, arguments), "Reading earlier pages", len(pages)):
        job.set_features(stored.id, page.features, is_overruled=True)
    job.set_fact(EARLIER_FACT, pages[-1].id)
    job.set_fact(FINAL_FACT, None)
    job.commit()


def add_missing_features_in(folders: Iterable[Path]) -> None:
    """A crawl that holds a job has done so already."""
    for folder in folders:
        with Job(folder) as job:
            if not _without_features(job):
                continue
        with suppress(JobBusyError), JobWriter(folder) as writer:
            add_missing_features(writer)


def _without_features(job: Database) -> list[StoredPage]:
    return job.readable_pages_without_features() if job.fact("scoring", {}).get("measure") == "hybrid" else []


def _read_again(job: Database, pages: list[StoredPage], *, with_anchors: bool) -> Iterator[PageItem]:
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
    from tucuxi_scrapy.relevance.chains import chains_analyzer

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
