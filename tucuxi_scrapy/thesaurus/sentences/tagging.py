"""Tells the nouns of an English sentence from its verbs and adjectives, with WordNet's counts and no tagger.

A word's possible tags are weighed by how often it has them, and a sequence of tags by `_FOLLOWS`. The
likeliest sequence wins, so "nest" is a verb in "how birds nest" and a noun in "a bird's nest".
"""

import math
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from tucuxi_scrapy.lexicon.wordnet import load_word_classes
from tucuxi_scrapy.thesaurus.languages import knows


class Tag(Enum):
    NOUN = auto()
    PLURAL = auto()
    VERB = auto()
    VERB_S = auto()
    GERUND = auto()
    PARTICIPLE = auto()  # or a past tense
    ADJECTIVE = auto()
    ADVERB = auto()
    # The closed classes.
    STOP = auto()
    DETERMINER = auto()
    PREPOSITION = auto()
    TO = auto()
    QUESTION = auto()
    AUXILIARY = auto()
    BE = auto()
    PRONOUN = auto()
    RELATIVE = auto()
    CONJUNCTION = auto()


NOUNS = {Tag.NOUN, Tag.PLURAL}
VERBS = {Tag.VERB, Tag.VERB_S, Tag.GERUND, Tag.PARTICIPLE}
_OPEN = list(Tag)[: list(Tag).index(Tag.STOP)]

_CLOSED_WORDS = {
    Tag.STOP: ". ; : ! ? ( )",
    # With the pronouns that a noun may follow, as in "show me articles".
    Tag.DETERMINER: """'s a all an another any both each either every few her him his its least less many me
        more most much my neither no one other our own same several some such the their them these this
        those us your two three four five six seven eight nine ten""",
    Tag.PREPOSITION: """about above across after against along among around as at before behind below beside
        between beyond by concerning despite down during e.g except excluding for from i.e in including
        inside into like near of off on onto out outside over per regarding since than through throughout
        toward towards under until up upon using versus via vs with within without""",
    Tag.TO: "to",
    Tag.QUESTION: "although because how if unless what when where whether while why",
    Tag.AUXILIARY: "can cannot could did do does may might must shall should will would",
    Tag.BE: "am are be been being had has have having is was were",
    Tag.PRONOUN: """anyone anything etc everyone everything he i it itself ones others people she
        someone something themselves there they we you yourself""",
    Tag.RELATIVE: "that which who whom whose",
    Tag.CONJUNCTION: ", & and but nor or",
    Tag.ADVERB: "also especially even ever just mainly mostly not only please rather so then too very well",
}
_CLOSED = {word: tag for tag, words in _CLOSED_WORDS.items() for word in words.split()}

# How readily a tag is followed by each of the open classes, in their order, and last by a closed class.
_AFTER_VERB = (1, 1, 0.02, 0.005, 0.4, 0.2, 1, 0.5, 1)
_FOLLOWS = {
    Tag.NOUN: (1, 1, 0.05, 1, 0.5, 0.2, 0.03, 0.2, 1),
    Tag.PLURAL: (0.05, 0.03, 1.5, 0.005, 0.2, 0.3, 0.03, 0.3, 1),
    **dict.fromkeys(VERBS, _AFTER_VERB),
    Tag.ADJECTIVE: (1.5, 1.5, 0.005, 0.005, 0.5, 0.2, 0.5, 0.05, 0.1),
    Tag.ADVERB: (0.2, 0.2, 1, 1, 1, 1, 1, 0.3, 0.5),
    Tag.STOP: (1, 1, 0.5, 0.005, 3, 0.3, 1, 0.2, 1),
    Tag.DETERMINER: (1, 1, 0.001, 0.001, 0.4, 0.4, 1, 0.1, 0.2),
    Tag.PREPOSITION: (1, 1, 0.005, 0.001, 1.5, 0.3, 1, 0.1, 1),
    Tag.TO: (0.4, 0.4, 2, 0.001, 0.3, 0.1, 0.4, 0.2, 1),
    Tag.QUESTION: (1, 1, 0.005, 0.3, 0.5, 0.2, 0.7, 0.2, 1),
    Tag.AUXILIARY: (0.5, 0.5, 1, 0.005, 0.2, 0.1, 0.5, 0.5, 1),
    Tag.BE: (0.5, 0.5, 0.005, 0.005, 2, 2, 1, 0.5, 1),
    Tag.PRONOUN: (0.1, 0.1, 2, 2, 0.5, 1, 0.3, 0.5, 1),
    Tag.RELATIVE: (0.2, 0.2, 2, 2, 0.1, 1, 0.2, 0.5, 1),
    Tag.CONJUNCTION: (1, 1, 0.01, 0.01, 0.7, 0.3, 1, 0.2, 1),
}
_UNCALLED_VERB = 0.1  # a topic is seldom a whole clause, unless a word such as "how" opens one
_MISSING_VERB = 0.1
_NEXT_IN_SERIES = 3.0  # "nest and migrate"
_LATER_IN_SERIES = 0.7  # "hunt mice and hibernate"
_USES_POWER = 0.6  # WordNet's counts are from prose of the 1960s, so they are trusted only in part
_GERUND_AS_ADJECTIVE = 0.1
_UNLISTED_NOUN = 0.3  # uses; jargon makes nouns of verbs: "a commit"


