"""Cuts a page's text into fragments at its headings, and finds a passage in it again."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import compress, count, pairwise
from math import ceil
from typing import NamedTuple

from tucuxi_scrapy.passages.terms import words_of
from tucuxi_scrapy.texts.model import PageText, Paragraph

MAX_HEADING = 300

MAX_CHARACTERS = 2_000
_TERM_ROOM = 500
_MAX_LINKED = 0.6
_MIN_WORDS = 5
_MIN_WORDS_WITHOUT_SENTENCE = 12
_MAX_CITATION = 500

# A stop after an initial or a title such as "Dr." ends no sentence.
_END = re.compile(r"""[.!?…।؟](?<!\b\w\.)(?<!\b[A-Z][a-z]\.)["'”’»)\]]*(?:\[\d+\])*\s+|[。！？]|\n+""")  # noqa: RUF001
_LINE = re.compile(r"[^\n]+\n*|\n+")
_STOP = re.compile(r"[.!?…।؟。！？](?![a-z0-9])")  # noqa: RUF001
_QUESTION = re.compile(r"[?؟？]\W*$")  # noqa: RUF001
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


class TextSection(NamedTuple):
    headings: tuple[str, ...]  # from the outermost to its own, which may be a term
    anchor: str  # its own, or else that of the nearest heading around it that has one
    paragraphs: list[Paragraph]  # a term is the first of its section


def sections_of(paragraphs: Sequence[Paragraph]) -> Iterator[TextSection]:
    path: list[Paragraph] = []
    section = TextSection((), "", [])
    for paragraph in paragraphs:
        if paragraph.kind == "heading" and paragraph.text:
            yield section
            path = [*(heading for heading in path if heading.level < paragraph.level), paragraph]
            section = _section(path, [])
        elif paragraph.kind == "term" and paragraph.anchor and not _awaits_definition(section):
            yield section
            section = _section([*path, paragraph], [paragraph])
        elif paragraph.text:
            section.paragraphs.append(paragraph)
    yield section


def _section(path: list[Paragraph], paragraphs: list[Paragraph]) -> TextSection:
    anchor = next((heading.anchor for heading in reversed(path) if heading.anchor), "")
    headings = tuple(" ".join(heading.text[:MAX_HEADING].split()) for heading in path)
    return TextSection(headings, anchor, paragraphs)


def _awaits_definition(section: TextSection) -> bool:
    """Terms in a row share one definition."""
    return bool(section.paragraphs) and section.paragraphs[-1].kind == "term"


class Fragment(NamedTuple):
    headings: tuple[str, ...]
    anchor: str
    text: str


def fragments_of(page: PageText) -> Iterator[Fragment]:
    """No fragment runs across sections. An answer or a definition is kept however short it is."""
    for headings, anchor, paragraphs in sections_of(page.paragraphs):
        heading = headings[-1] if headings else ""
        is_answer = bool(_QUESTION.search(heading) or (paragraphs and paragraphs[0].kind == "term"))
        in_references = bool(_REFERENCES.fullmatch(heading))
        pieces: list[tuple[str, Paragraph]] = []
        for paragraph in paragraphs:
            if (is_answer and paragraph.kind != "list") or not _is_reference(paragraph, in_references):
                _add_pieces(pieces, paragraph)
        if is_answer or not _is_too_short(" ".join(piece for piece, _ in pieces)):
            for text, first in _packed(pieces, "\n\n", MAX_CHARACTERS, MAX_CHARACTERS):
                yield Fragment(headings, first.anchor or anchor, text)


def sentences_of(text: str) -> list[str]:
    """Each with the space that follows it."""
    ends = [
        end.end()
        for end in _END.finditer(text)
        if "\n" in end[0] or not text[end.end() : end.end() + 1].islower()
    ]
    return [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True) if start < end]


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


def _add_pieces(pieces: list[tuple[str, Paragraph]], paragraph: Paragraph) -> None:
    """The start of a definition is one piece with its term, so that no fragment ends between them."""
    term = pieces[-1] if pieces and pieces[-1][1].kind == "term" else None
    if not term or len(term[0]) + 2 > _TERM_ROOM:
        pieces += ((piece, paragraph) for piece in _pieces(paragraph, MAX_CHARACTERS))
        return
    first, *others = _pieces(paragraph, MAX_CHARACTERS - _TERM_ROOM)
    pieces[-1] = f"{term[0]}\n\n{first}", term[1]._replace(kind=paragraph.kind)
    pieces += ((piece, paragraph) for piece in others)


def _pieces(paragraph: Paragraph, room: int) -> list[str]:
    """A paragraph that is too long is cut into parts of about the same size."""
    text = paragraph.text
    if len(text) <= room:
        return [text]
    first, *others = _entries(paragraph)
    # Only the first has to leave room for a term.
    units = [*_units(first, room), *(unit for entry in others for unit in _units(entry, MAX_CHARACTERS))]
    enough = len(text) / ceil(len(text) / room)
    return [part for part, _ in _packed([(unit, paragraph) for unit in units], "", enough, room)]


def _entries(paragraph: Paragraph) -> list[str]:
    """Its rows or items, or else its whole text."""
    starts = [0, *(start for start, _ in paragraph.entries[1:]), len(paragraph.text)]
    return [paragraph.text[start:end] for start, end in pairwise(starts)]


def _units(text: str, room: int) -> Iterator[str]:
    """What does not fit is divided into lines, then sentences, then words."""
    if len(text.rstrip()) <= room:
        yield text
    elif len(parts := _LINE.findall(text)) > 1 or len(parts := sentences_of(text)) > 1:
        for part in parts:
            yield from _units(part, room)
    else:
        *lines, last = textwrap.wrap(text, room)
        yield from (f"{line} " for line in lines)
        yield last + text[len(text.rstrip()) :]


def _packed(
    pieces: list[tuple[str, Paragraph]], separator: str, enough: float, room: int
) -> Iterator[tuple[str, Paragraph]]:
    """Each text with the paragraph in which it begins."""
    text, first = "", Paragraph("")
    for piece, paragraph in pieces:
        if text and (len(text) >= enough or len(text) + len(piece.rstrip()) > room):
            yield text.rstrip(), first
            text = ""
        first = first if text else paragraph
        text += piece + separator
    if text.strip():
        yield text.rstrip(), first


def _is_too_short(text: str) -> bool:
    least = _MIN_WORDS if _STOP.search(text) else _MIN_WORDS_WITHOUT_SENTENCE
    return len(words_of(text[: 40 * least])) < least


def passage_key(text: str) -> str:
    """Short enough for a link, and of no passage once the page has lost this one."""
    return blake2b(text.encode(errors="replace"), digest_size=6).hexdigest()


def passage_spans(page: PageText, key: str) -> list[range]:
    """Where its paragraphs stand in the page's paragraphs joined. Empty if the page has no such passage."""
    # Spaces are left out of the comparison, as cutting a long paragraph changes them.
    whole = "".join(paragraph.text for paragraph in page.paragraphs)
    squeezed, end = "".join(whole.split()), 0
    for fragment in fragments_of(page):
        parts = ["".join(words) for part in fragment.text.split("\n\n") if (words := part.split())]
        for part in parts:
            end = squeezed.index(part, end) + len(part)
        if passage_key(fragment.text) == key:
            places = list(compress(count(), (not character.isspace() for character in whole)))
            spans = []
            for part in reversed(parts):  # from the end, as a short first part may stand earlier too
                end = squeezed.rindex(part, 0, end)
                spans.append(range(places[end], places[end + len(part) - 1] + 1))
            return spans[::-1]
    return []
