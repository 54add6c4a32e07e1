"""Labels: the texts that stand before a value, compared without regard to case or punctuation."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from tucuxi_scrapy.wrappers.page import PageMarkup, Span

MAX_LABEL_LENGTH = 48  # characters
CONTEXT_TEXTS = 5  # texts before a value that are searched for its label and heading
_MAX_ROW_LENGTH = 5000  # characters from the start of a table's row to a cell

_WORD = re.compile(r"\w+")
_HEADER = re.compile(r"<th[ >].*?</th>")
_TO_VALUE = r"[^\w<:]*+(?::|(?=<))(?:[^\w<]*+<[^>]*>)*+[: ]*+([^<]+)"
_CELL = re.compile(r"<t[dh][ >]")


def label_key(text: str) -> str:
    """The form in which labels are compared: "Our Price:" is "our price"."""
    return " ".join(_WORD.findall(text.casefold()))


def context(page: PageMarkup, position: int) -> list[str]:
    """The label keys of the texts before a position, nearest first, after any column header."""
    before = page.texts_before(position)
    nearest = [text for text in islice(before, 1) if not _is_help(text)]
    texts = (label_key(text[-2 * MAX_LABEL_LENGTH :]) for text in chain(nearest, before))
    return [*filter(None, [column_header(page, position)]), *islice(filter(None, texts), CONTEXT_TEXTS)]


def label_before(page: PageMarkup, span: Span) -> str:
    return next(iter(context(page, span.start)), "")


def _is_help(text: str) -> bool:
    """A sentence between a label and its value."""
    return len(text) > MAX_LABEL_LENGTH and text.endswith((".", ")", "?", "!"))


def texts_after(page: PageMarkup, label: str) -> list[str]:
    """What follows a label wherever it stands: after its colon, or else as the next text."""
    words = r"(?:&\w+;|\W)+".join(map(re.escape, label.split()))
    matches = re.finditer(f"> ?(?i:{words}){_TO_VALUE}", page.markup)
    return [page.text(Span(*match.span(1))) for match in matches]


def column_header(page: PageMarkup, position: int) -> str:
    markup = page.markup
    row = markup.rfind("<tr", max(position - _MAX_ROW_LENGTH, 0), position)
    if row < 0 or markup.find("</tr>", row, position) >= 0:
        return ""
    table = markup.rfind("<table", 0, row)
    first_row = markup[table : markup.find("</tr>", table, row) + 1]
    headers = [] if "<td" in first_row else list(_HEADER.finditer(first_row))
    column = len(_CELL.findall(markup, row, position)) - 1
    if len(headers) < 2 or not 0 <= column < len(headers):
        return ""
    return label_key(page.text(Span(table + headers[column].start(), table + headers[column].end())))


def is_label(text: str) -> bool:
    return len(text) <= MAX_LABEL_LENGTH and any(map(str.isalpha, text))


def frequent_labels(groups: Sequence[Iterable[str]], share: float) -> list[str]:
    """The labels that at least this share of the groups have, commonest first."""
    counts = Counter(text for group in groups for text in dict.fromkeys(group) if is_label(text))
    return [text for text, count in counts.most_common() if count >= share * len(groups)]


def common_labels(places: Sequence[tuple[PageMarkup, list[Span]]]) -> list[str]:
    """The labels that stand before one of the spans on every page."""
    return frequent_labels(
        [[t for s in spans for t in context(page, s.start)[:1]] for page, spans in places], 1
    )


def resembles(text: str, label: str) -> bool:
    """Whether one contains the other from the start of a word: "our price" and "prices" match "price"."""
    return is_label(text) and (f" {label}" in f" {text}" or f" {text}" in f" {label}")
