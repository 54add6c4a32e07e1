"""The costly part of scoring a page, in a form that can run in another process."""

from typing import NamedTuple

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chains import Chainer, LexicalChains
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.web.blocks import Block

BATCH = 8


class PageBlocks(NamedTuple):
    blocks: list[Block]
    language: str | None  # as the page declares it


class ChainsWorker:
    def __init__(self, thesaurus: Thesaurus, options: ScoringOptions) -> None:
        self._chainer = Chainer(load_lexicon(), thesaurus, options)

    def __call__(self, page: PageBlocks) -> LexicalChains:
        return self._chainer.read(*page)
