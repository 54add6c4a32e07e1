"""Chooses the sense of each term of a thesaurus by the other terms, its relations and its hint."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from tucuxi_scrapy.lexicon.model import Floats, Ints, Synsets
from tucuxi_scrapy.lexicon.senses import argmax_by_group
from tucuxi_scrapy.lexicon.words import key_of

Senses = Mapping[int, float]  # synsets and how likely each is

_CHANCE_OVERLAP = 0.02  # every sense starts with this, so that its prior decides where nothing overlaps
_MAX_CONTEXT_TERMS = 30  # a longer list is on many subjects, so it weighs no more than this many terms
_RELATION_WEIGHT = 3.0  # of a related, broader or narrower term, against 1 for any other
_HINT_WEIGHT = 30.0
_SIBLING_WEIGHT = 0.4  # to WordNet a crane is no machine, but both are devices
_MIN_HINT_FIT = 0.08  # if no sense fits its hint this well, the term matches only as written
_GLOSS_WEIGHTS = (0.5, 0.3, 0.2)  # of a hint in the gloss of a sense, of its parent and of its grandparent
_MAX_DEPTH = 12
_STEM_LENGTH = 5  # letters: "chemistry" finds "chemical"


class SenseEvidence(NamedTuple):
    """What is known of one term."""

    candidates: Senses
    clues: Senses  # senses of words that describe it without naming it, such as those of its synonyms
    hint: str  # as in "crane (bird)"
    hinted: Senses  # of the hint's words


def choose(
    synsets: Synsets,
    terms: Sequence[SenseEvidence],
    broader: Sequence[set[int]],
    related: Sequence[set[int]],
) -> list[int | None]:
    """Each term's best synset. It has none if it has no candidate, or if none fits its hint."""
    if not any(term.candidates for term in terms):
        return [None] * len(terms)
    candidates = _CandidateSenses(synsets, terms)
    owners, has_hint = candidates.owners, candidates.has_hint
    scores, fit = candidates.context_scores(broader, related), candidates.hint_fit()
    scores = np.where(has_hint, scores.clip(max=1), scores) + _HINT_WEIGHT * fit
    best = argmax_by_group(np.unique(owners, return_inverse=True)[1], scores)
    best = best[~has_hint[best] | (fit[best] >= _MIN_HINT_FIT)]
    chosen = dict(zip(owners[best].tolist(), candidates.senses[best].tolist(), strict=True))
    return [chosen.get(number) for number in range(len(terms))]


def supports(
    synsets: Synsets,
    terms: Sequence[SenseEvidence],
    broader: Sequence[set[int]],
    related: Sequence[set[int]],
) -> dict[int, dict[int, float]]:
    """For each term that has senses, their overlaps with the other terms, the best sense first."""
    candidates = _CandidateSenses(synsets, terms)
    scores = candidates.context_scores(broader, related)
    overlaps = scores / candidates.priors - _CHANCE_OVERLAP
    found: dict[int, dict[int, float]] = {}
    for row in np.argsort(-scores, kind="stable"):
        found.setdefault(int(candidates.owners[row]), {})[int(candidates.senses[row])] = float(overlaps[row])
    return found


