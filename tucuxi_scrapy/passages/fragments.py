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

Anchors = tuple[tuple[int, str], ...]  # each with the place in a text from which it is the nearest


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
    anchors: Anchors
    text: str


class _Piece(NamedTuple):
    text: str
    anchors: Anchors


def fragments_of(page: PageText) -> Iterator[Fragment]:
    """No fragment runs across sections. An answer or a definition is kept however short it is."""
    for headings, anchor, paragraphs in sections_of(page.paragraphs):
        heading = headings[-1] if headings else ""
        is_answer = bool(_QUESTION.search(heading) or (paragraphs and paragraphs[0].kind == "term"))
        in_references = bool(_REFERENCES.fullmatch(heading))
        pieces: list[_Piece] = []
        nearest, after_term = anchor, False
        for paragraph in paragraphs:
            entries = _entries(paragraph, nearest)
            [(_, nearest)] = entries[-1].anchors
            if (is_answer and paragraph.kind != "list") or not _is_reference(paragraph, in_references):
                _add_pieces(pieces, entries, after_term)
                after_term = paragraph.kind == "term"
        if is_answer or not _is_too_short(" ".join(piece.text for piece in pieces)):
            for text, anchors in _packed(pieces, "\n\n", MAX_CHARACTERS, MAX_CHARACTERS):
                yield Fragment(headings, anchors, text)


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


def _add_pieces(pieces: list[_Piece], entries: list[_Piece], after_term: bool) -> None:
    """The start of a definition is one piece with its term, so that no fragment ends between them."""
    if not (pieces and after_term) or len(pieces[-1].text) + 2 > _TERM_ROOM:
        pieces += _pieces(entries, MAX_CHARACTERS)
        return
    definition = _pieces(entries, MAX_CHARACTERS - _TERM_ROOM)
    pieces[-1:] = [_joined([pieces[-1], *definition[:1]], "\n\n"), *definition[1:]]


def _pieces(entries: list[_Piece], room: int) -> list[_Piece]:
    """A paragraph that is too long is cut into parts of about the same size."""
    if (length := sum(len(entry.text) for entry in entries)) <= room:
        return [_joined(entries, "")]
    units = [
        entry._replace(text=unit)
        for number, entry in enumerate(entries)
        for unit in _units(entry.text, MAX_CHARACTERS if number else room)  # a term precedes only the first
    ]
    return list(_packed(units, "", length / ceil(length / room), room))


def _entries(paragraph: Paragraph, anchor: str) -> list[_Piece]:
    """Its rows or items, or else its whole text. One with no anchor has the last before it."""
    if paragraph.kind != "term":  # terms in a row share the anchor of their section
        anchor = paragraph.anchor or "".join(paragraph.line_anchors[:1]) or anchor
    entries = []
    for (start, own), (end, _) in pairwise([*(paragraph.entries or [(0, "")]), (len(paragraph.text), "")]):
        anchor = own or anchor
        entries.append(_Piece(paragraph.text[start:end], ((0, anchor),)))
    return entries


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


def _packed(pieces: list[_Piece], separator: str, enough: float, room: int) -> Iterator[_Piece]:
    runs: list[list[_Piece]] = []
    length = 0
    for piece in pieces:
        if not runs or length >= enough or length + len(piece.text.rstrip()) > room:
            runs.append([])
            length = 0
        runs[-1].append(piece)
        length += len(piece.text) + len(separator)
    for run in runs:
        text, anchors = _joined(run, separator)
        if text := text.rstrip():
            yield _Piece(text, anchors)


def _joined(pieces: list[_Piece], separator: str) -> _Piece:
    anchors: list[tuple[int, str]] = []
    start = 0
    for piece in pieces:
        for place, anchor in piece.anchors:
            if not anchors or anchor != anchors[-1][1]:
                anchors.append((start + place, anchor))
        start += len(piece.text) + len(separator)
    return _Piece(separator.join(piece.text for piece in pieces), tuple(anchors))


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
