"""Takes the terms out of a sentence or a paragraph that describes a topic."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import regex

from tucuxi_scrapy.lexicon.stop_words import stop_words
from tucuxi_scrapy.lexicon.wordnet import lexicon_for
from tucuxi_scrapy.lexicon.words import key_of
from tucuxi_scrapy.thesaurus.entries import MAX_TERM_LENGTH, Entry, tidy
from tucuxi_scrapy.thesaurus.model import Label
from tucuxi_scrapy.thesaurus.sentences.phrases import SETTING_WEIGHT, FoundTerm, english_terms
from tucuxi_scrapy.thesaurus.sentences.prose import language_of

if TYPE_CHECKING:
    from tucuxi_scrapy.embedding.model import EmbeddingModel

MAX_TERMS = 20
_MAX_WORDS = 600
_LEAST_NOUN_SHARE = 0.3
_UNSPACED = r"\p{Han}+|[\p{Katakana}ー]+|\p{Hiragana}+"
_PART = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Katakana}\p{Hiragana}ー]]+"
# "Node.js", "e-mail", "I/O", "HTTP/2" and "C++" are each one word, but "TCP/IP" is two.
_WORD = regex.compile(
    rf"(?V1){_UNSPACED}|(?<=\w)'s\b|{_PART}(?:(?:-|\.(?!\p{{Lu}}\p{{Ll}})|/(?=\w\b)){_PART})*(?:\+\+|#)?"
    r"|[.,;:!?()&/]"
)
_CONTRACTION = regex.compile(r"\b\w+n't\b|(?<=\w)'(m|re|d|ve|ll)\b")
# "Articles about" and "how to" in Chinese, and "I want to know" and its likes in Japanese.
_UNSPACED_REQUEST = regex.compile(r"关于|關於|的文章|如何|(?<!\p{Han})\p{Han}\p{Hiragana}?たい")
_HAN_PARTICLES = frozenset("的和与與及或在对對")
_LONGEST_HAN_WORD = 4
_LONGEST_ACRONYM = 5
_LEAST_TITLE_WORDS = 4  # with capitals; fewer may all be names
_IN = {
    "de": "im in",
    "es": "en",
    "fr": "dans en",
    "it": "in nei nel nell nella nelle",
    "nl": "in",
    "pl": "w",
    "pt": "em na no",
    "ru": "в",
    "sv": "i",
}
# The model knows these in any language.
_FRAMING_WORDS = ("Articles", "Configure", "Information", "News", "Pages", "Reports", "Use")
_SAME_WORD = 0.85  # a cosine


def terms_in(description: str, language: str | None, model: "EmbeddingModel | None" = None) -> list[Entry]:
    """Its names, nouns and compounds. What only frames the request is left out, and a setting weighs less."""
    language, words = language or language_of(description), _words(description)
    found = english_terms(words) if language == "en" else _foreign_terms(words, language, model)
    tag = None if language == "en" else language
    entries, mentions = dict[str, Entry](), Counter[str]()
    for text, weight, synonyms in found:
        if (key := key_of(text)) and len(text) <= MAX_TERM_LENGTH:
            entry = entries.setdefault(key, Entry(tidy(text), language=tag, weight=weight))
            entry.weight = max(weight, entry.weight or 0)
            entry.labels += map(Label, synonyms)
            mentions[key] += 1
    best = sorted(entries, key=lambda key: -(entries[key].weight or 0) * mentions[key])[:MAX_TERMS]
    most = max((entries[key].weight or 0 for key in best), default=1)
    for key in best:
        entries[key].weight = round((entries[key].weight or 0) / most, 1)
    return [entries[key] for key in best]


def names_in(description: str) -> dict[str, str]:
    """The words that it writes with capitals wherever it has them, by their lower case."""
    words = _words(description)
    return {word.lower(): word for word in words if word != word.lower() and word.lower() not in words}


def _words(description: str) -> list[str]:
    """In lower case, but for the capitals that mark a name or an acronym."""
    text = _CONTRACTION.sub(" will", description.replace("\u2019", "'"))  # any auxiliary would do
    text = _UNSPACED_REQUEST.sub(" ", text)
    words = ["," if word == "/" else word for word in _WORD.findall(text)[:_MAX_WORDS]]
    if text.isupper() and any(len(word) > _LONGEST_ACRONYM for word in words):
        return [word.lower() for word in words]
    in_lower_case = {word for word in words if word.islower()} - stop_words("en")
    is_title = not in_lower_case and sum(map(_is_capitalised, words)) >= _LEAST_TITLE_WORDS
    return [
        word.lower() if _is_capitalised(word) and (is_title or before in ".:!?" or word == "I") else word
        for before, word in pairwise([".", *words])
    ]


def _is_capitalised(word: str) -> bool:
    return word[0].isupper() and word[1:] == word[1:].lower() and word.replace("-", "").isalpha()


def _foreign_terms(words: list[str], language: str, model: "EmbeddingModel | None") -> list[FoundTerm]:
    """Without a wordnet, all but the commonest words are taken for nouns."""
    keys = [word.lower() for word in words]
    terms = dict(_foreign_nouns(words, language))
    if model:
        frames = np.array([model.embed(word) for word in _FRAMING_WORDS])
        nearness = {place: max(frames @ model.embed(keys[place].title())) for place in terms}
        others = {place: term for place, term in terms.items() if nearness[place] < _SAME_WORD}
        terms = others if len(others) > 1 else terms
    found, weight, places = list[FoundTerm](), 1.0, _IN.get(language, "").split()
    for place, key in enumerate(keys):
        if place in terms:
            found += [FoundTerm(term, weight) for term in _unspaced_words(terms[place], model)]
        elif key in places and found:
            weight = SETTING_WEIGHT
        elif not key[0].isalnum() or place - 1 in terms:
            weight = 1.0
    return found


def _foreign_nouns(words: list[str], language: str) -> Iterator[tuple[int, str]]:
    """Each with its place. A name is one, whatever the wordnet says."""
    keys, common = [word.lower() for word in words], stop_words(language)
    nouns = {place: key for place, key in enumerate(keys) if key[0].isalpha() and key not in common}
    if language == "de" and any(word.istitle() for word in words):  # its nouns have capitals
        nouns = {p: key for p, key in nouns.items() if words[p] != key or not p or keys[p - 1] in ".:!?"}
    if lexicon := lexicon_for(language):
        vocabulary = lexicon.vocabulary
        for start, end, form in vocabulary.phrases.find(keys):
            if end > start + 1 or (start in nouns and words[start] == keys[start]):
                nouns |= dict.fromkeys(range(start, end), "")
                if vocabulary.form_noun_share[form] >= _LEAST_NOUN_SHARE:
                    nouns[start] = vocabulary.words[vocabulary.form_word[form]]
    return ((place, noun) for place, noun in nouns.items() if len(noun.encode()) > 1)


def _unspaced_words(run: str, model: "EmbeddingModel | None") -> Iterator[str]:
    """A word of Japanese ends where the script changes. In Chinese, most words are two characters.

    A pair that the model has as one token is a word, and so the pairs that overlap it are not.
    """
    if regex.match(r"\p{Han}", run) and len(run) > _LONGEST_HAN_WORD:
        pairs = list(map("".join, pairwise(run)))
        known = {place for place, pair in enumerate(pairs) if model and _is_one_token(pair, model)}
        for place, pair in enumerate(pairs):
            may_be_word = known.isdisjoint((place - 1, place + 1)) and _HAN_PARTICLES.isdisjoint(pair)
            if place in known or may_be_word:
                yield pair
    elif not regex.match(r"\p{Hiragana}", run):
        yield run


def _is_one_token(pair: str, model: "EmbeddingModel") -> bool:
    """After a digit, as the start of a text may be a token of its own."""
    return len(model.table.tokenize(f"0{pair}")) == len(model.table.tokenize("0")) + 1
