"""Takes the terms out of a sentence or a paragraph that describes a topic."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import TYPE_CHECKING, NamedTuple

import regex

from tucuxi_scrapy.lexicon.detection import detect_language
from tucuxi_scrapy.lexicon.stop_words import stop_words
from tucuxi_scrapy.lexicon.wordnet import lexicon_for
from tucuxi_scrapy.lexicon.words import lower, tokenize
from tucuxi_scrapy.thesaurus.entries import Entry, tidy

if TYPE_CHECKING:
    from tucuxi_scrapy.embedding.model import EmbeddingModel

MAX_TERMS = 20
_MAX_CANDIDATES = 100
_LEAST_NOUN_SHARE = 0.3
_LEAST_WEIGHT = 0.2
# A first word before one of these, as in "News about" or "Tools for", says what kind of page is wanted.
_AFTER_KIND = {"about", "concerning", "for", "on", "regarding", "that", "to", "which"}
_KIND_WEIGHT = 0.4
# A sentence's opening words that only ask, as in "I want pages about" or "Find me information on".
_REQUEST = regex.compile(
    r"""(?:^|(?<=[.!?]\s))\s*(?:please\s+)?
    (?:(?:I|we)(?:'m|'re|'d|\s+am|\s+are|\s+would)?\s+(?:want|need|like|looking\s+for|interested\s+in)\s+
      |looking\s+for\s+|(?:find|show|get|give|collect)\s+(?:me|us|all|any)\s+)?
    (?:(?:find\s+)?(?:all\s+|any\s+|the\s+)?(?:web\s*)?
      (?:pages|sites|articles|documents|texts|information|material|anything|everything)\s+
      (?:about|on|regarding|concerning)\s+)?""",
    regex.IGNORECASE | regex.VERBOSE,
)
_PARTICLES = {"up", "out", "off", "down", "over"}  # "back up" is read as "backup"
_UNSPACED = regex.compile(r"\p{Han}+|[\p{Katakana}ー]+|\p{Hiragana}+")
_LONGEST_HAN_WORD = 4


class _Word(NamedTuple):
    start: int
    end: int
    term: str


def terms_in(description: str, model: "EmbeddingModel | None" = None) -> list[Entry]:
    """Its nouns, compounds and names. The model weighs each by how near it is to the whole."""
    language = detect_language([description], None)
    keys = lower(tokenize(_REQUEST.sub(" ", description)))
    words = list(_content_words(keys, language))[:_MAX_CANDIDATES]
    weights = {word.term: 1.0 for word in words if not _UNSPACED.match(word.term)}
    weights |= dict.fromkeys(islice(_unspaced_words(description), _MAX_CANDIDATES), 1.0)
    if language == "en":
        for first, second in pairwise(words):
            if first.end == second.start:
                weights[" ".join([*keys[first.start : first.end], second.term])] = 1.0
                if second.end - second.start > 1:  # "version control system" may be divided either way
                    weights[" ".join(keys[first.start : second.start + 1])] = 1.0
    if model:
        whole = model.embed(description)
        weights = {term: max(float(model.embed(term) @ whole), 0.01) ** 2 for term in weights}
    if language == "en" and words[1:] and words[0].end == 1 and keys[1] in _AFTER_KIND:
        weights[words[0].term] *= _KIND_WEIGHT
    best = sorted(weights, key=lambda term: -weights[term])[:MAX_TERMS]
    shares = {term: round(weights[term] / weights[best[0]], 1) for term in best}
    tag = None if language == "en" else language
    return [Entry(tidy(term), language=tag, weight=w) for term, w in shares.items() if w >= _LEAST_WEIGHT]


def _unspaced_words(description: str) -> Iterator[str]:
    """A word of Japanese ends where the script changes. In Chinese, most words are two characters."""
    for run in _UNSPACED.findall(description):
        if regex.match(r"\p{Han}", run) and len(run) > _LONGEST_HAN_WORD:
            yield from map("".join, pairwise(run))
        elif not regex.match(r"\p{Hiragana}", run):
            yield run


def _content_words(keys: list[str], language: str) -> Iterator[_Word]:
    """Without a wordnet, all but the commonest words."""
    common, found = stop_words(language), {}
    if lexicon := lexicon_for(language):
        vocabulary = lexicon.vocabulary
        found = {start: (end, form) for start, end, form in vocabulary.phrases.find(keys)}
    start = 0
    while start < len(keys):
        end, term, is_noun = start + 1, keys[start], keys[start][0].isalpha()
        if start in found:
            end, form = found[start]
            term = vocabulary.words[vocabulary.form_word[form]]
            is_noun = vocabulary.form_noun_share[form] >= _LEAST_NOUN_SHARE
        if language == "en" and not _PARTICLES.isdisjoint(keys[start + 1 : start + 2]):
            joined = keys[start] + keys[start + 1]
            if vocabulary.word(joined) is not None:
                end, term, is_noun = start + 2, joined, True
        if is_noun and " ".join(keys[start:end]) not in common:
            yield _Word(start, end, term)
        start = end
