"""Turns the name of a table or column into English words."""

from functools import cache
from itertools import takewhile
from math import prod

import regex

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.schemas.local import LocalClass
from tucuxi_scrapy.thesaurus.entries import MAX_TERM_LENGTH
from tucuxi_scrapy.thesaurus.senses.pins import senses_of

Words = tuple[str, ...]

_WORD = regex.compile(r"\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\d+")
_ABBREVIATIONS_TEXT = """
    acct=account addr=address amt=amount avg=average bal=balance cat=category cd=code cnt=count
    ctry=country cust=customer dept=department desc=description descr=description dob=birth_date
    doc=document dt=date emp=employee fname=first_name govt=government img=image lang=language
    lat=latitude lname=last_name lng=longitude loc=location lon=longitude mgr=manager msg=message
    nbr=number nm=name no=number num=number org=organization pct=percentage pop=population prod=product
    prof=professor qty=quantity tel=telephone txn=transaction univ=university yr=year
"""
_ABBREVIATIONS = dict(pair.split("=") for pair in _ABBREVIATIONS_TEXT.split())
_TECHNICAL_TEXT = """
    id uuid guid pk fk key code ref rowid created updated modified deleted inserted timestamp version at
    by on to of is has in for the tbl tb dim idx flag url slug hash
"""
_TECHNICAL = frozenset(_TECHNICAL_TEXT.split())
# These tell columns apart, but say nothing of a subject.
_GENERAL_TEXT = """
    name first last full title description note comment number type kind status date time year value
    text data count total amount length size rank relation email address location detail item list start
    end
"""
_GENERAL = frozenset(_GENERAL_TEXT.split())
_PREPOSITIONS = {"at", "by", "for", "from", "in", "of", "on", "per", "to"}


@cache
def words_of(name: str) -> Words:
    """In lower case, in the singular and written out: "DeptCodes" is ("department", "code")."""
    text = " ".join(_WORD.findall(name[:MAX_TERM_LENGTH])).lower()
    words = [
        part
        for word in regex.sub(r"\be ?mail( addr(ess)?\b)?", "email", text).split()
        for part in _parts(word)
    ]
    return tuple(_singular(part) for word in words for part in _ABBREVIATIONS.get(word, word).split("_"))


def is_technical(name: str) -> bool:
    """Whether the column serves the database alone, like `id`, `room_code` and `created_at`."""
    words = words_of(name)
    return not meaningful(words) or words[-1] == "code" or is_identifier(name)


def is_identifier(name: str) -> bool:
    return not {"id", "uuid", "guid", "key"}.isdisjoint(words_of(name)[-1:])


def own_columns(local: LocalClass) -> list[str]:
    """Those that describe the rows: no technical columns, and no foreign keys."""
    links = local.links
    return [column for column in local.columns if not is_technical(column) and column.lower() not in links]


def own_words(local: LocalClass) -> dict[str, Words]:
    """In `course`, both `course_name` and `course` are `name`; `faculty_name` is `faculty`."""
    table, found = words_of(local.name), {}
    prefixes = [table, table[-1:]]
    # Some schemas start every column with a short form of the table's name.
    starts = {words_of(column)[:1] for column in local.columns}
    if len(starts) == 1 and len(local.columns) > 2 and all(len(words_of(c)) > 1 for c in local.columns):
        prefixes.insert(0, starts.pop())
    for column in local.columns:
        words = words_of(column)
        if len(words) > 1 and words[-1] == "name" and topical(words) == words[:-1]:
            words = words[:-1]
        for prefix in prefixes:
            if words and words[: len(prefix)] == prefix:
                words = words[len(prefix) :] or ("name",)
        found[column] = words or (column,)
    return found


def is_general(words: Words) -> bool:
    return not topical(words)


def meaningful(words: Words) -> Words:
    return tuple(word for word in words if word not in _TECHNICAL and not word.isdecimal())


def topical(words: Words) -> Words:
    return tuple(word for word in meaningful(words) if word not in _GENERAL and len(word) > 2)


def head_of(words: Words) -> str:
    """The last noun before any preposition: "price" of `unit_price`, `price_each` and `price_per_unit`."""
    vocabulary = load_lexicon().vocabulary
    phrase = takewhile(lambda word: word not in _PREPOSITIONS, words)
    nouns = [word for word in phrase if word.isalpha() and vocabulary.word(word) is not None]
    return (nouns or words)[-1]


def nouns_in(words: Words) -> list[str]:
    """WordNet's longest nouns among the words. The last is the head."""
    phrases = load_lexicon().vocabulary.phrases
    return [" ".join(words[start:end]) for start, end, _ in phrases.find(list(words))]


def _parts(word: str) -> tuple[str, ...]:
    """Two nouns that were run together, or else the word. Common nouns win: no "linen umber"."""
    if _sense_count(word) or word in _TECHNICAL or word.endswith(("ed", "ing", "able")):  # these are no nouns
        return (word,)
    splits = [(word[:n], word[n:]) for n in range(4, len(word) - 2)]
    return max([(word,), *splits], key=lambda parts: prod(map(_sense_count, parts)))


def _sense_count(word: str) -> int:
    return len(senses_of(_singular(word), load_lexicon())) or int(word in _ABBREVIATIONS)


def _singular(word: str) -> str:
    vocabulary = load_lexicon().vocabulary
    if not word.endswith("s") or word.endswith(("ss", "us", "is", "ics", "news")) or len(word) < 4:
        return word
    stems = (word[:-1], word[:-3] + "y" if word.endswith("ies") else word.removesuffix("es"))
    known = (stem for stem in stems if vocabulary.word(stem) is not None)
    return _ABBREVIATIONS.get(word[:-1]) or next(known, word)
