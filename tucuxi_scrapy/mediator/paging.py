"""Lists that run over several pages: finds a page's next link, and follows such links without a cycle."""

import hashlib
import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field

from tucuxi_scrapy.documents.signs import signs_of
from tucuxi_scrapy.mediator.sources import PageRecords, Paging
from tucuxi_scrapy.web.html import HtmlPage
from tucuxi_scrapy.web.urls import host_of, normalise
from tucuxi_scrapy.wrappers.examples import texts_of
from tucuxi_scrapy.wrappers.wrapper import Extraction

_NUMBERING = re.compile(r"\d+|\.\w+$")  # and a file's suffix, before which a number may come


def paging_of(page: HtmlPage, extraction: Extraction) -> Paging:
    # A record's own link is no next link, even if it is to "Next Generation".
    values = {text for record in extraction.records for value in record.values() for text in texts_of(value)}
    links = [url for url in signs_of(page).next if host_of(url) == host_of(page.url) and url not in values]
    stem = _NUMBERING.sub("", page.url)
    alike = [url for url in links if _NUMBERING.sub("", url).startswith(stem)]
    # Pages whose values were withheld may only seem the same.
    is_whole = extraction.records and not any(extraction.doubts)
    digest = hashlib.sha256(json.dumps(extraction.records).encode()).hexdigest()[:16] if is_whole else None
    return Paging(next(iter(alike + links), None), digest)


@dataclass
class ListCursor:
    """How far a list has been read."""

    url: str | None  # of the page to read now; None at the end
    seen: set[str | None] = field(default_factory=set)  # URLs, and digests of records

    def advance(self, page: PageRecords, others: Collection[str | None]) -> bool:
        """Moves past the page, but not into the `others`. False if it repeats an earlier page."""
        link, digest = page.paging or Paging(None, None)
        is_new = not digest or digest not in self.seen  # as ?page=1 may be the first page again
        self.seen |= {normalise(self.url or ""), digest}
        self.url = link if is_new and link not in self.seen and link not in others else None
        return is_new
