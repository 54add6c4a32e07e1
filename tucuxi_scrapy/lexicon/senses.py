"""Picks each word's sense by how common it is and by the vote of the words around it."""

import numpy as np

from tucuxi_scrapy.lexicon.model import Flags, Floats, Ints, Lexicon

# Added to the log score of a sense that is a name.
_NAME_IN_LOWER_CASE = -3.0  # "turkey" is hardly the country
_NAME_WITH_CAPITAL = 1.5
_VOTE_WEIGHT = 4.0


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
