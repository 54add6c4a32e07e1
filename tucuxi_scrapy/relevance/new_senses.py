"""Tells when a page uses a term in a sense that WordNet knows, where the topic means one that it lacks."""

from dataclasses import replace

import numpy as np

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.relevance.chains import LexicalChains
from tucuxi_scrapy.thesaurus.model import Thesaurus


class NewSenses:
    """Beside TLS, a "certificate" is not one of deposit. Such terms are matched as written, in any sense."""

    def __init__(self, topic: Thesaurus) -> None:
        vocabulary = load_lexicon().vocabulary
        self._words = {n: vocabulary.word(c.term) for n, c in enumerate(topic.concepts) if not c.offset}

    def where_meant(self, chains: LexicalChains) -> LexicalChains:
        """A word has its old sense if it stands only inside longer nouns, or in a strong chain with others.

        A page that mostly uses the terms in that way is read without all those that WordNet knows.
        """
        if chains.language != "en":
            return chains
        is_shared = np.bincount(chains.chains)[chains.chains] > 2
        open_words = set(chains.words[~(is_shared & chains.strong_chains[chains.chains])].tolist()) | {None}
        kept = {n: weight for n, weight in chains.labels.items() if self._words.get(n) in open_words}
        if sum(kept.values()) < sum(chains.labels.values()) / 2:
            kept = {n: weight for n, weight in kept.items() if self._words.get(n) is None}
        return replace(chains, labels=kept)
