"""The costly part of judging a page, in a form that can run in another process."""

from typing import Any, NamedTuple

from tucuxi_scrapy.frontier.base import Link
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chains import Chainer, LexicalChains
from tucuxi_scrapy.relevance.cohesion import Relevance
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.strategies.base import Parent
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.web.formats.document import Document
from tucuxi_scrapy.web.html import Anchor, parse_html

MAIN_NOUNS = 25


class Source(NamedTuple):
    url: str
    page: str | Document  # HTML, or another file that has been read
    with_anchors: bool


class Analysis(NamedTuple):
    reading: LexicalChains
    anchors: dict[str, Anchor]

    def as_parent(self, link: Link, relevance: Relevance) -> Parent:
        reading = self.reading
        nouns = reading.words[(-reading.weights).argsort()[:MAIN_NOUNS]].tolist()
        return Parent(link, relevance.score, self.anchors, reading.language, nouns, relevance.concepts)


class Analyst:
    def __init__(self, thesaurus: Thesaurus, options: ScoringOptions) -> None:
        self._chainer = Chainer(load_lexicon(), thesaurus, options)

    def __call__(self, source: Source) -> Analysis:
        page = (
            parse_html(source.url, source.page, vetted=True) if isinstance(source.page, str) else source.page
        )
        blocks = page.blocks if isinstance(page, Document) else page.blocks()
        reading = self._chainer.read(blocks, page.language)
        return Analysis(reading, page.anchors() if source.with_anchors else {})


def score_columns(reading: LexicalChains, relevance: Relevance) -> dict[str, Any]:
    """What scoring adds to a row of `pages`."""
    return {
        "score": round(relevance.score, 6),
        "concepts": relevance.concepts,
        "language": reading.language,
        "matched_by": "meaning" if reading.by_meaning else "labels",
    }
