"""Tells which language a text is in."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import filterfalse
from typing import Any

_SAMPLE_LENGTH = 1_000  # characters
_MODEL_SAMPLE_LENGTH = 400
_MAX_PASSAGES = 200
_SAMPLED_PASSAGES = 12  # or more, if they do not fill the sample
# A symbol, "a.b", "f(x" or " -x". Beginning with one set of characters makes the search quick.
_CODE_SIGN = re.compile(r"[-.:($#&*+/<=>@\[\\^_`{|}~](?:(?<![-.:(])|(?<=\w[.:(])\w|(?<= -)\S)", re.ASCII)
_CODE_SAMPLE_LENGTH = 200
_CODE_RATE = 30  # a passage is code if it has such a sign in so many bytes
_OTHER_SCRIPT_BYTES = 1.4  # a character, on average; Latin text takes less, even with accents
_MIN_SENTENCE = 50  # bytes; the names in a menu of languages are shorter
_OTHER_SCRIPT_SHARE = 0.25  # of a page's sentences, in bytes
_ENGLISH_RATE = 72  # a text is English if it has one of these words in so many bytes
_ENGLISH_WORDS = frozenset({"the", "and", "that", "with", "from", "which", "this", "are", "its", "by"})
# How far the best language must lead, in log probability. In prose it is far ahead of the tenth best,
# but in a list of names or in nonsense it is not.
_LEAD_OVER_TENTH = 30
_LEAD_PER_CHARACTER = 0.15
_LEAD_OVER_HINT = 15
_NO_LANGUAGE = "zxx"
_LATIN = "la"  # on the web, mostly names of species and filler text


def primary_subtag(tag: str | None) -> str | None:
    """The language of a tag such as "it-CH", or None if it is no such tag."""
    match = re.match(r"([a-z]{2})(?:[-_,;\s]|$)", (tag or "").strip().lower())
    return match and {"nb": "no"}.get(match[1], match[1])


def detect_language(passages: Iterable[str], declared: str | None = None) -> str:
    """The language of the longest prose or, if that leaves it in doubt, the declared one or English."""
    hint = primary_subtag(declared) or "en"
    longest = sorted(filter(None, passages), key=_size, reverse=True)[:_MAX_PASSAGES]
    prose = _longest_prose(longest)
    # Most crawls then never load the model, which takes half a second in each process.
    if hint == "en" and prose and _is_plainly_english(_sample(prose, _SAMPLE_LENGTH)):
        return hint
    if prose and (language := _clear_language(_sample(prose, _MODEL_SAMPLE_LENGTH), hint)):
        return language
    # Tables and screens are no prose, but unlike code they have their language's own letters.
    rest = " ".join(text[:_MODEL_SAMPLE_LENGTH] for text in longest if not text.isascii())
    return (rest and _clear_language(rest[:_MODEL_SAMPLE_LENGTH], hint)) or hint


def _clear_language(sample: str, hint: str) -> str | None:
    ranking: list[tuple[str, float]] = _identifier().rank(sample)
    best, log_probability = ranking[0]
    clear = log_probability - ranking[9][1] >= _LEAD_OVER_TENTH + _LEAD_PER_CHARACTER * len(sample)
    if not clear or best in (_NO_LANGUAGE, _LATIN):
        return None
    beats_hint = log_probability - dict(ranking).get(hint, ranking[-1][1]) >= _LEAD_OVER_HINT
    return best if beats_hint else hint


def _longest_prose(longest: list[str]) -> list[str]:
    prose, length = [], 0
    for text in _in_another_script(longest) or filter(_is_prose, longest):
        prose.append(text[:_SAMPLE_LENGTH])
        length += len(text)
        if len(prose) >= _SAMPLED_PASSAGES and length >= _SAMPLE_LENGTH:
            break
    return prose


def _in_another_script(passages: list[str]) -> list[str]:
    """The sentences that are not in Latin letters, if there are enough.

    They need not be the most: Japanese or Russian pages often hold much English, and the reverse is rare.
    """
    wide = (text for text in filterfalse(str.isascii, passages) if _is_wide(text))
    if not (other := list(filter(_is_prose, wide))):
        return []
    total = sum(_size(text) for text in passages if _size(text) >= _MIN_SENTENCE and _is_prose(text))
    return other if sum(map(_size, other)) >= _OTHER_SCRIPT_SHARE * total else []


def _is_wide(text: str) -> bool:
    return _size(text) >= max(_MIN_SENTENCE, _OTHER_SCRIPT_BYTES * len(text))


def _size(text: str) -> int:
    """In UTF-8, where a Chinese or Korean character takes three bytes: it says as much as three letters."""
    return len(text) if text.isascii() else len(text.encode(errors="replace"))


def _is_prose(text: str) -> bool:
    start = text[:_CODE_SAMPLE_LENGTH]
    return _CODE_RATE * len(_CODE_SIGN.findall(start)) < _size(start)


def _sample(passages: list[str], length: int) -> str:
    """The same share of each passage, so that a notice or a quotation cannot decide alone."""
    share = length / sum(map(len, passages))
    return " ".join(text[: round(share * len(text))] for text in passages)


def _is_plainly_english(sample: str) -> bool:
    return _ENGLISH_RATE * sum(map(_ENGLISH_WORDS.__contains__, sample.lower().split())) >= _size(sample)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    # Dialects have three letters, and would take pages from the languages that have wordnets.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2 or code == _NO_LANGUAGE])
    return identifier