class _CandidateSenses:
    """The possible senses of all terms. Its public arrays and its results have an entry for each."""

    def __init__(self, synsets: Synsets, terms: Sequence[SenseEvidence]) -> None:
        self._synsets, self._terms = synsets, terms
        # Terms by synsets.
        self._priors = _normalised_rows(_matrix([term.candidates for term in terms], len(synsets)))
        self._clues = _normalised_rows(_matrix([term.clues for term in terms], len(synsets)))
        self._hints = _normalised_rows(_matrix([term.hinted for term in terms], len(synsets)))

        self.senses: Ints = self._priors.indices  # the synset
        self.priors: Floats = self._priors.data
        self.owners: Ints = np.repeat(np.arange(len(terms)), np.diff(self._priors.indptr))  # the term
        self.has_hint = np.diff(self._hints.indptr)[self.owners] > 0

        is_used = (self._priors + self._clues + self._hints).sum(axis=0) > 0
        self._contexts = _context_vectors(synsets, diags_array(is_used, dtype=np.float32).tocsr())
        self._sense_contexts = self._contexts[self.senses]
        self._ancestors = _ancestors(synsets, self.senses)

    def context_scores(self, broader: Sequence[set[int]], related: Sequence[set[int]]) -> Floats:
        """The prior, times the overlap with the other terms. Those in a relation to its own count more."""
        of_senses, above = self._sense_contexts, link_matrix(broader)
        of_terms, of_clues = self._priors @ self._contexts, self._clues @ self._contexts
        with_others = of_senses @ of_terms.sum(axis=0) - self._overlap(of_senses, of_terms)
        with_others *= min(1, _MAX_CONTEXT_TERMS / len(self._terms))
        neighbours = _normalised_rows(above + above.T + link_matrix(related))
        with_related = self._overlap(of_senses, neighbours @ (of_terms + of_clues) + of_clues)
        with_related += self._overlap(self._ancestors, above @ (self._priors + self._clues).sign()).clip(
            max=1
        )
        return np.asarray(
            self._priors.data * (_CHANCE_OVERLAP + with_others + _RELATION_WEIGHT * with_related)
        )

    def hint_fit(self) -> Floats:
        """How well the sense fits its term's hint: by context, as a kind or a sibling, and by its gloss."""
        synsets, hints = self._synsets, self._hints
        as_kind = self._overlap(self._ancestors, hints.sign()).clip(max=1)
        fit: Floats = self._overlap(self._sense_contexts, hints @ self._contexts) + as_kind
        parents = hints @ synsets.broader
        fit += _SIBLING_WEIGHT * self._overlap(self._ancestors, parents)
        fit += _SIBLING_WEIGHT * self._overlap(
            synsets.mentions[self.senses], parents + parents @ synsets.broader
        )
        pairs = zip(self.senses.tolist(), self.owners.tolist(), strict=True)
        fit += [_gloss_match(synsets, sense, self._terms[owner].hint) for sense, owner in pairs]
        return fit

    def _overlap(self, by_sense: csr_array, by_term: csr_array) -> Floats:
        """The dot product of each sense's row with its term's row."""
        return np.asarray(by_sense.multiply(by_term[self.owners]).sum(axis=1))


def _gloss_match(synsets: Synsets, synset: int, hint: str) -> float:
    """How far the hint's words begin words of the synset's gloss, or less so of the glosses above it."""
    stems = [word[:_STEM_LENGTH] for word in hint.split() if len(word) > 2]
    level, best = [synset], 0.0
    for strength in _GLOSS_WEIGHTS if stems else ():
        text = " " + key_of(" ".join(f"{synsets.names[s]} {synsets.glosses[s]}" for s in level))
        best = max(best, strength * all(f" {stem}" in text for stem in stems))
        level = [
            up for s in level for up in synsets.broader.indices[slice(*synsets.broader.indptr[s : s + 2])]
        ]
    return best


def _matrix(rows: Sequence[Senses], columns: int) -> csr_array:
    data = np.array([value for row in rows for value in row.values()], np.float32)
    indices = np.array([column for row in rows for column in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((data, indices, starts), shape=(len(rows), columns)).sorted_indices()


def _normalised_rows(matrix: csr_array) -> csr_array:
    return csr_array(diags_array(1 / matrix.sum(axis=1).clip(1e-9)) @ matrix).sorted_indices()


def link_matrix(links: Sequence[set[int]]) -> csr_array:
    return _matrix([dict.fromkeys(targets, 1.0) for targets in links], len(links))


def _ancestors(synsets: Synsets, rows: Ints) -> csr_array:
    """Each synset and all that it is a kind of."""
    found = level = eye_array(len(synsets), dtype=np.float32, format="csr")[rows]
    for _ in range(_MAX_DEPTH):
        level = level @ synsets.broader
        found = found + level
    return found.sign()


def _context_vectors(synsets: Synsets, wanted: csr_array) -> csr_array:
    """For each wanted synset, its own context and those of its neighbours, as a unit vector."""
    relations = synsets.broader, synsets.wholes, synsets.topics, synsets.derived
    vectors = sum((wanted @ relation for relation in relations), wanted) @ synsets.context
    return csr_array(diags_array(vectors.power(2).sum(axis=1).clip(1e-9) ** -0.5) @ vectors)
