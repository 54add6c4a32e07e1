"""WordNet's nouns as arrays, and the choice of a word's sense by how common it is and by its neighbours.

A *synset* is a meaning, a *word* is a noun or compound, and a *sense* pairs the two. A *form* is one
spelling of a word, such as its plural. Each is known by its row number. Synsets and their relations
belong to no language; a vocabulary ties one language's words to them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tucuxi_scrapy.lexicon.words import Phrases, key_of

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]

# Added to the log score of a sense that is a name.
_NAME_IN_LOWER_CASE = -3.0  # "turkey" is hardly the country
_NAME_WITH_CAPITAL = 1.5
_VOTE_WEIGHT = 4.0


@dataclass(frozen=True, eq=False)
class Synsets:
    offsets: Ints  # WordNet 3.0's own identifiers, ascending
    names: list[str]
    glosses: list[str]
    # Relations, from the row's synset to the column's.
    broader: csr_array  # hypernyms, and the class of an instance
    wholes: csr_array  # what it is a part, member or substance of
    topics: csr_array
    derived: csr_array  # astronomer and astronomy
    mentions: csr_array  # the synsets that its gloss names, with the probability of each
    # Weighted combinations of those.
    chain_links: csr_array  # the origins of the chains that it may join, itself among them
    context: csr_array  # the synsets that it votes for, and counts the votes of, when senses are chosen

    @cached_property
    def context_size(self) -> Floats:
        return np.asarray(self.context.power(2).sum(axis=1))

    def __len__(self) -> int:
        return len(self.offsets)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: list[str]
    first_sense: Ints  # word w has the senses from first_sense[w] up to first_sense[w + 1]
    sense_synset: Ints
    sense_prior: Floats  # sums to 1 over a word
    sense_is_name: Flags  # written with a capital
    forms: list[str]
    form_word: Ints
    form_noun_share: Floats  # how often the form is a noun: "duck" mostly, "run" seldom

    @cached_property
    def phrases(self) -> Phrases:
        return Phrases(dict(zip(self.forms, range(len(self.forms)), strict=True)))

    def word(self, text: str) -> int | None:
        form = self.phrases.numbers.get(key_of(text))
        return None if form is None else int(self.form_word[form])

    def senses(self, words: Ints) -> tuple[Ints, Ints]:
        """All senses of the words, and for each the position of its word in `words`."""
        first = self.first_sense[words]
        counts = self.first_sense[words + 1] - first
        owners = np.repeat(np.arange(len(words)), counts)
        return np.arange(len(owners)) + (first - np.cumsum(counts) + counts)[owners], owners

    def meanings(self, synsets: int) -> csr_array:
        """Words by synsets, holding the priors."""
        arrays = self.sense_prior, self.sense_synset, self.first_sense
        return csr_array(arrays, shape=(len(self.words), synsets), copy=True)


@dataclass(frozen=True, eq=False)
class WordClasses:
    """The English forms that can be a verb, an adjective or an adverb. What a form lacks is empty."""

    forms: list[str]
    uses: Floats  # of its lemmas in WordNet's tagged texts: as a noun, a verb, an adjective and an adverb
    verbs: list[str]  # "migrate" for "migrating"
    nouns_of_verbs: list[str]  # "migration"
    nouns_of_adjectives: list[str]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {form: number for number, form in enumerate(self.forms)}


@dataclass(frozen=True, eq=False)
class Lexicon:
    synsets: Synsets
    vocabulary: Vocabulary
    sense_self_vote: Floats  # the vote that a sense gets from its own word, which must not count


def choose_senses(lexicon: Lexicon, words: Ints, weights: Floats, capitals: Flags) -> Ints:
    """The synset of each of the distinct `words`.

    Every word votes, with its weight, for the contexts of all its senses, and a sense collects what the
    other words gave to its own context. That takes linear time. `capitals` marks the words
    that were never in lower case.
    """
    vocabulary = lexicon.vocabulary
    senses, owners = vocabulary.senses(words)
    synsets, priors = vocabulary.sense_synset[senses], vocabulary.sense_prior[senses]
    contexts = lexicon.synsets.context[synsets]
    sense_weights = weights[owners]
    votes = contexts @ ((sense_weights * priors) @ contexts) - sense_weights * lexicon.sense_self_vote[senses]
    votes *= _VOTE_WEIGHT / lexicon.synsets.context_size[synsets]  # a long gloss must not win by its length
    spelling = np.where(capitals, _NAME_WITH_CAPITAL, _NAME_IN_LOWER_CASE)[owners]
    scores = np.log(priors) + np.log1p(votes.clip(0)) + spelling * vocabulary.sense_is_name[senses]
    return synsets[argmax_by_group(owners, scores)]


def argmax_by_group(groups: Ints, scores: Floats) -> Ints:
    """The position of the first highest score in each group. Groups are numbered 0, 1, 2… in order."""
    if not len(groups):
        return groups
    highest = np.maximum.reduceat(scores, np.flatnonzero(np.diff(groups, prepend=-1)))
    winners = np.flatnonzero(scores == highest[groups])
    return winners[np.diff(groups[winners], prepend=-1) > 0]
