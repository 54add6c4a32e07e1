"""Weighs the senses that terms may have against what surrounds them in a thesaurus."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from tucuxi_scrapy.lexicon.model import Floats, Ints, Synsets
from tucuxi_scrapy.lexicon.senses import best_of_each
from tucuxi_scrapy.lexicon.words import key_of

Senses = Mapping[int, float]  # synsets and how likely each is

_CHANCE = 0.02  # an overlap that means nothing
_MOST_COMPANY = 30  # terms; a longer list is on many subjects, and counts for no more
_RELATION = 3.0  # against 1 for any other term
_HINT = 30.0
_SIBLING = 0.4  # to WordNet a crane is no machine, but both are devices
_LEAST_FIT = 0.08
_DEEPEST = 12
_STEM = 5  # letters: "chemistry" finds "chemical"


class SenseCandidates(NamedTuple):
    """What is known of one term."""

    candidates: Senses
    clues: Senses  # of words that tell of it without naming it, such as those of its synonyms
    hint: str  # as in "crane (bird)"
    hinted: Senses  # of the hint's words


def choose(
    synsets: Synsets,
    terms: Sequence[SenseCandidates],
    broader: Sequence[set[int]],
    related: Sequence[set[int]],
) -> list[int | None]:
    """Each term's best synset. It has none if it has no candidate, or if none fits its hint."""
    own = _by_row(_matrix([term.candidates for term in terms], len(synsets)))
    told = _by_row(_matrix([term.clues for term in terms], len(synsets)))
    hinted = _by_row(_matrix([term.hinted for term in terms], len(synsets)))
    if not own.nnz:
        return [None] * len(terms)
    rows, owners = own.indices, np.repeat(np.arange(len(terms)), np.diff(own.indptr))
    around = _surroundings(
        synsets, diags_array((own + told + hinted).sum(axis=0) > 0, dtype=np.float32).tocsr()
    )
    of_senses, of_terms, of_clues = around[rows], own @ around, told @ around
    above, lineage = link_matrix(broader), _lineage(synsets, rows)

    def overlap(vectors: csr_array, of_owners: csr_array) -> Floats:
        return np.asarray(vectors.multiply(of_owners[owners]).sum(axis=1))

    company = of_senses @ of_terms.sum(axis=0) - overlap(of_senses, of_terms)
    neighbours = _by_row(above + above.T + link_matrix(related))
    relations = overlap(of_senses, neighbours @ (of_terms + of_clues) + of_clues)
    relations += overlap(lineage, above @ (own + told).sign()).clip(max=1)
    merits = own.data * (_CHANCE + company * min(1, _MOST_COMPANY / len(terms)) + _RELATION * relations)

    fit = overlap(of_senses, hinted @ around) + overlap(lineage, hinted.sign()).clip(max=1)
    classes = hinted @ synsets.broader
    fit += _SIBLING * overlap(lineage, classes)
    fit += _SIBLING * overlap(synsets.mentions[rows], classes + classes @ synsets.broader)
    fit += [_echo(synsets, row, terms[n].hint) for row, n in zip(rows.tolist(), owners.tolist(), strict=True)]
    has_hint = np.diff(hinted.indptr)[owners] > 0
    merits = np.where(has_hint, merits.clip(max=1), merits) + _HINT * fit
    best = best_of_each(np.unique(owners, return_inverse=True)[1], merits)
    best = best[~has_hint[best] | (fit[best] >= _LEAST_FIT)]
    chosen = dict(zip(owners[best].tolist(), rows[best].tolist(), strict=True))
    return [chosen.get(number) for number in range(len(terms))]


def _echo(synsets: Synsets, synset: int, hint: str) -> float:
    """How far the hint's words begin words of the synset's gloss, or less so of the glosses above it."""
    stems = [word[:_STEM] for word in hint.split() if len(word) > 2]
    level, echo = [synset], 0.0
    for strength in (0.5, 0.3, 0.2) if stems else ():
        text = " " + key_of(" ".join(f"{synsets.names[s]} {synsets.glosses[s]}" for s in level))
        echo = max(echo, strength * all(f" {stem}" in text for stem in stems))
        level = [
            up for s in level for up in synsets.broader.indices[slice(*synsets.broader.indptr[s : s + 2])]
        ]
    return echo


def _matrix(rows: Sequence[Senses], columns: int) -> csr_array:
    data = np.array([value for row in rows for value in row.values()], np.float32)
    indices = np.array([column for row in rows for column in row], np.int32)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return csr_array((data, indices, starts), shape=(len(rows), columns)).sorted_indices()


def _by_row(matrix: csr_array) -> csr_array:
    return csr_array(diags_array(1 / matrix.sum(axis=1).clip(1e-9)) @ matrix).sorted_indices()


def link_matrix(links: Sequence[set[int]]) -> csr_array:
    return _matrix([dict.fromkeys(targets, 1.0) for targets in links], len(links))


def _lineage(synsets: Synsets, rows: Ints) -> csr_array:
    """Each synset and all that it is a kind of."""
    found = level = eye_array(len(synsets), dtype=np.float32, format="csr")[rows]
    for _ in range(_DEEPEST):
        level = level @ synsets.broader
        found = found + level
    return found.sign()


def _surroundings(synsets: Synsets, wanted: csr_array) -> csr_array:
    """For each synset, its context and its neighbours' as a vector of length 1. A list is short of clues."""
    relations = synsets.broader, synsets.wholes, synsets.topics, synsets.derived
    vectors = sum((wanted @ relation for relation in relations), wanted) @ synsets.context
    return csr_array(diags_array(vectors.power(2).sum(axis=1).clip(1e-9) ** -0.5) @ vectors)
