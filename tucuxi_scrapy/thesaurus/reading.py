"""Reads a thesaurus from a file, the web, the command line or text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from tucuxi_scrapy.errors import InputError
from tucuxi_scrapy.thesaurus.disambiguation import ground
from tucuxi_scrapy.thesaurus.entries import Entry
from tucuxi_scrapy.thesaurus.lists import parse_list
from tucuxi_scrapy.thesaurus.model import Thesaurus
from tucuxi_scrapy.thesaurus.sentences import terms_in
from tucuxi_scrapy.thesaurus.sheets import parse_sheet
from tucuxi_scrapy.utils.files import read_text
from tucuxi_scrapy.web.inputs import input_file, is_address

if TYPE_CHECKING:
    from tucuxi_scrapy.embedding.model import EmbeddingModel

MAX_CHARACTERS = 50_000_000
UNNAMED = "the thesaurus"

_RDF = "n3|nt|owl|rdfs?|skos|ttl|xml"
_SHEET = "[ct]sv|tab"
_UNSUPPORTED = "docx?|gz|html?|json|jsonld|obo|od[st]|pdf|rtf|toml|xlsx?|ya?ml|zip"
_BRANCH = re.compile(rf"(.+?\.(?:{_RDF}))#(.*)", re.IGNORECASE)
_FILE_NAME = re.compile(
    rf"^(\.{{0,2}}|~|[a-z]:)[/\\]|[/\\]$|\.(txt|{_RDF}|{_SHEET}|{_UNSUPPORTED})$|^[^,]+\.[a-z]\w{{0,4}}$",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"""^ *(@prefix |PREFIX \w*:|<\?xml|<rdf:|<!DOCTYPE|<https?:|[\[{]\s*["{])""", re.M)


def read_thesaurus(source: str, model: "EmbeddingModel | None" = None) -> Thesaurus:
    """`source` is a file or its URL, a branch such as "file.ttl#Birds", or the terms themselves."""
    with entries_of(source) as entries:
        return ground(entries)


def parse_thesaurus(text: str, model: "EmbeddingModel | None" = None, name: str = UNNAMED) -> Thesaurus:
    """`text` is a list, a table or Tucuxi's own format. It never names a file."""
    if description := text.partition("description: ")[2]:
        return replace(ground(terms_in(description, model)), description=description)
    with entries_in(text, name) as entries:
        return ground(entries)


@contextmanager
def entries_of(source: str) -> Iterator[list[Entry]]:
    """The source's entries. An InputError that the block raises is made to name the source."""
    source = source.strip()
    name, branch = _split_branch(source)
    with input_file(name) as file, _errors_attributed_to(name if file else UNNAMED):
        if file:
            yield _read_file(file.path, branch.strip())
        elif "\n" in source:
            yield _parse(source, UNNAMED)
        elif _FILE_NAME.search(name):
            raise InputError(
                f"There is no file {name}; check the path or, if it is a term, end it with a comma."
            )
        else:
            yield parse_list(source)


@contextmanager
def entries_in(text: str, name: str = UNNAMED) -> Iterator[list[Entry]]:
    """As `entries_of`, for text."""
    with _errors_attributed_to(name):
        yield _parse(text, name)


@contextmanager
def _errors_attributed_to(name: str) -> Iterator[None]:
    """Completes a parser's error, which is a bare clause, to a sentence that names the source."""
    try:
        yield
    except InputError as error:
        if str(error).endswith("."):
            raise
        raise InputError(f"In {name}, {error}.") from None


def _split_branch(source: str) -> tuple[str, str]:
    if is_address(source):
        url, _, fragment = source.partition("#")
        return url, unquote(fragment)
    return (found[1], found[2]) if (found := _BRANCH.fullmatch(source)) else (source, "")


def _read_file(path: Path, branch: str) -> list[Entry]:
    if _has_extension(path.name, _UNSUPPORTED):
        raise InputError(f"the format {path.suffix} is not read; save it as plain text, CSV or Turtle")
    if _has_extension(path.name, _RDF):
        from tucuxi_scrapy.thesaurus.rdf import read_rdf

        return read_rdf(path, branch)
    return _parse(read_text(path), path.name)


def _parse(text: str, name: str) -> list[Entry]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"there are more than {MAX_CHARACTERS:,} characters; shorten it")
    if _MARKUP.search(text[:2000]):
        raise InputError("there is markup, not terms; if it is RDF, give it as a file named .ttl or .rdf")
    return parse_sheet(text.removeprefix("\ufeff"), is_sheet=_has_extension(name, _SHEET))


def _has_extension(name: str, extensions: str) -> bool:
    return bool(re.search(rf"\.({extensions})$", name, re.IGNORECASE))
