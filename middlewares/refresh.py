"""Asks whether a page that the job has is still the same."""

import asyncio
from contextlib import suppress

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from tucuxi_scrapy.crawling.components import Component
from tucuxi_scrapy.crawling.refresh.archived_versions import ArchivedVersions
from tucuxi_scrapy.crawling.refresh.content import content_digest, digest_of, validators_of
from tucuxi_scrapy.crawling.refresher import Refresher
from tucuxi_scrapy.frontier.base import State
from tucuxi_scrapy.web.formats.reading import READING_ERRORS
from tucuxi_scrapy.web.formats.sitemaps import SitemapFile, is_sitemap_or_feed, sitemap_pool
from tucuxi_scrapy.web.html.page import parse_html
from tucuxi_scrapy.web.html.parsing import PARSING_ERRORS
from tucuxi_scrapy.web.html.wall_signs import wall_signs
from tucuxi_scrapy.web.http.content import Content
from tucuxi_scrapy.web.http.headers import Validators


class RefreshMiddleware(Component):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        refresher = crawler.get_extension(Refresher)
        if not refresher or not refresher.is_on:
            raise NotConfigured
        self._refresher, self._job, self._pool = refresher, self.crawl.job, sitemap_pool()
        crawler.signals.connect(self._note_status, signals.response_downloaded)
        crawler.signals.connect(self._pool.close, signals.spider_closed)
        self._archive = ArchivedVersions(self._job)
        crawler.signals.connect(self._archive.close, signals.engine_stopped)

    def process_request(self, request: Request) -> None:
        """A sitemap or a feed is always asked for whole, as its dates are not kept."""
        if not (visit := self.crawl.visit_of(request)) or not visit.policy.is_revisit:
            return
        request.meta["dont_cache"] = True
        # pywb replays a 304 as an empty page, and it names no images.
        if not (visit.is_sitemap or self.crawl.arguments.archive):
            for name, value in self._validators_of(visit.link.url).request_headers().items():
                request.headers[name] = value.encode("latin-1")

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if not (visit := self.crawl.visit_of(request)) or not visit.policy.is_for_page:
            return response
        if visit.policy.is_revisit and response.status == 304:
            return visit.end(State.NO_PAGE)
        if (
            200 <= response.status < 300
            and visit.is_sitemap
            and is_sitemap_or_feed(response.body, response.url)
        ):
            with suppress(*READING_ERRORS):
                sitemap = await asyncio.wrap_future(
                    self._pool.submit(SitemapFile(response.url, response.body))
                )
                self._refresher.listed_dates |= sitemap.dates
        if 200 <= response.status < 300 and visit.policy.is_revisit:
            visit.extractors["digest"] = content_digest
            visit.old_digest = await self._old_digest(visit.link.url)
        return response

    def _validators_of(self, url: str) -> Validators:
        check = self._job.history.check_of(url)
        if (
            (page := self._job.page(url))
            and self.crawl.arguments.content
            and not self._job.keeps_body(page.id)
        ):
            return Validators()  # this run wants the body
        if not check.digest and page and (content := self._job.content(page.id)):  # none has come since
            is_brief = self._job.suspects.is_brief(url)  # which spares parsing the others
            return validators_of(content, wall_signs(parse_html(url, content.text)) if is_brief else None)
        return Validators(check.etag, check.last_modified)

    async def _old_digest(self, url: str) -> str | None:
        if (digest := self._job.history.check_of(url).digest) or not (content := await self._content_of(url)):
            return digest
        with suppress(*PARSING_ERRORS):
            if content.is_html:
                return str(await self.crawl.parser.extract(url, content, content_digest))
        return digest_of(content.body)

    async def _content_of(self, url: str) -> Content | None:
        """An archive has a page as it was before it was rendered."""
        if not (page := self._job.page(url)):
            return None
        if (content := self._job.content(page.id)) or self._job.was_rendered(url):
            return content
        return await self._archive.content_of(page)

    def _note_status(self, response: Response, request: Request) -> None:
        """A redirect does not come as far as this middleware."""
        if visit := self.crawl.visit_of(request):
            visit.status = response.status
