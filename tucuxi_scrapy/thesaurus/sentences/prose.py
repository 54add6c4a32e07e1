"""Tells a sentence or a paragraph from a list of terms."""

import re
from itertools import pairwise

from tucuxi_scrapy.lexicon.detection import detect_language
from tucuxi_scrapy.lexicon.stop_words import stop_words
from tucuxi_scrapy.thesaurus.languages import LANGUAGES, knows

_LANGUAGES = sorted({*LANGUAGES, "fa", "hr", "id", "no", "sk", "th", "uk", "vi"} - {"en"})
_CONJUNCTIONS = set("and or e y o et ou und oder en och og i ja ve és și dan и или та και".split())  # noqa: SIM905
# Where a script has no spaces, a few characters stand for a word.
_WORD = re.compile(
    r"[\u30a0-\u30ff]+|[\u3400-\u9fff]{1,2}|[\u3040-\u309f]{1,3}|[\u0e00-\u0eff]{1,5}"
    r"|[^\s\"'\u2019().!?:\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff]+"
)
_PART_END = re.compile(r"[,;\u060c\u3001\uff0c\uff1b]")
_STOP = r"[.!?\u061f\u0964\u3002\uff01\uff1f]"
_ENDS_SENTENCE = re.compile(rf"{_STOP}[\"')\u201d\u00bb]*$")
_ENDS_IN_ABBREVIATION = re.compile(r"(\b(etc|inc|ltd|co|corp|jr|spp?)|\.\w)\.$", re.IGNORECASE)
_INNER_BREAK = re.compile(rf"\w{{4}}{_STOP} +\w|\w ?: +[^\W\d]")
_LIST_NOTATION = re.compile(
    r"[\t|^=]|\w#\d|\w@[a-z]{2}\b|\.n\.\d|\(new\)|[:*] ?[\d.]+ *([,;]|$)|(^|[,;]) *([-!]\w|NOT )"
    r"|^ *([-*•]|\d+[.)]) |^ *(SYN|UF|BT|NT|RT|USE|SN|SENSE|WEIGHT)\b|^ +(?i:syn|uf|bt|nt|rt|sn|sense)[: ]",
    re.MULTILINE,
)
_CLAUSE_WORDS = 5
_LONG_CLAUSE_WORDS = 10
_LEAST_WIDTH = 20  # of wrapped text
_USUAL_WIDTH = 55
_LEAST_FILL = 0.7  # of the width, for a wrapped line and the word that did not fit on it


def is_prose(text: str) -> bool:
    """Prose has the grammar of a sentence, the lines of a paragraph, and none of the marks of a list."""
    lines = [line.strip() for line in text.strip().strip('"').splitlines()]
    if not lines or _LIST_NOTATION.search("\n".join(map(str.rstrip, text.splitlines())).strip()):
        return False
    return is_wrapped(lines) and _has_grammar(" ".join(lines))


def language_of(text: str) -> str:
    return detect_language([text], _likely_language(text.lower()))


def ends_sentence(text: str) -> bool:
    return bool(_ENDS_SENTENCE.search(text)) and not _ENDS_IN_ABBREVIATION.search(text)


def is_wrapped(lines: list[str]) -> bool:
    """Whether each line ends a sentence, or ends only because it is full."""
    width = max(map(len, lines))
    broken = [(a, b) for a, b in pairwise(lines) if a and b and not ends_sentence(a) and a[-1] != ":"]
    if any(len(a) + 1 + len(b.split()[0]) < max(_LEAST_FILL * width, _LEAST_WIDTH) for a, b in broken):
        return False
    if ends_sentence(lines[-1]) or len(lines) == 1:
        return True
    # With no full stop, long terms may look wrapped. But none of them runs on into the next line.
    common = _function_words(" ".join(lines))
    runs_on = any(a.split()[-1] in common or b.split()[0] in common for a, b in broken)
    is_one_sentence = lines[0][0].isupper() and all(b[0].islower() for _, b in broken)
    return bool(broken) and (runs_on or (is_one_sentence and width >= _USUAL_WIDTH))


def _has_grammar(text: str) -> bool:
    parts = [part.strip() for part in _PART_END.split(re.sub(r"\([^()]*\)", "", text))]
    sizes = [len(_WORD.findall(part)) for part in parts]
    if max(sizes) < 3:
        return False
    common = _function_words(text)
    links = [[] if _is_term(part) else [w for w in _WORD.findall(part) if w in common] for part in parts]
    count, is_capitalised = sum(map(len, links)), text[0].isupper()
    if ends_sentence(text):
        return count > 0 or len(parts) == 1 or not _is_english(text)
    if len(parts) == 1 and sizes[0] >= _CLAUSE_WORDS:
        # Some languages have endings where others have function words.
        return count + is_capitalised > 1 or (sizes[0] > _CLAUSE_WORDS and not _is_english(text))
    if len(parts) == 1 or not parts[-1] or count < 2:
        return False
    ends_enumeration = not _CONJUNCTIONS.isdisjoint(links[-1]) and count + is_capitalised > 2
    return ends_enumeration or bool(_INNER_BREAK.search(text)) or sizes[0] >= _LONG_CLAUSE_WORDS


def _is_term(part: str) -> bool:
    """A compound such as "bird of prey", or a name such as "Department of Health and Human Services"."""
    long_words = [word for word in _WORD.findall(part) if len(word) > 3]
    is_name = len(long_words) > 1 and all(word[0].isupper() for word in long_words)
    return (is_name and not ends_sentence(part)) or knows("en", part)


def _is_english(text: str) -> bool:
    words = [word for word in _WORD.findall(_PART_END.sub(" ", text.lower())) if word.isalpha()]
    return 2 * sum(word in stop_words("en") or (len(word) > 2 and knows("en", word)) for word in words) > len(
        words
    )


def _function_words(text: str) -> set[str]:
    return set(_WORD.findall(_PART_END.sub(" ", text))) & stop_words(_likely_language(text))


def _likely_language(text: str) -> str:
    """The one that has the most function words here, as a few words are too few to detect it by."""
    words = set(_WORD.findall(_PART_END.sub(" ", text)))
    languages = ["en"] if _is_english(text) else ["en", *_LANGUAGES]
    return max(languages, key=lambda language: len(words & stop_words(language)))
