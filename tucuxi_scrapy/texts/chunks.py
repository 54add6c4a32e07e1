"""Cuts a page's Markdown into sections, and long sections into parts."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile, zip_longest
from typing import NamedTuple
from uuid import NAMESPACE_URL, uuid5

from tucuxi_scrapy.texts.model import Paragraph

CHUNK_SIZE = 2_000  # characters of Markdown
MIN_CHUNK_SIZE = 100
MIN_CHUNK_TOKENS = 64

Fits = Callable[[str], bool]

_LABELS = ("heading", "term", "page")  # which stay with what follows them
_LONGEST_BADGE = 100  # characters
_LONGEST_CAPTION = 80  # characters, without the targets of links
_NEVER_CUT = ("code", "formula")
_FENCE = re.compile(r"(?:[ >]|- |\d+\. )*(`{3,})([^`]*)")
_ITEM = re.compile(r" *(?:- |\d+\. )")
_TARGET = re.compile(r"\]\([^()]*\)")
_SENTENCE_END = re.compile(r"""(?:[.!?…]["'”’»)*]* |[。！？]|\n)\Z""")  # noqa: RUF001
_FORMULA = (
    r"\$\$(?:\\[\s\S]|(?!\$\$|```)[^\\])++\$\$"
    r"|\$(?!\s)(?:\\text\w*\{[^{}]*\}|\\[\s\S]|(?!```)[^$\\])++(?<!\s)\$"
)
_ESCAPE_CODE_OR_FORMULA = rf"\\[^\n]|(`+).{{1,2000}}?\1|{_FORMULA}"
_LINE = re.compile(rf"(?:{_ESCAPE_CODE_OR_FORMULA}|[^\n])*\n?")
# A word with its space. Code, a formula, a link or an image counts as one, and so does a clause of Chinese.
_WORD = re.compile(
    rf"(?:{_ESCAPE_CODE_OR_FORMULA}"
    r"|\[(?:\\.|!\[[^\]]*\]\([^)]*\)|[^\]\\]){0,2000}\]\([^)]*\)|[^ \n。！？，])"  # noqa: RUF001
    r"{1,100}[ \n。！？，]?|[\s\S]"  # noqa: RUF001
)


class Chunk(NamedTuple):
    headings: list[str]  # from the top down
    anchor: str  # the nearest at its start: that of a row, an item, a paragraph or a section round it
    markdown: str


class _Part(NamedTuple):
    """A paragraph or a piece of one, with the labels before it."""

    markdown: str
    kind: str
    anchor: str


def chunks_of(
    paragraphs: Iterable[Paragraph],
    size: int = CHUNK_SIZE,
    overlap: int = 0,
    length: Callable[[str], int] = len,
) -> Iterator[Chunk]:
    """Together they hold every paragraph. Only code, a formula, a link or a row makes one exceed `size`.

    Within a section, each begins with up to `overlap` of the one before. That counts towards its size.
    """

    def within(limit: float) -> Fits:
        return lambda text: length(text) <= limit

    fits = within(size - overlap)

    def fit_together(blocks: list[str]) -> bool:
        return fits("\n\n".join(blocks))

    for headings, anchor, section in _sections(paragraphs, within(size / 2)):
        if within(size)(whole := "\n\n".join(paragraph.markdown for paragraph in section)):
            yield Chunk(headings, anchor or _anchor_at(section[0], 0), whole)
            continue
        parts = list(_parts(section, anchor, fits, within((size - overlap) / 2)))
        before: list[_Part] = []
        for run in _runs([part.markdown for part in parts], fit_together):
            markdown = "\n\n".join(part.markdown for part in parts[run])
            if overlap:
                markdown = _overlapped(before, markdown, within(overlap), within(size))
            yield Chunk(headings, parts[run.start].anchor, markdown)
            before = parts[run]


def by_id(url: str, chunks: Iterable[Chunk]) -> dict[str, Chunk]:
    """The chunks of one page. An id is a UUID, since some vector stores take nothing else."""
    found, seen = {}, Counter[str]()
    for chunk in chunks:
        name = json.dumps([url, chunk.headings, chunk.markdown])
        seen[name] += 1
        found[str(uuid5(NAMESPACE_URL, f"{name}{seen[name]}"))] = chunk
    return found


def _sections(
    paragraphs: Iterable[Paragraph], is_short: Fits
) -> Iterator[tuple[list[str], str, list[Paragraph]]]:
    """Each with its headings and its anchor.

    Labels with nothing below them join the next section, and so does a badge or a date above the title.
    """
    path: list[Paragraph] = []
    section: list[Paragraph] = []
    anchor = ""
    for paragraph in paragraphs:
        if paragraph.kind in ("heading", "page"):
            end = len(section)
            while end and section[end - 1].kind in _LABELS:
                end -= 1
            if paragraph.level == 1 and not path and _is_badge(section):
                end = 0
            if not is_short("\n\n".join(label.markdown for label in section[end:])):
                end = len(section)
            if end:
                yield [heading.text for heading in path], anchor, section[:end]
            section = section[end:]
            if paragraph.kind == "heading":
                path = [*(above for above in path if above.level < paragraph.level), paragraph]
            anchor = next(filter(None, [each.anchor for each in (paragraph, *reversed(path))]), "")
        section.append(paragraph)
    if section:
        yield [heading.text for heading in path], anchor, section


def _is_badge(section: list[Paragraph]) -> bool:
    """Text on an earlier page of a PDF is none, as its chunk has to cite that page."""
    is_paged = any(paragraph.kind == "page" for paragraph in section)
    return not is_paged and sum(len(paragraph.text) for paragraph in section) <= _LONGEST_BADGE


def _parts(section: list[Paragraph], anchor: str, fits: Fits, is_short: Fits) -> Iterator[_Part]:
    labels, anchor_of_labels = "", ""
    for paragraph, following in zip_longest(section, section[1:]):
        is_caption = following and following.kind == "code" and _may_be_caption(paragraph.markdown)
        if paragraph.kind == "term":
            anchor = paragraph.anchor or anchor
        elif is_caption:
            anchor = _anchor_at(paragraph, 0) or anchor
        if is_caption or (paragraph.kind in _LABELS and is_short(labels + paragraph.markdown)):
            labels, anchor_of_labels = f"{labels}{paragraph.markdown}\n\n", anchor_of_labels or anchor
            continue
        for start, piece in _pieces(paragraph, _after(labels, fits)):
            anchor = _anchor_at(paragraph, start) or anchor
            yield _Part(labels + piece, paragraph.kind, anchor_of_labels or anchor)
            labels, anchor_of_labels = "", ""
        anchor = _anchor_at(paragraph, len(paragraph.markdown)) or anchor
    if labels:
        yield _Part(labels.removesuffix("\n\n"), "term", anchor_of_labels)


def _may_be_caption(markdown: str) -> bool:
    """A short line, such as a file's name or a tab's label. It stays with code that follows it."""
    line = markdown.rstrip("\n")
    return "\n" not in line and not _is_row(line) and len(_TARGET.sub("", line)) <= _LONGEST_CAPTION


def _anchor_at(paragraph: Paragraph, place: int) -> str:
    """The last one down to the line that has this place of its Markdown."""
    passed = paragraph.line_anchors[: paragraph.markdown.count("\n", 0, place) + 1]
    return next(filter(None, reversed(passed)), "")


def _pieces(paragraph: Paragraph, fits: Fits) -> Iterator[tuple[int, str]]:
    """Each with the place in the Markdown at which it starts."""
    markdown = paragraph.markdown
    if paragraph.kind in _NEVER_CUT or fits(markdown):
        yield 0, markdown
    elif paragraph.kind == "table":
        heading, rule, *rows = markdown.splitlines(keepends=True)
        head = heading + rule
        pieces = _packed(rows, _after(head, fits))
        yield from [(len(head) + start, head + piece) for start, piece in pieces] or [(0, markdown)]
    else:
        for start, piece in _packed(_units(markdown, fits), fits):
            yield start, re.sub(r"(?<!\\)((?:\\\\)*)\\\Z", r"\1", piece)


def _overlapped(before: list[_Part], markdown: str, is_overlap: Fits, fits: Fits) -> str:
    """After as many of the last blocks, sentences or words of the chunk before as there is room for."""
    overlapped, repeated = markdown, list[str]()
    for part in reversed(before):
        block = f"{part.markdown}\n\n"
        for unit in reversed([block] if part.kind in (*_NEVER_CUT, "table") else _units(block, is_overlap)):
            repeated.insert(0, unit)
            longer = f"{overlap}\n\n{markdown}" if (overlap := _joined(repeated)) else markdown
            if _is_row(unit) or not (is_overlap(overlap) and fits(longer)):
                return overlapped
            overlapped = longer
    return overlapped


def _after(lead: str, fits: Fits) -> Fits:
    return lambda text: fits(lead + text)


def _units(markdown: str, fits: Fits) -> list[str]:
    units: list[str] = []
    caption = None  # where it starts among the units
    for line in filter(None, _lines(markdown)):
        is_code = _FENCE.fullmatch(line.partition("\n")[0])
        # Code that opens an item has no caption in the item before.
        if is_code and caption is not None and line.lstrip(" >").startswith("`"):
            units[caption:], caption = ["".join(units[caption:]) + line], None
            continue
        if not _is_blank(line):
            caption = len(units) if _may_be_caption(line) else None
        units += [line] if is_code else _divided(line, fits)
    return units


def _is_blank(line: str) -> bool:
    return not line.strip(" >\n")


def _lines(markdown: str) -> Iterator[str]:
    """A block of code counts as one, and a line goes on to the end of a formula that begins in it."""
    start, end, fence = 0, 0, ""
    while end < len(markdown):
        line = markdown[end : markdown.find("\n", end) + 1 or None]
        if found := _FENCE.fullmatch(line):
            closes = fence and found[1].startswith(fence) and not found[2].strip()
            fence = "" if closes else fence or found[1]
        elif not fence and "$" in line and (whole := _LINE.match(markdown, end)):
            line = whole[0]
        end += len(line)
        if not fence:
            yield markdown[start:end]
            start = end
    yield markdown[start:]


def _is_row(line: str) -> bool:
    return line.lstrip(" >-").startswith("|")


def _divided(line: str, fits: Fits) -> Iterator[str]:
    """Into sentences, and a long sentence into words."""
    if _is_row(line) or fits(line):
        yield line
        return
    words: list[str] = []
    for word in _WORD.finditer(line):
        words.append(word[0])
        if _SENTENCE_END.search(word[0]) or word.end() == len(line):
            yield from [sentence] if fits(sentence := "".join(words)) else words
            words = []


def _packed(units: list[str], fits: Fits) -> Iterator[tuple[int, str]]:
    """Each piece, with the length of what is before it."""
    start = 0
    for run in _runs(units, lambda some: fits(_joined(some))):
        whole = "".join(units[run])
        if piece := _joined(units[run]):
            yield start + len(whole) - len(whole.lstrip()), piece
        start += len(whole)


def _joined(units: list[str]) -> str:
    """Markdown that stands alone, though it may begin in the middle of a list's item."""
    if units and not _ITEM.match(units[0]):
        for place in range(1, len(units)):
            if units[place - 1].endswith("\n") and _ITEM.match(units[place]):
                # "2." cannot end a paragraph.
                units = ["".join(units[:place]).rstrip("\n"), "\n\n", *units[place:]]
                break
    text = "".join(units).strip("\n").rstrip()
    lines, indent = [], len(text)
    for line in dropwhile(
        _is_blank, text.split("\n")
    ):  # which would be read as code, if they kept their indent
        if line.strip():
            indent = min(indent, len(line) - len(line.lstrip(" ")))
        lines.append(line[indent:])
    while lines and _is_blank(lines[-1]):  # the gap in a quote would be a chunk by itself
        lines.pop()
    return "\n".join(lines)


def _runs(units: list[str], fit_together: Callable[[list[str]], bool]) -> Iterator[slice]:
    """Joins neighbours for as long as they fit.

    Going from left to right, an edit would move every later cut. So the gaps are closed in the order of a
    hash of the text beside them, and an edit moves only the cuts near it.
    """
    ends = {start: start + 1 for start in range(len(units))}
    starts = {end: start for start, end in ends.items()}
    for gap in sorted(range(1, len(units)), key=lambda gap: zlib.crc32(units[gap].encode(errors="replace"))):
        start, end = starts[gap], ends[gap]
        if fit_together(units[start:end]):
            ends[start], starts[end] = end, start
            del ends[gap], starts[gap]
    return (slice(start, end) for start, end in ends.items())
