"""Says, as plain data, why a page scores as it does."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import diags_array

from tucuxi_scrapy.job.features import ScoreParts
from tucuxi_scrapy.lexicon.model import Lexicon
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chains import Chainer, LexicalChains
from tucuxi_scrapy.relevance.cohesion import CohesionScorer, ConceptScorer
from tucuxi_scrapy.relevance.hybrid.scorer import HybridScorer, PageEmbedding
from tucuxi_scrapy.relevance.log_odds import to_score
from tucuxi_scrapy.web.html.blocks import Block

_PASSAGE_TOKENS = 80
_PASSAGE_CHARACTERS = 600
_CHAIN_SIGNS = ("cohesion", "described_cohesion", "cohesion_by_length", "other_terms")
_MODEL_SIGNS = ("cosine", "field_cosine")

RELATED_WORD = "(a word that WordNet relates to it)"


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


@dataclass(frozen=True)
class Mention:
    """A noun on the page that is evidence for a term."""

    word: str
    gloss: str | None  # of its sense on this page
    implied: bool  # it is neither the term nor a synonym, but leads to it
    part: float


@dataclass(frozen=True)
class Term:
    term: str
    gloss: str | None  # of the sense chosen for it; None if it matches only as written
    part: float  # of the cohesion; the parts of its evidence sum to this
    evidence: list[Mention]
    excluded: bool

    @property
    def found(self) -> bool:
        return any(not evidence.implied for evidence in self.evidence)


@dataclass(frozen=True)
class Chain:
    origin: str
    words: list[str]
    score: float
    strong: bool


@dataclass(frozen=True)
class Neighbour:
    url: str
    title: str | None
    score: float | None


@dataclass(frozen=True)
class Explanation:
    """Every list has its greatest entry first. The parts of the terms sum to the cohesion."""

    score: float
    terms: list[Term]
    chains: list[Chain]
    language: str
    by_meaning: bool
    kept: float  # the share of the score that excluded terms left
    cohesion: float
    contributions: Contributions | None = None  # for the hybrid measure
    neighbours: tuple[Neighbour, ...] = ()  # the nearest, for a page of a job
    job_score: float | None = None  # what its job has, which a judgement or a pipeline may have set


def explain_text(
    scorer: CohesionScorer, blocks: list[Block], language: str | None, parts: ScoreParts | None = None
) -> Explanation:
    """`parts` are what a job adds. Without them, the topic's example pages count."""
    chains = Chainer(scorer.concept_scorer.lexicon, scorer.topic, scorer.options).read(blocks, language)
    if not isinstance(scorer, HybridScorer):
        return explain(scorer.concept_scorer, chains)
    page = scorer.read(blocks, chains)
    if parts is None:
        parts = scorer.job_model.score_of_new("", page.features()).parts
    best, added = page.best(), contributions(scorer, page, parts)
    score = min(to_score(best.log_odds + parts.by_neighbours + parts.by_judgements), best.assessment.kept)
    return replace(explain(scorer.concept_scorer, page.best().chains), score=score, contributions=added)


def explain(scorer: ConceptScorer, chains: LexicalChains) -> Explanation:
    assessment = scorer.assess(chains)
    lexicon = load_lexicon(chains.language) if chains.by_meaning else scorer.lexicon
    concepts, glosses, nodes = scorer.thesaurus.concepts, lexicon.synsets.glosses, scorer.network.nodes
    mentions: list[tuple[str, str | None, int]] = [
        (lexicon.vocabulary.words[word], glosses[synset], synset)
        for word, synset in zip(chains.words, chains.synsets, strict=True)
    ]
    mentions += [(concepts[concept].term, None, nodes[concept]) for concept in chains.labels]
    support = (diags_array(assessment.weights) @ assessment.links).tocsc() if mentions else None

    def evidence_for(number: int, part: float) -> list[Mention]:
        if support is None or not part:
            return []
        column = slice(*support.indptr[number : number + 2])
        amounts, term = support.data[column], lexicon.vocabulary.word(concepts[number].term)
        term_word = None if term is None else lexicon.vocabulary.words[term]
        evidence = []
        for mention, share in zip(support.indices[column], (amounts / amounts.sum()).tolist(), strict=True):
            word, gloss, node = mentions[mention]
            is_implied = bool(node != nodes[number] and word != term_word)
            if is_implied and not scorer.network.is_kind(node, number):
                gloss = RELATED_WORD  # it counts in any of its senses
            evidence.append(Mention(word, gloss, is_implied, part * share))
        return sorted(evidence, key=lambda e: -e.part)

    terms = [
        Term(
            c.term, glosses[nodes[number]] if c.offset else None, part, evidence_for(number, part), c.excluded
        )
        for number, (c, part) in enumerate(zip(concepts, assessment.parts.tolist(), strict=True))
    ]
    terms.sort(key=lambda term: -term.part)
    described = _describe_chains(lexicon, chains)
    return Explanation(
        assessment.score,
        terms,
        described,
        chains.language,
        chains.by_meaning,
        assessment.kept,
        assessment.score,
    )


def _describe_chains(lexicon: Lexicon, chains: LexicalChains) -> list[Chain]:
    described = [
        Chain(lexicon.synsets.names[origin], [], float(score), bool(strong))
        for origin, score, strong in zip(
            chains.chain_origins, chains.chain_scores, chains.strong_chains, strict=True
        )
    ]
    for noun in np.argsort(-chains.weights, kind="stable"):
        described[chains.chains[noun]].words.append(lexicon.vocabulary.words[chains.words[noun]])
    return sorted(described, key=lambda chain: -chain.score)