class _State(NamedTuple):
    tag: Tag
    verb: Tag | None = None  # the clause's latest, which a conjunction may repeat
    awaits_verb: bool = False
    is_in_series: bool = False  # the conjunction came straight after that verb


def tag_words(words: list[str]) -> list[Tag]:
    """A word with a capital is taken for a name, so the sentence's first must be in lower case."""
    paths: dict[_State, tuple[float, tuple[Tag, ...]]] = {_State(Tag.STOP): (0.0, ())}
    for word in (*words, "."):
        choices, before, paths = _possible_tags(word), paths, {}
        for state, (score, tags) in before.items():
            for tag, likelihood in choices.items():
                after = _next_state(state, tag)
                total = score + math.log(likelihood * _readiness(state, tag))
                if after not in paths or total > paths[after][0]:
                    paths[after] = total, (*tags, tag)
    return list(max(paths.values(), key=lambda path: path[0])[1][:-1])


def _readiness(state: _State, tag: Tag) -> float:
    if tag is Tag.STOP and state.awaits_verb:
        return _MISSING_VERB * _FOLLOWS[state.tag][-1]
    readiness: float = _FOLLOWS[state.tag][_OPEN.index(tag) if tag in _OPEN else -1]
    if state.tag is Tag.CONJUNCTION and tag is state.verb:
        return _NEXT_IN_SERIES if state.is_in_series else _LATER_IN_SERIES
    if state.tag is Tag.TO and state.awaits_verb and tag not in (Tag.VERB, Tag.ADVERB):
        return _MISSING_VERB * readiness
    if tag in (Tag.VERB, Tag.VERB_S) and state.tag in NOUNS | {Tag.STOP} and not state.awaits_verb:
        return _UNCALLED_VERB * readiness
    return readiness


def _next_state(state: _State, tag: Tag) -> _State:
    if tag in (Tag.STOP, Tag.QUESTION):
        return _State(tag, awaits_verb=tag is Tag.QUESTION)
    is_finite = tag in (Tag.VERB, Tag.VERB_S, Tag.BE) or (tag is Tag.PARTICIPLE and state.tag in NOUNS)
    awaits_verb = tag in (Tag.AUXILIARY, Tag.RELATIVE) or (state.awaits_verb and not is_finite)
    is_in_series = tag is Tag.CONJUNCTION and (state.tag in VERBS or state.is_in_series)
    return _State(tag, tag if tag in VERBS else state.verb, awaits_verb, is_in_series)


def _possible_tags(word: str) -> dict[Tag, float]:
    if word in _CLOSED:
        return {_CLOSED[word]: 1.0}
    if not word.islower():
        return {Tag.NOUN: 1.0}
    is_listed = knows("en", word)
    last = word.split()[-1] if " " in word or is_listed else word.rpartition("-")[2]
    uses = {tag: count**_USES_POWER for tag, count in _uses(last) if count}
    if " " in word:  # one of WordNet's nouns, though "set" alone would be a verb
        return {Tag.PLURAL if Tag.PLURAL in uses else Tag.NOUN: 1.0}
    if last != word:  # "object-oriented" and "built-in" describe, whatever their last part is
        return {Tag.ADJECTIVE: 1.0} | {tag: 0.5 for tag in uses if tag in NOUNS}
    return {tag: count / sum(uses.values()) for tag, count in uses.items()}


def _uses(word: str) -> Iterator[tuple[Tag, float]]:
    """A word that WordNet lacks is judged by its ending."""
    classes, has_s = load_word_classes(), word.endswith("s") and not word.endswith(("ss", "us", "is"))
    noun, verb = (Tag.PLURAL, Tag.VERB_S) if has_s else (Tag.NOUN, Tag.VERB)
    inflected = Tag.GERUND if word.endswith("ing") else verb if has_s else Tag.PARTICIPLE
    if (number := classes.numbers.get(word)) is not None:
        as_noun, as_verb, as_adjective, as_adverb = classes.uses[number].tolist()
        verb = verb if classes.verbs[number] == word else inflected
        as_noun = as_noun or _UNLISTED_NOUN * (as_verb > 0 and verb in (Tag.VERB, Tag.VERB_S))
        if verb is Tag.GERUND and as_verb:  # WordNet lists "mocking" and "searching" as adjectives too
            as_adjective *= _GERUND_AS_ADJECTIVE
        yield from ((noun, as_noun), (verb, as_verb), (Tag.ADJECTIVE, as_adjective), (Tag.ADVERB, as_adverb))
    elif knows("en", word):
        yield noun, 1
    elif word.endswith(("ing", "ed", "ly")):
        yield from ((Tag.ADVERB if word.endswith("ly") else inflected, 1), (noun, 0.1))
    else:
        yield from ((noun, 1), (verb, 0.1))
