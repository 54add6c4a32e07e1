"""Finds the terms of an English sentence, and weighs each by its part in it."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from tucuxi_scrapy.lexicon.wordnet import load_lexicon, load_word_classes
from tucuxi_scrapy.lexicon.words import key_of
from tucuxi_scrapy.thesaurus.languages import knows
from tucuxi_scrapy.thesaurus.sentences.tagging import NOUNS, VERBS, Tag, tag_words

SETTING_WEIGHT = 0.4  # of "in the Linux kernel", which names the field and not the subject
FRAMING_WEIGHT = 0.3
_PART_WEIGHT = 0.6  # of "memory" in "memory leak"
_COMMON_ADJECTIVE = 25  # uses; "large" and "new" tell no subject apart


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Verbs that say nothing of a subject, and those that say something only if little else is said.
_EMPTY_VERBS = _words("""affect allow apply base become begin bring call cause come concern consider contain
    cover deal describe discuss do explain find follow get give go happen help include interest involve
    keep know let look make mean mention need offer provide put relate say see seek seem set show start
    take talk tell try understand use want work""")
_FRAMING_VERBS = _words("""add avoid build change choose collect configure create define enable handle
    implement improve learn manage perform run setup support write""")
# Nouns for the kind of page that is wanted, which precede a preposition: "news about", "tools for".
_PAGE_NOUNS = _words("""advice article document documentation guide information introduction material news
    overview page post report site story study text tip topic tutorial webpage website""")
_FRAMING_NOUNS = _words("""advance application book cause development effect impact library method practice
    program recipe research role software technique tool trend""")
_EMPTY_NOUNS = _words("aspect basics example kind lot part sort stuff thing type use variety way ways")
_EMPTY_ADJECTIVES = _words("""available basic best better certain common different general good important
    latest main new particular recent related relevant similar specific typical useful usual various whole""")
# Their adverbs say how well, how much or how often, of any subject.
_EMPTY_MANNERS = _words("""absolute accurate actual correct easy effective efficient entire exact extreme
    frequent ideal normal occasional perfect preferable primary proper quick rapid rare reliable safe
    successful""")
_ADJECTIVE_ENDINGS = (("ically", "ic"), ("ly", ""), ("ily", "y"), ("ly", "le"))
_PLACES = _words("across at during in inside throughout under within")
_PLACES_IF_DEFINITE = _words("for on")  # "on a server" and "on Debian", but not "on imports"
_BEFORE_SUBJECT = _words("about concerning for on regarding that to which")
_NEGATIONS = regex.compile(r"(,|but|and|\() not(?! only)|.* (except|excluding)|rather than|other than")
_PARTICLES = _words("down off out over up")


class FoundTerm(NamedTuple):
    text: str
    weight: float
    synonyms: tuple[str, ...] = ()  # "migrating", where the term is "migration"


class _Word(NamedTuple):
    text: str
    tag: Tag
    base: str  # a verb's lemma, or a noun in the singular
    noun: str = ""  # what a verb or an adjective stands for

    @property
    def is_name(self) -> bool:
        return not self.text.islower() and self.tag is Tag.NOUN


def english_terms(words: list[str]) -> list[FoundTerm]:
    """`words` are in lower case, but for names."""
    words = list(_joined(words))
    tagged = [_looked_up(word, tag) for word, tag in zip(words, tag_words(words), strict=True)]
    tagged = [word._replace(tag=_tag_in_phrase(tagged, place)) for place, word in enumerate(tagged)]
    found, tasks = list[FoundTerm](), list[FoundTerm]()
    for phrase, weight in _weighed_phrases(tagged):
        is_task = phrase[0].tag in VERBS and phrase[0].base in _FRAMING_VERBS
        terms = _phrase_terms(phrase)
        (tasks if is_task else found).extend(t._replace(weight=t.weight * weight) for t in terms if weight)
    names = {word.text for word in tagged if word.is_name}
    # In "How to configure Nginx", the verb is all that tells some of its pages from the others.
    has_subject = any(term.weight > SETTING_WEIGHT and term.text not in names for term in found)
    return found if len(found) + has_subject > 2 else tasks + found


def _joined(words: list[str]) -> Iterator[str]:
    """WordNet's compounds are one word, and so is "backing up", which is read as "backup of"."""
    classes, start = load_word_classes(), 0
    while start < len(words):
        word, size = words[start], 1
        if not _PARTICLES.isdisjoint(words[start + 1 : start + 2]) and word in classes.numbers:
            joined = classes.verbs[classes.numbers[word]] + words[start + 1]
            if joined != "setup" and knows("en", joined):
                yield from (joined, "of")
                start += 2
                continue
        for length in (2, 3, 4):
            run = words[start : start + length]
            if len(run) == length and _is_compound(run):
                word, size = " ".join(run), length
        yield word
        start += size


