"""What every format is read into: terms not yet tied to senses, and the notation for one term."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from math import inf

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.lexicon.words import key_of
from tucuxi_scrapy.thesaurus.model import Label

MAX_TERMS = 100_000
MAX_TERM_LENGTH = 120
MAX_WEIGHT = 1000

NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d+)?|[.,]\d+)(?:e[-+]?\d+)?%?", re.IGNORECASE)
_COMMA = r",(?!(?<=\b\d,)\d)"  # but not that of "0,5" or "1,3-butadiene"
SEPARATOR = re.compile(rf"(?:{_COMMA}|[;|\t\n])(?![^()\n]{{0,{MAX_TERM_LENGTH}}}\))")
_NOTATION = re.compile(rf'{_COMMA}|[_;|()^"=*@`\u201c\u201d]|(?<!\d):|:(?!\d)|(?<![^\W_])#|#(?=\w)')
_PLAIN = re.compile(r"[A-Za-z0-9]+(?: [A-Za-z0-9]+)*")
_BULLET = re.compile(r"^(?:[-*•\u2013]|\d+[.)])\s+")
_EDGES = re.compile(r"^(?:[-!•'\u2018\u2013\u2212 ]|\d+\. )+|[' ]+$")
_QUOTES = "\"'\u2018\u2019\u201c\u201d "
_EXCLUSION = re.compile(r"[-!\u2013\u2212]|NOT ")
_WEIGHT = re.compile(rf"(?:[=^*]|(?<!\d):|: |[(\[]weight[:= ]*) ?({NUMBER.pattern})[)\]]?$", re.IGNORECASE)
_QUALIFIED = re.compile(r"(.+?) ?(?:\(([^()]+)\)|\[([^\[\]]+)\])")
_TAGGED = re.compile(r"(.+)@([a-z]{2,3})(?:-[a-z0-9]+)*", re.IGNORECASE)
NUMBERED = re.compile(r"(.+?)(?:#n#|#|\.n\.)(\d{1,3})", re.IGNORECASE)


@dataclass
class Entry:
    """A concept as its author gave it. Relations name other entries, as in "crane (bird)"."""

    term: str
    qualifier: str = ""  # tells it from others of that spelling, and pins it unless `sense` does
    sense: str = ""  # "bird", "5", "crane#5", "02012849-n" or "new"
    language: str | None = None
    labels: list[Label] = field(default_factory=list)
    weight: float | None = None
    excluded: bool = False
    broader: list[str] = field(default_factory=list)
    narrower: list[str] = field(default_factory=list)
    related: list[str] = field(default_factory=list)

    @property
    def pin(self) -> str:
        return self.sense or self.qualifier

    @property
    def full_name(self) -> str:
        return f"{self.term} ({self.qualifier})" if self.qualifier else self.term

    def set_weight(self, text: str) -> None:
        """A negative weight excludes."""
        weight = 0.0
        if NUMBER.fullmatch(text):
            weight = float(text.replace(",", ".").removesuffix("%")) / (100 if "%" in text else 1)
        if not 0 < abs(weight) <= MAX_WEIGHT:
            raise InputError(
                f"the weight {text[:20]!r} of {self.term!r} is not a number above 0 and up to {MAX_WEIGHT}; "
                "correct it or, if it is a term, put it on its own line"
            )
        self.weight, self.excluded = abs(weight), self.excluded or weight < 0


def parse_term(cell: str) -> Entry:
    """Reads a term with its marks, such as "-Crane (bird)^2"."""
    text = _BULLET.sub("", _checked_length(cell).strip(_QUOTES)).strip(_QUOTES)
    if exclusion := _EXCLUSION.match(text):
        text = text[exclusion.end() :]
    if weight := _WEIGHT.search(text):
        text = text[: weight.start()]
    entry = parse_name(text.strip(_QUOTES))
    entry.excluded = bool(exclusion)
    if weight:
        entry.set_weight(weight[1])
    return entry


def parse_name(text: str) -> Entry:
    """Reads a term with its qualifier and language."""
    text, qualifier, language = _checked_length(text), "", None
    if qualified := _QUALIFIED.fullmatch(text):
        text, qualifier = qualified[1], qualified[2] or qualified[3]
    elif numbered := NUMBERED.fullmatch(text):
        text, qualifier = numbered[1], str(int(numbered[2]))
    if tagged := _TAGGED.fullmatch(text):
        text, language = tagged[1], tagged[2].lower()
    return Entry(tidy(text), tidy_pin(qualifier), language=language)


def parse_labels(cell: str, language: str | None = None) -> list[Label]:
    return [Label(name.term, name.language or language) for name in map(parse_name, cells(cell))]


def cells(text: str) -> list[str]:
    return [cell.strip() for cell in SEPARATOR.split(text) if key_of(cell)]


def tidy(text: str) -> str:
    """In lower case and free of the notation's marks, so that it reads the same however it was typed."""
    if _PLAIN.fullmatch(text):
        return text.lower()
    text = "".join(filter(str.isprintable, " ".join(text.split())))
    text = unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'")
    text = _EDGES.sub("", " ".join(_NOTATION.sub(" ", text).split()))
    return text.removesuffix(".") if text[:-1].isdecimal() else text  # before a pin, "1." is a bullet


def tidy_pin(text: str) -> str:
    numbered = NUMBERED.fullmatch(text.strip())
    return f"{tidy(numbered[1])}#{int(numbered[2])}" if numbered else tidy(text)


def _checked_length(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    if len(text) > 3 * MAX_TERM_LENGTH or len(text.partition("(")[0].strip()) > MAX_TERM_LENGTH:
        raise InputError(
            f"a term has over {MAX_TERM_LENGTH} characters; put each on its own line, or commas between them"
        )
    return text


def check_count(count: int) -> None:
    if count > MAX_TERMS:
        raise InputError(f"there are more than {MAX_TERMS:,} terms; shorten it, or take one branch")


def nearest(text: str, known: Sequence[str], min_similarity: float = 0.75) -> list[str]:
    """Up to three known texts, nearest first. `difflib` is far slower, and misses swapped letters."""
    from jellyfish import damerau_levenshtein_distance as distance

    # Each letter that another text lacks takes an edit, which rules out most before they are measured.
    letters = set(text)
    most_edits = round(len(text) / min_similarity) - len(text) if min_similarity else inf
    close = (other for other in known if abs(len(other) - len(text)) <= most_edits)
    similarities = {
        other: 1 - distance(text, other) / max(len(text), len(other), 1)
        for other in close
        if len(letters.difference(other)) <= most_edits
    }
    best = nlargest(3, similarities, key=similarities.__getitem__)
    return [other for other in best if similarities[other] >= min_similarity]
