"""Scores how well a page's concepts hold together with a thesaurus."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tucuxi_scrapy.lexicon.model import Floats, Lexicon
from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.relevance.chains import Reading
from tucuxi_scrapy.relevance.reach import concept_synsets, spellings, spread
from tucuxi_scrapy.thesaurus.model import Thesaurus

DEFAULT_THRESHOLD = 0.5
MAX_LISTED_CONCEPTS = 25

_OTHER_SENSE = 0.5  # a term's own word, where the page seems to mean something else by it
_STRONG_CHAIN = 1.5
_BACKGROUND = 10.0  # nouns that every page is taken to have, so that three words do not make a page relevant
_MOST_CONCEPTS = 25  # that a page can be expected to touch
_HALF_SCORE_AT = 0.2


@dataclass(frozen=True)
class Relevance:
    score: float
    parts: dict[str, float]  # what each term added to the score, greatest first

    @property
    def concepts(self) -> list[str]:
        return list(self.parts)[:MAX_LISTED_CONCEPTS]


class Scorer:
    def __init__(self, lexicon: Lexicon, thesaurus: Thesaurus) -> None:
        self.lexicon = lexicon
        self.thesaurus = thesaurus
        self.synsets = concept_synsets(lexicon.synsets, thesaurus)
        self._reach = spread(lexicon.synsets, self.synsets)
        self._spellings = spellings(lexicon, thesaurus)
        self._unknown_terms = thesaurus.unknown_terms()

    def score(self, reading: Reading) -> Relevance:
        """Sums the roots of the concepts' shares of the page, so that touching many beats repeating one."""
        weights = self.noun_weights(reading)
        support = weights @ self.links(reading)
        for concept, weight in reading.unknown_terms.items():
            support[concept] += weight
        total = weights.sum() + sum(reading.unknown_terms.values()) + _BACKGROUND
        touched = np.flatnonzero(support)
        touched = touched[np.argsort(-support[touched], kind="stable")]
        roots = np.sqrt(support[touched] / total / min(len(support), _MOST_CONCEPTS))
        parts = (roots / (roots.sum() + _HALF_SCORE_AT)).tolist()
        terms = [self.thesaurus.concepts[concept].term for concept in touched.tolist()]
        return Relevance(math.fsum(parts), dict(zip(terms, parts, strict=True)))

    def noun_weights(self, reading: Reading) -> Floats:
        return reading.weights * np.where(reading.strong_chains[reading.chains], _STRONG_CHAIN, 1.0)

    def links(self, reading: Reading) -> csr_array:
        """The page's nouns by concepts: how strongly the noun speaks for the concept."""
        return self._reach[reading.synsets].maximum(_OTHER_SENSE * self._spellings[reading.words])

    def affinity(self, text: str) -> float:
        """How surely a few words, such as an anchor or a URL, name something in the thesaurus."""
        keys = lower(tokenize(text))
        if self._unknown_terms.numbers and any(self._unknown_terms.find(keys)):
            return 1.0
        doubt, affinities = 1.0, self._form_affinities
        for form in {form for _, _, form in self.lexicon.vocabulary.phrases.find(keys)}:
            doubt *= 1 - affinities.get(form, 0.0)
        return 1 - doubt

    @cached_property
    def _form_affinities(self) -> dict[int, float]:
        """A few words are too few to vote, so each sense counts by its prior."""
        vocabulary = self.lexicon.vocabulary
        expected = vocabulary.meanings(len(self.lexicon.synsets)) @ self._reach.max(axis=1).toarray()
        as_written = self._spellings.max(axis=1).toarray()[vocabulary.form_word]
        affinities = expected[vocabulary.form_word] * vocabulary.form_noun_share
        affinities = np.maximum(affinities, _OTHER_SENSE * as_written).clip(0, 1)
        forms = np.flatnonzero(affinities)
        return dict(zip(forms.tolist(), affinities[forms].tolist(), strict=True))
