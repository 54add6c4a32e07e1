"""The costly part of scoring a page, in a form that can run in another process."""

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chains import Chainer
from tucuxi_scrapy.relevance.options import ScoringOptions
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.web.parsing import Analyzer


def chains_analyzer(thesaurus: Thesaurus, options: ScoringOptions) -> Analyzer:
    return Chainer(load_lexicon(), thesaurus, options).read
