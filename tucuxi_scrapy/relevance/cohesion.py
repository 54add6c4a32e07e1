"""Scores how well a page's concepts hold together with a thesaurus."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from tucuxi_scrapy.lexicon.model import Floats, Lexicon
from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.relevance.chains import Reading
from tucuxi_scrapy.relevance.options import DEFAULT_OPTIONS, ScoringOptions
from tucuxi_scrapy.relevance.reach import concept_synsets, spellings, spread
from tucuxi_scrapy.thesaurus.model import Thesaurus

SCORING_VERSION = 2
DEFAULT_THRESHOLD = 0.5
MAX_LISTED_CONCEPTS = 25

_OTHER_SENSE = 0.5  # a term's own word, where the page seems to mean something else by it
_REPETITION = 0.8  # the power of a noun's weight: each repeat says a little less
_STRONG_CHAIN = 1.25
_BACKGROUND = 10.0  # nouns that every page is taken to have, so that a passing word is not a whole page
_NOISE = 0.0005  # a share of the page that any concept may have by chance
_MOST_CONCEPTS = 200  # that one page can be expected to touch
_SIZE_POWER = 0.6  # how the sum grows with the thesaurus; dividing by it lets one threshold serve all
_HALF_SCORE_AT = 0.135
_LEAST_LISTED = 0.02  # of the score


@dataclass(frozen=True)
class Relevance:
    score: float
    parts: dict[str, float]  # what each term added to the score, greatest first

    @property
    def concepts(self) -> list[str]:
        """The terms that the page touches, strongest first, without the faint traces."""
        terms = [term for term, part in self.parts.items() if part >= _LEAST_LISTED * self.score]
        return (terms or list(self.parts))[:MAX_LISTED_CONCEPTS]


class Scorer:
    def __init__(self, lexicon: Lexicon, thesaurus: Thesaurus, options: ScoringOptions = DEFAULT_OPTIONS) -> None:
        self.lexicon = lexicon
        self.thesaurus = thesaurus
        self.synsets = concept_synsets(lexicon.synsets, thesaurus)
        self._reach = spread(lexicon.synsets, self.synsets)
        self._spellings = spellings(lexicon, thesaurus)
        self._unknown_terms = thesaurus.unknown_terms()
        self._affinities = self._form_affinities()

    def score(self, reading: Reading) -> Relevance:
        """Sums the roots of the concepts' shares of the page, so that touching many beats repeating one."""
        weights = self.noun_weights(reading)
        support, total = weights @ self.links(reading), weights.sum() + _BACKGROUND
        for concept, weight in reading.unknown_terms.items():
            support[concept] += weight**_REPETITION
            total += weight**_REPETITION
        touched = np.flatnonzero(support)
        touched = touched[np.argsort(-support[touched], kind="stable")]
        roots = np.sqrt(support[touched] / total + _NOISE) - math.sqrt(_NOISE)
        cohesion = roots / min(len(support), _MOST_CONCEPTS) ** _SIZE_POWER
        parts = (cohesion / (cohesion.sum() + _HALF_SCORE_AT)).tolist()
        terms = [self.thesaurus.concepts[concept].term for concept in touched.tolist()]
        return Relevance(math.fsum(parts), dict(zip(terms, parts, strict=True)))

    def noun_weights(self, reading: Reading) -> Floats:
        in_concept_map = reading.strong_chains[reading.chains]
        return np.asarray(reading.weights**_REPETITION * np.where(in_concept_map, _STRONG_CHAIN, 1.0))

    def links(self, reading: Reading) -> csr_array:
        """The page's nouns by concepts: how strongly the noun speaks for the concept."""
        return self._reach[reading.synsets].maximum(_OTHER_SENSE * self._spellings[reading.words])

    def affinity(self, text: str, language: str = "en") -> float:
        """How surely a few words, such as an anchor or a URL, name something in the thesaurus."""
        keys = lower(tokenize(text))
        if self._unknown_terms.numbers and any(self._unknown_terms.find(keys)):
            return 1.0
        doubt = 1.0
        for form in {form for _, _, form in self.lexicon.vocabulary.phrases.find(keys)}:
            doubt *= 1 - self._affinities.get(form, 0.0)
        return 1 - doubt

    def _form_affinities(self) -> dict[int, float]:
        """A few words are too few to vote, so every sense counts, the rare ones less."""
        vocabulary = self.lexicon.vocabulary
        of_senses = self._reach.sum(axis=1)[vocabulary.sense_synset] * np.sqrt(vocabulary.sense_prior)
        of_words = np.maximum.reduceat(of_senses, vocabulary.first_sense[:-1])
        as_written = _OTHER_SENSE * self._spellings.sum(axis=1)[vocabulary.form_word]
        of_forms = np.maximum(of_words[vocabulary.form_word] * vocabulary.form_noun_share, as_written)
        forms = np.flatnonzero(of_forms)
        return dict(zip(forms.tolist(), of_forms[forms].clip(0, 1).tolist(), strict=True))
