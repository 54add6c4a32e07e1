"""Makes a run of a job fetch what its archived pages lack, and nothing else."""

import time

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider, NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.archive.reuse import AFRESH
from tucuxi_scrapy.crawling.audit.auditor import Auditor
from tucuxi_scrapy.crawling.audit.fetch_log import FETCH_ENDED, FetchLog
from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.internals import wake
from tucuxi_scrapy.crawling.startup.stored_settings import ONLY_MISSING
from tucuxi_scrapy.frontier.base import KIND, REQUISITE_PRIORITY, Link, LinkKind
from tucuxi_scrapy.job.reader import Jobs

MAX_ROUNDS = 10  # as frames may hold new frames without end


class MissingFilesFetcher(Component):
    """An extension. Files that were waiting go first. Then each round asks for what is still missing."""

    def __init__(self, crawler: Crawler) -> None:
        if not crawler.settings.getbool(ONLY_MISSING):
            raise NotConfigured
        super().__init__(crawler)
        self.crawl.frontier.wants_pages = False
        self._began_at, self._rounds = time.time(), 0
        self._asked: set[str] = set()
        crawler.signals.connect(self._note_request, signals.request_reached_downloader)
        self._log = FetchLog(self.crawl.job)
        crawler.signals.connect(self._note_response, signals.response_downloaded)
        crawler.signals.connect(self._log.close, signals.engine_stopped)
        crawler.signals.connect(self._idle, signals.spider_idle)

    def _note_request(self, request: Request) -> None:
        self._asked.add(request.url)

    def _note_response(self, request: Request, response: Response) -> None:
        visit = self.crawl.visit_of(request)
        if visit and visit.kind is LinkKind.REQUISITE and 200 <= response.status < 300:
            self._log.add([visit.link.url], is_fetched=True)

    def _idle(self) -> None:
        self._rounds += 1
        if self._rounds <= MAX_ROUNDS and (links := self._missing()):
            with self.crawl.writing():
                self.crawl.frontier.add(links)
            wake(self.crawler)
            raise DontCloseSpider
        if not self.crawl.job.fact("finished"):  # its own crawl is still to be resumed
            raise CloseSpider(FETCH_ENDED)

    def _missing(self) -> list[Link]:
        self.crawl.commit()
        links: dict[str, Link] = {}
        failing: set[str] = set()
        with Jobs([self.crawl.job.folder]) as jobs, Auditor(jobs) as auditor:
            for page in auditor.findings():
                meta = {KIND: LinkKind.REQUISITE, "page": page.url, AFRESH: True}
                for url in (lack.missing for lack in page.lacks if lack.missing and lack.is_fetchable):
                    if url in self._asked:
                        failing.add(url)
                    else:
                        key = f"missing {self._began_at} {url}"
                        links.setdefault(url, Link(url, REQUISITE_PRIORITY, 1, page.url, None, meta, key))
        self._log.add(failing, is_fetched=False)
        self._asked.update(links)
        return list(links.values())
