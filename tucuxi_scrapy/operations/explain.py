"""Why a page scores as it does."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scrapy.settings import Settings

from tucuxi_scrapy.crawling.download.responses import content_of
from tucuxi_scrapy.crawling.standalone.fetching import fetch
from tucuxi_scrapy.crawling.startup.arguments import ScoringArguments
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.job.features import NO_PARTS
from tucuxi_scrapy.job.reader import Job, Jobs
from tucuxi_scrapy.operations.results import open_results
from tucuxi_scrapy.operations.stored_scoring import JobScoring
from tucuxi_scrapy.relevance.cohesion import CohesionScorer
from tucuxi_scrapy.relevance.explanation import Explanation, Neighbour, explain_text
from tucuxi_scrapy.web.formats.document import Document
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool
from tucuxi_scrapy.web.urls.prefixes import typed_url


class ExplainedPage(NamedTuple):
    title: str
    threshold: float
    explanation: Explanation
    kind: str


def explain_page(source: str, arguments: ScoringArguments, settings: Settings) -> ExplainedPage:
    """`source` is a URL or a file."""
    if not isinstance(arguments.page_scorer, CohesionScorer):
        raise InputError(f"The measure {arguments.measure} gives no reasons; explain one of Tucuxi's own.")
    content = content_of(response := fetch([source], settings)[source])
    page = _read(File(response.url, content, content.media_type), source)
    if not (content.is_html or page.blocks):
        raise InputError(f"{source} has no text to score; name an HTML, PDF, .docx or text file that has.")
    explanation = explain_text(arguments.page_scorer, page.blocks, page.language)
    return ExplainedPage(page.title or source, arguments.least_score, explanation, page.kind)


def explain_job_page(folders: list[Path], url: str) -> ExplainedPage:
    with open_results(folders) as jobs:
        if not (found := jobs.find_page(url) or jobs.find_page(typed_url(url) or "")):
            raise InputError(f"{url[:200]} is not a page of {folders[0]}; take a URL from its `pages` table.")
        job, page = found
        job.require_content()
        content = job.content(page.id)
        explanation = content and explain_stored(job, File(page.url, content, page.content_type), jobs)
        if not explanation:
            raise InputError(
                f"{job.folder} has no topic, or not this page's content; explain it with a thesaurus."
            )
        return ExplainedPage(page.title or page.url, job.threshold or 0, explanation, page.kind or "content")


def explain_stored(job: Job, file: File, among: Jobs | None = None) -> Explanation | None:
    """With the job's own topic and options; None if it has none."""
    if not (scoring := JobScoring.of(job)):
        return None
    page, parts = _read(file, "The page"), job.score_parts(file.url).get(file.url, NO_PARTS)
    jobs = among.jobs if among else [job]
    stored = (next(filter(None, [each.page(url) for each in jobs]), None) for url in parts.neighbours)
    neighbours = tuple(Neighbour(near.url, near.title, near.score) for near in stored if near)
    explanation, own = scoring.explain(page.blocks, page.language, parts), job.page(file.url)
    return replace(explanation, neighbours=neighbours, job_score=own.score if own else None)


def _read(file: File, name: str) -> Document:
    try:
        with reading_pool(1) as pool:
            return pool.submit(file).result()
    except READING_ERRORS as error:
        raise InputError(f"{name} cannot be read ({error}); name another page.") from None
