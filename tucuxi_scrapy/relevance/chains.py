"""Reads a page into senses, lexical chains and a concept map."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np

from tucuxi_scrapy.lexicon.detection import detect_language
from tucuxi_scrapy.lexicon.model import Flags, Floats, Ints, Lexicon, argmax_by_group, choose_senses
from tucuxi_scrapy.lexicon.wordnet import lexicon_for, load_lexicon
from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.relevance.labels import Labels, labels_of
from tucuxi_scrapy.relevance.nouns import NOUN_FINDERS, LexiconNouns
from tucuxi_scrapy.relevance.options import DEFAULT_OPTIONS, ScoringOptions
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.web.html.blocks import Block, Region, without_site_name
from tucuxi_scrapy.web.html.parsing import Analyzer

MAX_TOKENS = 5_000
MAX_CHARACTERS = 20 * MAX_TOKENS
REGION_WEIGHTS = {Region.TITLE: 2.0, Region.LIST: 1.5, Region.BODY: 1.0}
_HALF_WEIGHT_POSITION = 100  # tokens into the page: a page says early what it is about
_NOUN_DENSITY = 0.4  # the weight of a text's nouns, for each unit of weight of its tokens


@dataclass(frozen=True, eq=False)
class LexicalChains:
    """A page's nouns and their chains. The first four arrays have an entry for each distinct noun."""

    words: Ints
    synsets: Ints  # the sense that it has on this page
    weights: Floats  # its occurrences, weighed by region and position
    chains: Ints  # the number of its chain
    chain_origins: Ints  # the synset round which each chain forms
    chain_scores: Floats
    strong_chains: Flags
    labels: dict[int, float]  # weights of the labels that were matched as written, by concept number
    language: str = "en"  # `words` are numbers in this language's vocabulary
    by_meaning: bool = True  # False if the language has no wordnet here, so that only labels were matched
    unread: float = 0.0  # the likely weight of the nouns that were then missed

    @property
    def concept_map(self) -> Ints:
        """The page's main concepts: the synsets in its strong chains."""
        return np.unique(self.synsets[self.strong_chains[self.chains]])


class Chainer:
    def __init__(
        self, lexicon: Lexicon, thesaurus: Thesaurus, options: ScoringOptions = DEFAULT_OPTIONS
    ) -> None:
        """`lexicon` is the English one. Others are loaded as their pages come."""
        self._lexicon, self._thesaurus, self._options = lexicon, thesaurus, options
        self._english_nouns = NOUN_FINDERS[options.nouns](lexicon.vocabulary)
        self._resources = cache(self._resources_for)

    def read(self, blocks: list[Block], declared_language: str | None = None) -> LexicalChains:
        return self.read_in(detect_language((block.text for block in blocks), declared_language), blocks)

    def read_in(self, language: str, blocks: list[Block]) -> LexicalChains:
        lexicon, labels = self._resources(language)
        tokens, region_weights = weighted_tokens(
            without_site_name(blocks) if self._options.measure == "hybrid" else blocks
        )
        token_weights, label_weights = _fading(region_weights), find_labels(labels, tokens, region_weights)
        if not lexicon:
            none, unread = np.zeros(0, np.int32), _NOUN_DENSITY * float(token_weights.sum())
            nothing = none, none, np.zeros(0), none, none, np.zeros(0), np.zeros(0, bool)
            return LexicalChains(*nothing, label_weights, language, by_meaning=False, unread=unread)
        finder = self._english_nouns if language == "en" else LexiconNouns(lexicon.vocabulary)
        positions, words, certainties = finder.find(tokens)
        words, entries = np.unique(words, return_inverse=True)
        in_lower_case = [tokens[position].islower() for position in positions.tolist()]
        capitals = np.bincount(entries, in_lower_case) == 0
        vote_weights = np.bincount(entries, certainties * region_weights[positions]).astype(np.float32)
        weights = np.bincount(entries, certainties * token_weights[positions]).astype(np.float32)
        synsets = choose_senses(lexicon, words, vote_weights, capitals)
        chains, origins, scores = self._build_chains(synsets, weights)
        strong = _strong(scores, self._options.strong_chains)
        return LexicalChains(
            words, synsets, weights, chains, origins, scores, strong, label_weights, language
        )

    def _resources_for(self, language: str) -> tuple[Lexicon | None, Labels]:
        lexicon = lexicon_for(language)
        return lexicon, labels_of(self._thesaurus, language, lexicon, self._options.relation_weights.synonym)

    def _build_chains(self, synsets: Ints, weights: Floats) -> tuple[Ints, Ints, Floats]:
        """Adds each sense to every chain that it may join, then keeps it only in the strongest of them."""
        links = self._lexicon.synsets.chain_links[synsets]
        members = np.repeat(np.arange(len(synsets)), np.diff(links.indptr))
        votes = weights[members] * links.data
        chain_totals = np.bincount(links.indices, votes)[links.indices]
        kept = argmax_by_group(members, chain_totals * links.data)
        origins, chains = np.unique(links.indices[kept], return_inverse=True)
        return chains.astype(np.int32), origins, np.bincount(chains, votes[kept]).astype(np.float32)


def _strong(scores: Floats, wanted: str | None) -> Flags:
    """The wanted number or share, or else those two standard deviations above the mean, or else the best."""
    if not len(scores):
        return np.zeros(0, bool)
    if wanted is None:
        return np.asarray(scores >= min(scores.mean() + 2 * scores.std(), scores.max()))
    count = math.ceil(len(scores) * int(wanted[:-1]) / 100) if wanted.endswith("%") else int(wanted)
    return np.asarray(np.argsort(-scores, kind="stable").argsort() < count)


def _fading(weights: Floats) -> Floats:
    return weights / (1 + np.arange(len(weights)) / _HALF_WEIGHT_POSITION)


def find_labels(labels: Labels, tokens: list[str], region_weights: Floats) -> dict[int, float]:
    weights: dict[int, float] = defaultdict(float)
    if labels.concepts:
        token_weights = _fading(region_weights)
        for start, _, phrase in labels.phrases.find(lower(tokens), nested=True):
            concepts = labels.concepts[phrase]
            for concept, strength in concepts.items():
                weights[concept] += strength * float(token_weights[start]) / len(concepts)
    return dict(weights)


def weighted_tokens(blocks: list[Block]) -> tuple[list[str], Floats]:
    """The page's first tokens, with a full stop after each block, and the weight of each one's region."""
    tokens: list[str] = []
    region_weights: list[float] = []
    room = MAX_CHARACTERS
    for region, text in blocks:
        found = [*tokenize(text[:room]), "."]
        tokens += found
        region_weights += [REGION_WEIGHTS[region]] * len(found)
        room -= len(text)
        if room <= 0 or len(tokens) >= MAX_TOKENS:
            break
    return tokens[:MAX_TOKENS], np.array(region_weights[:MAX_TOKENS])


def chains_analyzer(thesaurus: Thesaurus, options: ScoringOptions) -> Analyzer:
    return Chainer(load_lexicon(), thesaurus, options).read
