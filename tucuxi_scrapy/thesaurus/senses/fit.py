"""Chooses each term's sense, or none, by a small model that benchmarks/senses_fit.py fits.

A term's *options* are its senses and, if it may do without, no sense. An option's score is a weighted sum of
its *signs*, and its probability is the softmax of the scores of the term's options.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tucuxi_scrapy.embedding.tokens import Vectors, unit
from tucuxi_scrapy.lexicon.model import Flags, Floats, Ints, argmax_by_group
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.thesaurus.entries import Entry
from tucuxi_scrapy.thesaurus.languages import knows
from tucuxi_scrapy.thesaurus.senses.merging import MergedEntries
from tucuxi_scrapy.thesaurus.senses.pins import senses_of
from tucuxi_scrapy.thesaurus.senses.scores import CandidateSenses, SenseEvidence

if TYPE_CHECKING:
    from tucuxi_scrapy.embedding.model import EmbeddingModel

MAX_TERMS = 30  # a longer list has no one subject: the embedding model is not asked, and no sense is dropped
NO_SENSE = -1
# With the embedding model, and without. The signs that begin with "none" are those of NO_SENSE.
WEIGHTS = {
    "frequency": (1.97, 1.67),
    "overlap": (1.65, 2.73),
    "relations": (0.83, 0.50),
    "hierarchy": (2.84, 3.51),
    "synonyms": (3.25, 2.79),
    "miscased": (-0.99, -1.02),
    "miscased_in_prose": (-1.20, -3.00),
    "computing": (3.42, 7.28),
    "computing_in_software": (22.85, 0.00),
    "gloss_of_same_subjects": (7.62, 0.00),
    "gloss_names_others": (7.56, 0.00),
    "none": (3.72, 1.15),
    "none_lacking": (2.49, 2.06),
    "none_computing": (1.01, 1.13),
    "none_described": (1.97, 0.91),
    "none_in_software": (1.64, 0.00),
}
_COST_OF_NO_SENSE = 1.5  # it must be so much likelier than a sense, as a term then loses all its kinds
_CHANCE_OVERLAP = 0.01
_COMPUTING = ("computer science", "computer", "software")  # the field in which WordNet is most out of date
_SOFTWARE = "Computer software and programming"


class SenseOptions(NamedTuple):
    """The options of all terms, in the terms' order."""

    owners: Ints
    senses: Ints
    signs: Floats  # in the order of WEIGHTS
    uses_model: bool

    def choose(self, weights: Floats | None = None) -> dict[int, int]:
        """The synset or NO_SENSE, by term."""
        if weights is None:
            weights = np.array(list(WEIGHTS.values()))[:, 0 if self.uses_model else 1]
        scores = self.signs @ weights - np.log(_COST_OF_NO_SENSE) * (self.senses == NO_SENSE)
        best = argmax_by_group(np.unique(self.owners, return_inverse=True)[1], scores)
        return dict(zip(self.owners[best].tolist(), self.senses[best].tolist(), strict=True))


def sense_options(
    merged: MergedEntries, terms: Sequence[SenseEvidence], description: str, model: "EmbeddingModel | None"
) -> SenseOptions:
    entries, candidates = merged.entries, CandidateSenses(load_lexicon().synsets, terms)
    owners, senses = candidates.owners, candidates.senses
    pairs = list(zip(owners.tolist(), senses.tolist(), strict=True))
    overlaps, is_computing = candidates.overlaps_with_others(), _is_of_computing(senses)
    related = candidates.overlaps_with_related(merged.broader, merged.related)
    lacking = _lacking_share(entries, terms)
    computing = _share_of_others(owners, is_computing, len(entries))
    is_miscased = np.array([sense in terms[owner].miscased for owner, sense in pairs], bool)
    of_senses = {
        "frequency": np.log(candidates.priors / _highest(owners, candidates.priors, len(entries))[owners]),
        "overlap": np.log1p(overlaps / _CHANCE_OVERLAP),
        "relations": np.log1p(related / _CHANCE_OVERLAP),
        "hierarchy": candidates.agree_with_hierarchy(merged.broader),
        "synonyms": np.log1p([terms[owner].shared.get(sense, 0) for owner, sense in pairs]),
        # Lists ignore case, so a name is likely among other names: "china, turkey, jordan".
        "miscased": is_miscased * (1 - _share_of_others(owners, is_miscased, len(entries))[owners]) ** 2,
        "miscased_in_prose": is_miscased * bool(description),
        "computing": is_computing * np.sqrt(computing[owners] + lacking),
    }
    is_short, software = len(entries) <= MAX_TERMS, 0.0
    if model and is_short:
        topic = model.embed(description or ", ".join(entry.term for entry in entries if not entry.excluded))
        software = max(float(topic @ model.embed(_SOFTWARE)), 0.0)
        of_senses |= _gloss_signs(model, entries, pairs, topic)
        of_senses["computing_in_software"] = is_computing * software
    # Only where WordNet may not know the field: in "dog, piano, river" no sense suits the others either.
    # A sentence has one subject, and its jargon may be all common words, as in "signing cookies".
    is_doubtful = (computing + lacking > 0) | bool(model and description)
    droppable = np.flatnonzero(is_short & is_doubtful & _may_go_without(merged))
    of_none = {
        "none": 1,
        "none_lacking": np.sqrt(lacking),
        "none_computing": np.sqrt(computing[droppable]),
        "none_described": bool(description),
        "none_in_software": software,
    }
    kept = candidates.suit_hints()
    signs = np.vstack([_table(of_senses, len(senses))[kept], _table(of_none, len(droppable))])
    owners, senses = np.append(owners[kept], droppable), np.append(senses[kept], [NO_SENSE] * len(droppable))
    order = np.argsort(owners, kind="stable")
    return SenseOptions(owners[order], senses[order].astype(int), signs[order], bool(model) and is_short)


