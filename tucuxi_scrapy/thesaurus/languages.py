"""The language of a list of terms: as its author names it, or as the terms show it."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import product

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon import wordnet
from tucuxi_scrapy.lexicon.model import Lexicon

LANGUAGES = "ar bg ca cs da de el en es fi fr he hi hu it ja ko nl pl pt ro ru sv tr zh".split()  # noqa: SIM905
_OTHER_NAMES = {"deu": "de", "eng": "en", "espanol": "es", "fra": "fr", "ita": "it", "por": "pt", "spa": "es"}
_TAG = re.compile(r"([a-z]{2,3})(?:[-_]\w+)*")
_OWN_LETTERS = {"it": set("àèìòù"), "es": set("áíóúñ")}
_ROMANCE_WORD = re.compile(r"[^\W\dkw]*(?:[aeiouàèéìòù]s?|[aeioó][dlnrz])")
# Terms that English lacks and that look Italian or Spanish must be at least:
_MIN_FOREIGN_SHARE = 0.3  # this share of all terms
_MIN_ROMANCE_SHARE = 0.75  # and this share of those that English lacks


@cache
def codes_by_name() -> dict[str, str]:
    """Only the commonest go by Italian and Spanish names too, as a term such as "greco" is no heading."""
    from babel import Locale

    names = [(code, speaker) for code in LANGUAGES for speaker in (code, "en")]
    names += product(("de", "en", "es", "fr"), ("it", "es"))
    return _OTHER_NAMES | {
        name.lower(): code for code, speaker in names for name in (code, Locale(speaker).languages[code])
    }


def language_code(name: str) -> str:
    name = name.strip().lower()
    if code := codes_by_name().get(name):
        return code
    if tag := _TAG.fullmatch(name):
        return tag[1]
    raise InputError(f"{name[:30]!r} is not a language that is known by name; give its code, such as it")


def lexicon_of(language: str | None) -> Lexicon | None:
    return wordnet.lexicon_for(language or "en")


def guess_language(terms: Sequence[str]) -> str | None:
    """Italian or Spanish, if it knows most of the terms and more than English does.

    Their wordnets are opened only if many terms have no English word, and look like theirs.
    """
    english = wordnet.load_lexicon().vocabulary
    foreign = [term for term in terms if all(english.word(word) is None for word in (term, *term.split()))]
    romance = sum(all(_ROMANCE_WORD.fullmatch(word) for word in term.split()[-1:]) for term in foreign)
    if not romance or romance < max(_MIN_FOREIGN_SHARE * len(terms), _MIN_ROMANCE_SHARE * len(foreign)):
        return None
    known = {language: _count_known(terms, language) for language in ("en", *_OWN_LETTERS)}
    best = max(known, key=known.__getitem__)
    return best if best != "en" and 2 * known[best] >= len(terms) else None


def knows(language: str | None, term: str) -> bool:
    lexicon = lexicon_of(language)
    return lexicon is not None and lexicon.vocabulary.word(term) is not None


def _count_known(terms: Sequence[str], language: str) -> int:
    """Wordnets have gaps, so a letter of the language's own is evidence too."""
    letters = _OWN_LETTERS.get(language, set())
    return sum(knows(language, term) + (not letters.isdisjoint(term)) for term in terms)
