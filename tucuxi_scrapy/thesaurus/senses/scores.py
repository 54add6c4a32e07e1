"""Measures, in WordNet, how each sense of a term suits the other terms, its relations and its hint."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from tucuxi_scrapy.lexicon.model import Flags, Floats, Ints, Synsets
from tucuxi_scrapy.lexicon.words import key_of

Senses = Mapping[int, float]  # synsets and how likely each is

_DEPENDANTS_WEIGHT = 0.5
_MAX_TERMS_WITH_DEPENDANTS = 2_000  # they would take a gigabyte for 40,000, which are context enough
_REPEAT_DISCOUNT = 0.7  # two terms seldom have one sense, though "certificate" and "security" can
_SIBLING_WEIGHT = 0.4  # to WordNet a crane is no machine, but both are devices
_MIN_HINT_FIT = 0.08  # if no sense fits its hint this well, the term matches only as written
_HINT_TIE = 1 / 30  # senses whose fits differ by less suit the hint alike
_GLOSS_WEIGHTS = (0.5, 0.3, 0.2)  # of a hint in the gloss of a sense, of its parent and of its grandparent
_MAX_DEPTH = 12
_SPECIFIC_DEPTH = 7
_STEM_LENGTH = 5  # letters: "chemistry" finds "chemical"


class SenseEvidence(NamedTuple):
    """What is known of one term."""

    candidates: Senses
    shared: Mapping[int, int]  # how many of its synonyms and translations have each sense too
    is_name: bool  # the description writes it with a capital
    miscased: set[int]  # if so, its senses as a common noun, and otherwise those as a name
    clues: Senses  # senses of words that describe it without naming it, such as those of its synonyms
    hint: str  # as in "crane (bird)"
    hinted: Senses  # of the hint's words


class CandidateSenses:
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
        by_entry = self.priors, np.arange(len(self.senses)), self._priors.indptr
        self._shares = csr_array(by_entry, shape=(len(terms), len(self.senses)))

        is_used = (self._priors + self._clues + self._hints).sum(axis=0) > 0
        self._contexts = _context_vectors(synsets, diags_array(is_used, dtype=np.float32).tocsr())
        self._sense_contexts = self._contexts[self.senses]
        self._ancestors = _ancestors(synsets, self.senses)

    def overlaps_with_others(self) -> Floats:
        """The mean over the other terms, whose senses count by their priors."""
        of_senses = self._sense_contexts
        if len(self._terms) <= _MAX_TERMS_WITH_DEPENDANTS:
            of_senses = of_senses + _DEPENDANTS_WEIGHT * _dependants_contexts(self._synsets, self.senses)
        of_senses = of_senses @ diags_array(_specificity(self._synsets))
        of_terms = self._shares @ of_senses
        overlaps = of_senses @ of_terms.sum(axis=0) - self._overlap(of_senses, of_terms)
        repeats = self._priors.sum(axis=0)[self.senses] - self.priors
        overlaps -= _REPEAT_DISCOUNT * repeats * of_senses.power(2).sum(axis=1)
        return np.asarray(overlaps.clip(0) / max(len(self._terms) - 1, 1))

    def overlaps_with_related(self, broader: Sequence[set[int]], related: Sequence[set[int]]) -> Floats:
        """With the term's synonyms and relations."""
        above = link_matrix(broader)
        of_terms, of_clues = self._priors @ self._contexts, self._clues @ self._contexts
        neighbours = _normalised_rows(above + above.T + link_matrix(related))
        return self._overlap(self._sense_contexts, neighbours @ (of_terms + of_clues) + of_clues)

    def agree_with_hierarchy(self, broader: Sequence[set[int]]) -> Flags:
        """Whether WordNet too has the sense below one of its broader terms, or above a narrower one."""
        above = link_matrix(broader)
        as_kind = self._overlap(self._ancestors, above @ (self._priors + self._clues))
        above_kinds = csr_array(above.T @ self._shares @ self._ancestors)[self.owners, self.senses]
        return np.asarray(as_kind + above_kinds > 0)

    def suit_hints(self) -> Flags:
        """Whether the sense is among those that best fit its term's hint. Without a hint, all are."""
        fit, best = self._hint_fit(), np.zeros(len(self._terms))
        np.maximum.at(best, self.owners, fit)
        is_understood = np.diff(self._hints.indptr) > 0
        is_unmet = is_understood & (best < _MIN_HINT_FIT)
        return np.asarray((fit >= best[self.owners] - _HINT_TIE) & ~is_unmet[self.owners])

    def _hint_fit(self) -> Floats:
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
    """For each wanted synset, its own context and those of the synsets that it points to."""
    relations = synsets.broader, synsets.wholes, synsets.topics, synsets.derived
    return _unit_rows(sum((wanted @ relation for relation in relations), wanted) @ synsets.context)


def _dependants_contexts(synsets: Synsets, rows: Ints) -> csr_array:
    """Those of each synset's kinds and parts, and of the synsets whose glosses name it."""
    pointing = synsets.broader + synsets.wholes + synsets.topics + synsets.mentions
    return _unit_rows(pointing.T.tocsr()[rows] @ synsets.context)


def _specificity(synsets: Synsets) -> Floats:
    """By depth: that a nest and a constellation are both natural objects says little."""
    parents, depths = _normalised_rows(synsets.broader), np.zeros(len(synsets), np.float32)
    for _ in range(_SPECIFIC_DEPTH):
        depths = parents @ (depths + 1)
    return depths / _SPECIFIC_DEPTH


def _unit_rows(vectors: csr_array) -> csr_array:
    return csr_array(diags_array(vectors.power(2).sum(axis=1).clip(1e-9) ** -0.5) @ vectors)
