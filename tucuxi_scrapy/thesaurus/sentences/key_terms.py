"""Finds the terms that say what a few texts are about, in any language."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tucuxi_scrapy.lexicon.detection import detect_language
from tucuxi_scrapy.lexicon.stop_words import stop_words
from tucuxi_scrapy.lexicon.wordnet import lexicon_for, load_lexicon
from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.thesaurus.entries import MAX_TERM_LENGTH, Entry, tidy
from tucuxi_scrapy.thesaurus.languages import lexicon_of
from tucuxi_scrapy.thesaurus.model import ExamplePage
from tucuxi_scrapy.thesaurus.senses.pins import senses_of

if TYPE_CHECKING:
    from tucuxi_scrapy.embedding.model import EmbeddingModel

TERMS = 10
_CANDIDATES = 40  # that the model is asked about
_TITLE_FACTOR = 3
_LEAST_NOUN_SHARE = 0.5
_USUAL_MENTIONS = 100  # a word whose senses so many glosses name counts half
_UNKNOWN_WORD_FACTOR = 0.5  # it may be no noun
_LEAST_SCORE_SHARE = 0.1  # of the best term's
# Where there are no spaces and no wordnet: a run of katakana, or any two Han characters.
_UNSPACED_WORD = re.compile(r"([\u30a0-\u30ff]{2,})|(?=([\u3400-\u9fff]{2}))")

_Word = tuple[str, str]  # and its language


def key_terms(examples: Sequence[ExamplePage], model: "EmbeddingModel | None" = None) -> list[Entry]:
    """Uncommon words that recur in the wanted pages, not in the others, and that are near them in meaning."""
    wanted = [page.text for page in examples if page.is_wanted]
    liked, unliked = _weights(wanted), _weights([page.text for page in examples if not page.is_wanted])
    mentions = load_lexicon().synsets.mentions.sum(axis=0)
    scores: dict[_Word, float] = {}
    for (word, language), weight in (liked - unliked).items():
        senses = senses_of(word, lexicon_of(language))
        usual = sum(prior * mentions[synset] for synset, prior in senses.items())
        scores[word, language] = weight * (
            1 / (1 + usual / _USUAL_MENTIONS) if senses else _UNKNOWN_WORD_FACTOR
        )
    ranked = dict(sorted(scores.items(), key=lambda pair: -pair[1])[:_CANDIDATES])
    if model and ranked:
        subject = np.mean([model.embed(text) for text in wanted], axis=0)
        ranked = {
            word: score * max(float(model.embed(word[0]) @ subject), 0) for word, score in ranked.items()
        }
    best = sorted(ranked, key=lambda word: -ranked[word])[:TERMS]
    return [
        Entry(word, language=None if language == "en" else language)
        for word, language in best
        if ranked[word, language] >= _LEAST_SCORE_SHARE * ranked[best[0]]
    ]


def _weights(texts: list[str]) -> Counter[_Word]:
    """Being on every page beats filling one."""
    weights: dict[_Word, float] = {}
    for text in texts:
        language, (title, _, prose) = detect_language(text.splitlines()), text.rpartition("\n")
        for word, count in Counter(_nouns(title, language) * _TITLE_FACTOR + _nouns(prose, language)).items():
            weights[word, language] = weights.get((word, language), 0) + math.log1p(count) / len(texts)
    return Counter(weights)


def _nouns(text: str, language: str) -> list[str]:
    """In their base forms, with the words that the language's wordnet lacks."""
    keys, common = lower(tokenize(text)), stop_words(language)
    words = {place: key for place, key in enumerate(keys) if key[0].isalpha() and len(key.encode()) > 2}
    if lexicon := lexicon_for(language):
        vocabulary = lexicon.vocabulary
        for start, end, form in vocabulary.phrases.find(keys):
            is_word = start in words or end > start + 1
            words |= dict.fromkeys(range(start, end), "")
            if is_word and vocabulary.form_noun_share[form] >= _LEAST_NOUN_SHARE:
                words[start] = (
                    "" if vocabulary.forms[form] in common else vocabulary.words[vocabulary.form_word[form]]
                )
    unspaced = [] if lexicon else ["".join(found) for found in _UNSPACED_WORD.findall(text)]
    found = [*words.values(), *unspaced]
    return [tidy(word) for word in found if 1 < len(word) <= MAX_TERM_LENGTH and word not in common]
