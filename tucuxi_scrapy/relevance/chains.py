"""Reads a page into senses, lexical chains and a concept map."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tucuxi_scrapy.lexicon.model import Flags, Floats, Ints, Lexicon
from tucuxi_scrapy.lexicon.senses import best_of_each, choose_senses
from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.relevance.nouns import noun_finder
from tucuxi_scrapy.relevance.options import DEFAULT_OPTIONS, ScoringOptions
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.web.blocks import Block, Region

MAX_TOKENS = 5_000
MAX_CHARACTERS = 20 * MAX_TOKENS
REGION_WEIGHTS = {Region.TITLE: 2.0, Region.LIST: 1.5, Region.BODY: 1.0}
_HALF_WEIGHT_AT = 100  # tokens into the page: a page says early what it is about


@dataclass(frozen=True, eq=False)
class Reading:
    """What a page says. The first four arrays have an entry for each distinct noun."""

    words: Ints
    synsets: Ints  # the sense that it has on this page
    weights: Floats  # its occurrences, weighed by region and position
    chains: Ints  # the number of its chain
    chain_origins: Ints  # the synset round which each chain forms
    chain_scores: Floats
    unknown_terms: dict[int, float]  # weights of the terms that WordNet lacks, by concept number
    language: str = "en"
    by_meaning: bool = True

    @property
    def strong_chains(self) -> Flags:
        """Those two standard deviations above the mean or, if none is, the best."""
        scores = self.chain_scores
        if not len(scores):
            return np.zeros(0, bool)
        return np.asarray(scores >= min(scores.mean() + 2 * scores.std(), scores.max()))

    @property
    def concept_map(self) -> Ints:
        """The page's main concepts: the synsets in its strong chains."""
        return np.unique(self.synsets[self.strong_chains[self.chains]])


class Chainer:
    def __init__(self, lexicon: Lexicon, thesaurus: Thesaurus, options: ScoringOptions = DEFAULT_OPTIONS) -> None:
        self._lexicon = lexicon
        self._finder = noun_finder(options.nouns, lexicon.vocabulary)
        self._unknown_terms = thesaurus.unknown_terms()

    def read(self, blocks: list[Block], declared_language: str | None = None) -> Reading:
        tokens, emphasis = _tokens(blocks)
        prominence = emphasis / (1 + np.arange(len(tokens)) / _HALF_WEIGHT_AT)
        positions, words, certainties = self._finder.find(tokens)
        words, entries = np.unique(words, return_inverse=True)
        in_lower_case = [tokens[position].islower() for position in positions.tolist()]
        capitals = np.bincount(entries, in_lower_case) == 0
        voices = np.bincount(entries, certainties * emphasis[positions]).astype(np.float32)
        weights = np.bincount(entries, certainties * prominence[positions]).astype(np.float32)
        synsets = choose_senses(self._lexicon, words, voices, capitals)
        chains = self._chain(synsets, weights)
        return Reading(words, synsets, weights, *chains, self._find_unknown_terms(tokens, prominence))

    def _chain(self, synsets: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
        """Puts each sense in every chain that it may join, then leaves it where it has most company."""
        kin = self._lexicon.synsets.kin[synsets]
        members = np.repeat(np.arange(len(synsets)), np.diff(kin.indptr))
        votes = weights[members] * kin.data
        company = np.bincount(kin.indices, votes)[kin.indices]
        kept = best_of_each(members, company * kin.data)
        origins, chains = np.unique(kin.indices[kept], return_inverse=True)
        return chains.astype(np.int32), origins, np.bincount(chains, votes[kept]).astype(np.float32)

    def _find_unknown_terms(self, tokens: list[str], prominence: Floats) -> dict[int, float]:
        weights: dict[int, float] = defaultdict(float)
        if self._unknown_terms.numbers:
            for start, _, concept in self._unknown_terms.find(lower(tokens), nested=True):
                weights[concept] += float(prominence[start])
        return dict(weights)


def _tokens(blocks: list[Block]) -> tuple[list[str], Floats]:
    """The page's first tokens, with a full stop after each block, and the weight of each one's region."""
    tokens: list[str] = []
    emphasis: list[float] = []
    room = MAX_CHARACTERS
    for region, text in blocks:
        found = [*tokenize(text[:room]), "."]
        tokens += found
        emphasis += [REGION_WEIGHTS[region]] * len(found)
        room -= len(text)
        if room <= 0 or len(tokens) >= MAX_TOKENS:
            break
    return tokens[:MAX_TOKENS], np.array(emphasis[:MAX_TOKENS])
