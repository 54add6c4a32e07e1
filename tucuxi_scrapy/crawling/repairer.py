"""Repairs a crawl's wrapper while it runs, and reads the held pages again."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import islice

from tucuxi_scrapy.crawling.crawl import Crawl
from tucuxi_scrapy.crawling.parser import EXTRACTION
from tucuxi_scrapy.tables.output import replacing
from tucuxi_scrapy.utils.terminal import printable
from tucuxi_scrapy.wrappers import records
from tucuxi_scrapy.wrappers.page import PageMarkup
from tucuxi_scrapy.wrappers.page_types import unnumbered
from tucuxi_scrapy.wrappers.records import ExtractedRecords, Record
from tucuxi_scrapy.wrappers.repair.repairing import RepairNote, repair
from tucuxi_scrapy.wrappers.repair.variety import Variety
from tucuxi_scrapy.wrappers.wrapper import Extraction, Wrapper, extract_with

logger = logging.getLogger(__name__)

SAMPLE = 60  # held pages that a repair looks at
GOOD_PAGES = 20  # and pages that read well, which tell a rare field from a broken one
VERIFIED_RECORDS = 500  # good records that widen the patterns


class Repairer:
    def __init__(self, crawl: Crawl, wrapper: Wrapper) -> None:
        self._crawl, self._job = crawl, crawl.job
        self._refresh = self._job.unfinished_refresh()
        # That pages read well before a refresh says nothing of the site as it is now.
        self._good = {} if self._refresh else dict(self._job.pages_with_records(GOOD_PAGES))
        self._has_changed = False
        stored = self._job.fact(records.WRAPPER_FACT)
        self._use(Wrapper.from_json(stored, str(self._job.folder)) if stored else wrapper)
        self._variety = Variety(self.wrapper)

    def records_of(
        self, url: str, html: str, extraction: Extraction, *, may_hold: bool = True
    ) -> ExtractedRecords:
        needs_repair = self._variety.see(url, extraction.records) or extraction.needs_repair
        if extraction.is_of_page_type and not needs_repair:
            self._good[url] = html
            if len(self._good) > GOOD_PAGES:
                del self._good[next(iter(self._good))]
        # Unless the wrapper reads the site as it did, a page that gave no records may yet have some.
        is_troubled = needs_repair or not (
            extraction.records
            or (self._good and not self._has_changed and not self._job.history.records_of(url))
        )
        held = html if may_hold and is_troubled else None
        return ExtractedRecords.of(url, extraction, [*self.wrapper.fields], held)

    def _use(self, wrapper: Wrapper) -> None:
        self.wrapper = wrapper
        self._crawl.parser.require(EXTRACTION.name, partial(extract_with, wrapper.to_json()))

    async def repair(self, emit: Callable[[Record], Awaitable[None]], *, is_last: bool) -> None:
        """The last time, the pages that are still troubled are let go, with their doubts."""
        before, urls, asks = self.wrapper, self._job.held_urls(), list[RepairNote]()
        if urls:
            doubting = self._doubting_constants()
            sample = [(url, self._job.held_html(url)) for url in self._sample(urls)]
            sample += self._good.items()
            repaired = await asyncio.to_thread(
                lambda: repair(doubting, [PageMarkup(*page) for page in sample])
            )
            self._use(repaired.wrapper)
            asks, self._has_changed = repaired.asks, self._has_changed or bool(repaired.changes)
            for change in repaired.changes:
                logger.warning("Repaired the wrapper: %s", printable(str(change)))
            with self._crawl.writing():
                self._job.set_fact("repairs", self._job.fact("repairs", []) + repaired.changes)
        if is_last:
            self._use(self.wrapper.with_verified_values(self._good_records()))
        with self._crawl.writing():
            self._job.set_fact(records.WRAPPER_FACT, self.wrapper.to_json())
            self._job.set_fact("asks", asks)
            self._write_files()
        if is_last or self.wrapper is not before:
            for url in self._job.held_urls():
                html = self._job.held_html(url)
                extraction = await asyncio.to_thread(_read, self.wrapper, url, html)
                extracted = self.records_of(url, html, extraction, may_hold=not is_last)
                for record in extracted.rows if extracted.held is None else ():
                    await emit(record)
                with self._crawl.writing():  # only now, so that a kill cannot keep them from a feed
                    extracted.store(self._job, url)
                    self._job.history.set_new_records(url, extracted.rows)
        if is_last and not asks:
            with self._crawl.writing():
                self._job.set_fact("asks", self._emptied_pages())

    def _doubting_constants(self) -> Wrapper:
        """The pages that gave a constant before it was noticed are held too, and so are read again."""
        constants = self._variety.constants()
        for url, html in self._good.items() if constants else ():
            extraction = _read(self.wrapper, url, html)
            if any(record[name] == constants[name] for record in extraction.records for name in constants):
                with self._crawl.writing():
                    ExtractedRecords.of(url, extraction, [*self.wrapper.fields], html).store(self._job, url)
        return self.wrapper.with_constants(constants)

    def _emptied_pages(self) -> list[RepairNote]:
        urls = self._job.history.emptied_urls(self._refresh.began_at) if self._refresh else []
        text = f"{len(urls):,} pages that had records now give none; if they have any, mark them, as"
        return [RepairNote(text, urls[0])] if len(urls) > 1 else []

    def _sample(self, urls: list[str]) -> list[str]:
        """The marked pages, whose values are known, and others from all through the crawl."""
        marked = set(self.wrapper.example_urls)
        alike = [url for url in urls if unnumbered(url) in self.wrapper.kind.addresses]
        spread = (url for some in (alike, urls) for url in some[:: max(len(some) // SAMPLE, 1)])
        return [*dict.fromkeys([*filter(marked.__contains__, urls), *spread])][:SAMPLE]

    def _good_records(self) -> list[Record]:
        good = (record for record in self._job.released_records() if not record["_doubts"])
        return [
            Record({field: record[field] for field in self.wrapper.fields})
            for record in islice(good, VERIFIED_RECORDS)
        ]

    def _write_files(self) -> None:
        texts = {records.WRAPPER_FILE: self.wrapper.to_json()}
        if changes := self._job.fact("repairs"):
            texts[records.REPAIRS_FILE] = "".join(
                f"{printable(str(RepairNote(*change)))}\n" for change in changes
            )
        for name, text in texts.items():
            with replacing(self._job.folder / name) as file:
                file.write(text.encode())


def _read(wrapper: Wrapper, url: str, html: str) -> Extraction:
    return wrapper.read(PageMarkup(url, html))
