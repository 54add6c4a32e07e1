"""Scores how well a page's concepts hold together with a thesaurus."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from tucuxi_scrapy.lexicon.detection import primary_subtag
from tucuxi_scrapy.lexicon.model import Floats, Ints, Lexicon, Vocabulary
from tucuxi_scrapy.lexicon.wordnet import lexicon_for, load_lexicon
from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.relevance.chains import LexicalChains
from tucuxi_scrapy.relevance.labels import Labels, labels_of
from tucuxi_scrapy.relevance.measures import Cohesion, Measure, Similarity
from tucuxi_scrapy.relevance.network import LEAST_PART, ConceptNetwork, pruned
from tucuxi_scrapy.relevance.options import DEFAULT_OPTIONS, THESIS_MEASURES, ScoringOptions
from tucuxi_scrapy.relevance.scorers import PageScorer, Relevance, ScorablePage
from tucuxi_scrapy.thesaurus.model import Thesaurus

SCORING_VERSION = 2  # raise it whenever a page's score may change
MAX_PARTS = 100

_OTHER_SENSE = 0.5  # a term's own word, where the page seems to mean something else by it
_EXCLUSION_POWER = 3  # a page that is half about excluded things keeps an eighth of its score


class Assessment(NamedTuple):
    """A score with its workings. A page's *mentions* are its nouns and then its labels."""

    score: float
    parts: Floats  # by concept
    weights: Floats  # by mention
    links: csr_array  # mentions by concepts: how strongly the one speaks for the other
    kept: float  # the share of the score that excluded terms left


class _Affinities(NamedTuple):
    labels: Labels
    vocabulary: Vocabulary | None
    by_form: dict[int, float]
    cues: set[str]  # a word of each label, and of each form that has an affinity


