"""Decides, once a refresh has visited its pages, which of the responses that it doubted to believe.

One page may vanish, or be written anew. When much of a host does so at once, the host is more likely out of
order, and its pages are kept until a later refresh finds the same.
"""

import re
from collections import defaultdict
from typing import Literal

from tucuxi_scrapy.job.suspects import Doubt, DoubtKind
from tucuxi_scrapy.web.html.page import HtmlPage

Decision = Literal["gone", "changed", "kept"]

LEAST_MISSING = 3  # pages that must vanish at once for their share to count
LEAST_KEPT_WORDS = 0.5  # of a page that was edited or redesigned, and not replaced

_words = re.compile(r"\w+").findall


def decide(doubts: dict[str, Doubt], sound_pages: int) -> dict[str, Decision]:
    """For one host, which has given `sound_pages` without a doubt."""
    alike = defaultdict[str, set[str]](set)
    for url, doubt in doubts.items():
        alike[doubt.sign].add(doubt.old_digest or url)  # copies of one page change together

    def decision(doubt: Doubt) -> Decision:
        count = len(alike[doubt.sign])
        match doubt.kind:
            case DoubtKind.MISSING | DoubtKind.MOVED:
                return "kept" if count >= LEAST_MISSING and count > sound_pages else "gone"
            case DoubtKind.SOFT_ERROR:
                return "kept" if count > sound_pages else "gone"
            case DoubtKind.REWRITE if count == 1:
                return "changed"
        return "kept"

    # The pattern may have shown only after the first pages with a body.
    by_sign = {doubt.sign: doubt for doubt in sorted(doubts.values(), key=_is_explained)}
    return {url: decision(by_sign[doubt.sign]) for url, doubt in doubts.items()}


def _is_explained(doubt: Doubt) -> bool:
    return doubt.kind is not DoubtKind.REWRITE


def words_of(page: HtmlPage) -> set[str]:
    """Those outside its menus."""
    return {word for block in page.blocks() for word in _words(block.text.lower())}


def is_rewrite(old_words: set[str], new_words: set[str]) -> bool:
    return len(old_words & new_words) < LEAST_KEPT_WORDS * len(old_words)
