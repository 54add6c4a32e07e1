"""Cuts a page's Markdown into sections, and long sections into parts."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tucuxi_scrapy.texts.model import Paragraph

CHUNK_SIZE = 2_000  # characters of Markdown
MIN_CHUNK_SIZE = 100

_LABELS = ("heading", "term", "page")  # which stay with what follows them
_FENCE = re.compile(r"(?:[ >]|- |\d+\. )*(`{3,})([^`]*)")
_SENTENCE_END = re.compile(r"""(?:[.!?…]["'”’»)*]* |[。！？]|\n)\Z""")  # noqa: RUF001
# A word with its space. Code, a link or an image counts as one, and so does a clause of Chinese.
_WORD = re.compile(
    r"(?:\\[^\n]|(`+).{1,2000}?\1|\[(?:\\.|!\[[^\]]*\]\([^)]*\)|[^\]\\]){0,2000}\]\([^)]*\)|[^ \n。！？，])"  # noqa: RUF001
    r"{1,100}[ \n。！？，]?|[\s\S]"  # noqa: RUF001
)


class Chunk(NamedTuple):
    headings: list[str]  # from the top down
    anchor: str  # of its section, or of the nearest section above it that has one
    markdown: str


def chunks_of(paragraphs: Iterable[Paragraph], size: int = CHUNK_SIZE) -> Iterator[Chunk]:
    """Together they hold every paragraph. One is longer than `size` only for a block of code or a row."""
    path: list[Paragraph] = []
    parts: list[str] = []  # of the chunk that is being filled
    labels: list[str] = []
    anchor, length = "", 0

    def flush() -> Iterator[Chunk]:
        if parts:
            yield Chunk([heading.text for heading in path], anchor, "\n\n".join(parts))
        parts.clear()

    for paragraph in paragraphs:
        if paragraph.kind == "heading" or paragraph.kind == "page":
            yield from flush()
            if paragraph.kind == "heading":
                path = [*(above for above in path if above.level < paragraph.level), paragraph]
            anchor = next(filter(None, [each.anchor for each in (paragraph, *reversed(path))]), "")
        lead = sum(len(label) + 2 for label in labels)
        if paragraph.kind in _LABELS and lead + len(paragraph.markdown) < size / 2:
            labels.append(paragraph.markdown)
            continue
        for piece in _pieces(paragraph, size - lead):
            part = "\n\n".join([*labels, piece])
            labels.clear()
            if length + len(part) > size:
                yield from flush()
            length = length * bool(parts) + len(part) + 2
            parts.append(part)
    if labels and length + sum(len(label) + 2 for label in labels) > size:
        yield from flush()
    parts += labels
    yield from flush()


def _pieces(paragraph: Paragraph, size: int) -> Iterator[str]:
    markdown = paragraph.markdown
    if len(markdown) <= size or paragraph.kind == "code":
        yield markdown
    elif paragraph.kind == "table":
        heading, rule, *rows = markdown.splitlines(keepends=True)
        yield from (heading + rule + piece for piece in _packed(rows, size - len(heading + rule)))
    else:
        units = (unit for line in _lines(markdown) for unit in _divided(line, size))
        yield from (re.sub(r"(?<!\\)((?:\\\\)*)\\\Z", r"\1", piece) for piece in _packed(units, size))


def _lines(markdown: str) -> Iterator[str]:
    """A block of code counts as one."""
    held, fence = list[str](), ""
    for line in markdown.splitlines(keepends=True):
        held.append(line)
        if found := _FENCE.fullmatch(line):
            closes = fence and found[1].startswith(fence) and not found[2].strip()
            fence = "" if closes else fence or found[1]
        if not fence:
            yield "".join(held)
            held.clear()
    yield "".join(held)


def _divided(line: str, size: int) -> Iterator[str]:
    """Into sentences, and a long sentence into words."""
    if len(line) <= size or "\n" in line[:-1] or line.lstrip(" >-").startswith("|"):
        yield line
        return
    words: list[str] = []
    for word in _WORD.finditer(line):
        words.append(word[0])
        if _SENTENCE_END.search(word[0]) or word.end() == len(line):
            yield from words if sum(map(len, words)) > size else ["".join(words)]
            words = []


def _packed(units: Iterable[str], size: int) -> Iterator[str]:
    text = ""
    for unit in units:
        if text.strip() and len(text) + len(unit.rstrip()) > size:
            yield text.strip("\n").rstrip()
            text = ""
        text += unit
    if text.strip():
        yield text.strip("\n").rstrip()