def _may_go_without(merged: MergedEntries) -> Flags:
    """An excluded term need not suit the others, and a foreign one finds English pages by its sense."""
    is_free = [
        not (entry.pin or entry.excluded or broader or related) and entry.language in (None, "en")
        for entry, broader, related in zip(merged.entries, merged.broader, merged.related, strict=True)
    ]
    may = np.array(is_free) & [knows("en", entry.term) for entry in merged.entries]
    may[list(set().union(*merged.broader))] = False
    return np.asarray(may)


def _lacking_share(entries: list[Entry], terms: Sequence[SenseEvidence]) -> float:
    """Of single English words, as any wordnet lacks phrases, and other wordnets lack common words."""
    pairs = zip(entries, terms, strict=True)
    words = [term for entry, term in pairs if " " not in entry.term and entry.language in (None, "en")]
    return sum(map(_lack, words)) / max(len(words), 1)


def _lack(term: SenseEvidence) -> float:
    """A name is lacking as far as WordNet has it for a common noun: "Rust", "Python"."""
    if not (term.candidates and term.is_name):
        return not term.candidates
    return sum(term.candidates[sense] for sense in term.miscased) / sum(term.candidates.values())


def _is_of_computing(senses: Ints) -> Flags:
    lexicon = load_lexicon()
    fields = [sense for word in _COMPUTING for sense in list(senses_of(word, lexicon))[:1]]
    return np.asarray(lexicon.synsets.context[senses][:, fields].sum(axis=1) > 0)


def _share_of_others(owners: Ints, marks: Flags, terms: int) -> Floats:
    """For each term, the share of the other terms that have a marked sense."""
    has_mark = _highest(owners, marks, terms)
    return np.asarray((has_mark.sum() - has_mark) / max(terms - 1, 1))


def _highest(owners: Ints, values: Floats | Flags, terms: int) -> Floats:
    highest = np.zeros(terms)
    np.maximum.at(highest, owners, values)
    return highest


def _table(signs: Mapping[str, Any], rows: int) -> Floats:
    return np.column_stack([np.broadcast_to(signs.get(name, 0.0), rows) for name in WEIGHTS])


def _gloss_signs(
    model: "EmbeddingModel", entries: list[Entry], pairs: list[tuple[int, int]], topic: Vectors
) -> dict[str, Floats]:
    """How near each sense's gloss is to the wanted terms. They are 0 for an excluded term's senses."""
    synsets, wanted = load_lexicon().synsets, [entry.term for entry in entries if not entry.excluded]
    subjects = _subjects(model, topic)
    term_vectors, signs = model.table.term_vectors(wanted), np.zeros((2, len(pairs)))
    for row, (owner, sense) in enumerate(pairs):
        if (entry := entries[owner]).excluded:
            continue
        kind = next((synsets.names[above] for above in synsets.broader[[sense]].indices), "")
        gloss = f"{kind}: {synsets.glosses[sense]}"
        signs[0, row] = _subjects(model, model.embed(gloss)) @ subjects
        words = [word for word in lower(tokenize(gloss)) if len(word) > 2 and word != entry.term]
        others = term_vectors[[term != entry.term for term in wanted]]
        if words and len(others):
            signs[1, row] = (model.table.term_vectors(words) @ others.T).max(axis=0).mean()
    return {"gloss_of_same_subjects": signs[0], "gloss_names_others": signs[1]}


def _subjects(model: "EmbeddingModel", vector: Vectors) -> Vectors:
    """How much more it resembles each of the background's subjects than it does the rest."""
    cosines = model.background.vectors @ vector
    return unit(cosines - cosines.mean())