def _is_compound(run: list[str]) -> bool:
    """WordNet also has "the city", "going to" and "working out", which would swallow the grammar."""
    text = " ".join(run)
    if not knows("en", text) or not all(word[0].isalnum() for word in run):
        return False
    (first,), (last,) = tag_words(run[:1]), tag_words(run[-1:])
    return {first, last} <= NOUNS | VERBS | {Tag.ADJECTIVE}


def _looked_up(text: str, tag: Tag) -> _Word:
    classes, vocabulary = load_word_classes(), load_lexicon().vocabulary
    number = classes.numbers.get(text)
    if tag in VERBS and number is not None:
        return _Word(text, tag, classes.verbs[number], classes.nouns_of_verbs[number])
    if tag is Tag.ADJECTIVE and number is not None:
        return _Word(text, tag, text, classes.nouns_of_adjectives[number])
    word = vocabulary.word(text)
    is_plural = word is not None and (tag is Tag.PLURAL or " " in text or text.islower())
    base = vocabulary.words[word] if word is not None and is_plural else text
    return _Word(text, tag, text if base == key_of(text) else base)


def _tag_in_phrase(words: list[_Word], place: int) -> Tag:
    """A verb's form may be a noun, as in "query planning", or describe one, as in "a distributed system"."""
    word = words[place]
    before = words[place - 1].tag if place else Tag.STOP
    after = words[place + 1].tag if place + 1 < len(words) else Tag.STOP
    has_object = after in NOUNS | {Tag.ADJECTIVE, Tag.DETERMINER, Tag.PARTICIPLE, Tag.PRONOUN}
    if word.tag is Tag.PARTICIPLE and after in NOUNS and before not in NOUNS | {Tag.PRONOUN, Tag.RELATIVE}:
        return Tag.ADJECTIVE
    if word.tag is Tag.GERUND and before is Tag.NOUN and not has_object:
        return Tag.NOUN
    if word.tag is Tag.GERUND and word.base not in _EMPTY_VERBS:
        is_alone = not has_object and not (word.base in _FRAMING_VERBS and after is Tag.CONJUNCTION)
        if is_alone or before in (Tag.DETERMINER, Tag.ADJECTIVE):
            return Tag.NOUN
    return word.tag


def _weighed_phrases(words: list[_Word]) -> Iterator[tuple[list[_Word], float]]:
    """Each verb, adverb and noun phrase. A setting or a negation lasts as long as its nouns go on."""
    runs = [list(run) for _, run in groupby(enumerate(words), lambda pair: _is_nominal(pair[1]) or -pair[0])]
    weight, has_subject = 1.0, False
    for run in runs:
        (start, first), end = run[0], run[-1][0] + 1
        after = words[end] if end < len(words) else _Word(".", Tag.STOP, ".")
        phrase = [word for _, word in run]
        if _is_nominal(first):
            own = weight * _frame_weight(phrase, after.text, has_subject=has_subject)
            has_subject |= own == 1
            yield phrase, own
        elif _NEGATIONS.fullmatch(f"{words[start - 1].text} {first.text}"):
            weight = 0.0
        elif has_subject and _opens_setting(first, after):
            weight = min(weight, SETTING_WEIGHT)
        elif first.tag is Tag.ADVERB:
            yield phrase, weight
        elif not _continues(first, after):
            weight = 1.0
            has_subject &= first.text not in ".!?"
            if first.tag in VERBS and first.base not in _EMPTY_VERBS:
                has_subject = True
                yield phrase, weight


def _is_nominal(word: _Word) -> bool:
    return word.tag in NOUNS or word.tag is Tag.ADJECTIVE


def _frame_weight(phrase: list[_Word], after: str, *, has_subject: bool) -> float:
    """Less than 1 for what only says what kind of page is wanted."""
    nouns = [word.base for word in phrase if word.tag in NOUNS]
    if len(nouns) != 1 or has_subject:
        return 1.0
    if nouns[0] in _PAGE_NOUNS and after in _BEFORE_SUBJECT:
        return 0.0
    is_framing = nouns[0] in _FRAMING_NOUNS | _EMPTY_NOUNS and after in _BEFORE_SUBJECT | {"in", "of"}
    return FRAMING_WEIGHT if is_framing else 1.0


