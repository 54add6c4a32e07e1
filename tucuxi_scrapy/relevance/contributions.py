"""What each half of the hybrid measure added to a page's score."""

from dataclasses import dataclass

from tucuxi_scrapy.job.features import ScoreParts
from tucuxi_scrapy.relevance.hybrid import HybridScorer, PageEmbedding

_PASSAGE_TOKENS = 80
_PASSAGE_CHARACTERS = 600
_CHAIN_SIGNS = ("cohesion", "described_cohesion", "cohesion_by_length", "other_terms")
_MODEL_SIGNS = ("cosine", "field_cosine")


@dataclass(frozen=True)
class Contributions:
    """Points, which sum to the page's log-odds. A sum of 0 is a score of 0.5."""

    start: float  # of a page like this that has nothing of the topic
    chains: float
    words: float  # that mean much the same as a term, to the model
    model: float | None  # its reading of the text's start; None if the rest left no doubt
    neighbours: float  # the pages of its job that are most like it, and that job as a whole
    judgements: float
    is_section: bool  # the page is scored by a section further down, which begins with the passage
    passage: str  # the nearest to the topic

    def rows(self, cohesion: float) -> list[tuple[str, float | None]]:
        """In words, for people."""
        return [
            ("A page with nothing of the topic", self.start),
            (f"Chains: a cohesion of {cohesion:.2f}", self.chains),
            ("Embedding: words like the terms", self.words),
            ("Embedding: the text as a whole", self.model),
            *([("Its neighbours in the job", self.neighbours)] if self.neighbours else []),
            *([("Judgements and examples", self.judgements)] if self.judgements else []),
        ]


def contributions(scorer: HybridScorer, page: PageEmbedding, parts: ScoreParts) -> Contributions:
    excerpt = page.best()
    points, is_section = excerpt.points, excerpt.is_section
    chains = sum(points[name] for name in _CHAIN_SIGNS)
    words = (
        points["match"] + points["match_by_length"] + points["match_evenness"] - excerpt.points_of_no_match
    )
    model = sum(points[name] for name in _MODEL_SIGNS) if excerpt.needs_model else None
    start = excerpt.log_odds - chains - words - (model or 0)
    nearest = page.text.nearest_section(scorer.topic_embedding.best_matches, _PASSAGE_TOKENS)
    passage = " ".join(block.text for block in (excerpt.blocks if is_section else page.text.blocks[nearest]))
    if len(passage) > _PASSAGE_CHARACTERS:
        passage = f"{passage[:_PASSAGE_CHARACTERS].rstrip()}…"
    return Contributions(
        start, chains, words, model, parts.by_neighbours, parts.by_judgements, is_section, passage
    )
