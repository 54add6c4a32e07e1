"""Finds a passage again in its page's text, so that a link can lead to it."""

from hashlib import blake2b
from itertools import compress, count

from tucuxi_scrapy.passages.fragments import fragments_of
from tucuxi_scrapy.texts.model import PageText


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
