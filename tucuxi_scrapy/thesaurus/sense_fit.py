"""Asks the embedding model whether the sense that WordNet chose for a term suits the topic."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tucuxi_scrapy.embedding.tokens import Vectors, unit
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.thesaurus.entries import Entry
from tucuxi_scrapy.thesaurus.sense_scores import Senses

if TYPE_CHECKING:
    from tucuxi_scrapy.embedding.model import EmbeddingModel

MAX_TERMS = 30  # a longer list has no one subject, and gives WordNet context enough
_MAX_SENSES = 6
_LEAST_COHERENCE = 0.24  # the mean cosine of two terms; below it they say nothing of one another
_LEAST_TERMS_TO_DROP = 3
# A sense's *fit* is the model's opinion of it, from -1 to 1.
_NO_FIT, _POOR_FIT, _FAIR_FIT, _GOOD_FIT, _SURE_FIT = 0.1, 0.15, 0.25, 0.3, 0.6
_CLEAR_GAIN = 0.12
# Its *support* is its overlap in WordNet with the other terms.
_SOME_SUPPORT, _FIRM_SUPPORT = 0.03, 0.2
_UNKNOWN_FIELD_SHARE = 0.25  # of terms that WordNet lacks or misreads
_NEAR_TIE = 0.6  # the ratio of two senses' support


class OpenTerm(NamedTuple):
    """One whose sense may change."""

    senses: Senses  # with their support, WordNet's choice first
    is_described: bool  # by synonyms or relations; it then keeps a sense


def reconsider(
    model: "EmbeddingModel",
    entries: list[Entry],
    chosen: list[int | None],
    open_terms: Mapping[int, OpenTerm],
    description: str,
) -> list[int | None]:
    """WordNet's choice stands unless it is plainly wrong. A term gets None if no sense fits."""
    wanted = {number: entry.term for number, entry in enumerate(entries) if not entry.excluded}
    if not open_terms or not (description or _is_coherent(model, list(wanted.values()))):
        return chosen
    terms = {}
    for number, open_term in open_terms.items():
        others = ", ".join(term for other, term in wanted.items() if other != number)
        company = unit(np.sum([model.embed(text) for text in (others, description) if text], axis=0))
        terms[number] = _FittedTerm(model, open_term, company, is_in_company=bool(description))
    # Other wordnets lack common words, and any wordnet lacks phrases.
    words = (n for n, term in wanted.items() if " " not in term and entries[n].language in (None, "en"))
    lacking = sum(chosen[number] is None for number in words)
    misread = sum(term.fits_below(_NO_FIT) for term in terms.values())
    is_unknown_field = lacking + misread >= _UNKNOWN_FIELD_SHARE * len(wanted)
    needed = _SURE_FIT if misread else _GOOD_FIT
    result = list(chosen)
    for number, term in terms.items():
        is_unfit = term.is_doubtful(needed) if is_unknown_field else term.fits_below(0)
        is_unfit &= len(wanted) >= _LEAST_TERMS_TO_DROP
        # A description is surer company than a few terms.
        result[number] = None if is_unfit or (description and term.is_unfit()) else term.sense
    return result


def _is_coherent(model: "EmbeddingModel", terms: list[str]) -> bool:
    vectors = np.array([model.embed(term) for term in terms])
    cosines = (vectors @ vectors.T)[np.triu_indices(len(terms), 1)]
    return len(terms) > 1 and bool(cosines.mean() >= _LEAST_COHERENCE)


class _FittedTerm:
    def __init__(
        self, model: "EmbeddingModel", term: OpenTerm, company: Vectors, *, is_in_company: bool
    ) -> None:
        self._is_in_company = is_in_company
        self._model, self._company = model, company
        self._is_described, self._support = term.is_described, dict(list(term.senses.items())[:_MAX_SENSES])
        self.fit = cache(self._measure_fit)
        self.sense = self._best_sense()

    def fits_below(self, limit: float) -> bool:
        """Whether WordNet does not support its sense, and all its senses fit worse than that."""
        is_supported = self._is_described or self._support[self.sense] >= _SOME_SUPPORT
        return not is_supported and all(self.fit(sense) < limit for sense in self._support)

    def is_unfit(self) -> bool:
        return not self._is_described and self.fit(self.sense) < _NO_FIT

    def is_doubtful(self, needed_unsupported: float) -> bool:
        """The less that WordNet supports its sense, the better that has to fit."""
        support = self._support[self.sense]
        needed = _GOOD_FIT if support >= _SOME_SUPPORT else needed_unsupported
        return not self._is_described and support < _FIRM_SUPPORT and self.fit(self.sense) < needed

    def _best_sense(self) -> int:
        first, *others = self._support
        rivals = [sense for sense in others if self._may_replace(first, sense)]
        best = max(rivals, key=self.fit, default=first)
        return best if rivals and self.fit(best) >= max(_FAIR_FIT, self.fit(first) + _CLEAR_GAIN) else first

    def _may_replace(self, first: int, other: int) -> bool:
        """Where synonyms or relations chose the first, the model only settles a near tie."""
        support, others_support = self._support[first], self._support[other]
        if self._is_described:
            is_tie = min(support, others_support) >= _NEAR_TIE * max(support, others_support)
            return is_tie and self.fit(other) >= _SURE_FIT
        if self.fit(first) < _POOR_FIT:
            return True
        if self._is_in_company:  # any gloss that repeats the term then fits well
            return False
        return others_support > support or (support < _FIRM_SUPPORT and self.fit(other) >= _SURE_FIT)

    def _measure_fit(self, sense: int) -> float:
        """How near its gloss is to the company, directly and by the subjects that both resemble."""
        synsets = load_lexicon().synsets
        kind = next((synsets.names[above] for above in synsets.broader[[sense]].indices), "")
        gloss = self._model.embed(f"{kind}: {synsets.glosses[sense]}")
        subjects = np.array([gloss, self._company]) @ self._model.background.vectors.T
        of_gloss, of_company = unit(subjects - subjects.mean(axis=1, keepdims=True))
        return float(gloss @ self._company + of_gloss @ of_company) / 2
