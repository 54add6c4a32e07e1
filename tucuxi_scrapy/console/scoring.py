"""Reads a stored page as its crawl did."""

import json
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tucuxi_scrapy.relevance.chains import Chainer
    from tucuxi_scrapy.relevance.cohesion import Scorer


@lru_cache(maxsize=2)
def tools_for(thesaurus: str, scoring: str) -> tuple["Chainer", "Scorer"]:
    """From a job's facts of those names, as JSON."""
    from tucuxi_scrapy.lexicon.wordnet import load_lexicon
    from tucuxi_scrapy.relevance.chains import Chainer
    from tucuxi_scrapy.relevance.cohesion import Scorer
    from tucuxi_scrapy.relevance.options import ScoringOptions
    from tucuxi_scrapy.thesaurus.model import Thesaurus

    parts = load_lexicon(), Thesaurus.from_json(thesaurus), ScoringOptions.model_validate(json.loads(scoring))
    return Chainer(*parts), Scorer(*parts)
