"""Tells when a page uses the topic's words in other senses, as a recipe uses "wing"."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logsumexp

from tucuxi_scrapy.embedding.model import EmbeddingModel
from tucuxi_scrapy.embedding.tokens import Tokens, Vectors
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.lexicon.words import key_of, plurals_of, tokenize
from tucuxi_scrapy.relevance.chains import LexicalChains
from tucuxi_scrapy.relevance.topic_embedding import TopicEmbedding
from tucuxi_scrapy.thesaurus.entries import parse_name
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.web.blocks import Block

_READ_CHARACTERS = 800  # more than the model reads
_NEAR_SHARE = 0.6  # of the nearest subject's cosine, from which a subject is the topic's own
_NEAR_SHARPNESS = 12
_BEST_SHARPNESS = 25  # of a soft maximum of cosines
# A *lead* is how much nearer a text is to some other subject than to the topic's own.
_LEAST_LEAD = 0.04  # of the text as it stands, below which it is not read again
_DOUBTFUL_LEAD = (0.16, 0.21)  # nine in ten pages on a topic stay below it
_OTHER_SUBJECT_LEAD = 0.17
_POINTS_PER_LOST_COSINE = 16.0  # as many as the cosine earned
_POINTS_PER_LEAD = 50.0
_ORDINARY_LOSS = 0.04  # of cosine, when any text loses a few words
_SURE_LOSS = 0.07


class OtherSenses:
    def __init__(self, model: EmbeddingModel, topic: Thesaurus, embedding: TopicEmbedding) -> None:
        self._model, self._vector = model, embedding.vector
        cosines = model.background.vectors @ embedding.vector
        self._is_own = expit((cosines / cosines.max() - _NEAR_SHARE) * _NEAR_SHARPNESS)
        vocabulary = load_lexicon().vocabulary
        self._names: set[str] = set()  # of the terms that can mean nothing else
        self._words: set[str] = set()
        new_terms = {concept.term for concept in topic.concepts if not concept.offset}
        for term in embedding.terms:
            key = key_of(parse_name(term).term)
            word = vocabulary.word(key)
            senses = 0 if word is None else len(vocabulary.senses(np.array([word]))[0])
            is_ambiguous = senses + (term in new_terms) > 1
            (self._words if is_ambiguous else self._names).update((key, *plurals_of(key, "en")))
        self._new_senses = {n: vocabulary.word(c.term) for n, c in enumerate(topic.concepts) if not c.offset}
        ambiguous = [topic.concepts[n].term for n, word in self._new_senses.items() if word is not None]
        self._ambiguous_tokens = model.table.tokenize(" ".join(ambiguous))

    def without_old_senses(self, chains: LexicalChains, tokens: Tokens) -> tuple[LexicalChains, Tokens]:
        """A term with a sense that WordNet lacks is not meant where the page plainly has one that it knows.

        That is so if the word stands only inside longer nouns, or in a strong chain with others.
        A page that mostly uses the terms in that way is read without all those that WordNet knows.
        """
        if chains.language != "en":
            return chains, tokens
        is_shared = np.bincount(chains.chains)[chains.chains] > 2
        open_words = set(chains.words[~(is_shared & chains.strong_chains[chains.chains])].tolist()) | {None}
        kept = {n: weight for n, weight in chains.labels.items() if self._new_senses.get(n) in open_words}
        if sum(kept.values()) < sum(chains.labels.values()) / 2:
            kept = {n: weight for n, weight in kept.items() if self._new_senses.get(n) is None}
            tokens = tokens[~np.isin(tokens, self._ambiguous_tokens)]
        return replace(chains, labels=kept), tokens

    def points(self, blocks: list[Block], vector: Vectors) -> float:
        """Below 0 if the text, once the terms are taken out, turns out to be on another subject."""
        if self._lead(vector) < _LEAST_LEAD:
            return 0.0
        words = " ".join(block.text[:_READ_CHARACTERS] for block in blocks[:50])[:_READ_CHARACTERS].split()
        rest = [word for word in words if self._words.isdisjoint(tokenize(word.lower()))]
        spaced = f" {key_of(' '.join(words))} "
        if len(rest) == len(words) or any(f" {name} " in spaced for name in self._names):
            return 0.0
        context = self._model.embed(" ".join(rest))
        lead, loss = self._lead(context), max(float((vector - context) @ self._vector), 0.0)
        earned = (
            _POINTS_PER_LOST_COSINE * max(loss - _ORDINARY_LOSS, 0) * np.interp(lead, _DOUBTFUL_LEAD, (0, 1))
        )
        elsewhere = _POINTS_PER_LEAD * max(lead - _OTHER_SUBJECT_LEAD, 0) * min(loss / _SURE_LOSS, 1)
        return -float(earned + elsewhere)

    def _lead(self, vector: Vectors) -> float:
        cosines = _BEST_SHARPNESS * np.einsum("ij,j->i", self._model.background.vectors, vector)
        return (
            float(logsumexp(cosines, b=1 - self._is_own) - logsumexp(cosines, b=self._is_own))
            / _BEST_SHARPNESS
        )
