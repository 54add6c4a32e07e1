"""Tells which language a text is in."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

_SAMPLE_LENGTH = 1_000  # characters
_MODEL_SAMPLE_LENGTH = 400
_MAX_PASSAGES = 100
_ENGLISH_RATE = 12  # a text is English if at least one word in so many is among these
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
    """The language of the longest passages or, if they leave it in doubt, the declared one or English."""
    hint = primary_subtag(declared) or "en"
    longest = sorted(passages, key=len, reverse=True)[:_MAX_PASSAGES]
    sample = " ".join(text[:_SAMPLE_LENGTH] for text in longest)[:_SAMPLE_LENGTH]
    words = sample.lower().split()
    # Most crawls then never load the model, which takes half a second in each process.
    if not words or (
        hint == "en" and _ENGLISH_RATE * sum(word in _ENGLISH_WORDS for word in words) >= len(words)
    ):
        return hint
    sample = sample[:_MODEL_SAMPLE_LENGTH]
    ranking: list[tuple[str, float]] = _identifier().rank(sample)
    best, log_probability = ranking[0]
    clear = log_probability - ranking[9][1] >= _LEAD_OVER_TENTH + _LEAD_PER_CHARACTER * len(sample)
    beats_hint = log_probability - dict(ranking).get(hint, ranking[-1][1]) >= _LEAD_OVER_HINT
    return best if clear and beats_hint and best not in (_NO_LANGUAGE, _LATIN) else hint


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE)
    # Dialects have three letters, and would take pages from the languages that have wordnets.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2 or code == _NO_LANGUAGE])
    return identifier
