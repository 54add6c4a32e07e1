"""Turns the name of a table or column into English words."""

from functools import cache

import regex

from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.schemas.local import LocalClass
from tucuxi_scrapy.thesaurus.entries import MAX_TERM_LENGTH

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


@cache
def words_of(name: str) -> Words:
    """In lower case, in the singular and written out: "DeptCodes" is ("department", "code")."""
    text = " ".join(_WORD.findall(name[:MAX_TERM_LENGTH])).lower()
    words = regex.sub(r"\be mail", "email", text).split()
    return tuple(_singular(part) for word in words for part in _ABBREVIATIONS.get(word, word).split("_"))


def is_technical(name: str) -> bool:
    """Whether the column serves the database alone, like `id`, `room_code` and `created_at`."""
    words = words_of(name)
    return not meaningful(words) or words[-1] in ("id", "code", "uuid", "key")


def own_columns(local: LocalClass) -> list[str]:
    """Those that describe the rows: no technical columns, and no foreign keys."""
    links = local.links
    return [column for column in local.columns if not is_technical(column) and column.lower() not in links]


def is_general(words: Words) -> bool:
    return not topical(words)


def meaningful(words: Words) -> Words:
    return tuple(word for word in words if word not in _TECHNICAL and not word.isdecimal())


def topical(words: Words) -> Words:
    return tuple(word for word in meaningful(words) if word not in _GENERAL and len(word) > 2)


def nouns_in(words: Words) -> list[str]:
    """WordNet's longest nouns among the words. The last is the head."""
    phrases = load_lexicon().vocabulary.phrases
    return [" ".join(words[start:end]) for start, end, _ in phrases.find(list(words))]


def _singular(word: str) -> str:
    vocabulary = load_lexicon().vocabulary
    if not word.endswith("s") or word.endswith(("ss", "us", "is", "ics", "news")) or len(word) < 4:
        return word
    stems = (word[:-1], word[:-3] + "y" if word.endswith("ies") else word.removesuffix("es"))
    known = (stem for stem in stems if vocabulary.word(stem) is not None)
    return _ABBREVIATIONS.get(word[:-1]) or next(known, word)
