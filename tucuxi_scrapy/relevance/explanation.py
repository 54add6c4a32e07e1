"""Says, as plain data, why a page scores as it does."""

from dataclasses import dataclass

import numpy as np

from tucuxi_scrapy.lexicon.model import Lexicon
from tucuxi_scrapy.relevance.chains import Reading
from tucuxi_scrapy.relevance.cohesion import Scorer


@dataclass(frozen=True)
class Evidence:
    """A noun of the page that speaks for a term."""

    word: str
    gloss: str | None  # of its sense on this page
    implied: bool  # it is neither the term nor a synonym, but leads to it
    part: float


@dataclass(frozen=True)
class Term:
    term: str
    gloss: str | None  # of the sense chosen for it; None if it matches only as written
    part: float  # of the score; the parts of its evidence sum to this
    evidence: list[Evidence]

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
class Explanation:
    """Every list has its greatest entry first. The parts of the terms sum to the score."""

    score: float
    terms: list[Term]
    chains: list[Chain]


def explain(scorer: Scorer, reading: Reading) -> Explanation:
    relevance = scorer.score(reading)
    words, glosses = scorer.lexicon.vocabulary.words, scorer.lexicon.synsets.glosses
    support = scorer.links(reading).multiply(scorer.noun_weights(reading)[:, None]).tocsc()
    terms = []
    for number, concept in enumerate(scorer.thesaurus.concepts):
        part, own = relevance.parts.get(concept.term, 0.0), scorer.synsets[number]
        if concept.offset is None:
            evidence = [Evidence(concept.term, None, False, part)] if part else []
            terms.append(Term(concept.term, None, part, evidence))
            continue
        column = slice(*support.indptr[number : number + 2])
        nouns, amounts = support.indices[column], support.data[column]
        spelt, shares = scorer.lexicon.vocabulary.word(concept.term), (amounts / amounts.sum()).tolist()
        evidence = [
            Evidence(words[word], glosses[synset], bool(synset != own and word != spelt), part * share)
            for word, synset, share in zip(reading.words[nouns], reading.synsets[nouns], shares, strict=True)
        ]
        terms.append(Term(concept.term, glosses[own], part, sorted(evidence, key=lambda e: -e.part)))
    return Explanation(
        relevance.score, sorted(terms, key=lambda t: -t.part), _chains(scorer.lexicon, reading)
    )


def _chains(lexicon: Lexicon, reading: Reading) -> list[Chain]:
    chains = [
        Chain(lexicon.synsets.names[origin], [], float(score), bool(strong))
        for origin, score, strong in zip(
            reading.chain_origins, reading.chain_scores, reading.strong_chains, strict=True
        )
    ]
    for noun in np.argsort(-reading.weights, kind="stable"):
        chains[reading.chains[noun]].words.append(lexicon.vocabulary.words[reading.words[noun]])
    return sorted(chains, key=lambda chain: -chain.score)
