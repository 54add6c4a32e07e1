"""Why a page scores as it does."""

from typing import NamedTuple

from scrapy.http import Response
from scrapy.settings import Settings

from tucuxi_scrapy.crawling.arguments import ScoringArguments
from tucuxi_scrapy.crawling.fetching import fetch
from tucuxi_scrapy.crawling.responses import content_of
from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.relevance.chain_scorers import CohesionScorer
from tucuxi_scrapy.relevance.explanation import Explanation, explain_text
from tucuxi_scrapy.web.formats.document import Document
from tucuxi_scrapy.web.formats.reading import READING_ERRORS, File, reading_pool


class ExplainedPage(NamedTuple):
    title: str
    threshold: float
    explanation: Explanation
    kind: str


def explain_page(source: str, arguments: ScoringArguments, settings: Settings) -> ExplainedPage:
    """`source` is a URL or a file."""
    if not isinstance(arguments.page_scorer, CohesionScorer):
        raise InputError(f"The measure {arguments.measure} gives no reasons; explain one of Tucuxi's own.")
    page = _parse(fetch([source], settings)[source], source)
    explanation = explain_text(arguments.page_scorer, page.blocks, page.language)
    return ExplainedPage(page.title or source, arguments.least_score, explanation, page.kind)


def _parse(response: Response, source: str) -> Document:
    content = content_of(response)
    try:
        with reading_pool(1) as pool:
            page = pool.submit(File(response.url, content, content.media_type)).result()
    except READING_ERRORS as error:
        raise InputError(f"{source} cannot be read ({error}); name another page.") from None
    if not (content.is_html or page.blocks):
        raise InputError(f"{source} has no text to score; name an HTML, PDF, .docx or text file that has.")
    return page
