"""Scores a text that no crawl has fetched, as a crawl would."""

from tucuxi_scrapy.crawling.startup.arguments import ScoringArguments
from tucuxi_scrapy.items import PageItem
from tucuxi_scrapy.relevance.chains import chains_analyzer
from tucuxi_scrapy.relevance.hybrid.scorer import HybridScorer
from tucuxi_scrapy.web.formats.document import Document


class DocumentScorer:
    def __init__(self, arguments: ScoringArguments) -> None:
        self._scorer, self._threshold = arguments.page_scorer, arguments.least_score
        self._chains_of = chains_analyzer(arguments.topic, arguments.scoring)

    def score(self, document: Document) -> PageItem:
        page = PageItem("", threshold=self._threshold)
        page.set_document(document)
        page.chains = chains = self._chains_of(page.blocks, document.language)
        page.language = chains.language
        if isinstance(self._scorer, HybridScorer):
            page.embedding = self._scorer.read(page.blocks, chains)
        page.set_relevance(self._scorer.score(page))
        return page
