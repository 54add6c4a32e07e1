"""Explains the score of a stored page, with its job's own thesaurus and options."""

import json
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple, Self

from tucuxi_scrapy.job.features import NO_PARTS, ScoreParts
from tucuxi_scrapy.job.reader import Job
from tucuxi_scrapy.web.html.blocks import Block

if TYPE_CHECKING:
    from tucuxi_scrapy.relevance.cohesion import CohesionScorer
    from tucuxi_scrapy.relevance.explanation import Explanation


class JobScoring(NamedTuple):
    """A job's facts of these names, as JSON, so that they can be the key of a cache."""

    thesaurus: str
    scoring: str

    @classmethod
    def of(cls, job: Job) -> Self | None:
        """None for a job without a thesaurus."""
        thesaurus = job.fact("thesaurus")
        return cls(thesaurus, json.dumps(job.fact("scoring"))) if thesaurus else None

    def explain(
        self, blocks: list[Block], language: str | None, parts: ScoreParts = NO_PARTS
    ) -> "Explanation":
        from tucuxi_scrapy.relevance.explanation import explain_text

        return explain_text(_load(self), blocks, language, parts)


@lru_cache(maxsize=2)
def _load(stored: JobScoring) -> "CohesionScorer":
    """A measure of the user's own is explained as cohesion."""
    from tucuxi_scrapy.relevance.cohesion import CohesionScorer
    from tucuxi_scrapy.relevance.hybrid.scorer import HybridScorer
    from tucuxi_scrapy.relevance.options import ScoringOptions
    from tucuxi_scrapy.thesaurus.model import Thesaurus

    options = ScoringOptions.model_validate(json.loads(stored.scoring))
    scorer = HybridScorer if options.measure == "hybrid" else CohesionScorer
    return scorer(Thesaurus.from_json(stored.thesaurus), options)
