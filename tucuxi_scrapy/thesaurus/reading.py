"""Reads a thesaurus from a file or from the command line."""

import os
import re
import unicodedata
from pathlib import Path

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.files import read_text
from tucuxi_scrapy.lexicon.wordnet import load_lexicon
from tucuxi_scrapy.lexicon.words import key_of
from tucuxi_scrapy.thesaurus.grounding import ground
from tucuxi_scrapy.thesaurus.model import Thesaurus

MAX_CHARACTERS = 10_000_000
MAX_TERMS = 100_000
MAX_TERM_LENGTH = 120

_OTHER_FORMATS = "docx?|html?|json|jsonld|md|nt|od[st]|owl|pdf|rdf|rtf|skos|toml|ttl|xlsx?|xml|ya?ml"
_OTHER_FORMAT = re.compile(rf"\.({_OTHER_FORMATS})$", re.IGNORECASE)
_FILE_NAME = re.compile(
    rf"^(\.{{0,2}}|~|[a-z]:)[/\\]|://|[/\\].*\.\w+$|\.(txt|text|[ct]sv|lst|list|{_OTHER_FORMATS})$",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"(?:^|\s)#.*|^sep=.$")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_SEPARATOR = re.compile(r"[,;|\t]")
_QUOTES = "\"'\u2018\u2019\u201c\u201d "


def read_thesaurus(source: str) -> Thesaurus:
    """`source` is a file of terms, or terms separated by commas."""
    source = source.strip()
    path = os.path.expanduser(source)  # noqa: PTH111 (Path raises on terms too long for a file name)
    if os.path.isfile(path) or ("," not in source and _FILE_NAME.search(source[:4096])):  # noqa: PTH113
        terms = _terms(_read_list(Path(path)), source)
    else:
        terms = _terms(source, "The thesaurus")
    return ground(terms, load_lexicon())


def _read_list(path: Path) -> str:
    text = read_text(path)
    if other := _OTHER_FORMAT.search(path.name):
        raise InputError(f"{path} is a {other[0]} file; save the thesaurus as plain text, one term a line.")
    return text


def _terms(text: str, name: str) -> list[str]:
    """The distinct terms, in lower case, so that the same list gives the same thesaurus however typed."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{name} has more than {MAX_CHARACTERS:,} characters; shorten it.")
    terms: dict[str, str] = {}
    for number, line in enumerate(unicodedata.normalize("NFKC", text).lower().splitlines(), 1):
        for cell in _SEPARATOR.split(_COMMENT.sub("", line)):
            term = "".join(filter(str.isprintable, " ".join(cell.replace("_", " ").split())))
            term = _BULLET.sub("", term).strip(_QUOTES).replace("\u2019", "'")
            if len(term) > MAX_TERM_LENGTH:
                raise InputError(
                    f"{name} has a term of over {MAX_TERM_LENGTH} characters on line {number}; "
                    "put each term on its own line, or commas between them."
                )
            if key := key_of(term):
                terms[key] = min(term, terms.get(key, term))
            if len(terms) > MAX_TERMS:
                raise InputError(f"{name} has more than {MAX_TERMS:,} terms; shorten it.")
    if not terms:
        raise InputError(f"{name} has no terms; give one a line, or several separated by commas.")
    return list(terms.values())
