"""Decides, once a refresh has visited its pages, which of the responses that it doubted to believe.

One page may vanish, or be written anew. When most of a host does so at once, or all of it from some
moment on, the host is more likely out of order. Its pages are then kept until a later refresh finds the same.
"""

import re
from collections import defaultdict
from typing import Literal

from tucuxi_scrapy.job.history import SoundPages
from tucuxi_scrapy.job.suspects import Doubt, DoubtKind
from tucuxi_scrapy.web.html.page import HtmlPage

Decision = Literal["gone", "changed", "kept"]

LEAST_MISSING = 3  # pages that must vanish at once for their share to count
LEAST_KEPT_WORDS = 0.5  # of a page that was edited or redesigned, and not replaced

_words = re.compile(r"\w+").findall


def decide(doubts: dict[str, Doubt], sound: SoundPages) -> dict[str, Decision]:
    """For one host."""
    first_at: dict[str, float] = {}
    alike = defaultdict[str, set[str]](set)
    for url, doubt in doubts.items():
        alike[doubt.sign].add(doubt.old_digest or url)  # copies of one page change together
        first_at[doubt.sign] = min(doubt.raised_at, first_at.get(doubt.sign, doubt.raised_at))

    def decision(doubt: Doubt) -> Decision:
        count = len(alike[doubt.sign])
        is_most, is_lasting = count > sound.number, first_at[doubt.sign] > sound.last_at
        is_outage = count >= LEAST_MISSING and (is_most or is_lasting)
        match doubt.kind:
            case DoubtKind.MISSING | DoubtKind.MOVED:
                return "kept" if is_outage else "gone"
            case DoubtKind.SOFT_ERROR:
                return "kept" if is_outage or is_most else "gone"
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