class ConceptScorer:
    def __init__(
        self, lexicon: Lexicon, thesaurus: Thesaurus, options: ScoringOptions = DEFAULT_OPTIONS
    ) -> None:
        """`lexicon` is the English one. Others are loaded as their pages come."""
        self.lexicon, self.thesaurus = lexicon, thesaurus
        self.network = network = ConceptNetwork(lexicon.synsets, thesaurus, options.relation_weights)
        reach = network.spread()
        self._implying = reach.sum(axis=1)
        self._measure: Measure = (
            Cohesion(network, reach, lexicon, counts_new_terms=options.measure == "hybrid")
            if options.measure not in THESIS_MEASURES
            else Similarity(network, exponential=options.measure == "exponential")
        )
        self._wanted = diags_array((~network.excluded).astype(np.float32))
        self._spellings = cache(self._wanted_spellings)
        self._word_links = cache(self._links_in_any_sense)
        self._affinities = cache(self._form_affinities)

    def score(self, reading: LexicalChains) -> Relevance:
        assessment = self.assess(reading)
        matched_by = "meaning" if reading.by_meaning else "labels"
        return Relevance(assessment.score, self.parts_by_term(assessment), matched_by)

    def parts_by_term(self, assessment: Assessment) -> dict[str, float]:
        parts = assessment.parts
        touched = np.flatnonzero(parts > 0)
        best = touched[np.argsort(-parts[touched], kind="stable")[:MAX_PARTS]].tolist()
        return {self.thesaurus.concepts[c].term: float(parts[c]) for c in best}

    def assess(self, reading: LexicalChains) -> Assessment:
        nodes = np.concatenate([reading.synsets, self.network.nodes[list(reading.labels)]])
        weights, links = self._measure.weights(reading), self._measure.links[nodes]
        if len(reading.words):
            by_word = _rows(self._word_links(reading.language), reading.words, len(nodes))
            links = self._with_synonyms(links.maximum(by_word), reading)
        support = weights @ links
        score, parts = self._measure.score(reading, nodes, weights, support)
        kept = 1.0
        if against := weights @ self.network.against[nodes]:
            kept = float(support.sum() / (support.sum() + against)) ** _EXCLUSION_POWER
        return Assessment(score * kept, parts * (score * kept / (parts.sum() or 1)), weights, links, kept)

    def affinity(self, text: str, language: str = "en") -> float:
        """How surely a few words, such as an anchor or a URL, name something in the thesaurus."""
        keys = lower(tokenize(text))
        labels, vocabulary, affinities, cues = self._affinities(language)
        if not labels.is_inflected and cues.isdisjoint(keys):  # most texts, and quickly told
            return 0.0
        if labels.concepts and (phrases := [phrase for _, _, phrase in labels.phrases.find(keys)]):
            return float(not all(self.network.excluded[c] for p in phrases for c in labels.concepts[p]))
        doubt = 1.0
        if vocabulary:
            for form in {form for _, _, form in vocabulary.phrases.find(keys)}:
                doubt *= 1 - affinities.get(form, 0.0)
        return 1 - doubt

    def _labels(self, language: str) -> Labels:
        return labels_of(self.thesaurus, language, lexicon_for(language), self.network.weights.synonym)

    def _wanted_spellings(self, language: str) -> csr_array:
        return csr_array(self._labels(language).spellings @ self._wanted).sorted_indices()

    def _links_in_any_sense(self, language: str) -> csr_array:
        """Words by concepts: what a word says whichever sense was chosen for it, as that may be wrong."""
        links = self._measure.links
        meant = self._measure.doubt * load_lexicon(language).vocabulary.meanings(links.shape[0]) @ links
        return pruned(meant, LEAST_PART).sorted_indices().maximum(_OTHER_SENSE * self._spellings(language))

    def _with_synonyms(self, links: csr_array, reading: LexicalChains) -> csr_array:
        """Weighs down the nouns that mean a concept without being its term."""
        if (loss := 1 - self.network.weights.synonym) == 0:
            return links
        same = _rows(self.network.itself, reading.synsets, links.shape[0])
        spelt = _rows(self._spellings(reading.language), reading.words, links.shape[0])
        return links - loss * links.multiply(same - same.multiply(spelt == 1))

    def _form_affinities(self, tag: str) -> _Affinities:
        """A few words are too few to vote, so every sense counts, the rare ones less."""
        language = primary_subtag(tag) or "en"
        labels, lexicon = self._labels(language), lexicon_for(language)
        if not lexicon:
            return _Affinities(labels, None, {}, _longest_words(labels.phrases.numbers))
        vocabulary = lexicon.vocabulary
        of_senses = self._implying[vocabulary.sense_synset] * np.sqrt(vocabulary.sense_prior)
        of_words = np.maximum.reduceat(of_senses, vocabulary.first_sense[:-1])
        as_written = _OTHER_SENSE * self._spellings(language).sum(axis=1)[vocabulary.form_word]
        of_forms = np.maximum(of_words[vocabulary.form_word] * vocabulary.form_noun_share, as_written)
        forms = np.flatnonzero(of_forms)
        by_form = dict(zip(forms.tolist(), of_forms[forms].clip(0, 1).tolist(), strict=True))
        cues = _longest_words([*labels.phrases.numbers, *(vocabulary.forms[form] for form in by_form)])
        return _Affinities(labels, vocabulary, by_form, cues)


def _longest_words(phrases: Iterable[str]) -> set[str]:
    return {max(phrase.split(" "), key=len) for phrase in phrases}


def _rows(matrix: csr_array, nouns: Ints, mentions: int) -> csr_array:
    """The nouns' rows, and then an empty one for each label."""
    rows = matrix[nouns]
    rows.resize((mentions, matrix.shape[1]))
    return rows


class CohesionScorer(PageScorer):
    needs: ClassVar[Collection[str]] = ("chains",)

    def __init__(self, topic: Thesaurus, options: ScoringOptions) -> None:
        super().__init__(topic, options)
        self.concept_scorer = ConceptScorer(load_lexicon(), topic, options)

    def score(self, page: ScorablePage) -> Relevance:
        assert page.chains is not None
        return self.concept_scorer.score(page.chains)

    def affinity(self, text: str, language: str) -> float:
        return self.concept_scorer.affinity(text, language)


class LinearScorer(CohesionScorer):
    threshold = 0.25


class ExponentialScorer(CohesionScorer):
    threshold = 0.2
