"""Divides a page's text at its headings, and at the terms that a link can lead to."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tucuxi_scrapy.texts.model import Paragraph

MAX_HEADING = 300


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
