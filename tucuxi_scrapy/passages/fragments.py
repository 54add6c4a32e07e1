"""Cuts a page's text into fragments, and leaves out links, citations and very short texts."""

import re
import textwrap
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from tucuxi_scrapy.passages.terms import words_of
from tucuxi_scrapy.texts.model import PageText, Paragraph

MAX_CHARACTERS = 1_500
_MAX_HEADING = 300
_MAX_LINKED = 0.6
_MIN_WORDS = 5
_MIN_WORDS_WITHOUT_SENTENCE = 12
_MAX_CITATION = 500

# A stop after an initial or a title such as "Dr." ends no sentence.
_END = re.compile(r"""[.!?…।؟](?<!\b\w\.)(?<!\b[A-Z][a-z]\.)["'”’»)\]]*(?:\[\d+\])*\s+|[。！？]|\n+""")  # noqa: RUF001
_STOP = re.compile(r"[.!?…।؟。！？](?![a-z0-9])")  # noqa: RUF001
_REFERENCES = re.compile(
    r"[\d. ]*(references|works cited|further reading|external links|bibliogra\w+|literatur(verzeichnis)?"
    r"|einzelnachweise|weblinks|r[eé]f[eé]rences|refer[eê]ncias|riferimenti|collegamenti esterni"
    r"|enlaces externos|liens externes)( bibliogr\w+)?\W*(\[.*\])?",
    re.IGNORECASE,
)
_YEAR = re.compile(r"\b(1[5-9]|20)\d\d[a-z]?\b")
_AUTHOR = re.compile(r"\W*(\d+\W+)?([^\W\d][\w'-]+ ){0,2}[^\W\d][\w'-]+(, [A-Z]\.| [A-Z]{1,2}[,.] )")
_IMPRINT = re.compile(r"\bdoi[:.]|\bISBN\b|\bpp\. ?\d|\d ?\(\d+\)[:,] ?\d", re.IGNORECASE)
_NOTICE = re.compile(r"©|copyright (©|\(c\)|\d{4})", re.IGNORECASE)


class Fragment(NamedTuple):
    heading: str | None
    text: str


def fragments_of(page: PageText) -> Iterator[Fragment]:
    """No fragment runs across a heading."""
    for heading, paragraphs in _sections(page.paragraphs):
        pieces = [piece for paragraph in paragraphs for piece in _pieces(paragraph.text)]
        for text in _packed([f"{piece}\n\n" for piece in pieces], MAX_CHARACTERS):
            if not _is_too_short(text):
                yield Fragment(heading, text)


def sentences_of(text: str) -> list[str]:
    """Each with the space that follows it."""
    ends = [
        end.end()
        for end in _END.finditer(text)
        if "\n" in end[0] or not text[end.end() : end.end() + 1].islower()
    ]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end]


def _sections(paragraphs: list[Paragraph]) -> Iterator[tuple[str | None, list[Paragraph]]]:
    heading, in_references = None, False
    kept: list[Paragraph] = []
    for paragraph in paragraphs:
        if paragraph.kind == "heading":
            yield heading, kept
            heading, kept = paragraph.text[:_MAX_HEADING], []
            in_references = bool(_REFERENCES.fullmatch(heading))
        elif not _is_reference(paragraph, in_references):
            kept.append(paragraph)
    yield heading, kept


def _is_reference(paragraph: Paragraph, in_references: bool) -> bool:
    """Whether it is a link, a citation or a notice. A heading alone is no proof: C++ has references too."""
    text = paragraph.text
    if paragraph.linked > _MAX_LINKED or (in_references and paragraph.linked and paragraph.kind == "list"):
        return True
    if paragraph.kind == "code":
        return False
    lines = text.split("\n")
    return 2 * sum(_is_citation(line, in_references) for line in lines) > len(lines)


def _is_citation(line: str, in_references: bool) -> bool:
    if len(line) > _MAX_CITATION:
        return False
    if _NOTICE.match(line):
        return True
    if not _YEAR.search(line):
        return False
    by_author = _AUTHOR.match(line)
    return in_references or bool(by_author and (by_author[3].startswith(",") or _IMPRINT.search(line)))


def _pieces(text: str) -> list[str]:
    """A paragraph that is too long is cut into parts of about the same size."""
    if len(text) <= MAX_CHARACTERS:
        return [text]
    sentences: list[str] = []
    for sentence in sentences_of(text):
        if len(sentence) <= MAX_CHARACTERS:
            sentences.append(sentence)
        else:
            sentences += (f"{line} " for line in textwrap.wrap(sentence, MAX_CHARACTERS))
    return list(_packed(sentences, len(text) / ceil(len(text) / MAX_CHARACTERS)))


def _packed(pieces: list[str], enough: float) -> Iterator[str]:
    text = ""
    for piece in pieces:
        if text and (len(text) >= enough or len(text) + len(piece.rstrip()) > MAX_CHARACTERS):
            yield text.rstrip()
            text = ""
        text += piece
    if text:
        yield text.rstrip()


def _is_too_short(text: str) -> bool:
    least = _MIN_WORDS if _STOP.search(text) else _MIN_WORDS_WITHOUT_SENTENCE
    return len(words_of(text[: 40 * least])) < least
