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
    rf"^(\.{{0,2}}|~|[a-z]:)[/\\]|[/\\]$|\.(txt|[ct]sv|{_OTHER_FORMATS})$|^[^,]+\.[a-z]\w{{0,4}}$",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"https?://", re.IGNORECASE)
_HEADER = re.compile(r"(term|keyword)s?:?")
_TITLE_ROWS = 4
_NUMBER = re.compile(r"\d*\.?\d+")
_COMMENT = re.compile(r"(?:^|\s)#.*|^sep=.$|^```.*")
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_SEPARATOR = re.compile(r"[,;|\t]")
_QUOTES = "\"'\u2018\u2019\u201c\u201d "


def read_thesaurus(source: str) -> Thesaurus:
    """`source` is a file of terms, or terms separated by commas."""
    source = source.strip()
    path = os.path.expanduser(source)  # noqa: PTH111 (Path raises on terms too long for a file name)
    if os.path.isfile(path):  # noqa: PTH113
        terms = _terms(_read_list(Path(path)), source)
    elif _ADDRESS.match(source):
        raise InputError(f"The thesaurus {source} is a web address; download it and give the file.")
    elif _FILE_NAME.search(source):
        raise InputError(
            f"There is no file {source}; check the path or, if it is a term, end it with a comma."
        )
    else:
        terms = _terms(source, "The thesaurus")
    return ground(terms, load_lexicon())


def _read_list(path: Path) -> str:
    if other := _OTHER_FORMAT.search(path.name):
        raise InputError(f"{path} is a {other[0]} file; save the thesaurus as plain text, one term a line.")
    text = read_text(path)
    if path.suffix.lower() in (".csv", ".tsv"):
        widths = [width for line in text[:MAX_CHARACTERS].splitlines() if (width := len(_row(line)))]
        if len(widths) > 1 and max(widths) > 1:
            raise InputError(f"{path} has several columns; keep only the one with the terms.")
    return text


def _terms(text: str, name: str) -> list[str]:
    """The distinct terms, in lower case, so that the same list gives the same thesaurus however typed."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"{name} has more than {MAX_CHARACTERS:,} characters; shorten it.")
    lines = unicodedata.normalize("NFKC", text).lower().splitlines()
    terms: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        row = _row(line)
        if any(len(term) > MAX_TERM_LENGTH for term in row):
            raise InputError(
                f"{name} has a term of over {MAX_TERM_LENGTH} characters on line {number}; "
                "put each term on its own line, or commas between them."
            )
        if len(lines) > 1 and len(row) > 1 and any(map(_NUMBER.fullmatch, row)):
            raise InputError(f"{name} has a column of numbers on line {number}; keep only the terms.")
        if len(row) == 1 and _HEADER.fullmatch(row[0]) and _is_header(lines, number):
            terms.clear()  # they were a title
            continue
        for term in row:
            terms[key_of(term)] = min(term, terms.get(key_of(term), term))
        if len(terms) > MAX_TERMS:
            raise InputError(f"{name} has more than {MAX_TERMS:,} terms; shorten it.")
    if not terms:
        raise InputError(f"{name} has no terms; give one a line, or several separated by commas.")
    return list(terms.values())


def _is_header(lines: list[str], number: int) -> bool:
    """Whether the line heads the list: it is the first, or follows a short title and an empty row."""
    return number <= _TITLE_ROWS and number < len(lines) and (number == 1 or not _row(lines[number - 2]))


def _row(line: str) -> list[str]:
    return [term for term in map(_tidy, _SEPARATOR.split(_COMMENT.sub("", line))) if key_of(term)]


def _tidy(cell: str) -> str:
    term = "".join(filter(str.isprintable, " ".join(cell.replace("_", " ").split())))
    return _BULLET.sub("", term).strip(_QUOTES).replace("\u2019", "'")
