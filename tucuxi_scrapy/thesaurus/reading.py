"""Reads a thesaurus from a file, the web, the command line or text."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from tucuxi_scrapy.errors import InputError, needing_extra
from tucuxi_scrapy.thesaurus.examples import ExampleReader, example_text
from tucuxi_scrapy.thesaurus.formats.lists import parse_list
from tucuxi_scrapy.thesaurus.formats.sheets import parse_sheet
from tucuxi_scrapy.thesaurus.model import ExamplePage, Thesaurus
from tucuxi_scrapy.thesaurus.restating import restates
from tucuxi_scrapy.thesaurus.senses.disambiguation import ground_topic
from tucuxi_scrapy.thesaurus.statements import PAGE_SUFFIXES, StatedTopic, pages_in, split_text
from tucuxi_scrapy.utils.files import read_bytes, read_text
from tucuxi_scrapy.web.http.inputs import InputFile, input_file, is_address

if TYPE_CHECKING:
    from tucuxi_scrapy.embedding.model import EmbeddingModel

MAX_CHARACTERS = 50_000_000
MAX_GIVEN_BYTES = 100_000
UNNAMED = "the thesaurus"
ANY_PAGES = ExampleReader()

_RDF = "n3|nt|owl|rdfs?|skos|ttl|xml"
_SHEET = "[ct]sv|tab"
_UNSUPPORTED = "gz|json|jsonld|obo|od[st]|rtf|toml|xlsx?|ya?ml|zip"
_BRANCH = re.compile(rf"(.+?\.(?:{_RDF}))#(.*)", re.IGNORECASE)
_FILE_NAME = re.compile(
    rf"^(\.{{0,2}}|~|[a-z]:)[/\\]|[/\\]$|\.(txt|{_RDF}|{_SHEET}|{_UNSUPPORTED}|{PAGE_SUFFIXES})$",
    re.IGNORECASE,
)
_LIKELY_FILE_NAME = re.compile(r"[^,]+\.[a-z]\w{0,4}", re.IGNORECASE)
_MARKUP = re.compile(r"""^ *(@prefix |PREFIX \w*:|<\?xml|<rdf:|<!DOCTYPE|<https?:|[\[{]\s*["{])""", re.M)
_PAGE_START = re.compile(rb"^%PDF-|<(!doctype html|html|head|title|body)[\s>]", re.IGNORECASE)


def read_thesaurus(source: str, model: "EmbeddingModel | None" = None) -> Thesaurus:
    """`source` is a file or its URL, a branch such as "file.ttl#Birds", example pages, or the text itself."""
    with topic_of(source) as topic:
        return ground_topic(topic, model).thesaurus


def read_again(source: str, model: "EmbeddingModel | None", stored: str) -> Thesaurus:
    """For a job that has `stored`, which holds as long as the source states the same topic.

    Its example pages are not read again, and its terms stay terms.
    """
    before = Thesaurus.from_json(stored)
    pages = ExampleReader(known=before.examples)
    with topic_of(source, pages, finds_prose=bool(before.description)) as topic:
        grounded = ground_topic(topic, model)
    return before if restates(topic, grounded, before) else grounded.thesaurus


def as_given(source: str) -> str:
    """The text of a list, a sheet or a description in a file of moderate size, and else the source itself."""
    is_text = _has_extension(source, f"txt|{_SHEET}") and os.path.isfile(path := os.path.expanduser(source))  # noqa: PTH111, PTH113 (Path raises on a long name)
    return (
        read_text(Path(path)).strip() if is_text and Path(path).stat().st_size <= MAX_GIVEN_BYTES else source
    )


def parse_thesaurus(text: str, model: "EmbeddingModel | None" = None, name: str = UNNAMED) -> Thesaurus:
    """`text` is what a file would hold, and is never taken for the path of one."""
    with topic_in(text, name=name) as topic:
        return ground_topic(topic, model).thesaurus


@contextmanager
def topic_of(
    source: str, pages: ExampleReader = ANY_PAGES, *, finds_prose: bool = True
) -> Iterator[StatedTopic]:
    """What the source states. An InputError that the block raises is made to name the source."""
    source = source.strip()
    name, branch = _split_branch(source)
    if pages.known_text(source) or (len(listed := pages_in(source)) > 1 and all(map(pages.has, listed))):
        with _errors_attributed_to(UNNAMED):
            names = [source] if pages.known_text(source) else listed
            yield StatedTopic(examples=pages.read_all([ExamplePage(each, "") for each in names]))
        return
    with input_file(name) as file, _errors_attributed_to(name if file else UNNAMED):
        if file:
            yield _read_file(file, source, branch.strip(), pages, finds_prose)
        elif "\n" in source:
            yield _parse(source, UNNAMED, pages, finds_prose)
        else:
            yield _parse_argument(source, name, pages, finds_prose)


@contextmanager
def topic_in(text: str, pages: ExampleReader = ANY_PAGES, name: str = UNNAMED) -> Iterator[StatedTopic]:
    """As `topic_of`, for text."""
    with _errors_attributed_to(name):
        yield _parse(text, name, pages, finds_prose=True)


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


def _parse_argument(source: str, name: str, pages: ExampleReader, finds_prose: bool) -> StatedTopic:
    topic, terms = split_text(source, finds_prose=finds_prose)
    is_stated = topic.examples or source.lower().startswith("description")
    if not is_stated and (_FILE_NAME.search(name) or (terms and _LIKELY_FILE_NAME.fullmatch(name))):
        missing = next((page for page in pages_in(source) if not pages.has(page)), name)
        raise InputError(
            f"There is no file {missing}; check the path or, if it is a term, end it with a comma."
        )
    return replace(topic, entries=parse_list(terms), examples=pages.read_all(topic.examples))


def _read_file(
    file: InputFile, source: str, branch: str, pages: ExampleReader, finds_prose: bool
) -> StatedTopic:
    path = file.path
    if _has_extension(path.name, _UNSUPPORTED):
        raise InputError(f"the format {path.suffix} is not read; save it as plain text, CSV or Turtle")
    if _has_extension(path.name, _RDF):
        with needing_extra("rdf", f"Reading {path.name}"):
            from tucuxi_scrapy.thesaurus.formats.rdf import read_rdf

        return StatedTopic(read_rdf(path, branch))
    if _is_page(path):
        text = example_text(source, read_bytes(path), file.content_type)
        return StatedTopic(examples=pages.read_all([ExamplePage(source, text)]))
    folders = () if is_address(source) else (path.parent, *pages.folders)
    pages = replace(pages, folders=folders, is_foreign=file.is_foreign)
    return _parse(read_text(path), path.name, pages, finds_prose)


def _is_page(path: Path) -> bool:
    """A pipe can be read only once, so it is not looked into."""
    if _has_extension(path.name, PAGE_SUFFIXES):
        return True
    return path.is_file() and bool(_PAGE_START.search(read_bytes(path)[:2000]))


def _parse(text: str, name: str, pages: ExampleReader, finds_prose: bool) -> StatedTopic:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"there are more than {MAX_CHARACTERS:,} characters; shorten it")
    if _MARKUP.search(text[:2000]):
        raise InputError("there is markup, not terms; if it is RDF, give it as a file named .ttl or .rdf")
    is_sheet = _has_extension(name, _SHEET)
    topic, terms = split_text(text.removeprefix("\ufeff"), is_sheet=is_sheet, finds_prose=finds_prose)
    if any(map(pages.has, listed := pages_in(terms))):
        topic.examples, terms = (*(ExamplePage(each, "") for each in listed), *topic.examples), ""
    return replace(
        topic, entries=parse_sheet(terms, is_sheet=is_sheet), examples=pages.read_all(topic.examples)
    )


def _has_extension(name: str, extensions: str) -> bool:
    return bool(re.search(rf"\.({extensions})$", name, re.IGNORECASE))