def _opens_setting(word: _Word, after: _Word) -> bool:
    is_definite = after.tag is Tag.DETERMINER or after.is_name
    return word.text in _PLACES or (word.text in _PLACES_IF_DEFINITE and is_definite)


def _continues(word: _Word, after: _Word) -> bool:
    if word.text == ",":
        return after.is_name
    return word.tag in (Tag.DETERMINER, Tag.CONJUNCTION) or word.text in ("of", "for", "about")


def _phrase_terms(phrase: list[_Word]) -> Iterable[FoundTerm]:
    if phrase[0].tag is Tag.ADVERB:
        return _adverb_terms(phrase[0].text)
    return [_verb_term(phrase[0])] if phrase[0].tag in VERBS else _noun_terms(phrase)


def _adverb_terms(adverb: str) -> list[FoundTerm]:
    """It counts if its adjective would: "remotely", but not "usually"."""
    classes = load_word_classes()
    stems = [adverb.removesuffix(old) + new for old, new in _ADJECTIVE_ENDINGS if adverb.endswith(old)]
    listed = [stem for stem in stems if stem in classes.numbers and classes.uses[classes.numbers[stem], 2]]
    if not stems or not (_EMPTY_ADJECTIVES | _EMPTY_MANNERS).isdisjoint(stems):
        return []
    adjective = _looked_up((listed or stems)[0], Tag.ADJECTIVE)
    is_common = adverb in classes.numbers and classes.uses[classes.numbers[adverb], 3] >= _COMMON_ADJECTIVE
    return [_term(adjective.text, 1.0, adverb)] if _carries_subject(adjective) and not is_common else []


def _adjective_term(word: _Word, weight: float) -> FoundTerm:
    """Its noun, as "moon" for "lunar", unless that only names the quality, as "anonymity" does."""
    is_quality = word.noun.endswith("ity") and not knows("en", word.text)
    return _term(word.text if is_quality else word.noun or word.text, weight, word.text, word.noun)


def _verb_term(word: _Word) -> FoundTerm:
    """A gerund that WordNet has as a noun is its own: "programming" says more than "program"."""
    is_noun = word.tag is Tag.GERUND and knows("en", word.text)
    return _term(word.text if is_noun else word.noun or word.text, 1.0, word.text, word.base)


def _noun_terms(phrase: list[_Word]) -> Iterator[FoundTerm]:
    """Its words, and each with the noun that follows it. Names count most, or else the compounds."""
    words = [word for word in phrase if word.base not in _EMPTY_NOUNS and word.text not in _EMPTY_ADJECTIVES]
    words = [word for word in words if any(map(str.isalpha, word.text))]
    compounds = [
        f"{first.text} {_guessed_singular(second) or _noun_of(second)}"
        for first, second in pairwise(words)
        if second.tag in NOUNS
    ]
    has_name = any(word.is_name for word in words)
    for word in words:
        is_main = word.is_name or not compounds or (" " in word.text and word is words[-1])
        weight = 1.0 if is_main else _PART_WEIGHT
        if word.tag in NOUNS:
            yield _term(_noun_of(word), weight, word.noun, _guessed_singular(word))
        elif _carries_subject(word):
            yield _adjective_term(word, weight)
    yield from (FoundTerm(compound, _PART_WEIGHT if has_name else 1.0) for compound in compounds)


def _noun_of(word: _Word) -> str:
    return word.text if word.text.endswith("ing") else word.base


def _guessed_singular(word: _Word) -> str:
    """For a plural that WordNet lacks, or has as a word of its own: "webhooks", "transactions"."""
    if word.tag is not Tag.PLURAL or word.base != word.text or word.text.endswith("ics"):
        return ""
    singular = word.text.removesuffix("s")
    return singular if knows("en", singular) or not knows("en", word.text) else ""


def _carries_subject(adjective: _Word) -> bool:
    classes = load_word_classes()
    if (number := classes.numbers.get(adjective.text)) is None:
        return True
    is_made_of_noun = not classes.uses[number, 0] and knows("en", adjective.text)
    is_verb = adjective.base != adjective.text
    is_empty = is_verb and adjective.base in _EMPTY_VERBS | _FRAMING_VERBS
    return not is_empty and bool(is_made_of_noun or classes.uses[number, 2] < _COMMON_ADJECTIVE)


def _term(text: str, weight: float, *forms: str) -> FoundTerm:
    return FoundTerm(text, weight, tuple(sorted(set(forms) - {text, ""})))
